/* Nsight Compute's CSV: a row for each metric of a launch, or on the raw page a row for each
 * launch. */
#include "formats/importer.h"

#define DURATIONS "gpu__time_duration.sum|gpu__time_duration.avg"
#define DEVICE_NAME "device__attribute_display_name"

static bool recognises(const CsvTable *table)
{
    return csv_table_column(table, "Process ID") >= 0 &&
           csv_table_column(table, "Kernel Name") >= 0;
}

/* A launch is {"key", "name", "device"}, and "time" once its duration has come. */
static void add_launch(Importer *importer, const Json *launch)
{
    const Names names = {
        .benchmark = json_text(launch, "name"),
        .device = json_text(launch, "device"),
        .metric = "gpu_time",
        .method = "ncu",
        .is_repetition = true,
    };
    if (json_object_object_get_ex(launch, "time", NULL)) {
        importer_add(importer, &names, json_number(launch, "time"));
    }
}

static void enter_launch(Importer *importer, const CsvTable *table, Json *launch)
{
    g_autofree char *key = g_strjoin(
        "\n", csv_table_cell_under(table, "ID"), csv_table_cell_under(table, "Process ID"),
        csv_table_cell_under(table, "Kernel Name"), csv_table_cell_under(table, "Grid Size"), NULL);
    if (json_text_is(launch, "key", key)) {
        return;
    }
    add_launch(importer, launch);
    json_object_object_del(launch, "time");
    json_set_text(launch, "key", key);
    json_set_text(launch, "name", csv_table_cell_under(table, "Kernel Name"));
    json_set_text(launch, "device", csv_table_cell_under(table, DEVICE_NAME));
    if (!*csv_table_cell_under(table, DEVICE_NAME) && *csv_table_cell_under(table, "CC")) {
        g_autofree char *capability = g_strdup(csv_table_cell_under(table, "CC"));
        json_set_format(launch, "device", "GPU of compute capability %s",
                        g_strdelimit(capability, ",", '.'));
    }
}

static bool set_time(const CsvTable *table, int column, const char *unit, Json *launch,
                     GError **error)
{
    double value;
    if (!csv_table_number(table, column, &value, error)) {
        return false;
    }
    if (!isnan(value) && !time_unit_scale(unit)) {
        return csv_table_fail(table, error, "the duration's unit \"%.40s\" is not a time", unit);
    }
    json_set_number(launch, "time", value * time_unit_scale(unit));
    return true;
}

static bool read_metric(const CsvTable *table, Json *launch, GError **error)
{
    const char *metric = csv_table_cell_under(table, "Metric Name");
    const int value = csv_table_column(table, "Metric Value|Average");
    if (strcmp(metric, DEVICE_NAME) == 0) {
        json_set_text(launch, "device", csv_table_cell(table, value));
    }
    /* "Duration" is the rounded one of the two. */
    const bool is_exact =
        g_str_has_prefix(metric, "gpu__time_duration.") && !strchr(metric + 19, '.');
    const bool is_wanted =
        is_exact || (g_ascii_strcasecmp(metric, "Duration") == 0 && !json_get(launch, "time"));
    return !is_wanted ||
           set_time(table, value, csv_table_cell_under(table, "Metric Unit"), launch, error);
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    importer->hint =
        "it has no duration; collect gpu__time_duration.sum or the SpeedOfLight section";
    g_autoptr(Json) launch = json_object_new_object();
    g_autofree char *raw_unit = g_strdup("");
    g_autoptr(GError) failure = NULL;
    while (!failure && csv_table_next_row(table, &failure)) {
        const int duration = csv_table_column(table, DURATIONS);
        const bool is_long = csv_table_column(table, "Metric Name") >= 0;
        if (csv_table_adopt_header(table, recognises)) {
            json_set(launch, "key", NULL);
        } else if (!*csv_table_cell_under(table, "Kernel Name") &&
                   *csv_table_cell(table, duration)) {
            g_free(raw_unit);
            raw_unit = g_strdup(csv_table_cell(table, duration));
        } else if (!g_ascii_isdigit(*csv_table_cell_under(table, "Process ID"))) {
            continue; /* the profiler's or the program's own lines */
        } else if (!is_long ||
                           csv_table_cell_count(table) <= csv_table_column(table, "Metric Value")
                       ? check_row_is_whole(table, &failure)
                       : true) {
            enter_launch(importer, table, launch);
            if (is_long) {
                read_metric(table, launch, &failure);
            } else if (duration >= 0) {
                set_time(table, duration, raw_unit, launch, &failure);
            }
        }
    }
    add_launch(importer, launch);
    return propagate_if_set(error, &failure);
}

const CsvFormat ncu_format = {"Nsight Compute CSV", recognises, read_table};
