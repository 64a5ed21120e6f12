#include "frontends/command/program.h"

#include "base/files.h"
#include "frontends/command/command_results.h"
#include "frontends/command/tracing.h"
#include "host/locks.h"
#include "host/worker.h"
#include "probe/spool.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_TRIES = 3 };
enum { MAX_OUTPUT = 64 << 20, MAX_HASHED_FILE = 64 << 20, QUOTED_CHARACTERS = 2000 };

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
            !path_is_under(*path, program->job->files_directory)) {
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

/* On success the child is handed over, with its output still in it. */
static Json *execute(const Program *program, CommandStep step, const char *const *argv,
                     size_t max_stdout, Child **finished, GError **error)
{
    Job *job = program->job;
    g_auto(GStrv) environment = program_environment(program);
    g_autofree char *warning = g_strconcat(program->trace_directory, SPOOL_ENDING_SUFFIX, NULL);
    const ChildSpec spec = {
        .argv = argv,
        .directory = program->directory,
        .environment = environment,
        .max_stdout = max_stdout,
        .warning_path = warning,
    };
    const double seconds = json_number_or(job->request, "timeout", 3600);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Child) child = command_gpu_run(program->gpu, step, &spec, seconds, &failure);
    if (g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT)) {
        return reply_new("timeout", "it did not finish within %g s, and was killed", seconds);
    }
    if (!child && failure->domain == G_SPAWN_ERROR) {
        return fail_null(error, ERROR_INPUT, "%s", failure->message);
    }
    if (!child) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    if (child_exit_code(child) == 0) {
        *finished = g_steal_pointer(&child);
        return reply_new("ok", "%s", "");
    }
    g_autofree char *log = child_take_log(child);
    g_autofree char *end = child_describe_exit(child);
    g_autofree char *words = last_words(log);
    job_log_output(job, log);
    return reply_new("crashed", "%s%s%s", end, *words ? ":\n" : "", words);
}

static Json *run_step(const Program *program, CommandStep step, GError **error)
{
    const char *name = step == STEP_BUILD ? "build" : "test";
    const char *script = json_text(program->command, name);
    if (!script) {
        return reply_new("ok", "%s", "");
    }
    job_progress(program->job, "%s: %s", name, script);
    g_autoptr(Child) child = NULL;
    const char *const argv[] = {"/bin/sh", "-c", script, NULL};
    Json *outcome = execute(program, step, argv, 0, &child, error);
    if (outcome && !child) {
        json_set_text(outcome, "status", step == STEP_BUILD ? "build-failed" : "wrong");
        reply_prefix(outcome, "the %s command: ", name);
    }
    return outcome;
}

Json *program_build(Program *program, GError **error)
{
    const bool has_build = json_text(program->command, "build") != NULL;
    g_autoptr(Lock) lock = has_build ? lock_for_building(program->job, error) : NULL;
    return lock || !has_build ? run_step(program, STEP_BUILD, error) : NULL;
}

Json *program_test(Program *program, GError **error)
{
    return run_step(program, STEP_TEST, error);
}

static gboolean fill_placeholder(const GMatchInfo *match, GString *result, void *values)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(result, json_text(values, name));
    return false;
}

void program_select(Program *program, const Json *cases)
{
    const char *template = json_text(program->command, "select");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GString) pattern = g_string_new("^(");
    JSON_EACH (c, template ? cases : NULL) {
        const char *name = json_text_or(c, "selector", json_text(c, "benchmark"));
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
    g_free(program->selected);
    program->selected = template ? g_regex_replace_eval(placeholder, template, -1, 0, 0,
                                                        fill_placeholder, values, NULL)
                                 : NULL;
}

static char **run_words(const Program *program)
{
    const Json *command = program->command;
    if (program->selected) {
        return g_strdupv((char *[]){"/bin/sh", "-c", program->selected, NULL});
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    JSON_EACH (word, json_get(command, "argv")) {
        g_strv_builder_add(words, json_object_get_string(word));
    }
    if (json_length(json_get(command, "argv")) == 0) {
        g_strv_builder_add_many(words, "/bin/sh", "-c", json_text(command, "run"), NULL);
    }
    return g_strv_builder_end(words);
}

static char *read_results(const char *path, const char *out, const char *log, GError **error)
{
    if (!path) {
        return g_strjoin("\n", out, log, NULL);
    }
    g_autofree char *contents = NULL;
    gsize size = 0;
    return g_file_get_contents(path, &contents, &size, NULL)
               ? g_utf8_make_valid(contents, (gssize)size)
               : fail_null(error, ERROR_INPUT, "the command did not write %s", path);
}

static Json *collect(Program *program, Child *child, const char *result_path, GError **error)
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
    if (!program->has_run) {
        g_autofree char *shown = last_words(g_strchomp(out));
        job_log_output(program->job, shown);
        job_log_output(program->job, log);
        program->has_run = true;
    }
    g_autofree char *text = read_results(result_path, out, log, error);
    g_autoptr(GBytes) printed = g_bytes_new_static(out, strlen(out));
    const ImportSource source = {result_path, printed};
    return text ? command_results_parse(program->command, text, &source,
                                        command_gpu_wall_time(program->gpu, child), error)
                : NULL;
}

static Json *run_traced(Program *program, GError **error)
{
    g_autofree char *directory = make_unique_directory(program->job->work_directory, error);
    g_auto(GStrv) argv = run_words(program);
    g_autoptr(Child) child = NULL;
    program->trace_directory = directory;
    g_autoptr(Json) outcome =
        directory ? execute(program, STEP_RUN, (const char *const *)argv, 0, &child, error) : NULL;
    program->trace_directory = NULL;
    if (child && !program->has_run) {
        g_autofree char *log = child_take_log(child);
        job_log_output(program->job, log);
        program->has_run = true;
    }
    const bool is_read =
        outcome &&
        tracing_collect(program, directory,
                        child ? command_gpu_wall_time(program->gpu, child) : NAN, outcome, error);
    if (directory) {
        remove_tree(directory);
    }
    return is_read ? g_steal_pointer(&outcome) : NULL;
}

static Json *run_untraced(Program *program, GError **error)
{
    const char *result_file = json_text(program->command, "result_file");
    g_autofree char *result_path =
        result_file ? g_canonicalize_filename(result_file, program->directory) : NULL;
    struct stat before = {0};
    struct stat after = {0};
    const bool existed = result_path && stat(result_path, &before) == 0;

    g_auto(GStrv) argv = run_words(program);
    g_autoptr(Child) child = NULL;
    g_autoptr(Json) outcome =
        execute(program, STEP_RUN, (const char *const *)argv, MAX_OUTPUT, &child, error);
    if (!child) {
        return g_steal_pointer(&outcome);
    }
    if (existed && stat(result_path, &after) == 0 && before.st_ino == after.st_ino &&
        memcmp(&before.st_mtim, &after.st_mtim, sizeof before.st_mtim) == 0) {
        return fail_null(error, ERROR_INPUT, "the command left %s as it was", result_path);
    }
    Json *entries = collect(program, child, result_path, error);
    json_set(outcome, "entries", entries);
    return entries ? g_steal_pointer(&outcome) : NULL;
}

Json *program_run(Program *program, GError **error)
{
    const int max_tries = json_flag(program->job->request, "allow_busy") ? 1 : MAX_TRIES;
    const bool keeps_timeline = program->keeps_timeline;
    for (int tries = 1;; tries++) {
        program->keeps_timeline = keeps_timeline;
        g_autoptr(Json) outcome = tracing_is_wanted(program->command)
                                      ? run_traced(program, error)
                                      : run_untraced(program, error);
        const char *disturbance = command_gpu_disturbance(program->gpu);
        if (!reply_is(outcome, "ok") || !disturbance || tries == max_tries) {
            JSON_EACH (entry, json_get(outcome, "entries")) {
                command_gpu_describe(program->gpu, entry);
            }
            return g_steal_pointer(&outcome);
        }
        job_say(program->job, "running the command again: %s", disturbance);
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
        if (!make_directory(parent, error)) {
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
        g_autofree char *mark = is_small ? hash_file(path, error)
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
