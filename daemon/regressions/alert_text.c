/* A regression in words. */
#include "regressions/alerts.h"

#include "base/wording.h"
#include "model/regression.h"
#include "regressions/spread.h"

enum { NAMED_CASES = 5, NAMED_FILES = 8, NAMED_DIFFERENCES = 10, QUOTED_LINES = 5 };

/* People read a rate's change off its values: from 100 GB/s to 50 is 50% worse. */
static double ratio_of_values(const Json *movement, const char *key)
{
    const double ratio = json_number(movement, key);
    return json_flag(movement, "higher_is_better") ? 1 / ratio : ratio;
}

static char *describe_change(const Json *movement)
{
    if (json_text(movement, "status")) {
        return g_strdup(json_text(movement, "status"));
    }
    static const char *const words[2][2] = {{"better", "worse"}, {"faster", "slower"}};
    const double before = json_number(movement, "before");
    const double after = json_number(movement, "after");
    const bool is_bad = json_get(movement, "ratio")
                            ? json_number(movement, "ratio") > 1
                            : is_worse(before, after, json_flag(movement, "higher_is_better"));
    const char *word = words[json_text_is(movement, "unit", "ns")][is_bad];
    return json_get(movement, "ratio")
               ? g_strdup_printf("%.1f%% %s", 100 * fabs(ratio_of_values(movement, "ratio") - 1),
                                 word)
               : g_strdup_printf("%s, from %g to %g", word, before, after);
}

/* The verdict is the median of the pairs' ratios, which is not the ratio of the sides' medians. */
static void set_change(Json *movement)
{
    const double after = json_number(movement, "before") * ratio_of_values(movement, "ratio");
    if (isfinite(after) && fabs(after / json_number(movement, "after") - 1) > 1e-9) {
        json_set_number(movement, "after", after);
    }
    g_autofree char *change = describe_change(movement);
    json_set_text(movement, "change", change);
}

static void set_title(Json *regression)
{
    const Json *worst = json_get(regression, "worst");
    g_autofree char *name = case_name(worst);
    g_autofree char *short_name = first_line(name, 160);
    const bool is_unconfirmed = json_flag(worst, "unconfirmed");
    json_set_format(regression, "title", "%s%s, %s: %s%s%s",
                    json_text_is(regression, "kind", "machine") ? "The machine changed: " : "",
                    short_name, json_text_or(worst, "device", ""), json_text(worst, "change"),
                    is_unconfirmed ? " (unconfirmed)" : "",
                    json_flag(worst, "unchanged_code") ? " (its unchanged code moved)" : "");
}

static void add_figures(Json *lines, const Json *worst)
{
    const char *unit = json_text(worst, "unit");
    g_autofree char *before = value_text(json_number(worst, "before"), unit);
    g_autofree char *after = value_text(json_number(worst, "after"), unit);
    const double low = ratio_of_values(worst, "low");
    const double high = ratio_of_values(worst, "high");
    g_autofree char *from = change_text(fmin(low, high));
    g_autofree char *to = change_text(fmax(low, high));
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%s → %s", before, after);
    if (json_get(worst, "low")) {
        g_string_append_printf(line, "; interval %s to %s", from, to);
    }
    if (json_get(worst, "noise")) {
        g_string_append_printf(line, "; usual noise %.1f%%", 100 * json_number(worst, "noise"));
    }
    json_append_format(lines, "%s%s.", line->str,
                       json_flag(worst, "drift") ? "; a gradual drift" : "");
}

static void add_reason(Json *lines, const char *reason)
{
    g_autofree char *shorter = shorten_reason(reason, QUOTED_LINES);
    g_autofree char *text =
        g_strconcat("It was ok before.", *shorter ? " Now: " : "", shorter, NULL);
    g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
    for (char **part = parts; *part; part++) {
        json_append_text(lines, *part);
    }
}

static void add_authorship(Json *lines, const Json *evidence)
{
    const Json *files = json_get(evidence, "files");
    const size_t named = MIN(json_length(files), NAMED_FILES);
    const int64_t others = json_int(evidence, "file_count") - (int64_t)named;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "By %s", json_text_or(evidence, "author", "an unknown author"));
    for (size_t i = 0; i < named; i++) {
        g_autofree char *name = first_line(json_object_get_string(json_at(files, i)), 160);
        g_string_append_printf(line, "%s%s", i == 0 ? "; it changes " : ", ", name);
    }
    if (others > 0) {
        g_string_append_printf(line, " and %" PRId64 " more", others);
    }
    json_append_format(lines, "%s.", line->str);
}

static void add_place(Json *lines, const Json *regression)
{
    const Json *evidence = json_get(regression, "evidence");
    const char *good = json_text(regression, "last_good");
    const char *bad = json_text(regression, "first_bad");
    if (json_text_is(regression, "kind", "machine")) {
        json_append_text(lines, "No commit is to blame: the old code is as slow today.");
    } else if (json_text(evidence, "subject") && json_text(regression, "commit")) {
        json_append_format(lines,
                           json_text_is(regression, "kind", "improvement")
                               ? "It came with %.7s \"%s\", after %.7s."
                               : "First bad commit %.7s \"%s\"; last good %.7s.",
                           bad, json_text(evidence, "subject"), good);
        add_authorship(lines, evidence);
    } else if (json_text(evidence, "why_range")) {
        json_append_format(lines, "It came after %.7s, and by %.7s. No commit is blamed: %s.", good,
                           bad, json_text(evidence, "why_range"));
    } else if (good && bad && json_flag(json_get(regression, "worst"), "drift")) {
        json_append_format(lines, "It has built up from %.7s to %.7s.", good, bad);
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
    if (json_flag(worst, "unchanged_code")) {
        json_append_text(lines, "Its own code is unchanged, and has only moved in the binary.");
    }
    if (json_flag(regression, "backfilled")) {
        json_append_text(lines, "A backfill found it, so no alert was sent.");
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

/* The same case on another device is no other case. */
static GPtrArray *list_other_cases(const Json *movements, bool has_unchanged_code)
{
    g_autoptr(GHashTable) devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *others = g_ptr_array_new();
    JSON_EACH (movement, movements) {
        g_autofree char *name = case_name(movement);
        const char *device = json_text_or(movement, "device", "");
        const char *first = g_hash_table_lookup(devices, name);
        if (!first) {
            g_hash_table_insert(devices, g_steal_pointer(&name), (void *)device);
        }
        if (movement_index > 0 && (!first || strcmp(first, device) == 0) &&
            json_flag(movement, "unchanged_code") == has_unchanged_code) {
            g_ptr_array_add(others, movement);
        }
    }
    return others;
}

static void add_others(Json *lines, const Json *movements, bool has_unchanged_code)
{
    g_autoptr(GPtrArray) others = list_other_cases(movements, has_unchanged_code);
    if (others->len == 0) {
        return;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(others->len, NAMED_CASES); i++) {
        g_autofree char *name = case_name(others->pdata[i]);
        g_autofree char *short_name = first_line(name, 160);
        g_string_append_printf(names, "%s%s (%s)", i > 0 ? ", " : "", short_name,
                               json_text(others->pdata[i], "change"));
    }
    json_append_format(lines, "%u other case%s %s: %s%s.", others->len, others->len == 1 ? "" : "s",
                       has_unchanged_code
                           ? "changed only because unchanged code moved in the binary"
                           : "moved with it",
                       names->str, others->len > NAMED_CASES ? ", …" : "");
}

/* A device's change is that of its worst case. */
static void set_device_changes(Json *regression)
{
    JSON_EACH (device, json_get(regression, "devices")) {
        JSON_EACH (movement, json_get(regression, "cases")) {
            if (json_int(movement, "series") == json_int(device, "series")) {
                json_copy(device, movement, "change");
            }
        }
    }
}

void alerts_describe(Json *regression)
{
    if (!json_get(regression, "worst")) {
        return;
    }
    set_change(json_get(regression, "worst"));
    JSON_EACH (movement, json_get(regression, "cases")) {
        set_change(movement);
    }
    set_title(regression);
    if (!json_get(regression, "cases")) {
        return;
    }
    const Json *worst = json_get(regression, "worst");
    Json *lines = json_add_array(regression, "lines");
    if (json_text(worst, "status")) {
        add_reason(lines, json_text_or(worst, "reason", ""));
    } else {
        add_figures(lines, worst);
    }
    add_place(lines, regression);
    set_device_changes(regression);
    spread_describe(lines, regression);
    add_proof(lines, regression);
    add_others(lines, json_get(regression, "cases"), false);
    add_others(lines, json_get(regression, "cases"), true);
    json_set_text(regression, "command", json_text(json_get(regression, "evidence"), "command"));
}
