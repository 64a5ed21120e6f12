#include "frontends/command/command_front_end.h"

#include "base/files.h"
#include "frontends/command/command_cases.h"
#include "frontends/command/command_contents.h"
#include "frontends/command/command_spec.h"
#include "frontends/command/own_code.h"
#include "frontends/command/shared_data.h"
#include "host/devices.h"
#include "source/directory_snapshot.h"
#include "source/snapshot.h"

#include <stdio.h>

static bool recognises(const char *main_file)
{
    return main_file == NULL;
}

static char *accept_side(const Json *spec, GError **error)
{
    const char *directory = json_text(spec, "benchmark");
    if (json_get(spec, "build")) {
        return fail_null(error, ERROR_INPUT, "compiler options go with a file");
    }
    if (json_flag(spec, "counters") || json_flag(spec, "sanitize")) {
        return fail_null(error, ERROR_INPUT, "--counters and --sanitize are for a file's variants");
    }
    if (!directory) {
        const char *given = json_text(json_get(spec, "command"), "name");
        return given ? g_strdup(given)
                     : g_path_get_basename(json_text_or(spec, "origin", "command"));
    }
    g_autoptr(Json) command = command_spec_read(directory, json_get(spec, "command"), error);
    const char *name = json_text(command, "name");
    return command && !name ? g_path_get_basename(directory) : g_strdup(name);
}

static Json *snapshot(const char *path, const Json *spec, const char *data_directory,
                      GError **error)
{
    g_autoptr(Json) command = command_spec_read(path, json_get(spec, "command"), error);
    return command ? snapshot_directory(path, command, NULL, data_directory, error) : NULL;
}

static char *default_name(const SideRequest *request)
{
    if (request->name) {
        return g_strdup(request->name);
    }
    const char *path = request->origin ? request->origin : request->path;
    return g_path_get_basename(path ? path : "command");
}

static bool describe_environment(const Side *side, GError **error)
{
    const Program *program = side->state;
    Json *environment = side->report->environment;
    g_autofree char *shared = shared_data_fingerprint(program, error);
    if (!shared) {
        return false;
    }
    Json *argv = json_get(program->command, "argv");
    json_set_text(environment, "command",
                  json_length(argv) ? json_print(argv) : json_text(program->command, "run"));
    /* Under method version 1 it could use a GPU, whatever its device. */
    if (command_gpu_hides_gpus(program->gpu)) {
        json_set_int(environment, "method_version", 2);
    }
    if (*shared) {
        json_set_text(environment, "shared_data", shared);
    }
    return !side->request->shared_data || strcmp(side->request->shared_data, shared) == 0 ||
           fail(error, ERROR_INPUT,
                "the shared data is no longer the baseline's: restore it, or start a new campaign");
}

static bool open_program(Side *side, const char *directory, GError **error)
{
    const SideRequest *request = side->request;
    Program *program = g_new(Program, 1);
    side->state = program;
    *program = (Program){
        .workspace = side->workspace,
        .command = command_spec_read(directory, request->command, error),
        .directory = g_strdup(directory),
        .origin = request->ref ? request->path : request->origin,
        .cpu = devices_find("cpu", NULL),
        .case_of_series = g_hash_table_new_full(series_key_hash, series_key_equal, g_free, NULL),
    };
    if (!program->command) {
        return false;
    }
    if (!json_text(program->command, "name")) {
        g_autofree char *name = default_name(request);
        json_set_text(program->command, "name", name);
    }
    program_select(program, side->whole->only);
    program->gpu = command_gpu_new(side->workspace, program->command, error);
    return program->gpu && command_cases_choose(side, error) && shared_data_link(program, error) &&
           describe_environment(side, error);
}

/* An attempt's build could otherwise rewrite the tests that are to judge it. */
static bool restore_protected(const SideRequest *request, const char *directory, GError **error)
{
    json_object_object_foreach (json_get(request->snapshot, "files"), name, file) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        if (paths_cover(request->editable, name) || snapshot_is_on_disk(file, path)) {
            continue;
        }
        /* The build may have put a link where a directory was. */
        if (!reach_check(parent, ACCESS_WRITE, error) ||
            !snapshot_write_file(directory, name, file, error)) {
            return false;
        }
    }
    return true;
}

/* NULL unless it is a copy that is compared or starts a campaign. A watch has no original. */
static OwnCode *watch_own_code(const Side *side)
{
    const SideRequest *request = side->request;
    const bool is_copy = request->snapshot || request->ref;
    const bool is_compared = side->whole->goal == GOAL_COMPARE && !side->whole->only;
    const bool is_of_campaign = request->editable && request->keep_in;
    return is_copy && (is_compared || is_of_campaign)
               ? own_code_watch(side->state, request->editable)
               : NULL;
}

static bool run_build(Side *side, GError **error)
{
    Program *program = side->state;
    g_autoptr(OwnCode) own = json_text(program->command, "build") ? watch_own_code(side) : NULL;
    if (!program_build(program, &side->report->failure, error)) {
        return false;
    }
    if (!own || side->report->failure) {
        return true;
    }
    side->report->reads_editable = own_code_saw_editable(own);
    return own_code_check_build(own, side->request->label, error);
}

static bool build(Side *side, const char *directory, GError **error)
{
    const SideRequest *request = side->request;
    if (!open_program(side, directory, error) || !run_build(side, error) ||
        (request->editable && !restore_protected(request, directory, error))) {
        return false;
    }
    g_autofree char *files = side->report->failure ? NULL : command_contents_survey(side);
    command_contents_set(side, files);
    return true;
}

static bool load(Side *side, GError **error)
{
    const bool is_open = open_program(side, side->request->kept.path, error);
    Program *program = side->state;
    program->known_check = json_text(side->request->kept.build, "check");
    if (is_open) {
        command_contents_set(side, json_text(side->request->kept.build, "files"));
    }
    /* A build may hold its own path, as a checkout of git's does, and would use what lies there. */
    const bool may_remember = json_text(program->command, "build") || side->request->ref;
    return is_open && !(side->request->kept.has_moved && may_remember);
}

static bool has_variant_for(const Side *side, bool gpu)
{
    return gpu == workspace_is_on_gpu(side->workspace);
}

/* Removes what the build left beside the source and its artifacts. */
static void prune(const Side *side, const char *prefix)
{
    const Program *program = side->state;
    g_autofree char *directory = g_build_filename(program->directory, prefix, NULL);
    g_auto(GStrv) base_names = list_directory(directory, NULL);
    for (char **base_name = base_names; base_name && *base_name; base_name++) {
        g_autofree char *name = g_build_filename(prefix, *base_name, NULL);
        g_autofree char *path = g_build_filename(program->directory, name, NULL);
        if (json_get(json_get(side->request->snapshot, "files"), name) ||
            paths_cover(json_get(program->command, "artifacts"), name) ||
            paths_cover(json_get(program->command, "shared"), name)) {
            continue;
        }
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            prune(side, name);
        }
        (void)remove(path); /* a directory stays if something in it has */
    }
}

static bool list(Side *side, const Round *round, GError **error)
{
    const Program *program = side->state;
    const SideRequest *request = side->request;
    if (!command_cases_test(side, error)) {
        return false;
    }
    /* Before any run, so that artifacts that do not suffice are found out at once. */
    if (request->keep_in && request->snapshot &&
        json_length(json_get(program->command, "artifacts")) > 0) {
        prune(side, "");
    }
    if (side->report->failure) {
        return true;
    }
    g_autoptr(OwnCode) own = watch_own_code(side);
    if (!command_cases_list(side, round, error)) {
        return false;
    }
    if (!own || side->report->failure) {
        return true;
    }
    side->report->reads_editable |= own_code_saw_editable(own);
    return own_code_check_runs(own, request->label, error);
}

static void close_side(Side *side)
{
    static const char *const kept[] = {"name", "artifacts", "shared", "result_file"};
    Program *program = side->state;
    SideReport *report = side->report;
    if (!program) {
        return;
    }
    json_set_text(report->build, "check", command_cases_check(side));
    json_copy(report->build, report->environment, "shared_data");
    Json *command = json_add_object(report->build, "command");
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++) {
        json_copy(command, program->command, kept[i]);
    }
    if (program->gpu && command_gpu_is_unused(program->gpu)) {
        report->device = json_object_get(program->cpu);
    }
    program_free(g_steal_pointer(&side->state));
}

const FrontEnd command_front_end = {
    .name = "a command",
    .options = "command",
    .finds_its_device = true,
    .reading_rounds = 3,
    .min_rounds = {[PRECISION_REPORT] = 12},
    .recognises = recognises,
    .accept = accept_side,
    .snapshot = snapshot,
    .build = build,
    .load = load,
    .has_variant_for = has_variant_for,
    .list = list,
    .run_round = command_cases_run,
    .close = close_side,
};
