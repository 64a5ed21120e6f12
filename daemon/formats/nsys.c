/* The CSV of `nsys stats`, with any number of reports and the lines between them. */
#include "formats/importer.h"

static bool recognises(const CsvTable *table)
{
    const bool has_total = find_unit_column(table, "Total Time|Total Proj Time|Total") >= 0;
    return (has_total &&
            csv_table_column(table, "Instances|Range Instances|Num Calls|Count|Calls|"
                                    "Operations|Kern Inst") >= 0 &&
            find_unit_column(table, "Avg|Average|Proj Avg") >= 0) ||
           (find_unit_column(table, "Start") >= 0 && csv_table_column(table, "GrdX") >= 0);
}

/* Columns, each -1 if the report lacks it. */
typedef struct {
    int name;
    int time;
    int variant;
    int grid;
    int block;
    int launch;
    double scale;
    Names names;
} Report;

static Report describe(const CsvTable *table)
{
    const int projected = find_unit_column(table, "Proj Med|Proj Avg");
    const int range = csv_table_column(table, "Range");
    const int median = find_unit_column(table, "Proj Med|Med|Median");
    Report report = {
        .name = range >= 0 ? range : csv_table_column(table, "Kernel Name|Name"),
        .time = median >= 0 ? median : find_unit_column(table, "Proj Avg|Avg|Average|Duration"),
        .variant = csv_table_column(table, "NVTX Range|Style"),
        .grid = csv_table_column(table, "GridXYZ"),
        .block = csv_table_column(table, "BlockXYZ"),
        .launch = csv_table_column(table, "GrdX"),
        .names.metric = range >= 0 && projected < 0 ? "host_time" : "gpu_time",
        .names.method = range < 0 ? "nsys/kernel" : "nsys/range",
    };
    report.names.statistic = report.launch >= 0 ? NULL : median >= 0 ? "median" : "mean";
    report.names.is_repetition = report.launch >= 0;
    /* Before 2021.4 only the total named the unit. */
    const char *heading = csv_table_heading(table, report.time);
    report.scale = heading_scale(
        strchr(heading, '(') ? heading
                             : csv_table_heading(table, find_unit_column(table, "Total Time")));
    report.scale = report.scale || strchr(heading, '(') ? report.scale : 1;
    if (csv_table_column(table, "Instances|Range Instances|Kern Inst|GrdX") < 0 || !report.scale) {
        report.name = -1;
    }
    return report;
}

static void set_shape(Json *params, const char *name, const char *padded)
{
    g_auto(GStrv) parts = g_regex_split_simple(" +", padded, 0, 0);
    g_autofree char *shape = g_strjoinv("x", parts);
    if (*shape) {
        json_set_text(params, name, shape);
    }
}

static bool read_row(Importer *importer, const CsvTable *table, const Report *report,
                     GError **error)
{
    g_autoptr(Json) params = json_object_new_object();
    set_shape(params, "grid", csv_table_cell(table, report->grid));
    set_shape(params, "block", csv_table_cell(table, report->block));
    const char *name = csv_table_cell(table, report->name);
    const char *variant = csv_table_cell(table, report->variant);
    Names names = report->names;
    names.benchmark = name + (name[0] == ':' && name[1] != ':');
    names.variant =
        g_ascii_strcasecmp(variant, "PushPop") == 0 ? NULL : variant + (*variant == ':');
    names.params = params;
    double time;
    if (!csv_table_number(table, report->time, &time, error)) {
        return false;
    }
    importer_add(importer, &names, time * report->scale);
    return true;
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    importer->hint =
        "it has no report of kernels or NVTX ranges, such as cuda_gpu_kern_sum or nvtx_sum";
    Report report = describe(table);
    g_autoptr(GError) failure = NULL;
    while (!failure && csv_table_next_row(table, &failure)) {
        const bool is_chatter =
            g_regex_match_simple("^(Processing|Generating|Exporting|Using|Running|Exported|SKIPPED|"
                                 "NOTICE|WARNING|It is "
                                 "assumed|Consider using|\\*\\*)",
                                 csv_table_cell(table, 0), 0, 0) &&
            !*csv_table_cell(table, report.time);
        if (csv_table_adopt_header(table, recognises)) {
            report = describe(table);
        } else if (is_chatter) {
            report.name = -1; /* what follows is another report, known or not */
        } else if (report.name >= 0 && check_row_is_whole(table, &failure) &&
                   csv_table_cell_count(table) > 1 &&
                   (report.launch < 0 || *csv_table_cell(table, report.launch))) {
            read_row(importer, table, &report, &failure);
        }
    }
    return propagate_if_set(error, &failure);
}

const CsvFormat nsys_format = {"nsys stats CSV", recognises, read_table};
