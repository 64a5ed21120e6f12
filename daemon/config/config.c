#include "config/config.h"

#include "base/secrets.h"
#include "base/times.h"
#include "config/config_section.h"
#include "frontends/selection.h"
#include "net/transfer.h"

static const Field tls_fields[] = {
    {.name = "certificate", .type = FIELD_NAME, .is_required = true},
    {.name = "key", .type = FIELD_NAME, .is_required = true},
    {0},
};

static const Field slurm_fields[] = {
    {.name = "partition", .type = FIELD_NAME},
    {.name = "gres", .type = FIELD_NAME},
    {.name = "constraint", .type = FIELD_NAME},
    {.name = "time", .type = FIELD_NAME},
    {.name = "account", .type = FIELD_NAME},
    {.name = "max_jobs", .type = FIELD_NUMBER, .min = 1, .max = 1e6},
    {.name = "options", .type = FIELD_NAMES},
    {0},
};

static const Field retention_fields[] = {
    {.name = "days", .type = FIELD_NUMBER, .max = 1e6},
    {.name = "gigabytes", .type = FIELD_NUMBER, .max = 1e6},
    {0},
};

static const Field config_fields[] = {
    {.name = "listen", .type = FIELD_NAME},
    {.name = "public_url", .type = FIELD_NAME},
    {.name = "digest", .type = FIELD_NAME},
    {.name = "schedules", .type = FIELD_LIST, .inner = schedule_entry_fields},
    {.name = "watches", .type = FIELD_LIST, .inner = watch_entry_fields},
    {.name = "channels", .type = FIELD_LIST, .inner = channel_entry_fields},
    {.name = "executors", .type = FIELD_LIST, .inner = executor_entry_fields},
    {.name = "reads", .type = FIELD_CHOICE, .choices = "public private"},
    {.name = "source", .type = FIELD_CHOICE, .choices = "public private"},
    {.name = "hosts", .type = FIELD_NAMES},
    {.name = "files", .type = FIELD_NAME},
    {.name = "run_as", .type = FIELD_NAME},
    {.name = "executor", .type = FIELD_CHOICE, .choices = "local slurm"},
    {.name = "tls", .type = FIELD_OBJECT, .inner = tls_fields},
    {.name = "slurm", .type = FIELD_OBJECT, .inner = slurm_fields},
    {.name = "retention", .type = FIELD_OBJECT, .inner = retention_fields},
    {0},
};

typedef struct {
    const char *key;
    bool (*read)(Json *entry, const ConfigPlace *place, GError **error);
} Section;

static const Section sections[] = {
    {"executors", config_read_executor},
    {"schedules", config_read_schedule},
    {"watches", config_read_watch},
    {"channels", config_read_channel},
};

bool config_blame(const ConfigPlace *place, GError **error, const char *member_format, ...)
{
    va_list arguments;
    va_start(arguments, member_format);
    g_autofree char *member = g_strdup_vprintf(member_format, arguments);
    va_end(arguments);
    g_autofree char *whole = g_strdup_printf("%s[%zu].%s%s", place->section, place->index,
                                             place->within ? place->within : "", member);
    return yaml_file_blame(place->file, whole, error);
}

void config_resolve_path(const YamlFile *file, Json *object, const char *key)
{
    if (json_text(object, key)) {
        g_autofree char *path = yaml_file_path(file, json_text(object, key));
        json_set_text(object, key, path);
    }
}

void config_resolve_program(const ConfigPlace *place, Json *object, const char *key)
{
    if (strchr(json_text_or(object, key, ""), '/')) {
        config_resolve_path(place->file, object, key);
    }
}

bool config_read_secret(const Json *entry, const char *name, const ConfigPlace *place, Json *keys,
                        GError **error)
{
    g_autofree char *file_key = g_strconcat(name, "_file", NULL);
    g_autofree char *variable_key = g_strconcat(name, "_env", NULL);
    const char *text = json_text(entry, name);
    const char *file = json_text(entry, file_key);
    const char *variable = json_text(entry, variable_key);
    if (!text && !file && !variable) {
        return true;
    }
    const char *spelling = variable ? variable_key : file ? file_key : name;
    g_autofree char *secret = NULL;
    if (!!text + !!file + !!variable > 1) {
        fail(error, ERROR_INPUT, "give only one of %s, %s and %s", name, file_key, variable_key);
    } else if (file) {
        g_autofree char *path = yaml_file_path(place->file, file);
        secret = secret_from_file(path, error);
    } else if (variable) {
        secret = secret_from_variable(variable, error);
    } else {
        secret = g_strstrip(g_strdup(text));
    }
    json_set_text(json_get(entry, "settings"), name, secret);
    json_set_text(keys, name, spelling);
    return secret || config_blame(place, error, "%s", spelling);
}

/* In YAML, [n=1,2] is the two items "n=1" and "2". */
bool config_read_params(Json *entry, const ConfigPlace *place, GError **error)
{
    g_autoptr(Json) assignments = json_object_new_array();
    JSON_EACH (item, json_get(entry, "params")) {
        const char *text = json_object_get_string(item);
        Json *last = json_at(assignments, json_length(assignments) - 1);
        if (last && !strchr(text, '=')) {
            g_autofree char *longer = g_strconcat(json_object_get_string(last), ",", text, NULL);
            json_object_set_string(last, longer);
        } else {
            json_append_text(assignments, text);
        }
    }
    Json *params = selection_parse_params(assignments, error);
    json_set(entry, "params", params);
    return params || config_blame(place, error, "params");
}

static bool read_section(const YamlFile *file, const Section *section, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (entry, json_get(file->root, section->key)) {
        const ConfigPlace place = {file, section->key, entry_index, NULL};
        if (!section->read(entry, &place, error)) {
            return false;
        }
        const char *name = json_text(entry, "name");
        if (!g_hash_table_add(names, (void *)name)) {
            fail(error, ERROR_INPUT, "an earlier entry is named \"%s\" too", name);
            return config_blame(&place, error, "name");
        }
    }
    return true;
}

static bool check_listen(const char *address, GError **error)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(address, 0, NULL);
    const char *host = parsed ? g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)) : "";
    return host[strspn(host, "0123456789")] != '\0' ||
           fail(error, ERROR_INPUT, "\"%s\" is not HOST:PORT", address);
}

static bool check_public_url(const char *url, GError **error)
{
    return url_check(url, "http,https", error) &&
           (!strpbrk(url, "?#") ||
            fail(error, ERROR_INPUT, "it must be the dashboard's root, without ? or #"));
}

static bool read_settings(const YamlFile *file, GError **error)
{
    Json *config = file->root;
    const char *listen = json_text(config, "listen");
    const char *public_url = json_text(config, "public_url");
    const char *digest = json_text(config, "digest");
    int minutes = 0;
    if (listen && !check_listen(listen, error)) {
        return yaml_file_blame(file, "listen", error);
    }
    if (public_url && !check_public_url(public_url, error)) {
        return yaml_file_blame(file, "public_url", error);
    }
    if (digest && !time_of_day_parse(digest, &minutes, error)) {
        return yaml_file_blame(file, "digest", error);
    }
    json_set(config, "digest", digest ? json_object_new_int(minutes) : NULL);
    return true;
}

static bool require(const YamlFile *file, bool holds, const char *place, const char *problem,
                    GError **error)
{
    return holds || fail(error, ERROR_INPUT, "%s", problem) || yaml_file_blame(file, place, error);
}

/* The executor with no name takes the place of this machine, and sees its files. */
static void add_stand_in(Json *executors, const Json *slurm, const Json *site)
{
    Json *executor = json_append_object(executors);
    json_merge(executor, slurm);
    json_set_text(executor, "name", "");
    json_set_text(executor, "type", "slurm");
    json_copy(executor, site, "files");
    json_set_flag(executor, "shares_files", true);
}

static bool read_site(const YamlFile *file, GError **error)
{
    const char *const keys[] = {"reads", "source", "hosts", "files", "run_as", "tls", "retention"};
    Json *config = file->root;
    Json *site = json_add_object(config, "site");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        json_copy(site, config, keys[i]);
    }
    config_resolve_path(file, site, "files");
    config_resolve_path(file, json_get(site, "tls"), "certificate");
    config_resolve_path(file, json_get(site, "tls"), "key");
    const bool uses_slurm = json_text_is(config, "executor", "slurm");
    Json *executors = json_add_array(site, "executors");
    if (uses_slurm) {
        add_stand_in(executors, json_get(config, "slurm"), site);
    }
    bool has_slurm_jobs = uses_slurm;
    JSON_EACH (executor, json_get(config, "executors")) {
        has_slurm_jobs |= json_text_is(executor, "type", "slurm");
        json_append(executors, json_object_get(executor));
    }
    const bool has_files = json_get(site, "files") != NULL;
    const bool has_user = json_get(site, "run_as") != NULL;
    return require(file, !uses_slurm || has_files, "executor",
                   "Slurm needs `files`, a directory that every node has", error) &&
           require(file, !has_user || has_files, "run_as",
                   "it needs `files`, a directory for that user", error) &&
           require(file, !has_user || !has_slurm_jobs, "run_as",
                   "Slurm's jobs run as the daemon's user", error);
}

static void list_secret_files(const YamlFile *file, const char *section, Json *paths)
{
    static const char *const secret_keys[] = {"url_file", "secret_file", "password_file",
                                              "token_file"};
    JSON_EACH (entry, json_get(file->root, section)) {
        for (size_t i = 0; i < G_N_ELEMENTS(secret_keys); i++) {
            const char *name = json_text(entry, secret_keys[i]);
            g_autofree char *path = name ? yaml_file_path(file, name) : NULL;
            if (path) {
                json_append_text(paths, path);
            }
        }
    }
}

static void list_private_paths(const YamlFile *file)
{
    const Json *site = json_get(file->root, "site");
    const char *const site_paths[] = {json_text(site, "files"),
                                      json_text(json_get(site, "tls"), "key")};
    g_autofree char *own = g_canonicalize_filename(file->path, NULL);
    Json *paths = json_add_array(file->root, "private_paths");
    json_append_text(paths, own);
    for (size_t i = 0; i < G_N_ELEMENTS(site_paths); i++) {
        if (site_paths[i]) {
            json_append_text(paths, site_paths[i]);
        }
    }
    list_secret_files(file, "channels", paths);
    list_secret_files(file, "pull_requests", paths);
}

Json *config_load(const char *path, GError **error)
{
    g_autoptr(YamlFile) file = yaml_file_read(path, config_fields, error);
    bool is_valid = file && read_settings(file, error) && read_site(file, error);
    for (size_t i = 0; is_valid && i < G_N_ELEMENTS(sections); i++) {
        is_valid = read_section(file, &sections[i], error);
    }
    if (!is_valid) {
        return NULL;
    }
    list_private_paths(file);
    return json_object_get(file->root);
}
