#include "formats/json_stream.h"

enum { BUFFER_SIZE = 64 << 10, LONGEST_VALUE = 1000 << 20, MOST_ITEMS = JSON_STREAM_MAX_VALUE / 2 };

struct JsonStream {
    GInputStream *input;
    GError *failure;
    json_tokener *tokener;
    GString *text;
    size_t most_bytes; /* of a value */
    size_t items;      /* of the value in `text` */
    bool keeps_nan;
    size_t bytes_read;
    size_t line;
    size_t position;
    size_t filled;
    char buffer[BUFFER_SIZE];
};

JsonStream *json_stream_new(GInputStream *input)
{
    JsonStream *stream = g_new0(JsonStream, 1);
    stream->input = g_object_ref(input);
    stream->tokener = json_tokener_new_ex(MAX_DOCUMENT_DEPTH);
    stream->text = g_string_new(NULL);
    stream->line = 1;
    stream->most_bytes = JSON_STREAM_MAX_VALUE;
    json_tokener_set_flags(stream->tokener, JSON_TOKENER_STRICT);
    return stream;
}

void json_stream_free(JsonStream *stream)
{
    g_object_unref(stream->input);
    g_clear_error(&stream->failure);
    json_tokener_free(stream->tokener);
    g_string_free(stream->text, true);
    g_free(stream);
}

static int look(JsonStream *stream)
{
    if (stream->position == stream->filled && !stream->failure) {
        const gssize count =
            g_input_stream_read(stream->input, stream->buffer, BUFFER_SIZE, NULL, &stream->failure);
        stream->position = 0;
        stream->filled = (size_t)MAX(count, 0);
    }
    return stream->position < stream->filled ? (unsigned char)stream->buffer[stream->position]
                                             : JSON_STREAM_END;
}

static void advance(JsonStream *stream)
{
    stream->line += stream->buffer[stream->position++] == '\n';
}

int json_stream_peek(JsonStream *stream)
{
    while (look(stream) != JSON_STREAM_END && g_ascii_isspace(look(stream))) {
        advance(stream);
    }
    return look(stream);
}

bool json_stream_take(JsonStream *stream, char character)
{
    const bool is_next = json_stream_peek(stream) == character;
    stream->position += is_next;
    return is_next;
}

bool json_stream_find_start(JsonStream *stream)
{
    static const char assignment[] = "window.BENCHMARK_DATA=";
    g_autoptr(GString) before = g_string_new(NULL);
    for (int byte; (byte = look(stream)) != JSON_STREAM_END; advance(stream)) {
        const char *text = before->str + bom_length(before->str, before->len);
        if ((byte == '{' && (!*text || strcmp(text, assignment) == 0)) ||
            (byte == '[' && !*text && stream->line == 1)) {
            return true;
        }
        if (byte == '\n') {
            g_string_truncate(before, 0);
        } else if (!g_ascii_isspace(byte) && before->len < 2 * sizeof assignment) {
            g_string_append_c(before, byte ? (char)byte : ' ');
        }
    }
    return false;
}

size_t json_stream_line(const JsonStream *stream)
{
    return stream->line;
}

bool json_stream_check(const JsonStream *stream, GError **error)
{
    return !stream->failure ||
           fail(error, ERROR_INPUT, "line %zu: %s", stream->line, stream->failure->message);
}

bool json_stream_fail(JsonStream *stream, const char *expected, GError **error)
{
    if (json_stream_peek(stream) != JSON_STREAM_END) {
        return fail(error, ERROR_INPUT, "line %zu: bad JSON: expected %s", stream->line, expected);
    }
    return json_stream_check(stream, error) &&
           fail(error, ERROR_INPUT, "line %zu: the file is cut off: its JSON ends too early",
                stream->line);
}

/* `start` is where the bare word that has just ended began. */
static void null_if_not_finite(GString *text, size_t start)
{
    const char *word = text->str + start + (text->str[start] == '-' || text->str[start] == '+');
    if (g_ascii_strncasecmp(word, "nan", 3) == 0 || g_ascii_strcasecmp(word, "inf") == 0 ||
        g_ascii_strcasecmp(word, "infinity") == 0) {
        g_string_append(g_string_truncate(text, start), "null");
    }
}

void json_stream_allow_long_values(JsonStream *stream)
{
    stream->most_bytes = LONGEST_VALUE;
}

void json_stream_keep_nan(JsonStream *stream)
{
    stream->keeps_nan = true;
}

size_t json_stream_count_bytes(const JsonStream *stream)
{
    return stream->bytes_read;
}

static bool is_too_large(const JsonStream *stream)
{
    return stream->text->len > stream->most_bytes || stream->items > MOST_ITEMS;
}

/* Copies up to the end of the value, and says whether it had one. */
static bool copy_value(JsonStream *stream)
{
    GString *text = g_string_truncate(stream->text, 0);
    size_t depth = 0;
    size_t word = 0;
    bool is_in_string = false;
    bool is_escaped = false;
    stream->items = 0;
    for (int byte; (byte = look(stream)) != JSON_STREAM_END && !is_too_large(stream);) {
        const bool is_bare = !is_in_string && (g_ascii_isalnum(byte) || strchr("+-.()", byte));
        if (!is_bare && word < text->len && !is_in_string) {
            if (!stream->keeps_nan || strcmp(text->str + word, "NaN") != 0) {
                null_if_not_finite(text, word);
            }
            if (depth == 0) {
                return true;
            }
        }
        g_string_append_c(text, (char)byte);
        advance(stream);
        if (is_in_string) {
            is_in_string = is_escaped || byte != '"';
            is_escaped = !is_escaped && byte == '\\';
        } else {
            is_in_string = byte == '"';
            stream->items += byte == ',';
            depth += byte == '{' || byte == '[';
            depth -= depth > 0 && (byte == '}' || byte == ']');
        }
        word = is_bare ? word : text->len;
        if (depth == 0 && !is_in_string && !is_bare) {
            return true;
        }
    }
    return false;
}

bool json_stream_read(JsonStream *stream, Json **value, GError **error)
{
    json_stream_peek(stream);
    size_t line = stream->line;
    const bool is_whole = copy_value(stream);
    const GString *text = stream->text;
    *value = NULL;
    stream->bytes_read += text->len;
    if (is_too_large(stream)) {
        return fail(error, ERROR_TOO_LARGE, "line %zu: a JSON value of over %d MiB starts here",
                    line, JSON_STREAM_MAX_VALUE >> 20);
    }
    json_tokener_reset(stream->tokener);
    *value = json_tokener_parse_ex(stream->tokener, text->str, (int)text->len + is_whole);
    const enum json_tokener_error status = json_tokener_get_error(stream->tokener);
    const size_t end = MIN(json_tokener_get_parse_end(stream->tokener), text->len);
    if (status == json_tokener_success && is_whole && end == text->len) {
        return true;
    }
    g_clear_pointer(value, json_object_put);
    if (status == json_tokener_success || status == json_tokener_continue) {
        return json_stream_fail(stream, "a value", error);
    }
    for (size_t i = 0; i < end; i++) {
        line += text->str[i] == '\n';
    }
    return fail(error, ERROR_INPUT, "line %zu: bad JSON: %s", line,
                json_tokener_error_desc(status));
}

char *json_stream_read_name(JsonStream *stream, GError **error)
{
    g_autoptr(Json) name = NULL;
    const bool is_read =
        (json_stream_peek(stream) == '"' || json_stream_fail(stream, "a name in quotes", error)) &&
        json_stream_read(stream, &name, error) &&
        (json_stream_take(stream, ':') || json_stream_fail(stream, "a colon", error));
    return is_read ? g_strdup(json_object_get_string(name)) : NULL;
}

bool json_stream_end_item(JsonStream *stream, char end, GError **error)
{
    return json_stream_take(stream, ',') || json_stream_peek(stream) == end ||
           json_stream_fail(stream, end == ']' ? "a comma between items" : "a comma", error);
}
