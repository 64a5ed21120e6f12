#include "frontends/command/program.h"

#include "base/files.h"
#include "frontends/command/command_results.h"
#include "frontends/command/shell.h"
#include "frontends/command/tracing.h"
#include "host/locks.h"
#include "host/reach.h"
#include "probe/spool.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TRIES = 3, DEFAULT_SECONDS = 3600 };
enum { MAX_OUTPUT = 64 << 20, MAX_HASHED_FILE = 64 << 20, QUOTED_CHARACTERS = 2000 };

void program_free(Program *program)
{
    g_clear_pointer(&program->gpu, command_gpu_free);
    json_object_put(program->command);
    g_free(program->directory);
    g_free(program->selected);
    g_free(program);
}

void program_run_clear(ProgramRun *run)
{
    g_clear_pointer(&run->results, g_ptr_array_unref);
    g_clear_pointer(&run->failure, g_free);
    g_clear_pointer(&run->traced, result_free);
}

static bool is_copy(const Program *program)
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

static char **program_environment(const Program *program)
{
    char **environment = g_environ_setenv(child_environment(), "PWD", program->directory, true);
    JSON_EACH (assignment, json_get(program->command, "environment")) {
        g_auto(GStrv) parts = g_strsplit(json_object_get_string(assignment), "=", 2);
        g_autoptr(GString) value = g_string_new(parts[1]);
        g_string_replace(value, "$PWD", program->directory, 0);
        environment = g_environ_setenv(environment, parts[0], value->str, true);
    }
    for (char **entry = environment; is_copy(program) && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        if (parts[0] && parts[1] && strcmp(parts[0], "HOME") != 0) {
            g_autofree char *value = redirect_paths(program, parts[1]);
            g_free(*entry);
            *entry = g_strconcat(parts[0], "=", value, NULL);
        }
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

/* Answers the child if it succeeded, with its output still in it; else sets a failure or an error.
 */
static Child *execute(Program *program, CommandStep step, char **argv, size_t max_stdout,
                      Failure **failure, GError **error)
{
    Workspace *workspace = program->workspace;
    /* Repetitions would only say the same again, and are timed with nothing being written. */
    const bool is_followed = (step != STEP_RUN || !program->has_run) && !workspace->omits_output;
    program->has_run |= step == STEP_RUN;
    g_auto(GStrv) environment = program_environment(program);
    g_autofree char *warning = g_strconcat(program->trace_directory, SPOOL_ENDING_SUFFIX, NULL);
    const ChildSpec spec = {
        .argv = (const char *const *)argv,
        .directory = program->directory,
        .environment = environment,
        .max_stdout = max_stdout,
        .warning_path = warning,
        .listener = {is_followed ? log_lines : NULL, workspace},
    };
    const double seconds =
        isnan(workspace->settings->timeout) ? DEFAULT_SECONDS : workspace->settings->timeout;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Child) child = command_gpu_run(program->gpu, step, &spec, seconds, &problem);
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
    if (!is_followed) {
        workspace_log_output(workspace, log);
    }
    *failure = failure_new(FAULT_COMMIT, STATUS_CRASHED, "%s%s%s", end, *words ? ":\n" : "", words);
    return NULL;
}

static bool run_step(Program *program, CommandStep step, Failure **failure, GError **error)
{
    const char *name = step == STEP_BUILD ? "build" : "test";
    const char *script = json_text(program->command, name);
    workspace_progress(program->workspace, "%s: %s", name, script);
    g_auto(GStrv) argv = shell_words(script);
    g_autofree Failure *cause = NULL;
    g_autoptr(Child) child = execute(program, step, argv, 0, &cause, error);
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
    return lock && run_step(program, STEP_BUILD, failure, error);
}

bool program_test(Program *program, Failure **failure, GError **error)
{
    return !json_text(program->command, "test") || run_step(program, STEP_TEST, failure, error);
}

static gboolean fill_placeholder(const GMatchInfo *match, GString *result, void *values)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(result, json_text(values, name));
    return false;
}

void program_select(Program *program, const GPtrArray *results)
{
    const char *template = json_text(program->command, "select");
    if (!template || !results) {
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
    g_autoptr(Json) values = json_object_new_object();
    json_set_text(values, "names", words->str);
    json_set_text(values, "pattern", quoted);
    g_autoptr(GRegex) placeholder = g_regex_new("\\{(names|pattern)\\}", 0, 0, NULL);
    program->selected =
        g_regex_replace_eval(placeholder, template, -1, 0, 0, fill_placeholder, values, NULL);
}

static char **run_words(const Program *program)
{
    const Json *argv = json_get(program->command, "argv");
    if (program->selected || json_length(argv) == 0) {
        return shell_words(program->selected ? program->selected
                                             : json_text(program->command, "run"));
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    JSON_EACH (word, argv) {
        g_strv_builder_add(words, json_object_get_string(word));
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
                                 wall_time, error);
}

static GPtrArray *collect(Program *program, Child *child, const char *result_path, GError **error)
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
                                 wall_time, error);
}

static bool run_traced(Program *program, bool keeps_timeline, ProgramRun *run, GError **error)
{
    g_autofree char *directory = make_unique_directory(program->workspace->work_directory, error);
    if (!directory) {
        return false;
    }
    g_auto(GStrv) argv = run_words(program);
    program->trace_directory = directory;
    g_autoptr(Child) child = execute(program, STEP_RUN, argv, 0, &run->failure, error);
    program->trace_directory = NULL;
    const double wall_time = child ? command_gpu_wall_time(program->gpu, child) : NAN;
    const bool is_read = (child || run->failure) &&
                         tracing_collect(program, directory, wall_time, keeps_timeline, run, error);
    remove_tree(directory);
    return is_read;
}

static bool run_untraced(Program *program, ProgramRun *run, GError **error)
{
    const char *result_file = json_text(program->command, "result_file");
    g_autofree char *result_path =
        result_file ? g_canonicalize_filename(result_file, program->directory) : NULL;
    struct stat before = {0};
    struct stat after = {0};
    const bool existed = result_path && stat(result_path, &before) == 0;
    g_auto(GStrv) argv = run_words(program);
    g_autoptr(Child) child = execute(program, STEP_RUN, argv, MAX_OUTPUT, &run->failure, error);
    if (!child) {
        return run->failure != NULL;
    }
    if (existed && stat(result_path, &after) == 0 && before.st_ino == after.st_ino &&
        memcmp(&before.st_mtim, &after.st_mtim, sizeof before.st_mtim) == 0) {
        return fail(error, ERROR_INPUT, "the command left %s as it was", result_path);
    }
    run->results = collect(program, child, result_path, error);
    return run->results != NULL;
}

bool program_run(Program *program, bool keeps_timeline, ProgramRun *run, GError **error)
{
    const int max_tries = program->workspace->settings->allows_busy ? 1 : MAX_TRIES;
    for (int tries = 1;; tries++) {
        const bool has_run = tracing_is_wanted(program->command)
                                 ? run_traced(program, keeps_timeline, run, error)
                                 : run_untraced(program, run, error);
        const char *disturbance = command_gpu_disturbance(program->gpu);
        if (!run->results || !disturbance || tries == max_tries) {
            EACH (Result, result, run->results) {
                command_gpu_describe(program->gpu, result);
            }
            return has_run;
        }
        workspace_say(program->workspace, "running the command again: %s", disturbance);
        program_run_clear(run);
    }
}

bool program_link_shared(const Program *program, GError **error)
{
    JSON_EACH (shared, is_copy(program) ? json_get(program->command, "shared") : NULL) {
        const char *name = json_object_get_string(shared);
        g_autofree char *target = g_build_filename(program->origin, name, NULL);
        g_autofree char *link = g_build_filename(program->directory, name, NULL);
        g_autofree char *parent = g_path_get_dirname(link);
        if (g_path_is_absolute(name) || g_file_test(link, G_FILE_TEST_EXISTS)) {
            continue;
        }
        if (!reach_check(parent, ACCESS_WRITE, error) || !make_directory(parent, error)) {
            return false;
        }
        if (symlink(target, link) != 0 && errno != EEXIST) {
            return fail(error, ERROR_FAILED, "cannot link %s: %s", link, g_strerror(errno));
        }
    }
    return true;
}

/* A large file is known by its size and time: hashing a data set would outlast the benchmark. */
static bool fingerprint(GChecksum *checksum, const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail(error, ERROR_INPUT, "the shared data %s cannot be read: %s", path,
                    g_strerror(errno));
    }
    if (!S_ISDIR(status.st_mode)) {
        const bool is_small = S_ISREG(status.st_mode) && status.st_size <= MAX_HASHED_FILE;
        g_autofree char *mark = is_small ? reach_hash(path, error)
                                         : g_strdup_printf("%jd %jd", (intmax_t)status.st_size,
                                                           (intmax_t)status.st_mtime);
        checksum_add(checksum, mark);
        return mark != NULL;
    }
    g_auto(GStrv) names = list_directory(path, error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *inner = g_build_filename(path, *name, NULL);
        checksum_add(checksum, *name);
        if (!fingerprint(checksum, inner, error)) {
            return false;
        }
    }
    return names != NULL;
}

char *program_fingerprint_shared(const Program *program, GError **error)
{
    const Json *list = json_get(program->command, "shared");
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    JSON_EACH (shared, list) {
        g_autofree char *path =
            g_canonicalize_filename(json_object_get_string(shared), program->directory);
        if (!fingerprint(checksum, path, error)) {
            return NULL;
        }
    }
    return g_strdup(json_length(list) ? g_checksum_get_string(checksum) : "");
}
