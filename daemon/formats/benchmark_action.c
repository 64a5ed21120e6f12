/* The data.js of github-action-benchmark: a whole history, by suite. */
#include "formats/importer.h"

#include "formats/number_text.h"

static bool recognises(const Json *document)
{
    return json_object_is_type(json_get(document, "entries"), json_type_object) &&
           json_object_object_get_ex(document, "lastUpdate", NULL);
}

static bool is_call(const char *word)
{
    const char *const calls[] = {"op",        "ops",        "iter", "iters",
                                 "iteration", "iterations", "it",   NULL};
    return g_strv_contains(calls, word);
}

/* "us/iter" and "ops/sec" are both times. Any other unit stays as it is. */
static double convert(double value, const char *unit, Names *names)
{
    g_auto(GStrv) parts = g_strsplit(unit, "/", 2);
    if (parts[0] && time_unit_scale(parts[0]) && (!parts[1] || is_call(parts[1]))) {
        return value * time_unit_scale(parts[0]);
    }
    if (parts[0] && parts[1] && is_call(parts[0]) && time_unit_scale(parts[1])) {
        return value > 0 ? time_unit_scale(parts[1]) / value : value;
    }
    names->unit = *unit ? unit : "count";
    return value;
}

static void read_bench(Importer *importer, const char *suite, const char *tool, const Json *bench)
{
    g_autofree char *name = g_strdup(json_text_or(bench, "name", ""));
    const char *statistic = NULL;
    char *suffix = strcmp(tool, "googlecpp") == 0 ? strrchr(name, '_') : NULL;
    if (suffix && g_regex_match_simple("^_(stddev|cv|BigO|RMS)$", suffix, 0, 0)) {
        return;
    }
    if (suffix && (strcmp(suffix, "_mean") == 0 || strcmp(suffix, "_median") == 0)) {
        *suffix = '\0';
        statistic = suffix + 1;
    }
    g_autoptr(Json) storage = json_object_new_object();
    Names names = strcmp(tool, "googlecpp") == 0 ? google_benchmark_names(name, storage)
                                                 : (Names){.benchmark = name, .method = tool};
    g_autofree char *variant = strcmp(suite, "Benchmark") == 0 ? g_strdup(names.variant)
                               : names.variant && *names.variant
                                   ? g_strconcat(suite, "/", names.variant, NULL)
                                   : g_strdup(suite);
    /* Go's further figures follow the unit after a tab. */
    const char *units = json_text_or(bench, "unit", "");
    g_autofree char *unit = g_strstrip(g_strndup(units, strcspn(units, "\t")));
    double value = json_number(bench, "value");
    if (json_text(bench, "value") && !number_from_text(json_text(bench, "value"), '.', &value)) {
        value = NAN;
    }
    names.variant = variant;
    names.statistic = statistic;
    value = convert(value, unit, &names);
    if (names.unit && strcmp(tool, "customBiggerIsBetter") == 0) {
        names.better = BETTER_HIGHER;
    }
    importer_add(importer, &names, value);
}

static bool read_document(Importer *importer, const Json *document, GError **error)
{
    json_object_object_foreach (json_get(document, "entries"), suite, runs) {
        JSON_EACH (run, runs) {
            const Json *commit = json_get(run, "commit");
            json_set_format(importer->run, "commit", "%s", json_text_or(commit, "id", ""));
            importer_set_time(importer, "commit_time", json_text(commit, "timestamp"), 0);
            json_set_number(importer->run, "time", json_number(run, "date") / 1000);
            JSON_EACH (bench, json_get(run, "benches")) {
                read_bench(importer, suite, json_text_or(run, "tool", ""), bench);
            }
            if (!importer_finish_run(importer, error)) {
                return false;
            }
        }
    }
    return true;
}

const JsonFormat benchmark_action_format = {"github-action-benchmark data", recognises,
                                            read_document};
