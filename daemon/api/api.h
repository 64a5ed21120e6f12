/* The API, apart from any transport: the server and the command line both call it. */
#ifndef WARPTREND_API_API_H
#define WARPTREND_API_API_H

#include "api/token.h"
#include "queue/queue.h"

typedef struct Api Api;

/* What a daemon allows beside, or despite, a token's role. */
typedef struct {
    bool reads_are_public;
    bool source_is_public;  /* and diffs and logs */
    const char *unconfined; /* why jobs can read the daemon's files, if they can */
} Policy;

typedef struct {
    const char *method;
    const char *path;
    GHashTable *query; /* may be NULL */
    GBytes *body;      /* may be NULL */
    Role role;
    const char *upload; /* in place of a body, the path of a file that holds it */
    Policy policy;
    const char *authorization;          /* the header, or NULL */
    const char *last_event;             /* the header Last-Event-ID, or NULL */
    bool wants_text;                    /* the answer's JSON may come as `bytes` */
    bool (*is_abandoned)(void *client); /* may be NULL */
    void *client;
} ApiRequest;

/* An answer that is made as it is sent. `next` appends a piece, or at the end nothing, and may
 * block. */
typedef struct {
    void *state;
    bool (*next)(void *state, GString *text, GError **error);
    void (*free)(void *state);
    bool outwaits_reader; /* which may pause for long */
} ApiStream;

/* One of `json`, `bytes` and `stream`. */
typedef struct {
    unsigned status;
    const char *content_type;
    Json *json;
    GBytes *bytes;
    ApiStream stream;
} ApiResponse;

Api *api_new(const Queue *queue);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

/* From any thread. A failure is a problem document. */
ApiResponse api_handle(Api *api, const ApiRequest *request);

/* Whether the request's role allows it, which is known before its body is. */
bool api_admits(const ApiRequest *request, GError **error);

ApiResponse api_problem(ErrorCode code, const char *detail);

/* Turns `json` into `bytes`. */
void api_response_print(ApiResponse *response);
void api_response_clear(ApiResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiResponse, api_response_clear)

/* The methods that a path has, for an Allow header. */
char *api_allowed_methods(const char *path);

/* Whether the route's body is a file, of any format and up to MAX_UPLOAD_SIZE. */
bool api_takes_upload(const char *path);
#define MAX_UPLOAD_SIZE ((size_t)16 << 30)

/* Ends the streams that would go on for ever. */
void api_stop(Api *api);
bool api_is_stopping(Api *api);

/* A few connections are shared, which bounds the memory. Readers never wait behind writers. */
Store *api_borrow_store(Api *api, bool only_reads, GError **error);
void api_return_store(Api *api, bool only_reads, Store *store);

#endif
