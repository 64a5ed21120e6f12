#include "cli/options.h"

#include <stdio.h>

enum { MAX_OPTIONS = 64 };

typedef struct {
    const Option *option;
    gboolean flag;
    char **values;
} Slot;

static bool add_value(Json *object, const char *key, const Slot *slot, GError **error)
{
    const Option *option = slot->option;
    if (option->type == OPTION_FLAG) {
        json_set_flag(object, key, true);
        return true;
    }
    if (option->type == OPTION_LIST) {
        Json *list = json_add_array(object, key);
        for (char **value = slot->values; *value; value++) {
            json_append_text(list, *value);
        }
        return true;
    }
    const char *text = slot->values[0];
    if (slot->values[1]) {
        return fail(error, ERROR_INPUT, "--%s is given more than once", option->name);
    }
    if (option->type == OPTION_TEXT) {
        json_set_text(object, key, text);
        return true;
    }
    char *end = NULL;
    const double number = g_ascii_strtod(text, &end);
    const bool is_percent = option->type == OPTION_FRACTION && strcmp(end, "%") == 0;
    const bool is_times = option->type == OPTION_FACTOR && g_ascii_strcasecmp(end, "x") == 0;
    json_set_number(object, key, is_percent ? number / 100 : number);
    return (end != text && (!*end || is_percent || is_times) && isfinite(number)) ||
           fail(error, ERROR_INPUT, "--%s takes a number, not \"%s\"", option->name, text);
}

static bool add_slot(Json *options, const Slot *slot, GError **error)
{
    if (!slot->flag && !slot->values) {
        return true;
    }
    g_auto(GStrv) keys = g_strsplit(slot->option->key, ".", 2);
    if (!keys[1]) {
        return add_value(options, keys[0], slot, error);
    }
    Json *group = json_get(options, keys[0]);
    return add_value(group ? group : json_add_object(options, keys[0]), keys[1], slot, error);
}

static GOptionEntry entry_for(Slot *slot)
{
    /* As file names, which GLib passes on unconverted whatever the locale. */
    const Option *option = slot->option;
    const bool is_flag = option->type == OPTION_FLAG;
    return (GOptionEntry){
        .long_name = option->name,
        .short_name = option->letter,
        .arg = is_flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = is_flag ? (void *)&slot->flag : (void *)&slot->values,
        .description = option->help,
        .arg_description = option->placeholder,
    };
}

/* Answers what comes before `--`, with -Idir split as GLib wants it, and moves the rest. */
static char **split_words(char **argv, Json *command, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool is_command = false;
    for (char **word = argv; *word; word++) {
        const bool follows_option = word > argv && g_str_has_suffix(word[-1], "flag");
        if (!g_utf8_validate(*word, -1, NULL)) {
            return fail_null(error, ERROR_INPUT, "the argument %s is not UTF-8", *word);
        }
        if (is_command) {
            json_append_text(command, *word);
        } else if (strcmp(*word, "--") == 0) {
            is_command = true;
        } else if (!follows_option && g_regex_match_simple("^-[Il].", *word, 0, 0)) {
            g_strv_builder_add_many(words, (*word)[1] == 'I' ? "-I" : "-l", *word + 2, NULL);
        } else {
            g_strv_builder_add(words, *word);
        }
    }
    return g_strv_builder_end(words);
}

/* GLib would recode its help for the C locale, with a ? for each character outside ASCII. */
static void print_unchanged(const char *text)
{
    printf("%s", text);
}

Json *options_parse(char **argv, const char *usage, const char *description,
                    const Option *const *tables, GError **error)
{
    static const Option arguments = {G_OPTION_REMAINING, 0, OPTION_LIST, "arguments", "", NULL};
    Slot slots[MAX_OPTIONS] = {{.option = &arguments}};
    GOptionEntry entries[MAX_OPTIONS + 1] = {entry_for(&slots[0])};
    size_t count = 1;
    for (; *tables; tables++) {
        for (const Option *option = *tables; option->name; option++, count++) {
            g_assert(count < MAX_OPTIONS);
            slots[count].option = option;
            entries[count] = entry_for(&slots[count]);
        }
    }
    g_autoptr(Json) options = json_object_new_object();
    g_auto(GStrv) words = split_words(argv, json_add_array(options, "command"), error);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_set_prgname(usage);
    g_set_print_handler(print_unchanged);
    g_option_context_set_summary(context, description);
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) misuse = NULL;
    bool parsed = words && (g_option_context_parse_strv(context, &words, &misuse) ||
                            fail(error, ERROR_INPUT, "%s; see --help", misuse->message));
    for (size_t i = 0; i < count; i++) {
        parsed = parsed && add_slot(options, &slots[i], error);
        g_strfreev(slots[i].values);
    }
    return parsed ? g_steal_pointer(&options) : NULL;
}
