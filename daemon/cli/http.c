#include "cli/http.h"

#include <curl/curl.h>
#include <errno.h>
#include <sys/stat.h>

enum { CONNECT_SECONDS = 15, SILENT_SECONDS = 3600, MAX_ANSWER_SIZE = 1 << 30 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

typedef struct {
    CURL *curl;
    FILE *sink;
    GByteArray *bytes;
} Answer;

static size_t append(char *bytes, size_t size, size_t count, void *context)
{
    const Answer *answer = context;
    long code = 0;
    if (answer->sink &&
        curl_easy_getinfo(answer->curl, CURLINFO_RESPONSE_CODE, &code) == CURLE_OK && code < 300) {
        return fwrite(bytes, 1, size * count, answer->sink);
    }
    if (answer->bytes->len > MAX_ANSWER_SIZE) {
        return 0;
    }
    g_byte_array_append(answer->bytes, (const guint8 *)bytes, (guint)(size * count));
    return size * count;
}

static bool set_body(CURL *curl, GBytes *body)
{
    gsize size;
    const char *bytes = g_bytes_get_data(body, &size);
    return !curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size) &&
           !curl_easy_setopt(curl, CURLOPT_POSTFIELDS, bytes);
}

static bool set_upload(CURL *curl, FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 && !curl_easy_setopt(curl, CURLOPT_POST, 1L) &&
           !curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)status.st_size) &&
           !curl_easy_setopt(curl, CURLOPT_READDATA, file);
}

static bool set_trust(CURL *curl, const char *token)
{
    const char *certificates = g_getenv("WARPTREND_CA_FILE");
    return (!certificates || !curl_easy_setopt(curl, CURLOPT_CAINFO, certificates)) &&
           (!token || (!curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER) &&
                       !curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token)));
}

GBytes *http_request(const HttpRequest *request, unsigned *status, GError **error)
{
    g_autoptr(FILE) upload = request->upload ? fopen(request->upload, "rbe") : NULL;
    if (request->upload && !upload) {
        return fail_null(error, ERROR_INPUT, "cannot read it: %s", g_strerror(errno));
    }
    g_autoptr(CURL) curl = curl_easy_init();
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Answer answer = {curl, request->sink, bytes};
    struct curl_slist *headers = curl_slist_append(
        NULL, upload ? "Content-Type: application/octet-stream" : "Content-Type: application/json");
    const bool is_ready = curl && headers && !curl_easy_setopt(curl, CURLOPT_URL, request->url) &&
                          !curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") &&
                          !curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) &&
                          !curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
                          !curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L) &&
                          !curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS) &&
                          !curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers) &&
                          !curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append) &&
                          !curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer) &&
                          (!request->body || set_body(curl, request->body)) &&
                          (!upload || set_upload(curl, upload)) && set_trust(curl, request->token);
    CURLcode result = is_ready ? curl_easy_perform(curl) : CURLE_FAILED_INIT;
    long code = 0;
    if (result == CURLE_OK) {
        result = curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    }
    curl_slist_free_all(headers);
    if (result != CURLE_OK) {
        return fail_null(error, ERROR_UNAVAILABLE, "cannot reach %s: %s", request->url,
                         curl_easy_strerror(result));
    }
    *status = (unsigned)code;
    return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
}
