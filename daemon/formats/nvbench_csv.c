/* NVBench's CSV. A later benchmark's axes come after the timings, so axes are told by what they are
 * not. */
#include "formats/importer.h"

#include "formats/cell_params.h"

static bool recognises(const CsvTable *table)
{
    return csv_table_column(table, "Benchmark") >= 0 &&
           csv_table_column(table, "Device Name") >= 0 && csv_table_column(table, "Skipped") >= 0;
}

static bool is_fixed(const char *heading)
{
    return g_regex_match_simple("^(Benchmark|Device|Device Name|Skipped)$", heading,
                                G_REGEX_CASELESS, 0);
}

static bool is_summary(const char *heading)
{
    return g_regex_match_simple(
        "^(Samples|Noise|Batch|BWUtil|BWPeak|HBWPeak|LoadEff|StoreEff|L[12]HitRate|Clock Scaling)$|"
        "\\((sec|bytes|Hz|\\w+/sec)\\)$",
        heading, G_REGEX_CASELESS, 0);
}

/* Columns are added in the order in which rows first fill them, and a row's axes come first. */
static bool find_axes(const Importer *importer, GArray *axes, GError **error)
{
    g_autoptr(CsvTable) table = source_open_table(importer->source, recognises, error);
    if (!table) {
        return false;
    }
    const int count = csv_table_column_count(table);
    const int skipped = csv_table_column(table, "Skipped");
    if (skipped < csv_table_column(table, "Benchmark")) {
        return csv_table_fail(
            table, error,
            "the columns are not in NVBench's order, which is what tells its axes from its figures");
    }
    g_autofree bool *is_candidate = g_new(bool, (gsize)count);
    g_autofree bool *is_axis = g_new0(bool, (gsize)count);
    for (int i = 0; i < count; i++) {
        const char *heading = csv_table_heading(table, i);
        is_axis[i] = i < skipped && !is_fixed(heading);
        is_candidate[i] = i > skipped && !is_summary(heading);
    }
    int known = skipped; /* the last column that earlier rows have filled */
    while (csv_table_next_row(table, NULL)) {
        const bool is_first = known == skipped;
        bool is_in_axes = !is_first;
        for (int i = known + 1; i < count && *csv_table_cell(table, i); known = i++) {
            is_in_axes &= is_candidate[i];
            is_axis[i] = is_in_axes;
        }
    }
    for (int i = 0; i < count; i++) {
        g_array_append_vals(axes, &i, is_axis[i]);
    }
    return true;
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    const int cold = find_unit_column(table, "GPU Time");
    const int batch = find_unit_column(table, "Batch GPU");
    const int host = find_unit_column(table, "CPU Time");
    g_autoptr(GArray) axes = g_array_new(false, false, sizeof(int));
    g_autoptr(GError) failure = NULL;
    find_axes(importer, axes, &failure);
    while (!failure && csv_table_next_row(table, &failure) && check_row_is_whole(table, &failure)) {
        g_autoptr(Json) params = json_object_new_object();
        for (guint i = 0; i < axes->len; i++) {
            const int axis = g_array_index(axes, int, i);
            const ParamCell cell = {table, axis, cold, csv_table_heading(table, axis)};
            if (*csv_table_cell(table, axis) &&
                !param_cell_set(&cell, csv_table_cell(table, axis), params, error)) {
                return false;
            }
        }
        const int column = *csv_table_cell(table, cold)    ? cold
                           : *csv_table_cell(table, batch) ? batch
                           : *csv_table_cell(table, host)  ? host
                                                           : cold;
        const Names names = {
            .benchmark = csv_table_cell(table, csv_table_column(table, "Benchmark")),
            .params = params,
            .device = csv_table_cell(table, csv_table_column(table, "Device Name")),
            .metric = column == cold || column == batch ? "gpu_time" : "host_time",
            .method = column == cold    ? "nvbench/cold"
                      : column == batch ? "nvbench/batch"
                                        : "nvbench/cpu",
            .statistic = "mean",
        };
        double seconds;
        const char *skipped = csv_table_cell(table, csv_table_column(table, "Skipped"));
        if (g_ascii_strcasecmp(skipped, "Yes") == 0) {
            importer_add_failure(importer, &names, STATUS_SKIPPED, NULL);
        } else if (g_ascii_strcasecmp(skipped, "No") != 0) {
            csv_table_fail(table, &failure,
                           "Skipped \"%.60s\" is not Yes or No, so NVBench did not write this row",
                           skipped);
        } else if (csv_table_number(table, column, &seconds, &failure)) {
            importer_add(importer, &names, seconds * 1e9);
        }
    }
    return propagate_if_set(error, &failure);
}

const CsvFormat nvbench_csv_format = {"NVBench CSV", recognises, read_table};
