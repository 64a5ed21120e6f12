/* hyperfine's JSON. */
#include "formats/importer.h"

static bool recognises(const Json *document)
{
    return json_text(json_at(json_get(document, "results"), 0), "command") != NULL;
}

static Json *read_params(const Json *result, Json *counts)
{
    Json *params = json_object_new_object();
    const Json *given = json_get(result, "parameters");
    if (json_object_is_type(given, json_type_object)) {
        json_object_object_foreach (given, name, value) {
            params_set(params, name, value ? json_object_get_string(value) : "");
        }
    }
    if (json_text(result, "parameter")) {
        params_set(params, "parameter", json_text(result, "parameter"));
    }
    /* Different commands can be given one name. */
    g_autofree char *key =
        g_strconcat(json_text_or(result, "command", ""), json_print(params), NULL);
    json_set_int(counts, key, json_int(counts, key) + 1);
    if (json_int(counts, key) > 1) {
        json_set_int(params, "occurrence", json_int(counts, key));
    }
    return params;
}

static bool read_document(Importer *importer, const Json *document, GError **error)
{
    (void)error;
    importer->ignores_failed_runs = true; /* as hyperfine was told to, or it would have stopped */
    g_autoptr(Json) counts = json_object_new_object();
    JSON_EACH (result, json_get(document, "results")) {
        g_autoptr(Json) params = read_params(result, counts);
        Names names = {.benchmark = json_text(result, "command"),
                       .params = params,
                       .method = "hyperfine",
                       .is_repetition = true};
        const Json *codes = json_get(result, "exit_codes");
        JSON_EACH (time, json_get(result, "times")) {
            const Json *code = json_at(codes, time_index);
            if (time_index < json_length(codes) && (!code || json_object_get_int(code) != 0)) {
                importer_add_failure(importer, &names, STATUS_CRASHED, "the command failed");
            } else {
                importer_add(importer, &names,
                             json_is_number(time) ? json_object_get_double(time) * 1e9 : NAN);
            }
        }
        if (json_length(json_get(result, "times")) == 0) {
            names.statistic = json_get(result, "median") ? "median" : "mean";
            importer_add(importer, &names, json_number(result, names.statistic) * 1e9);
        }
    }
    return true;
}

const JsonFormat hyperfine_format = {"hyperfine JSON", recognises, read_document};
