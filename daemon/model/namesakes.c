#include "model/namesakes.h"

static bool are_one_benchmark(const GPtrArray *namesakes)
{
    const Result *first = namesakes->pdata[0];
    g_autofree double *values = g_new(double, namesakes->len);
    size_t count = 0;
    EACH (const Result, result, namesakes) {
        const bool is_opposite = first->better && result->better && first->better != result->better;
        if (is_opposite || !work_is_alike(first->bytes, result->bytes) ||
            !work_is_alike(first->flops, result->flops) ||
            !arithmetic_is_alike(first->arithmetic, result->arithmetic) ||
            g_strcmp0(json_text(first->detail, "selector"),
                      json_text(result->detail, "selector")) != 0) {
            return false;
        }
        values[count] = result->estimate.median;
        count += result->status == STATUS_OK;
    }
    return readings_are_alike(values, count);
}

/* A failure prevails over a value, and that over a row that says nothing of the code. */
static int weight(const Result *result)
{
    static const int weights[] = {
        [STATUS_DISTURBED] = 0, [STATUS_SKIPPED] = 1, [STATUS_OK] = 2,    [STATUS_BUILD_FAILED] = 3,
        [STATUS_TIMEOUT] = 4,   [STATUS_CRASHED] = 5, [STATUS_WRONG] = 6,
    };
    return weights[result->status];
}

static void add_outweighed(const GPtrArray *namesakes, GHashTable *outweighed)
{
    int most = 0;
    EACH (const Result, result, namesakes) {
        most = MAX(most, weight(result));
    }
    EACH (Result, result, namesakes) {
        if (weight(result) < most) {
            g_hash_table_add(outweighed, result);
        }
    }
}

static void drop_results(Run *run, GHashTable *dropped)
{
    gsize count;
    g_autofree Result **all = (Result **)g_ptr_array_steal(run->results, &count);
    for (gsize i = 0; i < count; i++) {
        if (g_hash_table_contains(dropped, all[i])) {
            result_free(all[i]);
        } else {
            g_ptr_array_add(run->results, all[i]);
        }
    }
}

bool run_settle_namesakes(Run *run, GError **error)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(series_key_hash, series_key_equal);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    EACH (Result, result, run->results) {
        Result *first = g_hash_table_lookup(firsts, result->key);
        if (!first) {
            g_hash_table_insert(firsts, result->key, result);
            continue;
        }
        if (!g_hash_table_contains(groups, first)) {
            g_hash_table_insert(groups, first, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(groups, first), first);
        }
        g_ptr_array_add(g_hash_table_lookup(groups, first), result);
    }
    g_autoptr(GHashTable) outweighed = g_hash_table_new(NULL, NULL);
    EACH (Result, result, run->results) {
        const GPtrArray *group = g_hash_table_lookup(groups, result);
        if (group && !are_one_benchmark(group)) {
            g_autofree char *name = series_key_name(result->key);
            return fail(error, ERROR_INPUT,
                        "%u results are named %.200s, but are too unlike to be one benchmark; tell "
                        "them apart by variant or params, or send repetitions as samples",
                        group->len, name);
        }
        if (group) {
            add_outweighed(group, outweighed);
        }
    }
    drop_results(run, outweighed);
    return true;
}
