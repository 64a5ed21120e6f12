#include "campaign/campaign_report.h"
#include "cli/campaign.h"
#include "cli/requests.h"

#include <stdio.h>

static const Option report_options[] = {
    {"output", 'o', OPTION_TEXT, "output", "STEM", "Also write STEM.md and STEM.json"},
    {"max-time", 0, OPTION_NUMBER, "job.max_time", "S", "Seconds for the final comparison"},
    {0},
};

static bool write_files(Json *report, const char *output, GError **error)
{
    const char *dot = strrchr(output, '.');
    const bool has_extension = g_strcmp0(dot, ".md") == 0 || g_strcmp0(dot, ".json") == 0;
    g_autofree char *stem =
        g_strndup(output, has_extension ? (gsize)(dot - output) : strlen(output));
    g_autofree char *markdown_path = g_strconcat(stem, ".md", NULL);
    g_autofree char *json_path = g_strconcat(stem, ".json", NULL);
    g_autoptr(GString) markdown = campaign_report_markdown(report);
    return g_file_set_contents(markdown_path, markdown->str, -1, error) &&
           g_file_set_contents(json_path, json_print(report), -1, error);
}

static bool report(Invocation *invocation, GError **error)
{
    g_autoptr(Json) campaign = campaign_choose(invocation, NULL, error);
    g_autoptr(Json) request = request_new(invocation, "opt-report", error);
    json_set_text(request, "campaign", json_text(campaign, "name"));
    invocation->output = campaign ? request_await(invocation, request, error) : NULL;
    const char *output = json_text(invocation->options, "output");
    return invocation->output && (!output || write_files(invocation->output, output, error));
}

static void print_report(Json *output)
{
    g_autoptr(GString) markdown = campaign_report_markdown(output);
    fputs(markdown->str, stdout);
}

const Command opt_report_command = {
    .name = "opt report",
    .arguments = "",
    .summary = "Measure the best against the baseline, and write the campaign up",
    .examples = "  warptrend opt report -o report",
    .options = {report_options, campaign_options},
    .run = report,
    .print = print_report,
};
