/* CSV that a spreadsheet opens safely. */
#ifndef WARPTREND_FORMATS_CSV_WRITER_H
#define WARPTREND_FORMATS_CSV_WRITER_H

#include "base/base.h"

/* Lists of names end with NULL. `end` follows the last cell: "," or CSV_ROW_END. */
#define CSV_ROW_END "\r\n"
void csv_append_headings(GString *text, const char *const *names, const char *end);

/* Those members of an object. The items of a list have spaces between them. */
void csv_append_members(GString *text, const Json *object, const char *const *names,
                        const char *end);

#endif
