/* Reads a command line into a JSON object, by tables of options. */
#ifndef WARPTREND_CLI_OPTIONS_H
#define WARPTREND_CLI_OPTIONS_H

#include "base/base.h"

typedef enum {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_NUMBER,
    OPTION_FRACTION, /* 0.05 or 5% */
    OPTION_FACTOR,   /* 1.3 or 1.3x */
    OPTION_LIST,
} OptionType;

/* A table ends with an option without a name. */
typedef struct {
    const char *name;
    char letter;
    OptionType type;
    const char *key; /* in the object; "build.sources" is a member of a member */
    const char *placeholder;
    const char *help;
} Option;

/*
 * `tables` go up to NULL. Arguments go to "arguments", and those after `--` to "command". `--help`
 * prints the help and exits.
 */
Json *options_parse(char **argv, const char *usage, const char *description,
                    const Option *const *tables, GError **error);

#endif
