#include "gate/comment.h"

#include "base/wording.h"
#include "forges/text.h"

enum {
    SHOWN = 10,         /* of each list, before the fold */
    SHOWN_PER_CASE = 5, /* of its differences */
    LONGEST_TEXT = 300, /* in characters */
    DETAIL_LINES = 20,  /* of a notice */
    CLOSING_ROOM = 300, /* for the end of a fold, and the last remarks */
};

#define TABLE_HEAD                                                                                 \
    "| Case | Base | This change | Cost | 99% interval | Verdict |\n|---|--:|--:|--:|--:|---|\n"

/* The worst first. */
typedef enum {
    RANK_FAILED,
    RANK_SLOWER,
    RANK_SLOWER_UNCHANGED,
    RANK_INCONCLUSIVE,
    RANK_FASTER,
    RANK_SAME,
    RANKS,
} Rank;

typedef struct {
    GString *text;
    size_t room; /* that the text may fill */
    guint left_out;
} Comment;

static const char *describe_unchanged_code(const Json *item)
{
    if (json_text_is(item, "code", "moved")) {
        return "its code is unchanged, and only moved in the binary";
    }
    return json_text_is(item, "code", "identical") ? "identical code" : NULL;
}

static Rank rank_of(const Json *item)
{
    switch (verdict_from_name(json_text(item, "verdict"))) {
    case VERDICT_SLOWER:
        return describe_unchanged_code(item) ? RANK_SLOWER_UNCHANGED : RANK_SLOWER;
    case VERDICT_INCONCLUSIVE:
        return RANK_INCONCLUSIVE;
    case VERDICT_FASTER:
        return RANK_FASTER;
    case VERDICT_SAME:
        return RANK_SAME;
    case VERDICT_FAILED:
        break;
    }
    return RANK_FAILED;
}

/* A count that was zero has no ratio, and no change is larger. */
static double size_of_change(const Json *item)
{
    const double ratio = json_number(item, "ratio");
    if (!isfinite(ratio)) {
        return INFINITY;
    }
    return rank_of(item) == RANK_FASTER ? -ratio : ratio;
}

static int compare_cases(const void *left, const void *right)
{
    const Json *a = *(Json *const *)left;
    const Json *b = *(Json *const *)right;
    if (rank_of(a) != rank_of(b)) {
        return (int)rank_of(a) - (int)rank_of(b);
    }
    return (size_of_change(a) < size_of_change(b)) - (size_of_change(a) > size_of_change(b));
}

static GPtrArray *sort_cases(const Json *answer)
{
    GPtrArray *cases = g_ptr_array_new();
    JSON_EACH (item, json_get(answer, "comparisons")) {
        g_ptr_array_add(cases, item);
    }
    g_ptr_array_sort(cases, compare_cases);
    return cases;
}

static const char *choose_headline(const Json *answer, GateOutcome outcome)
{
    static const char *const headlines[] = {
        [GATE_UNDECIDED] = "nothing was measured",
        [GATE_PASSED] = "nothing is slower",
        [GATE_INCONCLUSIVE] = "inconclusive",
        [GATE_SLOWER] = "slower",
        [GATE_WRONG] = "wrong output",
        [GATE_MISSING] = "some cases are missing",
        [GATE_BROKEN] = "something did not build or run",
    };
    if (outcome != GATE_PASSED || json_length(json_get(answer, "comparisons")) > 0) {
        return headlines[outcome];
    }
    return json_length(json_get(answer, "identical")) > 0 ? "identical code" : "nothing to compare";
}

/* "2 slower, 14 the same", or "" if nothing was compared. */
static char *count_cases(const Json *answer)
{
    static const char *const words[RANKS] = {"failed",       "slower", "slower with unchanged code",
                                             "inconclusive", "faster", "the same"};
    guint counts[RANKS] = {0};
    JSON_EACH (item, json_get(answer, "comparisons")) {
        counts[rank_of(item)]++;
    }
    GString *text = g_string_new(NULL);
    for (int i = 0; i < RANKS; i++) {
        if (counts[i] > 0) {
            g_string_append_printf(text, "%s%u %s", text->len ? ", " : "", counts[i], words[i]);
        }
    }
    return g_string_free(text, false);
}

static char *quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *start = first_line(g_strdelimit(valid, "\r\n", ' '), LONGEST_TEXT);
    return forge_quote(start);
}

static char *quote_name(const Json *item)
{
    g_autofree char *name = case_name(item);
    return quote(name);
}

static char *quote_value(const Json *item, const char *side)
{
    g_autofree char *text =
        value_text(json_number(json_get(item, side), "value"), json_text(item, "unit"));
    return quote(text);
}

static char *write_row(const Json *item)
{
    g_autofree char *name = quote_name(item);
    g_autofree char *link =
        forge_link(name, rank_of(item) == RANK_SAME ? NULL : json_text(item, "url"));
    g_autofree char *before = quote_value(item, "a");
    g_autofree char *after = quote_value(item, "b");
    g_autofree char *change = change_text(json_number(item, "ratio"));
    g_autofree char *interval = interval_text(item);
    g_autofree char *verdict = g_strconcat(
        json_text(item, "verdict"), json_text_is(item, "failed_side", "a") ? " at the base" : "",
        rank_of(item) == RANK_SLOWER_UNCHANGED ? ", code unchanged" : "", NULL);
    const char *const cells[] = {link, before, after, change, interval, verdict};
    GString *row = g_string_new("|");
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_autoptr(GString) cell = g_string_new(cells[i]);
        g_string_replace(cell, "|", "\\|", 0);
        g_string_append_printf(row, " %s |", cell->str);
    }
    return g_string_free(g_string_append_c(row, '\n'), false);
}

/* Why it has its verdict, and what changed in its kernels. NULL if there is nothing to say. */
static char *write_explanation(const Json *item)
{
    const Json *differences = json_get(item, "differences");
    const char *unchanged = describe_unchanged_code(item);
    g_autoptr(GString) points = g_string_new(NULL);
    if (json_text(item, "reason")) {
        g_autofree char *line = first_line(json_text(item, "reason"), LONGEST_TEXT);
        g_autofree char *reason = quote(line);
        g_string_append_printf(points, "; %s", reason);
    }
    if (unchanged && rank_of(item) != RANK_SAME) {
        g_string_append_printf(points, "; %s", unchanged);
    }
    for (size_t i = 0; i < MIN(json_length(differences), SHOWN_PER_CASE); i++) {
        g_autofree char *difference = quote(json_object_get_string(json_at(differences, i)));
        g_string_append_printf(points, "; %s", difference);
    }
    if (json_length(differences) > SHOWN_PER_CASE) {
        g_string_append_printf(points, "; and %zu more", json_length(differences) - SHOWN_PER_CASE);
    }
    g_autofree char *name = quote_name(item);
    return points->len ? g_strdup_printf("- %s:%s\n", name, points->str + 1) : NULL;
}

/* Lines of Markdown, on either side of the fold. */
typedef struct {
    GPtrArray *shown;
    GPtrArray *folded;
} Lines;

static Lines lines_new(void)
{
    return (Lines){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

static void lines_clear(Lines *lines)
{
    g_ptr_array_unref(lines->shown);
    g_ptr_array_unref(lines->folded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* It takes `line`, which may be NULL. */
static void lines_add(const Lines *lines, bool is_shown, char *line)
{
    if (line) {
        g_ptr_array_add(is_shown ? lines->shown : lines->folded, line);
    }
}

static void list_names(const Lines *notes, const char *prefix, const Json *items)
{
    JSON_EACH (item, items) {
        g_autofree char *name = quote_name(item);
        lines_add(notes, item_index < SHOWN, g_strdup_printf("- %s: %s\n", prefix, name));
    }
}

/* Those that give a compared case's reason are in its explanation already. */
static void list_remarks(const Lines *notes, const Json *answer)
{
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    JSON_EACH (item, json_get(answer, "comparisons")) {
        g_autofree char *name = case_name(item);
        g_autofree char *reason = first_line(json_text_or(item, "reason", ""), LONGEST_TEXT);
        g_hash_table_add(said, g_strdup_printf("%s: %s", name, reason));
    }
    guint count = 0;
    JSON_EACH (remark, json_get(answer, "remarks")) {
        if (g_hash_table_add(said, g_strdup(json_object_get_string(remark)))) {
            g_autofree char *text = quote(json_object_get_string(remark));
            lines_add(notes, count++ < SHOWN, g_strdup_printf("- %s\n", text));
        }
    }
}

/* As many whole lines as fit, between `opening` and `closing`. Nothing, if none does. */
static void add_block(Comment *comment, const char *opening, const GPtrArray *lines,
                      const char *closing)
{
    guint count = 0;
    EACH (const char, line, lines) {
        const char *before = count == 0 ? opening : "";
        if (comment->text->len + strlen(before) + strlen(line) > comment->room) {
            break;
        }
        g_string_append_printf(comment->text, "%s%s", before, line);
        count++;
    }
    g_string_append(comment->text, count > 0 ? closing : "");
    comment->left_out += lines->len - count;
}

static void add_fold(Comment *comment, const char *noun, const char *head, const GPtrArray *lines)
{
    g_autofree char *opening = g_strdup_printf("\n<details><summary>%u %s%s</summary>\n\n%s",
                                               lines->len, noun, lines->len == 1 ? "" : "s", head);
    add_block(comment, opening, lines, "\n</details>\n");
}

static void add_sentence(GPtrArray *sentences, const char *before, const char *text)
{
    if (text && *text) {
        g_ptr_array_add(sentences, g_strdup_printf("%s%s. ", before, text));
    }
}

static void add_overview(Comment *comment, const Json *answer)
{
    g_autofree char *counts = count_cases(answer);
    g_autofree char *head = g_strndup(json_text(answer, "head"), 7);
    g_autofree char *device = quote(json_text_or(answer, "device", ""));
    g_autofree char *link = forge_link("Details", json_text(answer, "url"));
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    add_sentence(sentences, "Cases: ", counts);
    add_sentence(sentences, "Commit: ", head);
    add_sentence(sentences, "Device: ", device);
    add_sentence(sentences, "", json_text(answer, "url") ? link : NULL);
    add_block(comment, "\n", sentences, "");
    if (g_str_has_suffix(comment->text->str, " ")) {
        comment->text->str[comment->text->len - 1] = '\n';
    }
}

char *gate_write_comment(const Json *answer, GateOutcome outcome, const CommentOptions *options)
{
    const Json *missing = json_get(answer, "only_a");
    g_autoptr(GPtrArray) cases = sort_cases(answer);
    g_auto(Lines) rows = lines_new();
    g_auto(Lines) notes = lines_new();
    EACH (const Json, item, cases) {
        const bool is_shown = item_index < SHOWN && rank_of(item) != RANK_SAME;
        lines_add(&rows, is_shown, write_row(item));
        lines_add(&notes, is_shown, write_explanation(item));
    }
    list_names(&notes, options->allows_missing ? "Removed" : "Missing", missing);
    list_remarks(&notes, answer);
    list_names(&notes, "New", json_get(answer, "only_b"));
    list_names(&notes, "Not measured, for identical code", json_get(answer, "identical"));

    Comment comment = {
        .text = g_string_new(NULL),
        .room = options->max_size ? options->max_size - CLOSING_ROOM : SIZE_MAX,
    };
    g_string_printf(comment.text, "### Performance against %.7s: %s\n", json_text(answer, "base"),
                    choose_headline(answer, outcome));
    add_overview(&comment, answer);
    add_block(&comment, "\n" TABLE_HEAD, rows.shown, "");
    add_block(&comment, "\n", notes.shown, "");
    if (json_length(missing) > 0 && !options->allows_missing) {
        g_string_append_printf(
            comment.text,
            "\nThe base has cases that this change lacks or skips. If that is meant, %s.\n",
            options->is_of_watch ? "a maintainer can merge it anyway, or set `allow_missing`"
                                 : "run the gate with `--allow-missing`");
    }
    add_fold(&comment, rows.shown->len ? "other case" : "case", TABLE_HEAD, rows.folded);
    add_fold(&comment, "more remark", "", notes.folded);
    if (comment.left_out > 0) {
        g_string_append_printf(comment.text, "\n%u more line%s did not fit in this comment.\n",
                               comment.left_out, comment.left_out == 1 ? "" : "s");
    }
    return g_string_free(comment.text, false);
}

char *gate_write_summary(const Json *answer, GateOutcome outcome)
{
    g_autoptr(GPtrArray) cases = sort_cases(answer);
    g_autofree char *counts = count_cases(answer);
    GString *text = g_string_new(choose_headline(answer, outcome));
    text->str[0] = g_ascii_toupper(text->str[0]);
    if (outcome == GATE_SLOWER && cases->len > 0) {
        g_autofree char *name = case_name(cases->pdata[0]);
        g_autofree char *short_name = first_line(name, 60);
        g_autofree char *change = change_text(json_number(cases->pdata[0], "ratio"));
        g_string_append_printf(text, ": %s %s", short_name,
                               json_get(cases->pdata[0], "ratio") ? change : "got worse");
    }
    if (*counts) {
        g_string_append_printf(text, " (%s)", counts);
    }
    return g_string_free(text, false);
}

char *gate_write_notice(const char *head, const char *headline, const char *detail, const char *url)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "### Performance of %.7s: %s\n", head, headline);
    if (detail) {
        g_autofree char *valid = g_utf8_make_valid(detail, -1);
        g_autofree char *shorter = shorten_reason(valid, DETAIL_LINES);
        g_autofree char *block = forge_quote_block(shorter);
        g_string_append_printf(text, "\n%s", block);
    }
    if (url) {
        g_autofree char *link = forge_link("Details", url);
        g_string_append_printf(text, "\n%s.\n", link);
    }
    return g_string_free(text, false);
}
