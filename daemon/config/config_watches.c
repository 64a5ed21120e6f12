/* The configuration's `watches`. */
#include "config/config_section.h"

#include "base/secrets.h"
#include "base/times.h"
#include "config/config.h"
#include "watch/watch.h"

static const Field pull_request_fields[] = {
    {.name = "forge", .type = FIELD_CHOICE, .choices = FORGE_TYPES},
    {.name = "api_url", .type = FIELD_NAME},
    {.name = "repository", .type = FIELD_NAME},
    {.name = "token", .type = FIELD_NAME},
    {.name = "token_file", .type = FIELD_NAME},
    {.name = "token_env", .type = FIELD_NAME},
    {.name = "ca_file", .type = FIELD_NAME},
    {.name = "every", .type = FIELD_NAME},
    {.name = "allow_missing", .type = FIELD_FLAG},
    {0},
};

const Field watch_entry_fields[] = {
    {.name = "name", .type = FIELD_NAME, .is_required = true},
    {.name = "repository", .type = FIELD_NAME, .is_required = true},
    {.name = "branch", .type = FIELD_NAME},
    {.name = "at", .type = FIELD_NAME},
    {.name = "every", .type = FIELD_NAME},
    {.name = "each_commit", .type = FIELD_FLAG},
    {.name = "budget", .type = FIELD_NAME},
    {.name = "project", .type = FIELD_NAME},
    {.name = "threshold", .type = FIELD_NAME},
    {.name = "commit_url", .type = FIELD_NAME},
    {.name = "repeat", .type = FIELD_INTEGER, .min = 1, .max = 1000},
    {.name = "benchmarks", .type = FIELD_NAMES},
    {.name = "devices", .type = FIELD_NAMES},
    {.name = "python", .type = FIELD_NAME},
    {.name = "variants", .type = FIELD_NAMES},
    {.name = "params", .type = FIELD_NAMES},
    {.name = "pull_requests", .type = FIELD_OBJECT, .inner = pull_request_fields},
    {0},
};

static bool read_threshold(Json *watch, const ConfigPlace *place, GError **error)
{
    const char *text = json_text(watch, "threshold");
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const bool is_percent = strcmp(end, "%") == 0;
    if (end == text || !isfinite(number) || (!is_percent && *end)) {
        fail(error, ERROR_INPUT, "a threshold is like 2%% or 0.02, not \"%s\"", text);
        return config_blame(place, error, "threshold");
    }
    json_set_number(watch, "threshold", is_percent ? number / 100 : number);
    return true;
}

Forge *config_open_forge(const Json *pull_requests, GCancellable *cancellable, GError **error)
{
    const ForgeSettings settings = {
        .type = json_text(pull_requests, "forge"),
        .api_url = json_text(pull_requests, "api_url"),
        .repository = json_text(pull_requests, "repository"),
        .clone_url = json_text(pull_requests, "clone_url"),
        .token = json_text(json_get(pull_requests, "settings"), "token"),
        .ca_file = json_text(pull_requests, "ca_file"),
    };
    return forge_new(&settings, cancellable, error);
}

static bool read_forge(Json *pulls, const ConfigPlace *place, GError **error)
{
    ConfigPlace inner = *place;
    inner.within = "pull_requests.";
    double seconds;
    if (!interval_parse(json_text_or(pulls, "every", "1m"), &seconds, error)) {
        return config_blame(&inner, error, "every");
    }
    json_set_number(pulls, "every", seconds);
    config_resolve_path(place->file, pulls, "ca_file");
    g_autoptr(Json) keys = json_object_new_object();
    const Json *secrets = json_add_object(pulls, "settings");
    if (!config_read_secret(pulls, "token", &inner, keys, error)) {
        return false;
    }
    /* It is often a copy of GITHUB_TOKEN or the like, which builds would inherit. */
    secret_hide(g_intern_string(json_text(secrets, "token")));
    g_autoptr(Forge) forge =
        json_text(secrets, "token")
            ? config_open_forge(pulls, NULL, error)
            : fail_null(error, ERROR_INPUT, "it needs a token: give token_file or token_env");
    return forge || config_blame(place, error, "pull_requests");
}

/* Takes them out of the definition, which is stored and shown, but for what a job needs. */
static bool read_pull_requests(Json *watch, const ConfigPlace *place, GError **error)
{
    Json *config = place->file->root;
    Json *pulls = json_object_get(json_get(watch, "pull_requests"));
    if (!json_get(config, "pull_requests")) {
        json_add_array(config, "pull_requests");
    }
    json_append(json_get(config, "pull_requests"), pulls);
    json_copy(json_add_object(watch, "pull_requests"), pulls, "allow_missing");
    json_set_text(pulls, "watch", json_text(watch, "name"));
    json_set_text(pulls, "project", json_text_or(watch, "project", json_text(watch, "name")));
    json_set_text(pulls, "clone_url", json_text(watch, "repository"));
    json_copy(pulls, config, "public_url");
    return read_forge(pulls, place, error);
}

bool config_read_watch(Json *entry, const ConfigPlace *place, GError **error)
{
    if (!strchr(json_text(entry, "repository"), ':')) {
        config_resolve_path(place->file, entry, "repository");
    }
    config_resolve_program(place, entry, "python");
    if ((json_get(entry, "threshold") && !read_threshold(entry, place, error)) ||
        !config_check_devices(entry, place, error) || !config_read_params(entry, place, error)) {
        return false;
    }
    if (json_get(entry, "pull_requests") && !read_pull_requests(entry, place, error)) {
        return false;
    }
    const char *culprit;
    return watch_accept(entry, &culprit, error) ||
           config_blame(place, error, "%s", culprit ? culprit : "name");
}
