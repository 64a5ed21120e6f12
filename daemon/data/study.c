#include "data/study.h"

#include "analysis/crossover.h"
#include "analysis/portability.h"
#include "analysis/roofline.h"
#include "base/times.h"
#include "store/history.h"
#include "store/studies.h"

enum { MAX_SERIES = 4000, HISTORY_LENGTH = 100 };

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
    PTR_EACH (const GPtrArray, cell, cells) {
        g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
        g_autoptr(GStringChunk) commits = g_string_chunk_new(4096);
        PTR_EACH (Reading, reading, cell) {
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
    const char *const names[] = {"ceilings", "ceilings_transfer"};
    g_autoptr(Json) all = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Json) results = store_list_latest_times(
            store, &(SeriesFilter){.benchmark = names[i]}, MAX_SERIES, error);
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
    if (axis && !json_is_number(json_get(((const Reading *)readings->pdata[0])->params, axis))) {
        return fail(error, ERROR_INPUT, "the axis must be a numeric param that every variant has");
    }
    axis = axis ? axis : crossover_choose_axis(readings);
    json_set_text(study, "axis", axis);
    json_set(study, "crossover", axis ? crossover_study(readings, axis) : json_object_new_array());
    return true;
}

Json *study_benchmark(Store *store, const SeriesFilter *filter, const char *axis, GError **error)
{
    g_autoptr(Json) results = store_list_latest_times(store, filter, MAX_SERIES + 1, error);
    if (!results) {
        return NULL;
    }
    if (json_length(results) == 0) {
        return fail_null(error, ERROR_NOT_FOUND, "no times of %s in the project %s match",
                         filter->benchmark, filter->project);
    }
    if (json_length(results) > MAX_SERIES) {
        return fail_null(error, ERROR_TOO_LARGE, "a study takes at most %d series", MAX_SERIES);
    }
    g_autoptr(GPtrArray) readings = readings_new(results);
    g_autoptr(Json) study = json_object_new_object();
    json_copy(study, json_at(results, 0), "project");
    json_copy(study, json_at(results, 0), "benchmark");
    json_copy(study, json_at(results, 0), "metric");
    g_autoptr(Json) changes = find_changes_of_winner(store, readings, error);
    g_autoptr(Json) ceilings = changes ? list_ceilings(store, error) : NULL;
    g_autoptr(Json) commits =
        ceilings ? store_list_opposite_changes(store, filter->project, filter->benchmark, error)
                 : NULL;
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
    layout_study(readings, study);
    return g_steal_pointer(&study);
}
