/* Drives warptrend through its command line, and reads its answers. */
#ifndef WARPTREND_GPU_PRODUCT_H
#define WARPTREND_GPU_PRODUCT_H

#include <glib.h>
#include <json.h>
#include <stdbool.h>

struct product {
    const char *program;
    const char *benchmarks; /* the directory of spin.cu and its like */
    const char *data;       /* a data directory that is not the user's */
    const char *scratch;    /* for what measured code must reach, which the data is not */
    char *device;           /* as `doctor` describes it */
    bool is_simulated;
};

/* How a command ended. */
typedef struct outcome {
    int code; /* -1 if it did not start, or was killed */
    char *output;
    char *messages;
    json_object *document; /* NULL unless the output is JSON */
} outcome;

void outcome_free(outcome *ended);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outcome, outcome_free)

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs `warptrend ARGUMENTS --json`, under the command `wrapper` unless that is NULL. */
outcome *product_command(const struct product *product, const char *const *wrapper,
                         const char *const *arguments);

/* Runs a bundled benchmark, or a file of the benchmarks' directory, on the first GPU. */
outcome *product_run(const struct product *product, const char *const *wrapper,
                     const char *benchmark, const char *const *options);

/* Fills in `device` and `is_simulated`, or says why there is no GPU. */
bool product_find_gpu(struct product *product, GString *problem);

/* A program from the path or the toolkit, or NULL. */
char *find_tool(const char *name);

/* The first result of a variant if its status is `status`. Otherwise NULL, and `detail` says why.
 */
json_object *expect_result(const outcome *ended, const char *variant, const char *status,
                           GString *detail);
void describe_failure(const outcome *ended, GString *detail);

/* Missing fields read as "", NaN and an empty list, so that any comparison with them fails. */
const char *text_of(json_object *object, const char *field);
double number_of(json_object *object, const char *field);
size_t length_of(json_object *object, const char *list);
json_object *item_of(json_object *object, const char *list, size_t index);
json_object *item_where(json_object *object, const char *list, const char *field, const char *text);

double seconds_since(gint64 monotonic_start);

#endif
