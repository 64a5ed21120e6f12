#include "base/markdown.h"
#include "base/wording.h"
#include "campaign/attempt_outcome.h"
#include "campaign/campaign_report.h"

enum { MAX_REASON = 300 };

static void add_summary(GString *text, const Json *report)
{
    const Json *final = json_get(report, "final");
    const int64_t best = json_int(report, "best");
    g_autofree char *speedup = speedup_with_interval(final);
    g_string_append(text, "# Optimization report: ");
    markdown_append(text, json_text(report, "name"));
    if (final && !json_get(final, "speedup")) {
        g_string_append_printf(text,
                               "\n\nAttempt %" PRId64
                               " is the best. A count that is not above zero has no ratio.",
                               best);
    } else if (final) {
        g_string_append_printf(text,
                               "\n\n**%s the baseline's speed**, with attempt %" PRId64
                               ", measured directly against it in %" PRId64 " rounds.",
                               speedup, best, json_int(final, "rounds"));
    } else if (best > 0) {
        g_string_append_printf(
            text,
            "\n\nAttempt %" PRId64 " is the best. It has not been measured "
            "directly against the baseline yet: `warptrend opt report` does that.",
            best);
    } else {
        g_string_append(text, "\n\n**No attempt was kept.**");
    }
    g_string_append_printf(text,
                           " Attempts: %" PRId64 ". Device: ", json_int(report, "attempts_used"));
    markdown_append(text, json_text(report, "device_name"));
    g_string_append(text, ". Intervals are at 99%.\n");
}

static void add_baseline_case(GString *text, const Json *item)
{
    g_autofree char *name = case_name(item);
    g_autofree char *value = value_text(json_number(item, "value"), json_text(item, "unit"));
    g_autofree char *over_cpu = speedup_text(json_number(item, "speedup_over_cpu"));
    markdown_row(text, name, value, over_cpu, NULL);
}

static void add_final_case(GString *text, const Json *item)
{
    const char *unit = json_text(item, "unit");
    g_autofree char *name = case_name(item);
    g_autofree char *before = value_text(json_number(item, "baseline_value"), unit);
    g_autofree char *after = value_text(json_number(item, "value"), unit);
    g_autofree char *speedup = speedup_with_interval(item);
    g_autofree char *over_cpu = speedup_text(json_number(item, "speedup_over_cpu"));
    markdown_row(text, name, before, after, speedup, json_text(item, "verdict"), over_cpu, NULL);
}

static const char *number_of(const Json *object, const char *key)
{
    return json_get(object, key) ? json_print(json_get(object, key)) : "";
}

static const char *outcome_text(const Json *attempt)
{
    switch (attempt_fate(attempt)) {
    case FATE_APPROVED:
        return "approved trade-off";
    case FATE_FAILED_REVIEW:
        return "failed review";
    case FATE_SET_ASIDE:
        return "built on a failed checkpoint";
    case FATE_AS_MEASURED:
    case FATE_TRADE_OFF:
    case FATE_MIXED:
        break;
    }
    return json_text(attempt, "outcome");
}

static void add_attempt(GString *text, const Json *attempt)
{
    g_autofree char *speedup = speedup_with_interval(attempt);
    g_autofree char *reason = first_line(json_text_or(attempt, "reason", ""), MAX_REASON);
    g_autofree char *lines =
        g_strdup_printf("+%" PRId64 " -%" PRId64, json_int(attempt, "lines_added"),
                        json_int(attempt, "lines_removed"));
    markdown_row(text, number_of(attempt, "number"), json_text(attempt, "message"), lines,
                 outcome_text(attempt), speedup, reason, NULL);
}

static void add_prediction(GString *text, const Json *attempt)
{
    g_autofree char *predicted = speedup_text(json_number(attempt, "prediction"));
    g_autofree char *measured = speedup_with_interval(attempt);
    markdown_row(text, number_of(attempt, "number"), json_text(attempt, "message"), predicted,
                 measured, outcome_text(attempt), NULL);
}

static void add_trade_off(GString *text, const Json *attempt)
{
    g_autofree char *speedup = speedup_with_interval(attempt);
    markdown_row(text, number_of(attempt, "number"), speedup,
                 json_text_or(json_get(attempt, "difference"), "reason", ""),
                 json_text(attempt, "trade_off"), json_flag(attempt, "approved") ? "yes" : "no",
                 NULL);
}

static void add_event(GString *text, const Json *event)
{
    g_autofree char *day = g_strndup(json_text(event, "time"), strlen("2026-01-02"));
    markdown_row(text, day, number_of(event, "attempt"),
                 json_text_or(event, "verdict", json_text(event, "kind")),
                 json_text_or(event, "author", ""), json_text(event, "text"), NULL);
}

static void add_section(GString *text, const char *title, const char *headings, const Json *items,
                        void (*add_row)(GString *, const Json *))
{
    g_string_append_printf(text, "\n## %s\n\n", title);
    if (json_length(items) == 0) {
        g_string_append(text, "None.\n");
        return;
    }
    markdown_head(text, headings);
    JSON_EACH (item, items) {
        add_row(text, item);
    }
}

GString *campaign_report_markdown(const Json *report)
{
    const char *attempts = ">Attempt|Change|Lines|Outcome|>Against the best before|Why";
    const char *events = "Date|>Attempt|What|By|Notes";
    GString *text = g_string_new(NULL);
    add_summary(text, report);
    add_section(text, "Baseline", "Case|>Measured|>Speed-up over the CPU",
                json_get(report, "baseline"), add_baseline_case);
    add_section(text, "Final", "Case|>Baseline|>Final|>Speed-up|Verdict|>Speed-up over the CPU",
                json_get(json_get(report, "final"), "cases"), add_final_case);
    add_section(text, "What helped", attempts, json_get(report, "helped"), add_attempt);
    add_section(text, "What did not", attempts, json_get(report, "did_not_help"), add_attempt);
    add_section(text, "Predictions", ">Attempt|Change|>Predicted|>Measured|Outcome",
                json_get(report, "predictions"), add_prediction);
    add_section(text, "Trade-offs", ">Attempt|>Speed-up|Difference|The case for it|Approved",
                json_get(report, "trade_offs"), add_trade_off);
    add_section(text, "Review", events, json_get(report, "reviews"), add_event);
    add_section(text, "Notes", events, json_get(report, "notes"), add_event);
    return text;
}
