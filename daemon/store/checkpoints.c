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
                       "INSERT INTO checkpoints (created, tree, spec, directory, build, built_in)"
                       " VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
                       VALUES(sql_int(g_get_real_time()), sql_json(json_get(checkpoint, "tree")),
                              sql_json(json_get(checkpoint, "spec")),
                              sql_text(json_text(checkpoint, "directory")),
                              sql_json(json_get(checkpoint, "build")),
                              sql_text(json_text(checkpoint, "built_in"))),
                       id, error);
}

Json *store_get_checkpoint(Store *store, int64_t id, GError **error)
{
    return sql_row(store, "checkpoint",
                   "SELECT id, tree AS \"tree:json\", spec AS \"spec:json\", directory, built_in,"
                   " build AS \"build:json\" FROM checkpoints WHERE id = ?",
                   VALUES(sql_int(id)), error);
}

Json *store_list_checkpoints(Store *store, int64_t id, const char *project, const char *benchmark,
                             GError **error)
{
    return sql_rows(
        store,
        "SELECT * FROM (SELECT a.checkpoint AS id, a.time AS \"time:time\", NULL AS \"commit\","
        "  c.name || ':' || a.number || ' ' || a.message AS text,"
        " coalesce(a.evidence ->> '$.b.run',"
        "  iif(?1, (SELECT min(id) FROM runs WHERE job = a.job), NULL)) AS run"
        "  FROM attempts a JOIN campaigns c ON c.id = a.campaign WHERE a.checkpoint NOT NULL"
        "  AND c.project = coalesce(?2, c.project) AND c.benchmark = coalesce(?3, c.benchmark)"
        " UNION ALL SELECT b.checkpoint, k.created, b.commit_id,"
        "  'the baseline of ' || b.watch || ' at ' || substr(b.commit_id, 1, 7), NULL"
        "  FROM watch_builds b JOIN checkpoints k ON k.id = b.checkpoint WHERE EXISTS"
        "  (SELECT 1 FROM watch_references w JOIN series s ON s.id = w.series"
        "   WHERE (w.watch, w.device, w.entry, w.reference) = (b.watch, b.device, b.entry,"
        " b.commit_id)"
        "   AND s.project = coalesce(?2, s.project) AND s.benchmark = coalesce(?3, s.benchmark)))"
        " WHERE id = coalesce(?1, id) ORDER BY id",
        VALUES(sql_id(id), sql_text(project), sql_text(benchmark)), error);
}
