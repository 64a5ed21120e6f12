/* A regression in words. */
#include "regressions/alerts.h"

#include "base/wording.h"

enum { NAMED_CASES = 5, NAMED_DIFFERENCES = 10, QUOTED_REASON = 300 };

static char *describe_change(const Json *c)
{
    const double ratio = json_number(c, "ratio");
    const bool is_time = json_text_is(c, "unit", "ns");
    if (isnan(ratio)) {
        return g_strdup(json_text_or(c, "status", "failed"));
    }
    return g_strdup_printf("%.1f%% %s", 100 * fabs(ratio - 1),
                           ratio > 1 ? (is_time ? "slower" : "worse")
                                     : (is_time ? "faster" : "better"));
}

static void set_title(Json *regression)
{
    const Json *worst = json_get(regression, "worst");
    g_autofree char *name = case_name(worst);
    g_autofree char *short_name = first_line(name, 160);
    g_autofree char *change = describe_change(worst);
    const bool is_unconfirmed = json_flag(worst, "unconfirmed");
    json_set_format(regression, "title", "%s%s, %s: %s%s",
                    json_text_is(regression, "kind", "machine") ? "The machine changed: " : "",
                    short_name, json_text_or(worst, "device", ""), change,
                    is_unconfirmed ? " (unconfirmed)" : "");
}

static void add_figures(Json *lines, const Json *worst)
{
    const char *unit = json_text(worst, "unit");
    g_autofree char *before = value_text(json_number(worst, "before"), unit);
    g_autofree char *after = value_text(json_number(worst, "after"), unit);
    g_autofree char *interval = interval_text(worst);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s → %s", before, after);
    if (json_get(worst, "low")) {
        g_string_append_printf(line, "; interval %s", interval);
    }
    if (json_get(worst, "noise")) {
        g_string_append_printf(line, "; usual noise %.1f%%", 100 * json_number(worst, "noise"));
    }
    json_append_format(lines, "%s%s.", line->str,
                       json_flag(worst, "drift") ? "; a gradual drift" : "");
}

static void add_place(Json *lines, const Json *regression)
{
    const Json *evidence = json_get(regression, "evidence");
    const char *good = json_text(regression, "last_good");
    const char *bad = json_text(regression, "first_bad");
    if (json_text_is(regression, "kind", "machine")) {
        json_append_text(lines, "No commit is to blame: the old code is as slow today.");
    } else if (json_text(evidence, "subject")) {
        json_append_format(lines, "First bad commit %.7s \"%s\"; last good %.7s.", bad,
                           json_text(evidence, "subject"), good);
    } else if (json_text(evidence, "why_range")) {
        json_append_format(lines, "It came after %.7s, and by %.7s. No commit is blamed: %s.", good,
                           bad, json_text(evidence, "why_range"));
    } else if (good && bad && strcmp(good, bad) != 0) {
        json_append_format(lines, "First seen at %.7s; the run before was at %.7s.", bad, good);
    } else {
        json_append_format(lines, "First seen on %.10s.", json_text(regression, "time"));
    }
}

static void add_proof(Json *lines, const Json *regression)
{
    const Json *worst = json_get(regression, "worst");
    const Json *evidence = json_get(regression, "evidence");
    const Json *environment = json_get(evidence, "environment");
    if (json_flag(worst, "unconfirmed")) {
        json_append_text(lines, "Unconfirmed: this rests on the history alone.");
    } else if (json_get(evidence, "comparison") && json_text_is(regression, "kind", "slower")) {
        g_autofree char *before =
            value_text(json_number(worst, "before"), json_text(worst, "unit"));
        json_append_format(lines, "Confirmed: the old build still gives %s today.", before);
    }
    if (environment && json_length(environment) == 0) {
        json_append_text(lines,
                         "Nothing recorded of the driver, compiler, clocks or host changed.");
    }
    const Json *const lists[] = {environment, json_get(evidence, "differences")};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (size_t j = 0; j < MIN(json_length(lists[i]), NAMED_DIFFERENCES); j++) {
            json_append_format(lines, "%s.", json_object_get_string(json_at(lists[i], j)));
        }
    }
}

static void add_others(Json *lines, const Json *cases)
{
    const size_t count = json_length(cases);
    if (count < 2) {
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 1; i < MIN(count, NAMED_CASES + 1); i++) {
        g_autofree char *name = case_name(json_at(cases, i));
        g_autofree char *short_name = first_line(name, 160);
        g_autofree char *change = describe_change(json_at(cases, i));
        g_string_append_printf(names, "%s%s (%s)", i > 1 ? ", " : "", short_name, change);
    }
    json_append_format(lines, "%zu other case%s moved with it: %s%s.", count - 1,
                       count == 2 ? "" : "s", names->str, count > NAMED_CASES + 1 ? ", …" : "");
}

void alerts_describe(Json *regression)
{
    set_title(regression);
    if (!json_get(regression, "cases")) {
        return;
    }
    const Json *worst = json_get(regression, "worst");
    Json *lines = json_add_array(regression, "lines");
    if (json_get(worst, "ratio")) {
        add_figures(lines, worst);
    } else {
        g_autofree char *reason = first_line(json_text_or(worst, "reason", ""), QUOTED_REASON);
        json_append_format(lines, "It was ok before.%s%s", *reason ? " Now: " : "", reason);
    }
    add_place(lines, regression);
    add_proof(lines, regression);
    add_others(lines, json_get(regression, "cases"));
    json_set_text(regression, "command", json_text(json_get(regression, "evidence"), "command"));
}
