/* Writes out a store as it was at one moment, a piece at a time. */
#ifndef WARPTREND_DATA_EXPORTING_H
#define WARPTREND_DATA_EXPORTING_H

#include "base/base.h"

typedef struct Export Export;

/* `project` is NULL for everything. */
Export *export_start(const char *data_directory, bool is_csv, const char *project, GError **error);
void export_free(Export *export);

/* Appends the next piece; nothing at the end. */
bool export_next(Export *export, GString *text, GError **error);

#endif
