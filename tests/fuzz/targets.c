#include "targets.h"

#include "api/call.h"
#include "base/files.h"
#include "data/demo.h"
#include "far_side.h"
#include "formats/history.h"
#include "formats/import.h"
#include "frontends/fingerprint/abilities.h"
#include "frontends/fingerprint/comments.h"
#include "frontends/fingerprint/device_code.h"
#include "frontends/fingerprint/linked_code.h"
#include "frontends/fingerprint/mentions.h"
#include "frontends/fingerprint/variant_code.h"
#include "model/run_document.h"
#include "probe/spool.h"
#include "trace/results.h"

static bool check_document(Json *document, void *context, GError **error)
{
    (void)context;
    (void)error;
    g_autoptr(Run) run = run_from_document(document, NULL);
    return true;
}

static void fuzz_import(GBytes *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) given = json_object_new_object();
    g_autoptr(Json) summary =
        import_read(&(ImportSource){.bytes = input},
                    &(ImportOptions){.given = given, .take = check_document}, &error);
    g_assert_true(!summary != !error);
    g_autoptr(GInputStream) stream = g_memory_input_stream_new_from_bytes(input);
    g_autoptr(Json) changes = history_find_changes(stream, NULL);
}

static void fuzz_run(GBytes *input)
{
    gsize size;
    const char *text = g_bytes_get_data(input, &size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) document = json_parse_object(text ? text : "", size, &error);
    g_autoptr(Run) run = document ? run_from_document(document, &error) : NULL;
    g_assert_true(!run != !error);
}

/* The input is the file's records, after a header that is sound. */
static void fuzz_trace(GBytes *input)
{
    const size_t size = g_bytes_get_size(input);
    SpoolHeader *file = g_malloc0(SPOOL_PAGE + size);
    file->magic = SPOOL_MAGIC;
    if (size > 0) {
        memcpy((char *)file + SPOOL_PAGE, g_bytes_get_data(input, NULL), size);
    }
    g_autoptr(Trace) trace = trace_new();
    trace_read_file(trace, (const char *)file, SPOOL_PAGE + size);
    trace_link(trace);
    g_autoptr(Json) command = json_object_new_object();
    json_set_text(command, "name", "fuzzed");
    json_set_text(command, "range", size % 4 == 1 ? "step" : NULL);
    json_set_text(command, "kernel", size % 4 == 2 ? "step" : NULL);
    json_set_flag(command, "profiler", size % 4 == 3);
    g_autoptr(Json) entries = trace_results(trace, command, 1e6, NULL);
    g_free(file);
}

/* As a fat binary, an object or a static library, and a linked file. */
static void fuzz_binary(GBytes *input)
{
    const Section section = {.bytes = g_bytes_get_data(input, NULL),
                             .size = g_bytes_get_size(input)};
    g_autoptr(DeviceCode) code = device_code_read(&section, "/top");
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_add(inputs, input);
    g_autoptr(CodeGraph) graph = code_graph_new(inputs, section.size % 2 == 0, "/top");
    g_autofree char *digest = graph ? code_graph_digest(graph) : NULL;
    g_autoptr(ElfFile) file = elf_file_read(input);
    if (!file) {
        return;
    }
    bool is_outline;
    g_free(linked_code_digest(file, "/top", &is_outline));
    abilities_of_binary(file);
    if (graph && code_graph_explains(graph, file)) {
        json_object_put(variant_code_describe(graph, file, ""));
    }
}

static void check_mention(G_GNUC_UNUSED void *listener, const char *mention)
{
    g_assert_true(*mention);
}

static void fuzz_source(GBytes *input)
{
    gsize size;
    const char *text = g_bytes_get_data(input, &size);
    g_autoptr(GBytes) c = comments_strip_c(input);
    g_autoptr(GBytes) python = comments_strip_python(input);
    g_assert_true(g_bytes_get_size(c) <= size && g_bytes_get_size(python) <= size);
    mentions_find(text ? text : "", size, size % 2 == 0, check_mention, NULL);
}

static Api *open_demo(void)
{
    static Queue queue;
    queue.data_directory = g_getenv("FUZZ_DATA");
    g_autoptr(Store) store = store_open(queue.data_directory, NULL);
    g_assert_true(store && demo_fill(store, NULL));
    return api_new(&queue);
}

/* The input is a path under /api/v1/ with its query. No request may make the daemon fail. */
static void fuzz_query(GBytes *input)
{
    static Api *api;
    api = api ? api : open_demo();
    gsize size;
    const char *bytes = g_bytes_get_data(input, &size);
    g_autofree char *address = g_strdup_printf("/api/v1/%.*s", (int)size, bytes ? bytes : "");
    g_auto(GStrv) parts = g_strsplit_set(address, "?&", -1);
    g_autoptr(GHashTable) query = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **pair = parts + 1; *pair; pair++) {
        char *value = strchrnul(*pair, '=');
        if (*value) {
            *value++ = '\0';
        }
        g_hash_table_replace(query, *pair, value);
    }
    g_auto(ApiResponse) response = api_handle(
        api, &(ApiRequest){.method = "GET", .path = parts[0], .query = query, .role = ROLE_READ});
    if (response.status >= 500) {
        g_error("%s", json_print(response.json));
    }
}

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(GBytes *input);
    } targets[] = {{"import", fuzz_import}, {"run", fuzz_run},       {"trace", fuzz_trace},
                   {"query", fuzz_query},   {"answer", fuzz_answer}, {"frames", fuzz_frames},
                   {"binary", fuzz_binary}, {"source", fuzz_source}};
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(targets[i].name, g_getenv("FUZZ_TARGET")) == 0) {
            targets[i].run(input);
            return 0;
        }
    }
    g_error("FUZZ_TARGET names no target");
}
