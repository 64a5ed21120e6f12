/* Criterion.rs: raw.csv, the JSON files of its directory, and cargo-criterion's messages. A sample
 * is the time of many iterations together. */
#include "formats/importer.h"

#include "formats/cell_params.h"
#include "model/spelling.h"

#define PENDING "criterion benchmark"

/* An id is GROUP/FUNCTION/PARAMETER or less, and is all that cargo-criterion tells. So that every
 * kind of file gives the same series, the second of two parts is the parameter only if it is a
 * number. */
static Names name_by_id(const char *id, const char *unit, Json *storage)
{
    Json *params = json_add_object(storage, "params");
    const char *last = strrchr(id, '/');
    const char *slash = strchrnul(id, '/');
    g_autoptr(Json) number = last ? number_from_name(last + 1) : NULL;
    const bool has_parameter = number || (last && last > slash);
    const char *end = has_parameter ? last : id + strlen(id);
    if (has_parameter) {
        params_set(params, "parameter", last + 1);
    }
    json_set_format(storage, "benchmark", "%.*s", (int)(slash - id), id);
    json_set_format(storage, "variant", "%.*s", slash < end ? (int)(end - slash - 1) : 0,
                    slash + (slash < end));
    return (Names){
        .benchmark = json_text(storage, "benchmark"),
        .variant = json_text(storage, "variant"),
        .params = params,
        .method = "criterion",
        .unit = time_unit_scale(unit) ? NULL : unit,
        .is_repetition = true,
        .selector = id,
    };
}

static double scale_of(const char *unit)
{
    return time_unit_scale(unit) ? time_unit_scale(unit) : 1;
}

static double number_at(const Json *list, size_t index)
{
    const Json *item = json_at(list, index);
    return json_is_number(item) ? json_object_get_double(item) : NAN;
}

static bool add_samples(Importer *importer, const Names *names, const Json *totals,
                        const Json *counts, double scale, GError **error)
{
    if (json_length(totals) != json_length(counts)) {
        return fail(error, ERROR_INPUT, "%.200s has not as many iteration counts as samples",
                    names->selector);
    }
    for (size_t i = 0; i < json_length(totals); i++) {
        importer_add(importer, names, number_at(totals, i) / number_at(counts, i) * scale);
    }
    return true;
}

/* raw.csv. */

static bool recognises_csv(const CsvTable *table)
{
    return csv_table_column(table, "sample_measured_value|sample_time_nanos") >= 0;
}

static bool read_sample(Importer *importer, const CsvTable *table, GError **error)
{
    const bool is_old = csv_table_column(table, "sample_time_nanos") >= 0;
    const char *unit = is_old ? "ns" : csv_table_cell_under(table, "unit");
    if (!*csv_table_cell_under(table, "group") || !*unit ||
        !*csv_table_cell_under(table, "iteration_count")) {
        return csv_table_fail(
            table, error,
            "Criterion's rows have a group, a unit and an iteration_count, and this one lacks one");
    }
    const int total_column = csv_table_column(table, "sample_measured_value|sample_time_nanos");
    const ParamCell param = {table, csv_table_column(table, "value"), total_column, "value"};
    g_autofree char *parameter =
        param_cell_plain(&param, csv_table_cell_under(table, "value"), error);
    if (!parameter) {
        return false;
    }
    g_autoptr(GString) id = g_string_new(csv_table_cell_under(table, "group"));
    for (const char *const *part = WORDS(csv_table_cell_under(table, "function"), parameter); *part;
         part++) {
        g_string_append_printf(id, "%s%s", **part ? "/" : "", *part);
    }
    g_autoptr(Json) storage = json_object_new_object();
    Names names = name_by_id(id->str, unit, storage);
    const bool has_bytes =
        g_ascii_strcasecmp(csv_table_cell_under(table, "throughput_type"), "bytes") == 0;
    double total;
    double count;
    if (!csv_table_number(table, total_column, &total, error) ||
        !csv_table_number(table, csv_table_column(table, "iteration_count"), &count, error) ||
        !csv_table_number(table, has_bytes ? csv_table_column(table, "throughput_num") : -1,
                          &names.bytes, error)) {
        return false;
    }
    importer_add(importer, &names, total / count * scale_of(unit));
    return true;
}

static bool read_csv(Importer *importer, CsvTable *table, GError **error)
{
    g_autoptr(GError) failure = NULL;
    while (!failure && csv_table_next_row(table, &failure) && check_row_is_whole(table, &failure)) {
        if (!csv_table_adopt_header(table, recognises_csv)) {
            read_sample(importer, table, &failure);
        }
    }
    return propagate_if_set(error, &failure);
}

const CsvFormat criterion_csv_format = {"Criterion CSV", recognises_csv, read_csv};

/* The directory: each benchmark.json, and then its sample.json or its estimates.json. */

static const Json *find_median(const Json *estimates)
{
    const Json *median = json_get(estimates, "median");
    return json_get(median ? median : json_get(estimates, "Median"), "point_estimate");
}

static bool recognises_file(const Json *document)
{
    return (json_text(document, "group_id") && json_text(document, "full_id")) ||
           (json_get(document, "iters") && json_get(document, "times")) || find_median(document);
}

static bool read_file_of_directory(Importer *importer, const Json *document, GError **error)
{
    importer->hint =
        "benchmark.json only names one; import the directory, such as target/criterion";
    if (json_text(document, "full_id")) {
        Json *pending = json_add_object(importer->earlier, PENDING);
        json_merge(pending, document);
        return true;
    }
    g_autoptr(Json) benchmark = json_object_get(json_get(importer->earlier, PENDING));
    json_set(importer->earlier, PENDING, NULL);
    if (!benchmark) {
        return fail(error, ERROR_INPUT,
                    "it has Criterion's figures without the benchmark.json that names them; import "
                    "the directory, such as target/criterion");
    }
    const char *unit = json_text(importer->options->given, "unit");
    if (!unit) {
        return fail(
            error, ERROR_INPUT,
            "Criterion's JSON files do not say what was measured. Unless the suite has a Measurement of its own, it is nanoseconds" SUGGESTION_START
            " --unit ns");
    }
    const Json *throughput = json_get(benchmark, "throughput");
    g_autoptr(Json) storage = json_object_new_object();
    Names names = name_by_id(json_text(benchmark, "full_id"), unit, storage);
    names.bytes = json_number_or(throughput, "Bytes", json_number(throughput, "BytesDecimal"));
    const Json *median = find_median(document);
    if (!median) {
        return add_samples(importer, &names, json_get(document, "times"),
                           json_get(document, "iters"), scale_of(unit), error);
    }
    names.statistic = "median";
    importer_add(importer, &names, json_object_get_double(median) * scale_of(unit));
    return true;
}

const JsonFormat criterion_format = {"Criterion results", recognises_file, read_file_of_directory};

/* cargo criterion --message-format=json. */

static bool recognises_message(const Json *document)
{
    return json_text_is(document, "reason", "benchmark-complete");
}

static bool read_message(Importer *importer, const Json *document, GError **error)
{
    const char *unit = json_text(document, "unit");
    if (!unit || !json_text(document, "id")) {
        return fail(error, ERROR_INPUT, "a message of cargo-criterion lacks its id or its unit");
    }
    g_autoptr(Json) storage = json_object_new_object();
    Names names = name_by_id(json_text(document, "id"), unit, storage);
    names.bytes =
        json_number(json_find(json_get(document, "throughput"), "unit", "bytes"), "per_iteration");
    return add_samples(importer, &names, json_get(document, "measured_values"),
                       json_get(document, "iteration_count"), scale_of(unit), error);
}

const JsonFormat cargo_criterion_format = {"cargo-criterion JSON", recognises_message,
                                           read_message};
