#include "api/reply.h"

enum { SMALLEST_COMPRESSED = 1024, STREAM_BLOCK = 64 << 10 };

/* Past this size, gzip's usual level would keep a client waiting longer than it saves. */
enum { LARGEST_WELL_COMPRESSED = 256 << 10 };

const char *request_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result queue(struct MHD_Connection *connection, const char *path,
                             const ApiResponse *response, struct MHD_Response *reply,
                             const char *tag, bool is_gzipped)
{
    g_autofree char *allowed =
        response->status == MHD_HTTP_METHOD_NOT_ALLOWED ? api_allowed_methods(path) : NULL;
    const char *const headers[][2] = {
        {MHD_HTTP_HEADER_CONTENT_TYPE, response->content_type},
        {MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache"},
        {MHD_HTTP_HEADER_VARY, "Accept-Encoding"},
        {MHD_HTTP_HEADER_ETAG, tag},
        {MHD_HTTP_HEADER_CONTENT_ENCODING, is_gzipped ? "gzip" : NULL},
        {"X-Content-Type-Options", "nosniff"},
        {"X-Accel-Buffering", response->stream.next ? "no" : NULL},
        {"Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
                                    "form-action 'none'; frame-ancestors 'none'"},
        {MHD_HTTP_HEADER_WWW_AUTHENTICATE,
         response->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {MHD_HTTP_HEADER_ALLOW, allowed},
    };
    enum MHD_Result result = reply ? MHD_YES : MHD_NO;
    for (size_t i = 0; result == MHD_YES && i < G_N_ELEMENTS(headers); i++) {
        result =
            headers[i][1] ? MHD_add_response_header(reply, headers[i][0], headers[i][1]) : result;
    }
    result = result == MHD_YES ? MHD_queue_response(connection, response->status, reply) : result;
    g_clear_pointer(&reply, MHD_destroy_response);
    return result;
}

typedef struct {
    ApiStream stream;
    GString *piece;
    size_t sent;
} Flow;

static ssize_t read_flow(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    Flow *flow = context;
    if (flow->sent == flow->piece->len) {
        g_autoptr(GError) error = NULL;
        flow->sent = 0;
        if (!flow->stream.next(flow->stream.state, g_string_truncate(flow->piece, 0), &error)) {
            say("an answer broke off: %s", error->message);
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
    }
    const size_t count = MIN(room, flow->piece->len - flow->sent);
    memcpy(buffer, flow->piece->str + flow->sent, count);
    flow->sent += count;
    return count ? (ssize_t)count : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_flow(void *context)
{
    Flow *flow = context;
    flow->stream.free(flow->stream.state);
    g_string_free(flow->piece, true);
    g_free(flow);
}

static struct MHD_Response *start_flow(ApiResponse *response)
{
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){response->stream, g_string_new(NULL), 0};
    response->stream.state = NULL;
    struct MHD_Response *reply = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK,
                                                                   read_flow, flow, free_flow);
    if (!reply) {
        free_flow(flow);
    }
    return reply;
}

static void release(void *bytes)
{
    g_bytes_unref(bytes);
}

static struct MHD_Response *share(GBytes *bytes)
{
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    struct MHD_Response *reply =
        MHD_create_response_from_buffer_with_free_callback_cls(size, (void *)data, release, bytes);
    if (reply) {
        g_bytes_ref(bytes);
    }
    return reply;
}

static GBytes *compress(GBytes *content)
{
    const int level = g_bytes_get_size(content) <= LARGEST_WELL_COMPRESSED ? 6 : 1;
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, level);
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) output = g_converter_output_stream_new(memory, G_CONVERTER(gzip));
    gsize size;
    const void *data = g_bytes_get_data(content, &size);
    return g_output_stream_write_all(output, data, size, NULL, NULL, NULL) &&
                   g_output_stream_close(output, NULL, NULL)
               ? g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory))
               : NULL;
}

static bool accepts_gzip(struct MHD_Connection *connection)
{
    const char *accepted = request_header(connection, MHD_HTTP_HEADER_ACCEPT_ENCODING);
    const char *gzip = accepted ? strstr(accepted, "gzip") : NULL;
    const char *weight = gzip ? gzip + strcspn(gzip, ",=") : "";
    return gzip && (*weight != '=' || g_ascii_strtod(weight + 1, NULL) > 0);
}

enum MHD_Result reply_send(struct MHD_Connection *connection, const char *method, const char *path,
                           ApiResponse *response)
{
    if (response->stream.state) {
        struct MHD_Response *reply = start_flow(response);
        /* In chunks, libmicrohttpd sends the last, empty one even in answer to HEAD. */
        if (reply && strcmp(method, "HEAD") == 0 &&
            MHD_set_response_options(reply, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END) !=
                MHD_YES) {
            g_clear_pointer(&reply, MHD_destroy_response);
        }
        return queue(connection, path, response, reply, NULL, false);
    }
    api_response_print(response);
    GBytes *content = response->bytes;
    g_autofree char *hash = response->status == MHD_HTTP_OK && strcmp(method, "POST") != 0
                                ? g_compute_checksum_for_bytes(G_CHECKSUM_MD5, content)
                                : NULL;
    /* Weak, because it stands for both encodings. */
    g_autofree char *tag = hash ? g_strdup_printf("W/\"%s\"", hash) : NULL;
    const char *known = request_header(connection, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (hash && known && strstr(known, hash)) {
        response->status = MHD_HTTP_NOT_MODIFIED;
    }
    const bool is_worth_it = response->status != MHD_HTTP_NOT_MODIFIED &&
                             g_bytes_get_size(content) >= SMALLEST_COMPRESSED &&
                             accepts_gzip(connection);
    g_autoptr(GBytes) packed = is_worth_it ? compress(content) : NULL;
    return queue(connection, path, response, share(packed ? packed : content), tag, packed != NULL);
}
