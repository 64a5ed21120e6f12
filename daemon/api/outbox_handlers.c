/* Routes for channels and their messages. */
#include "api/handlers.h"

#include "base/fields.h"
#include "outbox/outbox.h"
#include "store/outbox.h"

#include <microhttpd.h>

Json *list_channels(Call *call, GError **error)
{
    return call_whole_list(store_list_channels(call->store, error));
}

Json *post_test_message(Call *call, GError **error)
{
    static const Field fields[] = {{.name = "channel", .type = FIELD_NAME}, {0}};
    call->response.status = MHD_HTTP_ACCEPTED;
    return fields_check_all(call->body, fields, error)
               ? outbox_add_test(call->queue, call->store, json_text(call->body, "channel"), error)
               : NULL;
}

Json *list_messages(Call *call, GError **error)
{
    Page page;
    return call_page(call, &page, error) ? store_list_messages(call->store, page, error) : NULL;
}

Json *get_message(Call *call, GError **error)
{
    return store_get_message(call->store, call->id, error);
}
