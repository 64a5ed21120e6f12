/* A command's axes, the cases that they make, and how a case's values reach the command. */
#ifndef WARPTREND_FRONTENDS_COMMAND_COMMAND_AXES_H
#define WARPTREND_FRONTENDS_COMMAND_COMMAND_AXES_H

#include "model/run.h"

#define AXIS_VARIABLE_PREFIX "WARPTREND_PARAM_"

/* One value of each axis. A command without axes has one case, with no params. */
typedef struct {
    Json *params; /* as they were written, which is how the command gets them */
    bool has_run;
    Failure *failure; /* of its first run, after which it is not run again; or NULL */
} CommandCase;

/* Checks the member "axes", and turns each of its values into a list. */
bool axes_accept(Json *command, GError **error);

/* The command's own axes, with the values that were asked for, and those that asking adds. */
Json *axes_choose(const Json *command, const Json *asked, GError **error);

/* Every combination; the last axis changes fastest. */
GPtrArray *axes_list_cases(const Json *axes, GError **error);

/* Whether a text, which may be NULL, has the axis's placeholder or variable. */
bool axis_is_named_in(const char *text, const char *axis);

/* The same for what runs the benchmark: its command, and its environment. */
bool axis_is_named_by_run(const Json *command, const char *axis);

/* Replace each {axis}. In a shell script a value stays one text, inside quotes or outside. */
char *axes_fill_text(const char *text, const Json *params);
char *axes_fill_script(const char *script, const Json *params);

/* Takes over an environment, and adds a variable for each axis. Filled scripts need them. */
char **axes_export(char **environment, const Json *params);

/* Adds a case's params to a result's. Printing another value for one of them is an error. */
bool axes_label_result(Result *result, const Json *params, GError **error);

/* Whether a series has all of a case's params. */
bool axes_match_series(const Json *params, const SeriesKey *key);

#endif
