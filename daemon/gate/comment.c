#include "gate/comment.h"

#include "base/markdown.h"
#include "base/wording.h"

static void add_row(GString *text, const Json *item)
{
    const char *unit = json_text(item, "unit");
    g_autofree char *name = case_name(item);
    g_autofree char *before = value_text(json_number(json_get(item, "a"), "value"), unit);
    g_autofree char *after = value_text(json_number(json_get(item, "b"), "value"), unit);
    g_autofree char *change = change_text(json_number(item, "ratio"));
    g_autofree char *interval = interval_text(item);
    g_autofree char *verdict =
        g_strconcat(json_text(item, "verdict"),
                    json_text_is(item, "failed_side", "a") ? " at the base" : "", NULL);
    markdown_row(text, name, before, after, change, interval, verdict, NULL);
}

static void add_remarks(GString *text, const char *prefix, const Json *remarks)
{
    JSON_EACH (remark, remarks) {
        g_autofree char *name = case_name(remark);
        g_string_append_printf(text, "- %s", prefix);
        markdown_append(text, *name ? name : json_object_get_string(remark));
        g_string_append_c(text, '\n');
    }
}

char *gate_write_comment(const Json *answer, GateOutcome outcome, const CommentOptions *options)
{
    const bool allows_missing = options->allows_missing;
    static const char *const headlines[] = {
        [GATE_UNDECIDED] = "nothing was measured",
        [GATE_PASSED] = "nothing is slower",
        [GATE_INCONCLUSIVE] = "inconclusive",
        [GATE_SLOWER] = "slower",
        [GATE_WRONG] = "wrong output",
        [GATE_MISSING] = "some cases are missing",
        [GATE_BROKEN] = "something did not build or run",
    };
    const Json *compared = json_get(answer, "comparisons");
    const Json *missing = json_get(answer, "only_a");
    const bool has_only_new = outcome == GATE_PASSED && json_length(compared) == 0;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "### Performance against %.7s: %s\n\n", json_text(answer, "base"),
                    has_only_new ? "nothing to compare" : headlines[outcome]);
    if (json_length(compared) > 0) {
        markdown_head(text, "Case|>Base|>This change|>Cost|>99% interval|Verdict");
        JSON_EACH (item, compared) {
            add_row(text, item);
        }
        g_string_append_c(text, '\n');
    }
    add_remarks(text, allows_missing ? "Removed: " : "Missing: ", missing);
    add_remarks(text, "", json_get(answer, "remarks"));
    add_remarks(text, "New: ", json_get(answer, "only_b"));
    if (json_length(missing) > 0 && !allows_missing) {
        g_string_append(text, "\nThe base has cases that this change lacks or skips. If that is "
                              "meant, run the gate with `--allow-missing`.\n");
    }
    return g_string_free(text, false);
}
