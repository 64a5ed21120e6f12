#include "product.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

#define QUOTED_MESSAGE_BYTES 400

void outcome_free(outcome *ended)
{
    g_free(ended->output);
    g_free(ended->messages);
    json_object_put(ended->document);
    g_free(ended);
}

static void add_words(GPtrArray *command, const char *const *words)
{
    for (; words && *words; words++) {
        g_ptr_array_add(command, (char *)*words);
    }
}

outcome *product_command(const struct product *product, const char *const *wrapper,
                         const char *const *arguments)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    add_words(command, wrapper);
    add_words(command, WORDS(product->program));
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        g_ptr_array_add(command, (char *)*arguments);
    }
    add_words(command, WORDS("--json", "--data", product->data));
    add_words(command, arguments);
    g_ptr_array_add(command, NULL);

    outcome *ended = g_new0(outcome, 1);
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_DEFAULT, NULL, NULL,
                      &ended->output, &ended->messages, &status, &error)) {
        *ended = (outcome){-1, g_strdup(""), g_strdup(error->message), NULL};
        return ended;
    }
    ended->code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    ended->document = json_tokener_parse(ended->output);
    return ended;
}

outcome *product_run(const struct product *product, const char *const *wrapper,
                     const char *benchmark, const char *const *options)
{
    g_autofree char *file = g_build_filename(product->benchmarks, benchmark, NULL);
    const char *name = strchr(benchmark, '.') ? file : benchmark;

    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    add_words(arguments, WORDS("run", name, "--device", "0", "--wait", "10"));
    add_words(arguments, options);
    g_ptr_array_add(arguments, NULL);
    return product_command(product, wrapper, (const char *const *)arguments->pdata);
}

bool product_find_gpu(struct product *product, GString *problem)
{
    g_autoptr(outcome) ended = product_command(product, NULL, WORDS("doctor"));
    json_object *driver = item_where(ended->document, "checks", "name", "driver");
    if (!driver) {
        describe_failure(ended, problem);
        return false;
    }
    if (strcmp(text_of(driver, "status"), "ok") != 0) {
        g_string_append_printf(problem, "%s; %s", text_of(driver, "detail"),
                               text_of(driver, "fix"));
        return false;
    }

    json_object *gpu = item_where(ended->document, "checks", "name", "gpu");
    product->device =
        g_strdup_printf("GPU %s; driver %s", text_of(gpu, "detail"), text_of(driver, "detail"));
    product->is_simulated = strstr(ended->output, "Simulated GPU") != NULL;
    return true;
}

char *find_tool(const char *name)
{
    char *on_path = g_find_program_in_path(name);
    if (on_path) {
        return on_path;
    }
    const char *toolkit = g_getenv("CUDA_HOME");
    g_autofree char *path =
        g_build_filename(toolkit ? toolkit : "/usr/local/cuda", "bin", name, NULL);
    return g_find_program_in_path(path);
}

void describe_failure(const outcome *ended, GString *detail)
{
    const char *error = text_of(ended->document, "error");
    const size_t length = strlen(ended->messages);
    const size_t skipped = length > QUOTED_MESSAGE_BYTES ? length - QUOTED_MESSAGE_BYTES : 0;
    g_autofree char *text = g_utf8_make_valid(*error ? error : ended->messages + skipped, -1);
    g_string_append_printf(detail, "exit code %d: %s ", ended->code, text);
}

json_object *expect_result(const outcome *ended, const char *variant, const char *status,
                           GString *detail)
{
    json_object *result = item_where(ended->document, "results", "variant", variant);
    if (!result) {
        g_string_append_printf(detail, "%s has no result; ", variant);
        describe_failure(ended, detail);
        return NULL;
    }
    if (strcmp(text_of(result, "status"), status) != 0) {
        g_string_append_printf(detail, "%s is %s, not %s: %s ", variant, text_of(result, "status"),
                               status, text_of(result, "reason"));
        return NULL;
    }
    return result;
}

const char *text_of(json_object *object, const char *field)
{
    json_object *value = json_object_object_get(object, field);
    return value ? json_object_get_string(value) : "";
}

double number_of(json_object *object, const char *field)
{
    json_object *value = json_object_object_get(object, field);
    return value ? json_object_get_double(value) : NAN;
}

size_t length_of(json_object *object, const char *list)
{
    json_object *value = json_object_object_get(object, list);
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

json_object *item_of(json_object *object, const char *list, size_t index)
{
    if (index >= length_of(object, list)) {
        return NULL;
    }
    return json_object_array_get_idx(json_object_object_get(object, list), index);
}

json_object *item_where(json_object *object, const char *list, const char *field, const char *text)
{
    for (size_t i = 0; i < length_of(object, list); i++) {
        if (strcmp(text_of(item_of(object, list, i), field), text) == 0) {
            return item_of(object, list, i);
        }
    }
    return NULL;
}

double seconds_since(gint64 monotonic_start)
{
    return (double)(g_get_monotonic_time() - monotonic_start) / G_USEC_PER_SEC;
}
