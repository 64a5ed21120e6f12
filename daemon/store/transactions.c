/* Transactions, and how writers share the one lock that there is. */
#include "store/sql.h"

/* A pause outlasts the longest nap of a writer that waits, so that it gets in. */
static const int64_t longest_turn = 150 * G_TIME_SPAN_MILLISECOND;
static const int64_t longest_nap = 8 * G_TIME_SPAN_MILLISECOND;
static const int64_t pause_between_turns = 2 * longest_nap;

static bool is_patient(const Store *store)
{
    return store->patience.until && !g_cancellable_is_cancelled(store->patience.until);
}

static int on_busy(void *context, int tries)
{
    Store *store = context;
    const int64_t now = g_get_monotonic_time();
    if (tries == 0) {
        store->wait_start = now;
    }
    const int64_t waited = now - store->wait_start;
    if (waited >= store->patience.time && !is_patient(store)) {
        return false;
    }
    g_usleep((gulong)CLAMP(waited / 4, 500, longest_nap));
    return true;
}

bool sql_learn_to_wait(Store *store)
{
    return sqlite3_busy_handler(store->db, on_busy, store) == SQLITE_OK;
}

void store_wait_until_cancelled(Store *store, GCancellable *cancellable)
{
    g_set_object(&store->patience.until, cancellable);
}

Patience sql_hurry(Store *store, int64_t time)
{
    const Patience usual = store->patience;
    store->patience = (Patience){.time = time};
    return usual;
}

bool sql_outwaits_full_disk(Store *store, GError **failure)
{
    enum { SECONDS = 5, NAPS = 50 };
    if (error_code(*failure) != ERROR_FULL || store->depth > 0 || !is_patient(store)) {
        return false;
    }
    say("%s; trying again in %d s", (*failure)->message, SECONDS);
    g_clear_error(failure);
    for (int nap = 0; nap < NAPS && is_patient(store); nap++) {
        g_usleep((gulong)SECONDS * G_USEC_PER_SEC / NAPS);
    }
    return true;
}

static bool take_lock(Store *store, GError **error)
{
    const bool is_taken = sql_run(store, "BEGIN IMMEDIATE", NULL, error);
    store->turn_start = g_get_monotonic_time();
    return is_taken;
}

bool store_begin(Store *store, GError **error)
{
    const bool begun =
        store->depth ? sql_run(store, "SAVEPOINT inner", NULL, error) : take_lock(store, error);
    store->depth += begun;
    return begun;
}

bool store_take_turns(Store *store, GError **error)
{
    if (store->depth != 1 || g_get_monotonic_time() - store->turn_start < longest_turn) {
        return true;
    }
    if (!sql_run(store, "COMMIT", NULL, error)) {
        return false;
    }
    g_usleep((gulong)pause_between_turns);
    return take_lock(store, error);
}

bool store_end(Store *store, bool succeeded, GError **error)
{
    const bool is_outermost = store->depth == 1;
    const bool is_committed =
        succeeded && sql_run(store, is_outermost ? "COMMIT" : "RELEASE inner", NULL, error);
    store->depth--;
    if (is_committed) {
        return true;
    }
    if (store->passing_series) {
        g_hash_table_remove_all(store->passing_series);
    }
    /* After some errors, a full disk for one, SQLite has rolled back already. */
    if (!sqlite3_get_autocommit(store->db)) {
        g_autoptr(GError) rollback_error = NULL;
        if (!sql_script(store, is_outermost ? "ROLLBACK" : "ROLLBACK TO inner; RELEASE inner",
                        &rollback_error)) {
            say("cannot roll back: %s", rollback_error->message);
        }
    }
    return false;
}

bool store_hold_moment(Store *store, GError **error)
{
    return sql_run(store, "BEGIN DEFERRED", NULL, error);
}

void store_release_moment(Store *store)
{
    /* A reader that has gone must not interrupt this too. */
    store_stop_when(store, NULL, NULL);
    g_autoptr(GError) error = NULL;
    if (!sqlite3_get_autocommit(store->db) && !sql_run(store, "COMMIT", NULL, &error)) {
        say("cannot end a read: %s", error->message);
    }
}

static bool transact(Store *store, StoreWork work, void *context, GError **error)
{
    return store_begin(store, error) && store_end(store, work(store, context, error), error);
}

bool store_insist(Store *store, StoreWork work, void *context, GError **error)
{
    g_autoptr(GError) failure = NULL;
    while (!transact(store, work, context, &failure) && sql_outwaits_full_disk(store, &failure)) {
    }
    return propagate_if_set(error, &failure);
}
