#include "cli/comparison_table.h"

#include "base/wording.h"
#include "cli/follow.h"
#include "cli/table.h"
#include "model/status.h"

#include <stdio.h>

static char *name_of(const Json *item)
{
    g_autofree char *a = case_name(json_get(item, "a"));
    g_autofree char *b = case_name(item);
    if (!json_get(item, "a") || strcmp(a, b) == 0) {
        return g_steal_pointer(&b);
    }
    g_autoptr(Json) renamed = json_clone(json_get(item, "a"));
    json_copy(renamed, item, "variant");
    g_autofree char *with_b_variant = case_name(renamed);
    if (strcmp(with_b_variant, b) != 0) {
        return g_strdup_printf("%s -> %s", a, b);
    }
    json_set_format(renamed, "variant", "%s -> %s",
                    json_text_or(json_get(item, "a"), "variant", ""),
                    json_text_or(item, "variant", ""));
    return case_name(renamed);
}

static void add_row(Table *table, char *name, const Json *item)
{
    table_take(table, name);
    for (const char *const *key = (const char *const[]){"a", "b", NULL}; *key; key++) {
        const Json *side = json_get(item, *key);
        table_take(table, side ? value_text(json_number(side, "value"), json_text(side, "unit"))
                               : g_strdup(""));
    }
    table_take(table, change_text(json_number(item, "ratio")));
    table_take(table, interval_text(item));
    table_add(table, "%s", json_get(item, "rounds") ? json_print(json_get(item, "rounds")) : "");
    table_add(table, "%s", json_text(item, "verdict"));
}

static void print_once(GHashTable *printed, const char *prefix, const Json *sentences)
{
    JSON_EACH (sentence, sentences) {
        const char *text = json_object_get_string(sentence);
        if (g_hash_table_add(printed, (void *)text)) {
            printf("%s: %s\n", prefix, text);
        }
    }
}

static void print_reason(const Json *report, const Json *item)
{
    const char *failed = json_text(item, "failed_side");
    g_autofree char *name = failed ? case_name(json_get(item, failed)) : name_of(item);
    const char *label = failed ? json_text(json_get(report, failed), "label") : "";
    g_autofree char *subject = g_strstrip(g_strjoin(" ", label, name, NULL));
    /* The compiler's words are in the job's log, which has been shown. */
    if (json_text_is(item, "verdict", "build-failed")) {
        printf("%s: build-failed\n", subject);
    } else if (json_text(item, "reason")) {
        g_autofree char *reason = follow_trim_reason(json_text(item, "reason"));
        printf("%s: %s: %s\n", subject, json_text(item, "verdict"), reason);
    }
}

static void print_only(const Json *report, const char *key, const char *side)
{
    JSON_EACH (item, json_get(report, key)) {
        g_autofree char *name = case_name(item);
        const char *reason = json_text(item, "reason");
        printf("only in %s: %s%s%s\n", side, name, reason ? "; the other skips it: " : "",
               reason ? reason : "");
    }
}

static void print_if_moved(const Json *item)
{
    if (json_text_is(item, "code", "moved") &&
        (json_text_is(item, "verdict", "slower") || json_text_is(item, "verdict", "faster"))) {
        g_autofree char *name = name_of(item);
        printf("%s is %s, but its code is unchanged and only moved in the binary.\n", name,
               json_text(item, "verdict"));
    }
}

static void print_remarks(const Json *report)
{
    g_autoptr(GHashTable) printed = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_unchecked = false;
    JSON_EACH (item, json_get(report, "comparisons")) {
        /* A failed check case is every case's reason. */
        const char *reason = json_text(item, "failed_side") ? json_text(item, "reason") : NULL;
        if (!reason || g_hash_table_add(printed, (void *)reason)) {
            print_reason(report, item);
        }
        print_if_moved(item);
        print_once(printed, "differs", json_get(item, "differences"));
        print_once(printed, "note", json_get(json_get(item, "b"), "notes"));
        is_unchecked |= !json_text(item, "failed_side") &&
                        json_text_is(json_get(item, "b"), "check", "unchecked");
    }
    print_once(printed, "differs", json_get(report, "differences"));
    print_only(report, "only_a", "A");
    print_only(report, "only_b", "B");
    if (json_flag(report, "identical_code")) {
        puts(json_int(report, "rounds") > 0
                 ? "A and B have identical code, so any difference in time is noise."
                 : "A and B have identical code.");
    } else if (json_get(report, "identical_cubins")) {
        printf("The cubins %s.\n",
               json_flag(report, "identical_cubins") ? "are identical" : "differ");
    }
    if (is_unchecked) {
        puts("The results are unchecked: nothing tested that B is right.");
    }
}

void print_comparison(Json *report)
{
    const Json *items = json_get(report, "comparisons");
    bool has_verdict = false;
    JSON_EACH (item, items) {
        has_verdict |= json_text(item, "failed_side") == NULL && json_int(item, "rounds") > 0;
    }
    if (has_verdict) {
        for (const char *const *key = (const char *const[]){"a", "b", NULL}; *key; key++) {
            const Json *side = json_get(report, *key);
            printf("%c: %s%s\n", g_ascii_toupper(**key), json_text(side, "label"),
                   json_flag(side, "rebuilt") ? " (rebuilt)" : "");
        }
        printf("On %s, in %.1f s; changes under %g%% do not count.\n\n",
               json_text(report, "device"), json_number(report, "seconds"),
               100 * json_number(report, "threshold"));
        Table *table = table_new("case|>A|>B|>time|>99% interval|>rounds|verdict");
        JSON_EACH (item, items) {
            add_row(table, name_of(item), item);
        }
        if (json_length(items) > 1) {
            add_row(table, g_strdup("geometric mean"), json_get(report, "geometric_mean"));
        }
        table_print(table);
    }
    print_remarks(report);
}

void invocation_raise_for_comparison(Invocation *invocation, const Json *report)
{
    JSON_EACH (item, json_get(report, "comparisons")) {
        const Verdict verdict = verdict_from_name(json_text(item, "verdict"));
        if (verdict == VERDICT_FAILED) {
            invocation_raise(invocation, exit_code_for_status(json_text(item, "verdict")));
        } else if (verdict != VERDICT_SAME && verdict != VERDICT_FASTER) {
            invocation_raise(invocation,
                             verdict == VERDICT_SLOWER ? EXIT_SLOWER : EXIT_INCONCLUSIVE);
        }
    }
    if (json_length(json_get(report, "comparisons")) == 0 && !json_flag(report, "identical_code")) {
        invocation_raise(invocation, EXIT_INCONCLUSIVE);
    }
}
