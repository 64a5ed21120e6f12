#include "analysis/roofline.h"

#include "analysis/ceilings.h"

/* Past this share, what is left is less than tuning usually costs. */
static const double good_enough = 0.8;

/* Past this one, noise does not explain it. */
static const double above_the_roof = 1.05;

/* Of one call. */
typedef struct {
    double bytes;
    double flops;
    Arithmetic kind; /* unstated only if it has no flops */
    bool is_assumed;
} Work;

static Work work_of(const Reading *reading)
{
    Work work = {
        .bytes = json_number(reading->result, "bytes"),
        .flops = json_number_or(reading->result, "flops", 0),
    };
    if (work.flops > 0) {
        const Arithmetic stated = arithmetic_from_name(json_text(reading->result, "arithmetic"));
        work.is_assumed = stated == ARITHMETIC_UNSTATED;
        work.kind = work.is_assumed ? ARITHMETIC_FP32 : stated;
    }
    return work;
}

static char *explain_excess(const Work *work)
{
    const char *cause = work->is_assumed
                            ? "Say which arithmetic it does, as WT_ARITHMETIC does"
                            : "Check its declared work, and measure the ceilings again";
    return g_strdup_printf("No-go by this model: it is above the %s limit. %s.",
                           arithmetic_name(work->kind), cause);
}

static char *advise(const Work *work, const char *bound, double share)
{
    const bool is_memory = strcmp(bound, "memory") == 0;
    const bool is_compute = strcmp(bound, "compute") == 0;
    const char *limit = is_compute ? arithmetic_name(work->kind) : bound;
    if (share < good_enough) {
        return g_strdup_printf("Go: at %.0f%% of the %s limit, tuning could give up to %.1fx.",
                               100 * share, limit, 1 / share);
    }
    if (share > above_the_roof && is_memory) {
        return g_strdup(
            "No-go by this model: it is above the memory limit, so it runs from a cache.");
    }
    if (share > above_the_roof && is_compute) {
        return explain_excess(work);
    }
    const char *remedy = is_memory    ? "moving fewer bytes"
                         : is_compute ? "doing less arithmetic"
                                      : "more work in each launch";
    return g_strdup_printf("No-go: at %.0f%% of the %s limit, only %s will help much.", 100 * share,
                           limit, remedy);
}

static void judge(Json *row, const Reading *reading, const Work *work, const Ceilings *ceilings)
{
    const double memory = work->bytes / ceilings->bandwidth;
    const double compute = work->flops > 0 ? work->flops / ceilings->compute[work->kind] : 0;
    const double floor = fmax(fmax(memory, compute), ceilings->launch);
    const char *bound = floor == memory ? "memory" : floor == compute ? "compute" : "launch";
    const double share = floor / reading->time;
    g_autofree char *sentence = advise(work, bound, share);
    json_set_number(row, "share", share);
    json_set_text(row, "bound", bound);
    json_set_flag(row, "go", share < good_enough);
    json_set_text(row, "sentence", sentence);
}

static const char *why_unmeasured(const Reading *reading, Arithmetic kind, const Ceilings *ceilings)
{
    if (ceilings->was_skipped[kind]) {
        return "Its measurement was skipped, as it is on a card that lacks the type";
    }
    if (reading->kind == DEVICE_CPU && arithmetic_is_tensor(kind)) {
        return "Only a GPU's tensor cores have one";
    }
    return "Measure it with `warptrend run ceilings`";
}

/* With no roof of its own kind, any share would be a guess at which limit binds. */
static void add_row(Json *item, const Reading *reading, const Ceilings *ceilings)
{
    const Work work = work_of(reading);
    if (isnan(reading->time + work.bytes + ceilings->bandwidth) || work.bytes + work.flops == 0) {
        return;
    }
    const bool has_roof = work.flops == 0 || !isnan(ceilings->compute[work.kind]);
    Json *row = json_append_object(json_get(item, has_roof ? "variants" : "unjudged"));
    reading_describe(reading, row);
    json_set_text(row, "arithmetic", arithmetic_name(work.kind));
    json_set_flag(row, "arithmetic_assumed", work.is_assumed);
    json_set_number(row, "intensity", work.flops / work.bytes);
    json_set_number(row, "bandwidth", work.bytes / reading->time);
    json_set_number(row, "flops", work.flops / reading->time);
    if (has_roof) {
        judge(row, reading, &work, ceilings);
    } else {
        json_set_format(row, "sentence", "Unknown: this device has no %s ceiling. %s.",
                        arithmetic_name(work.kind), why_unmeasured(reading, work.kind, ceilings));
    }
}

static void add_ceilings(Json *item, const Ceilings *ceilings)
{
    Json *limits = json_add_object(item, "ceilings");
    json_set_number(limits, "bandwidth", ceilings->bandwidth);
    json_set_number(limits, "flops", ceilings->compute[ARITHMETIC_FP32]);
    json_set_number(limits, "transfer", ceilings->transfer);
    json_set_number(limits, "launch", ceilings->launch);
    Json *compute = json_add_object(item, "compute");
    for (Arithmetic kind = ARITHMETIC_FP32; kind < ARITHMETIC_KINDS; kind++) {
        json_set_number(compute, arithmetic_name(kind), ceilings->compute[kind]);
    }
}

/* NULL if a variant is judged. */
static const char *what_is_missing(const Json *item, const Ceilings *ceilings)
{
    if (json_length(json_get(item, "variants")) > 0) {
        return NULL;
    }
    if (isnan(ceilings->bandwidth)) {
        return "Its ceilings are not measured: run `warptrend run ceilings` on it.";
    }
    return json_text_or(json_at(json_get(item, "unjudged"), 0), "sentence",
                        "No result that is ok declares its bytes, as WT_WORK does.");
}

/* The ceilings are measured on one GPU. */
static void add_up(Ceilings *ceilings, double gpus)
{
    ceilings->bandwidth *= gpus;
    for (size_t kind = 0; kind < ARITHMETIC_KINDS; kind++) {
        ceilings->compute[kind] *= gpus;
    }
}

Json *roofline_study(const GPtrArray *readings, const Json *ceilings)
{
    Json *items = json_object_new_array();
    g_autoptr(GPtrArray) platforms = readings_group(readings, key_of_platform);
    EACH (const GPtrArray, members, platforms) {
        const Reading *first = members->pdata[0];
        Ceilings found = ceilings_find(ceilings, json_text(first->result, "device"));
        add_up(&found, first->gpus);
        Json *item = json_append_object(items);
        json_set_text(item, "device", first->platform);
        add_ceilings(item, &found);
        json_add_array(item, "variants");
        json_add_array(item, "unjudged");
        EACH (const Reading, reading, members) {
            add_row(item, reading, &found);
        }
        json_set_text(item, "missing", what_is_missing(item, &found));
    }
    return items;
}
