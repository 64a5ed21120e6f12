/* Which column of a plain table is what. Where that is in doubt, it is refused with the options
 * that would settle it. */
#ifndef WARPTREND_FORMATS_TABLE_LAYOUT_H
#define WARPTREND_FORMATS_TABLE_LAYOUT_H

#include "formats/table_survey.h"

typedef enum {
    USE_OPEN,    /* not yet decided */
    USE_KNOWN,   /* it is among the layout's `columns` */
    USE_VARIANT, /* it has the values of the variant that its heading names */
    USE_PARAM,
    USE_NONE,
} ColumnUse;

typedef struct {
    int columns[COLUMN_KINDS]; /* or -1 */
    ColumnUse *uses;           /* of each column */
    int count;
    bool is_wide; /* it has a column for each variant */
} Layout;

/* What the reader of a table needs of it, and has without it. */
typedef struct {
    bool is_history; /* its series need neither a name nor a unit, and nothing is stored */
    const char *benchmark;
    const char *unit;
} TableNeeds;

/* By the headings and the options alone. Other columns are left open. */
bool layout_read(Layout *layout, const CsvTable *header, GError **error);
void layout_clear(Layout *layout);

/* Decides the open columns, by their headings alone if there is no survey. */
bool layout_settle(Layout *layout, const CsvTable *header, const Survey *survey,
                   const TableNeeds *needs, GError **error);

/* The column that the headings give for the value, or -1. */
int layout_find_value(const CsvTable *header);

/* By its heading, or by "#1" for the first; or -1. */
int layout_find_named(const CsvTable *header, const char *name);

/* What layout_find_named would find it by. */
char *layout_name_column(const CsvTable *header, int column);

/* The guesses and doubts about a table, which its user has to confirm. */
typedef struct {
    Layout *layout;
    const CsvTable *header;
    const Survey *survey;
    const TableNeeds *needs;
    GPtrArray *causes;
    GPtrArray *columns; /* these four are the items of the options of those names */
    GPtrArray *variants;
    GPtrArray *params;
    GPtrArray *ignore;
    const char *benchmark;
} Advice;

/* Whether its headings are themselves dates or sizes. */
bool advice_finds_crosstab(const Advice *advice);

/* Looks for the values, the names and the dates among the open columns. */
void advice_guess_meanings(Advice *advice);

/* Makes each open column a param, or leaves it out. */
void advice_sort_params(Advice *advice);

#endif
