#include "net/transfer.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CONNECT_SECONDS = 15, TOTAL_SECONDS = 60, MAX_ANSWER_KEPT = 256 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

bool url_check(const char *url, const char *protocols, GError **error)
{
    g_auto(GStrv) schemes = g_strsplit(protocols, ",", -1);
    const char *scheme = g_uri_peek_scheme(url);
    if (!scheme || !g_strv_contains((const char *const *)schemes, scheme) ||
        strspn(url + strlen(scheme), ":/") != strlen("://")) {
        g_autofree char *list = g_strjoinv(":// or ", schemes);
        return fail(error, ERROR_INPUT, "the URL must start with %s://", list);
    }
    g_autoptr(CURLU) parsed = curl_url();
    const CURLUcode result = curl_url_set(parsed, CURLUPART_URL, url, 0);
    return result == CURLUE_OK ||
           fail(error, ERROR_INPUT, "the URL is not valid: %s", curl_url_strerror(result));
}

bool ca_file_check(const char *ca_file, GError **error)
{
    return !ca_file ||
           (g_file_test(ca_file, G_FILE_TEST_IS_REGULAR) && access(ca_file, R_OK) == 0) ||
           fail(error, ERROR_INPUT, "cannot read %s", ca_file);
}

void transfer_check(Transfer *transfer, CURLcode result)
{
    if (transfer->result == CURLE_OK) {
        transfer->result = result;
    }
}

static size_t keep_answer(char *bytes, size_t size, size_t count, void *context)
{
    Transfer *transfer = context;
    const size_t room = transfer->max_answer - transfer->answer->len;
    g_string_append_len(transfer->answer, bytes, (gssize)MIN(size * count, room));
    return size * count;
}

static int on_progress(void *cancellable, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)received;
    (void)to_send;
    (void)sent;
    return g_cancellable_is_cancelled(cancellable);
}

static void shut_socket(GCancellable *cancellable, void *fd)
{
    (void)cancellable;
    shutdown(*(int *)fd, SHUT_RDWR);
}

static void close_socket(void *fd)
{
    close(*(int *)fd);
    g_free(fd);
}

/* In some waits, such as for the answer to QUIT, libcurl heeds nothing but the socket. */
static int on_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)purpose;
    Transfer *transfer = context;
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        return CURL_SOCKOPT_ERROR;
    }
    const gulong handler = g_cancellable_connect(transfer->cancellable, G_CALLBACK(shut_socket),
                                                 g_memdup2(&copy, sizeof copy), close_socket);
    g_array_append_val(transfer->cancel_handlers, handler);
    return handler ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

static void allow_cancelling(Transfer *transfer)
{
    TRANSFER_SET(transfer, CURLOPT_NOPROGRESS, 0L);
    TRANSFER_SET(transfer, CURLOPT_XFERINFOFUNCTION, on_progress);
    TRANSFER_SET(transfer, CURLOPT_XFERINFODATA, transfer->cancellable);
    TRANSFER_SET(transfer, CURLOPT_SOCKOPTFUNCTION, on_socket);
    TRANSFER_SET(transfer, CURLOPT_SOCKOPTDATA, transfer);
    TRANSFER_SET(transfer, CURLOPT_QUICK_EXIT, 1L); /* a stuck name look-up is not waited for */
}

Transfer *transfer_new(const char *url, const char *protocols, const char *ca_file,
                       GCancellable *cancellable)
{
    static gsize is_initialized;
    if (g_once_init_enter(&is_initialized)) {
        /* If it fails, so does curl_easy_init. */
        (void)curl_global_init(CURL_GLOBAL_DEFAULT);
        g_once_init_leave(&is_initialized, 1);
    }
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){
        .curl = curl_easy_init(),
        .answer = g_string_new(NULL),
        .max_answer = MAX_ANSWER_KEPT,
        .cancellable = cancellable,
        .cancel_handlers = g_array_new(false, false, sizeof(gulong)),
    };
    transfer_check(transfer, transfer->curl ? CURLE_OK : CURLE_FAILED_INIT);
    TRANSFER_SET(transfer, CURLOPT_URL, url);
    TRANSFER_SET(transfer, CURLOPT_PROTOCOLS_STR, protocols);
    TRANSFER_SET(transfer, CURLOPT_USERAGENT, "warptrend/" WARPTREND_VERSION);
    TRANSFER_SET(transfer, CURLOPT_NOSIGNAL, 1L);
    TRANSFER_SET(transfer, CURLOPT_FORBID_REUSE, 1L);
    TRANSFER_SET(transfer, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    TRANSFER_SET(transfer, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
    TRANSFER_SET(transfer, CURLOPT_WRITEFUNCTION, keep_answer);
    TRANSFER_SET(transfer, CURLOPT_WRITEDATA, transfer);
    if (ca_file) {
        TRANSFER_SET(transfer, CURLOPT_CAINFO, ca_file);
    }
    if (cancellable) {
        allow_cancelling(transfer);
    }
    return transfer;
}

void transfer_free(Transfer *transfer)
{
    curl_easy_cleanup(transfer->curl);
    for (guint i = 0; i < transfer->cancel_handlers->len; i++) {
        g_cancellable_disconnect(transfer->cancellable,
                                 g_array_index(transfer->cancel_handlers, gulong, i));
    }
    g_array_unref(transfer->cancel_handlers);
    curl_slist_free_all(transfer->headers);
    g_string_free(transfer->answer, true);
    g_free(transfer);
}

void transfer_append(Transfer *transfer, struct curl_slist **list, const char *text)
{
    struct curl_slist *longer = curl_slist_append(*list, text);
    transfer_check(transfer, longer ? CURLE_OK : CURLE_OUT_OF_MEMORY);
    *list = longer ? longer : *list;
}

void transfer_add_header(Transfer *transfer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *header = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    transfer_append(transfer, &transfer->headers, header);
}

/* libcurl's detailed messages are not used, since they can quote the URL. */
static const char *describe_failure(CURLcode result)
{
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "the server's certificate is not trusted (see ca_file), has expired, or is for "
               "another name";
    case CURLE_USE_SSL_FAILED:
        return "the server does not offer STARTTLS";
    default:
        return curl_easy_strerror(result);
    }
}

const char *transfer_run(Transfer *transfer)
{
    TRANSFER_SET(transfer, CURLOPT_HTTPHEADER, transfer->headers);
    if (transfer->result == CURLE_OK) {
        transfer->result = curl_easy_perform(transfer->curl);
        transfer_check(transfer,
                       curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &transfer->code));
    }
    return transfer->result == CURLE_OK ? NULL : describe_failure(transfer->result);
}

void transfer_set_json(Transfer *transfer, const char *body)
{
    transfer_add_header(transfer, "Content-Type: application/json");
    TRANSFER_SET(transfer, CURLOPT_POSTFIELDS, body);
}

const char *transfer_header(const Transfer *transfer, const char *name)
{
    struct curl_header *header = NULL;
    return curl_easy_header(transfer->curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

int64_t transfer_retry_after(const Transfer *transfer)
{
    curl_off_t seconds = 0; /* libcurl reads both forms, a number and a date */
    return curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &seconds) == CURLE_OK
               ? MAX(seconds, 0)
               : 0;
}
