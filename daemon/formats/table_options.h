/* What a user says of a table where its headings and cells leave something open. */
#ifndef WARPTREND_FORMATS_TABLE_OPTIONS_H
#define WARPTREND_FORMATS_TABLE_OPTIONS_H

#include "base/date_text.h"
#include "model/run.h"

typedef enum {
    COLUMN_VALUE,
    COLUMN_DATE,
    /* From here to COLUMN_PARAMS, they name a series. */
    COLUMN_BENCHMARK,
    COLUMN_VARIANT,
    COLUMN_DEVICE,
    COLUMN_METRIC,
    COLUMN_METHOD,
    COLUMN_PARAMS,
    COLUMN_UNIT,
    COLUMN_STATUS,
    COLUMN_REASON,
    COLUMN_SAMPLES,
    COLUMN_DIRECTION,
    COLUMN_BYTES,
    COLUMN_FLOPS,
    COLUMN_ARITHMETIC,
    COLUMN_STATISTIC,
    COLUMN_REPETITION,
    /* From here on, they are members of a run. */
    COLUMN_COMMIT,
    COLUMN_BRANCH,
    COLUMN_PROJECT,
    COLUMN_PURPOSE,
    COLUMN_COMMIT_TIME,
    COLUMN_ORDER_TIME,
    COLUMN_RUN,
    COLUMN_KINDS
} ColumnKind;

typedef struct {
    const char *name;
    const char *headings; /* "unit|units" */
} ColumnNames;

extern const ColumnNames column_names[COLUMN_KINDS];

/* Whatever was not said is NULL or 0. */
typedef struct {
    bool can_ask; /* false for a program's output, where nobody could settle a doubt */
    char *headings[COLUMN_KINDS];
    GPtrArray *variants; /* these three list headings */
    GPtrArray *params;
    GPtrArray *ignored;
    char decimal_mark;
    DateOrder date_order;
    Better better;
    bool is_spelling_exact; /* gemm and GEMM are two names */
    char *title;            /* the file's name, without its directory and its extensions */
} TableOptions;

/* Reads the members "columns", "variants", "params", "ignore", "decimal", "dates", "spelling",
 * "better" and "file". The first four are texts with commas between their items, or lists of such
 * texts. */
bool table_options_read(TableOptions *options, const Json *said, GError **error);
void table_options_clear(TableOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableOptions, table_options_clear)

/* In a refusal, what follows this to its end is the options that would settle it. */
#define SUGGESTION_START ". If that is right, add:"

/* It stands there for the one thing that is never guessed. */
#define UNIT_PLACEHOLDER "UNIT"

/* Appends " --name ITEM,ITEM" as a shell and table_options_read would read it, if there is any. */
void table_option_write(GString *text, const char *name, const GPtrArray *items);

/* Appends " --name VALUE" as a shell would read it. */
void table_option_write_one(GString *text, const char *name, const char *value);

bool table_options_ignore(const TableOptions *options, const char *heading);

#endif
