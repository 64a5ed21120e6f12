/* The functions of warptrend.h that declare axes, and rule their values out. */
#include "harness/case.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/* Takes over `values`. Answers the requested value, or else the first, as text. */
static const char *declare_axis(wt_run *run, const char *name, Json *values)
{
    Case *c = case_of(run);
    if (case_may_declare(run, name) && json_get(c->axes, name)) {
        wt_fail(run, "the axis %s is declared twice", name);
    }
    json_set(c->axes, name, values);
    Json *requested = json_get(json_get(c->request, "params"), name);
    const char *text = json_object_get_string(requested ? requested : json_at(values, 0));
    return text ? text : "";
}

static bool parse_real(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

static bool parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && *end == '\0') {
        return errno == 0;
    }
    double real; /* such as 1e6 */
    if (!parse_real(text, &real) || real != rint(real) || fabs(real) > 0x1p53) {
        return false;
    }
    *value = (int64_t)real;
    return true;
}

int64_t wt_axis_int(wt_run *run, const char *name, const int64_t *values, size_t count)
{
    Json *list = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        json_append(list, json_object_new_int64(values[i]));
    }
    const char *text = declare_axis(run, name, list);
    int64_t value;
    if (!parse_integer(text, &value)) {
        wt_fail(run, "%s must be a whole number, not \"%s\"", name, text);
        value = count ? values[0] : 0;
    }
    json_set_int(case_of(run)->params, name, value);
    return value;
}

double wt_axis_real(wt_run *run, const char *name, const double *values, size_t count)
{
    Json *list = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        json_append(list, json_new_number(values[i]));
    }
    const char *text = declare_axis(run, name, list);
    double value;
    if (!parse_real(text, &value)) {
        wt_fail(run, "%s must be a finite number, not \"%s\"", name, text);
        value = count ? values[0] : 0;
    }
    json_set_number(case_of(run)->params, name, value);
    return value;
}

const char *wt_axis_text(wt_run *run, const char *name, const char *const *values, size_t count)
{
    Json *list = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        json_append_text(list, values[i]);
    }
    const char *text = declare_axis(run, name, list);
    /* Code that branches on a text would take a misspelt one for its last choice. */
    for (size_t i = 0; i < count; i++) {
        if (strcmp(values[i], text) == 0) {
            json_set_text(case_of(run)->params, name, text);
            return json_text(case_of(run)->params, name);
        }
    }
    wt_fail(run, "%s must be one of %s, not \"%s\"", name, json_print(list), text);
    return count ? values[0] : "";
}

void wt_axis_constant(wt_run *run, const char *name, int64_t built, const int64_t *values,
                      size_t count)
{
    Case *c = case_of(run);
    const int64_t value = wt_axis_int(run, name, values, count);
    json_set_int(c->constants, name, built);
    if (!json_get(json_get(c->request, "params"), name)) {
        json_set_int(c->params, name, built);
    } else if (value != built && !json_flag(c->request, "is_listed")) {
        wt_fail(run, "%s stays %lld when it is built as %lld: put its #define under #ifndef %s",
                name, (long long)built, (long long)value, name);
    }
}

int64_t wt_constant_value(wt_run *run, const char *name)
{
    const Case *c = case_of(run);
    if (!json_get(c->constants, name)) {
        wt_fail(run, "declare %s with WT_AXIS_CONSTANT before WT_VALUE", name);
        return 1;
    }
    return json_int(c->params, name);
}

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Whether C source has that name, other than in WT_VALUE. */
static bool names_macro(const char *text, const char *name)
{
    static const char wrapper[] = "WT_VALUE";
    const char *previous = "";
    for (const char *word = text; *word;) {
        size_t length = 0;
        while (is_in_name(word[length])) {
            length++;
        }
        if (length == strlen(name) && strncmp(word, name, length) == 0 &&
            strncmp(previous, wrapper, strlen(wrapper)) != 0) {
            return true;
        }
        previous = length ? word : previous;
        word += length ? length : 1;
    }
    return false;
}

void wt_constraint(wt_run *run, bool holds, const char *text)
{
    Case *c = case_of(run);
    if (!case_may_declare(run, "WT_CONSTRAINT")) {
        return;
    }
    json_object_object_foreach (c->constants, name, built) {
        (void)built;
        if (names_macro(text, name)) {
            wt_fail(run, "a constraint is asked before the build: write WT_VALUE(%s) in %s", name,
                    text);
        }
    }
    if (!holds) {
        c->is_ruled_out = true;
        wt_skip(run, "it breaks the constraint %s", text);
    }
}

void wt_gpus(wt_run *run, const int64_t *counts, size_t count)
{
    Case *c = case_of(run);
    if (!c->may_take_gpus) {
        wt_fail(run, "WT_GPUS can only be declared in the WT_CONFIGURE of a GPU variant");
        return;
    }
    c->takes_gpus = true;
    const int64_t gpus = wt_axis_int(run, "gpus", counts, count);
    if (gpus < 1 || gpus > WT_MAX_GPUS) {
        wt_fail(run, "gpus must be from 1 to %d, not %lld", WT_MAX_GPUS, (long long)gpus);
        return;
    }
    run->gpus = (int)gpus;
}
