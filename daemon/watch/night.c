#include "watch/night.h"

#include "base/files.h"
#include "frontends/command/command_results.h"
#include "host/locks.h"
#include "store/triage.h"

enum { FETCH_ATTEMPTS = 3, MAX_BACKLOG = 20, DEFAULT_REPEAT = 3 };
static const double seconds_per_case = 0.1;

void night_clear(Night *night)
{
    json_object_put(night->watch);
    g_free(night->directory);
    g_free(night->commit);
    g_free(night->last_blamed);
}

Mirror night_mirror(const Night *night)
{
    return (Mirror){night->directory, json_text(night->watch, "repository"), night->branch,
                    night->job->cancellable};
}

static bool fetch(Night *night, GError **error)
{
    const Mirror mirror = night_mirror(night);
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        night->commit = mirror_fetch(&mirror, &failure);
        if (night->commit || !job_may_continue(night->job, error)) {
            return night->commit != NULL;
        }
        if (attempt == FETCH_ATTEMPTS ||
            g_path_is_absolute(json_text(night->watch, "repository"))) {
            return fail(error, ERROR_UNAVAILABLE, "cannot fetch %s: %s", night->branch,
                        failure->message);
        }
        job_say(night->job, "cannot fetch; trying again: %s", failure->message);
        if (!job_sleep(night->job, attempt * attempt, error)) {
            return false;
        }
    }
}

static bool note_force_push(Night *night, const char *previous, GError **error)
{
    g_autofree char *text = g_strdup_printf("%s was force-pushed from %.7s to %.7s", night->branch,
                                            previous, night->commit);
    job_say(night->job, "%s", text);
    g_autoptr(Json) annotation =
        store_annotate(night->job->store, json_text(night->watch, "project"), NULL,
                       g_get_real_time(), text, error);
    return annotation != NULL;
}

bool night_fetch(Night *night, const char *previous, GError **error)
{
    const Mirror mirror = night_mirror(night);
    if (!fetch(night, error)) {
        return false;
    }
    if (!previous) {
        return true;
    }
    bool descends;
    if (!mirror_is_ancestor(&mirror, previous, night->commit, &descends, error)) {
        return false;
    }
    if (!descends) {
        return note_force_push(night, previous, error);
    }
    g_auto(GStrv) waiting = json_flag(night->watch, "each_commit")
                                ? mirror_list_commits(&mirror, previous, night->commit, NULL)
                                : NULL;
    const guint count = waiting ? g_strv_length(waiting) : 0;
    if (count > 0) {
        g_free(night->commit);
        night->commit = g_strdup(waiting[count - MIN(count, MAX_BACKLOG)]);
    }
    return true;
}

static char *check_out(Night *night, const char *directory, const char *commit, GError **error)
{
    const Mirror mirror = night_mirror(night);
    if (!mirror_check_out(&mirror, directory, commit, error)) {
        return NULL;
    }
    g_autofree char *path = g_canonicalize_filename(night->key.entry, directory);
    return g_file_test(path, G_FILE_TEST_EXISTS)
               ? g_steal_pointer(&path)
               : fail_null(error, ERROR_NOT_FOUND, "%s is not in %.7s", night->key.entry, commit);
}

static Json *new_spec(const Night *night, const char *commit)
{
    const bool is_root = strcmp(night->key.entry, ".") == 0;
    Json *spec = json_object_new_object();
    json_set_format(spec, "label", "%s@%.7s", night->key.entry, commit);
    json_set_text(spec, "name", is_root ? night->key.watch : NULL);
    return spec;
}

static Side *open_side(Night *night, Json *spec, const char *commit, const char *keep_in,
                       GError **error)
{
    Side *side = side_open(night->job, spec, keep_in, error);
    if (side) {
        side->revision = side->revision ? side->revision : json_object_new_object();
        json_set_text(side->revision, "commit", commit);
        json_set_text(side->revision, "branch", night->branch);
        /* A build that touches a tracked file is still that commit's build. */
        json_set_text(side->revision, "purpose", "track");
    }
    return side;
}

static Side *open_in(Night *night, const char *directory, const char *commit, const char *keep_in,
                     GError **error)
{
    g_autofree char *path = check_out(night, directory, commit, error);
    g_autoptr(Json) spec = new_spec(night, commit);
    json_set_text(spec, "benchmark", path);
    return path ? open_side(night, spec, commit, keep_in, error) : NULL;
}

Side *night_open(Night *night, const char *checkout, const char *commit, GError **error)
{
    g_autofree char *directory = g_build_filename(night->directory, checkout, NULL);
    return open_in(night, directory, commit, NULL, error);
}

static bool make_checkpoint(Night *night, const char *commit, const char *kept, int64_t *checkpoint,
                            GError **error)
{
    /* A command stays where it was built; of a file, only the library is kept. */
    g_autofree char *scratch = g_build_filename(night->directory, "good", NULL);
    g_autofree char *path = check_out(night, scratch, commit, error);
    const bool is_command = path && g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(Side) side =
        path ? open_in(night, is_command ? kept : scratch, commit, kept, error) : NULL;
    if (!side) {
        return false;
    }
    if (side->failure) {
        return fail(error, ERROR_INPUT, "%s does not build any more: %s",
                    json_text(side->spec, "label"), json_text(side->failure, "reason"));
    }
    g_autoptr(Json) tree = json_object_new_object();
    json_set_text(tree, "main", is_command ? NULL : night->key.entry);
    json_set_text(tree, "inner", is_command ? night->key.entry : NULL);
    json_set_text(tree, "path", path);
    json_set_text(tree, "commit", commit);
    return side_add_checkpoint(side, tree, kept, checkpoint, error) &&
           store_add_watch_build(night->job->store, &night->key, commit, *checkpoint, error);
}

bool night_keep(Night *night, const char *commit, int64_t *checkpoint, GError **error)
{
    if (!store_find_watch_build(night->job->store, &night->key, commit, checkpoint, error)) {
        return false;
    }
    if (*checkpoint) {
        return true;
    }
    g_autofree char *kept = side_make_kept_directory(night->job, error);
    const bool is_kept = kept && make_checkpoint(night, commit, kept, checkpoint, error);
    if (kept && !is_kept) {
        remove_tree(kept);
    }
    return is_kept;
}

Side *night_open_kept(Night *night, const char *commit, GError **error)
{
    int64_t checkpoint;
    if (!night_keep(night, commit, &checkpoint, error)) {
        return NULL;
    }
    g_autoptr(Json) spec = new_spec(night, commit);
    json_set_int(spec, "checkpoint", checkpoint);
    return open_side(night, spec, commit, NULL, error);
}

Json *night_measure(Night *night, Side *side, GError **error)
{
    const int64_t repeat = (int64_t)json_number_or(night->watch, "repeat", DEFAULT_REPEAT);
    g_autoptr(Lock) lock = lock_device(night->job, error);
    g_autoptr(Json) entries = json_object_new_array();
    if (!lock || !side_units(side, error)) {
        return NULL;
    }
    side->program.keeps_timeline = !side->only;
    return json_length(side->units) == 0 ||
                   side_add_rounds(side, repeat, seconds_per_case, entries, error)
               ? g_steal_pointer(&entries)
               : NULL;
}

bool night_has_time(const Night *night)
{
    return g_get_monotonic_time() < night->deadline;
}

Json *night_compare(Night *night, Side *a, Side *b, Json *cases, double threshold, GError **error)
{
    side_narrow(a, cases);
    side_narrow(b, cases);
    const ComparisonRules rules = {.threshold = threshold, .deadline = night->deadline};
    return comparison_run(night->job, a, b, &rules, error);
}

Json *night_find_case(const Json *items, const Json *names)
{
    g_autofree char *wanted = entry_key(names);
    JSON_EACH (item, items) {
        if (g_strcmp0(json_text(item, "benchmark"), json_text(names, "benchmark")) == 0) {
            g_autofree char *key = entry_key(item);
            if (strcmp(key, wanted) == 0) {
                return item;
            }
        }
    }
    return NULL;
}

bool night_can_survive(const GError *error)
{
    return error_code(error) == ERROR_INPUT || error_code(error) == ERROR_NOT_FOUND;
}
