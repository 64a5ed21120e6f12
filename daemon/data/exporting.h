/* Writes out a store as it was at one moment, a piece at a time. */
#ifndef WARPTREND_DATA_EXPORTING_H
#define WARPTREND_DATA_EXPORTING_H

#include "store/dump.h"

typedef struct Export Export;

typedef struct {
    bool is_csv;
    bool withholds_source;
    DumpFilter filter;
} ExportRequest;

/* Whether it holds the jobs, campaigns, sources and triage too. */
bool export_is_whole(const ExportRequest *request);

Export *export_start(const char *data_directory, const ExportRequest *request, GError **error);
void export_free(Export *export);

/* Appends the next piece; nothing at the end. */
bool export_next(Export *export, GString *text, GError **error);

/* The first and the last line, for run documents that are sent on as an export. */
#define EXPORT_OF_RUNS_START "{\"warptrend_export\":1,\"whole\":false,\"one_spelling\":true}\n"
#define EXPORT_OF_RUNS_END "{\"end\":true}\n"

#endif
