/* Routes for channels and their messages. */
#include "api/handlers.h"

#include "base/fields.h"
#include "outbox/outbox.h"
#include "store/outbox.h"

#include <microhttpd.h>

static const Field channel_fields[] = {{.name = "channel", .type = FIELD_NAME}, {0}};

Json *list_channels(Call *call, GError **error)
{
    return call_short_list(call, store_list_channels(call->store, error), error);
}

Json *post_test_message(Call *call, GError **error)
{
    call->response.status = MHD_HTTP_ACCEPTED;
    return fields_check_all(call->body, channel_fields, error)
               ? outbox_add_test(call->queue, call->store, json_text(call->body, "channel"), error)
               : NULL;
}

Json *list_messages(Call *call, GError **error)
{
    Page page;
    const char *status = NULL;
    return call_page(call, &page, error) &&
                   call_choice(call, "status", "undelivered", &status, error)
               ? store_list_messages(call->store, status != NULL, call_query(call, "project"), page,
                                     error)
               : NULL;
}

Json *get_message(Call *call, GError **error)
{
    return store_get_message(call->store, call->id, error);
}

/* A path without a message is for all that failed. */
static bool read_choice(const Call *call, DeliveryChoice *choice, GError **error)
{
    *choice = (DeliveryChoice){.message = call->id, .channel = json_text(call->body, "channel")};
    if (call->name && !call->id) {
        return fail(error, ERROR_NOT_FOUND, "there is no such message");
    }
    return fields_check_all(call->body, channel_fields, error);
}

static Json *count_to_json(int64_t count)
{
    Json *answer = json_object_new_object();
    json_set_int(answer, "deliveries", count);
    return answer;
}

Json *resend_messages(Call *call, GError **error)
{
    DeliveryChoice choice;
    int64_t count;
    call->response.status = MHD_HTTP_ACCEPTED;
    return read_choice(call, &choice, error) &&
                   outbox_resend(call->queue, call->store, &choice, &count, error)
               ? count_to_json(count)
               : NULL;
}

Json *dismiss_messages(Call *call, GError **error)
{
    DeliveryChoice choice;
    int64_t count;
    return read_choice(call, &choice, error) && outbox_dismiss(call->store, &choice, &count, error)
               ? count_to_json(count)
               : NULL;
}
