/* Reads evenly spaced commits, compares the neighbours whose readings leave room for a step, and
 * searches between those that differ. */
#include "watch/backfill.h"

#include "watch/past.h"

/* Smaller changes would use up the commits, and take long to tell from noise. */
static const double smallest_threshold = 0.02;

/* It leaves two thirds of the limit for the steps. */
static guint count_coarse(guint commits, guint most)
{
    const guint wanted = MIN(most / 3, (guint)(2 * sqrt(commits)));
    return MIN(commits, MAX(wanted, BACKFILL_FEWEST_COMMITS));
}

/* The newest come first, as people care most for them. */
static bool read_coarsely(Past *past, GError **error)
{
    Night *night = &past->night;
    const guint last = past->commits->len - 1;
    const guint count = count_coarse(last + 1, night->most_commits);
    night_say(night, "reading %u of %u commits", count, last + 1);
    for (guint i = count; i-- > 0;) {
        const guint number = (guint)((uint64_t)i * last / MAX(count - 1, 1));
        JSON_EACH (path, json_get(night->watch, "benchmarks")) {
            night->key.entry = json_object_get_string(path);
            if (!past_read(past, number, error)) {
                return false;
            }
        }
    }
    return past->tracks->len > 0 ||
           fail(error, ERROR_FAILED, "none of the %u commits that were tried gave a result", count);
}

static void add_suspect_stretches(const Past *past, Track *track, GPtrArray *stretches)
{
    const Sample *samples = (const void *)track->samples->data;
    const guint count = track->samples->len;
    g_autofree double *values = g_new(double, count);
    g_autofree double *moves = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        values[i] = samples[i].value;
    }
    suspicion_weigh_gaps(values, count, past->night.threshold, moves);
    for (guint i = 0; i + 1 < count; i++) {
        const bool is_searched = samples[i].number >= track->searched_from &&
                                 samples[i + 1].number <= track->searched_to;
        if (!isnan(moves[i]) && !is_searched) {
            Stretch *stretch =
                stretches_add(stretches, track, samples[i].number, samples[i + 1].number);
            stretch->size = fmax(stretch->size, moves[i]);
        }
    }
    track->searched_from = track_first(track);
    track->searched_to = track_last(track);
}

static int largest_first(const void *left, const void *right)
{
    const double a = (*(Stretch *const *)left)->size;
    const double b = (*(Stretch *const *)right)->size;
    return (a < b) - (a > b);
}

/* Adds the stretch to `undecided` if a step may still lie hidden in it. */
static bool look_into(Past *past, const Stretch *stretch, Json *undecided, GError **error)
{
    const Build from = past_build(past, stretch->from);
    const Build to = past_build(past, stretch->to);
    night_say(&past->night, "comparing %s at %.7s and %.7s", stretch->entry, from.commit,
              to.commit);
    g_autoptr(GPtrArray) answers = past_compare(past, stretch, error);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    EACH (Lead, lead, answers) {
        const Conclusion conclusion = conclude(&lead->outcome);
        const bool is_small = is_within(lead->outcome.ratio, SMALLEST_STEP);
        lead->subject->is_undecided = conclusion == CONCLUSION_UNDECIDED && !is_small;
        if (conclusion == CONCLUSION_MOVED) {
            g_ptr_array_add(moved, lead);
        }
    }
    if (!answers || !search_steps(&past->night, from, to, moved, error)) {
        return false;
    }
    g_autoptr(Json) series = json_object_new_array();
    EACH (Lead, lead, answers) {
        if (lead->subject->is_undecided) {
            json_append(series, json_object_new_int64(lead->subject->baseline->series));
        }
    }
    if (json_length(series) > 0) {
        Json *range = json_append_object(undecided);
        json_set_text(range, "from", from.commit);
        json_set_text(range, "to", to.commit);
        json_set(range, "series", g_steal_pointer(&series));
    }
    return true;
}

static bool find_steps(Past *past, Json *undecided, GError **error)
{
    g_autoptr(GPtrArray) stretches = stretches_new();
    EACH (Track, track, past->tracks) {
        add_suspect_stretches(past, track, stretches);
    }
    g_ptr_array_sort(stretches, largest_first);
    EACH (Stretch, stretch, stretches) {
        if (!look_into(past, stretch, undecided, error)) {
            return false;
        }
    }
    return true;
}

/* The commit halfway from `edge` to the nearest that has been tried in that direction. */
static guint find_halfway_out(const Past *past, const Track *track, guint edge, int direction)
{
    int outer = (int)edge + direction;
    while (outer >= 0 && outer < (int)past->commits->len &&
           !past_has_tried(past, track->entry, (guint)outer)) {
        outer += direction;
    }
    return (guint)((int)edge + (outer - (int)edge) / 2);
}

/* Bisects for the commits with which each series begins and ends, as a step may lie near them. */
static bool widen_tracks(Past *past, GError **error)
{
    for (guint i = 0; i < past->tracks->len && !night_why_stopped(&past->night);) {
        const Track *track = past->tracks->pdata[i];
        const guint newer = find_halfway_out(past, track, track_last(track), 1);
        const guint older = find_halfway_out(past, track, track_first(track), -1);
        past->night.key.entry = track->entry;
        if (newer == track_last(track) && older == track_first(track)) {
            i++;
        } else if (!past_read(past, newer != track_last(track) ? newer : older, error)) {
            return false;
        }
    }
    return true;
}

static void set_coverage(Json *result, const Past *past)
{
    guint first = past->commits->len - 1;
    guint last = 0;
    EACH (Track, track, past->tracks) {
        first = MIN(first, track->searched_from);
        last = MAX(last, track->searched_to);
    }
    json_set_text(result, "first", past_build(past, first).commit);
    json_set_text(result, "last", past_build(past, last).commit);
    json_set_int(result, "commits", last - first + 1);
    json_set_int(result, "uncovered", past->commits->len - (last - first + 1));
    json_set_int(result, "measured", g_hash_table_size(past->night.run_commits));
    json_set_int(result, "unusable", g_hash_table_size(past->unusable));
    Json *partial = json_add_array(result, "partial");
    EACH (Track, track, past->tracks) {
        if (track->searched_from > first || track->searched_to < last) {
            Json *span = json_append_object(partial);
            json_set_int(span, "series", track->baseline.series);
            json_set_text(span, "first", past_build(past, track->searched_from).commit);
            json_set_text(span, "last", past_build(past, track->searched_to).commit);
        }
    }
}

Json *backfill_run(Lab *lab, Store *store, const BackfillOrder *order, GError **error)
{
    const Json *watch = order->watch;
    g_auto(Past) past = {
        .night =
            {
                .lab = lab,
                .store = store,
                .watch = watch,
                .key = {json_text(watch, "name"), order->device, NULL},
                .branch = json_text(watch, "branch"),
                .commit = order->last,
                .threshold = fmax(json_number_or(watch, "threshold", 0), smallest_threshold),
                .deadline =
                    lab->now(lab) + 365 * G_TIME_SPAN_DAY, /* only its commits are limited */
                .record_step = old_steps_record,
                .most_commits = order->most_commits,
            },
    };
    g_autoptr(Json) result = json_object_new_object();
    Json *undecided = json_add_array(result, "undecided");
    if (!past_open(&past, order->first, order->last, error) || !read_coarsely(&past, error) ||
        !find_steps(&past, undecided, error) || !widen_tracks(&past, error) ||
        !find_steps(&past, undecided, error) || !old_steps_close_fixed(&past, error)) {
        return NULL;
    }
    set_coverage(result, &past);
    json_set(result, "steps", old_steps_list(&past, error));
    return json_get(result, "steps") ? g_steal_pointer(&result) : NULL;
}
