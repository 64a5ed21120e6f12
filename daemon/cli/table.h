/* Text in columns, on stdout. */
#ifndef WARPTREND_CLI_TABLE_H
#define WARPTREND_CLI_TABLE_H

#include "base/base.h"

typedef struct Table Table;

/* "variant|>median": the headings, with > before those that align right. */
Table *table_new(const char *headings);

/* Cells fill rows from the left. Control characters are shown as spaces. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for a text that was allocated, which it frees. */
void table_take(Table *table, char *text);

/* Leaves out the columns that are empty, and frees the table. */
void table_print(Table *table);

#endif
