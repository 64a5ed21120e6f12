/* The Bencher Metric Format: benchmark, then measure, then value. */
#include "formats/importer.h"

static bool is_measures(const Json *measures)
{
    if (!json_object_is_type(measures, json_type_object) ||
        json_object_object_length(measures) == 0) {
        return false;
    }
    json_object_object_foreach (measures, name, measure) {
        (void)name;
        if (!json_object_is_type(measure, json_type_object) ||
            !json_object_object_get_ex(measure, "value", NULL)) {
            return false;
        }
    }
    return true;
}

static bool recognises(const Json *document)
{
    json_object_object_foreach (document, name, measures) {
        (void)name;
        if (!is_measures(measures)) {
            return false;
        }
    }
    return json_object_object_length(document) > 0;
}

/* The file names no units. These are those of Bencher's own measures. */
static void read_measure(Importer *importer, const char *benchmark, const char *measure,
                         double value)
{
    g_autofree char *slug = g_strdelimit(g_ascii_strdown(measure, -1), " _", '-');
    Names names = {.benchmark = benchmark,
                   .metric = measure,
                   .method = "bencher",
                   .unit = measure,
                   .statistic = "value"};
    if (strcmp(slug, "latency") == 0) {
        names.unit = names.metric = NULL;
    } else if (strcmp(slug, "build-time") == 0) {
        names.unit = NULL;
        value *= 1e9;
    } else if (strcmp(slug, "throughput") == 0) {
        names.unit = "ops/s";
    } else if (strcmp(slug, "file-size") == 0) {
        names.unit = "B";
    }
    importer_add(importer, &names, value);
}

static bool read_document(Importer *importer, const Json *document, GError **error)
{
    (void)error;
    json_object_object_foreach (document, benchmark, measures) {
        json_object_object_foreach (measures, name, measure) {
            read_measure(importer, benchmark, name, json_number(measure, "value"));
        }
    }
    return true;
}

const JsonFormat bencher_format = {"Bencher JSON", recognises, read_document};
