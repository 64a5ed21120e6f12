#include "base/base.h"

#include <stdio.h>

static GQuark error_domain(void)
{
    return g_quark_from_static_string("warptrend");
}

G_GNUC_PRINTF(3, 0)
static void set_error(GError **error, ErrorCode code, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_set_error_literal(error, error_domain(), (int)code, valid);
}

bool fail(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, code, format, arguments);
    va_end(arguments);
    return false;
}

void *fail_null(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, code, format, arguments);
    va_end(arguments);
    return NULL;
}

bool propagate_if_set(GError **error, GError **failure)
{
    if (!*failure) {
        return true;
    }
    g_propagate_error(error, g_steal_pointer(failure));
    return false;
}

ErrorCode error_code(const GError *error)
{
    return error && error->domain == error_domain() ? (ErrorCode)error->code : ERROR_FAILED;
}

static const int statuses[] = {
    [ERROR_FAILED] = 500,    [ERROR_INPUT] = 400,       [ERROR_UNAUTHORIZED] = 401,
    [ERROR_FORBIDDEN] = 403, [ERROR_NOT_FOUND] = 404,   [ERROR_METHOD] = 405,
    [ERROR_CONFLICT] = 409,  [ERROR_TOO_LARGE] = 413,   [ERROR_STOPPED] = 423,
    [ERROR_FULL] = 507,      [ERROR_UNAVAILABLE] = 503,
};

int error_to_status(ErrorCode code)
{
    return statuses[code];
}

ErrorCode error_from_status(int64_t status)
{
    for (size_t code = 0; code < G_N_ELEMENTS(statuses); code++) {
        if (statuses[code] == status) {
            return (ErrorCode)code;
        }
    }
    return status / 100 == 4 ? ERROR_INPUT : ERROR_FAILED;
}

static bool keeps_to_one_line;

void say_single_lines(void)
{
    keeps_to_one_line = true;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (char *c = line; keeps_to_one_line && *c; c++) {
        if (g_ascii_iscntrl(*c)) {
            *c = ' ';
        }
    }
    fprintf(stderr, "%s\n", line);
}

size_t bom_length(const char *text, size_t length)
{
    const size_t size = strlen("\ufeff");
    return length >= size && memcmp(text, "\ufeff", size) == 0 ? size : 0;
}

Json *json_parse_object(const char *text, size_t length, GError **error)
{
    const char *end = NULL;
    if (length > G_MAXINT) {
        return fail_null(error, ERROR_TOO_LARGE, "the JSON is larger than 2 GiB");
    }
    if (!g_utf8_validate_len(text, length, &end)) {
        return fail_null(error, ERROR_INPUT, "the JSON is not UTF-8 at byte %td", end - text);
    }
    const size_t mark = bom_length(text, length);
    json_tokener *tokener = json_tokener_new_ex(MAX_DOCUMENT_DEPTH);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    g_autoptr(Json) value = json_tokener_parse_ex(tokener, text + mark, (int)(length - mark));
    const enum json_tokener_error status = json_tokener_get_error(tokener);
    const size_t position = mark + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (status != json_tokener_success) {
        return fail_null(error, ERROR_INPUT, "bad JSON at byte %zu: %s", position,
                         status == json_tokener_continue ? "it ends too early"
                                                         : json_tokener_error_desc(status));
    }
    if (!json_object_is_type(value, json_type_object)) {
        return fail_null(error, ERROR_INPUT, "the JSON must be an object");
    }
    return g_steal_pointer(&value);
}

Json *json_clone(Json *value)
{
    Json *copy = NULL;
    if (value && json_object_deep_copy(value, &copy, NULL) != 0) {
        g_error("out of memory");
    }
    return copy;
}

char *params_text(const Json *params)
{
    GString *text = g_string_new(NULL);
    if (json_object_is_type(params, json_type_object)) {
        json_object_object_foreach (params, name, value) {
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", name,
                                   value ? json_object_get_string(value) : "null");
        }
    }
    return g_string_free(text, false);
}

char *duration_text(double nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    if (!isfinite(nanoseconds)) {
        return g_strdup("-");
    }
    size_t unit = 0;
    double value = nanoseconds;
    for (; fabs(value) >= 999.95 && unit + 1 < G_N_ELEMENTS(units); unit++) {
        value /= 1000;
    }
    const int decimals = fabs(value) >= 99.995 ? 1 : fabs(value) >= 9.9995 ? 2 : 3;
    return g_strdup_printf("%.*f %s", decimals, value, units[unit]);
}

void json_set_format(Json *object, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_set_text(object, key, valid);
}

void json_append_format(Json *array, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_append_text(array, valid);
}
