#include "config/config.h"

#include "base/times.h"
#include "config/config_section.h"
#include "config/config_site.h"
#include "frontends/selection.h"
#include "notify/transfer.h"

static const ConfigSection *const sections[] = {&schedules_section, &watches_section,
                                                &channels_section};

struct ConfigPlace {
    const char *file;
    const char *section;
    unsigned index;
};

typedef struct {
    char *entries;
    unsigned entries_count;
} SectionList;

typedef struct {
    SiteSettings site; /* first, as the offsets of its fields assume */
    SectionList lists[G_N_ELEMENTS(sections)];
    char *listen;
    char *public_url;
    char *digest;
} ConfigFile;

/* NOLINTBEGIN(bugprone-sizeof-expression): inside libcyaml's macros */
static const cyaml_schema_field_t setting_fields[] = {
    YAML_TEXT(YAML_OPTIONAL, ConfigFile, listen),
    YAML_TEXT(YAML_OPTIONAL, ConfigFile, public_url),
    YAML_TEXT(YAML_OPTIONAL, ConfigFile, digest),
};

static cyaml_schema_field_t section_field(size_t index)
{
    const ConfigSection *section = sections[index];
    cyaml_schema_field_t field =
        CYAML_FIELD_SEQUENCE(section->key, YAML_OPTIONAL, SectionList, entries,
                             section->entry_schema, 0, CYAML_UNLIMITED);
    const uint32_t offset = (uint32_t)(offsetof(ConfigFile, lists) + index * sizeof(SectionList));
    field.data_offset += offset;
    field.count_offset += offset;
    field.value.data_size = section->entry_schema->data_size;
    return field;
}
/* NOLINTEND(bugprone-sizeof-expression) */

bool config_blame(const ConfigPlace *place, GError **error, const char *member_format, ...)
{
    va_list arguments;
    va_start(arguments, member_format);
    g_autofree char *member = g_strdup_vprintf(member_format, arguments);
    va_end(arguments);
    g_autofree char *whole = g_strdup_printf("%s[%u].%s", place->section, place->index, member);
    return yaml_blame(place->file, whole, error);
}

char *config_path(const ConfigPlace *place, const char *path)
{
    g_autofree char *file = g_canonicalize_filename(place->file, NULL);
    g_autofree char *directory = g_path_get_dirname(file);
    return g_canonicalize_filename(path, directory);
}

static bool read_section(const ConfigSection *section, const SectionList *list, const char *path,
                         Json *config, GError **error)
{
    Json *results = json_add_array(config, section->key);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < list->entries_count; i++) {
        const ConfigPlace place = {path, section->key, i};
        const void *entry = list->entries + (size_t)i * section->entry_schema->data_size;
        Json *result = json_append_object(results);
        if (!section->read(entry, &place, result, error)) {
            return false;
        }
        const char *name = json_text(result, "name");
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

static bool read_settings(const ConfigFile *file, const char *path, Json *config, GError **error)
{
    int digest = 0;
    if (file->listen && !check_listen(file->listen, error)) {
        return yaml_blame(path, "listen", error);
    }
    if (file->public_url && !check_public_url(file->public_url, error)) {
        return yaml_blame(path, "public_url", error);
    }
    if (file->digest && !time_of_day_parse(file->digest, &digest, error)) {
        return yaml_blame(path, "digest", error);
    }
    json_set(config, "site", config_read_site(&file->site, path, error));
    json_set_text(config, "listen", file->listen);
    json_set_text(config, "public_url", file->public_url);
    json_set(config, "digest", file->digest ? json_object_new_int(digest) : NULL);
    return json_get(config, "site") != NULL;
}

static Json *convert(const ConfigFile *file, const char *path, GError **error)
{
    g_autoptr(Json) config = json_object_new_object();
    bool is_valid = read_settings(file, path, config, error);
    for (size_t i = 0; is_valid && i < G_N_ELEMENTS(sections); i++) {
        is_valid = read_section(sections[i], &file->lists[i], path, config, error);
    }
    return is_valid ? g_steal_pointer(&config) : NULL;
}

Json *config_load(const char *path, GError **error)
{
    cyaml_schema_field_t
        fields[G_N_ELEMENTS(setting_fields) + G_N_ELEMENTS(sections) + SITE_FIELDS + 1] = {0};
    memcpy(fields + G_N_ELEMENTS(setting_fields) + G_N_ELEMENTS(sections), site_fields,
           sizeof site_fields);
    memcpy(fields, setting_fields, sizeof setting_fields);
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        fields[G_N_ELEMENTS(setting_fields) + i] = section_field(i);
    }
    const cyaml_schema_value_t schema = {
        CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, ConfigFile, fields),
    };
    ConfigFile *file = NULL;
    if (!yaml_load(path, &schema, (void **)&file, error)) {
        return NULL;
    }
    Json *config = convert(file ? file : &(ConfigFile){0}, path, error);
    yaml_free(&schema, file);
    return config;
}

/* In YAML, [n=1,2] is the two items "n=1" and "2". */
Json *config_read_params(char **items, unsigned count, GError **error)
{
    g_autoptr(Json) assignments = json_object_new_array();
    for (unsigned i = 0; i < count;) {
        g_autoptr(GString) assignment = g_string_new(items[i++]);
        while (i < count && !strchr(items[i], '=')) {
            g_string_append_printf(assignment, ",%s", items[i++]);
        }
        json_append_text(assignments, assignment->str);
    }
    return selection_parse_params(assignments, error);
}
