#ifndef WARPTREND_BASE_MARKDOWN_H
#define WARPTREND_BASE_MARKDOWN_H

#include "base/base.h"

/* Appends a text so that it reads as it is, on one line, also in a table's cell. */
void markdown_append(GString *markdown, const char *text);

/* Appends a row of a table, from the texts up to NULL. */
void markdown_row(GString *markdown, ...) G_GNUC_NULL_TERMINATED;

/* "Case|>Time": the head of a table, with > before the columns that align right. */
void markdown_head(GString *markdown, const char *headings);

#endif
