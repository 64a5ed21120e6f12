#include "source/tuned_line.h"

#include "base/wording.h"
#include "host/reach.h"

#define LINE_START                                                                                 \
    "(*ANYCRLF)^(?:\\xEF\\xBB\\xBF)?\\K\\h*(?://|#|/\\*)\\h*(?i:warptrend:\\h*tuned)\\h*="

/* clang-format wraps a long comment, so the line goes on in any that hold only AXIS=VALUE words. */
#define LINE_BREAK "\\R\\h*(?://|\\*)"
#define WRAPPED "(?:" LINE_BREAK "(?:\\h+\\w+=\\S+)+\\h*(?:\\*/\\h*)?$)*(?:\\R\\h*\\*/)?"

static GRegex *compile_pattern(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

static Json *member_object(Json *object, const char *key)
{
    return json_get(object, key) ? json_get(object, key) : json_add_object(object, key);
}

/* NULL if they are malformed. */
static char **split_words(const char *text)
{
    g_autoptr(GRegex) marks = compile_pattern("\\s*\\*/\\h*$|" LINE_BREAK);
    g_autofree char *joined = g_regex_replace_literal(marks, text, -1, 0, " ", 0, NULL);
    g_auto(GStrv) words = NULL;
    if (!g_utf8_validate(joined, -1, NULL) || !g_shell_parse_argv(joined, NULL, &words, NULL)) {
        return NULL;
    }
    for (char **word = words; *word; word++) {
        if (!strchr(*word, word == words ? '/' : '=')) {
            return NULL;
        }
    }
    return g_steal_pointer(&words);
}

static bool read_line(Json *tuned, const char *text, GError **error)
{
    g_auto(GStrv) words = split_words(text);
    if (!words) {
        return fail(error, ERROR_INPUT,
                    "expected `warptrend: tuned = BENCHMARK/VARIANT AXIS=VALUE …`");
    }
    g_auto(GStrv) names = g_strsplit(words[0], "/", 2);
    Json *values = member_object(member_object(tuned, names[0]), names[1]);
    for (char **word = words + 1; *word; word++) {
        g_auto(GStrv) sides = g_strsplit(*word, "=", 2);
        if (json_get(values, sides[0]) && !json_text_is(values, sides[0], sides[1])) {
            return fail(error, ERROR_INPUT, "%s of %s is tuned to both %s and %s: keep one line",
                        sides[0], words[0], json_text(values, sides[0]), sides[1]);
        }
        json_set_text(values, sides[0], sides[1]);
    }
    return true;
}

Json *tuned_lines_read(const char *path, GError **error)
{
    g_autofree char *text = reach_read_text(path, error);
    if (!text) {
        return NULL;
    }
    g_autoptr(Json) tuned = json_object_new_object();
    g_autoptr(GRegex) regex = compile_pattern(LINE_START "(.*" WRAPPED ")");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *words = g_match_info_fetch(match, 1);
        if (!read_line(tuned, words, error)) {
            g_autofree char *name = g_path_get_basename(path);
            g_prefix_error(error, "%s: ", name);
            return NULL;
        }
    }
    return g_steal_pointer(&tuned);
}

char *tuned_line_for(const char *file, const char *variant, const Json *values)
{
    GString *line = g_string_new(g_str_has_suffix(file, ".py") ? "#" : "//");
    g_string_append(line, " warptrend: tuned =");
    shell_word_write(line, variant);
    json_object_object_foreach (values, name, value) {
        g_autofree char *word = g_strjoin("=", name, json_object_get_string(value), NULL);
        shell_word_write(line, word);
    }
    g_strdelimit(line->str, "\r\n", ' '); /* or a value could end the comment */
    return g_string_free(line, false);
}

GBytes *tuned_line_insert(GBytes *contents, const char *variant, const char *line)
{
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    g_autofree char *name = g_regex_escape_string(variant, -1);
    g_autofree char *pattern =
        g_strconcat(LINE_START "\\h*'?", name, "'?(?:\\h.*)?$" WRAPPED, NULL);
    g_autoptr(GRegex) regex = compile_pattern(pattern);
    const char *end = strstr(text, "\r\n") ? "\r\n" : "\n";
    char *changed =
        g_regex_match(regex, text, 0, NULL)
            ? g_regex_replace_literal(regex, text, -1, 0, line, 0, NULL)
            : g_strconcat(text, g_str_has_suffix(text, "\n") ? "" : end, end, line, end, NULL);
    return g_bytes_new_take(changed, strlen(changed));
}
