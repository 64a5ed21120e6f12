#include "store/repeats.h"

#include "store/sql.h"

bool repeats_find_run(Store *store, const char *key, int64_t *id, GError **error)
{
    return sql_integer(store, "SELECT id FROM main.runs WHERE key = ?", VALUES(sql_text(key)), id,
                       error);
}

static bool is_stored(Store *store, const Run *run, const Result *result, int64_t known_run,
                      int64_t *found, GError **error)
{
#define ITS_SERIES "(SELECT id FROM main.series WHERE (" KEY_COLUMNS ") = (" KEY_MARKS "))"
    return sql_integer(
        store,
        "SELECT EXISTS (SELECT 1 FROM main.runs k CROSS JOIN main.results r ON +r.run = k.id"
        "  WHERE k.id = ?15 AND r.series = " ITS_SERIES " AND r.is_tracked = k.is_tracked"
        "  AND r.position = k.position AND r.time = k.time)"
        " OR EXISTS (SELECT 1 FROM results r CROSS JOIN runs ON runs.id = r.run"
        "  WHERE r.series = " ITS_SERIES " AND r.is_tracked = ?14 AND r.position = ?10"
        "  AND r.time = ?11 AND r.value IS ?13 AND runs.branch IS ?9"
        "  AND (runs.commit_id IS ?12 OR instr(runs.commit_id, ?12) = 1))",
        VALUES(KEY_VALUES(result->key), sql_text(run->branch),
               sql_int(run_position(run, g_get_real_time())), sql_int(run->time),
               sql_text(run->commit), sql_real(result->estimate.median), sql_int(run->is_tracked),
               sql_int(known_run)),
        found, error);
}

bool repeats_drop_results(Store *store, const Run *run, int64_t known_run, GError **error)
{
    gsize count = 0;
    g_autofree Result **all = (Result **)g_ptr_array_steal(run->results, &count);
    bool is_read = true;
    for (gsize i = 0; i < count; i++) {
        int64_t found = 0;
        is_read = is_read && is_stored(store, run, all[i], known_run, &found, error);
        if (found) {
            result_free(all[i]);
        } else {
            g_ptr_array_add(run->results, all[i]);
        }
    }
    return is_read;
}
