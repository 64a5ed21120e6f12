/* The one spelling that is kept of a name, a param's value and a commit's id. */
#ifndef WARPTREND_MODEL_SPELLING_H
#define WARPTREND_MODEL_SPELLING_H

#include "base/base.h"

/* Takes the blanks off both ends, in place, and returns it. */
char *name_trim(char *name);

/* Trims it in place, and takes off git's "refs/heads/". Returns it. */
char *branch_respell(char *branch);

/* The number that a text such as "1024" or "1.5e3" spells, or NULL: "007" and "0x10" are names. */
Json *number_from_name(const char *text);

/* Git abbreviates to no fewer digits unless it is told to. */
enum { SHORTEST_COMMIT = 7, FULL_COMMIT = 40 };

/* Trims it in place, and puts a hash in lower case. Returns it. */
char *commit_respell(char *commit);

/* Whether it is the start of a longer hash. Build numbers and tags abbreviate nothing. */
bool commit_abbreviates(const char *start, const char *whole);

#endif
