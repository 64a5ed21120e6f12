/* What a format is, and what its reader fills. A format is one file, and a row in import.c. */
#ifndef WARPTREND_FORMATS_IMPORTER_H
#define WARPTREND_FORMATS_IMPORTER_H

#include "formats/headings.h"
#include "formats/import.h"
#include "model/run.h"

typedef struct {
    const ImportSource *source;
    const ImportOptions *options;
    Json *run;      /* the members of the run document that is being gathered */
    Json *left_out; /* counts */
    Json *notes;    /* for the user, on what was passed over or assumed */
    Json *earlier;  /* what a format keeps from one of the file's JSON documents for the next */
    int64_t timings;
    const char *hint; /* why there may be no timing */
    GHashTable *by_name;
    GPtrArray *entries;
    bool refuses_namesakes;   /* a file that a person wrote can be mended; a tool's is numbered */
    bool ignores_failed_runs; /* beside good ones of the same name */
    bool is_export;           /* which is whole even without a timing */
    GError *problem;          /* the first, which importer_finish_run reports */
} Importer;

/* Texts that are not known are NULL. */
typedef struct {
    const char *benchmark;
    const char *variant;
    Json *params;
    const char *device;
    const char *metric;
    const char *method;
    const char *unit; /* NULL for nanoseconds */
    Better better;
    bool is_repetition; /* the file says that it is of the same benchmark as the one before */
    const char *selector;
    const char *statistic; /* NULL for a raw sample, which outranks a median, and that a mean */
    double bytes;          /* or 0 */
    double flops;
    Arithmetic arithmetic;
} Names;

void importer_init(Importer *importer, const ImportSource *source, const ImportOptions *options);
void importer_clear(Importer *importer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Importer, importer_clear)

/* Readings with the same names become one result, unless they are plainly of different benchmarks:
 * those get the param "occurrence". What is no reading is counted instead. */
void importer_add(Importer *importer, const Names *names, double value);
void importer_add_failure(Importer *importer, const Names *names, Status status,
                          const char *reason);

/* A result that warptrend has exported, which is taken as it is. Its readings are its samples,
 * or else its value, if it has one. */
void importer_add_stored(Importer *importer, const Names *names, Status status, const char *reason,
                         const GArray *readings, bool has_samples);

/* Hands over what has been gathered, if anything, and starts the next run. Its id comes from its
 * members and results, or from its members alone if the format has put an "id" among them. */
bool importer_finish_run(Importer *importer, GError **error);

/* Sets "time" or "commit_time" to a date in any usual spelling. `order` is 0 unless the tool is
 * known to write one. */
void importer_set_time(Importer *importer, const char *key, const char *text, DateOrder order);

/* Sets a param to a text, or to the number that it spells. */
void params_set(Json *params, const char *name, const char *text);

/* False, with an error, if the file ends within the current row. */
bool check_row_is_whole(const CsvTable *table, GError **error);

typedef struct {
    const char *name;
    bool (*recognises)(const Json *document);
    bool (*read)(Importer *importer, const Json *document, GError **error);
} JsonFormat;

typedef struct {
    const char *name;
    CsvHeaderTest recognises;
    bool (*read)(Importer *importer, CsvTable *table, GError **error);
} CsvFormat;

extern const JsonFormat google_benchmark_format, nvbench_json_format, pytest_format,
    hyperfine_format, benchmark_action_format, bencher_format, asv_format, criterion_format,
    cargo_criterion_format;
extern const CsvFormat nsys_format, ncu_format, nvbench_csv_format, rajaperf_format,
    google_benchmark_csv_format, criterion_csv_format;

/* Any other table. It sets `format` once it has found one, and else fails without an error. */
bool plain_csv_read(Importer *importer, const char **format, GError **error);

/* Whether asv's list of benchmarks has been read. In its results, NaN is not the same as null. */
bool asv_has_begun(const Importer *importer);

/* A PyTorch profiler trace, which is read an event at a time. */
typedef struct Kineto Kineto;
Kineto *kineto_new(void);
void kineto_free(Kineto *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kineto, kineto_free)
bool kineto_add_event(Kineto *trace, const Json *event, GError **error);
void kineto_finish(const Kineto *trace, Importer *importer, const Json *document);

/* Reads a name of Google Benchmark's. `storage` holds the texts, and the answer's `params`. */
Names google_benchmark_names(const char *name, Json *storage);

#endif
