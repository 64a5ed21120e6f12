#include "store/checkpoints.h"

#include "store/sql.h"

char *store_put_blob(Store *store, GBytes *contents, GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);
    return sql_run(store, "INSERT OR IGNORE INTO blobs VALUES (?, ?)",
                   VALUES(sql_text(hash), sql_blob(contents)), error)
               ? g_steal_pointer(&hash)
               : NULL;
}

GBytes *store_get_blob(Store *store, const char *hash, GError **error)
{
    return sql_bytes(store, "stored file", "SELECT contents FROM blobs WHERE hash = ?",
                     VALUES(sql_text(hash)), error);
}

bool store_add_checkpoint(Store *store, const Json *checkpoint, int64_t *id, GError **error)
{
    return sql_integer(store,
                       "INSERT INTO checkpoints (created, tree, spec, directory, build)"
                       " VALUES (?, ?, ?, ?, ?) RETURNING id",
                       VALUES(sql_int(g_get_real_time()), sql_json(json_get(checkpoint, "tree")),
                              sql_json(json_get(checkpoint, "spec")),
                              sql_text(json_text(checkpoint, "directory")),
                              sql_json(json_get(checkpoint, "build"))),
                       id, error);
}

Json *store_get_checkpoint(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "checkpoint",
                   "SELECT id, tree AS \"tree:json\", spec AS \"spec:json\", directory,"
                   " build AS \"build:json\" FROM checkpoints WHERE id = ?",
                   VALUES(sql_int(id)), error);
}
