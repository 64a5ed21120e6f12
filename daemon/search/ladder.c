#include "search/ladder.h"

#include "base/statistics.h"

static void candidate_free(Candidate *candidate)
{
    g_free(candidate->reason);
    g_array_unref(candidate->readings);
    g_free(candidate);
}

Ladder *ladder_new(Json *params)
{
    Ladder *ladder = g_new(Ladder, 1);
    *ladder = (Ladder){
        .params = json_object_get(params),
        .candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free),
        .by_configuration = g_hash_table_new(g_int64_hash, g_int64_equal),
        .look_seconds = NAN,
    };
    return ladder;
}

void ladder_free(Ladder *ladder)
{
    json_object_put(ladder->params);
    g_hash_table_unref(ladder->by_configuration);
    g_ptr_array_unref(ladder->candidates);
    g_free(ladder);
}

Candidate *ladder_find(const Ladder *ladder, size_t configuration)
{
    return g_hash_table_lookup(ladder->by_configuration, &configuration);
}

Candidate *ladder_add(Ladder *ladder, size_t configuration)
{
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){
        .configuration = configuration,
        .time = NAN,
        .readings = g_array_new(false, false, sizeof(double)),
    };
    g_ptr_array_add(ladder->candidates, candidate);
    g_hash_table_insert(ladder->by_configuration, &candidate->configuration, candidate);
    return candidate;
}

static int by_time(const void *left, const void *right)
{
    const double a = fmin(candidate_time(*(Candidate *const *)left), INFINITY);
    const double b = fmin(candidate_time(*(Candidate *const *)right), INFINITY);
    return (a > b) - (a < b);
}

GPtrArray *ladder_rank(const Ladder *ladder)
{
    GPtrArray *ranked = g_ptr_array_new();
    g_ptr_array_extend(ranked, ladder->candidates, NULL, NULL);
    g_ptr_array_sort(ranked, by_time);
    return ranked;
}

const Candidate *ladder_first(const Ladder *ladder)
{
    Candidate *first = NULL;
    EACH (Candidate, candidate, ladder->candidates) {
        if (!first || by_time(&candidate, &first) < 0) {
            first = candidate;
        }
    }
    return first;
}

double candidate_time(const Candidate *candidate)
{
    const size_t count = candidate->readings->len;
    g_autofree double *readings = g_memdup2(candidate->readings->data, count * sizeof *readings);
    return count ? statistics_median(readings, count) : candidate->time;
}

void ladder_enter(Ladder *ladder, Stage stage)
{
    ladder->stage = stage;
    EACH (Candidate, candidate, ladder->candidates) {
        candidate->time = candidate_time(candidate);
        candidate->is_running = false;
        g_array_set_size(candidate->readings, 0);
    }
}
