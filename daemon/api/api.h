/* The API, apart from any transport: the server and the command line both call it. */
#ifndef WARPTREND_API_API_H
#define WARPTREND_API_API_H

#include "api/token.h"
#include "jobs/queue.h"

typedef struct Api Api;

typedef struct {
    const char *method;
    const char *path;
    GHashTable *query; /* may be NULL */
    GBytes *body;      /* may be NULL */
    Role role;
} ApiRequest;

/* Either `json` or `bytes`. */
typedef struct {
    unsigned status;
    const char *content_type;
    Json *json;
    GBytes *bytes;
} ApiResponse;

Api *api_new(const Queue *queue);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

/* From any thread. A failure is a problem document. */
ApiResponse api_handle(Api *api, const ApiRequest *request);
ApiResponse api_problem(ErrorCode status, const char *detail);
void api_response_clear(ApiResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiResponse, api_response_clear)

/* The methods that a path has, for an Allow header. */
char *api_allowed_methods(const char *path);

#endif
