#include "model/run.h"

Result *result_new(const SeriesKey *key, Status status, const char *reason)
{
    const bool is_rate = key->unit && unit_parse(key->unit).quantity == QUANTITY_RATE;
    Result *result = g_new(Result, 1);
    *result = (Result){
        .key = series_key_copy(key),
        .better = is_rate ? BETTER_HIGHER : BETTER_UNSTATED,
        .is_better_assumed = is_rate,
        .status = status,
        .reason = g_strdup(reason),
        .estimate = {NAN, NAN, NAN},
        .samples = g_array_new(false, false, sizeof(double)),
        .bytes = NAN,
        .flops = NAN,
    };
    return result;
}

Result *result_copy(const Result *result)
{
    Result *copy = g_memdup2(result, sizeof *result);
    copy->key = series_key_copy(result->key);
    copy->reason = g_strdup(result->reason);
    copy->samples = g_array_copy(result->samples);
    copy->detail = json_clone(result->detail);
    return copy;
}

void result_free(Result *result)
{
    if (result) {
        g_free(result->key);
        g_free(result->reason);
        g_array_unref(result->samples);
        json_object_put(result->detail);
        g_free(result);
    }
}

Better result_stated_better(const Result *result)
{
    const bool is_assumed = result->is_better_assumed && result->better == BETTER_HIGHER;
    return is_assumed ? BETTER_UNSTATED : result->better;
}

void result_estimate(Result *result)
{
    const GArray *samples = result->samples;
    g_autofree double *sorted = g_memdup2(samples->data, samples->len * sizeof *sorted);
    result->estimate = statistics_estimate(sorted, samples->len);
}

void result_add_samples(Result *result, const double *samples, size_t count)
{
    g_array_append_vals(result->samples, samples, (guint)count);
    result_estimate(result);
}

void result_merge(Result *result, const Result *later)
{
    const bool has_failed = result->status != STATUS_OK && result->status != STATUS_SKIPPED;
    const bool later_fails = later->status != STATUS_OK && later->status != STATUS_SKIPPED;
    if (has_failed && (!later_fails || later->status == STATUS_DISTURBED)) {
        return;
    }
    if (later->status != STATUS_OK) {
        result_set_status(result, later->status, later->reason);
        g_array_set_size(result->samples, 0);
        json_merge(result_detail(result), later->detail);
    } else if (result->status != STATUS_OK) {
        return;
    }
    g_array_append_vals(result->samples, later->samples->data, later->samples->len);
    result->step = fmin(result->step, later->step);
}

void result_set_status(Result *result, Status status, const char *reason)
{
    result->status = status;
    g_free(result->reason);
    result->reason = g_strdup(reason);
}

Json *result_detail(Result *result)
{
    if (!result->detail) {
        result->detail = json_object_new_object();
    }
    return result->detail;
}

void result_add_note(Result *result, const char *note)
{
    Json *notes = json_get(result->detail, "notes");
    json_append_text(notes ? notes : json_add_array(result_detail(result), "notes"), note);
}

GPtrArray *results_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)result_free);
}

Status reading_status(const Result *result, const Failure *failure)
{
    if (result) {
        const bool had_too_few = result->status == STATUS_SKIPPED && result->reason &&
                                 g_str_has_prefix(result->reason, TOO_FEW_GPUS);
        return had_too_few ? STATUS_DISTURBED : result->status;
    }
    return failure ? failure->status : STATUS_SKIPPED;
}

void results_add_gaps(GPtrArray *results, const GPtrArray *keys, const Failure *why)
{
    /* A compiler's whole output is not worth storing with every series. */
    enum { MAX_REASON = 4000 };
    g_autofree char *reason =
        g_utf8_substring(why->reason, 0, MIN(g_utf8_strlen(why->reason, -1), MAX_REASON));
    g_autoptr(GHashTable) present = g_hash_table_new(series_key_hash, series_key_equal);
    EACH (Result, result, results) {
        g_hash_table_add(present, result->key);
    }
    EACH (SeriesKey, key, keys) {
        if (g_hash_table_add(present, key)) {
            g_ptr_array_add(results, result_new(key, why->status, reason));
        }
    }
}

bool readings_are_alike(double *values, size_t count)
{
    enum { WIDEST_RATIO = 4 };
    statistics_sort(values, count);
    /* Up to a third at either end may be outliers, such as a warm-up. */
    const size_t outliers = count > 0 ? (count - 1) / 3 : 0;
    return count < 2 || values[0] <= 0 ||
           values[count - 1 - outliers] <= WIDEST_RATIO * values[outliers];
}

bool work_is_alike(double a, double b)
{
    return !(a > 0 && b > 0) || fabs(a / b - 1) < 0.01;
}

bool arithmetic_is_alike(Arithmetic a, Arithmetic b)
{
    return a == ARITHMETIC_UNSTATED || b == ARITHMETIC_UNSTATED || a == b;
}

bool time_is_future(int64_t time, int64_t now)
{
    /* A local time without its zone is up to 14 hours ahead, and clocks drift. */
    return time > now + 15 * G_TIME_SPAN_HOUR;
}

int64_t run_position(const Run *run, int64_t now)
{
    return run->position <= now ? run->position : MIN(run->time, now);
}

void run_free(Run *run)
{
    g_ptr_array_unref(run->results);
    json_object_put(run->environment);
    json_object_put(run->document);
    g_free(run);
}
