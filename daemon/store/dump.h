/*
 * The store as it was at one moment, as JSON and a piece at a time. docs/importing.md has the
 * format.
 *
 * No transaction stays open between the pieces, since the write-ahead log cannot start over while
 * one does. What may still change is copied at the start, and the rest is read when it is wanted.
 */
#ifndef WARPTREND_STORE_DUMP_H
#define WARPTREND_STORE_DUMP_H

#include "store/series.h"

/* A NULL or a 0 matches everything. */
typedef struct {
    const char *project;
    const char *benchmark;
    const char *device;
    RunFilter runs;
    int64_t after; /* the id of a run */
} DumpFilter;

typedef struct Dump Dump;

/* A store can have one dump in its life, and must outlive it. `with_tables` needs an empty filter.
 */
Dump *dump_start(Store *store, const DumpFilter *filter, bool with_tables, GError **error);
void dump_free(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)

/* {"last_ids": {"run", "result", "series"}, "examined": the last result that the detector saw} */
const Json *dump_summary(const Dump *dump);

/* The tables beside runs and results, by number; NULL past the last. */
const char *dump_table_name(size_t table);
bool dump_has_table(const char *name);
enum { TABLES_BEFORE_RUNS = 2 };

/* A list of the rows after the one with that number, which it updates. Empty at the end. */
Json *dump_next_rows(Dump *dump, size_t number, int64_t *after, GError **error);

/* Takes out of a row what must not travel. */
void dump_make_inert(const char *table, Json *row);

/* A list of the next run, as a run document with its "job" and no "results", or of none. */
Json *dump_next_run(Dump *dump, GError **error);

/* A list of some more of that run's results, or NULL. It may be empty before `*is_last`. */
Json *dump_next_results(Dump *dump, bool *is_last, GError **error);

#endif
