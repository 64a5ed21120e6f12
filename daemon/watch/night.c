#include "watch/night.h"

#include "base/files.h"
#include "frontends/command/command_results.h"
#include "host/locks.h"
#include "source/git.h"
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

static char *objects_path(const Night *night)
{
    return g_build_filename(night->directory, "objects.git", NULL);
}

/* Nothing is ever collected, so a reference survives a force-push. */
static bool fetch(Night *night, const char *objects, GError **error)
{
    g_autofree char *refspec = g_strdup_printf("+refs/heads/%s:refs/heads/watched", night->branch);
    const char *const words[] = {
        "-c",
        "gc.auto=0",
        "-c",
        "maintenance.auto=false",
        "fetch",
        "-q",
        "--no-tags",
        "--",
        json_text(night->watch, "repository"),
        refspec,
        NULL,
    };
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        g_autofree char *done = git_remotely(objects, words, night->job->cancellable, &failure);
        if (done || !job_may_continue(night->job, error)) {
            return done != NULL;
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
    g_autofree char *objects = objects_path(night);
    g_autofree char *made =
        make_directory(objects, error) ? git(objects, error, "init", "-q", "--bare", NULL) : NULL;
    if (!made || !fetch(night, objects, error) ||
        !(night->commit = git_resolve(objects, "refs/heads/watched", error))) {
        return false;
    }
    if (!previous) {
        return true;
    }
    g_autofree char *descends =
        git(objects, NULL, "merge-base", "--is-ancestor", previous, night->commit, NULL);
    if (!descends) {
        return note_force_push(night, previous, error);
    }
    g_auto(GStrv) waiting = json_flag(night->watch, "each_commit")
                                ? night_list_commits(night, previous, night->commit, NULL)
                                : NULL;
    const guint count = waiting ? g_strv_length(waiting) : 0;
    if (count > 0) {
        g_free(night->commit);
        night->commit = g_strdup(waiting[count - MIN(count, MAX_BACKLOG)]);
    }
    return true;
}

char **night_list_commits(const Night *night, const char *from, const char *to, GError **error)
{
    g_autofree char *objects = objects_path(night);
    g_autofree char *range = g_strconcat(from, "..", to, NULL);
    g_autofree char *lines =
        git(objects, error, "rev-list", "--first-parent", "--reverse", range, "--", NULL);
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

char *night_describe_commit(const Night *night, const char *commit, const char *format)
{
    g_autofree char *objects = objects_path(night);
    g_autofree char *option = g_strconcat("--format=", format, NULL);
    g_autofree char *text = git(objects, NULL, "log", "-1", option, commit, "--", NULL);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

/* The address of the origin is what relative submodules are found from. */
static char *check_out(Night *night, const char *directory, const char *commit, GError **error)
{
    g_autofree char *objects = objects_path(night);
    g_autofree char *marker = g_build_filename(directory, ".git", NULL);
    g_autofree char *cloned = g_file_test(marker, G_FILE_TEST_EXISTS)
                                  ? g_strdup("")
                                  : git(objects, error, "clone", "-q", "--shared", "--no-checkout",
                                        "--", objects, directory, NULL);
    g_autofree char *set = cloned ? git(directory, error, "config", "--", "remote.origin.url",
                                        json_text(night->watch, "repository"), NULL)
                                  : NULL;
    /* The night's lock is ours, so this one is from a process that was killed. */
    g_autofree char *stale_lock = g_build_filename(marker, "index.lock", NULL);
    remove_tree(stale_lock);
    if (!set || !git_check_out(directory, commit, error)) {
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
