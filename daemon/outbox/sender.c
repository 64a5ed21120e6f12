#include "outbox/sender.h"

#include "notify/channel.h"
#include "notify/message.h"
#include "store/outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    BACK_OFF_FACTOR = 4,
    LONGEST_BACK_OFF_SECONDS = 3600,
    LONGEST_RETRY_AFTER_SECONDS = 86400,
    DATABASE_RETRY_SECONDS = 5,
};

struct Sender {
    const Queue *queue;
    Store *store;
    Json *config;
    int presence; /* a file that is locked while the sender lives */
    WakeListener *listener;
    guint timer;
    GHashTable *attempts; /* by the channel's name */
};

/* Its JSON is its thread's alone. */
typedef struct {
    const Sender *sender;
    Store *store;
    Json *channel;
    Json *delivery;
    GCancellable *stopping;
    GThread *thread;
    int has_finished;
} Attempt;

static int64_t back_off_seconds(int64_t earlier_attempts)
{
    return (int64_t)fmin(pow(BACK_OFF_FACTOR, (double)earlier_attempts), LONGEST_BACK_OFF_SECONDS);
}

static AttemptRecord describe_attempt(const Attempt *attempt, const SendOutcome *outcome)
{
    const int64_t now = g_get_real_time();
    const int64_t asked = MIN(outcome->retry_after, LONGEST_RETRY_AFTER_SECONDS);
    const int64_t wait = MAX(asked, back_off_seconds(json_int(attempt->delivery, "streak")));
    const bool tries_again =
        outcome->status == SEND_TRY_AGAIN && !json_flag(attempt->delivery, "is_test");
    const char *end = outcome->status == SEND_DONE ? "sent" : "failed";
    const AttemptRecord record = {
        .message = json_int(attempt->delivery, "id"),
        .channel = json_text(attempt->channel, "name"),
        .state = tries_again ? "pending" : end,
        .problem = *outcome->problem ? outcome->problem : NULL,
        .reached = json_get(attempt->delivery, "reached"),
        .due = now + wait * G_USEC_PER_SEC,
        .quiet_until = outcome->is_overloaded ? now + asked * G_USEC_PER_SEC : 0,
    };
    g_autofree char *again = g_strdup_printf("trying again in %" PRId64 " s", wait);
    say("message %" PRId64 " to %s: %s%s%s", record.message, record.channel,
        tries_again ? again : end, record.problem ? ": " : "", outcome->problem);
    return record;
}

/* Left pending, the message would be sent again and again, so a full disk is waited out. */
static void record_attempt(const Attempt *attempt, const SendOutcome *outcome)
{
    const AttemptRecord record = describe_attempt(attempt, outcome);
    for (;;) {
        g_autoptr(GError) error = NULL;
        if (store_record_attempt(attempt->store, &record, &error)) {
            return;
        }
        say("message %" PRId64 " cannot record its delivery: %s", record.message, error->message);
        if (g_cancellable_is_cancelled(attempt->stopping)) {
            return;
        }
        g_usleep((gulong)DATABASE_RETRY_SECONDS * G_USEC_PER_SEC);
    }
}

static void *run_attempt(void *data)
{
    Attempt *attempt = data;
    Json *reached = json_get(attempt->delivery, "reached");
    const size_t reached_before = json_length(reached);
    const SendOutcome outcome = channel_send(
        attempt->channel, json_get(attempt->delivery, "message"), reached, attempt->stopping);
    const bool has_news = outcome.status != SEND_TRY_AGAIN || json_length(reached) > reached_before;
    if (has_news || !g_cancellable_is_cancelled(attempt->stopping)) {
        record_attempt(attempt, &outcome);
    }
    g_atomic_int_set(&attempt->has_finished, true);
    queue_wake(attempt->sender->queue);
    return NULL;
}

/* Breaks it off if it is under way, which leaves its delivery due. */
static void attempt_free(void *data)
{
    Attempt *attempt = data;
    g_cancellable_cancel(attempt->stopping);
    g_thread_join(attempt->thread);
    g_object_unref(attempt->stopping);
    store_close(attempt->store);
    json_object_put(attempt->channel);
    json_object_put(attempt->delivery);
    g_free(attempt);
}

static bool start_attempt(Sender *sender, Json *channel, int64_t now, GError **error)
{
    const char *name = json_text(channel, "name");
    g_autoptr(Json) found = store_find_due_delivery(sender->store, name, now, error);
    if (json_length(found) == 0) {
        return found != NULL;
    }
    Store *store = store_open(sender->queue->data_directory, error);
    if (!store) {
        return false;
    }
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){
        .sender = sender,
        .store = store,
        .channel = json_clone(channel),
        .delivery = json_clone(json_at(found, 0)),
        .stopping = g_cancellable_new(),
    };
    Json *message = json_get(attempt->delivery, "message");
    json_copy(message, attempt->delivery, "standing");
    message_resolve_links(message, json_text(sender->config, "public_url"));
    attempt->thread = g_thread_new("send", run_attempt, attempt);
    g_hash_table_insert(sender->attempts, g_strdup(name), attempt);
    return true;
}

static Json *find_channel(const Sender *sender, const char *name)
{
    JSON_EACH (channel, json_get(sender->config, "channels")) {
        if (json_text_is(channel, "name", name)) {
            return channel;
        }
    }
    return NULL;
}

/* Does what is due for one channel, and brings `next` forward to when more will be. */
static bool visit_backlog(Sender *sender, const Json *backlog, int64_t *next, GError **error)
{
    const char *name = json_text(backlog, "channel");
    const int64_t now = g_get_real_time();
    const int64_t expires = json_int(backlog, "expires");
    if (g_hash_table_contains(sender->attempts, name)) {
        return true;
    }
    if (expires <= now) {
        g_autoptr(Json) expired = store_expire_deliveries(sender->store, name, now, error);
        JSON_EACH (delivery, expired) {
            say("message %" PRId64 " to %s: expired", json_int(delivery, "message"), name);
        }
        *next = now;
        return expired != NULL;
    }
    /* A channel that was taken out of the configuration may be put back. */
    Json *channel = find_channel(sender, name);
    const int64_t due = channel ? MIN(json_int(backlog, "due"), expires) : expires;
    if (due <= now) {
        return start_attempt(sender, channel, now, error);
    }
    *next = MIN(*next, due);
    return true;
}

static gboolean has_finished(void *name, void *attempt, void *unused)
{
    (void)name;
    (void)unused;
    return g_atomic_int_get(&((Attempt *)attempt)->has_finished);
}

static gboolean on_timer(void *data);

static void look(void *data)
{
    Sender *sender = data;
    g_clear_handle_id(&sender->timer, g_source_remove);
    g_hash_table_foreach_remove(sender->attempts, has_finished, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) backlogs = store_list_backlogs(sender->store, &error);
    int64_t next = INT64_MAX;
    for (size_t i = 0; !error && i < json_length(backlogs); i++) {
        visit_backlog(sender, json_at(backlogs, i), &next, &error);
    }
    if (error) {
        say("cannot work on the outbox: %s", error->message);
        sender->timer = g_timeout_add_seconds(DATABASE_RETRY_SECONDS, on_timer, sender);
    } else if (next != INT64_MAX) {
        /* The upper bound limits the harm of a jump in the clock. */
        const int64_t wait = next - g_get_real_time();
        const guint milliseconds = (guint)(CLAMP(wait, 0, G_TIME_SPAN_HOUR) / 1000) + 1;
        sender->timer = g_timeout_add(milliseconds, on_timer, sender);
    }
}

static gboolean on_timer(void *data)
{
    Sender *sender = data;
    sender->timer = 0;
    look(sender);
    return G_SOURCE_REMOVE;
}

static int open_presence(const Queue *queue)
{
    g_autofree char *path = g_build_filename(queue->data_directory, "sender.lock", NULL);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

bool sender_is_running(const Queue *queue)
{
    const int fd = open_presence(queue);
    if (fd < 0) {
        return false;
    }
    struct flock lock = {.l_type = F_WRLCK};
    const bool is_locked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}

Sender *sender_start(const Queue *queue, GError **error)
{
    g_autoptr(Sender) sender = g_new(Sender, 1);
    *sender = (Sender){
        .queue = queue,
        .store = store_open(queue->data_directory, error),
        .presence = -1,
        .attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, attempt_free),
    };
    if (!sender->store) {
        return NULL;
    }
    if ((sender->presence = open_presence(queue)) < 0 ||
        fcntl(sender->presence, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        return fail_null(error, ERROR_FAILED, "cannot lock the outbox in %s: %s",
                         queue->data_directory, g_strerror(errno));
    }
    sender->listener = wake_listen(queue->data_directory, WAKES(WAKE_WORK), look, sender, error);
    return sender->listener ? g_steal_pointer(&sender) : NULL;
}

static bool is_changed(const Sender *sender, const Json *channel)
{
    const Json *before = find_channel(sender, json_text(channel, "name"));
    return before &&
           !json_object_equal(json_get(before, "settings"), json_get(channel, "settings"));
}

/* Whoever starts or reloads the daemon may have mended something, and should not wait an hour. */
static bool adopt_channels(const Sender *sender, const Json *channels, GError **error)
{
    JSON_EACH (channel, channels) {
        if (is_changed(sender, channel) &&
            !store_reopen_channel(sender->store, json_text(channel, "name"), error)) {
            return false;
        }
    }
    return store_set_channels(sender->store, channels, error) &&
           store_hasten_deliveries(sender->store, error);
}

bool sender_configure(Sender *sender, Json *config, GError **error)
{
    const Json *channels = json_get(config, "channels");
    /* What the old address answers must not be held against the new one. */
    JSON_EACH (channel, channels) {
        if (is_changed(sender, channel)) {
            g_hash_table_remove(sender->attempts, json_text(channel, "name"));
        }
    }
    if (!store_begin(sender->store, error) ||
        !store_end(sender->store, adopt_channels(sender, channels, error), error)) {
        return false;
    }
    json_object_put(sender->config);
    sender->config = json_object_get(config);
    queue_wake(sender->queue);
    return true;
}

void sender_stop(Sender *sender)
{
    g_hash_table_unref(sender->attempts);
    g_clear_pointer(&sender->listener, wake_listener_free);
    g_clear_handle_id(&sender->timer, g_source_remove);
    g_clear_pointer(&sender->store, store_close);
    json_object_put(sender->config);
    if (sender->presence >= 0) {
        close(sender->presence);
    }
    g_free(sender);
}
