#include "data/study.h"

#include "analysis/ceilings.h"
#include "analysis/crossover.h"
#include "analysis/latency.h"
#include "analysis/portability.h"
#include "analysis/roofline.h"
#include "analysis/scaling.h"
#include "base/times.h"
#include "store/history.h"
#include "store/studies.h"

enum { MAX_SERIES = 4000, HISTORY_LENGTH = 100, CURRENT_DAYS = 30 };

typedef struct {
    Reading *reading;
    HistoryPoint point;
} Step;

static int in_order(const void *left, const void *right)
{
    const HistoryPoint *a = &((const Step *)left)->point;
    const HistoryPoint *b = &((const Step *)right)->point;
    if (a->position != b->position) {
        return a->position < b->position ? -1 : 1;
    }
    return (a->run > b->run) - (a->run < b->run);
}

static bool read_steps(Store *store, Reading *reading, GArray *steps, GStringChunk *commits,
                       GError **error)
{
    const Json *result = reading->result;
    g_auto(History) history = {0};
    if (!store_read_history(store, json_int(result, "series"), json_text(result, "branch"),
                            INT64_MAX, HISTORY_LENGTH, &history, error)) {
        return false;
    }
    double times[HISTORY_LENGTH];
    for (size_t i = 0; i < history.count; i++) {
        Step step = {reading, history.points[i]};
        step.point.commit =
            step.point.commit ? g_string_chunk_insert_const(commits, step.point.commit) : NULL;
        times[i] = step.point.value;
        g_array_append_val(steps, step);
    }
    reading_learn_noise(reading, times, history.count);
    return true;
}

/* Plays a cell's history forward. Its first clear winner is no change. */
static void replay(const GPtrArray *cell, GArray *steps, Json *changes)
{
    g_autofree double *latest = g_new(double, cell->len);
    for (guint i = 0; i < cell->len; i++) {
        Reading *reading = cell->pdata[i];
        latest[i] = reading->time;
        reading->time = NAN;
    }
    g_array_sort(steps, in_order);
    const Reading *holder = NULL;
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        step->reading->time = step->point.value;
        const bool is_last_at_place =
            i + 1 == steps->len || step[1].point.position != step->point.position;
        const Reading *winner = is_last_at_place ? portability_winner(cell) : NULL;
        if (winner && holder && winner != holder) {
            Json *change = json_append_object(changes);
            reading_describe(winner, change);
            json_set_int(change, "result", step->point.result);
            json_copy(change, winner->result, "series");
            json_set(change, "date", time_to_json(step->point.time));
            json_set_text(change, "commit", step->point.commit);
            json_set_text(change, "from", holder->variant);
        }
        holder = winner ? winner : holder;
    }
    for (guint i = 0; i < cell->len; i++) {
        ((Reading *)cell->pdata[i])->time = latest[i];
    }
}

/* Also teaches each reading its noise. */
static Json *find_changes_of_winner(Store *store, const GPtrArray *readings, GError **error)
{
    g_autoptr(Json) changes = json_object_new_array();
    g_autoptr(GPtrArray) cells = readings_group(readings, key_of_cell);
    EACH (const GPtrArray, cell, cells) {
        g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
        g_autoptr(GStringChunk) commits = g_string_chunk_new(4096);
        EACH (Reading, reading, cell) {
            if (!read_steps(store, reading, steps, commits, error)) {
                return NULL;
            }
        }
        replay(cell, steps, changes);
    }
    return g_steal_pointer(&changes);
}

/* They belong to the device, so any project's count. */
static Json *list_ceilings(Store *store, GError **error)
{
    g_autoptr(Json) all = json_object_new_array();
    for (const char *const *name = ceiling_benchmarks; *name; name++) {
        g_autoptr(Json) results = store_list_latest_times(
            store, &(SeriesFilter){.benchmark = *name}, true, MAX_SERIES, error);
        if (!results) {
            return NULL;
        }
        JSON_EACH (result, results) {
            json_append(all, json_object_get(result));
        }
    }
    return g_steal_pointer(&all);
}

static bool add_crossover(Json *study, const GPtrArray *readings, const char *axis, GError **error)
{
    bool is_numeric = false;
    EACH (const Reading, reading, readings) {
        is_numeric |= axis && json_is_number(json_get(reading->params, axis));
    }
    if (axis && !is_numeric) {
        return fail(error, ERROR_INPUT, "the axis must be a numeric param that every variant has");
    }
    axis = axis ? axis : crossover_choose_axis(readings);
    json_set_text(study, "axis", axis);
    g_autoptr(Json) results = json_object_new_array();
    g_autoptr(GPtrArray) batches = readings_of_one_batch(readings, results);
    json_set(study, "crossover", axis ? crossover_study(batches, axis) : json_object_new_array());
    return true;
}

/* Any other branch may be a pull request's, and is the last resort however much it is measured. */
typedef enum { BRANCH_OTHER, BRANCH_UNNAMED, BRANCH_WATCHED, BRANCH_TRUNK } BranchKind;

static BranchKind branch_kind(const Json *source)
{
    static const char *const trunks[] = {"main", "master", "trunk", NULL};
    const char *branch = json_text(source, "branch");
    if (!branch) {
        return BRANCH_UNNAMED;
    }
    if (g_strv_contains(trunks, branch)) {
        return BRANCH_TRUNK;
    }
    return json_flag(source, "watched") ? BRANCH_WATCHED : BRANCH_OTHER;
}

static bool is_preferred(const Json *source, const Json *other)
{
    const BranchKind kind = branch_kind(source);
    if (kind != branch_kind(other)) {
        return kind > branch_kind(other);
    }
    const bool is_time = json_text_is(source, "metric", "time");
    if (is_time != json_text_is(other, "metric", "time")) {
        return is_time;
    }
    /* A trunk that was renamed has more results under its old name. */
    const bool are_two_trunks =
        kind == BRANCH_TRUNK && !json_text_is(source, "branch", json_text(other, "branch"));
    const char *measure = are_two_trunks ? "newest" : "results";
    return json_int(source, measure) > json_int(other, measure);
}

static void explain_no_times(Store *store, const SeriesFilter *filter, GError **error)
{
    const SeriesFilter any = {
        .project = filter->project, .benchmark = filter->benchmark, .metric = filter->metric};
    g_autoptr(Json) page = store_list_series(store, &any, (Page){.limit = 100}, error);
    const Json *all_series = json_get(page, "items");
    bool has_times = false;
    JSON_EACH (series, all_series) {
        has_times |= json_text_is(series, "unit", "ns");
    }
    if (json_length(all_series) > 0 && !has_times) {
        fail(
            error, ERROR_NOT_FOUND,
            "a study ranks times, but %s is measured in %s; report its time, with the bytes or flops of a call",
            filter->benchmark, json_text(json_at(all_series, 0), "unit"));
    } else if (page) {
        fail(error, ERROR_NOT_FOUND, "no tracked times of %s in the project %s match%s",
             filter->benchmark, filter->project,
             has_times ? "; a study leaves out trials, such as runs of uncommitted changes" : "");
    }
}

/* The "branch" and the "metric" that a study takes, of those that the filter allows. */
static Json *choose_source(Store *store, const SeriesFilter *filter, GError **error)
{
    g_autoptr(Json) sources = store_list_timed_branches(store, filter, error);
    int64_t newest = 0;
    int64_t newest_lasting = 0;
    JSON_EACH (source, sources) {
        newest = MAX(newest, json_int(source, "newest"));
        if (branch_kind(source) != BRANCH_OTHER) {
            newest_lasting = MAX(newest_lasting, json_int(source, "newest"));
        }
    }
    const int64_t oldest =
        (newest_lasting ? newest_lasting : newest) - CURRENT_DAYS * G_TIME_SPAN_DAY;
    Json *best = NULL;
    JSON_EACH (source, sources) {
        if (json_int(source, "newest") >= oldest && (!best || is_preferred(source, best))) {
            best = source;
        }
    }
    if (sources && !best) {
        explain_no_times(store, filter, error);
    }
    return json_object_get(best);
}

/* What has long gone unmeasured may be of code that is no more. It is listed as "outdated". */
static Json *keep_current(const Json *results, Json *study)
{
    const Json *newest = json_at(results, 0);
    JSON_EACH (result, results) {
        const int64_t lead = json_int(result, "position") - json_int(newest, "position");
        if (lead > 0 ||
            (lead == 0 && json_int(result, "measured") > json_int(newest, "measured"))) {
            newest = result;
        }
    }
    Json *current = json_object_new_array();
    Json *outdated = json_add_array(study, "outdated");
    JSON_EACH (result, results) {
        const int64_t age = MAX(json_int(newest, "position") - json_int(result, "position"),
                                json_int(newest, "measured") - json_int(result, "measured"));
        if (age <= CURRENT_DAYS * G_TIME_SPAN_DAY) {
            json_append(current, json_object_get(result));
            continue;
        }
        Json *item = json_append_object(outdated);
        json_copy(item, result, "device");
        json_copy(item, result, "params");
        json_copy(item, result, "variant");
        json_copy(item, result, "result");
        json_set(item, "date", time_to_json(json_int(result, "measured")));
        json_copy(item, result, "commit");
    }
    return current;
}

static Json *study_source(Store *store, const SeriesFilter *filter, const char *axis,
                          GError **error)
{
    g_autoptr(Json) latest = store_list_latest_times(store, filter, false, MAX_SERIES + 1, error);
    if (!latest) {
        return NULL;
    }
    if (json_length(latest) == 0) {
        return fail_null(error, ERROR_NOT_FOUND,
                         "every time of %s was disturbed, or had too few GPUs", filter->benchmark);
    }
    if (json_length(latest) > MAX_SERIES) {
        return fail_null(error, ERROR_TOO_LARGE, "a study takes at most %d series", MAX_SERIES);
    }
    Json *branches = store_list_branch_names(store, filter, error);
    if (!branches) {
        return NULL;
    }
    g_autoptr(Json) study = json_object_new_object();
    json_set_text(study, "project", filter->project);
    json_set_text(study, "benchmark", filter->benchmark);
    json_set_text(study, "metric", filter->metric);
    json_set_text(study, "branch", filter->runs.branch);
    json_set(study, "branches", branches);
    g_autoptr(Json) results = keep_current(latest, study);
    g_autoptr(GPtrArray) readings = readings_new(results);
    g_autoptr(Json) changes = find_changes_of_winner(store, readings, error);
    g_autoptr(Json) ceilings = changes ? list_ceilings(store, error) : NULL;
    g_autoptr(Json) commits = ceilings ? store_list_opposite_changes(store, filter, error) : NULL;
    g_autoptr(Json) predictions =
        commits ? store_list_predictions(store, filter->project, filter->benchmark, error) : NULL;
    if (!predictions || !add_crossover(study, readings, axis, error)) {
        return NULL;
    }
    json_set(study, "predictions", g_steal_pointer(&predictions));
    json_set(study, "roofline", roofline_study(readings, ceilings));
    Json *portability = portability_study(readings);
    JSON_EACH (commit, commits) {
        json_append(json_get(portability, "trade_offs"), json_object_get(commit));
    }
    json_set(portability, "winner_changes", g_steal_pointer(&changes));
    json_set(study, "portability", portability);
    json_set(study, "scaling", scaling_study(readings));
    layout_study(readings, study);
    json_set(study, "latency", latency_study(readings));
    return g_steal_pointer(&study);
}

Json *study_benchmark(Store *store, const SeriesFilter *filter, const char *axis, GError **error)
{
    g_autoptr(Json) source = choose_source(store, filter, error);
    SeriesFilter chosen = *filter;
    chosen.metric = json_text(source, "metric");
    chosen.runs.branch = json_text(source, "branch");
    return source ? study_source(store, &chosen, axis, error) : NULL;
}
