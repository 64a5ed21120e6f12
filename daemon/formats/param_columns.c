/* Tells params from remarks, ids and further figures. A param that is left out merges series, and
 * anything else that is taken for a param breaks them into pieces. */
#include "formats/table_layout.h"

#define SPLITS "seems to tell several series apart"

/* For each row of the survey. */
typedef struct {
    Advice *advice;
    const Survey *survey;
    guint64 *cases; /* by its names, and the columns that may still be params */
    guint64 *runs;
    guint64 *names; /* by its names alone */
    bool has_runs;
} Sorting;

static HeadingKind kind_of(const Sorting *sorting, int column)
{
    return heading_kind(csv_table_heading(sorting->advice->header, column));
}

/* Whether a column that is not in `cases` tells more of them apart: in one run, or at all. */
static bool tells_apart(const Sorting *sorting, int column, const guint64 *runs)
{
    const guint without = survey_count(sorting->survey, sorting->cases, runs);
    survey_toggle(sorting->survey, sorting->cases, column);
    const guint with = survey_count(sorting->survey, sorting->cases, runs);
    survey_toggle(sorting->survey, sorting->cases, column);
    return with > without;
}

static void doubt(const Sorting *sorting, int column, GPtrArray *option, const char *why)
{
    char *name = layout_name_column(sorting->advice->header, column);
    g_ptr_array_add(sorting->advice->causes, g_strdup_printf("the column %s %s", name, why));
    g_ptr_array_add(option, name);
}

/* Whether it holds words, and one benchmark has rows with and without them. */
static bool is_sometimes_empty(const Sorting *sorting, int column)
{
    g_autofree guint64 *is_empty = survey_new_keys(sorting->survey);
    for (guint row = 0; row < sorting->survey->rows; row++) {
        is_empty[row] = !*survey_text(sorting->survey, row, column);
    }
    return !sorting->survey->facts[column].is_numbers &&
           survey_count(sorting->survey, sorting->names, is_empty) >
               survey_count(sorting->survey, sorting->names, NULL);
}

/* Why its numbers seem to be no setting, or NULL. */
static const char *describe_numbers(const Sorting *sorting, int column)
{
    const ColumnFacts *facts = &sorting->survey->facts[column];
    if (facts->is_counter && sorting->survey->rows > 2) {
        return "seems to number the rows";
    }
    const bool is_measured =
        facts->has_fraction && facts->distinct > MAX(sorting->survey->rows / 2, 1);
    return is_measured ? "seems to hold a measured figure" : NULL;
}

/* What its cells say against it as a param, whatever the other columns hold; or NULL. */
static const char *find_objection(const Sorting *sorting, int column)
{
    enum { LONGEST_SWEEP = 8 };
    const Survey *survey = sorting->survey;
    const ColumnFacts *facts = &survey->facts[column];
    if (facts->filled == 0) {
        return survey->is_whole ? NULL : "is empty at first, like one for remarks";
    }
    if (facts->has_sentence || is_sometimes_empty(sorting, column)) {
        return "seems to hold remarks";
    }
    if (facts->is_dates && !facts->is_numbers) {
        return "holds dates";
    }
    const bool is_sweep =
        survey->rows <= LONGEST_SWEEP || survey_count(survey, sorting->names, NULL) == 1;
    const bool may_be_setting = facts->is_counter ? is_sweep : facts->is_coarse;
    return may_be_setting ? NULL : describe_numbers(sorting, column);
}

/* The same for one that tells no two rows of a run apart. */
static const char *find_objection_to_spare(const Sorting *sorting, int column)
{
    const ColumnFacts *facts = &sorting->survey->facts[column];
    if (!facts->is_numbers && facts->filled > 0 && 2 * facts->filled <= sorting->survey->rows &&
        facts->distinct > 1) {
        return "seems to hold remarks";
    }
    if (tells_apart(sorting, column, NULL)) {
        return "changes from run to run, which would break the series into pieces";
    }
    return describe_numbers(sorting, column);
}

/* The column that differs most goes first, and of two alike the later one. */
static int compare_candidates(const void *left, const void *right, void *facts)
{
    const int a = *(const int *)left;
    const int b = *(const int *)right;
    const guint a_count = ((const ColumnFacts *)facts)[a].distinct;
    const guint b_count = ((const ColumnFacts *)facts)[b].distinct;
    if (a_count != b_count) {
        return a_count > b_count ? -1 : 1;
    }
    return b - a;
}

/* A script that stamps each row of a sweep makes every row a run of its own. */
static bool is_swept(const Sorting *sorting, int column)
{
    const Survey *survey = sorting->survey;
    const int date = sorting->advice->layout->columns[COLUMN_DATE];
    const ColumnFacts *facts = &survey->facts[column];
    const bool is_one_day =
        date >= 0 && survey->facts[date].distinct > 1 &&
        strncmp(survey_text(survey, 0, date), survey_text(survey, survey->rows - 1, date),
                strlen("2026-01-02")) == 0;
    return facts->filled == survey->rows &&
           (facts->takes_turns || (is_one_day && 2 * facts->distinct <= survey->rows)) &&
           tells_apart(sorting, column, NULL);
}

static void judge_for_import(const Sorting *sorting, int column, bool is_needed)
{
    const char *objection = is_needed ? NULL : find_objection_to_spare(sorting, column);
    sorting->advice->layout->uses[column] = USE_PARAM;
    if (objection && is_swept(sorting, column)) {
        doubt(sorting, column, sorting->advice->params, SPLITS);
    } else if (objection) {
        doubt(sorting, column, sorting->advice->ignore, objection);
    }
}

/* A history is searched for changes, such as those that a new driver brings, so it is split only by
 * what is plainly a param. */
static void judge_for_history(const Sorting *sorting, int column, bool is_needed)
{
    const bool is_param = kind_of(sorting, column) == HEADING_PARAM;
    const bool recurs = 3 * sorting->survey->facts[column].distinct <= sorting->survey->rows;
    const int value = sorting->advice->layout->columns[COLUMN_VALUE];
    const bool may_split =
        is_param || (sorting->survey->facts[column].takes_turns &&
                     (value < 0 || survey_sets_level(sorting->survey, column, value)));
    const bool splits = is_needed ? may_split || sorting->has_runs
                                  : may_split && tells_apart(sorting, column, NULL);
    sorting->advice->layout->uses[column] = recurs && splits ? USE_PARAM : USE_NONE;
    if (recurs && splits && !(is_param && is_needed)) {
        doubt(sorting, column, sorting->advice->params, SPLITS);
    }
}

/* Takes out of `cases`, one by one, those candidates that the rest can do without. */
static void judge_candidates(const Sorting *sorting, GArray *candidates)
{
    g_autofree bool *is_needed = g_new0(bool, sorting->survey->columns);
    g_array_sort_with_data(candidates, compare_candidates, sorting->survey->facts);
    for (guint i = 0; i < candidates->len; i++) {
        const int column = g_array_index(candidates, int, i);
        survey_toggle(sorting->survey, sorting->cases, column);
        is_needed[column] = tells_apart(sorting, column, sorting->runs);
        survey_toggle(sorting->survey, sorting->cases, is_needed[column] ? column : -1);
    }
    for (guint i = 0; i < candidates->len; i++) {
        const int column = g_array_index(candidates, int, i);
        (sorting->advice->needs->is_history ? judge_for_history
                                            : judge_for_import)(sorting, column, is_needed[column]);
    }
}

/* A column named count or description is left out, unless nothing else tells some rows apart. */
static void judge_passed_over(const Sorting *sorting, int column)
{
    const ColumnFacts *facts = &sorting->survey->facts[column];
    const bool may_be_param = facts->filled == sorting->survey->rows && !facts->is_counter &&
                              (facts->is_sizes || !facts->is_numbers);
    sorting->advice->layout->uses[column] = USE_NONE;
    if (may_be_param && !sorting->advice->needs->is_history &&
        tells_apart(sorting, column, sorting->runs)) {
        Advice *advice = sorting->advice;
        doubt(sorting, column,
              kind_of(sorting, column) == HEADING_ASIDE ? advice->ignore : advice->params,
              "is all that tells some rows apart");
    }
}

static void add_known_columns(Sorting *sorting)
{
    const int *columns = sorting->advice->layout->columns;
    for (ColumnKind kind = COLUMN_DATE; kind < COLUMN_KINDS; kind++) {
        if (kind >= COLUMN_BENCHMARK && kind <= COLUMN_PARAMS) {
            survey_toggle(sorting->survey, sorting->cases, columns[kind]);
        } else if ((kind == COLUMN_DATE || kind >= COLUMN_REPETITION) && columns[kind] >= 0) {
            survey_toggle(sorting->survey, sorting->runs, columns[kind]);
            sorting->has_runs = true;
        }
    }
}

/* Beside a date, "time" is the time of day: 14:30, or a spreadsheet's fraction of a day. */
static void add_clock(const Sorting *sorting)
{
    const Layout *layout = sorting->advice->layout;
    const ColumnFacts *facts = sorting->survey->facts;
    const int date = layout->columns[COLUMN_DATE];
    const int clock = csv_table_column(sorting->advice->header, "time");
    if (date >= 0 && clock >= 0 && layout->uses[clock] == USE_OPEN &&
        (!facts[clock].is_numbers || facts[date].is_numbers)) {
        layout->uses[clock] = USE_KNOWN;
        survey_toggle(sorting->survey, sorting->runs, clock);
    }
}

/* A column named like a param is one, unless it comes and goes. Answers whether it is in doubt. */
static bool judge_alone(const Sorting *sorting, int column)
{
    Advice *advice = sorting->advice;
    const bool is_named = kind_of(sorting, column) == HEADING_PARAM && !advice->needs->is_history;
    const char *objection = is_named ? NULL : find_objection(sorting, column);
    advice->layout->uses[column] = objection ? USE_NONE : USE_PARAM;
    if (objection && !advice->needs->is_history) {
        doubt(sorting, column, advice->ignore, objection);
    }
    return is_named ? sorting->has_runs && is_sometimes_empty(sorting, column) : !objection;
}

void advice_sort_params(Advice *advice)
{
    const Survey *survey = advice->survey;
    const ColumnUse *uses = advice->layout->uses;
    g_autofree guint64 *cases = survey_new_keys(survey);
    g_autofree guint64 *runs = survey_new_keys(survey);
    Sorting sorting = {.advice = advice, .survey = survey, .cases = cases, .runs = runs};
    add_known_columns(&sorting);
    add_clock(&sorting);
    g_autofree guint64 *names = g_memdup2(cases, (survey->rows + 1) * sizeof *cases);
    sorting.names = names;
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < advice->layout->count; i++) {
        if (uses[i] == USE_OPEN && kind_of(&sorting, i) <= HEADING_PARAM &&
            judge_alone(&sorting, i)) {
            g_array_append_val(candidates, i);
        }
        survey_toggle(survey, cases, uses[i] == USE_PARAM ? i : -1);
    }
    judge_candidates(&sorting, candidates);
    for (int i = 0; i < advice->layout->count; i++) {
        if (uses[i] == USE_OPEN) {
            judge_passed_over(&sorting, i);
        }
    }
}
