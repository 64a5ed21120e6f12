/* A look at the first rows of a table, for what its headings do not say. */
#ifndef WARPTREND_FORMATS_TABLE_SURVEY_H
#define WARPTREND_FORMATS_TABLE_SURVEY_H

#include "formats/headings.h"

/* What a column holds. Each flag is true of all its filled cells, unless it says "has". */
typedef struct {
    guint filled;
    guint distinct;
    bool is_numbers;
    bool is_counter;  /* 1, 2, 3 */
    bool is_sizes;    /* whole numbers that someone has chosen: round, or often repeated */
    bool is_coarse;   /* numbers of two digits or so */
    bool takes_turns; /* its texts come round again, each about as often */
    bool is_dates;
    bool is_commits;
    bool has_fraction;
    bool has_unit;
    bool has_sentence;
} ColumnFacts;

typedef struct {
    guint rows;
    guint columns;
    bool is_whole;      /* the table has no further rows */
    ColumnFacts *facts; /* of each column */
    GArray *totals;     /* the lines of the totals and footnotes; they are not among `rows` */
    GArray *cells;
    GStringChunk *texts;
} Survey;

/* Reads on from the header. It stops at a bad row, which the real reading reports. */
Survey survey_take(CsvTable *table);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Its start, if it is long. */
const char *survey_text(const Survey *survey, guint row, int column);

/* Whether the values are much nearer to the last one with the same text than to the one above. */
bool survey_sets_level(const Survey *survey, int column, int value_column);

/* A hash of each row's cells in some columns, to count the ways in which rows differ in them. */
guint64 *survey_new_keys(const Survey *survey);

/* Adds a column to the keys, or takes it out again. Column -1 changes nothing. */
void survey_toggle(const Survey *survey, guint64 *keys, int column);

/* How many different keys there are, or pairs of keys if `more` is not NULL. */
guint survey_count(const Survey *survey, const guint64 *keys, const guint64 *more);

/* As happens where files were joined. */
bool row_repeats_header(const CsvTable *table);

#endif
