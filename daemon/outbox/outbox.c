#include "outbox/outbox.h"

#include "notify/message.h"
#include "outbox/sender.h"

/* How long a delivery is worth trying. */
static const int64_t lifetime = 7 * G_TIME_SPAN_DAY;
static const int64_t test_lifetime = 5 * G_TIME_SPAN_MINUTE;

static bool add(Store *store, Json *message, const char *only_channel, int64_t *id, GError **error)
{
    g_autoptr(Json) accepted = message_accept(message, error);
    const int64_t expires =
        g_get_real_time() + (json_text_is(message, "kind", "test") ? test_lifetime : lifetime);
    return accepted && store_add_message(store, accepted, only_channel, expires, id, error);
}

bool outbox_add(Store *store, Json *message, GError **error)
{
    int64_t id;
    return add(store, message, NULL, &id, error);
}

bool outbox_follow_regression(Store *store, int64_t id, GError **error)
{
    return store_requeue_issues(store, id, g_get_real_time() + lifetime, error);
}

bool outbox_follow_removal(const Queue *queue, Store *store, GError **error)
{
    const bool is_queued = store_requeue_all_issues(store, g_get_real_time() + lifetime, error);
    queue_wake(queue);
    return is_queued;
}

bool outbox_check_channel(const Json *channels, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    JSON_EACH (channel, channels) {
        if (!name || json_text_is(channel, "name", name)) {
            return true;
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", json_text(channel, "name"));
    }
    return names->len ? fail(error, ERROR_NOT_FOUND,
                             "there is no channel \"%s\"; the channels are %s", name, names->str)
                      : fail(error, ERROR_NOT_FOUND, "the configuration has no channels");
}

Json *outbox_add_test(const Queue *queue, Store *store, const char *channel, GError **error)
{
    if (!sender_is_running(queue)) {
        return fail_null(error, ERROR_UNAVAILABLE,
                         "no daemon is serving %s; start one, or give --config FILE to send from "
                         "this command",
                         queue->data_directory);
    }
    g_autoptr(Json) channels = store_list_channels(store, error);
    g_autoptr(Json) message = message_new_test();
    int64_t id;
    if (!channels || !outbox_check_channel(channels, channel, error) ||
        !add(store, message, channel, &id, error)) {
        return NULL;
    }
    queue_wake(queue);
    return store_get_message(store, id, error);
}

/* A mistyped name must not pass for a channel with nothing to send. */
static bool check_choice(Store *store, const DeliveryChoice *choice, GError **error)
{
    if (choice->message) {
        g_autoptr(Json) message = store_get_message(store, choice->message, error);
        return message != NULL;
    }
    if (!choice->channel) {
        return true;
    }
    g_autoptr(Json) counts = store_count_undelivered(store, NULL, error);
    JSON_EACH (count, counts) {
        if (json_text_is(count, "channel", choice->channel)) {
            return true;
        }
    }
    return counts && fail(error, ERROR_NOT_FOUND, "there is no channel \"%s\"", choice->channel);
}

static bool check_count(const DeliveryChoice *choice, int64_t count, const char *to_where,
                        GError **error)
{
    return count > 0 || !choice->message ||
           fail(error, ERROR_CONFLICT,
                "message %" PRId64 " has no pending or failed delivery to %s", choice->message,
                choice->channel ? choice->channel : to_where);
}

bool outbox_resend(const Queue *queue, Store *store, const DeliveryChoice *choice, int64_t *count,
                   GError **error)
{
    if (!check_choice(store, choice, error) ||
        !store_requeue_deliveries(store, choice, g_get_real_time() + lifetime, count, error)) {
        return false;
    }
    queue_wake(queue);
    return check_count(choice, *count, "a channel of the configuration", error);
}

bool outbox_dismiss(Store *store, const DeliveryChoice *choice, int64_t *count, GError **error)
{
    return check_choice(store, choice, error) &&
           store_dismiss_deliveries(store, choice, count, error) &&
           check_count(choice, *count, "any channel", error);
}
