/* Guesses what the columns with unusual headings mean. A guess is only ever suggested. */
#include "formats/table_layout.h"

#define VARIANT_HEADINGS                                                                           \
    "impl(ementation)?|variante?|version|provider|backend|library|framework|algo(rithm)?|strategy"
#define DEVICE_HEADINGS "(gpu|device)[ _]?(name|model)|card|hardware|accelerator"

static const char *heading_of(const Advice *advice, int column)
{
    return csv_table_heading(advice->header, column);
}

static bool is_open(const Advice *advice, int column)
{
    return advice->layout->uses[column] == USE_OPEN;
}

static void suggest(Advice *advice, ColumnKind kind, int column, const char *content)
{
    g_autofree char *name = layout_name_column(advice->header, column);
    advice->layout->columns[kind] = column;
    advice->layout->uses[column] = USE_KNOWN;
    g_ptr_array_add(advice->columns, g_strdup_printf("%s=%s", column_names[kind].name, name));
    g_ptr_array_add(advice->causes,
                    g_strdup_printf("the column %s seems to hold %s", name, content));
}

/* Of the unit in its heading, or that is its heading. */
static Quantity quantity_of(const Advice *advice, int column)
{
    g_autofree char *unit = heading_unit(heading_of(advice, column), NULL);
    const Unit parsed = unit_parse(*unit ? unit : heading_of(advice, column));
    const bool is_setting = parsed.quantity == QUANTITY_SIZE || strcmp(parsed.name, "Hz") == 0;
    return is_setting ? QUANTITY_OTHER : parsed.quantity;
}

static bool never_repeats(const Advice *advice, int column)
{
    return advice->survey->rows > 1 &&
           advice->survey->facts[column].distinct == advice->survey->rows;
}

/* The last column that is named like a param, or -1. */
static int find_last_axis(const Advice *advice)
{
    int last = advice->layout->count - 1;
    while (last >= 0 && heading_kind(heading_of(advice, last)) != HEADING_PARAM) {
        last--;
    }
    return last;
}

/* How likely the column is to hold the values, or 0. */
static int rank_as_value(const Advice *advice, int column, int last_axis)
{
    const ColumnFacts *facts = &advice->survey->facts[column];
    const char *heading = heading_of(advice, column);
    const HeadingKind kind = heading_kind(heading);
    const bool is_device = column == advice->layout->columns[COLUMN_DEVICE] && !facts->is_counter &&
                           (facts->has_fraction || never_repeats(advice, column));
    if (!facts->is_numbers || !(is_open(advice, column) || is_device) || kind == HEADING_ASIDE) {
        return 0;
    }
    const Quantity quantity = quantity_of(advice, column);
    if (kind == HEADING_STATISTIC) {
        return 1;
    }
    if (is_one_of("(avg|average)([ _(\\[].*)?", heading)) {
        return 6;
    }
    if (quantity != QUANTITY_OTHER) {
        return quantity == QUANTITY_TIME ? 5 : 4;
    }
    if (kind == HEADING_PARAM && !facts->has_fraction) {
        return 0;
    }
    /* What was measured stands to the right of the axes, and may happen to be round. */
    if (last_axis >= 0 && column > last_axis && !facts->is_dates && never_repeats(advice, column)) {
        return 3;
    }
    const bool is_setting = facts->is_sizes || facts->is_counter || facts->is_dates || column == 0;
    return is_setting ? 2 : 3;
}

/* Triton's perf_report writes the axes, and then "Torch (GB/s)" for each line, with six decimals.
 * Such a table leaves nothing to guess. */
static bool is_plot(const Advice *advice, const GArray *best)
{
    const int first = g_array_index(best, int, 0);
    const char *point = strchr(survey_text(advice->survey, 0, first), '.');
    const bool has_six_decimals = point && strlen(point + 1) == 6;
    g_autofree char *unit = heading_unit(heading_of(advice, first), NULL);
    guint lines = 0;
    guint axes = 0;
    for (int i = 0; i < advice->layout->count; i++) {
        const ColumnFacts *facts = &advice->survey->facts[i];
        g_autofree char *own = heading_unit(heading_of(advice, i), NULL);
        if (advice->layout->uses[i] == USE_KNOWN) {
            return false;
        }
        if (lines < best->len && i == g_array_index(best, int, lines)) {
            lines += strcmp(own, unit) == 0 && is_one_of(".+ \\(.+\\)", heading_of(advice, i));
        } else if (is_open(advice, i) && heading_kind(heading_of(advice, i)) != HEADING_ASIDE) {
            if (!facts->is_numbers && !has_six_decimals) {
                return false;
            }
            axes++;
        }
    }
    return is_known_unit(unit) && lines == best->len && axes > 0 && (lines > 1 || has_six_decimals);
}

static GArray *find_likeliest_values(const Advice *advice)
{
    GArray *best = g_array_new(false, false, sizeof(int));
    const int last_axis = find_last_axis(advice);
    int best_rank = 1;
    for (int i = 0; i < advice->layout->count; i++) {
        const int rank = rank_as_value(advice, i, last_axis);
        /* Columns of statistics or of round numbers are no set of variants. */
        if (rank > best_rank || (rank == best_rank && rank <= 2)) {
            g_array_set_size(best, 0);
            best_rank = rank;
        }
        g_array_append_vals(best, &i, rank == best_rank);
    }
    return best;
}

/* Answers whether the table is a plot's. */
static bool guess_values(Advice *advice)
{
    Layout *layout = advice->layout;
    g_autoptr(GArray) best = find_likeliest_values(advice);
    if (best->len == 0) {
        g_ptr_array_add(advice->causes,
                        g_strdup("no column is named value, and none is all numbers; name the one "
                                 "that has the values with --columns value=HEADING"));
        return false;
    }
    const bool is_a_plot = is_plot(advice, best);
    if (!is_a_plot && (best->len == 1 || layout->columns[COLUMN_VARIANT] >= 0)) {
        suggest(advice, COLUMN_VALUE, g_array_index(best, int, 0), "the values");
        return false;
    }
    layout->is_wide = true;
    for (guint i = 0; i < best->len; i++) {
        const int column = g_array_index(best, int, i);
        layout->uses[column] = USE_VARIANT;
        if (column == layout->columns[COLUMN_DEVICE]) {
            layout->columns[COLUMN_DEVICE] = -1;
        }
        if (!is_a_plot) {
            g_ptr_array_add(advice->variants, layout_name_column(advice->header, column));
        }
    }
    if (!is_a_plot) {
        g_ptr_array_add(advice->causes, g_strdup("it seems to have a column for each variant"));
    }
    return is_a_plot;
}

static bool holds_dates(const Advice *advice, int column)
{
    const ColumnFacts *facts = &advice->survey->facts[column];
    const HeadingKind kind = heading_kind(heading_of(advice, column));
    return facts->is_dates && (!facts->is_numbers || kind == HEADING_UNKNOWN);
}

static bool holds_commits(const Advice *advice, int column)
{
    return advice->survey->facts[column].is_commits &&
           heading_kind(heading_of(advice, column)) == HEADING_UNKNOWN;
}

static bool holds_names(const Advice *advice, int column)
{
    const ColumnFacts *facts = &advice->survey->facts[column];
    const char *heading = heading_of(advice, column);
    return facts->filled == advice->survey->rows && !facts->is_numbers &&
           (!*heading || heading_kind(heading) == HEADING_UNKNOWN);
}

static bool holds_variants(const Advice *advice, int column)
{
    return holds_names(advice, column) && is_one_of(VARIANT_HEADINGS, heading_of(advice, column));
}

static bool holds_devices(const Advice *advice, int column)
{
    return holds_names(advice, column) && is_one_of(DEVICE_HEADINGS, heading_of(advice, column));
}

static bool holds_benchmarks(const Advice *advice, int column)
{
    return holds_names(advice, column) && !holds_variants(advice, column) &&
           !holds_devices(advice, column);
}

static bool holds_units(const Advice *advice, int column)
{
    return holds_names(advice, column) && is_known_unit(survey_text(advice->survey, 0, column)) &&
           strlen(survey_text(advice->survey, 0, column)) > 1;
}

static void guess(Advice *advice, ColumnKind kind, bool (*holds)(const Advice *, int),
                  const char *content)
{
    for (int i = 0; i < advice->layout->count && advice->layout->columns[kind] < 0; i++) {
        if (is_open(advice, i) && holds(advice, i)) {
            suggest(advice, kind, i, content);
        }
    }
}

bool advice_finds_crosstab(const Advice *advice)
{
    int count = 0;
    for (int i = 0; i < advice->layout->count; i++) {
        const char *heading = heading_of(advice, i);
        int64_t time; /* a number is read as one too */
        count += is_open(advice, i) && advice->survey->facts[i].is_numbers &&
                 (date_from_text(heading, DAY_FIRST, &time) ||
                  date_from_text(heading, MONTH_FIRST, &time));
    }
    return count > 1 && !advice->layout->is_wide && advice->layout->columns[COLUMN_VALUE] < 0;
}

void advice_guess_meanings(Advice *advice)
{
    Layout *layout = advice->layout;
    const TableNeeds *needs = advice->needs;
    const bool lacks_value = !layout->is_wide && layout->columns[COLUMN_VALUE] < 0;
    if (lacks_value && guess_values(advice)) {
        for (int i = 0; i < layout->count && layout->uses[i] != USE_VARIANT; i++) {
            if (is_open(advice, i) && advice->survey->facts[i].is_sizes) {
                layout->uses[i] = USE_PARAM;
            }
        }
        return;
    }
    guess(advice, COLUMN_DATE, holds_dates, "the dates");
    if (needs->is_history && advice->causes->len == 0) {
        return;
    }
    guess(advice, COLUMN_COMMIT, holds_commits, "the commits");
    if (advice->causes->len > 0) {
        guess(advice, COLUMN_UNIT, holds_units, "the units");
    }
    if (!needs->benchmark) {
        guess(advice, COLUMN_BENCHMARK, holds_benchmarks, "the benchmarks");
    }
    if (!needs->is_history && !needs->benchmark && layout->columns[COLUMN_BENCHMARK] < 0) {
        const char *title = csv_table_options(advice->header)->title;
        if (!layout->is_wide || !title) {
            advice->benchmark = title ? title : "benchmark";
            g_ptr_array_add(advice->causes, g_strdup("no column names the benchmark"));
        }
    }
    /* These would do as params, so they are no reason to refuse a table. */
    if (advice->causes->len > 0) {
        guess(advice, COLUMN_DEVICE, holds_devices, "the devices");
    }
    if (advice->causes->len > 0 && !layout->is_wide) {
        guess(advice, COLUMN_VARIANT, holds_variants, "the variants");
    }
}
