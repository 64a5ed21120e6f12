#include "cli/input_files.h"

#include "base/wording.h"
#include "formats/directory.h"
#include "formats/table_options.h"

#include <stdio.h>

const Option table_options[] = {
    {"columns", 0, OPTION_LIST, "query.columns", "MEANING=HEADING,...",
     "What a table's columns hold, such as value=Zeit,benchmark=Op"},
    {"variants", 0, OPTION_LIST, "query.variants", "HEADING,...",
     "The columns that each hold one variant's values"},
    {"params", 0, OPTION_LIST, "query.params", "HEADING,...", "Columns that tell series apart"},
    {"ignore", 0, OPTION_LIST, "query.ignore", "HEADING,...", "Columns to leave out"},
    {"dates", 0, OPTION_TEXT, "query.dates", "day-first|month-first", "What 01/02/2026 means"},
    {"decimal", 0, OPTION_TEXT, "query.decimal", "point|comma", "Which mark comes before decimals"},
    {"spelling", 0, OPTION_TEXT, "query.spelling", "exact",
     "Names that differ only in case are not the same"},
    {0},
};

static void remove_copy(void *file)
{
    g_file_delete(file, NULL, NULL);
    g_object_unref(file);
}

GPtrArray *input_copies_new(void)
{
    return g_ptr_array_new_with_free_func(remove_copy);
}

static bool copy_pipe(const char *path, GOutputStream *output, GError **error)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autoptr(GFileInputStream) input = g_file_read(file, NULL, error);
    return input && g_output_stream_splice(output, G_INPUT_STREAM(input), 0, NULL, error) >= 0;
}

const char *input_file_prepare(const char *name, GPtrArray *copies, GError **error)
{
    const char *path = strcmp(name, "-") == 0 ? "/dev/stdin" : name;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return path;
    }
    g_autoptr(GError) failure = NULL;
    g_autoptr(GFileIOStream) stream = NULL;
    GFile *copy = g_file_new_tmp("warptrend-XXXXXX", &stream, &failure);
    if (copy) {
        g_ptr_array_add(copies, copy);
        GOutputStream *output = g_io_stream_get_output_stream(G_IO_STREAM(stream));
        const bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
        if ((is_directory ? directory_join : copy_pipe)(path, output, &failure)) {
            g_output_stream_close(output, NULL, &failure);
        }
    }
    return failure ? fail_null(error, ERROR_INPUT, "%s", failure->message) : g_file_peek_path(copy);
}

static void write_given(GString *text, const Option *options, const Json *given)
{
    for (const Option *option = options; option->name; option++) {
        const char *member = strchr(option->key, '.');
        Json *value =
            member ? json_get(json_get(given, "query"), member + 1) : json_get(given, option->key);
        if (option->type == OPTION_TEXT && value) {
            table_option_write_one(text, option->name, json_object_get_string(value));
        } else if (option->type == OPTION_FLAG && json_object_get_boolean(value)) {
            g_string_append_printf(text, " --%s", option->name);
        }
        JSON_EACH (item, value) {
            table_option_write_one(text, option->name, json_object_get_string(item));
        }
    }
}

/* The command as it was given, for this one file. */
static void write_command(GString *text, const Command *command, const Json *given,
                          const char *name)
{
    g_autofree char *path = g_strconcat(*name == '-' ? "./" : "", name, NULL);
    g_string_append_printf(text, "warptrend %s", command->name);
    shell_word_write(text, path);
    for (const Option *const *options = command->options; *options; options++) {
        write_given(text, *options, given);
    }
    for (const char *const *place = WORDS("data", "server"); *place; place++) {
        if (json_text(given, *place)) {
            table_option_write_one(text, *place, json_text(given, *place));
        }
    }
}

void *input_file_fail(const Command *command, const Invocation *invocation, const char *name,
                      const GError *cause, GError **error)
{
    const char *start = strstr(cause->message, SUGGESTION_START);
    const bool can_be_read_again = g_file_test(name, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR);
    g_auto(GStrv) words = NULL;
    if (!start || !can_be_read_again ||
        !g_shell_parse_argv(start + strlen(SUGGESTION_START), NULL, &words, NULL)) {
        return fail_null(error, error_code(cause), "%s: %s", name, cause->message);
    }
    g_autoptr(GString) text = g_string_new_len(cause->message, start - cause->message);
    g_string_append(text, ". If that is right, run:\n  ");
    write_command(text, command, invocation->options, name);
    /* Quoted anew, since the message may repeat what the file says. */
    for (char **word = words; *word; word++) {
        shell_word_write(text, *word);
    }
    return fail_null(error, error_code(cause), "%s: %s", name, text->str);
}

void print_file_notes(const Json *summary)
{
    JSON_EACH (note, json_get(summary, "notes")) {
        printf("%s: %s\n", json_text(summary, "file"), json_object_get_string(note));
    }
}
