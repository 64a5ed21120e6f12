/* Whole copies of the database. */
#include "store/sql.h"

#include "base/files.h"

#include <errno.h>
#include <stdio.h>

static bool copy_pages(const char *from, const char *to, GError **error)
{
    g_autoptr(Store) source = store_connect(from, error);
    g_autoptr(Store) copy = source ? store_connect(to, error) : NULL;
    if (!copy) {
        return false;
    }
    /* In one step it reads one snapshot, and writers go on beside it. */
    sqlite3_backup *backup = sqlite3_backup_init(copy->db, "main", source->db, "main");
    const int stepped = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy->db);
    return (sqlite3_backup_finish(backup) == SQLITE_OK && stepped == SQLITE_DONE) ||
           fail(error, stepped == SQLITE_FULL ? ERROR_FULL : ERROR_FAILED,
                "cannot copy the database to %s: %s", to, sqlite3_errstr(stepped));
}

bool store_copy(Store *store, const char *path, GError **error)
{
    g_autofree char *partial = g_strconcat(path, ".partial", NULL);
    remove_tree(partial);
    const bool is_copied =
        copy_pages(sqlite3_db_filename(store->db, "main"), partial, error) &&
        (rename(partial, path) == 0 ||
         fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno)));
    remove_tree(partial);
    return is_copied;
}

bool store_check_integrity(Store *store, GError **error)
{
    g_autoptr(Json) row = sql_row(store, "check", "PRAGMA integrity_check(1)", NULL, error);
    return row && (json_text_is(row, "integrity_check", "ok") ||
                   fail(error, ERROR_INPUT, "the database is damaged: %s",
                        json_text(row, "integrity_check")));
}
