/* Params from cells, in which a spreadsheet may have dressed a number up. */
#ifndef WARPTREND_FORMATS_CELL_PARAMS_H
#define WARPTREND_FORMATS_CELL_PARAMS_H

#include "formats/csv_table.h"

typedef struct {
    const CsvTable *table;
    int column;
    int value_column; /* whose decimal mark is the table's */
    const char *name;
} ParamCell;

/* `text` is the cell, or a part of it. The answer is as a program would have written it, so 1,024
 * is 1024, but the shape 128,128 stays. It fails if that is in doubt. */
char *param_cell_plain(const ParamCell *cell, const char *text, GError **error);

/* Sets the param to that. */
bool param_cell_set(const ParamCell *cell, const char *text, Json *params, GError **error);

#endif
