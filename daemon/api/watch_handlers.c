/* Routes for watches. A night is started as a job of the kind "watch". */
#include "api/handlers.h"

#include "store/pull_requests.h"
#include "store/watches.h"
#include "watch/watch.h"

static Json *shown(Json *watch)
{
    if (watch) {
        watch_redact(watch);
    }
    return watch;
}

Json *list_watches(Call *call, GError **error)
{
    Json *watches = store_list_watches(call->store, error);
    JSON_EACH (watch, watches) {
        watch_redact(watch);
    }
    return call_short_list(call, watches, error);
}

Json *get_watch(Call *call, GError **error)
{
    return shown(store_get_watch(call->store, call->name, error));
}

Json *post_watch(Call *call, GError **error)
{
    Json *watch = watch_add(call->store, call->body, error);
    queue_wake(call->queue);
    return shown(watch);
}

Json *remove_watch(Call *call, GError **error)
{
    return shown(watch_remove(call->store, call->name, error));
}

Json *list_pull_requests(Call *call, GError **error)
{
    return call_short_list(call, store_list_pull_requests(call->store, error), error);
}
