#include "frontends/harness/examine.h"

#include "host/reach.h"
#include "host/toolchain.h"
#include "trace/findings.h"

static void add_note(Result *result, const char *prefix, const char *text)
{
    g_autofree char *note = g_strconcat(prefix, ": ", text, NULL);
    result_add_note(result, note);
}

/* CUPTI's tracing is left off: neither its profiler nor the sanitizer shares it. */
static Json *run_pass(const Tester *timed, const Tested *tested, const Json *prepared,
                      const char *const *wrapper)
{
    g_autoptr(Json) environment = json_object_new_object();
    g_auto(Tester) tester = {
        .workspace = timed->workspace,
        .judge = timed->judge,
        .loader = timed->loader,
        .rebuilt = timed->rebuilt,
        .timeout = timed->timeout,
        .gpus = timed->gpus,
        .environment = environment,
        .allowance = timed->allowance,
        .difference = timed->difference,
        .is_examining = true,
        .wrapper = wrapper,
    };
    return tester_try_once(&tester, tested, prepared);
}

static void add_counters(const Tester *tester, const Tested *tested, const Json *prepared,
                         Result *result)
{
    g_autoptr(Json) outcome = run_pass(tester, tested, prepared, NULL);
    json_set(result->detail, "counters", json_object_get(json_get(outcome, "counters")));
    if (!json_get(outcome, "counters")) {
        add_note(result, "counters not measured",
                 json_text_or(outcome, "problem", json_text_or(outcome, "reason", "")));
    }
}

static char *find_sanitizer(void)
{
    g_autoptr(GPtrArray) nvcc = toolchain_command(LANGUAGE_CUDA, NULL);
    g_autofree char *directory = nvcc ? g_path_get_dirname(nvcc->pdata[0]) : g_strdup("/");
    g_autofree char *beside = g_build_filename(directory, "compute-sanitizer", NULL);
    char *found = g_find_program_in_path("compute-sanitizer");
    return found ? found : g_find_program_in_path(beside);
}

static char *find_line(const char *log, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, log, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void set_unsanitized(Result *result, const char *why)
{
    json_set_text(result->detail, "sanitizer", "unavailable");
    add_note(result, "not sanitized", why);
}

static void read_sanitizer_log(const char *tool, const char *log, const Json *outcome,
                               Result *result)
{
    g_autofree char *errors =
        find_line(log, "(?:ERROR SUMMARY: |RACECHECK SUMMARY: .*\\()(\\d+) error");
    g_autofree char *first = find_line(log, "^=+ +(?!COMPUTE-SANITIZER)(\\S.*)$");
    /* The summary counts the tool's own failures as errors too. */
    g_autofree char *own_failure =
        find_line(log, "^=+ +(.*(?:not supported|Internal Sanitizer|[Ff]ailed to initialize|"
                       "unable to initialize).*)$");
    g_autofree char *finding = find_line(log, "^=+ +((?:Invalid __|Error: Race reported).*)$");
    const bool has_errors = errors && strcmp(errors, "0") != 0;
    if (own_failure && !finding) {
        set_unsanitized(result, own_failure);
    } else if (has_errors && !reply_is(outcome, REPLY_NO_DEVICE)) {
        json_set_text(result->detail, "sanitizer", "failed");
        json_set_text(result->detail, "check", "failed");
        const char *quoted = finding ? finding : first;
        g_autofree char *reason =
            g_strdup_printf("%s found %s errors: %.300s", tool, errors, quoted ? quoted : "");
        g_autofree char *valid = g_utf8_make_valid(reason, -1);
        result_set_status(result, STATUS_WRONG, valid);
    } else if (errors && reply_is(outcome, REPLY_OK)) {
        json_set_text(result->detail, "sanitizer", "passed");
    } else {
        set_unsanitized(result,
                        json_text_or(outcome, "reason", "compute-sanitizer gave no summary"));
    }
}

static void sanitize(const Tester *tester, const Tested *tested, const Json *prepared,
                     Result *result)
{
    g_autofree char *program = find_sanitizer();
    if (!program) {
        set_unsanitized(result, "compute-sanitizer is not installed");
        return;
    }
    for (const char *const *tool = (const char *const[]){"memcheck", "racecheck", NULL}; *tool;
         tool++) {
        g_autofree char *name = g_uuid_string_random();
        g_autofree char *path = g_build_filename(tester->workspace->work_directory, name, NULL);
        /* The harness reports a variant's failed calls, and itself asks for what MIG refuses. */
        const char *const wrapper[] = {program, "--tool",     *tool, "--report-api-errors",
                                       "no",    "--log-file", path,  NULL};
        g_autoptr(Json) outcome = run_pass(tester, tested, prepared, wrapper);
        g_autofree char *log = reach_read_text(path, NULL);
        read_sanitizer_log(*tool, log ? log : "", outcome, result);
        if (!json_text_is(result->detail, "sanitizer", "passed")) {
            return;
        }
    }
}

void examine_result(const Tester *tester, const Tested *tested, const Json *prepared,
                    Result *result)
{
    const Workspace *workspace = tester->workspace;
    if (workspace->settings->reads_counters && result->samples->len > 0) {
        add_counters(tester, tested, prepared, result);
    }
    if (workspace->settings->sanitizes) {
        sanitize(tester, tested, prepared, result);
    }
    g_autoptr(Json) facts = json_object_new_object();
    json_copy(facts, result->detail, "kernels");
    json_copy(facts, result->detail, "counters");
    json_copy(facts, workspace->device, "limits");
    json_set(result->detail, "findings", findings_from(facts));
}
