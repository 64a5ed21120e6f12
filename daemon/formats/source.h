/* A file to be read, perhaps more than once. */
#ifndef WARPTREND_FORMATS_SOURCE_H
#define WARPTREND_FORMATS_SOURCE_H

#include "formats/csv_table.h"

/* A path or bytes. Either may be gzipped. */
typedef struct {
    const char *path;
    GBytes *bytes;
    /* NULL for a program's output: nobody is there to settle a doubt, so it is taken as it is. */
    const TableOptions *table;
} ImportSource;

/* Unpacked, from its start. */
GInputStream *source_open(const ImportSource *source, GError **error);

/* At the first header that passes the test. NULL, and no error, if there is none. */
CsvTable *source_open_table(const ImportSource *source, CsvHeaderTest is_header, GError **error);

#endif
