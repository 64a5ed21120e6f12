#include "measure/comparison.h"

#include "frontends/selection.h"
#include "host/devices.h"
#include "host/locks.h"
#include "measure/comparison_case.h"
#include "measure/differences.h"
#include "measure/pairing.h"

enum { MAX_ROUNDS = 5000 };

static const double default_seconds = 30;

/* Sampling in one process. The evidence is in the number of processes, so it is kept to about
 * what starting one costs. */
static const double cpu_round_seconds = 0.001;
static const double gpu_round_seconds = 0.05;

const Field comparing_fields[] = {
    {.name = "threshold", .type = FIELD_NUMBER, .min = 0.0001, .max = 0.9},
    {.also = measuring_fields},
};

typedef struct {
    Job *job;
    Side *sides[SIDES];
    const ComparisonRules *rules;
    double threshold;
    GArray *cases;
    size_t rounds;
    int64_t started;
} Comparison;

void comparison_choose_device(Job *job, const Side *side)
{
    if (!json_get(job->request, "device") && job_is_on_gpu(job) &&
        !side_has_variant_for(side, true) && side_has_variant_for(side, false)) {
        job_say(job, "%s has only CPU variants: measuring on the CPU",
                json_text(side->spec, "label"));
        json_object_put(job->device);
        job->device = devices_find("cpu", NULL);
    }
}

static ComparisonCase *case_at(const Comparison *comparison, guint index)
{
    return &g_array_index(comparison->cases, ComparisonCase, index);
}

static double elapsed(const Comparison *comparison)
{
    return (double)(g_get_monotonic_time() - comparison->started) / G_USEC_PER_SEC;
}

static bool is_open(const Comparison *comparison, const ComparisonCase *c)
{
    return !c->is_closed &&
           (c->verdict == VERDICT_INCONCLUSIVE || comparison->rules->uses_all_time ||
            comparison->rounds < comparison->rules->min_rounds);
}

/* By default a slow benchmark gets the rounds that a clear verdict takes, however long they are. */
static bool is_over(const Comparison *comparison)
{
    const double limit = json_number(comparison->job->request, "max_time");
    for (guint i = 0; comparison->rules->stops_at_failure && i < comparison->cases->len; i++) {
        if (case_at(comparison, i)->failed_side >= 0) {
            return true;
        }
    }
    if (comparison->rounds == 0) {
        return false;
    }
    if (comparison->rules->deadline && g_get_monotonic_time() >= comparison->rules->deadline) {
        return true;
    }
    if (comparison->rounds == MAX_ROUNDS || isfinite(limit)) {
        return comparison->rounds == MAX_ROUNDS || elapsed(comparison) >= limit;
    }
    return elapsed(comparison) >= default_seconds &&
           comparison->rounds >= 2 * paired_min_count(comparison->cases->len);
}

static bool run_round(Comparison *comparison, const GPtrArray *open, GError **error)
{
    const double seconds = job_is_on_gpu(comparison->job) ? gpu_round_seconds : cpu_round_seconds;
    g_autoptr(Json) entries = json_object_new_array();
    /* AB, BA, AB: whatever drifts, or favours the first, falls on both sides alike. */
    for (size_t turn = 0; turn < SIDES; turn++) {
        const size_t side = (turn + comparison->rounds) % SIDES;
        g_autoptr(Json) units = json_object_new_array();
        for (guint i = 0; i < open->len; i++) {
            json_append(units, json_object_get(((ComparisonCase *)open->pdata[i])->units[side]));
        }
        Json *measured = side_round(comparison->sides[side], units, seconds, error);
        if (!measured || json_object_array_put_idx(entries, side, measured) != 0) {
            return false;
        }
    }
    for (guint i = 0; i < open->len; i++) {
        Json *const pair[] = {json_at(json_at(entries, SIDE_A), i),
                              json_at(json_at(entries, SIDE_B), i)};
        comparison_case_add(open->pdata[i], pair, comparison->cases->len, comparison->threshold);
    }
    comparison->rounds++;
    return true;
}

static bool run_rounds(Comparison *comparison, GError **error)
{
    double next_progress = 0;
    comparison->started = g_get_monotonic_time();
    while (!is_over(comparison)) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        for (guint i = 0; i < comparison->cases->len; i++) {
            if (is_open(comparison, case_at(comparison, i))) {
                g_ptr_array_add(open, case_at(comparison, i));
            }
        }
        if (open->len == 0) {
            break;
        }
        if (elapsed(comparison) >= next_progress) {
            job_progress(comparison->job, "round %zu: %u of %u cases open", comparison->rounds + 1,
                         open->len, comparison->cases->len);
            next_progress = elapsed(comparison) * 1.5 + 1;
        }
        if (!run_round(comparison, open, error)) {
            return false;
        }
    }
    return true;
}

/* The cases' intervals hold all at once, so the mean of their bounds bounds their mean. */
static Json *report_mean(const Comparison *comparison)
{
    Estimate logs = {0, 0, 0};
    size_t count = 0;
    for (guint i = 0; i < comparison->cases->len; i++) {
        const ComparisonCase *c = case_at(comparison, i);
        if (!comparison_case_was_skipped(c)) {
            logs.median += c->failed_side < 0 ? log(c->ratio.median) : NAN;
            logs.low += c->failed_side < 0 ? log(c->ratio.low) : NAN;
            logs.high += c->failed_side < 0 ? log(c->ratio.high) : NAN;
            count++;
        }
    }
    const double cases = count ? (double)count : NAN;
    const Estimate mean = {exp(logs.median / cases), exp(logs.low / cases), exp(logs.high / cases)};
    Json *report = json_object_new_object();
    json_set_text(report, "verdict", verdict_name(paired_verdict(mean, comparison->threshold)));
    json_set_number(report, "ratio", mean.median);
    json_set_number(report, "low", mean.low);
    json_set_number(report, "high", mean.high);
    return report;
}

static void report_cases(const Comparison *comparison, const Json *matched, Json *report)
{
    Json *comparisons = json_add_array(report, "comparisons");
    Json *only[] = {json_add_array(report, "only_a"), json_add_array(report, "only_b")};
    JSON_EACH (unit, json_get(matched, "only_a")) {
        json_append(only[SIDE_A], unit_names(unit));
    }
    JSON_EACH (unit, json_get(matched, "only_b")) {
        json_append(only[SIDE_B], unit_names(unit));
    }
    for (guint i = 0; i < comparison->cases->len; i++) {
        const ComparisonCase *c = case_at(comparison, i);
        const int other = c->failed_side == SIDE_A ? SIDE_B : SIDE_A;
        if (!comparison_case_was_skipped(c)) {
            json_append(comparisons, comparison_case_report(c));
        } else if (!reply_is(c->entries[other], "skipped")) {
            Json *names = unit_names(c->units[other]);
            json_copy(names, c->entries[c->failed_side], "reason");
            json_append(only[other], names);
        }
    }
}

static bool report_side(const Comparison *comparison, int index, Json *report, GError **error)
{
    Side *side = comparison->sides[index];
    const char *key = index == SIDE_A ? "a" : "b";
    g_autoptr(Json) entries = json_object_new_array();
    for (guint i = 0; i < comparison->cases->len; i++) {
        Json *entry = comparison_case_entry(case_at(comparison, i), index);
        if (entry) {
            json_append(entries, entry);
        }
    }
    g_autoptr(Json) stored = json_length(entries) ? side_store(side, entries, true, error) : NULL;
    Json *about = json_add_object(report, key);
    json_copy(about, side->spec, "label");
    json_set_text(about, "commit", json_text(side->revision, "commit"));
    json_set(about, "run", json_object_get(json_get(stored, "run")));
    json_set_flag(about, "rebuilt", side->was_rebuilt);
    if (side->failure) {
        Json *item = json_append_object(json_get(report, "comparisons"));
        json_set_text(item, "verdict", json_text(side->failure, "status"));
        json_set(item, "ratio", NULL);
        json_set(item, "low", NULL);
        json_set(item, "high", NULL);
        json_set_text(item, "failed_side", key);
        json_copy(item, side->failure, "reason");
    }
    return stored || json_length(entries) == 0;
}

static Json *make_report(const Comparison *comparison, const Json *matched, GError **error)
{
    const Side *a = comparison->sides[SIDE_A];
    const Side *b = comparison->sides[SIDE_B];
    g_autoptr(Json) report = json_object_new_object();
    report_cases(comparison, matched, report);
    json_set(report, "geometric_mean", report_mean(comparison));
    json_set_text(report, "device", json_text(comparison->job->device, "name"));
    json_set_number(report, "threshold", comparison->threshold);
    json_set_int(report, "rounds", (int64_t)comparison->rounds);
    json_set_number(report, "seconds", rint(elapsed(comparison) * 1000) / 1000);
    json_set(report, "differences",
             differences_in_builds(a->build, b->build, a->environment, b->environment));
    const char *a_code = json_text(a->build, "code");
    json_set(report, "identical_cubins",
             a_code && json_text(b->build, "code")
                 ? json_object_new_boolean(json_text_is(b->build, "code", a_code))
                 : NULL);
    return report_side(comparison, SIDE_A, report, error) &&
                   report_side(comparison, SIDE_B, report, error)
               ? g_steal_pointer(&report)
               : NULL;
}

/* Finds each side's units, unless one has failed already. */
static Json *match_units(const Comparison *comparison, GError **error)
{
    Side *const *sides = comparison->sides;
    g_autoptr(Json) axes = json_object_new_object();
    for (int i = 0; i < SIDES && !sides[SIDE_A]->failure && !sides[SIDE_B]->failure; i++) {
        if (!side_units(sides[i], error)) {
            return NULL;
        }
        json_merge(axes, json_get(sides[i]->catalog, "axes"));
    }
    if (sides[SIDE_A]->failure || sides[SIDE_B]->failure) {
        return json_object_new_object();
    }
    if (!sides[SIDE_A]->only && !selection_check_params(comparison->job->request, axes, error)) {
        return NULL;
    }
    g_autoptr(Json) matched =
        pairing_match(sides[SIDE_A]->units, sides[SIDE_B]->units, comparison->rules->may_rename);
    if (json_length(json_get(matched, "pairs")) > 0 || comparison->rules->stops_at_failure ||
        sides[SIDE_A]->only) {
        return g_steal_pointer(&matched);
    }
    for (int i = 0; i < SIDES; i++) {
        if (!side_has_units(sides[i], error)) {
            return NULL;
        }
    }
    return fail_null(error, ERROR_INPUT,
                     "the two sides have no case in common: their benchmarks, variants or params "
                     "differ");
}

Json *comparison_run(Job *job, Side *a, Side *b, const ComparisonRules *rules, GError **error)
{
    g_autoptr(GArray) cases = g_array_new(false, false, sizeof(ComparisonCase));
    g_array_set_clear_func(cases, comparison_case_clear);
    Comparison comparison = {
        .job = job,
        .sides = {a, b},
        .rules = rules,
        .threshold =
            rules->threshold ? rules->threshold : json_number_or(job->request, "threshold", 0.01),
        .cases = cases,
    };
    g_autoptr(Lock) lock = lock_device(job, error);
    g_autoptr(Json) matched = lock ? match_units(&comparison, error) : NULL;
    JSON_EACH (pair, json_get(matched, "pairs")) {
        ComparisonCase c;
        comparison_case_init(&c, pair);
        g_array_append_val(cases, c);
    }
    return matched && run_rounds(&comparison, error) ? make_report(&comparison, matched, error)
                                                     : NULL;
}
