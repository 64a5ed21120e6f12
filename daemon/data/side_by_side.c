#include "data/side_by_side.h"

#include "data/stored_change.h"
#include "model/spelling.h"
#include "store/checkpoints.h"
#include "store/commits.h"

static const char *const lone_names[2] = {"only_a", "only_b"};

typedef struct {
    Store *store;
    const SideBySideRequest *request;
    GArray *changes; /* the worst so far, and some others */
    GArray *lone[2]; /* the ids of the page's results without a partner */
    int64_t listed;  /* changes, on all pages */
    int64_t readings[READINGS];
    int64_t directions[READINGS];
    int64_t lone_counts[2];
    int64_t pairs;
    int64_t ratios;
    double sum_of_logs;
} Tally;

static void tally_clear(Tally *tally)
{
    g_clear_pointer(&tally->changes, g_array_unref);
    g_clear_pointer(&tally->lone[0], g_array_unref);
    g_clear_pointer(&tally->lone[1], g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tally, tally_clear)

static int64_t page_end(const Tally *tally)
{
    return MIN(tally->request->page.cursor, G_MAXINT32) + tally->request->page.limit;
}

static void keep_worst(const Tally *tally)
{
    g_array_sort(tally->changes, stored_change_compare);
    g_array_set_size(tally->changes, (guint)MIN(tally->changes->len, page_end(tally)));
}

static bool is_among(ChangeReading reading, const char *wanted)
{
    return !wanted || strstr(wanted, change_reading_names[reading]);
}

static bool add_pair(Tally *tally, const SideResult *a, const SideResult *b, GError **error)
{
    StoredChange change;
    if (!stored_change_measure(tally->store, a, b, &change, error)) {
        return false;
    }
    tally->pairs++;
    tally->readings[change.reading]++;
    tally->directions[stored_change_direction(&change)]++;
    if (isfinite(log(change.ratio))) {
        tally->ratios++;
        tally->sum_of_logs += log(change.ratio);
    }
    if (is_among(change.reading, tally->request->readings) &&
        is_among(stored_change_direction(&change), tally->request->directions)) {
        tally->listed++;
        g_array_append_val(tally->changes, change);
    }
    if (tally->changes->len > page_end(tally) + page_end(tally) / 2) {
        keep_worst(tally);
    }
    return true;
}

/* Where a side has it on two devices, there is no telling which to compare. */
static bool add_case(const SideResult *results, size_t count, void *context, GError **error)
{
    Tally *tally = context;
    if (count == 2 && results[0].side != results[1].side) {
        const int a = results[0].side;
        return add_pair(tally, &results[a], &results[!a], error);
    }
    for (const SideResult *result = results; result < results + count; result++) {
        const int64_t number = tally->lone_counts[result->side]++;
        if (number >= tally->request->page.cursor && number < page_end(tally)) {
            g_array_append_val(tally->lone[result->side], result->id);
        }
    }
    return true;
}

static bool count_up(Store *store, const SideBySideRequest *request, const StoredSide sides[2],
                     bool ignores_device, Tally *tally, GError **error)
{
    tally_clear(tally);
    *tally = (Tally){
        .store = store,
        .request = request,
        .changes = g_array_new(false, false, sizeof(StoredChange)),
        .lone = {g_array_new(false, false, sizeof(int64_t)),
                 g_array_new(false, false, sizeof(int64_t))},
    };
    if (!store_read_sides(store, sides, &request->filter, ignores_device, add_case, tally, error)) {
        return false;
    }
    keep_worst(tally);
    for (int side = 0; side < 2; side++) {
        if (tally->pairs + tally->lone_counts[side] == 0) {
            return fail(error, ERROR_NOT_FOUND, "there are no results of %s", request->sides[side]);
        }
    }
    return true;
}

static bool show_change(Store *store, const StoredChange *change, Json *row, GError **error)
{
    json_set(row, "a", store_get_side_result(store, change->a, error));
    json_set(row, "b", json_get(row, "a") ? store_get_side_result(store, change->b, error) : NULL);
    json_set_number(row, "ratio", change->ratio);
    json_set_number(row, "low", change->ratio * exp(-change->margin));
    json_set_number(row, "high", change->ratio * exp(change->margin));
    json_set_number(row, "excess", change->excess);
    json_set_text(row, "noise_from", change->noise_from);
    json_set_text(row, "reading", change_reading_names[change->reading]);
    json_set_text(row, "direction", change_reading_names[stored_change_direction(change)]);
    return json_get(row, "b") != NULL;
}

static bool show_lists(const Tally *tally, Json *report, GError **error)
{
    Json *rows = json_add_array(report, "rows");
    for (int64_t i = tally->request->page.cursor; i < tally->changes->len; i++) {
        if (!show_change(tally->store, &g_array_index(tally->changes, StoredChange, i),
                         json_append_object(rows), error)) {
            return false;
        }
    }
    for (int side = 0; side < 2; side++) {
        Json *list = json_add_array(report, lone_names[side]);
        for (guint i = 0; i < tally->lone[side]->len; i++) {
            const int64_t id = g_array_index(tally->lone[side], int64_t, i);
            Json *result = store_get_side_result(tally->store, id, error);
            if (!result) {
                return false;
            }
            json_append(list, result);
        }
    }
    return true;
}

static Json *show(const Tally *tally, bool ignores_device, GError **error)
{
    g_autoptr(Json) report = json_object_new_object();
    Json *counts = json_add_object(report, "counts");
    Json *directions = json_add_object(report, "directions");
    for (size_t reading = 0; reading < READINGS; reading++) {
        json_set_int(counts, change_reading_names[reading], tally->readings[reading]);
        json_set_int(directions, change_reading_names[reading], tally->directions[reading]);
    }
    json_set_int(counts, lone_names[0], tally->lone_counts[0]);
    json_set_int(counts, lone_names[1], tally->lone_counts[1]);
    json_set_number(report, "mean", exp(tally->sum_of_logs / (double)tally->ratios));
    json_set_text(report, "warning",
                  ignores_device && tally->pairs ? "The two sides ran on different devices."
                                                 : NULL);
    json_set(report, "next", NULL);
    if (MAX(tally->listed, MAX(tally->lone_counts[0], tally->lone_counts[1])) > page_end(tally)) {
        json_set_format(report, "next", "%" PRId64, page_end(tally));
    }
    return show_lists(tally, report, error) ? g_steal_pointer(&report) : NULL;
}

/* Of the commits that start with `wanted`, the spellings of the one that it means. */
static Json *keep_one_commit(const Json *found, const char *wanted, GError **error)
{
    const char *meant = json_text(json_at(found, 0), "commit");
    g_autoptr(Json) kept = json_object_new_array();
    JSON_EACH (row, found) {
        const char *commit = json_text(row, "commit");
        if (strcmp(commit, meant) == 0 || commit_abbreviates(meant, commit)) {
            json_append_text(kept, commit);
            meant = commit;
        } else if (!json_text_is(json_at(found, 0), "commit", wanted) ||
                   commit_abbreviates(wanted, commit)) {
            return fail_null(error, ERROR_INPUT, "%s could be %s or %s", wanted, meant, commit);
        }
    }
    return g_steal_pointer(&kept);
}

static bool find_side(Store *store, const char *text, const SideFilter *filter, StoredSide *side,
                      GError **error)
{
    if (g_str_has_prefix(text, "checkpoint:")) {
        const int64_t id = g_ascii_strtoll(strchr(text, ':') + 1, NULL, 10);
        g_autoptr(Json) found = store_list_checkpoints(store, id ? id : -1, NULL, NULL, error);
        const Json *checkpoint = json_at(found, 0);
        if (!checkpoint) {
            return found && fail(error, ERROR_NOT_FOUND, "there is no %s", text);
        }
        g_autofree char *its_run = g_strdup_printf("run:%" PRId64, json_int(checkpoint, "run"));
        return find_side(store, json_text_or(checkpoint, "commit", its_run), filter, side, error);
    }
    if (g_str_has_prefix(text, "run:") &&
        g_ascii_string_to_signed(text + strlen("run:"), 10, 1, G_MAXINT64, &side->run, NULL)) {
        return true;
    }
    g_autofree char *commit = g_strdup(text);
    g_autoptr(Json) found = store_respell_wanted_commit(store, commit, error)
                                ? store_list_commits_like(store, commit, filter, error)
                                : NULL;
    if (json_length(found) == 0) {
        return found && fail(error, ERROR_NOT_FOUND, "there are no results of %s", text);
    }
    side->commits = keep_one_commit(found, commit, error);
    return side->commits != NULL;
}

static Json *compare(Store *store, const SideBySideRequest *request, const StoredSide sides[2],
                     GError **error)
{
    g_auto(Tally) tally = {0};
    if (!count_up(store, request, sides, false, &tally, error)) {
        return NULL;
    }
    const bool ignores_device = tally.pairs == 0;
    return !ignores_device || count_up(store, request, sides, true, &tally, error)
               ? show(&tally, ignores_device, error)
               : NULL;
}

Json *side_by_side(Store *store, const SideBySideRequest *request, GError **error)
{
    StoredSide sides[2] = {0};
    Json *report = find_side(store, request->sides[0], &request->filter, &sides[0], error) &&
                           find_side(store, request->sides[1], &request->filter, &sides[1], error)
                       ? compare(store, request, sides, error)
                       : NULL;
    json_object_put(sides[0].commits);
    json_object_put(sides[1].commits);
    return report;
}
