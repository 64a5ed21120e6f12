#include "frontends/command/printed_figures.h"

#include "base/wording.h"

enum { MAX_LINE = 1000, MAX_LINES = 10000, QUOTED_CHARACTERS = 100 };

#define TIME_UNIT "(?:[nuµμm]?s(?:ecs?)?|(?:nano|micro|milli)?seconds)"
#define RATE_UNIT "(?:\\w+/s(?:ec)?|[kmgtp]?flops)"
#define UNIT "(?:" TIME_UNIT "|" RATE_UNIT ")(?![[:alnum:]])"
#define NUMBER "\\d[\\d.,]*(?:e[-+]?\\d+)?"

typedef enum {
    LINE_FIGURE,
    LINE_BARE_FIGURE,
    LINE_MEMBER,
    LINE_LOG,
    LINE_DATED_ROW,
    COLOUR,
    LINE_RULE,
    CELL_NUMBER,
    CELL_DECIMAL,
    HEADING_OF_TIMES,
    KINDS
} Kind;

static const char *const patterns[] = {
    [LINE_FIGURE] =
        "[[:alnum:]].*?[\\s:=|,;[(]" NUMBER "[\\s,;|]*" UNIT "|_" TIME_UNIT "[\"']?\\s*[:=]\\s*\\d",
    /* With no unit and no heading, it may as well be the program's answer. */
    [LINE_BARE_FIGURE] = "^[[:alpha:]][^\\s,;|]*[\\s,;|]+(?:[^\\s,;|]+[,;|\\t]\\s*)*\\d+\\.\\d+$",
    /* Of a result that is not one line of JSON. */
    [LINE_MEMBER] = "[\"']unit[\"']\\s*:\\s*[\"']" UNIT "|[\"']benchmark[\"']\\s*:",
    [COLOUR] = "\\e\\[[\\d;]*m",
    /* The progress of a training or a build has times too. */
    [LINE_LOG] = "^(?:\\[|\\d+[-:/]\\d|\\d+%)|\\b(?:epoch|step|iter|iteration)\\b[ :#=]*\\d",
    /* A date that is a whole cell. A log's time may end in a comma and milliseconds. */
    [LINE_DATED_ROW] = "^\\d+[-/]\\d+[-/]\\d+(?:[ T][\\d:.+Z-]+)?(?!,\\d{3} )[,;\\t]",
    [LINE_RULE] = "^[\\s|:+=─┼├┤-]*$",
    [CELL_NUMBER] = "^[-+]?" NUMBER "\\s*(?:" UNIT ".*)?$",
    [CELL_DECIMAL] = "^[-+]?\\d+[.,]\\d",
    [HEADING_OF_TIMES] =
        "(?<![[:alnum:]])(?:(?:time|runtime|latency|throughput|bandwidth|median|"
        "elapsed|cycles|allocs|instructions|score|unit|[nuµμm]s)(?![[:alnum:]])|" RATE_UNIT ")",
};

static const GRegex *regex_for(Kind kind)
{
    static GRegex *regexes[KINDS];
    if (g_once_init_enter(&regexes[kind])) {
        g_once_init_leave(&regexes[kind], g_regex_new(patterns[kind], G_REGEX_CASELESS, 0, NULL));
    }
    return regexes[kind];
}

static bool is(const char *text, Kind kind)
{
    return g_regex_match(regex_for(kind), text, 0, NULL);
}

typedef struct {
    char border; /* the first byte of what parts its cells */
    guint cells;
    guint numbers;
    bool has_decimal;
} Row;

static Row read_row(const char *line)
{
    const char *const borders[] = {"|", "│", "\t", ";", ",", "  ", " "};
    size_t border = 0;
    while (border + 1 < G_N_ELEMENTS(borders) && !strstr(line, borders[border])) {
        border++;
    }
    g_auto(GStrv) cells = g_strsplit(line, borders[border], -1);
    Row row = {.border = *borders[border]};
    for (char **cell = cells; *cell; cell++) {
        row.cells += *g_strstrip(*cell) != '\0';
        row.numbers += is(*cell, CELL_NUMBER);
        row.has_decimal |= is(*cell, CELL_DECIMAL);
    }
    return row;
}

/* A line of words, and the rows of numbers that have come under it. */
typedef struct {
    Row heading; /* with no cells if there is none */
    bool names_times;
    guint rows_with_decimals;
} Table;

/* Answers whether that makes it a table of results. */
static bool add_line(Table *table, const char *line)
{
    const Row row = read_row(line);
    /* A data frame prints an index that has no heading. */
    const bool fits = table->heading.cells > 1 && row.border == table->heading.border &&
                      row.cells - table->heading.cells <= 1;
    if (row.numbers == 0 || !fits) {
        *table = (Table){row.numbers == 0 ? row : (Row){0}, is(line, HEADING_OF_TIMES), 0};
        return false;
    }
    table->rows_with_decimals += row.has_decimal;
    return table->names_times || table->rows_with_decimals > 1;
}

PrintedFigures printed_figures_find(const char *output, char **example)
{
    Table table = {0};
    bool had_figure = false;
    const char *next = output;
    for (int number = 0; *next && number < MAX_LINES; number++) {
        const size_t length = strcspn(next, "\n");
        const gssize read = length <= MAX_LINE ? (gssize)length : 0;
        g_autofree char *line = g_regex_replace(regex_for(COLOUR), next, read, 0, "", 0, NULL);
        next += length + (next[length] != '\0');
        const bool is_member = is(g_strstrip(line), LINE_MEMBER);
        const bool is_log = is(line, LINE_LOG) && !(table.names_times && is(line, LINE_DATED_ROW));
        if (!is_member && (is(line, LINE_RULE) || is_log)) {
            continue;
        }
        const bool is_figure = is(line, LINE_FIGURE);
        const bool is_table = is_member || add_line(&table, line) || (is_figure && had_figure);
        if (!had_figure && (is_table || is_figure || (!*example && is(line, LINE_BARE_FIGURE)))) {
            g_free(*example);
            *example = first_line(line, QUOTED_CHARACTERS);
        }
        had_figure |= is_figure;
        if (is_table) {
            return PRINTED_TABLE;
        }
    }
    return *example ? PRINTED_FIGURE : PRINTED_NOTHING;
}
