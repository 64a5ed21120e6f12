#include "frontends/command/program.h"

#include "base/files.h"
#include "frontends/command/command_results.h"
#include "frontends/command/loaded_code.h"
#include "frontends/command/output_echo.h"
#include "frontends/command/shell.h"
#include "frontends/command/tracing.h"
#include "host/locks.h"
#include "host/reach.h"
#include "probe/spool.h"

#include <sys/stat.h>

enum { MAX_TRIES = 3, DEFAULT_SECONDS = 3600 };
enum { MAX_OUTPUT = 64 << 20, QUOTED_CHARACTERS = 2000 };

/* One execution of a step. */
typedef struct {
    CommandStep step;
    const Json *params; /* of its case; NULL for the build */
    char **argv;
    size_t max_stdout;
    OutputListener listener; /* if it is followed */
    bool is_probe;
} Launch;

void program_free(Program *program)
{
    g_clear_pointer(&program->gpu, command_gpu_free);
    json_object_put(program->command);
    json_object_put(program->cpu);
    g_free(program->directory);
    json_object_put(program->selection);
    g_clear_pointer(&program->cases, g_ptr_array_unref);
    g_hash_table_unref(program->case_of_series);
    g_free(program);
}

void program_run_clear(ProgramRun *run)
{
    g_clear_pointer(&run->results, g_ptr_array_unref);
    g_clear_pointer(&run->failure, g_free);
    g_clear_pointer(&run->traced, result_free);
}

bool program_is_copy(const Program *program)
{
    return program->origin && strcmp(program->origin, program->directory) != 0;
}

/* A search path that leads into the original would have every copy run the original's code. */
static char *redirect_paths(const Program *program, const char *value)
{
    g_auto(GStrv) paths = g_strsplit(value, ":", -1);
    for (char **path = paths; *path; path++) {
        if (path_is_under(*path, program->origin) &&
            !path_is_under(*path, program->workspace->files_directory)) {
            g_autofree char *in_copy =
                g_strconcat(program->directory, *path + strlen(program->origin), NULL);
            if (g_file_test(in_copy, G_FILE_TEST_EXISTS)) {
                g_free(*path);
                *path = g_steal_pointer(&in_copy);
            }
        }
    }
    return g_strjoinv(":", paths);
}

/* The build serves every case, so it gets nothing that depends on one. */
static bool depends_on_case(const Program *program, const char *assignment)
{
    const CommandCase *any = program->cases->pdata[0];
    g_autofree char *filled = axes_fill_text(assignment, any->params);
    return strcmp(filled, assignment) != 0;
}

static char **program_environment(const Program *program, const Launch *launch)
{
    char **environment = g_environ_setenv(child_environment(), "PWD", program->directory, true);
    JSON_EACH (assignment, json_get(program->command, "environment")) {
        if (!launch->params && depends_on_case(program, json_object_get_string(assignment))) {
            continue;
        }
        g_auto(GStrv) parts = g_strsplit(json_object_get_string(assignment), "=", 2);
        g_autoptr(GString) value = g_string_new(parts[1]);
        g_string_replace(value, "$PWD", program->directory, 0);
        g_autofree char *filled = axes_fill_text(value->str, launch->params);
        environment = g_environ_setenv(environment, parts[0], filled, true);
    }
    for (char **entry = environment; program_is_copy(program) && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        if (parts[0] && parts[1] && strcmp(parts[0], "HOME") != 0) {
            g_autofree char *value = redirect_paths(program, parts[1]);
            g_free(*entry);
            *entry = g_strconcat(parts[0], "=", value, NULL);
        }
    }
    if (launch->params) {
        environment = axes_export(environment, launch->params);
    }
    if (launch->is_probe) {
        environment = loaded_code_ask(environment);
    }
    return program->trace_directory ? tracing_environment(environment, program->trace_directory)
                                    : environment;
}

static char *last_words(const char *log)
{
    const glong length = g_utf8_strlen(log, -1);
    return g_utf8_substring(log, MAX(length - QUOTED_CHARACTERS, 0), length);
}

static void log_lines(void *workspace, const char *lines)
{
    workspace_log_output(workspace, lines);
}

static OutputListener plain_listener(const Program *program, bool is_followed)
{
    Workspace *workspace = program->workspace;
    return (OutputListener){is_followed && !workspace->omits_output ? log_lines : NULL, workspace};
}

/* Answers the child if it succeeded, with its output still in it; else sets a failure or an error.
 */
static Child *execute(Program *program, const Launch *launch, Failure **failure, GError **error)
{
    Workspace *workspace = program->workspace;
    g_auto(GStrv) environment = program_environment(program, launch);
    g_autofree char *warning = g_strconcat(program->trace_directory, SPOOL_ENDING_SUFFIX, NULL);
    const ChildSpec spec = {
        .argv = (const char *const *)launch->argv,
        .directory = program->directory,
        .environment = environment,
        .max_stdout = launch->max_stdout,
        .warning_path = warning,
        .listener = launch->listener,
    };
    const double seconds =
        isnan(workspace->settings->timeout) ? DEFAULT_SECONDS : workspace->settings->timeout;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Child) child = command_gpu_run(program->gpu, launch->step, &spec, seconds, &problem);
    if (g_error_matches(problem, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)) {
        *failure = failure_new(FAULT_COMMIT, STATUS_TIMEOUT,
                               "it did not finish within %g s, and was killed", seconds);
        return NULL;
    }
    if (problem && problem->domain == G_SPAWN_ERROR) {
        return fail_null(error, ERROR_INPUT, "%s", problem->message);
    }
    if (!propagate_if_set(error, &problem) || child_exit_code(child) == 0) {
        return g_steal_pointer(&child);
    }
    g_autofree char *log = child_take_log(child);
    g_autofree char *end = child_describe_exit(child);
    g_autofree char *words = last_words(log);
    if (!launch->listener.tell && !launch->is_probe) {
        workspace_log_output(workspace, log);
    }
    *failure = failure_new(FAULT_COMMIT, STATUS_CRASHED, "%s%s%s", end, *words ? ":\n" : "", words);
    return NULL;
}

static bool run_step(Program *program, CommandStep step, const Json *params, Failure **failure,
                     GError **error)
{
    const char *name = step == STEP_BUILD ? "build" : "test";
    g_autofree char *script = axes_fill_script(json_text(program->command, name), params);
    workspace_progress(program->workspace, "%s: %s", name, script);
    g_auto(GStrv) argv = shell_words(script);
    g_autofree Failure *cause = NULL;
    const Launch launch = {step, params, argv, .listener = plain_listener(program, true)};
    g_autoptr(Child) child = execute(program, &launch, &cause, error);
    if (cause) {
        *failure =
            failure_new(cause->fault, step == STEP_BUILD ? STATUS_BUILD_FAILED : STATUS_WRONG,
                        "the %s command: %s", name, cause->reason);
    }
    return child || cause;
}

bool program_build(Program *program, Failure **failure, GError **error)
{
    if (!json_text(program->command, "build")) {
        return true;
    }
    g_autoptr(Lock) lock = lock_for_building(program->workspace, error);
    return lock && run_step(program, STEP_BUILD, NULL, failure, error);
}

bool program_test(Program *program, const CommandCase *c, Failure **failure, GError **error)
{
    return !json_text(program->command, "test") ||
           run_step(program, STEP_TEST, c->params, failure, error);
}

void program_select(Program *program, const GPtrArray *results)
{
    if (!json_text(program->command, "select") || !results) {
        return;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GString) pattern = g_string_new("^(");
    EACH (const Result, result, results) {
        const char *name = json_text_or(result->detail, "selector", result->key->benchmark);
        if (g_hash_table_add(seen, (void *)name)) {
            g_autofree char *word = g_shell_quote(name);
            g_autofree char *literal = g_regex_escape_string(name, -1);
            g_string_append_printf(pattern, "%s%s", words->len ? "|" : "", literal);
            g_string_append_printf(words, "%s%s", words->len ? " " : "", word);
        }
    }
    g_autofree char *quoted = g_shell_quote(g_string_append(pattern, ")$")->str);
    program->selection = json_object_new_object();
    json_set_text(program->selection, "names", words->str);
    json_set_text(program->selection, "pattern", quoted);
}

/* As after `sh -c`. */
static bool is_script_word(const Json *argv, size_t index)
{
    bool has_shell = false;
    for (size_t i = 0; i + 1 < index; i++) {
        has_shell |= g_regex_match_simple("(^|/)(ba|da|z|k)?sh$",
                                          json_object_get_string(json_at(argv, i)), 0, 0);
    }
    return has_shell &&
           g_regex_match_simple("^-[a-z]*c[a-z]*$",
                                json_object_get_string(json_at(argv, index - 1)), 0, 0);
}

static char **run_words(const Program *program, const Json *params)
{
    const Json *argv = json_get(program->command, "argv");
    if (program->selection) {
        /* The axes come first, since a name may look like a placeholder. */
        g_autofree char *template = axes_fill_script(json_text(program->command, "select"), params);
        g_autofree char *script = axes_fill_text(template, program->selection);
        return shell_words(script);
    }
    if (json_length(argv) == 0) {
        g_autofree char *script = axes_fill_script(json_text(program->command, "run"), params);
        return shell_words(script);
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    JSON_EACH (word, argv) {
        const char *text = json_object_get_string(word);
        g_autofree char *filled = is_script_word(argv, word_index) ? axes_fill_script(text, params)
                                                                   : axes_fill_text(text, params);
        g_strv_builder_add(words, filled);
    }
    return g_strv_builder_end(words);
}

static GPtrArray *parse_result_file(Program *program, const char *path, double wall_time,
                                    GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail_null(error, ERROR_INPUT, "the command did not write %s", path);
    }
    g_autoptr(GBytes) contents = reach_read(path, error);
    if (!contents) {
        return NULL;
    }
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    return command_results_parse(program->command, text, &(ImportSource){.bytes = contents},
                                 wall_time, NULL, error);
}

static GPtrArray *collect(Program *program, Child *child, const char *result_path,
                          GString *result_lines, GError **error)
{
    const GString *bytes = child_stdout(child);
    if (!bytes && !result_path && !json_text_is(program->command, "results", "wall")) {
        return fail_null(error, ERROR_INPUT,
                         "the command printed over %d MiB; to time it as a whole, set its results "
                         "to wall",
                         MAX_OUTPUT >> 20);
    }
    g_autofree char *out = bytes ? g_utf8_make_valid(bytes->str, (gssize)bytes->len) : g_strdup("");
    g_autofree char *log = child_take_log(child);
    const double wall_time = command_gpu_wall_time(program->gpu, child);
    if (result_path) {
        return parse_result_file(program, result_path, wall_time, error);
    }
    g_autofree char *text = g_strjoin("\n", out, log, NULL);
    g_autoptr(GBytes) printed = g_bytes_new_static(out, strlen(out));
    return command_results_parse(program->command, text, &(ImportSource){.bytes = printed},
                                 wall_time, result_lines, error);
}

static bool run_traced(Program *program, const CommandCase *c, bool keeps_timeline, ProgramRun *run,
                       GError **error)
{
    g_autofree char *directory = make_unique_directory(program->workspace->work_directory, error);
    if (!directory) {
        return false;
    }
    g_auto(GStrv) argv = run_words(program, c->params);
    const Launch launch = {STEP_RUN, c->params, argv,
                           .listener = plain_listener(program, !c->has_run)};
    program->trace_directory = directory;
    g_autoptr(Child) child = execute(program, &launch, &run->failure, error);
    program->trace_directory = NULL;
    const double wall_time = child ? command_gpu_wall_time(program->gpu, child) : NAN;
    const bool is_read = (child || run->failure) &&
                         tracing_collect(program, directory, wall_time, keeps_timeline, run, error);
    remove_tree(directory);
    return is_read;
}

static bool run_and_collect(Program *program, const Launch *launch, GString *result_lines,
                            ProgramRun *run, GError **error)
{
    const char *result_file = json_text(program->command, "result_file");
    g_autofree char *result_path =
        result_file ? g_canonicalize_filename(result_file, program->directory) : NULL;
    struct stat before = {0};
    struct stat after = {0};
    const bool existed = result_path && stat(result_path, &before) == 0;
    g_autoptr(Child) child = execute(program, launch, &run->failure, error);
    if (!child) {
        return run->failure != NULL;
    }
    if (existed && stat(result_path, &after) == 0 && before.st_ino == after.st_ino &&
        memcmp(&before.st_mtim, &after.st_mtim, sizeof before.st_mtim) == 0) {
        return fail(error, ERROR_INPUT, "the command left %s as it was", result_path);
    }
    run->results = collect(program, child, result_path, result_lines, error);
    return run->results != NULL;
}

static bool run_untraced(Program *program, const CommandCase *c, ProgramRun *run, GError **error)
{
    g_auto(GStrv) argv = run_words(program, c->params);
    Launch launch = {STEP_RUN, c->params, argv, .max_stdout = MAX_OUTPUT};
    /* Repetitions would only say the same again, and are timed with nothing being written. */
    if (c->has_run || program->workspace->omits_output) {
        return run_and_collect(program, &launch, NULL, run, error);
    }
    OutputEcho *echo = output_echo_new(program->workspace, program->command);
    g_autoptr(GString) result_lines = g_string_new(NULL);
    launch.listener = output_echo_listener(echo);
    const bool has_run = run_and_collect(program, &launch, result_lines, run, error);
    output_echo_finish(echo, run->results ? result_lines->str : NULL);
    return has_run;
}

static bool complete_results(const Program *program, const CommandCase *c, const GPtrArray *results,
                             GError **error)
{
    const bool is_bounded =
        !json_flag(program->command, "unbounded") && !tracing_is_wanted(program->command);
    const Hardware hardware = command_gpu_hardware(program->gpu, program->command, program->cpu);
    EACH (Result, result, results) {
        command_gpu_describe(program->gpu, result);
        if (is_bounded) {
            physical_limits_check(result, &hardware);
        }
        if (!axes_label_result(result, c->params, error)) {
            return false;
        }
    }
    return true;
}

bool program_run(Program *program, CommandCase *c, bool keeps_timeline, ProgramRun *run,
                 GError **error)
{
    const int max_tries = program->workspace->settings->allows_busy ? 1 : MAX_TRIES;
    for (int tries = 1;; tries++) {
        const bool has_run = tracing_is_wanted(program->command)
                                 ? run_traced(program, c, keeps_timeline, run, error)
                                 : run_untraced(program, c, run, error);
        c->has_run = true;
        const char *disturbance = command_gpu_disturbance(program->gpu);
        if (!run->results || !disturbance || tries == max_tries) {
            return has_run && complete_results(program, c, run->results, error);
        }
        workspace_say(program->workspace, "running the command again: %s", disturbance);
        program_run_clear(run);
    }
}

char *program_probe(Program *program, const CommandCase *c, GError **error)
{
    g_auto(GStrv) words = run_words(program, c->params);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    /* Of stderr only the ends are kept. And what it has loaded counts, however it ends. */
    g_strv_builder_add_many(builder, "/bin/sh", "-c", "\"$@\" 2>&1; true", "sh", NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    const Launch launch = {STEP_RUN, c->params, argv, MAX_OUTPUT, .is_probe = true};
    g_autofree Failure *failure = NULL;
    g_autoptr(Child) child = execute(program, &launch, &failure, error);
    if (!child && !failure) {
        return NULL;
    }
    const GString *bytes = child ? child_stdout(child) : NULL;
    return bytes ? g_utf8_make_valid(bytes->str, (gssize)bytes->len) : g_strdup("");
}
