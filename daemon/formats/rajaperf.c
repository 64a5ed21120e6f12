/* RAJAPerf's timing CSV: a row of variants, a row of tunings, and then a row for each kernel. */
#include "formats/importer.h"

static bool recognises(const CsvTable *table)
{
    return csv_table_column_count(table) > 1 &&
           g_regex_match_simple("^\\w+ Runtime Report \\(sec\\.\\)$", csv_table_heading(table, 0),
                                G_REGEX_CASELESS, 0);
}

/* RAJAPerf leaves the title's row empty, so a person has added a column that has a heading there.
 */
static bool is_added(const CsvTable *table, int column, const char *variant)
{
    return *csv_table_heading(table, column) || heading_kind(variant) == HEADING_ASIDE ||
           table_options_ignore(csv_table_options(table), variant);
}

static bool read_kernel(Importer *importer, const CsvTable *table, const Json *labels,
                        GError **error)
{
    const Json *variants = json_at(labels, 0);
    g_autofree char *statistic = g_ascii_strdown(csv_table_heading(table, 0), -1);
    *strchr(statistic, ' ') = '\0';
    g_autofree char *method = g_strconcat("rajaperf/", statistic, NULL);
    for (int i = 1; i < (int)json_length(variants); i++) {
        g_autoptr(Json) params = json_object_new_object();
        const char *tuning = json_object_get_string(json_at(json_at(labels, 1), (size_t)i));
        if (tuning && *tuning) {
            json_set_text(params, "tuning", tuning);
        }
        const Names names = {
            .benchmark = csv_table_cell(table, 0),
            .variant = json_object_get_string(json_at(variants, (size_t)i)),
            .params = params,
            .method = method,
            .statistic = statistic,
        };
        double seconds;
        if (is_added(table, i, names.variant)) {
            continue;
        }
        if (i >= csv_table_cell_count(table)) {
            return csv_table_fail(table, error,
                                  "the row is cut off: it has fewer cells than variants");
        }
        if (g_ascii_strcasecmp(csv_table_cell(table, i), "Not run") == 0) {
            importer_add_failure(importer, &names, STATUS_SKIPPED, "not run");
        } else if (csv_table_number(table, i, &seconds, NULL)) {
            importer_add(importer, &names, seconds * 1e9);
        } else {
            return csv_table_fail(
                table, error,
                "%.60s \"%.60s\" is not a number; give --ignore if that column is no variant, or else --decimal",
                names.variant, csv_table_cell(table, i));
        }
    }
    return true;
}

static bool read_table(Importer *importer, CsvTable *table, GError **error)
{
    g_autoptr(Json) labels = json_object_new_array();
    g_autoptr(GError) failure = NULL;
    while (!failure && csv_table_next_row(table, &failure)) {
        if (!g_regex_match_simple("^(Kernel|Variant|Tuning)$", csv_table_cell(table, 0),
                                  G_REGEX_CASELESS, 0)) {
            read_kernel(importer, table, labels, &failure);
            continue;
        }
        Json *row = json_object_new_array();
        for (int i = 0; i < csv_table_cell_count(table); i++) {
            json_append_text(row, csv_table_cell(table, i));
        }
        json_append(labels, row);
    }
    return propagate_if_set(error, &failure);
}

const CsvFormat rajaperf_format = {"RAJAPerf timing CSV", recognises, read_table};
