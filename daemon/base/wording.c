#include "base/wording.h"

char *case_name(const Json *names)
{
    const char *variant = json_text_or(names, "variant", "");
    const char *metric = json_text_or(names, "metric", "time");
    g_autofree char *params = params_text(json_get(names, "params"));
    GString *name = g_string_new(json_text_or(names, "benchmark", ""));
    if (*variant) {
        g_string_append_printf(name, "/%s", variant);
    }
    if (*params) {
        g_string_append_printf(name, " %s", params);
    }
    if (strcmp(metric, "time") != 0 && strcmp(metric, "value") != 0) {
        g_string_append_printf(name, " (%s)", metric);
    }
    return g_string_free(name, false);
}

char *value_text(double value, const char *unit)
{
    return g_strcmp0(unit, "ns") == 0 || !isfinite(value)
               ? duration_text(value)
               : g_strchomp(g_strdup_printf("%.6g %s", value, unit ? unit : ""));
}

char *change_text(double ratio)
{
    const int decimals = fabs(ratio - 1) < 0.02 ? 2 : 1;
    return isfinite(ratio) ? g_strdup_printf("%+.*f%%", decimals, 100 * (ratio - 1))
                           : g_strdup("-");
}

char *interval_text(const Json *object)
{
    g_autofree char *low = change_text(json_number(object, "low"));
    g_autofree char *high = change_text(json_number(object, "high"));
    return json_get(object, "low") && json_get(object, "high")
               ? g_strdup_printf("%s to %s", low, high)
               : g_strdup("-");
}

char *speedup_text(double speedup)
{
    return isfinite(speedup) ? g_strdup_printf("%.*fx", fabs(speedup - 1) < 0.05 ? 3 : 2, speedup)
                             : g_strdup("-");
}

char *first_line(const char *text, glong max_characters)
{
    const glong length = g_utf8_strlen(text, (gssize)strcspn(text, "\r\n"));
    g_autofree char *start = g_utf8_substring(text, 0, MIN(length, max_characters));
    return g_strconcat(start, length > max_characters ? "…" : "", NULL);
}
