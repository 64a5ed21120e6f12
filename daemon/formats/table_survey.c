#include "formats/table_survey.h"

#include "formats/date_column.h"
#include "formats/number_text.h"

enum { MOST_CELLS = 1 << 19, LONGEST_TEXT = 200, DATES_TRIED = 20 };

typedef struct {
    const char *text; /* the same pointer for the same text */
    double number;    /* or NaN */
} Cell;

/* Of a column's rows so far. */
typedef struct {
    double sum;
    bool has_gap;
} Tally;

static const Cell *cell_at(const Survey *survey, guint row, int column)
{
    return &g_array_index(survey->cells, Cell, row * survey->columns + (guint)column);
}

const char *survey_text(const Survey *survey, guint row, int column)
{
    return cell_at(survey, row, column)->text;
}

bool row_repeats_header(const CsvTable *table)
{
    for (int i = 0; i < csv_table_column_count(table); i++) {
        if (strcmp(csv_table_cell(table, i), csv_table_heading(table, i)) != 0) {
            return false;
        }
    }
    return true;
}

static Cell read_cell(const Survey *survey, const char *whole, char mark)
{
    const char *unit = cell_unit(whole);
    g_autofree char *text = g_strndup(whole, MIN(strlen(whole), LONGEST_TEXT));
    Cell cell = {g_string_chunk_insert_const(survey->texts, text), NAN};
    g_autofree char *digits = g_strndup(text, unit ? (gsize)(unit - whole) : strlen(text));
    if (!number_from_text(g_strchomp(digits), mark, &cell.number)) {
        cell.number = NAN;
    }
    return cell;
}

static bool is_date(const char *text)
{
    const int64_t year_2010 = 14610 * G_TIME_SPAN_DAY;
    int64_t time;
    double number;
    if (!date_from_cell(text, DAY_FIRST, &time) && !date_from_cell(text, MONTH_FIRST, &time)) {
        return false;
    }
    if (number_from_text(text, '.', &number)) {
        return time > year_2010 && time < g_get_real_time() + G_TIME_SPAN_DAY;
    }
    /* 1.2.10 is a version. */
    return is_one_of(".*((19|20)\\d\\d|\\d/\\d\\d?/\\d|[a-z]{3}).*", text);
}

static bool is_word_of(const char *label, const char *const *words)
{
    for (; *words; words++) {
        if (headings_match(label, strcspn(label, ":"), *words, strlen(*words))) {
            return true;
        }
    }
    return false;
}

/* A spreadsheet saves its sums as they are shown, rounded. */
static bool is_close(double a, double b)
{
    return fabs(a - b) <= 0.01 * fabs(b);
}

/* Whether the row after the last one, which is in `cells` already, sums up those above it. A
 * benchmark may well be named sum, or total, so the word alone never decides. */
static bool is_total(const Survey *survey, const Tally *tallies, GHashTable *labels)
{
    int first = 0;
    while (first + 1 < (int)survey->columns && !*survey_text(survey, survey->rows, first)) {
        first++;
    }
    const char *label = survey_text(survey, survey->rows, first);
    const bool is_plain_total = is_word_of(
        label, WORDS("total", "totals", "grand total", "subtotal", "average", "geomean", "gesamt"));
    if (survey->rows == 0 || g_hash_table_contains(labels, label) ||
        (!is_plain_total && !is_word_of(label, WORDS("sum", "summe", "mean", "avg", "median")))) {
        return false;
    }
    const Cell *above = cell_at(survey, survey->rows - 1, first);
    if (!isnan(above->number) || is_date(above->text)) {
        return true;
    }
    const bool is_typed = is_plain_total && g_ascii_isupper(*label);
    for (int i = 0; i < (int)survey->columns && is_typed; i++) {
        const Cell *cell = cell_at(survey, survey->rows, i);
        const double sum = tallies[i].sum;
        const bool is_mean =
            !strcasestr(label, "total") && is_close(cell->number, sum / survey->rows);
        if ((!*cell->text && !tallies[i].has_gap) ||
            (survey->rows > 1 && sum != 0 && (is_close(cell->number, sum) || is_mean))) {
            return true;
        }
    }
    return false;
}

static bool is_sentence(const char *text)
{
    int words = 0;
    for (const char *letter = text; *letter && letter[1]; letter++) {
        const bool starts_word = letter == text || letter[-1] == ' ';
        words += starts_word && g_ascii_isalpha(letter[0]) && g_ascii_islower(letter[1]);
    }
    return words >= 3 && !strpbrk(text, "<=");
}

/* Whether that row has nothing but a remark at its start. */
static bool is_footnote(const Survey *survey)
{
    for (int i = 1; i < (int)survey->columns; i++) {
        if (*survey_text(survey, survey->rows, i)) {
            return false;
        }
    }
    const char *text = survey_text(survey, survey->rows, 0);
    return survey->columns > 1 &&
           (g_str_has_prefix(text, "# ") || (survey->columns > 2 && is_sentence(text)));
}

static void read_rows(Survey *survey, CsvTable *table)
{
    g_autofree Tally *tallies = g_new0(Tally, survey->columns);
    g_autofree char *marks = g_malloc(survey->columns);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < survey->columns; i++) {
        marks[i] = csv_table_decimal_mark(table, (int)i) == ',' ? ',' : '.';
    }
    while (survey->cells->len < MOST_CELLS && csv_table_next_row(table, NULL)) {
        if (row_repeats_header(table)) {
            continue;
        }
        for (int i = 0; i < (int)survey->columns; i++) {
            const Cell cell = read_cell(survey, csv_table_cell(table, i), marks[i]);
            g_array_append_val(survey->cells, cell);
        }
        if (is_footnote(survey) || is_total(survey, tallies, labels)) {
            const size_t line = csv_table_line(table);
            g_array_append_val(survey->totals, line);
            g_array_set_size(survey->cells, survey->rows * survey->columns);
            continue;
        }
        for (int i = 0; i < (int)survey->columns; i++) {
            const Cell *cell = cell_at(survey, survey->rows, i);
            tallies[i].sum += isnan(cell->number) ? 0 : cell->number;
            tallies[i].has_gap |= !*cell->text;
        }
        g_hash_table_add(labels, (void *)survey_text(survey, survey->rows, 0));
        survey->rows++;
    }
    survey->is_whole = survey->cells->len < MOST_CELLS;
}

static bool is_round(double number)
{
    return fmod(number, 16) == 0 || fmod(number, 100) == 0 || number == 1 || number == 2 ||
           number == 4 || number == 8;
}

static bool is_hash(const char *text)
{
    const size_t length = strspn(text, "0123456789abcdefABCDEF");
    return length >= 7 && length <= 64 && !text[length];
}

/* 0.25 or 1.5, as a setting would be, where a measurement has more digits. 4.096 may be 4096. */
static bool is_coarse(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.2g", number), NULL) == number ||
           fmod(number * 16, 1) == 0 || fabs(remainder(number, 1.024)) < 1e-9;
}

static bool takes_turns(const Survey *survey, int column, guint distinct)
{
    guint stretches = 0;
    guint like_first = 0;
    for (guint row = 0; row < survey->rows; row++) {
        const char *text = survey_text(survey, row, column);
        stretches += row == 0 || text != survey_text(survey, row - 1, column);
        like_first += text == survey_text(survey, 0, column);
    }
    return distinct > 1 && stretches >= 2 * distinct &&
           fabs((double)like_first * distinct - survey->rows) <= survey->rows / 4.0;
}

static ColumnFacts find_facts(const Survey *survey, int column, const char *heading)
{
    ColumnFacts facts = {.is_numbers = true,
                         .is_counter = true,
                         .is_dates = true,
                         .is_commits = true,
                         .is_coarse = true};
    bool are_round = true;
    for (guint row = 0; row < survey->rows; row++) {
        const Cell *cell = cell_at(survey, row, column);
        const double number = cell->number;
        facts.is_counter &= number == cell_at(survey, 0, column)->number + row;
        if (cell_means_missing(cell->text) || g_ascii_strcasecmp(cell->text, "nan") == 0) {
            continue;
        }
        facts.is_dates = facts.is_dates && (facts.filled >= DATES_TRIED || is_date(cell->text));
        facts.filled++;
        facts.is_numbers &= !isnan(number);
        facts.is_commits &= is_hash(cell->text);
        facts.has_fraction |= isfinite(number) && number != floor(number);
        facts.has_unit |= cell_unit(cell->text) != NULL;
        facts.has_sentence |= is_sentence(cell->text);
        facts.is_coarse = facts.is_coarse && is_coarse(number);
        are_round &= is_round(number);
    }
    g_autofree guint64 *keys = survey_new_keys(survey);
    survey_toggle(survey, keys, column);
    facts.distinct = survey_count(survey, keys, NULL);
    facts.takes_turns = takes_turns(survey, column, facts.distinct);
    facts.is_numbers &= facts.filled > 0;
    facts.is_counter &= survey->rows > 1;
    facts.is_sizes = facts.is_numbers && !facts.has_fraction &&
                     (are_round || 2 * facts.distinct <= facts.filled);
    facts.is_dates &=
        facts.filled > 0 && (!facts.is_numbers || !are_round || heading_speaks_of_dates(heading));
    facts.is_commits &= facts.filled > 0 && !facts.is_numbers;
    return facts;
}

Survey survey_take(CsvTable *table)
{
    Survey survey = {
        .columns = (guint)csv_table_column_count(table),
        .totals = g_array_new(false, false, sizeof(size_t)),
        .cells = g_array_new(false, false, sizeof(Cell)),
        .texts = g_string_chunk_new(4096),
    };
    read_rows(&survey, table);
    survey.facts = g_new(ColumnFacts, survey.columns);
    for (guint i = 0; i < survey.columns; i++) {
        survey.facts[i] = find_facts(&survey, (int)i, csv_table_heading(table, (int)i));
    }
    return survey;
}

void survey_clear(Survey *survey)
{
    g_free(survey->facts);
    g_array_unref(survey->totals);
    g_array_unref(survey->cells);
    g_string_chunk_free(survey->texts);
}

bool survey_sets_level(const Survey *survey, int column, int value_column)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    double from_above = 0;
    double from_alike = 0;
    for (guint row = 0; row < survey->rows; row++) {
        const Cell *value = cell_at(survey, row, value_column);
        const Cell *alike = g_hash_table_lookup(latest, survey_text(survey, row, column));
        const double above = alike ? cell_at(survey, row - 1, value_column)->number : NAN;
        if (alike && isfinite(value->number + above + alike->number)) {
            from_above += fabs(value->number - above);
            from_alike += fabs(value->number - alike->number);
        }
        g_hash_table_insert(latest, (void *)survey_text(survey, row, column), (void *)value);
    }
    return from_above > 2 * from_alike;
}

guint64 *survey_new_keys(const Survey *survey)
{
    return g_new0(guint64, survey->rows + 1);
}

static guint64 scramble(guint64 bits)
{
    for (int round = 0; round < 2; round++) {
        bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
    }
    return bits ^ (bits >> 32);
}

void survey_toggle(const Survey *survey, guint64 *keys, int column)
{
    for (guint row = 0; row < survey->rows && column >= 0; row++) {
        const Cell *cell = cell_at(survey, row, column);
        guint64 bits = (uintptr_t)cell->text;
        /* 1,024 is 1024, but 4 KiB is not 4 MiB. */
        if (!isnan(cell->number) && !cell_unit(cell->text)) {
            memcpy(&bits, &cell->number, sizeof bits);
        }
        keys[row] ^= scramble(scramble(bits) + (guint)column);
    }
}

guint survey_count(const Survey *survey, const guint64 *keys, const guint64 *more)
{
    g_autofree guint64 *joined = survey_new_keys(survey);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint row = 0; row < survey->rows; row++) {
        joined[row] = keys[row] ^ (more ? more[row] : 0);
        g_hash_table_add(seen, &joined[row]);
    }
    return g_hash_table_size(seen);
}
