#include "cli/http.h"

#include <curl/curl.h>

enum { CONNECT_SECONDS = 15, SILENT_SECONDS = 300, MAX_ANSWER_SIZE = 1 << 30 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static size_t append(char *bytes, size_t size, size_t count, void *context)
{
    GByteArray *answer = context;
    if (answer->len > MAX_ANSWER_SIZE) {
        return 0;
    }
    g_byte_array_append(answer, (const guint8 *)bytes, (guint)(size * count));
    return size * count;
}

static bool set_body(CURL *curl, GBytes *body, const struct curl_slist *headers)
{
    gsize size;
    const char *bytes = g_bytes_get_data(body, &size);
    return !curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size) &&
           !curl_easy_setopt(curl, CURLOPT_POSTFIELDS, bytes) &&
           !curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
}

static bool set_token(CURL *curl, const char *token)
{
    return !curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER) &&
           !curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
}

GBytes *http_request(const char *url, GBytes *body, const char *token, unsigned *status,
                     GError **error)
{
    g_autoptr(CURL) curl = curl_easy_init();
    g_autoptr(GByteArray) answer = g_byte_array_new();
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    const bool is_ready = curl && headers && !curl_easy_setopt(curl, CURLOPT_URL, url) &&
                          !curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") &&
                          !curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) &&
                          !curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
                          !curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L) &&
                          !curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS) &&
                          !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append) &&
                          !curl_easy_setopt(curl, CURLOPT_WRITEDATA, answer) &&
                          (!body || set_body(curl, body, headers)) &&
                          (!token || set_token(curl, token));
    CURLcode result = is_ready ? curl_easy_perform(curl) : CURLE_FAILED_INIT;
    long code = 0;
    if (result == CURLE_OK) {
        result = curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    }
    curl_slist_free_all(headers);
    if (result != CURLE_OK) {
        return fail_null(error, ERROR_UNAVAILABLE, "cannot reach %s: %s", url,
                         curl_easy_strerror(result));
    }
    *status = (unsigned)code;
    return g_byte_array_free_to_bytes(g_steal_pointer(&answer));
}
