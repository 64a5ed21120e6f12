#include "source/recipe.h"

#include "base/files.h"
#include "host/reach.h"

const Field recipe_fields[] = {
    {.name = "sources", .type = FIELD_NAMES},
    {.name = "includes", .type = FIELD_NAMES},
    {.name = "libraries", .type = FIELD_NAMES},
    {.name = "gpulibraries", .type = FIELD_NAMES},
    {.name = "cflags", .type = FIELD_NAMES},
    {.name = "nvccflags", .type = FIELD_NAMES},
    {.name = "ldflags", .type = FIELD_NAMES},
    {.name = "cmake", .type = FIELD_NAMES},
    {0},
};

static bool read_directive(Json *recipe, const char *directive, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(directive, "=", 2);
    g_autofree char *name = parts[0] && parts[1] ? g_ascii_strdown(g_strstrip(parts[0]), -1) : NULL;
    Json *list = name ? json_get(recipe, name) : NULL;
    if (g_strcmp0(name, "tuned") == 0) {
        return true; /* tuned_line.h reads it */
    }
    if (!list || !g_utf8_validate(directive, -1, NULL)) {
        return fail(error, ERROR_INPUT,
                    "expected `// warptrend: NAME = WORDS`, where NAME is sources, includes, "
                    "libraries, gpulibraries, cmake, cflags, nvccflags, ldflags or tuned");
    }
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) split_error = NULL;
    if (*g_strstrip(parts[1]) && !g_shell_parse_argv(parts[1], NULL, &words, &split_error)) {
        return fail(error, ERROR_INPUT, "%s", split_error->message);
    }
    for (char **word = words; word && *word; word++) {
        json_append_text(list, *word);
    }
    return true;
}

Json *recipe_read(const char *path, const Json *extra, GError **error)
{
    g_autofree char *text = reach_read_text(path, error);
    if (!text) {
        return NULL;
    }
    g_autoptr(Json) recipe = json_object_new_object();
    for (const Field *field = recipe_fields; field->name; field++) {
        json_add_array(recipe, field->name);
    }
    g_autoptr(GRegex) regex =
        g_regex_new("^\\s*(?://\\s*warptrend:(.*)|/\\*\\s*warptrend:(.*)\\*/)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_auto(GStrv) lines =
        g_regex_split_simple("\r\n|\r|\n", text + bom_length(text, strlen(text)), G_REGEX_RAW, 0);
    for (int i = 0; lines[i]; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, lines[i], 0, &match)) {
            continue;
        }
        g_autofree char *directive =
            g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
        if (!read_directive(recipe, directive, error)) {
            g_autofree char *name = g_path_get_basename(path);
            g_prefix_error(error, "%s:%d: ", name, i + 1);
            return NULL;
        }
    }
    for (const Field *field = recipe_fields; field->name; field++) {
        JSON_EACH (word, json_get(extra, field->name)) {
            json_append(json_get(recipe, field->name), json_object_get(word));
        }
    }
    return g_steal_pointer(&recipe);
}
