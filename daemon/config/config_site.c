#include "config/config_site.h"

/* NOLINTBEGIN(bugprone-sizeof-expression): inside libcyaml's macros */
static const cyaml_schema_field_t tls_fields[] = {
    YAML_TEXT(YAML_REQUIRED, TlsSettings, certificate),
    YAML_TEXT(YAML_REQUIRED, TlsSettings, key),
    CYAML_FIELD_END,
};

static const cyaml_schema_field_t slurm_fields[] = {
    YAML_TEXT(YAML_OPTIONAL, SlurmSettings, partition),
    YAML_TEXT(YAML_OPTIONAL, SlurmSettings, gres),
    YAML_TEXT(YAML_OPTIONAL, SlurmSettings, constraint),
    YAML_TEXT(YAML_OPTIONAL, SlurmSettings, time),
    YAML_TEXT(YAML_OPTIONAL, SlurmSettings, account),
    YAML_TEXT(YAML_OPTIONAL, SlurmSettings, max_jobs),
    YAML_TEXTS(YAML_OPTIONAL, SlurmSettings, options),
    CYAML_FIELD_END,
};

static const cyaml_schema_field_t retention_fields[] = {
    YAML_TEXT(YAML_OPTIONAL, RetentionSettings, days),
    YAML_TEXT(YAML_OPTIONAL, RetentionSettings, gigabytes),
    CYAML_FIELD_END,
};

const cyaml_schema_field_t site_fields[SITE_FIELDS] = {
    YAML_TEXT(YAML_OPTIONAL, SiteSettings, reads),
    YAML_TEXTS(YAML_OPTIONAL, SiteSettings, hosts),
    YAML_TEXT(YAML_OPTIONAL, SiteSettings, files),
    YAML_TEXT(YAML_OPTIONAL, SiteSettings, run_as),
    YAML_TEXT(YAML_OPTIONAL, SiteSettings, executor),
    CYAML_FIELD_MAPPING_PTR("tls", YAML_OPTIONAL, SiteSettings, tls, tls_fields),
    CYAML_FIELD_MAPPING_PTR("slurm", YAML_OPTIONAL, SiteSettings, slurm, slurm_fields),
    CYAML_FIELD_MAPPING_PTR("retention", YAML_OPTIONAL, SiteSettings, retention, retention_fields),
};
/* NOLINTEND(bugprone-sizeof-expression) */

static void set_path(Json *object, const char *key, const char *value, const char *path)
{
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *absolute = value ? g_canonicalize_filename(value, directory) : NULL;
    json_set_text(object, key, absolute);
}

/* `place` is like "retention.days". */
static bool set_number(Json *object, const char *place, const char *text, double least,
                       const char *path, GError **error)
{
    const double most = 1e6;
    char *end = NULL;
    const double value = text ? g_ascii_strtod(text, &end) : NAN;
    json_set_number(object, strchr(place, '.') + 1, value);
    if (text && (*end || !(value >= least && value <= most))) {
        fail(error, ERROR_INPUT, "it must be a number from %g to %g", least, most);
        return yaml_blame(path, place, error);
    }
    return true;
}

static bool require(bool holds, const char *place, const char *problem, const char *path,
                    GError **error)
{
    return holds || fail(error, ERROR_INPUT, "%s", problem) || yaml_blame(path, place, error);
}

static bool is_either(const char *text, const char *one, const char *other)
{
    return !text || strcmp(text, one) == 0 || strcmp(text, other) == 0;
}

static bool read_slurm(const SlurmSettings *settings, Json *slurm, const char *path, GError **error)
{
    json_set_text(slurm, "partition", settings->partition);
    json_set_text(slurm, "gres", settings->gres);
    json_set_text(slurm, "constraint", settings->constraint);
    json_set_text(slurm, "time", settings->time);
    json_set_text(slurm, "account", settings->account);
    json_set(slurm, "options", yaml_texts_to_json(settings->options, settings->options_count));
    return set_number(slurm, "slurm.max_jobs", settings->max_jobs, 1, path, error);
}

Json *config_read_site(const SiteSettings *settings, const char *path, GError **error)
{
    const bool uses_slurm = g_strcmp0(settings->executor, "slurm") == 0;
    const RetentionSettings *kept =
        settings->retention ? settings->retention : &(RetentionSettings){0};
    g_autoptr(Json) site = json_object_new_object();
    Json *retention = json_add_object(site, "retention");
    json_set_text(site, "reads", settings->reads);
    json_set_text(site, "run_as", settings->run_as);
    json_set(site, "hosts", yaml_texts_to_json(settings->hosts, settings->hosts_count));
    set_path(site, "files", settings->files, path);
    if (settings->tls) {
        Json *tls = json_add_object(site, "tls");
        set_path(tls, "certificate", settings->tls->certificate, path);
        set_path(tls, "key", settings->tls->key, path);
    }
    const bool is_valid =
        require(is_either(settings->reads, "public", "private"), "reads",
                "it must be public or private", path, error) &&
        require(is_either(settings->executor, "local", "slurm"), "executor",
                "it must be local or slurm", path, error) &&
        require(!uses_slurm || settings->files, "executor",
                "Slurm needs `files`, a directory that every node has", path, error) &&
        require(!settings->run_as || settings->files, "run_as",
                "it needs `files`, a directory for that user", path, error) &&
        require(!settings->run_as || !uses_slurm, "run_as", "Slurm's jobs run as the daemon's user",
                path, error) &&
        set_number(retention, "retention.days", kept->days, 0, path, error) &&
        set_number(retention, "retention.gigabytes", kept->gigabytes, 0, path, error) &&
        (!uses_slurm || read_slurm(settings->slurm ? settings->slurm : &(SlurmSettings){0},
                                   json_add_object(site, "slurm"), path, error));
    return is_valid ? g_steal_pointer(&site) : NULL;
}
