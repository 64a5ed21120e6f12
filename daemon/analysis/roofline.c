#include "analysis/roofline.h"

/* Past this share, what is left is less than tuning usually costs. */
static const double good_enough = 0.8;

/* Rates are for a nanosecond. NaN is not measured. */
typedef struct {
    double bandwidth;
    double flops;
    double transfer;
    double launch;
} Ceilings;

static bool is_measured_on(const Json *ceiling, const Reading *reading)
{
    return status_from_name(json_text(ceiling, "status")) == STATUS_OK &&
           json_text_is(ceiling, "device", json_text(reading->result, "device"));
}

/* A ceiling is the fast end of its interval, so that a disturbed run does not flatter others. */
static Ceilings find_ceilings(const Json *results, const Reading *reading)
{
    Ceilings found = {NAN, NAN, NAN, NAN};
    JSON_EACH (result, results) {
        if (!is_measured_on(result, reading)) {
            continue;
        }
        const Json *params = json_get(result, "params");
        const double time = json_number_or(result, "low", json_number(result, "value"));
        if (json_text_is(result, "benchmark", "ceilings_transfer")) {
            found.transfer = fmax(found.transfer, json_number(result, "bytes") / time);
        } else if (json_text_is(params, "limit", "fma")) {
            found.flops = fmax(found.flops, json_number(result, "flops") / time);
        } else if (json_text_is(params, "limit", "launch")) {
            found.launch = fmin(found.launch, time);
        }
    }
    /* Only the largest size of each is past the caches. */
    for (size_t i = 0; i < 2; i++) {
        double largest = 0;
        double rate = NAN;
        JSON_EACH (result, results) {
            const double bytes = json_number(result, "bytes");
            if (is_measured_on(result, reading) && bytes >= largest &&
                json_text_is(json_get(result, "params"), "limit", i ? "copy" : "read")) {
                const double time = json_number_or(result, "low", json_number(result, "value"));
                rate = fmax(bytes > largest ? NAN : rate, bytes / time);
                largest = bytes;
            }
        }
        found.bandwidth = fmax(found.bandwidth, rate);
    }
    return found;
}

static void advise(Json *row, const char *bound, double share)
{
    const char *remedy = strcmp(bound, "memory") == 0    ? "moving fewer bytes"
                         : strcmp(bound, "compute") == 0 ? "doing less arithmetic"
                                                         : "more work in each launch";
    json_set_flag(row, "go", share < good_enough);
    if (share < good_enough) {
        json_set_format(row, "sentence",
                        "Go: at %.0f%% of the %s limit, tuning could give up to %.1fx.",
                        100 * share, bound, 1 / share);
    } else if (share > 1.05 && strcmp(bound, "memory") == 0) {
        json_set_text(
            row, "sentence",
            "No-go by this model: it is above the memory limit, so it runs from a cache.");
    } else {
        json_set_format(row, "sentence",
                        "No-go: at %.0f%% of the %s limit, only %s will help much.", 100 * share,
                        bound, remedy);
    }
}

static void add_row(Json *rows, const Reading *reading, const Ceilings *ceilings)
{
    const double bytes = json_number(reading->result, "bytes");
    const double flops = json_number_or(reading->result, "flops", 0);
    const double memory = bytes / ceilings->bandwidth;
    const double compute = flops > 0 ? flops / ceilings->flops : 0;
    if (isnan(reading->time + memory + compute) || bytes + flops == 0) {
        return;
    }
    const double floor = fmax(fmax(memory, compute), ceilings->launch);
    const char *bound = floor == memory ? "memory" : floor == compute ? "compute" : "launch";
    Json *row = json_append_object(rows);
    reading_describe(reading, row);
    json_set_number(row, "intensity", flops / bytes);
    json_set_number(row, "bandwidth", bytes / reading->time);
    json_set_number(row, "flops", flops / reading->time);
    json_set_number(row, "share", floor / reading->time);
    json_set_text(row, "bound", bound);
    advise(row, bound, floor / reading->time);
}

Json *roofline_study(const GPtrArray *readings, const Json *ceilings)
{
    Json *items = json_object_new_array();
    g_autoptr(GPtrArray) platforms = readings_group(readings, key_of_platform);
    EACH (const GPtrArray, members, platforms) {
        const Reading *first = members->pdata[0];
        const Ceilings found = find_ceilings(ceilings, first);
        Json *item = json_append_object(items);
        json_set_text(item, "device", first->platform);
        Json *limits = json_add_object(item, "ceilings");
        json_set_number(limits, "bandwidth", found.bandwidth);
        json_set_number(limits, "flops", found.flops);
        json_set_number(limits, "transfer", found.transfer);
        json_set_number(limits, "launch", found.launch);
        Json *rows = json_add_array(item, "variants");
        EACH (const Reading, reading, members) {
            add_row(rows, reading, &found);
        }
        const char *missing =
            isnan(found.bandwidth + found.flops)
                ? "Its ceilings are not measured: run `warptrend run ceilings` on it."
                : "No result that is ok declares its bytes, as WT_WORK does.";
        json_set_text(item, "missing", json_length(rows) ? NULL : missing);
    }
    return items;
}
