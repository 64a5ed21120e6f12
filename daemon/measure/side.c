#include "measure/side.h"

#include "base/files.h"
#include "frontends/command/command_results.h"
#include "frontends/selection.h"
#include "host/devices.h"
#include "jobs/run_job.h"
#include "measure/comparison_case.h"
#include "measure/side_kinds.h"
#include "measure/side_spec.h"
#include "source/git.h"
#include "source/snapshot.h"
#include "source/source.h"
#include "source/tree.h"
#include "store/checkpoints.h"
#include "trace/results.h"

#include <utime.h>

static char *kept_path(const Job *job, const char *name)
{
    return g_build_filename(job->files_directory, "checkpoints", name, NULL);
}

char *side_make_kept_directory(const Job *job, GError **error)
{
    g_autofree char *parent = kept_path(job, NULL);
    return make_unique_directory(parent, error);
}

static bool open_path(Side *side, const char *path, const char *keep_in, GError **error)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? command_side_open(side, path, false, error)
                                                 : file_side_build(side, path, keep_in, error);
}

/* An attempt's build could otherwise rewrite the tests that are to judge it. */
static bool restore_protected(const Side *side, const Json *snapshot, GError **error)
{
    const Json *editable = json_get(side->spec, "editable");
    json_object_object_foreach (json_get(snapshot, "files"), name, file) {
        g_autofree char *path = g_build_filename(side->directory, name, NULL);
        if (editable && !paths_cover(editable, name) && !snapshot_is_on_disk(file, path) &&
            !snapshot_write_file(side->directory, name, file, error)) {
            return false;
        }
    }
    return true;
}

/* A command is built where it will stay, because builds remember their own paths. */
static bool open_snapshot(Side *side, Json *snapshot, const char *keep_in, GError **error)
{
    const char *main_name = json_text(snapshot, "main");
    g_autofree char *directory = keep_in && !main_name
                                     ? g_strdup(keep_in)
                                     : make_unique_directory(side->job->work_directory, error);
    if (!directory || !snapshot_write(snapshot, directory, error)) {
        return false;
    }
    g_autofree char *path = g_build_filename(directory, main_name, NULL);
    side->kept_source = keep_in && !main_name ? json_object_get(snapshot) : NULL;
    return open_path(side, path, keep_in, error) &&
           (main_name || restore_protected(side, snapshot, error));
}

static bool open_revision(Side *side, GError **error)
{
    const char *original = json_text(side->spec, "benchmark");
    g_autofree char *clone = make_unique_directory(side->job->work_directory, error);
    g_autofree char *path = clone ? git_export(original, json_text(side->spec, "ref"), clone,
                                               side->job->cancellable, error)
                                  : NULL;
    g_autoptr(Revision) revision = path ? git_describe(path, side->job->cancellable, error) : NULL;
    if (!revision) {
        return false;
    }
    side->revision = revision_to_json(revision);
    json_set_text(side->spec, "origin", original);
    return open_path(side, path, NULL, error);
}

static bool open_checkpoint(Side *side, GError **error)
{
    Job *job = side->job;
    g_autoptr(Json) checkpoint =
        store_get_checkpoint(job->store, json_int(side->spec, "checkpoint"), error);
    if (!checkpoint) {
        return false;
    }
    g_autoptr(Json) asked = side->spec;
    side->spec = json_clone(json_get(checkpoint, "spec"));
    json_copy(side->spec, asked, "label");
    json_copy(side->spec, json_get(asked, "variants") ? asked : NULL, "variants");
    json_merge(json_get(side->spec, "command"), json_get(asked, "command"));

    const Json *tree = json_get(checkpoint, "tree");
    const char *kept = json_text(checkpoint, "directory");
    g_autofree char *directory = kept_path(job, kept);
    if (kept && !json_flag(asked, "rebuild") && g_file_test(directory, G_FILE_TEST_IS_DIR)) {
        (void)utime(directory, NULL); /* for retention */
        if (!json_text(tree, "main")) {
            const Json *build = json_get(checkpoint, "build");
            side->known_check = g_intern_string(json_text(build, "check"));
            g_autofree char *inner =
                g_canonicalize_filename(json_text_or(tree, "inner", "."), directory);
            return command_side_open(side, inner, true, error);
        }
        if (file_side_load(side, json_get(checkpoint, "build"), directory)) {
            return true;
        }
    }
    job_say(job, "%s is rebuilt from its source: its build cannot be used as it is",
            json_text(side->spec, "label"));
    side->was_rebuilt = true;
    /* A watch's checkpoint has its source in the watch's clone. */
    if (json_text(tree, "commit")) {
        json_set_text(side->spec, "benchmark", json_text(tree, "path"));
        json_set_text(side->spec, "ref", json_text(tree, "commit"));
        return open_revision(side, error);
    }
    g_autoptr(Json) snapshot = tree_load(job->store, tree, NULL, error);
    return snapshot && open_snapshot(side, snapshot, NULL, error);
}

static bool open_source(Side *side, const char *keep_in, GError **error)
{
    const Json *spec = side->spec;
    if (json_get(spec, "checkpoint")) {
        return open_checkpoint(side, error);
    }
    if (json_text(spec, "ref")) {
        return open_revision(side, error);
    }
    side->revision = source_revision(spec);
    if (json_get(spec, "source")) {
        return open_snapshot(side, json_get(spec, "source"), keep_in, error);
    }
    g_autofree char *path = side_spec_is_command(spec) ? g_strdup(json_text(spec, "benchmark"))
                                                       : source_open(side->job, spec, error);
    return path && open_path(side, path, keep_in, error);
}

Side *side_open(Job *job, Json *spec, const char *keep_in, GError **error)
{
    g_autoptr(Side) side = g_new0(Side, 1);
    side->job = job;
    side->spec = json_object_get(spec);
    side->environment = json_object_new_object();
    side->skipped_checks = json_object_new_object();
    side->checked = json_object_new_object();
    side->defining = side;
    if (!open_source(side, keep_in, error)) {
        return NULL;
    }
    Json *own = json_get(side->spec, "variants");
    Json *shared = json_get(job->request, "variants");
    const bool prefers_shared = !own || (!json_get(spec, "variants") && shared);
    side->patterns = prefers_shared ? shared : own;
    return g_steal_pointer(&side);
}

void side_free(Side *side)
{
    g_clear_pointer(&side->judge, judge_free);
    Json *const owned[] = {side->spec,    side->revision,   side->environment,    side->failure,
                           side->build,   side->difference, side->catalog,        side->checked,
                           side->command, side->units,      side->skipped_checks, side->kept_source,
                           side->only};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++) {
        json_object_put(owned[i]);
    }
    g_clear_pointer(&side->program.gpu, command_gpu_free);
    g_free(side->program.selected);
    g_free(side->directory);
    g_free(side);
}

void side_narrow(Side *side, Json *cases)
{
    json_object_get(cases);
    json_object_put(side->only);
    side->only = cases;
    if (side->command) {
        /* Its test is not run twice. */
        side->known_check =
            side->units && !side->failure ? command_side_check(side) : side->known_check;
        program_select(&side->program, cases);
    }
    g_clear_pointer(&side->units, json_object_put);
}

static Json *keep_wanted(const Side *side, Json *units)
{
    if (!units || !side->only) {
        return units;
    }
    g_autoptr(Json) all = units;
    g_autoptr(Json) wanted = json_object_new_object();
    JSON_EACH (names, side->only) {
        g_autofree char *key = entry_key(names);
        json_set_flag(wanted, key, true);
    }
    Json *kept = json_object_new_array();
    JSON_EACH (unit, all) {
        g_autoptr(Json) names = unit_names(unit);
        g_autofree char *key = entry_key(names);
        if (json_get(wanted, key)) {
            json_append(kept, json_object_get(unit));
        }
    }
    return kept;
}

const Json *side_units(Side *side, GError **error)
{
    if (!side->units && side->failure) {
        side->units = json_object_new_array();
    } else if (!side->units) {
        side->units = keep_wanted(side, side->command ? command_side_units(side, error)
                                                      : file_side_units(side, error));
    }
    return side->units;
}

bool side_has_units(const Side *side, GError **error)
{
    const char *label = json_text(side->spec, "label");
    if (json_length(side->units) > 0) {
        return true;
    }
    if (side->command) {
        return fail(error, ERROR_INPUT, "no result of %s matches %s", label,
                    json_print(side->patterns));
    }
    g_autoptr(Json) usable = selection_variants(side->catalog, job_is_on_gpu(side->job), NULL);
    g_autofree char *names = selection_list_names(usable);
    const char *kind = job_is_on_gpu(side->job) ? "GPU" : "CPU";
    return json_length(usable) == 0
               ? fail(error, ERROR_UNAVAILABLE, "%s has no %s variant", label, kind)
               : fail(error, ERROR_INPUT,
                      "no %s variant of %s matches, or has a case; there are: %s", kind, label,
                      names);
}

Json *side_round(Side *side, const Json *units, double max_time, GError **error)
{
    return side->command ? command_side_round(side, units, error)
                         : file_side_round(side, units, max_time, error);
}

Json *side_store(Side *side, Json *entries, bool is_trial, GError **error)
{
    const bool stayed_on_cpu = side->program.gpu && command_gpu_is_unused(side->program.gpu);
    g_autoptr(Json) device =
        stayed_on_cpu ? devices_find("cpu", NULL) : json_object_get(side->job->device);
    g_auto(SubJob) on_device = job_branch(side->job, device);
    g_autoptr(Json) document = run_document_new(&on_device, side->revision);
    json_merge(json_get(document, "environment"), side->environment);
    json_set(document, "results", json_object_get(entries));
    if (is_trial) {
        json_set_text(document, "purpose", "trial");
    } else {
        trace_add_parts(entries);
    }
    return run_document_store(side->job, document, error);
}

bool side_add_checkpoint(const Side *side, Json *tree, const char *kept_in, int64_t *id,
                         GError **error)
{
    g_autoptr(Json) checkpoint = json_object_new_object();
    g_autofree char *name = kept_in ? g_path_get_basename(kept_in) : NULL;
    json_set(checkpoint, "tree", json_object_get(tree));
    json_set_text(checkpoint, "directory", name);
    Json *spec = json_add_object(checkpoint, "spec");
    json_merge(spec, side->spec);
    json_object_object_del(spec, "source");
    json_object_object_del(spec, "benchmark");
    Json *build = json_add_object(checkpoint, "build");
    json_merge(build, side->build);
    json_object_object_del(build, "library");
    if (side->command) {
        json_set_text(json_get(spec, "command") ? json_get(spec, "command")
                                                : json_add_object(spec, "command"),
                      "name", json_text(side->command, "name"));
        json_set_text(build, "check", command_side_check(side));
        json_copy(build, side->environment, "shared_data");
    }
    return store_add_checkpoint(side->job->store, checkpoint, id, error);
}

bool side_add_rounds(Side *side, int64_t rounds, double max_time, Json *entries, GError **error)
{
    g_autoptr(Json) index = json_object_new_object();
    JSON_EACH (entry, entries) {
        g_autofree char *key = entry_key(entry);
        json_set(index, key, json_object_get(entry));
    }
    bool has_failed = false;
    for (int64_t round = 0; round < rounds && !has_failed; round++) {
        job_progress(side->job, "measuring %s: %" PRId64 " of %" PRId64,
                     json_text(side->spec, "label"), round + 1, rounds);
        g_autoptr(Json) measured = side_round(side, side->units, max_time, error);
        if (!measured) {
            return false;
        }
        JSON_EACH (entry, measured) {
            has_failed |= reply_is(entry, "crashed") || reply_is(entry, "timeout");
            command_results_merge(entries, index, entry);
        }
    }
    return true;
}
