/* Names and numbers as people read them. What is not known reads "-". */
#ifndef WARPTREND_BASE_WORDING_H
#define WARPTREND_BASE_WORDING_H

#include "base/base.h"

/* "saxpy/vec4 n=1024", and the metric unless it is time. */
char *case_name(const Json *names);

/* In the multiple that suits it: "1.23 µs" for the unit "ns", "1.5 MiB" for "B", "12.3 GB/s". */
char *value_text(double value, const char *unit);

/* "+11.8%" for a ratio of 1.118. */
char *change_text(double ratio);

/* "+11.1% to +12.5%", from the object's "low" and "high". */
char *interval_text(const Json *object);

/* "1.30x" */
char *speedup_text(double speedup);

/* "1.30x (1.28x to 1.33x)", from the object's "speedup", "speedup_low" and "speedup_high". */
char *speedup_with_interval(const Json *item);

/* At most that many characters of the text's first line. */
char *first_line(const char *text, glong max_characters);

/* The first line of a failure's reason, and that many from its end, which usually say most. */
char *shorten_reason(const char *reason, guint last_lines);

/* Appends a space and the word, quoted if a shell needs that. */
void shell_word_write(GString *text, const char *word);

#endif
