#include "api/ingest.h"

#include "queue/wake.h"

struct Ingest {
    const char *data_directory;
    Store *store; /* of whoever is writing */
    GMutex mutex;
    GCond written;
    GPtrArray *waiting;
    bool is_writing;
};

typedef struct {
    const Run *run;
    Receipt *receipt;
    GError *failure;
    bool is_done;
} Ticket;

Ingest *ingest_new(const char *data_directory)
{
    Ingest *ingest = g_new0(Ingest, 1);
    ingest->data_directory = data_directory;
    ingest->waiting = g_ptr_array_new();
    g_mutex_init(&ingest->mutex);
    g_cond_init(&ingest->written);
    return ingest;
}

void ingest_free(Ingest *ingest)
{
    g_clear_pointer(&ingest->store, store_close);
    g_ptr_array_unref(ingest->waiting);
    g_mutex_clear(&ingest->mutex);
    g_cond_clear(&ingest->written);
    g_free(ingest);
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
            g_ptr_array_extend(batch, ingest->waiting, NULL, NULL);
            g_ptr_array_set_size(ingest->waiting, 0);
        }
    }
    return true;
}

/* The runs have been checked, so what fails one of them, such as a full disk, fails all. */
static void write_batch(Ingest *ingest, GPtrArray *batch)
{
    g_autoptr(GError) failure = NULL;
    if (!ingest->store && (ingest->store = store_open(ingest->data_directory, &failure)) &&
        !store_prepare_for_ingest(ingest->store, &failure)) {
        g_clear_pointer(&ingest->store, store_close);
    }
    if (ingest->store && store_begin(ingest->store, &failure) &&
        store_end(ingest->store, insert_all(ingest, batch, &failure), &failure)) {
        wake_send(ingest->data_directory, WAKE_RESULTS);
    }
    for (guint i = 0; failure && i < batch->len; i++) {
        ((Ticket *)batch->pdata[i])->failure = g_error_copy(failure);
    }
}

bool ingest_add(Ingest *ingest, const Run *run, Receipt *receipt, GError **error)
{
    Ticket ticket = {.run = run, .receipt = receipt};
    g_mutex_lock(&ingest->mutex);
    g_ptr_array_add(ingest->waiting, &ticket);
    while (!ticket.is_done && ingest->is_writing) {
        g_cond_wait(&ingest->written, &ingest->mutex);
    }
    if (!ticket.is_done) {
        g_autoptr(GPtrArray) batch = ingest->waiting;
        ingest->waiting = g_ptr_array_new();
        ingest->is_writing = true;
        g_mutex_unlock(&ingest->mutex);
        write_batch(ingest, batch);
        g_mutex_lock(&ingest->mutex);
        for (guint i = 0; i < batch->len; i++) {
            ((Ticket *)batch->pdata[i])->is_done = true;
        }
        ingest->is_writing = false;
        g_cond_broadcast(&ingest->written);
    }
    g_mutex_unlock(&ingest->mutex);
    return propagate_if_set(error, &ticket.failure);
}
