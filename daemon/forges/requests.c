#include "forges/requests.h"

#include "base/wording.h"
#include "net/transfer.h"

enum {
    MAX_PAGES = 200,
    MAX_PAGES_SIZE = 16 << 20,
    LONGEST_WAIT_SECONDS = 60,
    LONGEST_QUIET_SECONDS = 86400,
    UNSTATED_WAIT_SECONDS = 60,
};

enum {
    NOT_MODIFIED = 304,
    UNAUTHORIZED = 401,
    FORBIDDEN = 403,
    NOT_FOUND = 404,
    CONFLICT = 409,
    TOO_MANY_REQUESTS = 429,
};

typedef struct {
    const char *method;
    const char *path;
    Json *body;
    bool is_once; /* it must not arrive twice */
} Request;

Forge *forge_new(const ForgeSettings *settings, GCancellable *cancellable, GError **error)
{
    g_autoptr(Forge) forge = g_new(Forge, 1);
    *forge = (Forge){
        .token = g_strdup(settings->token),
        .ca_file = g_strdup(settings->ca_file),
        .cancellable = cancellable ? g_object_ref(cancellable) : g_cancellable_new(),
        .pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, json_release),
    };
    if (!forge->token || !g_regex_match_simple("^[!-~]+\\z", forge->token, G_REGEX_RAW, 0)) {
        return fail_null(error, ERROR_INPUT, "the forge's token must be one word of ASCII");
    }
    return forge_address_find(settings, &forge->address, error) &&
                   ca_file_check(forge->ca_file, error)
               ? g_steal_pointer(&forge)
               : NULL;
}

void forge_free(Forge *forge)
{
    forge_address_clear(&forge->address);
    g_free(forge->token);
    g_free(forge->ca_file);
    g_object_unref(forge->cancellable);
    g_hash_table_unref(forge->pages);
    json_object_put(forge->account);
    g_free(forge);
}

int64_t forge_retry_after(const Forge *forge)
{
    const int64_t left = forge->quiet_until - g_get_monotonic_time();
    return left > 0 ? (left + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC : 0;
}

static char *make_url(const Forge *forge, const char *path)
{
    const ForgeAddress *address = &forge->address;
    if (*path == '/') {
        return g_strconcat(address->api_url, path, NULL);
    }
    g_autofree char *repository =
        g_uri_escape_string(address->repository, address->type->has_subgroups ? NULL : "/", false);
    return g_strjoin("/", address->api_url, address->type->repositories, repository, path, NULL);
}

/* {"content"}, since that may be a list. */
static Json *parse_answer(const GString *answer)
{
    g_autofree char *text = g_utf8_make_valid(answer->str, (gssize)answer->len);
    g_autofree char *wrapped = g_strconcat("{\"content\":", text, "}", NULL);
    return json_parse_object(wrapped, strlen(wrapped), NULL);
}

static int64_t header_number(const Transfer *transfer, const char *name)
{
    const char *text = transfer_header(transfer, name);
    return text ? CLAMP(g_ascii_strtoll(text, NULL, 10), 0, INT64_MAX / 2) : -1;
}

/* The seconds that a rate limit asks to wait, or 0 if the refusal is not one. */
static int64_t read_rate_limit(const Transfer *transfer, const char *reason)
{
    const int64_t asked = transfer_retry_after(transfer);
    if (asked > 0 || (transfer->code != FORBIDDEN && transfer->code != TOO_MANY_REQUESTS)) {
        return asked;
    }
    if (header_number(transfer, "X-RateLimit-Remaining") == 0) {
        /* By the forge's clock, which ours may differ from. */
        const char *date = transfer_header(transfer, "Date");
        const int64_t then = date ? curl_getdate(date, NULL) : -1;
        const int64_t now = then > 0 ? then : g_get_real_time() / G_USEC_PER_SEC;
        return MAX(header_number(transfer, "X-RateLimit-Reset") - now, 1);
    }
    const bool is_limit = transfer->code == TOO_MANY_REQUESTS || strstr(reason, "rate limit");
    return is_limit ? UNSTATED_WAIT_SECONDS : 0;
}

/* In the forge's words. A proxy or a server's error page may repeat the request's headers. */
static char *read_reason(const Forge *forge, const Transfer *transfer)
{
    if (transfer->code < 400) {
        return g_strdup("a redirection, which is not followed; has the repository moved?");
    }
    g_autoptr(Json) answer = parse_answer(transfer->answer);
    const Json *content = json_get(answer, "content");
    Json *message = json_get(content, "message");
    g_autoptr(GString) reason =
        g_string_new(message ? json_object_get_string(message) : json_text(content, "error"));
    g_string_replace(reason, forge->token, "…", 0);
    return first_line(reason->str, 200);
}

static ErrorCode code_for_status(long status)
{
    switch (status) {
    case UNAUTHORIZED:
        return ERROR_UNAUTHORIZED;
    case FORBIDDEN:
        return ERROR_FORBIDDEN;
    case NOT_FOUND:
        return ERROR_NOT_FOUND;
    case CONFLICT: /* GitLab, while another status of the commit is being set */
        return ERROR_UNAVAILABLE;
    default:
        return status >= 500 ? ERROR_UNAVAILABLE : ERROR_FAILED;
    }
}

static void *refuse(Forge *forge, const Transfer *transfer, GError **error)
{
    g_autofree char *reason = read_reason(forge, transfer);
    const int64_t asked = read_rate_limit(transfer, reason);
    const int64_t wait = MIN(asked, LONGEST_QUIET_SECONDS);
    forge->quiet_until = g_get_monotonic_time() + wait * G_USEC_PER_SEC;
    return fail_null(error, wait > 0 ? ERROR_UNAVAILABLE : code_for_status(transfer->code),
                     "HTTP status %ld%s%s", transfer->code, *reason ? ": " : "", reason);
}

/* A last page that is full can get a next one and stay as it is, so it is asked for anew. */
static void remember(Forge *forge, const char *url, Json *page, size_t size)
{
    const bool is_full = json_length(json_get(page, "content")) >= forge->address.type->page_size;
    if (!json_text(page, "etag") || (is_full && !json_flag(page, "has_next"))) {
        g_hash_table_remove(forge->pages, url);
        return;
    }
    if (forge->pages_size > MAX_PAGES_SIZE) {
        g_hash_table_remove_all(forge->pages);
        forge->pages_size = 0;
    }
    forge->pages_size += size;
    g_hash_table_insert(forge->pages, g_strdup(url), json_object_get(page));
}

static bool links_to_next(const Transfer *transfer)
{
    const char *links = transfer_header(transfer, "Link");
    return (links && strstr(links, "rel=\"next\"")) || header_number(transfer, "X-Next-Page") > 0;
}

/* {"content", "has_next", "total", "etag"} */
static Json *read_page(const Transfer *transfer, GError **error)
{
    Json *page = parse_answer(transfer->answer);
    if (!json_get(page, "content")) {
        json_object_put(page);
        return fail_null(error, ERROR_FAILED, "the answer is %s",
                         transfer->answer->len == transfer->max_answer
                             ? "too large"
                             : "not JSON; is that the address of the API?");
    }
    json_set_flag(page, "has_next", links_to_next(transfer));
    json_set_int(page, "total", header_number(transfer, "X-Total-Count"));
    json_set_text(page, "etag", transfer_header(transfer, "ETag"));
    return page;
}

static Json *exchange(Forge *forge, const Request *request, const char *url, GError **error)
{
    if (forge_retry_after(forge) > 0) {
        return fail_null(error, ERROR_UNAVAILABLE, "a rate limit lasts for %" PRId64 " s more",
                         forge_retry_after(forge));
    }
    g_autoptr(Transfer) transfer =
        transfer_new(url, "http,https", forge->ca_file, forge->cancellable);
    Json *known = request->body ? NULL : g_hash_table_lookup(forge->pages, url);
    transfer->max_answer = MAX_DOCUMENT_SIZE;
    transfer_add_header(transfer, "Authorization: Bearer %s", forge->token);
    transfer_add_header(transfer, "Accept: application/json");
    TRANSFER_SET(transfer, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body) {
        transfer_set_json(transfer, json_print(request->body));
    } else if (known) {
        transfer_add_header(transfer, "If-None-Match: %s", json_text(known, "etag"));
    }
    const char *problem = transfer_run(transfer);
    if (problem) {
        return fail_null(error, ERROR_UNAVAILABLE, "%s", problem);
    }
    if (known && transfer->code == NOT_MODIFIED) {
        json_set_flag(known, "has_next", json_flag(known, "has_next") || links_to_next(transfer));
        return json_object_get(known);
    }
    Json *page = transfer->code < 300 ? read_page(transfer, error) : refuse(forge, transfer, error);
    if (page && !request->body) {
        remember(forge, url, page, transfer->answer->len);
    }
    return page;
}

static bool pause_for(const Forge *forge, int64_t seconds)
{
    const int64_t end = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    while (!g_cancellable_is_cancelled(forge->cancellable) && g_get_monotonic_time() < end) {
        g_usleep(G_USEC_PER_SEC / 20);
    }
    return !g_cancellable_is_cancelled(forge->cancellable);
}

bool forge_tries_again(Forge *forge, int attempts, GError **failure, GError **error)
{
    const int64_t wait = MAX(forge_retry_after(forge), attempts);
    if (*failure && error_code(*failure) == ERROR_UNAVAILABLE && attempts < FORGE_ATTEMPTS &&
        wait <= LONGEST_WAIT_SECONDS && pause_for(forge, wait)) {
        g_clear_error(failure);
        return true;
    }
    propagate_if_set(error, failure);
    return false;
}

static Json *ask(Forge *forge, const Request *request, GError **error)
{
    g_autofree char *url = make_url(forge, request->path);
    g_autoptr(GError) failure = NULL;
    Json *page = NULL;
    int attempts = request->is_once ? FORGE_ATTEMPTS : 0;
    do {
        page = exchange(forge, request, url, &failure);
    } while (forge_tries_again(forge, ++attempts, &failure, error));
    if (!page) {
        g_prefix_error(error, "%s %.*s: ", request->method, (int)strcspn(url, "?"), url);
    }
    return page;
}

static Json *ask_for_content(Forge *forge, const Request *request, GError **error)
{
    g_autoptr(Json) page = ask(forge, request, error);
    return json_object_get(json_get(page, "content"));
}

Json *forge_get(Forge *forge, GError **error, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    return ask_for_content(forge, &(Request){.method = "GET", .path = path}, error);
}

Json *forge_write(Forge *forge, const char *method, Json *body, GError **error,
                  const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    return ask_for_content(forge, &(Request){method, path, body, false}, error);
}

Json *forge_create(Forge *forge, const char *path, Json *body, GError **error)
{
    return ask_for_content(forge, &(Request){"POST", path, body, true}, error);
}

/* A link only says that there is a next page. Its address, which may be anyone's, is not used. */
Json *forge_list(Forge *forge, GError **error, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    g_autofree char *path = g_strdup_vprintf(path_format, arguments);
    va_end(arguments);
    const ForgeType *type = forge->address.type;
    g_autoptr(Json) items = json_object_new_array();
    for (int number = 1; number <= MAX_PAGES; number++) {
        g_autofree char *paged =
            g_strdup_printf("%s%c%s=%u&page=%d", path, strchr(path, '?') ? '&' : '?',
                            type->page_size_name, type->page_size, number);
        g_autoptr(Json) page = ask(forge, &(Request){.method = "GET", .path = paged}, error);
        const Json *content = json_get(page, "content");
        if (!json_object_is_type(content, json_type_array)) {
            return page ? fail_null(error, ERROR_FAILED, "the forge's %s are no list", path) : NULL;
        }
        JSON_EACH (item, content) {
            json_append(items, json_object_get(item));
        }
        /* Some of Gitea's lists have a count, and no links. */
        const bool lacks_some =
            json_length(content) > 0 && json_int(page, "total") > (int64_t)json_length(items);
        if (!json_flag(page, "has_next") && !lacks_some) {
            return g_steal_pointer(&items);
        }
    }
    return fail_null(error, ERROR_FAILED, "the forge has over %d pages of %s", MAX_PAGES, path);
}
