/* One exchange through libcurl, with a deadline, that can be cancelled at any stage. */
#ifndef WARPTREND_NOTIFY_TRANSFER_H
#define WARPTREND_NOTIFY_TRANSFER_H

#include "notify/channel.h"

#include <curl/curl.h>

typedef struct {
    CURL *curl;
    CURLcode result; /* the first failure, of an option or of the exchange */
    long code;       /* the server's last status, or 0 */
    GString *answer; /* the start of its body */
    struct curl_slist *headers;
    GCancellable *cancellable;
    GArray *cancel_handlers;
} Transfer;

/* `protocols` is like "http,https". The URL may be a secret, so the error does not quote it. */
bool url_check(const char *url, const char *protocols, GError **error);

/* `ca_file` and `cancellable` may be NULL. */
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

/* Done if libcurl succeeded, and otherwise to be tried again. */
SendOutcome transfer_perform(Transfer *transfer);

/* Posts JSON, and judges the answer by its HTTP status. */
SendOutcome transfer_post(Transfer *transfer, const char *body);

/* Adds to the outcome's problem. */
void outcome_explain(SendOutcome *outcome, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
