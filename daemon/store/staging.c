#include "store/staging.h"

#include "store/history_lock.h"
#include "store/pending.h"
#include "store/repeats.h"
#include "store/restoring.h"
#include "store/rows.h"
#include "store/runs.h"

/* Runs wait in memory, so that the lock is not held while the file is read, and so that a page of
 * the index is written once for many of them. */
enum { MOST_WAITING_BYTES = 16 << 20, BYTES_OF_A_RESULT = 400, BYTES_OF_AN_OBJECT = 1000 };

typedef struct {
    Run *run;
    RunArrival arrival;
    GArray *ids; /* while restoring, of its results */
} Waiting;

/* A series as the import's results leave it. */
typedef struct {
    Series series;
    bool is_directed;
    bool has_failure; /* or any status but ok */
    bool starts_tracking;
    int64_t last_times[2]; /* of trials, and of tracked results; -1 without any */
} Effect;

/* The run whose parts are arriving. */
typedef struct {
    int64_t known_run; /* with the same sender's id, or 0 */
    bool is_passed_over;
    bool is_sifted; /* a result at a time */
    bool is_new;    /* some of it, so far */
} Current;

struct Staging {
    Store *store;
    HistoryLock *lock;
    GHashTable *rehearsed; /* the ids of runs, if it only counts */
    GPtrArray *waiting;
    size_t waiting_bytes;
    GHashTable *effects; /* by SeriesKey */
    Current current;
    Place place; /* its `run` is 0 once it has been displaced */
    int64_t new_runs;
    int64_t repeated_runs;
    bool is_writing; /* a transaction is open */
    bool is_restoring;
    bool keeps_others_out;
};

static void waiting_free(void *data)
{
    Waiting *waiting = data;
    run_free(waiting->run);
    g_clear_pointer(&waiting->ids, g_array_unref);
    g_free(waiting);
}

Staging *staging_begin(Store *store, bool is_rehearsal, GError **error)
{
    g_autoptr(Staging) staging = g_new(Staging, 1);
    *staging = (Staging){
        .store = store,
        .waiting = g_ptr_array_new_with_free_func(waiting_free),
        .effects = g_hash_table_new_full(series_key_hash, series_key_equal, g_free, g_free),
    };
    if (is_rehearsal) {
        staging->rehearsed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        return g_steal_pointer(&staging);
    }
    store->log_pages = INGEST_LOG_PAGES;
    staging->lock = store_lock_history(store, error);
    return staging->lock && sql_script(store, INGEST_PRAGMAS, error) ? g_steal_pointer(&staging)
                                                                     : NULL;
}

void staging_free(Staging *staging)
{
    if (staging->is_writing) {
        store_end(staging->store, false, NULL);
    }
    g_autoptr(GError) error = NULL;
    if (staging->lock && !pending_resolve(staging->store, &error)) {
        say("cannot clear up after an import yet: %s", error->message);
    }
    g_clear_pointer(&staging->lock, history_lock_release);
    g_clear_pointer(&staging->rehearsed, g_hash_table_unref);
    g_ptr_array_unref(staging->waiting);
    g_hash_table_unref(staging->effects);
    g_free(staging);
}

int64_t staging_count_new(const Staging *staging)
{
    return staging->new_runs;
}

int64_t staging_count_repeated(const Staging *staging)
{
    return staging->repeated_runs;
}

static bool start_writing(Staging *staging, GError **error)
{
    if (staging->is_writing) {
        return true;
    }
    staging->is_writing = store_begin(staging->store, error);
    return staging->is_writing && sql_run(staging->store,
                                          "INSERT INTO pending_import (first_result)"
                                          " SELECT last_result + 1 FROM ledger WHERE NOT EXISTS"
                                          " (SELECT 1 FROM pending_import)",
                                          NULL, error);
}

static bool stop_writing(Staging *staging, GError **error)
{
    if (!staging->is_writing || staging->keeps_others_out) {
        return true;
    }
    staging->is_writing = false;
    return store_end(staging->store, true, error);
}

static bool take_turns(const Staging *staging, GError **error)
{
    return staging->keeps_others_out || store_take_turns(staging->store, error);
}

bool staging_try_restoring(Staging *staging, const Json *last_ids, bool *is_restoring,
                           GError **error)
{
    if (staging->rehearsed) {
        return store_is_empty(staging->store, is_restoring, error);
    }
    if (!start_writing(staging, error) ||
        !store_is_empty(staging->store, &staging->is_restoring, error)) {
        return false;
    }
    *is_restoring = staging->is_restoring;
    staging->keeps_others_out = staging->is_restoring && !last_ids;
    /* The lock is kept for the series, which come next, so that nobody else makes one of them. */
    return staging->is_restoring ? restoring_begin(staging->store, last_ids, error)
                                 : stop_writing(staging, error);
}

bool staging_add_row(Staging *staging, const char *table, Json *row, GError **error)
{
    if (!restoring_check_row(table, row, error)) {
        return false;
    }
    if (staging->rehearsed) {
        return true;
    }
    if (strcmp(table, "series") == 0) {
        return start_writing(staging, error) && restoring_add_series(staging->store, row, error);
    }
    return stop_writing(staging, error) && restoring_keep_row(staging->store, table, row, error);
}

/* Settles what becomes of a run, on seeing its first part. */
static bool meet_run(Staging *staging, const Run *run, RunArrival arrival, GError **error)
{
    Current *current = &staging->current;
    *current = (Current){0};
    staging->repeated_runs++;
    if (run->id && !repeats_find_run(staging->store, run->id, &current->known_run, error)) {
        return false;
    }
    const bool is_rehearsed =
        run->id && staging->rehearsed && !g_hash_table_add(staging->rehearsed, g_strdup(run->id));
    const bool may_be_part = arrival == RUN_EXPORTED && !staging->is_restoring;
    current->is_sifted = may_be_part && (current->known_run || !run->id);
    current->is_passed_over = is_rehearsed || (current->known_run && !may_be_part);
    return true;
}

/* Leaves the run with the results that are to be stored. `*is_first` if they are its first. */
static bool sift(Staging *staging, Run *run, RunArrival arrival, bool *is_first, GError **error)
{
    Current *current = &staging->current;
    if ((arrival != RUN_CONTINUED && !meet_run(staging, run, arrival, error)) ||
        (current->is_sifted &&
         !repeats_drop_results(staging->store, run, current->known_run, error))) {
        return false;
    }
    if (current->is_passed_over) {
        g_ptr_array_set_size(run->results, 0);
    }
    /* What a known run lacks becomes a run beside it, since that one cannot hide results. */
    if (current->known_run) {
        run->id = NULL;
    }
    *is_first = run->results->len > 0 && !current->is_new;
    current->is_new |= *is_first;
    staging->new_runs += *is_first;
    staging->repeated_runs -= *is_first;
    return true;
}

static bool write_run_row(Staging *staging, const Run *run, GError **error)
{
    Store *store = staging->store;
    Place *place = &staging->place;
    *place = (Place){.position = run_position(run, g_get_real_time())};
    if (staging->is_restoring) {
        place->run = json_int(run->document, "run");
    }
    return (staging->is_restoring ? restoring_keep_job(store, run, error)
                                  : rows_take_ids(store, run, place, error)) &&
           sql_run(store, "INSERT INTO pending_runs VALUES (?)", VALUES(sql_int(place->run)),
                   error) &&
           rows_add_run(store, run, place, 0, error) &&
           sql_run(store, "UPDATE pending_import SET runs = runs + 1", NULL, error);
}

static Effect *find_effect(Staging *staging, const SeriesKey *key, GError **error)
{
    Effect *known = g_hash_table_lookup(staging->effects, key);
    if (known) {
        return known;
    }
    Effect effect = {.last_times = {-1, -1}};
    if (!rows_find_series(staging->store, key, &effect.series, error) ||
        (!effect.series.id && !rows_add_series(staging->store, key, true, &effect.series, error))) {
        return NULL;
    }
    known = g_memdup2(&effect, sizeof effect);
    g_hash_table_insert(staging->effects, series_key_copy(key), known);
    return known;
}

static void add_to_effect(Effect *effect, const Run *run, const Result *result)
{
    Series *series = &effect->series;
    if (rows_decides_direction(series, run, result)) {
        effect->is_directed = true;
        series->is_higher_better = result->better == BETTER_HIGHER;
    }
    effect->has_failure |= result->status != STATUS_OK;
    effect->starts_tracking |= run->is_tracked && !series->is_tracked;
    effect->last_times[run->is_tracked] = MAX(effect->last_times[run->is_tracked], run->time);
    series->is_tracked |= run->is_tracked;
    series->is_new = false;
}

/* Adds the results from `*next` on, up to a number that takes no time to speak of. */
static bool write_some_results(Staging *staging, const Waiting *waiting, guint *next,
                               GError **error)
{
    enum { AT_ONCE = 500 };
    const Run *run = waiting->run;
    const guint first = *next;
    for (; *next < MIN(first + AT_ONCE, run->results->len); ++*next) {
        const Result *result = run->results->pdata[*next];
        Effect *effect = find_effect(staging, result->key, error);
        if (waiting->ids) {
            staging->place.result = g_array_index(waiting->ids, int64_t, *next);
        }
        if (!effect || !rows_add_result(staging->store, run, &staging->place, effect->series.id,
                                        result, error)) {
            return false;
        }
        staging->place.result++;
        add_to_effect(effect, run, result);
    }
    return sql_run(staging->store, "UPDATE pending_import SET results = results + ?",
                   VALUES(sql_int(*next - first)), error);
}

static bool write_run(Staging *staging, const Waiting *waiting, GError **error)
{
    Store *store = staging->store;
    Place *place = &staging->place;
    bool is_first;
    if (!sift(staging, waiting->run, waiting->arrival, &is_first, error)) {
        return false;
    }
    if (waiting->run->results->len == 0) {
        return take_turns(staging, error);
    }
    const bool needs_ids = !is_first && place->run && !waiting->ids;
    if ((is_first && !write_run_row(staging, waiting->run, error)) ||
        (needs_ids && !rows_take_ids(store, waiting->run, place, error))) {
        return false;
    }
    for (guint next = 0; next < waiting->run->results->len;) {
        /* Another writer's copy of the run may have displaced it between two turns. */
        if (!sql_integer(store, "SELECT id FROM main.runs WHERE id = ?",
                         VALUES(sql_int(place->run)), &place->run, error)) {
            return false;
        }
        if (!place->run) {
            break;
        }
        if (!write_some_results(staging, waiting, &next, error) || !take_turns(staging, error)) {
            return false;
        }
    }
    return true;
}

static bool write_waiting(Staging *staging, GError **error)
{
    if (!start_writing(staging, error)) {
        return false;
    }
    EACH (const Waiting, waiting, staging->waiting) {
        if (!write_run(staging, waiting, error)) {
            return false;
        }
    }
    g_ptr_array_set_size(staging->waiting, 0);
    staging->waiting_bytes = 0;
    return true;
}

static size_t weigh(const Run *run)
{
    size_t bytes = BYTES_OF_AN_OBJECT + 4 * strlen(json_print(run->environment));
    EACH (const Result, result, run->results) {
        bytes += BYTES_OF_A_RESULT + result->samples->len * sizeof(double);
        bytes += result->detail ? BYTES_OF_AN_OBJECT + 16 * strlen(json_print(result->detail)) : 0;
    }
    return bytes;
}

bool staging_add_run(Staging *staging, Run *run, RunArrival arrival, GError **error)
{
    if (staging->rehearsed) {
        g_autoptr(Run) rehearsed = run;
        bool is_first;
        return sift(staging, rehearsed, arrival, &is_first, error);
    }
    Waiting *waiting = g_memdup2(&(Waiting){run, arrival, NULL}, sizeof(Waiting));
    g_ptr_array_add(staging->waiting, waiting);
    if (staging->is_restoring) {
        waiting->ids = restoring_list_ids(run, error);
        if (!waiting->ids) {
            return false;
        }
    }
    json_object_object_del(run->document, "results");
    staging->waiting_bytes += weigh(run);
    return (staging->waiting_bytes < MOST_WAITING_BYTES || write_waiting(staging, error)) &&
           stop_writing(staging, error);
}

static Value time_or_null(int64_t time)
{
    return time < 0 ? sql_id(0) : sql_int(time);
}

static bool write_effects(const Staging *staging, GError **error)
{
    GHashTableIter iterator;
    void *value;
    g_hash_table_iter_init(&iterator, staging->effects);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const Effect *effect = value;
        if (!sql_run(staging->store,
                     "INSERT INTO pending_effects VALUES (?, iif(?, ?, NULL), ?, ?, ?, ?)",
                     VALUES(sql_int(effect->series.id), sql_int(effect->is_directed),
                            sql_int(effect->series.is_higher_better), sql_int(effect->has_failure),
                            sql_int(effect->starts_tracking),
                            time_or_null(effect->last_times[true]),
                            time_or_null(effect->last_times[false])),
                     error) ||
            !take_turns(staging, error)) {
            return false;
        }
    }
    return true;
}

/* store_respell joins series, so nothing may be left pending for them. */
static bool settle_at_once(Store *store, GError **error)
{
    return store_begin(store, error) && store_end(store, pending_settle(store, error), error);
}

bool staging_publish(Staging *staging, bool (*finish)(void *context, GError **error), void *context,
                     GError **error)
{
    Store *store = staging->store;
    if (staging->rehearsed) {
        return true;
    }
    /* A small import is one transaction. */
    g_autoptr(GError) failure = NULL;
    const bool is_done = write_waiting(staging, &failure) && write_effects(staging, &failure) &&
                         (!staging->is_restoring || restoring_finish(store, &failure)) &&
                         pending_publish(store, &failure) &&
                         (!staging->keeps_others_out || settle_at_once(store, &failure)) &&
                         finish(context, &failure) && pending_settle(store, &failure);
    const bool was_writing = staging->is_writing;
    staging->is_writing = false;
    if (was_writing && store_end(store, is_done, &failure)) {
        return true;
    }
    /* Once it is published it is stored, and what is left to settle can wait. */
    PendingState state;
    return (pending_read_state(store, &state, NULL) && state == PENDING_PUBLISHED) ||
           propagate_if_set(error, &failure);
}
