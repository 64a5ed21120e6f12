/* What a route's handler is given, and the table of routes. */
#ifndef WARPTREND_API_CALL_H
#define WARPTREND_API_CALL_H

#include "api/api.h"
#include "api/ingest.h"
#include "data/recent_cache.h"
#include "store/series.h"

typedef struct {
    Api *api;
    const Queue *queue;
    Ingest *ingest;
    RecentCache *recent;
    Store *store;
    const ApiRequest *request;
    const char *name;       /* what stood for the path's {id} */
    const char *inner_name; /* and for its second hole */
    int64_t id;             /* the name as a number, or 0 */
    Json *body;             /* an object, empty if none was sent */
    GHashTable *filters;    /* the query of a read, spelt as names are stored */
    ApiResponse response;
} Call;

/* Answers JSON, or sets the response's bytes and answers NULL, or fails. */
typedef Json *Handler(Call *call, GError **error);

typedef enum {
    OWN_STORE = 1 << 0,    /* it opens one if it needs one */
    SHOWS_SOURCE = 1 << 1, /* or diffs or logs, and little else */
    RUNS_CODE = 1 << 2,    /* that the request chooses */
    /* Its several queries must agree. They must be quick too: on a shared disk, writers wait. */
    ONE_MOMENT = 1 << 3,
} RouteTrait;

typedef struct {
    const char *method;
    const char *path;
    Handler *handle;
    Role role; /* the least that it needs */
    unsigned traits;
} Route;

/* Up to one without a method. */
extern const Route routes[];

/* Whether the answer must leave out source, diffs and logs. */
bool call_withholds_source(const Call *call);

/* Fails if so. `advice` ends the message. */
bool call_check_source(const Call *call, const char *advice, GError **error);

/* Sets `filters`. It needs the store. */
bool call_respell_filters(Call *call, GError **error);

/* NULL if absent. */
const char *call_query(const Call *call, const char *name);

/* The value, which must be one of `choices`, or `fallback`. */
bool call_choice(const Call *call, const char *name, const char *choices, const char **value,
                 GError **error);

/* The same for several with commas between them. */
bool call_choices(const Call *call, const char *name, const char *choices, const char **value,
                  GError **error);

/* Leaves `value` alone if it is absent. */
bool call_integer(const Call *call, const char *name, int64_t min, int64_t max, int64_t *value,
                  GError **error);

/* A list that has no further page. Takes over `items`, which is NULL after an error. */
Json *call_whole_list(Json *items);

/* The same, but only the page that is asked for. Its cursor is a position in `items`. */
Json *call_short_list(const Call *call, Json *items, GError **error);

/* The length of a period. Leaves `days` alone if it is absent. */
bool call_days(const Call *call, int64_t *days, GError **error);

bool call_run_filter(const Call *call, RunFilter *filter, GError **error);
bool call_page(const Call *call, Page *page, GError **error);

/* Answers with a file that is embedded in the executable. */
bool call_send_resource(Call *call, const char *path, GError **error);

#endif
