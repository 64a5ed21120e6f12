#include "model/series_key.h"

#include "base/fields.h"
#include "base/files.h"
#include "base/wording.h"
#include "model/spelling.h"

static const struct {
    const char *name;
    size_t offset;
} parts[] = {
    {"project", offsetof(SeriesKey, project)}, {"benchmark", offsetof(SeriesKey, benchmark)},
    {"variant", offsetof(SeriesKey, variant)}, {"params", offsetof(SeriesKey, params)},
    {"device", offsetof(SeriesKey, device)},   {"metric", offsetof(SeriesKey, metric)},
    {"method", offsetof(SeriesKey, method)},   {"unit", offsetof(SeriesKey, unit)},
};

static const char *part(const SeriesKey *key, size_t index)
{
    const char *text = G_STRUCT_MEMBER(const char *, key, parts[index].offset);
    return text ? text : "";
}

static void set_part(SeriesKey *key, size_t index, const char *text)
{
    G_STRUCT_MEMBER(const char *, key, parts[index].offset) = text;
}

SeriesKey *series_key_copy(const SeriesKey *key)
{
    size_t size = sizeof *key;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        size += strlen(part(key, i)) + 1;
    }
    SeriesKey *copy = g_malloc(size);
    char *text = (char *)(copy + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        set_part(copy, i, text);
        text = g_stpcpy(text, part(key, i)) + 1;
    }
    return copy;
}

void series_key_respell(SeriesKey *copy, Quantity quantity)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        name_trim((char *)part(copy, i));
    }
    /* "value" says as little as no metric does. */
    if (quantity == QUANTITY_TIME && strcmp(copy->metric, "value") == 0) {
        copy->metric = "time";
    }
}

gboolean series_key_equal(const void *left, const void *right)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strcmp(part(left, i), part(right, i)) != 0) {
            return false;
        }
    }
    return true;
}

guint series_key_hash(const void *key)
{
    guint hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        hash = 31 * hash + g_str_hash(part(key, i));
    }
    return hash;
}

char *series_key_name(const SeriesKey *key)
{
    g_autoptr(Json) names = json_object_new_object();
    series_key_to_json(key, names);
    return case_name(names);
}

SeriesKey *series_key_from_json(const Json *object)
{
    SeriesKey key;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        set_part(&key, i, json_text(object, parts[i].name));
    }
    g_autofree char *params = params_canonical(json_get(object, "params"), NULL);
    key.params = params;
    return series_key_copy(&key);
}

void series_key_to_json(const SeriesKey *key, Json *object)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        json_set_text(object, parts[i].name, part(key, i));
    }
    json_set(object, "params", json_tokener_parse(key->params ? key->params : "{}"));
}

static Json *canonical_number(Json *value)
{
    const double number = json_object_get_double(value);
    if (json_object_is_type(value, json_type_int)) {
        return json_object_get(value);
    }
    return number == rint(number) && fabs(number) < 0x1p63 ? json_object_new_int64((int64_t)number)
                                                           : json_new_number(number);
}

static Json *canonical_text(Json *given)
{
    g_autofree char *text = name_trim(g_strdup(json_object_get_string(given)));
    g_autoptr(Json) number = number_from_name(text);
    /* "3.10" is a version, and another one than "3.1". */
    const bool is_version = strchr(text, '.') && !strpbrk(text, "eE") &&
                            g_str_has_suffix(text, "0") &&
                            fmod(json_object_get_double(number), 1) != 0;
    if (number && !is_version) {
        return canonical_number(number);
    }
    const bool is_true = g_ascii_strcasecmp(text, "true") == 0;
    if (is_true || g_ascii_strcasecmp(text, "false") == 0) {
        return json_object_new_boolean(is_true);
    }
    const bool is_same = strcmp(text, json_object_get_string(given)) == 0;
    return is_same ? json_object_get(given) : json_object_new_string(text);
}

static Json *canonical_value(Json *value)
{
    if (json_is_number(value)) {
        return canonical_number(value);
    }
    if (json_is_text(value, MAX_NAME_LENGTH)) {
        return canonical_text(value);
    }
    return json_object_is_type(value, json_type_boolean) ? json_object_get(value) : NULL;
}

typedef struct {
    char *name;
    Json *value;
} Param;

static void param_clear(void *param)
{
    g_free(((Param *)param)->name);
}

char *params_canonical(const Json *params, GError **error)
{
    if (!params || json_object_object_length(params) == 0) {
        return g_strdup("{}");
    }
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Param));
    g_array_set_clear_func(list, param_clear);
    json_object_object_foreach (params, name, given) {
        const Param param = {name_trim(g_strdup(name)), given};
        g_array_append_val(list, param);
    }
    g_array_sort(list, compare_text_pointers);
    g_autoptr(Json) sorted = json_object_new_object();
    for (guint i = 0; i < list->len; i++) {
        const Param *param = &g_array_index(list, Param, i);
        if (i > 0 && strcmp(param->name, param[-1].name) == 0) {
            return fail_null(error, ERROR_INPUT, "params.%.100s is given twice", param->name);
        }
        Json *value = canonical_value(param->value);
        if (!value) {
            return fail_null(error, ERROR_INPUT,
                             "params.%.100s must be a finite number, a text, true or false",
                             param->name);
        }
        json_set(sorted, param->name, value);
    }
    const char *text = json_print(sorted);
    if (strlen(text) > MAX_NAME_LENGTH) {
        return fail_null(error, ERROR_INPUT, "params take more than %d bytes", MAX_NAME_LENGTH);
    }
    return g_strdup(text);
}
