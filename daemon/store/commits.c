#include "store/commits.h"

#include "model/spelling.h"
#include "store/sql.h"

static void append_text(sqlite3_stmt *row, void *texts)
{
    g_ptr_array_add(texts, g_strdup((const char *)sqlite3_column_text(row, 0)));
}

/* The first few stored commits from `from` up to `to`, which is left out. `project` may be NULL. */
static GPtrArray *list_between(Store *store, const char *project, const char *from, const char *to,
                               GError **error)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func(g_free);
    return sql_each(store,
                    "SELECT DISTINCT commit_id FROM runs WHERE commit_id >= ? AND commit_id < ?"
                    " AND project = coalesce(?, project) ORDER BY commit_id LIMIT 8",
                    VALUES(sql_text(from), sql_text(to), sql_text(project)), append_text, commits,
                    error)
               ? g_steal_pointer(&commits)
               : NULL;
}

/* Among them are those that abbreviate it. */
static GPtrArray *list_before(Store *store, const char *project, const char *commit, GError **error)
{
    g_autofree char *start = g_strndup(commit, SHORTEST_COMMIT);
    return list_between(store, project, start, commit, error);
}

static GPtrArray *list_longer(Store *store, const char *project, const char *commit, GError **error)
{
    g_autofree char *from = g_strconcat(commit, "0", NULL);
    g_autofree char *to = g_strconcat(commit, "g", NULL);
    return list_between(store, project, from, to, error);
}

static bool replace(Store *store, const char *project, const char *from, const char *to,
                    GError **error)
{
    static const char *const statements[] = {
        "UPDATE main.runs SET commit_id = ?3 WHERE commit_id = ?2 AND project = ?1",
        "UPDATE regressions SET place = iif(place = ?2, ?3, place),"
        " commit_id = iif(commit_id = ?2, ?3, commit_id),"
        " last_good = iif(last_good = ?2, ?3, last_good),"
        " first_bad = iif(first_bad = ?2, ?3, first_bad)"
        " WHERE project = ?1 AND ?2 IN (place, commit_id, last_good, first_bad)",
        NULL,
    };
    return sql_run_all(store, statements, VALUES(sql_text(project), sql_text(from), sql_text(to)),
                       error);
}

/* One that starts two different hashes stays as it is. */
static bool lengthen(Store *store, const char *project, const char *commit, GError **error)
{
    g_autoptr(GPtrArray) longer = list_longer(store, project, commit, error);
    const char *longest = array_length(longer) ? longer->pdata[longer->len - 1] : NULL;
    EACH (const char, other, longer) {
        if (!g_str_has_prefix(longest, other)) {
            return true;
        }
    }
    return longer && (!longest || !commit_abbreviates(commit, longest) ||
                      replace(store, project, commit, longest, error));
}

bool store_unify_commit(Store *store, const char *project, const char *commit, GError **error)
{
    g_autoptr(GPtrArray) before = list_before(store, project, commit, error);
    EACH (const char, other, before) {
        if (commit_abbreviates(other, commit) && !lengthen(store, project, other, error)) {
            return false;
        }
    }
    return before && (strlen(commit) >= FULL_COMMIT || lengthen(store, project, commit, error));
}

bool store_respell_wanted_commit(Store *store, char *commit, GError **error)
{
    g_autofree char *end = g_strconcat(commit_respell(commit), "g", NULL);
    g_autoptr(GPtrArray) matches = list_between(store, NULL, commit, end, error);
    if (!matches || matches->len > 0) {
        return matches != NULL;
    }
    g_autoptr(GPtrArray) before = list_before(store, NULL, commit, error);
    EACH (const char, other, before) {
        if (commit_abbreviates(other, commit)) {
            commit[strlen(other)] = '\0';
        }
    }
    return before != NULL;
}
