/* The columns of a plain CSV file that have no fixed meaning, most of which are params. */
#ifndef WARPTREND_FORMATS_PARAM_COLUMNS_H
#define WARPTREND_FORMATS_PARAM_COLUMNS_H

#include "formats/importer.h"

#define VALUE_HEADINGS "value|median|mean|duration|elapsed|latency|runtime"

typedef struct {
    const CsvTable *table;
    GArray *columns;
    char decimal_mark;
    bool has_dates;
    GHashTable *sightings;
} ParamColumns;

/* `is_used` has a flag for each column of the table. */
ParamColumns param_columns_new(const CsvTable *table, const bool *is_used);
void param_columns_clear(ParamColumns *params);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParamColumns, param_columns_clear)

/* Adds the current row's to `names->params`. It refuses a column that is more likely a remark or a
 * date, which would break a series into pieces. `run` is the number of the row's run in the file.
 */
bool param_columns_read(ParamColumns *params, const Names *names, int run, GError **error);

#endif
