/* Reads tables of UTF-8 text as tools and spreadsheets save them, a row at a time: with commas,
 * semicolons, tabs or bars, any line ends, a byte order mark, empty rows and text above the header.
 * Every error names its line. */
#ifndef WARPTREND_FORMATS_CSV_TABLE_H
#define WARPTREND_FORMATS_CSV_TABLE_H

#include "formats/cell_text.h"
#include "formats/table_options.h"

/* A row of an export may hold a million samples, of 25 characters each. */
enum { CSV_MAX_ROW_SIZE = 32 << 20, CSV_MAX_COLUMNS = 1 << 16 };

typedef struct CsvTable CsvTable;

/* `options` may be NULL. */
CsvTable *csv_table_new(GInputStream *input, const TableOptions *options);
void csv_table_free(CsvTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvTable, csv_table_free)

/* Never NULL. */
const TableOptions *csv_table_options(const CsvTable *table);

/* Otherwise any line end in a cell is read as LF, and cell_respell is applied. */
void csv_table_keep_text(CsvTable *table);

/* Judges a candidate, through csv_table_column and csv_table_heading. */
typedef bool (*CsvHeaderTest)(const CsvTable *table);

/* Both return false at the end of the input, and set `error` only if something is wrong.
 * The header is the next line that passes the test with one of the separators. */
bool csv_table_find_header(CsvTable *table, CsvHeaderTest is_header, GError **error);
bool csv_table_next_row(CsvTable *table, GError **error);

/* For input with several tables: makes the current row the header, if it passes the test. */
bool csv_table_adopt_header(CsvTable *table, CsvHeaderTest is_header);

/* The first column whose heading matches, else -1. "time|date" tries each in turn. */
int csv_table_column(const CsvTable *table, const char *names);
int csv_table_column_count(const CsvTable *table);
const char *csv_table_heading(const CsvTable *table, int column);

/* Of the current row, without the spaces around it. Empty for column -1 and past the row's end. */
const char *csv_table_cell(const CsvTable *table, int column);
const char *csv_table_cell_under(const CsvTable *table, const char *heading);
int csv_table_cell_count(const CsvTable *table);

/* Where the current row starts, from 1. */
size_t csv_table_line(const CsvTable *table);

/* Whether the input ends in the current row, short of both its last column and a line end. */
bool csv_table_is_cut_off(const CsvTable *table);

/* NaN for an empty cell, "n/a" and the like. Whether 1,234 is a fraction is settled by the other
 * numbers in its column, then in the table, then by the separator; failing that, it is an error. */
bool csv_table_number(const CsvTable *table, int column, double *value, GError **error);

/* The same for a part of that column's cell. */
bool csv_table_number_in(const CsvTable *table, int column, const char *text, double *value,
                         GError **error);

/* Whether the column's own numbers, or an option, settle its decimal mark. */
bool csv_table_knows_mark(const CsvTable *table, int column);

/* That of the column's numbers, or 0 if the table leaves it open. */
char csv_table_decimal_mark(const CsvTable *table, int column);

/* For a number such as 1,234 where nothing settles the mark. */
bool csv_table_fail_ambiguous(const CsvTable *table, const char *name, const char *number,
                              GError **error);

/* Sets `error` to "line 7: ...", and returns false. */
bool csv_table_fail(const CsvTable *table, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
