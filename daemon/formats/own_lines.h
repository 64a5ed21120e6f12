/* warptrend's own JSON, an object a line: run documents, or an export. `first` has been read. */
#ifndef WARPTREND_FORMATS_OWN_LINES_H
#define WARPTREND_FORMATS_OWN_LINES_H

#include "formats/importer.h"
#include "formats/json_stream.h"

bool own_lines_read_runs(Importer *importer, JsonStream *stream, Json *first, GError **error);
bool own_lines_read_export(Importer *importer, JsonStream *stream, Json *first, GError **error);

#endif
