#include "data/demo.h"

#include "base/times.h"
#include "data/demo_tuning.h"
#include "regressions/lifecycle.h"
#include "store/campaigns.h"
#include "store/catalog.h"
#include "store/history.h"
#include "store/jobs.h"
#include "store/regressions.h"
#include "store/runs.h"
#include "store/triage.h"
#include "store/watches.h"
#include "watch/watch.h"

enum { NIGHTS = 120, SAMPLES = 12 };
#define PROJECT "kernels"

typedef struct {
    Store *store;
    Json *script;
    GRand *random;
    int64_t last_night;
} Demo;

static int64_t time_of(const Demo *demo, int64_t night)
{
    return demo->last_night - (NIGHTS - 1 - night) * G_TIME_SPAN_DAY;
}

static void set_commit(Json *object, const char *key, int64_t night)
{
    g_autofree char *seed = g_strdup_printf("night %" PRId64, night);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, seed, -1);
    json_set_text(object, key, hash);
}

static bool concerns(const Json *event, const Json *result, const char *device)
{
    return (!json_get(event, "benchmark") ||
            json_text_is(event, "benchmark", json_text(result, "benchmark"))) &&
           (!json_get(event, "variant") ||
            json_text_is(event, "variant", json_text(result, "variant"))) &&
           (!json_get(event, "device") || json_text_is(event, "device", device));
}

static double wobble(const Demo *demo, double spread)
{
    return 1 + spread * (g_rand_double(demo->random) + g_rand_double(demo->random) - 1);
}

static void add_readings(const Demo *demo, Json *result, const Json *device, int64_t night,
                         double time)
{
    JSON_EACH (event, json_get(demo->script, "events")) {
        const int64_t age = night - json_int(event, "night");
        if (age >= 0 && (double)night < json_number_or(event, "until", NIGHTS) &&
            concerns(event, result, json_text(device, "name"))) {
            const double ramp = json_number_or(event, "ramp", 1);
            time *= pow(json_number_or(event, "ratio", 1), fmin((double)(age + 1) / ramp, 1));
            json_copy(result, event, "status");
            json_copy(result, event, "reason");
        }
    }
    time *= wobble(demo, json_number(device, "noise"));
    Json *samples = json_add_array(result, "samples");
    for (int i = 0; i < SAMPLES; i++) {
        json_append(samples, json_new_number(rint(time * wobble(demo, 0.01))));
    }
    if (!json_flag(device, "is_cpu")) {
        const double bytes = json_number(result, "bytes");
        Json *phases = json_add_object(result, "phases");
        json_set_number(phases, "upload", rint(9000 + bytes / 24));
        json_set_number(phases, "submit", 4000);
        json_set_number(phases, "kernel", rint(time));
        json_set_number(phases, "readback", 8000);
        Json *kernel = json_append_object(json_add_array(result, "kernels"));
        json_merge(kernel, json_get(demo->script, "kernel"));
        json_set_format(kernel, "name",
                        "void kernels::%s_%s<float, 256>(float const*, float*, long)",
                        json_text(result, "benchmark"), json_text(result, "variant"));
        json_set_number(kernel, "total", rint(time));
        json_set_number(kernel, "median", rint(time));
    }
}

static void add_results(const Demo *demo, Json *results, const Json *benchmark, const Json *device,
                        int64_t night)
{
    const bool is_cpu = json_flag(device, "is_cpu");
    json_object_object_foreach (json_get(benchmark, is_cpu ? "cpu" : "gpu"), variant, share) {
        JSON_EACH (size, json_get(demo->script, "sizes")) {
            const double bytes = json_number(benchmark, "bytes") * json_object_get_double(size);
            Json *result = json_append_object(results);
            json_copy(result, benchmark, "benchmark");
            json_set_text(result, "variant", variant);
            json_set(json_add_object(result, "params"), "n", json_object_get(size));
            json_set_text(result, "method", is_cpu ? "monotonic/warm" : "cupti/cold");
            json_set_text(result, "unit", "ns");
            json_set_text(result, "check", "passed");
            json_copy(result, benchmark, "arithmetic");
            json_set_number(result, "bytes", bytes);
            json_set_number(result, "flops",
                            json_number(benchmark, "flops") * json_object_get_double(size));
            add_readings(
                demo, result, device, night,
                json_number(device, "latency") +
                    bytes / (json_number(device, "bandwidth") * json_object_get_double(share)));
        }
    }
}

static Json *invent_comparison(const Json *result, double before, double ratio)
{
    Json *comparison = json_object_new_object();
    json_add_array(comparison, "differences");
    Json *item = json_append_object(json_add_array(comparison, "comparisons"));
    json_merge(item, result);
    json_set_text(item, "verdict", ratio > 1.01 ? "slower" : ratio < 0.99 ? "faster" : "same");
    json_set_number(item, "ratio", ratio);
    json_set_number(item, "low", ratio * 0.994);
    json_set_number(item, "high", ratio * 1.006);
    json_set_number(json_add_object(item, "a"), "value", before);
    json_set_number(json_add_object(item, "b"), "value", before * ratio);
    return comparison;
}

static bool add_movement(const Demo *demo, const Json *event, const Json *result, GError **error)
{
    const double ratio = json_number(event, "ratio");
    const double value = json_number(result, "value");
    const bool is_drift = json_get(event, "ramp") != NULL;
    const double before = is_drift ? value : value / ratio;
    g_autoptr(Json) commits = json_object_new_object();
    set_commit(commits, "good", json_int(event, "night") - 1);
    set_commit(commits, "bad", json_int(event, "night") + json_int(event, "ramp"));
    g_autoptr(Json) evidence = json_clone(json_get(event, "evidence"));
    if (json_get(evidence, "subject")) {
        json_set(evidence, "comparison", invent_comparison(result, before, ratio));
        json_set_format(evidence, "command", "warptrend compare %s@%.7s %s@%.7s",
                        json_text(result, "benchmark"), json_text(commits, "good"),
                        json_text(result, "benchmark"), json_text(commits, "bad"));
    }
    JSON_EACH (step, json_get(evidence, "bisection")) {
        set_commit(step, "commit", json_int(step, "night"));
    }
    const RegressionKind kind = regression_kind_from_name(json_text(event, "kind"));
    Movement movement = {
        .regression = {.kind = kind,
                       .branch = "main",
                       .place = json_text(commits, "bad"),
                       .commit =
                           is_drift || kind == KIND_MACHINE ? NULL : json_text(commits, "bad"),
                       .last_good = json_text(commits, "good"),
                       .first_bad = json_text(commits, "bad"),
                       .evidence = evidence},
        .series = json_int(result, "series"),
        .result = json_int(result, "id"),
        .before = before,
        .after = before * ratio,
        .ratio = {ratio, json_number(event, "low"), json_number(event, "high")},
        .noise = 0.004,
        .is_drift = is_drift,
        .is_confirmed = !is_drift,
        .status = status_from_name(json_text(event, "status")),
        .reason = json_text(event, "reason"),
    };
    return regression_add(demo->store, &movement, error);
}

static bool add_run(const Demo *demo, const Json *device, int64_t night, int64_t job,
                    GError **error)
{
    g_autoptr(Json) run = json_object_new_object();
    json_set_text(run, "project", PROJECT);
    json_set_text(run, "branch", "main");
    json_set_text(run, "device", json_text(device, "name"));
    json_set(run, "time", time_to_json(time_of(demo, night)));
    set_commit(run, "commit", night);
    json_set(run, "environment",
             json_object_get(json_get(
                 device, (double)night >= json_number(device, "upgraded") ? "new" : "old")));
    Json *results = json_add_array(run, "results");
    JSON_EACH (benchmark, json_get(demo->script, "benchmarks")) {
        add_results(demo, results, benchmark, device, night);
    }
    g_autoptr(Json) receipt = store_add_run(demo->store, run, job, error);
    JSON_EACH (event, receipt ? json_get(demo->script, "events") : NULL) {
        g_autoptr(Json) stored =
            json_int(event, "night") == night
                ? store_list_results(demo->store, json_int(receipt, "id"), false, NULL)
                : NULL;
        JSON_EACH (result, stored) {
            if (concerns(event, result, json_text(device, "name")) &&
                !add_movement(demo, event, result, error)) {
                return false;
            }
        }
    }
    return receipt != NULL;
}

static bool add_watch(const Demo *demo, int64_t *job, GError **error)
{
    g_autoptr(Json) watch = watch_add(demo->store, json_get(demo->script, "watch"), error);
    g_autoptr(Json) request = json_object_new_object();
    set_commit(request, "commit", NIGHTS - 1);
    const NewJob night = {"watch", PROJECT, "GPU-example", DAEMON_RUNNER, PRIORITY_SCHEDULED,
                          request};
    if (!watch || !store_add_job(demo->store, &night, job, error)) {
        return false;
    }
    JSON_EACH (line, json_get(demo->script, "log")) {
        if (!store_log(demo->store, *job, false, json_object_get_string(line), error)) {
            return false;
        }
    }
    return store_finish_job(demo->store, *job, "done", NULL, NULL, error) &&
           store_set_watch_state(demo->store, &(WatchKey){PROJECT, night.device, NULL}, *job,
                                 json_text(request, "commit"), true, error);
}

static bool add_campaign(const Demo *demo, GError **error)
{
    const Json *script = json_get(demo->script, "campaign");
    double best = json_number(script, "value");
    int64_t campaign;
    int64_t parent = 0;
    if (!store_add_campaign(demo->store, script, &campaign, error)) {
        return false;
    }
    JSON_EACH (attempt, json_get(script, "attempts")) {
        const double speedup = json_number_or(attempt, "speedup", 1);
        const bool is_timed = !json_text_is(attempt, "outcome", "wrong");
        json_set_int(attempt, "number", (int64_t)attempt_index);
        json_set(attempt, "parent", attempt_index ? json_object_new_int64(parent) : NULL);
        json_add_object(attempt, "tree");
        Json *evidence = invent_comparison(json_get(script, "case"), best, 1 / speedup);
        Json *compared = json_at(json_get(evidence, "comparisons"), 0);
        json_merge(json_get(compared, "a"), json_get(attempt, "before"));
        json_merge(json_get(compared, "b"), json_get(attempt, "after"));
        json_set(attempt, "evidence", evidence);
        Json *summary = json_add_object(attempt, "summary");
        json_copy(summary, attempt, "speedup");
        json_copy(summary, attempt, "reason");
        json_set_text(summary, "unit", "ns");
        json_set_number(summary, "value", is_timed ? best / speedup : NAN);
        json_set_number(summary, "relative", best / speedup / json_number(script, "value"));
        if (json_text_is(attempt, "outcome", "improved")) {
            best /= speedup;
            parent = (int64_t)attempt_index;
        }
        int64_t id;
        if (!store_begin_attempt(demo->store, campaign, attempt, &id, error) ||
            !store_finish_attempt(demo->store, id, attempt, error)) {
            return false;
        }
    }
    return true;
}

static bool add_ceilings(const Demo *demo, const Json *device, GError **error)
{
    const double work = 1e9;
    g_autoptr(Json) run = json_object_new_object();
    json_set_text(run, "project", PROJECT);
    json_set_text(run, "device", json_text(device, "name"));
    json_set(run, "time", time_to_json(demo->last_night));
    Json *results = json_add_array(run, "results");
    const struct {
        const char *limit;
        const char *work;
        double time;
    } limits[] = {
        {"read", "bytes", work / json_number(device, "bandwidth")},
        {"fma", "flops", work / json_number(device, "flops")},
        {"int", "flops", 2 * work / json_number(device, "flops")},
        {"launch", NULL, json_number(device, "latency")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        Json *result = json_append_object(results);
        json_set_text(result, "benchmark", "ceilings");
        json_set_text(json_add_object(result, "params"), "limit", limits[i].limit);
        json_set_text(result, "unit", "ns");
        json_set_number(result, "value", limits[i].time);
        if (limits[i].work) {
            json_set_number(result, limits[i].work, work);
        }
    }
    g_autoptr(Json) receipt = store_add_run(demo->store, run, 0, error);
    return receipt != NULL;
}

static bool play(const Demo *demo, GError **error)
{
    int64_t job;
    if (!store_set_flag(demo->store, "synthetic", error) || !add_watch(demo, &job, error)) {
        return false;
    }
    for (int64_t night = 0; night < NIGHTS; night++) {
        JSON_EACH (device, json_get(demo->script, "devices")) {
            if (!add_run(demo, device, night, night == NIGHTS - 1 ? job : 0, error)) {
                return false;
            }
        }
    }
    JSON_EACH (device, json_get(demo->script, "devices")) {
        if (!add_ceilings(demo, device, error)) {
            return false;
        }
    }
    /* The script's events are in the order of their nights, and so of their regressions' ids. */
    JSON_EACH (event, json_get(demo->script, "events")) {
        const int64_t id = (int64_t)event_index + 1;
        if (!store_mark_announced(demo->store, id, error) ||
            (json_text(event, "state") &&
             !store_set_regression_state(demo->store, id,
                                         regression_state_from_name(json_text(event, "state")),
                                         NULL, json_text(event, "note"), error))) {
            return false;
        }
    }
    g_autoptr(Json) counts = store_count_rows(demo->store, error);
    g_autoptr(Json) note = counts ? store_annotate(demo->store, PROJECT, NULL, time_of(demo, 20),
                                                   "Moved to a cooler rack", error)
                                  : NULL;
    return note && add_campaign(demo, error) &&
           demo_add_tuning(demo->store, json_get(demo->script, "tuning"), error) &&
           store_mark_seen(demo->store, json_int(counts, "results"), error);
}

bool demo_fill(Store *store, GError **error)
{
    g_autoptr(GBytes) text = g_resources_lookup_data("/warptrend/daemon/data/demo.json", 0, error);
    g_autoptr(Json) script =
        text ? json_parse_object(g_bytes_get_data(text, NULL), g_bytes_get_size(text), error)
             : NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int64_t hour = g_get_real_time() / G_TIME_SPAN_HOUR * G_TIME_SPAN_HOUR;
    const Demo demo = {store, script, random, hour - 4 * G_TIME_SPAN_HOUR};
    return script && store_begin(store, error) && store_end(store, play(&demo, error), error);
}
