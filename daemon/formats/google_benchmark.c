/* Google Benchmark's JSON, which google_benchmark_csv.c also makes of its CSV. */
#include "formats/importer.h"

static bool recognises(const Json *document)
{
    return json_get(document, "context") && json_get(document, "benchmarks");
}

/* A template's arguments may hold a slash. */
static size_t segment_length(const char *text)
{
    int depth = 0;
    size_t length = 0;
    for (; text[length] && (text[length] != '/' || depth > 0); length++) {
        depth += (text[length] == '<') - (text[length] == '>');
    }
    return length;
}

static void add_segment(const char *segment, Json *params, GString *variant, GString *method)
{
    const char *const timers[] = {"real_time", "manual_time", "process_time", NULL};
    const char *colon = strrchr(segment, ':');
    const bool is_named = colon && colon > segment && colon[-1] != ':' && colon[1];
    const char *digits = segment + (*segment == '-');
    if (g_strv_contains(timers, segment)) {
        g_string_append_printf(method, "/%s", segment);
    } else if (is_named || (*digits && !digits[strspn(digits, "0123456789")])) {
        const int count = json_object_object_length(params);
        g_autofree char *name =
            is_named ? g_strndup(segment, (gsize)(colon - segment)) : g_strdup("arg");
        g_autofree char *numbered = g_strdup_printf("%s%d", name, count);
        params_set(params, is_named && !json_get(params, name) ? name : numbered,
                   is_named ? colon + 1 : segment);
    } else {
        g_string_append_printf(variant, "%s%s", variant->len ? "/" : "", segment);
    }
}

Names google_benchmark_names(const char *name, Json *storage)
{
    Json *params = json_add_object(storage, "params");
    g_autoptr(GString) variant = g_string_new(NULL);
    g_autoptr(GString) method = g_string_new("google-benchmark");
    const char *rest = name + segment_length(name);
    json_set_format(storage, "benchmark", "%.*s", (int)(rest - name), name);
    while (*rest++) {
        g_autofree char *segment = g_strndup(rest, segment_length(rest));
        add_segment(segment, params, variant, method);
        rest += strlen(segment);
    }
    json_set_text(storage, "variant", variant->str);
    json_set_text(storage, "method", method->str);
    json_set_text(storage, "selector", name);
    return (Names){
        .benchmark = json_text(storage, "benchmark"),
        .variant = json_text(storage, "variant"),
        .params = params,
        .method = json_text(storage, "method"),
        .selector = json_text(storage, "selector"),
    };
}

/* Before run_type, only a suffix marked an aggregate, and then there is always a _stddev row. */
static char *find_aggregate(const Json *row, const Json *all_names, const char **aggregate)
{
    const char *name = json_text_or(row, "name", "");
    const char *suffix = strrchr(name, '_');
    *aggregate = NULL;
    if (json_text(row, "run_type") && !json_text_is(row, "run_type", "aggregate")) {
        return g_strdup(name);
    }
    if (json_text(row, "aggregate_name") && json_text(row, "run_name")) {
        *aggregate = json_text(row, "aggregate_name");
        return g_strdup(json_text(row, "run_name"));
    }
    g_autofree char *stem = suffix ? g_strndup(name, (gsize)(suffix - name)) : NULL;
    g_autofree char *deviation = g_strconcat(stem ? stem : "", "_stddev", NULL);
    if (stem && (json_get(all_names, deviation) || json_text(row, "run_type"))) {
        *aggregate = suffix + 1;
        return g_steal_pointer(&stem);
    }
    return g_strdup(name);
}

/* Two families may be registered under one name. `families` lists those of each name so far. */
static void number_family(Json *params, const char *name, const Json *row, Json *families)
{
    Json *known =
        json_get(families, name) ? json_get(families, name) : json_add_object(families, name);
    g_autofree char *family = g_strdup_printf("%" PRId64, json_int(row, "family_index"));
    if (!json_get(known, family)) {
        json_set_int(known, family, json_object_object_length(known) + 1);
    }
    if (json_int(known, family) > 1) {
        json_set_int(params, "occurrence", json_int(known, family));
    }
}

static void read_row(Importer *importer, const Json *row, const Json *all_names, Json *families)
{
    const char *aggregate;
    g_autofree char *name = find_aggregate(row, all_names, &aggregate);
    g_autoptr(Json) storage = json_object_new_object();
    Names names = google_benchmark_names(name, storage);
    names.statistic = aggregate;
    names.is_repetition = json_int(row, "repetition_index") > 0;
    number_family(names.params, name, row, families);
    if (json_flag(row, "error_occurred")) {
        importer_add_failure(importer, &names, STATUS_CRASHED, json_text(row, "error_message"));
    } else if (json_flag(row, "skipped")) {
        importer_add_failure(importer, &names, STATUS_SKIPPED, json_text(row, "skip_message"));
    } else if (!json_get(row, "big_o") && !json_object_object_get_ex(row, "rms", NULL) &&
               (!aggregate || strcmp(aggregate, "median") == 0 || strcmp(aggregate, "mean") == 0)) {
        const double scale = time_unit_scale(json_text_or(row, "time_unit", "ns"));
        importer_add(importer, &names, json_number(row, "real_time") * (scale ? scale : NAN));
    }
}

static void read_context(Importer *importer, const Json *context)
{
    static const char *const custom[][2] = {
        {"commit", "^(git_?)?(commit(_?(hash|id|sha))?|sha|hash|revision)$"},
        {"branch", "^(git_?)?branch(_?name)?$"},
        {"device", "^(device|gpu)(_?(name|model))?$"},
    };
    /* The oldest layout is 2015/03/17-18:40:25, and on Windows it was 03/17/15 18:40:25. */
    g_autofree char *date = g_strdup(json_text_or(context, "date", ""));
    if (strlen(date) == 19 && date[4] == '/') {
        g_strdelimit(date, "-", ' ');
    }
    const bool is_of_windows = is_one_of("(0\\d|1[012])/\\d\\d/\\d\\d \\d\\d:\\d\\d:\\d\\d", date);
    importer_set_time(importer, "time", date, is_of_windows ? MONTH_FIRST : 0);
    json_set_format(json_add_object(importer->run, "environment"), "host", "%s",
                    json_text_or(context, "host_name", ""));
    if (!json_object_is_type(context, json_type_object)) {
        return;
    }
    json_object_object_foreach (context, key, value) {
        for (size_t i = 0; i < G_N_ELEMENTS(custom); i++) {
            if (json_object_is_type(value, json_type_string) &&
                g_regex_match_simple(custom[i][1], key, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
                json_set_format(importer->run, custom[i][0], "%s", json_object_get_string(value));
            }
        }
    }
}

static bool read_document(Importer *importer, const Json *document, GError **error)
{
    (void)error;
    const Json *rows = json_get(document, "benchmarks");
    g_autoptr(Json) all_names = json_object_new_object();
    JSON_EACH (row, rows) {
        json_set_flag(all_names, json_text_or(row, "name", ""), true);
    }
    read_context(importer, json_get(document, "context"));
    g_autoptr(Json) families = json_object_new_object();
    JSON_EACH (row, rows) {
        read_row(importer, row, all_names, families);
    }
    return true;
}

const JsonFormat google_benchmark_format = {"Google Benchmark JSON", recognises, read_document};
