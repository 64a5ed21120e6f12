#include "gate/gate.h"

#include "base/wording.h"
#include "frontends/command/command_spec.h"
#include "gate/comment.h"
#include "model/series_key.h"
#include "source/git.h"
#include "source/suite.h"

typedef struct {
    const GateRequest *request;
    const char *directory;
    const char *base;
    GArray *cases;
    Json *answer;
} Gate;

typedef enum {
    BENCHMARK_KEPT,
    BENCHMARK_REMOVED,
    BENCHMARK_ADDED,
    BENCHMARK_LATER, /* the branch got it after the change had left */
} Presence;

static bool is_here(const Gate *gate, const char *path, GFileTest test)
{
    g_autofree char *whole =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(gate->directory, path, NULL);
    return g_file_test(whole, test);
}

static bool ask_base(const Gate *gate, const char *path, bool *has_path, GError **error)
{
    return git_has_path(gate->directory, gate->base, path, has_path, gate->request->cancellable,
                        error);
}

static bool add_defining_files(const Gate *gate, GPtrArray *paths, const char *commit,
                               GError **error)
{
    g_auto(GStrv) found = benchmark_files_in(gate->directory, commit, ".*", error);
    for (char **path = found; path && *path; path++) {
        if (!g_ptr_array_find_with_equal_func(paths, *path, g_str_equal, NULL)) {
            g_ptr_array_add(paths, g_strdup(*path));
        }
    }
    return found != NULL;
}

/* This directory if it has a manifest, and else the benchmark files under it. The base's count too,
 * or deleting a benchmark would be a way to pass. */
static GPtrArray *find_benchmarks(const Gate *gate, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    JSON_EACH (benchmark, gate->request->benchmarks) {
        g_ptr_array_add(paths, g_strdup(json_object_get_string(benchmark)));
    }
    if (paths->len > 0) {
        return g_steal_pointer(&paths);
    }
    bool had_manifest = false;
    if (!ask_base(gate, MANIFEST_NAME, &had_manifest, error)) {
        return NULL;
    }
    const bool has_manifest = is_here(gate, MANIFEST_NAME, G_FILE_TEST_EXISTS);
    if (had_manifest || has_manifest || gate->request->has_command) {
        g_ptr_array_add(paths, g_strdup("."));
    }
    if (!had_manifest && !gate->request->has_command &&
        !(add_defining_files(gate, paths, gate->base, error) &&
          (has_manifest || add_defining_files(gate, paths, NULL, error)))) {
        return NULL;
    }
    return paths->len > 0
               ? g_steal_pointer(&paths)
               : fail_null(error, ERROR_INPUT,
                           "there is no " MANIFEST_NAME " and no benchmark file here: name one");
}

/* `item` stays the caller's. */
static void add_case(const Gate *gate, GateCaseKind kind, Json *item, const char *path)
{
    static const char *const lists[] = {
        [GATE_CASE_COMPARED] = "comparisons",
        [GATE_CASE_MISSING] = "only_a",
        [GATE_CASE_NEW] = "only_b",
        [GATE_CASE_IDENTICAL] = "identical",
    };
    const char *verdict = json_text(item, "verdict");
    const GateCase c = {kind, verdict_from_name(verdict), status_from_name(verdict)};
    g_array_append_val(gate->cases, c);
    json_set_text(item, "benchmark", json_text_or(item, "benchmark", path));
    json_append(json_get(gate->answer, lists[kind]), json_object_get(item));
    if (json_text(item, "reason")) {
        g_autofree char *name = case_name(item);
        g_autofree char *reason = first_line(json_text(item, "reason"), 300);
        json_append_format(json_get(gate->answer, "remarks"), "%s: %s", name, reason);
    }
}

static void add_note(const Gate *gate, const char *sentence)
{
    json_append_text(json_get(gate->answer, "remarks"), sentence);
    json_append_text(json_get(gate->answer, "notes"), sentence);
}

static void add_whole_benchmark(const Gate *gate, GateCaseKind kind, const char *path)
{
    g_autoptr(Json) item = json_object_new_object();
    add_case(gate, kind, item, path);
}

/* Without its figures, which are of the change against itself. */
static void add_new_case(const Gate *gate, const Json *checked, const char *path)
{
    g_autoptr(Json) item = json_object_new_object();
    for (const char *const *key = WORDS("benchmark", "variant", "params", "metric"); *key; key++) {
        json_copy(item, checked, *key);
    }
    add_case(gate, GATE_CASE_NEW, item, path);
}

static GHashTable *collect_keys(const Json *cases)
{
    GHashTable *keys = g_hash_table_new_full(series_key_hash, series_key_equal, g_free, NULL);
    JSON_EACH (item, cases) {
        g_hash_table_add(keys, series_key_from_json(item));
    }
    return keys;
}

/* What is new has nothing to be slower than, but it must work. `first` is the comparison with the
 * base, or NULL if all is new. */
static bool check_new(const Gate *gate, const char *path, const Json *first, GError **error)
{
    g_autoptr(Json) report =
        gate->request->compare(path, path, true, gate->request->context, error);
    g_autoptr(GHashTable) compared = collect_keys(json_get(first, "comparisons"));
    g_autoptr(GHashTable) named = collect_keys(json_get(first, "only_b"));
    JSON_EACH (item, json_get(report, "comparisons")) {
        const bool is_of_whole = !json_get(item, "benchmark");
        g_autofree SeriesKey *key = series_key_from_json(item);
        if (!is_of_whole && g_hash_table_contains(compared, key)) {
            continue;
        }
        if (json_text(item, "failed_side")) {
            json_set_text(item, "failed_side", "b"); /* both are the change */
            add_case(gate, GATE_CASE_COMPARED, item, path);
        } else if (first && !g_hash_table_contains(named, key)) {
            add_new_case(gate, item, path);
        }
        if (is_of_whole) {
            break;
        }
    }
    return report != NULL;
}

static bool compare(const Gate *gate, const char *path, GError **error)
{
    g_autofree char *old = g_strdup_printf("%s@%.12s", path, gate->base);
    g_autoptr(Json) report =
        gate->request->compare(old, path, false, gate->request->context, error);
    const Json *added = json_get(report, "only_b");
    if (json_flag(report, "identical_code") && json_length(json_get(report, "comparisons")) == 0) {
        add_whole_benchmark(gate, GATE_CASE_IDENTICAL, path);
    }
    JSON_EACH (item, json_get(report, "comparisons")) {
        add_case(gate, GATE_CASE_COMPARED, item, path);
    }
    JSON_EACH (item, json_get(report, "only_a")) {
        add_case(gate, GATE_CASE_MISSING, item, path);
    }
    JSON_EACH (item, added) {
        add_case(gate, GATE_CASE_NEW, item, path);
    }
    JSON_EACH (sentence, json_get(report, "differences")) {
        add_note(gate, json_object_get_string(sentence));
    }
    const bool may_have_new = json_length(added) > 0 || json_flag(report, "may_hide_cases");
    return report && (!may_have_new || check_new(gate, path, report, error));
}

static bool find_presence(const Gate *gate, const char *path, Presence *presence, GError **error)
{
    const bool needs_manifest =
        !gate->request->has_command && is_here(gate, path, G_FILE_TEST_IS_DIR);
    g_autofree char *defining = g_build_filename(path, needs_manifest ? MANIFEST_NAME : NULL, NULL);
    bool was_here = false;
    if (!ask_base(gate, defining, &was_here, error)) {
        return false;
    }
    if (is_here(gate, defining, G_FILE_TEST_EXISTS)) {
        *presence = was_here ? BENCHMARK_KEPT : BENCHMARK_ADDED;
        return true;
    }
    if (was_here) {
        *presence = BENCHMARK_REMOVED;
        return true;
    }
    /* Or else it is a mistake, which comparing it explains. */
    bool is_later = false;
    const bool is_known = git_has_path(gate->directory, gate->request->base, defining, &is_later,
                                       gate->request->cancellable, error);
    *presence = is_later ? BENCHMARK_LATER : BENCHMARK_KEPT;
    return is_known;
}

static bool examine(const Gate *gate, const char *path, Presence presence, GError **error)
{
    if (presence == BENCHMARK_REMOVED) {
        add_whole_benchmark(gate, GATE_CASE_MISSING, path);
        return true;
    }
    if (presence == BENCHMARK_LATER) {
        g_autofree char *note =
            g_strdup_printf("%s is newer than this change: rebase to have it measured", path);
        add_note(gate, note);
        return true;
    }
    if (presence == BENCHMARK_ADDED) {
        add_whole_benchmark(gate, GATE_CASE_NEW, path);
        return check_new(gate, path, NULL, error);
    }
    return compare(gate, path, error);
}

/* Git is asked before anything is built, since the change's build can write to the repository. */
static bool examine_all(const Gate *gate, const GPtrArray *paths, GError **error)
{
    g_autofree Presence *presences = g_new0(Presence, paths->len);
    EACH (const char, path, paths) {
        if (!find_presence(gate, path, &presences[path_index], error)) {
            return false;
        }
    }
    EACH (const char, path, paths) {
        if (!examine(gate, path, presences[path_index], error)) {
            return false;
        }
    }
    return true;
}

Json *gate_run(const GateRequest *request, GateOutcome *outcome, GError **error)
{
    const char *directory = request->directory ? request->directory : ".";
    g_autofree char *base = git_merge_base(directory, request->base, request->cancellable, error);
    g_autoptr(GArray) cases = g_array_new(false, false, sizeof(GateCase));
    g_autoptr(Json) answer = json_object_new_object();
    json_set_text(answer, "base", base);
    json_add_array(answer, "comparisons");
    json_add_array(answer, "only_a");
    json_add_array(answer, "only_b");
    json_add_array(answer, "identical");
    json_add_array(answer, "remarks");
    json_add_array(answer, "notes");
    const Gate gate = {request, directory, base, cases, answer};
    g_autoptr(GPtrArray) paths = base ? find_benchmarks(&gate, error) : NULL;
    if (!paths || !examine_all(&gate, paths, error)) {
        return NULL;
    }
    *outcome =
        gate_decide((const GateCase *)(void *)cases->data, cases->len, request->allows_missing);
    const CommentOptions options = {.allows_missing = request->allows_missing};
    g_autofree char *markdown = gate_write_comment(answer, *outcome, &options);
    json_set_text(answer, "markdown", markdown);
    return g_steal_pointer(&answer);
}
