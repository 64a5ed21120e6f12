#include "analysis/ceilings.h"

#include "model/status.h"

const char *const ceiling_benchmarks[] = {"ceilings", "ceilings_tensor", "ceilings_transfer", NULL};

static bool has_status(const Json *result, Status status)
{
    return status_from_name(json_text(result, "status")) == status;
}

static bool has_limit(const Json *result, const char *limit)
{
    return json_text_is(json_get(result, "params"), "limit", limit);
}

/* The fast end of its interval, so that a disturbed run does not flatter others. */
static double time_of(const Json *result)
{
    return has_status(result, STATUS_OK)
               ? json_number_or(result, "low", json_number(result, "value"))
               : NAN;
}

/* NaN unless it has done some of that work. */
static double rate_of(const Json *result, const char *work)
{
    const double amount = json_number(result, work);
    return amount > 0 ? amount / time_of(result) : NAN;
}

/* Only the largest size is past the caches. */
static double find_bandwidth(const GPtrArray *results, const char *limit)
{
    double largest = 0;
    double rate = NAN;
    EACH (const Json, result, results) {
        const double bytes = json_number(result, "bytes");
        if (has_limit(result, limit) && has_status(result, STATUS_OK) && bytes >= largest) {
            rate = fmax(bytes > largest ? NAN : rate, rate_of(result, "bytes"));
            largest = bytes;
        }
    }
    return rate;
}

static void find_compute(Ceilings *found, const GPtrArray *results, Arithmetic kind)
{
    const char *limit = kind == ARITHMETIC_FP32 ? "fma" : arithmetic_name(kind);
    size_t tried = 0;
    size_t skipped = 0;
    found->compute[kind] = NAN;
    EACH (const Json, result, results) {
        if (has_limit(result, limit)) {
            found->compute[kind] = fmax(found->compute[kind], rate_of(result, "flops"));
            tried++;
            skipped += has_status(result, STATUS_SKIPPED);
        }
    }
    found->was_skipped[kind] = tried > 0 && skipped == tried;
}

Ceilings ceilings_find(const Json *results, const char *device)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    JSON_EACH (result, results) {
        if (json_text_is(result, "device", device)) {
            g_ptr_array_add(own, result);
        }
    }
    Ceilings found = {
        .bandwidth = fmax(find_bandwidth(own, "read"), find_bandwidth(own, "copy")),
        .transfer = NAN,
        .launch = NAN,
        .compute[ARITHMETIC_UNSTATED] = NAN,
    };
    EACH (const Json, result, own) {
        if (json_text_is(result, "benchmark", "ceilings_transfer")) {
            found.transfer = fmax(found.transfer, rate_of(result, "bytes"));
        } else if (has_limit(result, "launch")) {
            found.launch = fmin(found.launch, time_of(result));
        }
    }
    for (Arithmetic kind = ARITHMETIC_FP32; kind < ARITHMETIC_KINDS; kind++) {
        find_compute(&found, own, kind);
    }
    return found;
}
