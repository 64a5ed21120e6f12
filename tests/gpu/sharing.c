#include "sharing.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/wait.h>

#include "captures.h"

/* The other process is a second warptrend. With locks and data of its own, it is a stranger. */
static char **stranger_words(const struct product *product, const char *benchmark,
                             const char *option, const char *value)
{
    g_autofree char *home = g_build_filename(product->scratch, "stranger", NULL);
    g_mkdir_with_parents(home, 0700);
    g_autofree char *locks = g_strconcat("WARPTREND_LOCK_DIR=", home, NULL);
    g_autofree char *mark = g_strconcat("TENANT_FILE=", product->scratch, "/tenant", NULL);
    g_autofree char *file = g_build_filename(product->benchmarks, benchmark, NULL);
    return g_strdupv((char **)WORDS("env", locks, mark, product->program, "run", file, "--data",
                                    home, "--device", "0", "--timer", "events", "--wait", "20",
                                    "--timeout", "200", option, value));
}

typedef struct {
    GPid process;
    char *mark;
} tenant;

static void tenant_leave(tenant *stranger)
{
    g_remove(stranger->mark);
    g_free(stranger->mark);
    if (stranger->process) {
        waitpid(stranger->process, NULL, 0);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tenant, tenant_leave)

static bool tenant_arrive(tenant *stranger, const struct product *product, const char *param,
                          GString *detail)
{
    stranger->mark = g_build_filename(product->scratch, "tenant", NULL);
    g_remove(stranger->mark);
    g_auto(GStrv) words = stranger_words(product, "tenant.cu", "--param", param);
    const GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL;
    bool is_alive = g_spawn_async(NULL, words, NULL, flags, NULL, NULL, &stranger->process, NULL);
    while (is_alive && !g_file_test(stranger->mark, G_FILE_TEST_EXISTS)) {
        g_usleep(20000);
        is_alive = waitpid(stranger->process, NULL, WNOHANG) == 0;
    }
    if (!is_alive) {
        stranger->process = 0;
        g_string_append(detail, "The tenant did not start.");
    }
    return is_alive;
}

enum verdict idle_tenant_is_harmless(const struct product *product, const char *unused,
                                     GString *detail)
{
    (void)unused;
    g_auto(tenant) stranger = {0};
    if (!tenant_arrive(&stranger, product, "works=0", detail)) {
        return FAIL;
    }
    g_autoptr(outcome) ended = product_run(product, NULL, "spin.cu", WORDS("--variant", "plain"));
    json_object *result = expect_result(ended, "plain", "ok", detail);
    g_string_append_printf(detail, "The sentry saw others take %.3f of the GPU. Clocks: %s",
                           captures_foreign_share(), text_of(result, "clocks"));
    return verdict_of(result != NULL);
}

enum verdict working_tenant_is_respected(const struct product *product, const char *unused,
                                         GString *detail)
{
    (void)unused;
    g_auto(tenant) stranger = {0};
    if (!tenant_arrive(&stranger, product, "works=1", detail)) {
        return FAIL;
    }
    g_autofree char *spin = g_build_filename(product->benchmarks, "spin.cu", NULL);
    g_autoptr(outcome) refused = product_command(
        product, NULL, WORDS("run", spin, "--device", "0", "--variant", "plain", "--wait", "0"));
    json_object *skipped = expect_result(refused, "plain", "skipped", detail);
    g_autoptr(outcome) forced =
        product_run(product, NULL, "spin.cu", WORDS("--variant", "plain", "--allow-busy"));
    json_object *disturbed = expect_result(forced, "plain", "disturbed", detail);
    const double share = captures_foreign_share();
    g_string_append_printf(detail, "%s. The sentry saw others take %.3f of the GPU.",
                           text_of(skipped, "reason"), share);
    /* The stand-ins give no time slices to a real second process. */
    return verdict_of(skipped && disturbed && (product->is_simulated || share > 0.25));
}

static bool is_stored_on_gpu(const struct product *product, const char *const *command,
                             bool *is_on_gpu, GString *detail)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "exec", "command", "--wait", "10", "--results", "wall", "--",
                            NULL);
    g_strv_builder_addv(builder, (const char **)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(outcome) ended = product_command(product, NULL, (const char *const *)words);
    json_object *result = expect_result(ended, "", "ok", detail);
    *is_on_gpu = result && strstr(product->device, text_of(result, "device"));
    g_string_append_printf(detail, "Stored under %s. ", text_of(result, "device"));
    return result != NULL;
}

enum verdict command_gets_its_device(const struct product *product, const char *unused,
                                     GString *detail)
{
    (void)unused;
    g_auto(GStrv) uses_gpu = stranger_words(product, "spin.cu", "--variant", "plain");
    /* This starts CUDA to list the devices, as PyTorch may, and makes no context. */
    g_auto(GStrv) lists_gpus = stranger_words(product, "spin.cu", "--variant", "none");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sh", "-c", "\"$@\"; true", "sh", NULL);
    g_strv_builder_addv(builder, (const char **)lists_gpus);
    g_auto(GStrv) ignoring_failure = g_strv_builder_end(builder);
    bool user_is_on_gpu = false;
    bool lister_is_on_gpu = true;
    return verdict_of(
        is_stored_on_gpu(product, (const char *const *)uses_gpu, &user_is_on_gpu, detail) &&
        is_stored_on_gpu(product, (const char *const *)ignoring_failure, &lister_is_on_gpu,
                         detail) &&
        user_is_on_gpu && !lister_is_on_gpu);
}
