#include "frontends/command/output_echo.h"

#include "frontends/command/command_results.h"
#include "frontends/command/command_spec.h"

struct OutputEcho {
    Workspace *workspace;
    GRegex *pattern;    /* the command's, or NULL */
    GRegex *data_shape; /* of a line of JSON or CSV, if the command's results may be those */
    GPtrArray *waiting;
    bool is_in_long_line; /* which arrives in pieces */
};

OutputEcho *output_echo_new(Workspace *workspace, const Json *command)
{
    static const char data_shape[] =
        "^\\s*(?:[{}]|\\[\\s*(?:$|[{\"])|\\],?\\s*$|\"|[-+.\\deE]+,\\s*$)|^[^,]*,\\S|^\\S+\\t\\S";
    OutputEcho *echo = g_new(OutputEcho, 1);
    *echo = (OutputEcho){workspace, .waiting = g_ptr_array_new_with_free_func(g_free)};
    if (json_text(command, "result_file") || json_text_is(command, "results", "wall")) {
        return echo;
    }
    echo->pattern = command_spec_pattern(command, NULL);
    echo->data_shape = echo->pattern ? NULL : g_regex_new(data_shape, 0, 0, NULL);
    return echo;
}

/* A program's own log may be in JSON too, and should not wait. */
static bool may_be_data(const OutputEcho *echo, const char *line)
{
    if (!echo->data_shape || !g_regex_match(echo->data_shape, line, 0, NULL)) {
        return false;
    }
    g_autoptr(Json) object = json_parse_object(line, strlen(line), NULL);
    return !object || command_results_is_result(object) || strchr(line, '[') || *line == ' ';
}

static GHashTable *line_set(const char *text)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *line = text; *line;) {
        const size_t length = strcspn(line, "\r\n");
        g_hash_table_add(set, g_strstrip(g_strndup(line, length)));
        line += length + (line[length] != '\0');
    }
    return set;
}

static bool has_line(GHashTable *set, const char *line)
{
    g_autofree char *bare = g_strstrip(g_strdup(line));
    return *bare && g_hash_table_contains(set, bare);
}

static void log_lines(const OutputEcho *echo, GString *lines)
{
    if (lines->len > 0) {
        workspace_log_output(echo->workspace, g_string_truncate(lines, lines->len - 1)->str);
    }
}

static void hear(void *context, const char *text)
{
    OutputEcho *echo = context;
    g_autoptr(GString) matched = g_string_new(NULL);
    if (echo->pattern) {
        command_results_add_matched_lines(matched, echo->pattern, text);
    }
    g_autoptr(GHashTable) matches = line_set(matched->str);
    g_autoptr(GString) others = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const bool waits =
            echo->is_in_long_line || has_line(matches, *line) || may_be_data(echo, *line);
        echo->is_in_long_line = waits && strlen(*line) >= LONGEST_FED_LINE;
        if (waits) {
            g_ptr_array_add(echo->waiting, g_strdup(*line));
        } else {
            g_string_append_printf(others, "%s\n", *line);
        }
    }
    log_lines(echo, others);
}

OutputListener output_echo_listener(OutputEcho *echo)
{
    return (OutputListener){hear, echo};
}

void output_echo_finish(OutputEcho *echo, const char *result_lines)
{
    const char *read = result_lines && echo->waiting->len > 0 ? result_lines : "";
    g_autoptr(GHashTable) results = line_set(read);
    g_autoptr(GString) others = g_string_new(NULL);
    bool follows_piece = false;
    EACH (const char, line, echo->waiting) {
        const bool is_piece = strlen(line) >= LONGEST_FED_LINE;
        const bool is_result =
            has_line(results, line) || ((is_piece || follows_piece) && strstr(read, line));
        if (!is_result) {
            g_string_append_printf(others, "%s\n", line);
        }
        follows_piece = is_piece;
    }
    log_lines(echo, others);
    g_clear_pointer(&echo->pattern, g_regex_unref);
    g_clear_pointer(&echo->data_shape, g_regex_unref);
    g_ptr_array_unref(echo->waiting);
    g_free(echo);
}
