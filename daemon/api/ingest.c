#include "api/ingest.h"

#include "queue/wake.h"

struct Ingest {
    const char *data_directory;
    Store *store; /* of whoever is writing */
    GMutex mutex;
    GCond changed;
    GPtrArray *waiting;
    bool is_writing;
    GMutex syncing;
    int failed_syncs; /* atomic */
};

typedef struct {
    const Run *run;
    Receipt *receipt;
    GError *failure;
    bool is_taken; /* into a batch */
    bool is_done;
} Ticket;

Ingest *ingest_new(const char *data_directory)
{
    Ingest *ingest = g_new0(Ingest, 1);
    ingest->data_directory = data_directory;
    ingest->waiting = g_ptr_array_new();
    g_mutex_init(&ingest->mutex);
    g_mutex_init(&ingest->syncing);
    g_cond_init(&ingest->changed);
    return ingest;
}

void ingest_free(Ingest *ingest)
{
    g_clear_pointer(&ingest->store, store_close);
    g_ptr_array_unref(ingest->waiting);
    g_mutex_clear(&ingest->mutex);
    g_mutex_clear(&ingest->syncing);
    g_cond_clear(&ingest->changed);
    g_free(ingest);
}

static void take_waiting(Ingest *ingest, GPtrArray *batch)
{
    EACH (Ticket, ticket, ingest->waiting) {
        ticket->is_taken = true;
        g_ptr_array_add(batch, ticket);
    }
    g_ptr_array_set_size(ingest->waiting, 0);
}

/* Also takes the runs that arrive while it inserts. */
static bool insert_all(Ingest *ingest, GPtrArray *batch, GError **error)
{
    enum { MAX_BATCH = 64 };
    for (guint i = 0; i < batch->len; i++) {
        const Ticket *ticket = batch->pdata[i];
        if (!store_insert_run(ingest->store, ticket->run, 0, ticket->receipt, error)) {
            return false;
        }
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ingest->mutex);
        if (batch->len < MAX_BATCH) {
            take_waiting(ingest, batch);
        }
    }
    return true;
}

static bool open_store(Ingest *ingest, GError **error)
{
    g_autoptr(Store) store = store_open(ingest->data_directory, error);
    if (store && store_prepare_for_ingest(store, error) && store_defer_syncs(store, error)) {
        ingest->store = g_steal_pointer(&store);
    }
    return ingest->store != NULL;
}

/* The kernel reports a lost write once, perhaps to the batch before. */
static bool sync_batch(Ingest *ingest, int failed_before, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ingest->syncing);
    if (!store_sync(ingest->store, error)) {
        g_atomic_int_inc(&ingest->failed_syncs);
        return false;
    }
    return g_atomic_int_get(&ingest->failed_syncs) == failed_before ||
           fail(error, ERROR_FAILED, "the disk may not have taken the write");
}

/* The runs have been checked, so what fails one of them, such as a full disk, fails all. */
static void write_batch(Ingest *ingest, GPtrArray *batch)
{
    g_autoptr(GError) failure = NULL;
    const int failed_before = g_atomic_int_get(&ingest->failed_syncs);
    const bool is_committed =
        (ingest->store || open_store(ingest, &failure)) && store_begin(ingest->store, &failure) &&
        store_end(ingest->store, insert_all(ingest, batch, &failure), &failure);

    /* The next batch is inserted while this one goes to the disk. */
    g_mutex_lock(&ingest->mutex);
    ingest->is_writing = false;
    g_cond_broadcast(&ingest->changed);
    g_mutex_unlock(&ingest->mutex);
    if (is_committed && sync_batch(ingest, failed_before, &failure)) {
        wake_send(ingest->data_directory, WAKE_RESULTS);
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ingest->mutex);
    EACH (Ticket, ticket, batch) {
        ticket->failure = failure ? g_error_copy(failure) : NULL;
        ticket->is_done = true;
    }
    g_cond_broadcast(&ingest->changed);
}

bool ingest_add(Ingest *ingest, const Run *run, Receipt *receipt, GError **error)
{
    Ticket ticket = {.run = run, .receipt = receipt};
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    g_mutex_lock(&ingest->mutex);
    g_ptr_array_add(ingest->waiting, &ticket);
    while (!ticket.is_done && (ticket.is_taken || ingest->is_writing)) {
        g_cond_wait(&ingest->changed, &ingest->mutex);
    }
    if (!ticket.is_done) {
        ingest->is_writing = true;
        take_waiting(ingest, batch);
    }
    g_mutex_unlock(&ingest->mutex);
    if (batch->len > 0) {
        write_batch(ingest, batch);
    }
    return propagate_if_set(error, &ticket.failure);
}
