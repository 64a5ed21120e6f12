#include "frontends/command/command_axes.h"

#include "base/choices.h"
#include "base/fields.h"

enum { MAX_CASES = 10000 };

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static bool check_name(const Json *command, const char *axis, GError **error)
{
    if (!*axis || g_ascii_isdigit(*axis) || axis[strspn(axis, NAME_CHARACTERS)]) {
        return fail(error, ERROR_INPUT,
                    "an axis's name is letters, digits and _, and starts with no digit: not "
                    "\"%.100s\"",
                    axis);
    }
    const bool is_taken = strcmp(axis, "names") == 0 || strcmp(axis, "pattern") == 0;
    if (is_taken && json_text(command, "select")) {
        return fail(error, ERROR_INPUT, "`select` has its own {%s}: give the axis another name",
                    axis);
    }
    return !axis_is_named_in(json_text(command, "build"), axis) ||
           fail(error, ERROR_INPUT,
                "one build serves every case, so it cannot use the axis %s: build for each of its "
                "values, and choose among them in the command that runs",
                axis);
}

static Json *as_list(Json *given)
{
    if (json_object_is_type(given, json_type_array)) {
        return json_object_get(given);
    }
    Json *list = json_object_new_array();
    json_append(list, json_object_get(given));
    return list;
}

bool axes_accept(Json *command, GError **error)
{
    g_autoptr(Json) given = json_object_get(json_get(command, "axes"));
    if (!given) {
        return true;
    }
    Json *axes = json_add_object(command, "axes");
    json_object_object_foreach (given, axis, values) {
        Json *list = as_list(values);
        json_set(axes, axis, list);
        bool is_valid = json_length(list) > 0;
        JSON_EACH (value, list) {
            is_valid &= json_is_number(value) || json_is_text(value, MAX_NAME_LENGTH);
        }
        if (!is_valid) {
            return fail(error, ERROR_INPUT, "the axis %.100s needs numbers or texts", axis);
        }
        if (!check_name(command, axis, error)) {
            return false;
        }
    }
    return true;
}

Json *axes_choose(const Json *command, const Json *asked, GError **error)
{
    g_autoptr(Json) axes = json_object_new_object();
    json_merge(axes, json_get(command, "axes"));
    if (!asked) {
        return g_steal_pointer(&axes);
    }
    /* A command line that is given whole has no manifest in which to declare them. */
    const bool takes_any = json_get(command, "argv") != NULL;
    json_object_object_foreach (asked, axis, values) {
        if (takes_any || json_get(axes, axis) || axis_is_named_by_run(command, axis)) {
            if (!check_name(command, axis, error)) {
                return NULL;
            }
            json_set(axes, axis, json_object_get(values));
        }
    }
    return g_steal_pointer(&axes);
}

static void case_free(CommandCase *c)
{
    json_object_put(c->params);
    g_free(c->failure);
    g_free(c);
}

GPtrArray *axes_list_cases(const Json *axes, GError **error)
{
    const size_t count = choices_count(axes);
    if (count > MAX_CASES) {
        return fail_null(error, ERROR_INPUT, "the axes make more than %d cases", MAX_CASES);
    }
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Json) params = choices_at(axes, i);
        char *spelling = params_canonical(params, error);
        if (!spelling) {
            return NULL;
        }
        /* 1000 and 1e3 are one series. */
        if (g_hash_table_add(seen, spelling)) {
            CommandCase *c = g_new0(CommandCase, 1);
            c->params = g_steal_pointer(&params);
            g_ptr_array_add(cases, c);
        }
    }
    return g_steal_pointer(&cases);
}

bool axis_is_named_in(const char *text, const char *axis)
{
    g_autofree char *name = g_regex_escape_string(axis, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?<!\\$)\\{%s\\}|" AXIS_VARIABLE_PREFIX "%s\\b", name, name);
    return text && g_regex_match_simple(pattern, text, 0, 0);
}

bool axis_is_named_by_run(const Json *command, const char *axis)
{
    bool is_named = axis_is_named_in(json_text(command, "run"), axis);
    JSON_EACH (word, json_get(command, "argv")) {
        is_named |= axis_is_named_in(json_object_get_string(word), axis);
    }
    JSON_EACH (assignment, json_get(command, "environment")) {
        is_named |= axis_is_named_in(json_object_get_string(assignment), axis);
    }
    return is_named;
}

/* The axis whose placeholder starts at `at`, or NULL. ${n} is the shell's. */
static char *axis_at(const char *text, const char *at, const Json *params)
{
    if (*at != '{' || (at > text && at[-1] == '$')) {
        return NULL;
    }
    const size_t length = strspn(at + 1, NAME_CHARACTERS);
    g_autofree char *name = g_strndup(at + 1, length);
    return at[length + 1] == '}' && json_get(params, name) ? g_steal_pointer(&name) : NULL;
}

char *axes_fill_text(const char *text, const Json *params)
{
    GString *filled = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        g_autofree char *axis = axis_at(text, at, params);
        if (axis) {
            g_string_append(filled, json_object_get_string(json_get(params, axis)));
            at += strlen(axis) + 1;
        } else {
            g_string_append_c(filled, *at);
        }
    }
    return g_string_free(filled, false);
}

/* A value that means anything to a shell never enters the script: its variable stands for it. */
static void append_value(GString *script, const char *axis, const char *value, char inside)
{
    if (*value && !value[strspn(value, NAME_CHARACTERS ".+-/:")]) {
        g_string_append(script, value);
    } else if (inside == '"') {
        g_string_append_printf(script, "${" AXIS_VARIABLE_PREFIX "%s}", axis);
    } else if (inside == '\'') {
        g_string_append_printf(script, "'\"${" AXIS_VARIABLE_PREFIX "%s}\"'", axis);
    } else {
        g_string_append_printf(script, "\"${" AXIS_VARIABLE_PREFIX "%s}\"", axis);
    }
}

/* `open` holds the quotes, brackets and comment that have begun. Answers the bytes that it took. */
static size_t follow_quoting(GString *open, const char *script, const char *at)
{
    const char inside = open->str[open->len - 1];
    const bool is_literal = inside == '\'' || inside == '#';
    const bool ends = (inside == '#' && *at == '\n') || (inside == '(' && *at == ')') ||
                      (strchr("'\"", inside) && *at == inside);
    const bool starts_comment = *at == '#' && (at == script || g_ascii_isspace(at[-1]));
    if (ends) {
        g_string_truncate(open, open->len - 1);
    } else if (!is_literal && *at == '\\' && at[1]) {
        return 2;
    } else if (inside == '"' && g_str_has_prefix(at, "$(")) {
        g_string_append_c(open, '(');
        return 2;
    } else if (!is_literal && inside != '"' && (strchr("'\"(", *at) || starts_comment)) {
        g_string_append_c(open, *at);
    }
    return 1;
}

char *axes_fill_script(const char *script, const Json *params)
{
    GString *filled = g_string_new(NULL);
    g_autoptr(GString) open = g_string_new(" ");
    for (const char *at = script; *at;) {
        g_autofree char *axis = axis_at(script, at, params);
        if (axis) {
            append_value(filled, axis, json_object_get_string(json_get(params, axis)),
                         open->str[open->len - 1]);
            at += strlen(axis) + 2;
        } else {
            const size_t length = follow_quoting(open, script, at);
            g_string_append_len(filled, at, (gssize)length);
            at += length;
        }
    }
    return g_string_free(filled, false);
}

char **axes_export(char **environment, const Json *params)
{
    json_object_object_foreach (params, axis, value) {
        g_autofree char *name = g_strconcat(AXIS_VARIABLE_PREFIX, axis, NULL);
        environment = g_environ_setenv(environment, name, json_object_get_string(value), true);
    }
    return environment;
}

static Json *respell(const Json *params, GError **error)
{
    g_autofree char *spelling = params_canonical(params, error);
    return spelling ? json_tokener_parse(spelling) : NULL;
}

bool axes_label_result(Result *result, const Json *params, GError **error)
{
    if (json_object_object_length(params) == 0) {
        return true;
    }
    g_autoptr(Json) given = respell(params, error);
    g_autoptr(Json) printed = json_tokener_parse(result->key->params);
    if (!given) {
        return false;
    }
    json_object_object_foreach (given, axis, value) {
        Json *own = json_get(printed, axis);
        if (own && !json_object_equal(own, value)) {
            return fail(error, ERROR_INPUT,
                        "the command was given %s=%s, and printed a result for %s=%s: pass it the "
                        "value with {%s}, or give the axis another name",
                        axis, json_object_get_string(value), axis, json_object_get_string(own),
                        axis);
        }
    }
    json_merge(printed, given);
    g_autofree char *spelling = params_canonical(printed, error);
    if (!spelling) {
        return false;
    }
    g_autofree SeriesKey *bare = result->key;
    SeriesKey labelled = *bare;
    labelled.params = spelling;
    result->key = series_key_copy(&labelled);
    return true;
}

bool axes_match_series(const Json *params, const SeriesKey *key)
{
    g_autoptr(Json) wanted = respell(params, NULL);
    g_autoptr(Json) present = json_tokener_parse(key->params);
    if (!wanted) {
        return false;
    }
    json_object_object_foreach (wanted, axis, value) {
        if (!json_object_equal(value, json_get(present, axis))) {
            return false;
        }
    }
    return true;
}
