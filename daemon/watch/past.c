#include "watch/past.h"

#include "base/wording.h"
#include "store/runs.h"
#include "trace/results.h"

static void track_free(void *data)
{
    Track *track = data;
    g_free(track->baseline.key);
    g_array_unref(track->samples);
    g_free(track);
}

static void add_commit(Past *past, const char *commit)
{
    char *kept = g_string_chunk_insert_const(past->night.texts, commit);
    g_ptr_array_add(past->commits, kept);
    g_hash_table_insert(past->numbers, kept, GUINT_TO_POINTER(past->commits->len));
}

bool past_open(Past *past, const char *first, const char *last, GError **error)
{
    past->night.texts = g_string_chunk_new(1 << 14);
    past->night.run_commits = g_hash_table_new(g_str_hash, g_str_equal);
    past->commits = g_ptr_array_new();
    past->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    past->tracks = g_ptr_array_new_with_free_func(track_free);
    past->tracks_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    past->read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    past->unusable = g_hash_table_new(g_str_hash, g_str_equal);
    past->marked = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Lab *lab = past->night.lab;
    g_auto(GStrv) commits = lab->list_commits(lab, first, last, error);
    g_autoptr(Commit) next = commits && *commits ? lab->describe(lab, *commits, error) : NULL;
    if (!commits || (*commits && !next)) {
        return false;
    }
    /* A commit from a merged branch is not on the line of first parents. */
    if (!next || next->parent) {
        add_commit(past, next ? next->parent : first);
    }
    for (char **commit = commits; *commit; commit++) {
        add_commit(past, *commit);
    }
    return true;
}

void past_clear(Past *past)
{
    g_hash_table_unref(past->marked);
    g_hash_table_unref(past->unusable);
    g_hash_table_unref(past->read);
    g_hash_table_unref(past->tracks_by_name);
    g_ptr_array_unref(past->tracks);
    g_hash_table_unref(past->numbers);
    g_ptr_array_unref(past->commits);
    g_hash_table_unref(past->night.run_commits);
    g_string_chunk_free(past->night.texts);
}

int past_number_of(const Past *past, const char *commit)
{
    return commit ? GPOINTER_TO_INT(g_hash_table_lookup(past->numbers, commit)) - 1 : -1;
}

Build past_build(const Past *past, guint number)
{
    return (Build){past->commits->pdata[number], 0};
}

static Track *find_track(Past *past, const Json *result, guint number)
{
    const char *entry = past->night.key.entry;
    g_autofree char *name = g_strdup_printf("%" PRId64 " %s", json_int(result, "series"), entry);
    Track *track = g_hash_table_lookup(past->tracks_by_name, name);
    if (track) {
        return track;
    }
    track = g_new(Track, 1);
    *track = (Track){
        .subject = {.baseline = &track->baseline, .suspicion.noise = NAN},
        .baseline = {.series = json_int(result, "series"),
                     .key = series_key_from_json(result),
                     .higher_is_better = json_flag(result, "higher_is_better")},
        .entry = entry,
        .samples = g_array_new(false, false, sizeof(Sample)),
        .searched_from = number,
        .searched_to = number,
    };
    g_ptr_array_add(past->tracks, track);
    g_hash_table_insert(past->tracks_by_name, g_steal_pointer(&name), track);
    return track;
}

static void add_sample(Track *track, Sample sample)
{
    guint place = 0;
    while (place < track->samples->len &&
           g_array_index(track->samples, Sample, place).number < sample.number) {
        place++;
    }
    g_array_insert_val(track->samples, place, sample);
}

/* A watch that has had no night starts where the backfill ends, so that no commit falls between. */
static bool start_watch(const Past *past, guint number, int64_t run, GError **error)
{
    const Night *night = &past->night;
    if (number + 1 < past->commits->len || json_length(json_get(night->watch, "states")) > 0) {
        return true;
    }
    if (!store_begin(night->store, error)) {
        return false;
    }
    g_autoptr(GPtrArray) added = night_add_baselines(night, run, 0, error);
    return store_end(night->store, added != NULL, error);
}

static bool record(Past *past, guint number, const GPtrArray *results, GError **error)
{
    const Night *night = &past->night;
    int64_t run = 0;
    g_autoptr(Json) stored = night->lab->record(night->lab, results, &run, error)
                                 ? store_list_results(night->store, run, false, error)
                                 : NULL;
    JSON_EACH (result, stored) {
        if (json_text_is(result, "status", status_name(STATUS_OK)) &&
            !json_text_is(result, "method", PART_METHOD)) {
            add_sample(find_track(past, result, number),
                       (Sample){number, json_int(result, "id"), json_number(result, "value")});
        }
    }
    return stored && start_watch(past, number, run, error);
}

bool past_has_tried(const Past *past, const char *entry, guint number)
{
    g_autofree char *name = g_strconcat(past_build(past, number).commit, ":", entry, NULL);
    return g_hash_table_contains(past->read, name);
}

guint track_first(const Track *track)
{
    return g_array_index(track->samples, Sample, 0).number;
}

guint track_last(const Track *track)
{
    return g_array_index(track->samples, Sample, track->samples->len - 1).number;
}

bool past_read(Past *past, guint number, GError **error)
{
    const Night *night = &past->night;
    const char *entry = night->key.entry;
    const Build build = past_build(past, number);
    if (!g_hash_table_add(past->read, g_strconcat(build.commit, ":", entry, NULL))) {
        return true;
    }
    night_say(night, "measuring %s at %.7s", entry, build.commit);
    g_autofree Failure *failure = NULL;
    g_autoptr(GPtrArray) results =
        night->lab->measure(night->lab, entry, build, NULL, &failure, error);
    if (!results) {
        return false;
    }
    night_note_run(night, build.commit);
    if (failure) {
        g_autofree char *reason = first_line(failure->reason, 300);
        night_say(night, "%s at %.7s: %s: %s", entry, build.commit, status_name(failure->status),
                  reason);
        g_hash_table_add(past->unusable, past->commits->pdata[number]);
    }
    return results->len == 0 || record(past, number, results, error);
}

static void stretch_free(void *stretch)
{
    g_ptr_array_unref(((Stretch *)stretch)->leads);
    g_free(stretch);
}

GPtrArray *stretches_new(void)
{
    return g_ptr_array_new_with_free_func(stretch_free);
}

Stretch *stretches_add(GPtrArray *stretches, Track *track, guint from, guint to)
{
    EACH (Stretch, stretch, stretches) {
        if (stretch->entry == track->entry && stretch->from == from && stretch->to == to) {
            leads_add(stretch->leads, &track->subject, NULL);
            return stretch;
        }
    }
    Stretch *added = g_new(Stretch, 1);
    *added = (Stretch){track->entry, from, to, leads_new(), 0};
    leads_add(added->leads, &track->subject, NULL);
    g_ptr_array_add(stretches, added);
    return added;
}

GPtrArray *past_compare(Past *past, const Stretch *stretch, GError **error)
{
    Night *night = &past->night;
    night->key.entry = stretch->entry;
    return night_compare(night, past_build(past, stretch->from), past_build(past, stretch->to),
                         stretch->leads, night->threshold, error);
}
