#include "watch/moves.h"

#include "executors/roster.h"
#include "model/setup.h"
#include "watch/placement.h"

/* For which a factor also serves later moves between its set-ups, as a pool makes every night. */
static const int64_t factor_life = 30 * G_TIME_SPAN_DAY;

/* After which a new device beside others is an addition, and replaces none. */
static const int64_t longest_vacancy = 14 * G_TIME_SPAN_DAY;

/* A device of the same kind as tonight's, on which the watch has measured this benchmark. */
typedef struct {
    WatchKey key;
    bool is_wanted;
    GHashTable *baselines; /* by their series */
    GPtrArray *all;
} Device;

static void device_free(void *data)
{
    Device *device = data;
    g_hash_table_unref(device->baselines);
    g_clear_pointer(&device->all, g_ptr_array_unref);
    g_free(device);
}

static bool add_device(const Night *night, const char *id, GPtrArray *devices, GError **error)
{
    Device *device = g_new0(Device, 1);
    g_ptr_array_add(devices, device);
    device->key = night->key;
    device->key.device = g_string_chunk_insert_const(night->texts, id);
    device->baselines = g_hash_table_new(g_int64_hash, g_int64_equal);
    device->all = store_list_baselines(night->store, &device->key, error);
    EACH (Baseline, baseline, device->all) {
        g_hash_table_insert(device->baselines, &baseline->series, baseline);
    }
    return device->all &&
           placement_wants(night->store, night->watch, id, &device->is_wanted, error);
}

static GPtrArray *list_other_devices(const Night *night, GError **error)
{
    g_autoptr(Json) rows = store_list_other_devices(night->store, &night->key, error);
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func(device_free);
    JSON_EACH (row, rows) {
        const char *id = json_text(row, "device");
        if (device_id_is_cpu(id) == device_id_is_cpu(night->key.device) &&
            !add_device(night, id, devices, error)) {
            return NULL;
        }
    }
    return rows ? g_steal_pointer(&devices) : NULL;
}

/* Whether a device that began with `first` can stand for one that was left after `last`. */
static bool can_follow(const Footprint *last, const Footprint *first, const GPtrArray *others,
                       const GPtrArray *joins)
{
    bool can = last->result < first->result;
    EACH (const Device, other, others) {
        const bool goes_on =
            last->series != first->series && g_hash_table_contains(other->baselines, &last->series);
        can &= !other->is_wanted || (!goes_on && first->time - last->time <= longest_vacancy);
    }
    EACH (const Join, join, joins) {
        can &= join->old.series != last->series || join->time <= last->time ||
               join->new.series == first->series;
    }
    return can;
}

/* Goes on with the nights of the device that tonight's has replaced, and sets `replaced`. */
static bool prolong_trail(const Night *night, const GPtrArray *others, GPtrArray *trail,
                          const Device **replaced, GError **error)
{
    const Footprint *first = trail->pdata[trail->len - 1];
    g_autoptr(GPtrArray) latest = NULL;
    EACH (const Device, other, others) {
        if (other->is_wanted) {
            continue;
        }
        g_autoptr(GPtrArray) its = store_list_trail(night->store, &other->key, night->branch,
                                                    first->series, SUSPICION_WINDOW, error);
        const Footprint *last = array_length(its) > 0 ? its->pdata[0] : NULL;
        g_autoptr(GPtrArray) joins =
            last ? store_list_joins_of(night->store, last->series, error) : NULL;
        if (!its || (last && !joins)) {
            return false;
        }
        if (last && can_follow(last, first, others, joins) &&
            (!latest || last->result > ((const Footprint *)latest->pdata[0])->result)) {
            g_clear_pointer(&latest, g_ptr_array_unref);
            latest = g_steal_pointer(&its);
            *replaced = other;
        }
    }
    if (latest) {
        g_ptr_array_extend_and_steal(trail, g_steal_pointer(&latest));
    }
    return true;
}

/* The last nights of a series' case, newest first, here and on the device before. */
static GPtrArray *read_trail(const Night *night, const GPtrArray *others, int64_t series,
                             const Device **replaced, GError **error)
{
    g_autoptr(GPtrArray) trail =
        store_list_trail(night->store, &night->key, night->branch, series, SUSPICION_WINDOW, error);
    const bool is_whole = trail && trail->len > 0 && trail->len < SUSPICION_WINDOW;
    return !is_whole || prolong_trail(night, others, trail, replaced, error)
               ? g_steal_pointer(&trail)
               : NULL;
}

/* ---- Baselines ---- */

static bool carry_baseline(const Night *night, const Device *own, const GPtrArray *others,
                           Baseline *baseline, GError **error)
{
    const Device *replaced = NULL;
    g_autoptr(GPtrArray) trail = read_trail(night, others, baseline->series, &replaced, error);
    if (array_length(trail) < 2) {
        return trail != NULL;
    }
    const Footprint *last = trail->pdata[1];
    const Baseline *old = last->series == baseline->series
                              ? NULL
                              : g_hash_table_lookup(own->baselines, &last->series);
    if (!old && replaced) {
        old = g_hash_table_lookup(replaced->baselines, &last->series);
    }
    if (!old) {
        return true;
    }
    /* The newer a commit is, the likelier it is to build for the new device. */
    const char *commit = old->compared ? last->commit : old->commit;
    if (strcmp(commit, baseline->commit) == 0) {
        return true;
    }
    g_free(baseline->commit);
    baseline->commit = g_strdup(commit);
    baseline->compared = 0;
    return night_put_baseline(night, baseline, error);
}

bool moves_carry_baselines(const Night *night, const GPtrArray *newcomers, GError **error)
{
    if (newcomers->len == 0) {
        return true;
    }
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(device_free);
    g_autoptr(GPtrArray) others = list_other_devices(night, error);
    if (!others || !add_device(night, night->key.device, own, error)) {
        return false;
    }
    EACH (Baseline, baseline, newcomers) {
        if (!carry_baseline(night, own->pdata[0], others, baseline, error)) {
            return false;
        }
    }
    return true;
}

GPtrArray *moves_list_present_baselines(const Night *night, GError **error)
{
    g_autoptr(GPtrArray) baselines = store_list_baselines(night->store, &night->key, error);
    g_autoptr(GHashTable) cases = g_hash_table_new(case_hash, is_same_case);
    g_autoptr(GHashTable) of_several_models =
        g_hash_table_new_full(case_hash, is_same_case, g_free, NULL);
    EACH (const Baseline, baseline, baselines) {
        if (!g_hash_table_add(cases, baseline->key)) {
            g_hash_table_add(of_several_models, series_key_copy(baseline->key));
        }
    }
    for (guint i = array_length(baselines); i-- > 0;) {
        const Baseline *baseline = baselines->pdata[i];
        if (!g_hash_table_contains(of_several_models, baseline->key)) {
            continue;
        }
        g_autoptr(GPtrArray) last =
            store_list_trail(night->store, &night->key, night->branch, baseline->series, 1, error);
        if (!last) {
            return NULL;
        }
        if (last->len > 0 && ((const Footprint *)last->pdata[0])->series != baseline->series) {
            g_ptr_array_remove_index(baselines, i);
        }
    }
    return g_steal_pointer(&baselines);
}

/* ---- Moves ---- */

static void move_free(void *data)
{
    Move *move = data;
    g_clear_pointer(&move->trail, g_ptr_array_unref);
    g_ptr_array_unref(move->old);
    g_free(move);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Move, move_free)

GPtrArray *moves_new(void)
{
    return g_ptr_array_new_with_free_func(move_free);
}

/* Leaves `old` empty if the whole trail is on tonight's set-up. */
static void split_trail(Move *move)
{
    const Footprint *last = NULL;
    EACH (Footprint, footprint, move->trail) {
        if (!last && !setup_has_moved(footprint->setup, move->setup)) {
            move->first = footprint;
            continue;
        }
        last = last ? last : footprint;
        if (setups_agree(footprint->setup, last->setup)) {
            g_ptr_array_add(move->old, footprint);
        }
    }
}

static bool is_at(JoinEnd end, int64_t series, const Json *setup)
{
    return end.series == series && setups_agree(end.setup, setup);
}

/* Whether one of the joins does for the move. If not, it may set the move's `withdrawn`. */
static bool is_joined(Move *move, const GPtrArray *joins)
{
    const Footprint *last = move->old->pdata[0];
    const Footprint *first = move->first;
    EACH (const Join, join, joins) {
        const bool is_along = is_at(join->old, last->series, last->setup) &&
                              is_at(join->new, first->series, move->setup);
        const bool is_back = is_at(join->new, last->series, last->setup) &&
                             is_at(join->old, first->series, move->setup);
        const bool is_own = is_along && join->time >= last->time;
        const bool serves =
            (is_along || is_back) && !join->reason && first->time - join->time < factor_life;
        if ((is_own || serves) && !join->is_withdrawn) {
            return true;
        }
        move->withdrawn = is_own ? join->id : move->withdrawn;
    }
    return false;
}

/* A faster driver can hide a slower commit from the night's reading, but not from a comparison. */
static bool ask_for_comparison(const Night *night, const Move *move, GError **error)
{
    Subject *subject = move->subject;
    if (subject->baseline->compared >= move->first->time) {
        return true;
    }
    subject->is_due = subject->is_suspect = subject->is_undecided = true;
    subject->baseline->compared = 0;
    return night_put_baseline(night, subject->baseline, error);
}

static bool find_move(const Night *night, const GPtrArray *others, Subject *subject,
                      GPtrArray *moves, GError **error)
{
    const Baseline *baseline = subject->baseline;
    const Device *replaced = NULL;
    g_autoptr(Move) move = g_new(Move, 1);
    *move = (Move){subject, night->key.entry, .old = g_ptr_array_new()};
    move->trail = read_trail(night, others, baseline->series, &replaced, error);
    const Footprint *tonight = array_length(move->trail) > 0 ? move->trail->pdata[0] : NULL;
    if (!tonight || tonight->result != subject->tonight->result) {
        return move->trail != NULL;
    }
    move->first = tonight;
    move->setup = tonight->setup;
    split_trail(move);
    if (move->old->len == 0) {
        return true;
    }
    g_autoptr(GPtrArray) joins = store_list_joins_of(night->store, baseline->series, error);
    if (!joins || !ask_for_comparison(night, move, error)) {
        return false;
    }
    /* A resumed night's stored readings may be from before a reboot, and so from another driver. */
    if (night->lab->is_resumed || is_joined(move, joins)) {
        return true;
    }
    Build *kept = &move->kept;
    kept->commit = subject->first_baseline;
    g_ptr_array_add(moves, g_steal_pointer(&move));
    return store_find_watch_build(night->store, &night->key, kept->commit, &kept->checkpoint,
                                  error);
}

bool moves_find(const Night *night, const GPtrArray *subjects, GPtrArray *moves, GError **error)
{
    g_autoptr(GPtrArray) others = list_other_devices(night, error);
    EACH (Subject, subject, others ? subjects : NULL) {
        if (!find_move(night, others, subject, moves, error)) {
            return false;
        }
    }
    return others != NULL;
}

/* ---- What a kept build can hide ---- */

static bool may_hide_commit(const Night *night, const Move *move)
{
    const Subject *subject = move->subject;
    return move->kept.checkpoint && !subject->is_undecided && subject->moves == 0 &&
           strcmp(move->kept.commit, night->commit) != 0;
}

static bool compare_rebuilt(Night *night, const char *commit, const GPtrArray *leads,
                            GError **error)
{
    const Build rebuilt = {commit, 0};
    const Build tip = {night->commit, 0};
    g_autoptr(GPtrArray) answers =
        night_compare(night, rebuilt, tip, leads, night->threshold, error);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    EACH (Lead, answer, answers) {
        const Conclusion conclusion = conclude(&answer->outcome);
        if (conclusion == CONCLUSION_MOVED) {
            g_ptr_array_add(moved, answer);
        } else if (conclusion == CONCLUSION_UNDECIDED && !night_has_time(night)) {
            answer->subject->is_undecided = true;
        }
    }
    return answers && search_steps(night, rebuilt, tip, moved, error);
}

bool moves_check_commits(Night *night, const GPtrArray *moves, GError **error)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    EACH (Move, move, moves) {
        if (may_hide_commit(night, move)) {
            g_ptr_array_add(left, move);
        }
    }
    while (left->len > 0) {
        g_autoptr(GPtrArray) tried = g_steal_pointer(&left);
        g_autoptr(GPtrArray) leads = leads_new();
        const Move *leader = tried->pdata[0];
        left = g_ptr_array_new();
        EACH (Move, move, tried) {
            if (move->kept.checkpoint == leader->kept.checkpoint) {
                leads_add(leads, move->subject, NULL);
            } else {
                g_ptr_array_add(left, move);
            }
        }
        night->key.entry = leader->entry;
        if (!compare_rebuilt(night, leader->kept.commit, leads, error)) {
            return false;
        }
    }
    return true;
}
