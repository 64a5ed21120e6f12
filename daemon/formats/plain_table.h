/* The rows of a table that a person, a script or `warptrend export` wrote. */
#ifndef WARPTREND_FORMATS_PLAIN_TABLE_H
#define WARPTREND_FORMATS_PLAIN_TABLE_H

#include "formats/source.h"
#include "formats/table_layout.h"

/* A long table has one, and a wide table one for each variant. */
typedef struct {
    int column;
    char *variant;
    char *unit; /* of the heading, where it may be none that is known; or empty */
} ValueColumn;

typedef struct {
    const ImportSource *source;
    CsvTable *csv;
    CsvHeaderTest is_header;
    size_t header_line;
    Layout layout;
    bool is_export;
    GPtrArray *values; /* of ValueColumn */
    GArray *totals;    /* the lines that are passed over */
    guint totals_passed;
    GHashTable *spellings; /* the first of each name, or NULL if they may differ */
} PlainTable;

/* NULL, and no error, if the source has nothing like a table. */
PlainTable *plain_table_find(const ImportSource *source, const TableNeeds *needs, GError **error);
void plain_table_free(PlainTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlainTable, plain_table_free)

/* Works out its layout, and adds to `notes` what it leaves out. */
bool plain_table_start(PlainTable *table, const TableNeeds *needs, Json *notes, GError **error);

bool plain_table_rewind(PlainTable *table, GError **error);

/* False at the end, and `error` is set only if something is wrong. */
bool plain_table_next_row(PlainTable *table, GError **error);

/* The rest read the current row. An empty cell, or a column that the table lacks, is NULL. */
const char *plain_table_text(const PlainTable *table, ColumnKind kind);

Json *plain_table_params(const PlainTable *table, GError **error);
bool plain_table_status(const PlainTable *table, Status *status, GError **error);
bool plain_table_direction(const PlainTable *table, Better *better, GError **error);

/* That of the cell, else of the column of units, else of the heading if it is known; or NULL. */
const char *plain_table_unit(const PlainTable *table, const ValueColumn *value);

bool plain_table_value(const PlainTable *table, const ValueColumn *value, double *number,
                       GError **error);

#endif
