/* pytest-benchmark's JSON. */
#include "formats/importer.h"

static bool recognises(const Json *document)
{
    return json_get(document, "machine_info") && json_get(document, "benchmarks");
}

/* An object is written as its repr, with an address that differs in each run. */
static Json *read_params(const Json *given)
{
    Json *params = json_object_new_object();
    if (json_object_is_type(given, json_type_object)) {
        json_object_object_foreach (given, name, value) {
            const char *text =
                json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
            if (json_is_number(value) ||
                (text && strlen(text) < 100 && !strstr(text, "UNSERIALIZABLE"))) {
                params_set(params, name, json_object_get_string(value));
            }
        }
    }
    return params;
}

static void read_benchmark(Importer *importer, const Json *benchmark)
{
    const char *whole = json_text_or(benchmark, "fullname", json_text_or(benchmark, "name", ""));
    const char *id = strchrnul(whole, '[');
    g_autofree char *function = g_strndup(whole, (gsize)(id - whole));
    g_autofree char *variant =
        *id ? g_strndup(id + 1, strlen(id + 1) - g_str_has_suffix(id + 1, "]")) : NULL;
    g_autoptr(Json) params = read_params(json_get(benchmark, "params"));
    const Json *stats = json_get(benchmark, "stats");
    Names names = {function, variant, params, .method = "pytest-benchmark", .selector = whole};
    const Json *data = json_get(stats, "data");
    const bool is_whole = data && (double)json_length(data) == json_number(stats, "rounds");
    JSON_EACH (sample, is_whole ? data : NULL) {
        names.is_repetition = sample_index > 0;
        importer_add(importer, &names,
                     json_is_number(sample) ? json_object_get_double(sample) * 1e9 : NAN);
    }
    if (!is_whole) {
        names.statistic = json_get(stats, "median") ? "median" : "mean";
        importer_add(importer, &names, json_number(stats, names.statistic) * 1e9);
    }
}

static bool read_document(Importer *importer, const Json *document, GError **error)
{
    (void)error;
    const Json *commit = json_get(document, "commit_info");
    const Json *cpu = json_get(json_get(document, "machine_info"), "cpu");
    const char *id = json_text_or(commit, "id", "");
    const char *branch = json_text_or(commit, "branch", "(");
    if (*id && !id[strspn(id, "0123456789abcdef")]) {
        json_set_text(importer->run, "commit", id);
        importer_set_time(importer, "commit_time", json_text(commit, "time"), 0);
    }
    json_set_format(importer->run, "branch", "%s", *branch == '(' ? "" : branch);
    json_set_text(importer->run, "purpose", json_flag(commit, "dirty") ? "trial" : "track");
    json_set_format(importer->run, "device", "%s",
                    json_text_or(cpu, "brand_raw", json_text_or(cpu, "brand", "")));
    importer_set_time(importer, "time", json_text(document, "datetime"), 0);
    JSON_EACH (benchmark, json_get(document, "benchmarks")) {
        read_benchmark(importer, benchmark);
    }
    return true;
}

const JsonFormat pytest_format = {"pytest-benchmark JSON", recognises, read_document};
