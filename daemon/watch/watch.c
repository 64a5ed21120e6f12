#include "watch/watch.h"

#include "base/files.h"
#include "base/times.h"
#include "executors/roster.h"
#include "frontends/selection.h"
#include "source/git.h"
#include "store/watches.h"

/* Its forge and token are not part of the definition, which is stored and shown. */
static const Field pull_request_fields[] = {
    {.name = "allow_missing", .type = FIELD_FLAG},
    {0},
};

static const Field watch_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "repository", .type = FIELD_NAME, .is_required = true},
    {.name = "branch", .type = FIELD_NAME},
    {.name = "benchmarks", .type = FIELD_NAMES},
    {.name = "devices", .type = FIELD_NAMES},
    {.name = "at", .type = FIELD_NAME},
    {.name = "every", .type = FIELD_NAME},
    {.name = "each_commit", .type = FIELD_FLAG},
    {.name = "budget", .type = FIELD_NAME},
    {.name = "project", .type = FIELD_NAME},
    {.name = "python", .type = FIELD_NAME},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "params", .type = FIELD_OBJECT},
    {.name = "threshold", .type = FIELD_NUMBER, .min = 0.0001, .max = 0.9},
    {.name = "repeat", .type = FIELD_INTEGER, .min = 1, .max = 1000},
    {.name = "commit_url", .type = FIELD_NAME},
    {.name = "pull_requests", .type = FIELD_OBJECT, .inner = pull_request_fields},
    {0},
};

static void fill_defaults(Json *watch)
{
    const bool each_commit = json_flag(watch, "each_commit");
    const char *const defaults[][2] = {
        {"branch", "main"},
        {"project", json_text(watch, "name")},
        {"budget", "1h"},
        {"every", each_commit ? "1m" : NULL},
        {"at", each_commit || json_get(watch, "every") ? NULL : "02:00"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        if (!json_get(watch, defaults[i][0])) {
            json_set_text(watch, defaults[i][0], defaults[i][1]);
        }
    }
    json_set_flag(watch, "each_commit", each_commit);
    if (json_length(json_get(watch, "benchmarks")) == 0) {
        json_append_text(json_add_array(watch, "benchmarks"), ".");
    }
}

static bool check_name(Json *watch, GError **error)
{
    return g_regex_match_simple("^\\w[\\w.-]{0,63}\\z", json_text(watch, "name"), G_REGEX_RAW, 0) ||
           fail(error, ERROR_INPUT, "a watch's name is up to 64 letters, digits, dots and dashes");
}

static bool check_branch(Json *watch, GError **error)
{
    return git_is_branch_name(json_text(watch, "branch")) ||
           fail(error, ERROR_INPUT, "\"%s\" is no branch's name", json_text(watch, "branch"));
}

static bool check_benchmarks(Json *watch, GError **error)
{
    g_autoptr(Json) paths = json_object_get(json_get(watch, "benchmarks"));
    Json *normal = json_add_array(watch, "benchmarks");
    JSON_EACH (item, paths) {
        g_autofree char *path =
            g_canonicalize_filename(json_object_get_string(item), "/ repository");
        if (!path_is_under(path, "/ repository")) {
            return fail(error, ERROR_INPUT, "%s is not a path from the repository's root",
                        json_object_get_string(item));
        }
        const char *inner = strchr(path + 1, '/');
        json_append_text(normal, inner ? inner + 1 : ".");
    }
    return true;
}

static bool check_devices(Json *watch, GError **error)
{
    JSON_EACH (device, json_get(watch, "devices")) {
        if (!roster_check_wanted(json_object_get_string(device), error)) {
            return false;
        }
    }
    return true;
}

static bool check_at(Json *watch, GError **error)
{
    int minutes;
    if (json_get(watch, "at") && json_get(watch, "every")) {
        return fail(error, ERROR_INPUT,
                    "a time of day goes with neither an interval nor a run on each commit");
    }
    return !json_get(watch, "at") || time_of_day_parse(json_text(watch, "at"), &minutes, error);
}

static bool check_every(Json *watch, GError **error)
{
    double seconds;
    return !json_get(watch, "every") || interval_parse(json_text(watch, "every"), &seconds, error);
}

static bool check_budget(Json *watch, GError **error)
{
    double seconds;
    return interval_parse(json_text(watch, "budget"), &seconds, error);
}

static bool check_commit_url(Json *watch, GError **error)
{
    const char *url = json_text(watch, "commit_url");
    return !url || g_regex_match_simple("^https?://.*\\{commit\\}", url, 0, 0) ||
           fail(error, ERROR_INPUT, "commit_url is like https://HOST/PATH/commit/{commit}");
}

bool watch_accept(Json *definition, const char **culprit, GError **error)
{
    static const struct {
        const char *member;
        bool (*check)(Json *watch, GError **error);
    } checks[] = {
        {"name", check_name},
        {"branch", check_branch},
        {"benchmarks", check_benchmarks},
        {"devices", check_devices},
        {"at", check_at},
        {"every", check_every},
        {"budget", check_budget},
        {"params", selection_accept_params},
        {"commit_url", check_commit_url},
    };
    *culprit = NULL;
    if (!fields_check_all(definition, watch_fields, error)) {
        return false;
    }
    fill_defaults(definition);
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        if (!checks[i].check(definition, error)) {
            *culprit = checks[i].member;
            return false;
        }
    }
    return true;
}

static bool check_unconfigured(const Json *watch, GError **error)
{
    return !json_flag(watch, "configured") ||
           fail(error, ERROR_CONFLICT, "%s is in the configuration file: change it there",
                json_text(watch, "name"));
}

Json *watch_add(Store *store, Json *definition, GError **error)
{
    const char *culprit;
    const char *name = json_text(definition, "name");
    if (json_get(definition, "pull_requests")) {
        return fail_null(error, ERROR_INPUT,
                         "pull_requests needs a forge's token, so such a watch is added in the "
                         "configuration file");
    }
    g_autoptr(Json) known = store_get_watch(store, name, NULL);
    return check_unconfigured(known, error) && watch_accept(definition, &culprit, error) &&
                   store_put_watch(store, definition, false, error)
               ? store_get_watch(store, name, error)
               : NULL;
}

Json *watch_remove(Store *store, const char *name, GError **error)
{
    g_autoptr(Json) watch = store_get_watch(store, name, error);
    return watch && check_unconfigured(watch, error) && store_remove_watch(store, name, error)
               ? g_steal_pointer(&watch)
               : NULL;
}

static bool replace_configured(Store *store, const Json *definitions, GError **error)
{
    g_autoptr(Json) names = json_object_new_object();
    JSON_EACH (definition, definitions) {
        json_set_flag(names, json_text(definition, "name"), true);
        if (!store_put_watch(store, definition, true, error)) {
            return false;
        }
    }
    g_autoptr(Json) stored = store_list_watches(store, error);
    JSON_EACH (watch, stored) {
        const char *name = json_text(watch, "name");
        if (json_flag(watch, "configured") && !json_get(names, name) &&
            !store_remove_watch(store, name, error)) {
            return false;
        }
    }
    return stored != NULL;
}

bool watch_configure(Store *store, const Json *definitions, GError **error)
{
    return store_begin(store, error) &&
           store_end(store, replace_configured(store, definitions, error), error);
}

char *watch_selection(const Json *watch)
{
    g_autoptr(Json) selection = json_object_new_array();
    json_append(selection, json_object_get(json_get(watch, "variants")));
    json_append(selection, json_object_get(json_get(watch, "params")));
    return g_strdup(json_print(selection));
}

bool watch_still_selects(const Json *watch, const char *then, const SeriesKey *key)
{
    g_autoptr(Json) before = json_tokener_parse(then ? then : "[]");
    g_autoptr(Json) params = json_tokener_parse(key->params);
    Json *variants = json_get(watch, "variants");
    bool is_selected = json_object_equal(variants, json_at(before, 0)) ||
                       selection_matches_variant(variants, key->benchmark, key->variant);
    json_object_object_foreach (params, axis, value) {
        Json *values = json_get(json_get(watch, "params"), axis);
        is_selected &= json_object_equal(values, json_get(json_at(before, 1), axis)) ||
                       json_lists_text(values, json_object_get_string(value));
    }
    return is_selected;
}

void watch_redact(Json *watch)
{
    g_autofree char *address = git_redact(json_text(watch, "repository"));
    json_set_text(watch, "repository", address);
}
