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

/* The multiples in which the kept units are read, largest first. */
static const struct {
    const char *unit;
    double size;
    const char *name;
} multiples[] = {
    {"B", 0x1p30, "GiB"},        {"B", 0x1p20, "MiB"},       {"B", 0x1p10, "KiB"},
    {"GB/s", 1, "GB/s"},         {"GB/s", 1e-3, "MB/s"},     {"GB/s", 1e-6, "kB/s"},
    {"Gbit/s", 1, "Gbit/s"},     {"Gbit/s", 1e-3, "Mbit/s"}, {"Gbit/s", 1e-6, "kbit/s"},
    {"GFLOP/s", 1e3, "TFLOP/s"}, {"GFLOP/s", 1, "GFLOP/s"},  {"GFLOP/s", 1e-3, "MFLOP/s"},
    {"Hz", 1e9, "GHz"},          {"Hz", 1e6, "MHz"},
};

char *value_text(double value, const char *unit)
{
    unit = unit ? unit : "";
    if (strcmp(unit, "ns") == 0 || !isfinite(value)) {
        return duration_text(value);
    }
    if (g_str_has_prefix(unit, "ns/")) {
        g_autofree char *duration = duration_text(value);
        return g_strconcat(duration, strchr(unit, '/'), NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(multiples); i++) {
        if (strcmp(unit, multiples[i].unit) == 0 && fabs(value) >= multiples[i].size) {
            return g_strdup_printf("%.6g %s", value / multiples[i].size, multiples[i].name);
        }
    }
    const bool is_large = fabs(value) >= 1e5 && fabs(value) < 1e15;
    return g_strchomp(g_strdup_printf(is_large ? "%.0f %s" : "%.6g %s", value, unit));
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

char *speedup_with_interval(const Json *item)
{
    g_autofree char *speedup = speedup_text(json_number(item, "speedup"));
    g_autofree char *low = speedup_text(json_number(item, "speedup_low"));
    g_autofree char *high = speedup_text(json_number(item, "speedup_high"));
    return json_get(item, "speedup_low") ? g_strdup_printf("%s (%s to %s)", speedup, low, high)
                                         : g_strdup(speedup);
}

char *first_line(const char *text, glong max_characters)
{
    const glong length = g_utf8_strlen(text, (gssize)strcspn(text, "\r\n"));
    g_autofree char *start = g_utf8_substring(text, 0, MIN(length, max_characters));
    return g_strconcat(start, length > max_characters ? "…" : "", NULL);
}

char *shorten_reason(const char *reason, guint last_lines)
{
    enum { LONGEST_LINE = 300 };
    g_autofree char *text = g_strstrip(g_strdup(reason));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const guint count = g_strv_length(lines);
    g_autofree char *first = first_line(text, LONGEST_LINE);
    GString *shorter = g_string_new(first);
    for (guint i = MAX(count, last_lines + 1) - last_lines; i < count; i++) {
        const glong excess = g_utf8_strlen(lines[i], -1) - LONGEST_LINE;
        g_string_append_printf(shorter, "\n%s%s", excess > 0 ? "…" : "",
                               g_utf8_offset_to_pointer(lines[i], MAX(excess, 0)));
    }
    return g_string_free(shorter, false);
}

void shell_word_write(GString *text, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    const bool is_plain = g_regex_match_simple("^[\\w@=,.:/+-]+\\z", word, G_REGEX_RAW, 0);
    g_string_append_printf(text, " %s", is_plain ? word : quoted);
}
