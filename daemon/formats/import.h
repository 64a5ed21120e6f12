/* Reads other tools' results as run documents. docs/importing.md describes each format. */
#ifndef WARPTREND_FORMATS_IMPORT_H
#define WARPTREND_FORMATS_IMPORT_H

#include "formats/source.h"

/* A flag on a run whose results continue those of the one before. */
#define IMPORT_CONTINUES "continues"

typedef struct {
    /* Members of a run document that replace the file's; "unit" and "benchmark" fill its gaps. */
    const Json *given;
    bool skips_plain_csv; /* which a program's output may resemble by chance */

    /* Gets each run document in turn, with an "id" that is the same for the same content. The lines
     * of an export come as they are, but a long run in parts: see IMPORT_CONTINUES. */
    bool (*take)(Json *document, void *context, GError **error);
    void *context;
} ImportOptions;

/*
 * Answers {"format", "timings", "notes", "left_out": the counts of the rows that are "zero",
 * "missing", "skipped" or "failed"}. A file of no known format is ERROR_NOT_FOUND.
 */
Json *import_read(const ImportSource *source, const ImportOptions *options, GError **error);

/* Fails, saying why, if that summary has no timing. */
bool import_check_timings(const Json *summary, GError **error);

#endif
