/* One exchange through libcurl, with a deadline, that can be cancelled at any stage. */
#ifndef WARPTREND_NET_TRANSFER_H
#define WARPTREND_NET_TRANSFER_H

#include "base/base.h"

#include <curl/curl.h>

typedef struct {
    CURL *curl;
    CURLcode result;   /* the first failure, of an option or of the exchange */
    long code;         /* the server's last status, or 0 */
    GString *answer;   /* the start of its body */
    size_t max_answer; /* how much of it is kept; a little, unless this is raised */
    struct curl_slist *headers;
    GCancellable *cancellable;
    GArray *cancel_handlers;
} Transfer;

/* `protocols` is like "http,https". The URL may be a secret, so the error does not quote it. */
bool url_check(const char *url, const char *protocols, GError **error);

/* NULL is fine. */
bool ca_file_check(const char *ca_file, GError **error);

/* It follows no redirection. `ca_file` and `cancellable` may be NULL. */
Transfer *transfer_new(const char *url, const char *protocols, const char *ca_file,
                       GCancellable *cancellable);
void transfer_free(Transfer *transfer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transfer, transfer_free)

/* Notes the result of a call to libcurl. After a failure, nothing is sent. */
void transfer_check(Transfer *transfer, CURLcode result);
#define TRANSFER_SET(transfer, option, value)                                                      \
    transfer_check(transfer, curl_easy_setopt((transfer)->curl, option, value))

void transfer_append(Transfer *transfer, struct curl_slist **list, const char *text);
void transfer_add_header(Transfer *transfer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes it a POST of `body`, which must outlive it. */
void transfer_set_json(Transfer *transfer, const char *body);

/* NULL if libcurl succeeded, and otherwise what went wrong. */
const char *transfer_run(Transfer *transfer);

/* Of the answer, or NULL. It is valid until the next call. */
const char *transfer_header(const Transfer *transfer, const char *name);

/* The seconds that the answer asks to wait, or 0. */
int64_t transfer_retry_after(const Transfer *transfer);

#endif
