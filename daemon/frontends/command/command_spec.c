#include "frontends/command/command_spec.h"

#include "base/files.h"
#include "base/yaml.h"
#include "frontends/command/command_axes.h"
#include "frontends/command/tracing.h"
#include "host/reach.h"

#include <unistd.h>

static const Field manifest_fields[] = {
    {.name = "name", .type = FIELD_NAME},
    {.name = "run", .type = FIELD_TEXT},
    {.name = "select", .type = FIELD_TEXT},
    {.name = "build", .type = FIELD_TEXT},
    {.name = "test", .type = FIELD_TEXT},
    {.name = "axes", .type = FIELD_OBJECT},
    {.name = "results", .type = FIELD_CHOICE, .choices = "auto wall json pattern import"},
    {.name = "result_file", .type = FIELD_NAME},
    {.name = "pattern", .type = FIELD_NAME},
    {.name = "unit", .type = FIELD_NAME},
    {.name = "higher_is_better", .type = FIELD_FLAG},
    {.name = "unbounded", .type = FIELD_FLAG},
    {.name = "trace", .type = FIELD_FLAG},
    {.name = "range", .type = FIELD_NAME},
    {.name = "kernel", .type = FIELD_NAME},
    {.name = "profiler", .type = FIELD_FLAG},
    {.name = "skip", .type = FIELD_INTEGER, .max = G_MAXINT},
    {.name = "domain", .type = FIELD_NAME},
    {.name = "environment", .type = FIELD_NAMES},
    {.name = "artifacts", .type = FIELD_NAMES},
    {.name = "shared", .type = FIELD_NAMES},
    {0},
};

const Field command_fields[] = {
    {.name = "argv", .type = FIELD_NAMES},
    {.also = manifest_fields},
};

/* Through a descriptor, since a mistake is quoted, and the path may be a link to a secret. */
static bool read_manifest(const char *path, Json *command, GError **error)
{
    const int fd = reach_open(path, error);
    if (fd < 0) {
        return false;
    }
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) mistake = NULL;
    g_autoptr(YamlFile) file = yaml_file_read(handle, manifest_fields, &mistake);
    close(fd);
    if (!file) {
        g_autoptr(GString) message = g_string_new(mistake->message);
        g_string_replace(message, handle, path, 1);
        return fail(error, ERROR_INPUT, "%s", message->str);
    }
    json_merge(command, file->root);
    json_set_int(command, "skip", json_int(command, "skip"));
    return true;
}

GRegex *command_spec_pattern(const Json *command, GError **error)
{
    const char *pattern = json_text(command, "pattern");
    if (!pattern) {
        return NULL;
    }
    g_autoptr(GError) mistake = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, &mistake);
    if (!regex) {
        return fail_null(error, ERROR_INPUT, "%s", mistake->message);
    }
    if (g_regex_get_string_number(regex, "value") < 0) {
        return fail_null(error, ERROR_INPUT,
                         "the pattern needs a group named value, as in "
                         "'median (?<value>[0-9.]+) (?<unit>\\w+)'");
    }
    if (g_regex_get_string_number(regex, "unit") < 0 && !json_text(command, "unit")) {
        return fail_null(error, ERROR_INPUT,
                         "the pattern needs a group named unit, or a unit given");
    }
    return g_steal_pointer(&regex);
}

static bool check_lists(Json *command, GError **error)
{
    JSON_EACH (assignment, json_get(command, "environment")) {
        const char *text = json_object_get_string(assignment);
        if (*text == '=' || !strchr(text, '=')) {
            return fail(error, ERROR_INPUT, "an environment entry is NAME=VALUE, not \"%s\"", text);
        }
    }
    return paths_normalize(json_get(command, "artifacts"), false, error) &&
           paths_normalize(json_get(command, "shared"), true, error);
}

static bool check(Json *command, GError **error)
{
    if (!fields_check_all(command, command_fields, error) || !check_lists(command, error) ||
        !axes_accept(command, error)) {
        return false;
    }
    if (!*json_text_or(command, "run", "") && json_length(json_get(command, "argv")) == 0) {
        return fail(error, ERROR_INPUT,
                    "there is no command to run: give --run, or put `run:` in " MANIFEST_NAME);
    }
    const int samplings = (json_text(command, "range") != NULL) +
                          (json_text(command, "kernel") != NULL) + json_flag(command, "profiler");
    if (samplings > 1 || (samplings == 0 && json_int(command, "skip") > 0)) {
        return fail(error, ERROR_INPUT,
                    "samples are of one of --range, --kernel and --profiler, and --skip needs one");
    }
    if (tracing_is_wanted(command) &&
        (json_text(command, "pattern") || json_text(command, "result_file"))) {
        return fail(error, ERROR_INPUT,
                    "a traced command's results are its trace, not what it prints or writes");
    }
    const bool has_pattern = json_text(command, "pattern") != NULL;
    const char *results = json_text_or(command, "results", "auto");
    if (strcmp(results, "auto") != 0 && has_pattern != (strcmp(results, "pattern") == 0)) {
        return fail(error, ERROR_INPUT,
                    has_pattern ? "a pattern finds the results, so leave out --results"
                                : "--results pattern needs a --pattern");
    }
    g_autoptr(GRegex) regex = command_spec_pattern(command, error);
    return regex || !has_pattern;
}

Json *command_spec_read(const char *directory, const Json *given, GError **error)
{
    g_autoptr(Json) command = json_object_new_object();
    g_autofree char *path = g_build_filename(directory, MANIFEST_NAME, NULL);
    /* A command line that is given whole has nothing to do with the directory's manifest. */
    if (!json_get(given, "argv") && g_file_test(path, G_FILE_TEST_EXISTS) &&
        !read_manifest(path, command, error)) {
        return NULL;
    }
    g_autoptr(Json) overrides = json_clone((Json *)given);
    json_merge(command, overrides);
    return check(command, error) ? g_steal_pointer(&command) : NULL;
}
