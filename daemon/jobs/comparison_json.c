#include "jobs/comparison_json.h"

static const char *const side_names[] = {"a", "b"};

static const char *const open_reasons[] = {
    [OPEN_TIME_UP] = "the time was up",
    [OPEN_ROUNDING] = "the difference is below the printed precision; print more digits",
    [OPEN_DISTURBED] = "the device was disturbed, and such rounds do not count",
    [OPEN_TOO_FEW_GPUS] = "too few GPUs were free to measure it",
};

static const char *const code_names[] = {
    [CODE_IDENTICAL] = "identical",
    [CODE_MOVED] = "moved",
    [CODE_DIFFERENT] = "different",
};

static Json *append_names(Json *list, const Result *result)
{
    Json *item = json_append_object(list);
    series_key_to_json(result->key, item);
    return item;
}

static void set_verdict(Json *item, const char *verdict, Estimate ratio)
{
    json_set_text(item, "verdict", verdict);
    json_set_number(item, "ratio", ratio.median);
    json_set_number(item, "low", ratio.low);
    json_set_number(item, "high", ratio.high);
}

static void set_failure(Json *item, SideIndex side, Status status, const char *reason)
{
    set_verdict(item, status_name(status), (Estimate){NAN, NAN, NAN});
    json_set_text(item, "failed_side", side_names[side]);
    json_set_text(item, "reason", reason);
}

static void describe_reading(Json *reading, const Result *result, double value)
{
    static const char *const shown[] = {"check",    "kernels",  "ranges", "notes",
                                        "counters", "findings", "gated",  "sanitizer"};
    series_key_to_json(result->key, reading);
    json_set_number(reading, "value", value);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        json_copy(reading, result->detail, shown[i]);
    }
    if (json_get(result->detail, "trace")) {
        json_copy(json_add_object(reading, "trace"), json_get(result->detail, "trace"), "duration");
    }
}

static void add_compared(Json *items, const Compared *compared)
{
    Json *item = append_names(items, compared->sides[SIDE_B]);
    const Result *failed = compared->sides[compared->failed_side];
    if (compared->verdict == VERDICT_FAILED) {
        set_failure(item, compared->failed_side, failed->status, failed->reason);
        json_copy(item, failed->detail, "difference");
    } else {
        set_verdict(item, verdict_name(compared->verdict), compared->ratio);
        json_set(item, "failed_side", NULL);
        json_set_text(
            item, "reason",
            compared->verdict == VERDICT_INCONCLUSIVE ? open_reasons[compared->open_reason] : NULL);
    }
    json_set_int(item, "rounds", (int64_t)compared->rounds);
    json_set_number(item, "noise", compared->noise);
    for (int i = 0; i < SIDES; i++) {
        describe_reading(json_add_object(item, side_names[i]), compared->sides[i],
                         compared->values[i]);
    }
    json_set(item, "differences", json_object_get(compared->differences));
    if (compared->code != CODE_UNKNOWN) {
        json_set_text(item, "code", code_names[compared->code]);
    }
}

static void add_side(Json *document, const MeasureReport *report, SideIndex index, int64_t run)
{
    const SideReport *side = &report->sides[index];
    Json *about = json_add_object(document, side_names[index]);
    json_set_text(about, "label", side->label);
    json_set_text(about, "commit", json_text(side->revision, "commit"));
    json_set_id(about, "run", run);
    json_set_flag(about, "rebuilt", side->was_rebuilt);
    if (side->failure) {
        set_failure(json_append_object(json_get(document, "comparisons")), index,
                    side->failure->status, side->failure->reason);
    }
    Json *only = json_add_array(document, index == SIDE_A ? "only_a" : "only_b");
    EACH (const Result, result, report->unpaired[index]) {
        Json *item = append_names(only, result);
        if (result->reason) {
            json_set_text(item, "reason", result->reason);
        }
    }
}

Json *comparison_to_json(const MeasureReport *report, const int64_t runs[SIDES])
{
    Json *document = json_object_new_object();
    Json *items = json_add_array(document, "comparisons");
    EACH (const Compared, compared, report->compared) {
        add_compared(items, compared);
    }
    set_verdict(json_add_object(document, "geometric_mean"), verdict_name(report->mean_verdict),
                report->mean);

    /* A command that uses no GPU stays on the CPU, even beside one that does. */
    const Json *a_device = report->sides[SIDE_A].device;
    const Json *device =
        json_text_is(a_device, "kind", "gpu") ? a_device : report->sides[SIDE_B].device;
    json_set_text(document, "device", json_text(device, "name"));
    json_set_number(document, "threshold", report->threshold);
    json_set_int(document, "rounds", (int64_t)report->rounds);
    json_set_number(document, "seconds", rint(report->seconds * 1000) / 1000);
    json_set(document, "differences", json_object_get(report->differences));
    json_set(document, "identical_cubins",
             report->gpu_code == CODE_UNKNOWN
                 ? NULL
                 : json_object_new_boolean(report->gpu_code == CODE_IDENTICAL));
    json_set_flag(document, "identical_code", report->is_identical);
    add_side(document, report, SIDE_A, runs[SIDE_A]);
    add_side(document, report, SIDE_B, runs[SIDE_B]);
    return document;
}
