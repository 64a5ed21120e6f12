#include "frontends/python/python_front_end.h"

#include "base/files.h"
#include "frontends/fingerprint/survey.h"
#include "frontends/harness/harnessed.h"
#include "frontends/python/interpreter.h"
#include "host/devices.h"
#include "host/locks.h"
#include "source/python_sources.h"
#include "source/snapshot.h"
#include "source/suite.h"
#include "source/tuned_line.h"

#define EXTENSION ".py"

/* A first call may compile and autotune. */
static const double call_seconds = 300;

typedef struct {
    Interpreter *interpreter;
    Json *variables; /* that libraries must see when they are imported */
} Script;

static bool recognises(const char *main_file)
{
    return main_file && g_str_has_suffix(main_file, EXTENSION);
}

static char *accept_side(const Json *spec, GError **error)
{
    const char *benchmark = json_text(spec, "benchmark");
    if (json_get(spec, "command") || json_get(spec, "build")) {
        return fail_null(error, ERROR_INPUT,
                         "a Python file takes neither a command nor compiler options");
    }
    /* A file need not exist in the working tree to be in a revision. */
    if (json_text(spec, "ref")) {
        return g_path_get_basename(benchmark);
    }
    g_autofree char *path = benchmark ? suite_find(benchmark, error)
                                      : g_strdup(json_text(json_get(spec, "source"), "main"));
    if (!path) {
        return NULL;
    }
    path[strlen(path) - strlen(EXTENSION)] = '\0';
    return g_path_get_basename(path);
}

static Json *snapshot(const char *path, G_GNUC_UNUSED const Json *spec,
                      G_GNUC_UNUSED const char *data_directory, GError **error)
{
    g_autoptr(PythonSources) sources = python_sources_find(path, NULL, error);
    return sources ? snapshot_files(path, sources->paths, sources->top, error) : NULL;
}

static Worker *start_worker(const Loader *loader, const WorkerSpec *spec, GError **error)
{
    const Script *script = loader->owner;
    WorkerSpec whole = *spec;
    whole.variables = script->variables;
    return interpreter_start_worker(script->interpreter, &whole, error);
}

static void hear(const Loader *loader, const Json *reply)
{
    const Script *script = loader->owner;
    interpreter_preload(script->interpreter, json_get(reply, "libraries"));
}

static Loader *loader_of(const Side *side)
{
    return &((Harnessed *)side->state)->loader;
}

static Json *catalog_of(const Side *side)
{
    return ((const Harnessed *)side->state)->catalog;
}

static bool imports(const Json *source, const char *package)
{
    return json_lists_text(json_get(source, "imports"), package);
}

static bool can_use_gpu(const Json *source)
{
    return imports(source, "torch") || imports(source, "jax") || imports(source, "cupy");
}

/* Answers whether that has changed. */
static bool follow_device(const Side *side)
{
    Loader *loader = loader_of(side);
    const bool was_on_gpu = loader->judges_on_gpu;
    loader->judges_on_gpu =
        workspace_is_on_gpu(side->workspace) && can_use_gpu(json_get(loader->request, "source"));
    json_set_flag(loader->request, "on_gpu", loader->judges_on_gpu);
    return loader->judges_on_gpu != was_on_gpu;
}

/* Of a snapshot or of a tree that was shipped, which have no repository to show it; or NULL. */
static char *top_of_copy(const Side *side, const char *path)
{
    const char *main_file = json_text(side->request->snapshot, "main");
    if (!main_file) {
        return g_strdup(side->request->is_shipped ? side->request->checkout : NULL);
    }
    return g_strndup(path, strlen(path) - strlen(main_file) - strlen("/"));
}

static void describe_source(const Side *side, const char *path, const PythonSources *sources,
                            Json *source)
{
    const SideRequest *request = side->request;
    json_set_text(source, "path", path);
    json_set(source, "roots", json_object_get(sources->roots));
    json_set(source, "imports", json_object_get(sources->imports));
    const char *original = request->ref ? request->path : request->origin;
    if (original && (request->ref || request->snapshot)) {
        g_autofree char *project = python_project_of(original);
        g_autofree char *directory = g_path_get_dirname(original);
        g_autofree char *home = g_path_get_dirname(side->work_directory);
        json_set_text(source, "original", project ? project : directory);
        json_set_text(source, "home", home);
    }
}

static Interpreter *share_interpreter(const Side *side, GError **error)
{
    const Side *first = side->first;
    if (!first || first->front_end != side->front_end || !first->state) {
        return interpreter_new(side, error);
    }
    return interpreter_acquire(((const Script *)loader_of(first)->owner)->interpreter);
}

static void choose_libraries(const Side *side)
{
    const Loader *loader = loader_of(side);
    const Script *script = loader->owner;
    const Json *source = json_get(loader->request, "source");
    Json *libraries = json_add_array(loader->request, "libraries");
    for (const char *const *name = python_libraries; *name; name++) {
        if (imports(source, *name)) {
            json_append_text(libraries, *name);
        }
    }
    interpreter_preload(script->interpreter, libraries);
    /* With no GPU at all, a kernel can still be checked. */
    g_autoptr(Json) device = imports(source, "triton") ? devices_find(NULL, NULL) : NULL;
    if (json_text_is(device, "kind", "cpu")) {
        json_set_text(script->variables, "TRITON_INTERPRET", "1");
    }
}

static bool open_script(Side *side, const char *path, GError **error)
{
    g_autofree char *ceiling = top_of_copy(side, path);
    g_autoptr(PythonSources) sources = python_sources_find(path, ceiling, error);
    g_autoptr(Json) tuned = sources ? tuned_lines_read(path, error) : NULL;
    Interpreter *interpreter = tuned ? share_interpreter(side, error) : NULL;
    if (!interpreter) {
        return false;
    }
    Script *script = g_new(Script, 1);
    *script = (Script){interpreter, json_object_new_object()};
    if (json_object_object_length(tuned) > 0) {
        json_set(side->report->build, "tuned", g_steal_pointer(&tuned));
    }
    Loader *loader = &harnessed_new(side, NULL)->loader;
    loader->start = start_worker;
    loader->hear = hear;
    loader->owner = script;
    loader->timeout = call_seconds;
    loader->is_interpreted = true;

    Json *source = json_add_object(loader->request, "source");
    describe_source(side, path, sources, source);
    side->identity = json_text(source, "path");
    choose_libraries(side);
    follow_device(side);
    g_autofree char *cache = interpreter_make_cache(interpreter, error);
    json_set_text(loader->request, "cache", cache);
    return cache != NULL;
}

/* A variant that runs anywhere is no rival for itself on the CPU. */
static bool has_variant_only_for_cpu(const Json *catalog)
{
    JSON_EACH (variant, json_get(catalog, "variants")) {
        if (json_text_is(variant, "device", "cpu")) {
            return true;
        }
    }
    return false;
}

static bool build(Side *side, const char *path, GError **error)
{
    if (side->top && side_needs_fingerprint(side)) {
        g_autofree char *directory = g_path_get_dirname(path);
        g_autoptr(Survey) survey = survey_new(
            &(Project){.workspace = side->workspace, .top = side->top, .directory = directory});
        survey_add_python(survey, path);
        g_autofree char *contents = survey_finish(survey);
        json_set_text(side->report->build, "contents", contents);
    }
    return open_script(side, path, error);
}

/* Importing the file may compile, or touch the GPU. */
static bool start(Side *side, GError **error)
{
    Workspace *workspace = side->workspace;
    follow_device(side);
    const bool is_only_for_fingerprint = side->whole->goal == GOAL_BUILD && !side->request->keep_in;
    if (is_only_for_fingerprint && loader_of(side)->judges_on_gpu) {
        return true;
    }
    g_autoptr(Lock) lock = loader_of(side)->judges_on_gpu ? lock_device(workspace, error)
                                                          : lock_for_building(workspace, error);
    if (!lock || !harnessed_describe(side, error)) {
        return false;
    }
    if (side->report->failure) {
        workspace_say(workspace, "%s", side->report->failure->reason);
        return true;
    }
    const Harnessed *harnessed = side->state;
    const Script *script = harnessed->loader.owner;
    const Json *variables = json_get(harnessed->catalog, "variables");
    if (variables && json_object_object_length(variables) > 0) {
        json_merge(script->variables, variables);
        judge_restart(harnessed->judge);
    }
    json_merge(side->report->environment, json_get(harnessed->catalog, "environment"));
    side->report->has_cpu_variants = has_variant_only_for_cpu(harnessed->catalog);
    side->is_judged_by_first = workspace->settings->pairs_models && side->first &&
                               json_flag(json_get(harnessed->catalog, "problem"), "has_new");
    return true;
}

/* A file in KernelBench's form takes its name, its cases and its weights from its definition. */
static bool join_problem(Side *side, GError **error)
{
    const Json *defining = catalog_of(side->definition);
    if (!json_flag(json_get(defining, "problem"), "has_model")) {
        return fail(error, ERROR_INPUT,
                    "%s has a ModelNew, but needs a problem with Model and get_inputs: "
                    "warptrend compare PROBLEM.py CANDIDATE.py",
                    side->request->label);
    }
    Json *catalog = catalog_of(side);
    const bool is_only_new = side->workspace->settings->pairs_models && !side->request->patterns &&
                             json_flag(json_get(catalog, "problem"), "has_new");
    g_autoptr(Json) all = json_object_get(json_get(catalog, "variants"));
    Json *variants = json_add_array(catalog, "variants");
    JSON_EACH (variant, all) {
        if (!is_only_new || json_text_is(variant, "name", "new")) {
            json_copy(variant, json_at(json_get(defining, "cases"), 0), "benchmark");
            json_append(variants, json_object_get(variant));
        }
    }
    Json *source = json_get(loader_of(side->definition)->request, "source");
    json_set(loader_of(side)->request, "problem", json_object_get(source));
    json_merge(side->report->axes, json_get(defining, "axes"));
    return true;
}

static bool list(Side *side, const Round *round, GError **error)
{
    const bool is_problem = json_get(catalog_of(side), "problem") != NULL;
    if (follow_device(side)) {
        judge_restart(((Harnessed *)side->state)->judge);
    }
    if ((is_problem && !join_problem(side, error)) || !harnessed_list(side, round, error)) {
        return false;
    }
    if (is_problem && side->workspace->settings->pairs_models && !side->request->patterns) {
        EACH (Measurable, measurable, side->measurables) {
            measurable->pairs_as = "model";
        }
    }
    return true;
}

static void close_side(Side *side)
{
    g_autofree Script *script = side->state ? loader_of(side)->owner : NULL;
    harnessed_close(side);
    if (script) {
        interpreter_release(script->interpreter);
        json_object_put(script->variables);
    }
}

const FrontEnd python_front_end = {
    .name = "a Python file",
    .options = "python",
    .takes_definition = true,
    .reading_rounds = 1,
    .min_rounds = {[PRECISION_ATTEMPT] = 20, [PRECISION_REPORT] = 40},
    .takes_turns = true,
    .recognises = recognises,
    .accept = accept_side,
    .snapshot = snapshot,
    .build = build,
    .start = start,
    .has_variant_for = harnessed_has_variant_for,
    .list = list,
    .run_round = harnessed_run_round,
    .close = close_side,
};
