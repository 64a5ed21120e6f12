#include "cli/option_errors.h"

static bool is_given(const Option *option, const Json *given)
{
    g_auto(GStrv) keys = g_strsplit(option->key, ".", 2);
    const Json *value = json_get(given, keys[0]);
    return (keys[1] ? json_get(value, keys[1]) : value) != NULL;
}

/* An option's key ends in the name of the field that it sets. */
static const Option *find_option(const Option *const *tables, const char *field)
{
    for (; *tables; tables++) {
        for (const Option *option = *tables; option->name; option++) {
            const char *dot = strchr(option->key, '.');
            if (strcmp(dot ? dot + 1 : option->key, field) == 0) {
                return option;
            }
        }
    }
    return NULL;
}

static char *reword(const char *message, const Option *const *tables, const Json *given)
{
    /* In front stand the objects that hold the field, as in "a: command: skip must be". */
    static const char pattern[] = "^(?:\\w+: )*(?:unknown (?:field|parameter) \"(?<unknown>\\w+)\"|"
                                  "(?<field>\\w+)(?:\\.(?<member>.+?))?"
                                  "(?<rest> (?:must|is missing|is like|is given twice|take)\\b.*))";
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, message, 0, &match)) {
        return NULL;
    }
    g_autofree char *unknown = g_match_info_fetch_named(match, "unknown");
    g_autofree char *field = g_match_info_fetch_named(match, "field");
    g_autofree char *member = g_match_info_fetch_named(match, "member");
    g_autofree char *rest = g_match_info_fetch_named(match, "rest");
    const Option *option = find_option(tables, *unknown ? unknown : field);
    if (!option || !(is_given(option, given) || g_strcmp0(rest, " is missing") == 0)) {
        return NULL;
    }
    if (*unknown) {
        return g_strdup_printf("the server does not take --%s here; it may be an older warptrend",
                               option->name);
    }
    return g_strdup_printf("--%s%s%s%s", option->name, *member ? " " : "", member, rest);
}

void option_errors_reword(GError *error, const Option *const *tables, const Json *given)
{
    char *message = error_code(error) == ERROR_INPUT ? reword(error->message, tables, given) : NULL;
    if (message) {
        g_free(error->message);
        error->message = message;
    }
}
