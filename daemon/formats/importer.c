#include "formats/importer.h"

#include "base/date_text.h"
#include "base/demangle.h"
#include "base/fields.h"
#include "base/files.h"
#include "base/times.h"
#include "base/wording.h"
#include "formats/date_column.h"
#include "model/run_document.h"
#include "model/spelling.h"

typedef struct Entry {
    Json *result;
    GArray *samples;
    int rank;
    Better better;
    char *device;         /* as the file names it */
    bool is_in_doubt;     /* whether its samples are of one benchmark */
    bool is_stored;       /* it keeps its status, whatever readings it has */
    bool is_value;        /* its one reading is no sample */
    Json *failure;        /* the "status" and "reason" that prevail over its samples, or NULL */
    struct Entry *latest; /* of its namesakes, the one that was added to last */
} Entry;

static void entry_free(void *data)
{
    Entry *entry = data;
    json_object_put(entry->result);
    json_object_put(entry->failure);
    g_array_unref(entry->samples);
    g_free(entry->device);
    g_free(entry);
}

void importer_init(Importer *importer, const ImportSource *source, const ImportOptions *options)
{
    *importer = (Importer){
        .source = source,
        .options = options,
        .run = json_object_new_object(),
        .left_out = json_object_new_object(),
        .notes = json_object_new_array(),
        .earlier = json_object_new_object(),
        .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .entries = g_ptr_array_new_with_free_func(entry_free),
    };
    const char *const causes[] = {"zero", "missing", "skipped", "failed"};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        json_set_int(importer->left_out, causes[i], 0);
    }
}

void importer_clear(Importer *importer)
{
    json_object_put(importer->run);
    json_object_put(importer->left_out);
    json_object_put(importer->notes);
    json_object_put(importer->earlier);
    g_hash_table_unref(importer->by_name);
    g_ptr_array_unref(importer->entries);
    g_clear_error(&importer->problem);
}

/* Templates make names of any length. The hash keeps the shortened ones apart. */
static void set_name(Json *result, const char *key, const char *name)
{
    enum { KEPT_BYTES = MAX_NAME_LENGTH - 32 };
    g_autofree char *plain = name && *name ? demangle(name) : NULL;
    g_autofree char *valid = plain ? g_utf8_make_valid(plain, -1) : NULL;
    if (valid && strlen(valid) > MAX_NAME_LENGTH) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, valid, -1);
        json_set_format(result, key, "%.*s…%.12s", KEPT_BYTES, valid, hash);
    } else if (valid) {
        json_set_text(result, key, valid);
    }
}

static void *fail_too_large(Importer *importer)
{
    return fail_null(importer->problem ? NULL : &importer->problem, ERROR_TOO_LARGE,
                     "a run has over %d results, or a result over %d samples", MAX_RESULTS,
                     MAX_SAMPLES);
}

enum { NAME_PARTS = 6 };

typedef struct {
    const char *key;
    const char *text;
} NamePart;

static void list_parts(const Importer *importer, const Names *names, NamePart parts[NAME_PARTS])
{
    const char *given_device = json_text(importer->options->given, "device");
    const NamePart all[NAME_PARTS] = {
        {"benchmark", names->benchmark && *names->benchmark ? names->benchmark : "(unnamed)"},
        {"variant", names->variant},
        {"device", given_device ? NULL : names->device},
        {"metric", names->metric},
        {"method", names->method},
        {"unit", names->unit ? names->unit : "ns"},
    };
    memcpy(parts, all, sizeof all);
}

static Entry *add_entry(Importer *importer, const Names *names, bool is_stored)
{
    if (importer->entries->len == MAX_RESULTS) {
        return fail_too_large(importer);
    }
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .result = json_object_new_object(),
        .samples = g_array_new(false, false, sizeof(double)),
        .better = names->better,
        .device = g_strdup(names->device),
        .is_stored = is_stored,
        .latest = entry,
    };
    g_ptr_array_add(importer->entries, entry);
    NamePart parts[NAME_PARTS];
    list_parts(importer, names, parts);
    for (size_t i = 0; i < NAME_PARTS; i++) {
        if (parts[i].text) {
            (is_stored ? json_set_text : set_name)(entry->result, parts[i].key, parts[i].text);
        }
    }
    set_name(entry->result, "selector", names->selector);
    json_set(entry->result, "params", json_clone(names->params));
    const bool is_rate = names->unit && unit_parse(names->unit).quantity == QUANTITY_RATE;
    json_set_flag(entry->result, "higher_is_better",
                  names->better ? names->better == BETTER_HIGHER : is_rate);
    json_set_number(entry->result, "bytes", names->bytes > 0 ? names->bytes : NAN);
    json_set_number(entry->result, "flops", names->flops > 0 ? names->flops : NAN);
    /* Even a null would change the id of a run, and a file that is imported again would double. */
    if (names->arithmetic != ARITHMETIC_UNSTATED) {
        json_set_text(entry->result, "arithmetic", arithmetic_name(names->arithmetic));
    }
    return entry;
}

/* A stored result is always a new entry. */
static Entry *enter(Importer *importer, const Names *names, bool is_stored)
{
    NamePart parts[NAME_PARTS];
    list_parts(importer, names, parts);
    g_autoptr(GString) key = g_string_new(names->params ? json_print(names->params) : "");
    for (size_t i = 0; i < NAME_PARTS; i++) {
        g_string_append(g_string_append_c(key, '\x1f'), parts[i].text ? parts[i].text : "");
    }
    Entry *entry = g_hash_table_lookup(importer->by_name, key->str);
    if (entry && json_text(importer->options->given, "device") &&
        g_strcmp0(entry->device, names->device) != 0 && !importer->problem) {
        fail(
            &importer->problem, ERROR_INPUT,
            "it has results of several devices, which --device would merge; leave that option out");
    }
    if (entry && !is_stored) {
        return entry;
    }
    entry = add_entry(importer, names, is_stored);
    g_hash_table_insert(importer->by_name, g_strdup(key->str), entry);
    return entry;
}

static Entry *find_entry(Importer *importer, const Names *names)
{
    return enter(importer, names, false);
}

static bool has_same_work(const Entry *entry, const Names *names)
{
    const Arithmetic arithmetic = arithmetic_from_name(json_text(entry->result, "arithmetic"));
    return work_is_alike(json_number(entry->result, "bytes"), names->bytes) &&
           work_is_alike(json_number(entry->result, "flops"), names->flops) &&
           arithmetic_is_alike(arithmetic, names->arithmetic);
}

static bool is_of_entry(const Entry *entry, const Names *names, int rank, double value)
{
    if (entry->samples->len == 0 || entry->rank != rank) {
        return true;
    }
    double pair[] = {g_array_index(entry->samples, double, 0), value};
    return has_same_work(entry, names) && readings_are_alike(pair, 2);
}

/* Of the entries with those names, the one that a reading belongs to. */
static Entry *find_namesake(Importer *importer, const Names *names, int rank, double value)
{
    Entry *first = find_entry(importer, names);
    if (!first || names->is_repetition) {
        return first ? first->latest : NULL;
    }
    if (importer->refuses_namesakes) {
        first->is_in_doubt = true;
        return first;
    }
    Entry *entry = first;
    for (int occurrence = 2; entry && !is_of_entry(entry, names, rank, value); occurrence++) {
        g_autoptr(Json) params = json_object_new_object();
        json_merge(params, names->params);
        json_set_int(params, "occurrence", occurrence);
        Names numbered = *names;
        numbered.params = params;
        entry = find_entry(importer, &numbered);
    }
    first->latest = entry;
    return entry;
}

static void count_left_out(const Importer *importer, const char *cause)
{
    json_set_int(importer->left_out, cause, json_int(importer->left_out, cause) + 1);
}

static void leave_out(Importer *importer, const Names *names, const char *cause, Status status,
                      const char *reason)
{
    count_left_out(importer, cause);
    const Entry *entry = find_entry(importer, names);
    if (entry && !json_get(entry->result, "status")) {
        json_set_text(entry->result, "status", status_name(status));
        set_name(entry->result, "reason", reason);
    }
}

void importer_add_failure(Importer *importer, const Names *names, Status status, const char *reason)
{
    leave_out(importer, names, status == STATUS_SKIPPED ? "skipped" : "failed", status, reason);
    const bool prevails =
        status != STATUS_SKIPPED && status != STATUS_DISTURBED && !importer->ignores_failed_runs;
    Entry *entry = prevails ? find_entry(importer, names) : NULL;
    if (entry && (!entry->failure || status == STATUS_WRONG)) {
        json_object_put(entry->failure);
        entry->failure = json_object_new_object();
        json_set_text(entry->failure, "status", status_name(status));
        set_name(entry->failure, "reason", reason);
    }
}

static void refuse_namesakes(Importer *importer, const Entry *entry)
{
    g_autofree char *name = case_name(entry->result);
    fail(importer->problem ? NULL : &importer->problem, ERROR_INPUT,
         "the rows named %.200s are too unlike to be one benchmark; give --params with a column "
         "that tells them apart, or add the column rep if they are repetitions",
         name);
}

void importer_add(Importer *importer, const Names *names, double value)
{
    if (!isfinite(value)) {
        leave_out(importer, names, "missing", STATUS_SKIPPED, "the file has no number for it");
        return;
    }
    if (value <= 0 && (!names->unit || time_unit_scale(names->unit))) {
        leave_out(importer, names, "zero", STATUS_SKIPPED, "the file's time is not above zero");
        return;
    }
    const int rank = !names->statistic ? 3 : strcmp(names->statistic, "median") == 0 ? 2 : 1;
    const double reading = names->unit ? value : round_scaled(value);
    Entry *entry = find_namesake(importer, names, rank, reading);
    if (!entry) {
        return;
    }
    if (entry->is_in_doubt && (!has_same_work(entry, names) || entry->better != names->better)) {
        refuse_namesakes(importer, entry);
    }
    if (rank > entry->rank) {
        g_array_set_size(entry->samples, 0);
        json_set_text(entry->result, "statistic", names->statistic);
        entry->rank = rank;
    }
    if (entry->samples->len == MAX_SAMPLES) {
        fail_too_large(importer);
    } else if (rank == entry->rank) {
        g_array_append_val(entry->samples, reading);
    }
}

void importer_add_stored(Importer *importer, const Names *names, Status status, const char *reason,
                         const GArray *readings, bool has_samples)
{
    Entry *entry = enter(importer, names, true);
    if (!entry) {
        return;
    }
    if (status == STATUS_OK) {
        json_set_text(entry->result, "statistic", has_samples ? NULL : names->statistic);
    } else {
        count_left_out(importer, status == STATUS_SKIPPED ? "skipped" : "failed");
        json_set_text(entry->result, "status", status_name(status));
    }
    if (reason) {
        json_set_text(entry->result, "reason", reason);
    }
    entry->is_value = !has_samples;
    g_array_append_vals(entry->samples, readings->data, readings->len);
}

static void complete(Importer *importer, const Entry *entry, GChecksum *checksum)
{
    const double *samples = (const void *)entry->samples->data;
    const guint count = entry->samples->len;
    checksum_add(checksum, json_print(entry->result));
    /* Only now: a run's id must stay the same, or a history that is imported again doubles. */
    if (entry->better == BETTER_UNSTATED) {
        json_object_object_del(entry->result, "higher_is_better");
    }
    json_merge(entry->result, entry->failure);
    if (count == 0) {
        return;
    }
    g_autofree double *sorted =
        entry->is_in_doubt ? g_memdup2(samples, count * sizeof *samples) : NULL;
    if (sorted && !readings_are_alike(sorted, count)) {
        refuse_namesakes(importer, entry);
    }
    importer->timings++;
    g_checksum_update(checksum, (const guchar *)samples, (gssize)(count * sizeof *samples));
    if (entry->failure) {
        return;
    }
    if (!entry->is_stored) {
        json_object_object_del(entry->result, "status");
        json_object_object_del(entry->result, "reason");
    }
    if (entry->is_value || (count == 1 && json_text(entry->result, "statistic"))) {
        json_set_number(entry->result, "value", *samples);
        return;
    }
    Json *list = json_add_array(entry->result, "samples");
    for (guint i = 0; i < count; i++) {
        json_append(list, json_object_new_double(samples[i]));
    }
}

bool importer_finish_run(Importer *importer, GError **error)
{
    static const char *const replaced[] = {"project", "commit", "branch", "device", "time"};
    const ImportOptions *options = importer->options;
    g_autoptr(Json) document = importer->run;
    importer->run = json_object_new_object();
    if (importer->entries->len == 0) {
        return true;
    }
    if (json_get(options->given, "commit")) {
        json_object_object_del(document, "commit_time");
        json_object_object_del(document, "purpose");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(replaced); i++) {
        json_copy(document, json_get(options->given, replaced[i]) ? options->given : NULL,
                  replaced[i]);
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    checksum_add(checksum, json_print(document));
    g_autoptr(GChecksum) of_members = g_checksum_copy(checksum);
    Json *results = json_add_array(document, "results");
    for (guint i = 0; i < importer->entries->len; i++) {
        const Entry *entry = importer->entries->pdata[i];
        complete(importer, entry, checksum);
        json_append(results, json_object_get(entry->result));
    }
    json_set_format(document, "id", "import:%.32s",
                    g_checksum_get_string(json_get(document, "id") ? of_members : checksum));
    g_hash_table_remove_all(importer->by_name);
    g_ptr_array_set_size(importer->entries, 0);
    return propagate_if_set(error, &importer->problem) &&
           options->take(document, options->context, error);
}

void importer_set_time(Importer *importer, const char *key, const char *text, DateOrder order)
{
    if (!text || !*text) {
        return;
    }
    const TableOptions *table = importer->source->table;
    order = table && table->date_order ? table->date_order : order;
    int64_t time;
    if (order ? date_from_text(text, order, &time) : date_parse(text, &time, NULL)) {
        json_set(importer->run, key, time_to_json(time));
        return;
    }
    if (json_get(importer->options->given, strcmp(key, "time") == 0 ? "time" : "commit")) {
        return;
    }
    if (!order && date_from_text(text, DAY_FIRST, &time)) {
        fail(importer->problem ? NULL : &importer->problem, ERROR_INPUT,
             "the date %s " DATE_IS_AMBIGUOUS, text);
    } else if (json_length(importer->notes) == 0) {
        json_append_format(importer->notes, "The date \"%.60s\" is not readable, and is left out.",
                           text);
    }
}

void params_set(Json *params, const char *name, const char *text)
{
    g_autofree char *key = g_utf8_make_valid(name, -1);
    Json *number = number_from_name(text);
    if (number) {
        json_set(params, key, number);
    } else {
        json_set_format(params, key, "%s", text);
    }
}

bool check_row_is_whole(const CsvTable *table, GError **error)
{
    return !csv_table_is_cut_off(table) ||
           csv_table_fail(table, error, "the file is cut off in the middle of a row");
}
