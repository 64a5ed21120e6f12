#include "formats/own_lines.h"

#include "model/run_document.h"

/* Of a long run, so much is held at once. */
enum { PART_BYTES = 1 << 20 };

static bool hand_over(Importer *importer, const JsonStream *stream, Json *line, GError **error)
{
    importer->timings += (int64_t)json_length(json_get(line, "results"));
    if (!importer->options->take(line, importer->options->context, error)) {
        g_prefix_error(error, "line %zu: ", json_stream_line(stream));
        return false;
    }
    return true;
}

static void apply_given(Json *run, const Json *given)
{
    json_merge(run, given);
    if (!json_get(run, "id")) {
        g_autofree char *hash =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, json_print(run), -1);
        json_set_format(run, "id", "import:%.32s", hash);
    }
    if (json_get(given, "unit") || json_get(given, "benchmark")) {
        json_object_object_del(run, "unit");
        json_object_object_del(run, "benchmark");
    }
}

bool own_lines_read_runs(Importer *importer, JsonStream *stream, Json *first, GError **error)
{
    g_autoptr(Json) run = json_object_get(first);
    for (;;) {
        apply_given(run, importer->options->given);
        if (!hand_over(importer, stream, run, error)) {
            return false;
        }
        if (json_stream_peek(stream) == JSON_STREAM_END) {
            return json_stream_check(stream, error);
        }
        g_clear_pointer(&run, json_object_put);
        if (json_stream_peek(stream) != '{') {
            return json_stream_fail(stream, "an object", error);
        }
        if (!json_stream_read(stream, &run, error)) {
            return false;
        }
    }
}

/* An export puts the results last, but a tool that sorts the names does not. */
static bool has_all_but_results(const Json *run)
{
    return json_get(run, "time") && json_object_object_get_ex(run, "environment", NULL);
}

static bool hand_over_part(Importer *importer, const JsonStream *stream, Json *run, GError **error)
{
    g_autoptr(Json) part = json_object_new_object();
    json_merge(part, run);
    json_add_array(run, "results");
    json_set_flag(run, IMPORT_CONTINUES, true);
    return hand_over(importer, stream, part, error);
}

static bool read_results(Importer *importer, JsonStream *stream, Json *run, GError **error)
{
    json_add_array(run, "results");
    size_t start = json_stream_count_bytes(stream);
    for (size_t count = 0; !json_stream_take(stream, ']'); count++) {
        const size_t held = json_stream_count_bytes(stream) - start;
        if (held > PART_BYTES && has_all_but_results(run)) {
            if (!hand_over_part(importer, stream, run, error)) {
                return false;
            }
            start += held;
        } else if (held > JSON_STREAM_MAX_VALUE) {
            return fail(error, ERROR_TOO_LARGE,
                        "line %zu: a run of over %d MiB must have its results last, as they were "
                        "exported",
                        json_stream_line(stream), JSON_STREAM_MAX_VALUE >> 20);
        }
        if (count == MAX_RESULTS) {
            return fail(error, ERROR_TOO_LARGE, "line %zu: more than %d results in one run",
                        json_stream_line(stream), MAX_RESULTS);
        }
        Json *result = NULL;
        if (!json_stream_read(stream, &result, error)) {
            return false;
        }
        json_append(json_get(run, "results"), result);
        if (!json_stream_end_item(stream, ']', error)) {
            return false;
        }
    }
    return true;
}

static bool read_line(Importer *importer, JsonStream *stream, Json *line, GError **error)
{
    enum { MOST_MEMBERS = 32 };
    if (!json_stream_take(stream, '{')) {
        return json_stream_fail(stream, "an object", error);
    }
    while (!json_stream_take(stream, '}')) {
        if (json_object_object_length(line) == MOST_MEMBERS) {
            return json_stream_fail(stream, "the end of the object", error);
        }
        g_autofree char *name = json_stream_read_name(stream, error);
        if (!name) {
            return false;
        }
        Json *value = NULL;
        if (strcmp(name, "results") == 0 && json_stream_take(stream, '[')) {
            if (!read_results(importer, stream, line, error)) {
                return false;
            }
        } else if (!json_stream_read(stream, &value, error)) {
            return false;
        } else if (strcmp(name, IMPORT_CONTINUES) == 0) {
            json_object_put(value);
        } else {
            json_set(line, name, value);
        }
        if (!json_stream_end_item(stream, '}', error)) {
            return false;
        }
    }
    return true;
}

bool own_lines_read_export(Importer *importer, JsonStream *stream, Json *first, GError **error)
{
    json_stream_allow_long_values(stream);
    g_autoptr(Json) line = json_object_get(first);
    while (hand_over(importer, stream, line, error)) {
        if (json_get(line, "end") && json_stream_peek(stream) == JSON_STREAM_END) {
            return json_stream_check(stream, error);
        }
        json_object_put(line);
        line = json_object_new_object();
        if (!read_line(importer, stream, line, error)) {
            return false;
        }
    }
    return false;
}
