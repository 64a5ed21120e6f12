#include "watch/trail.h"

bool is_same_build(Build a, Build b)
{
    return a.checkpoint == b.checkpoint && strcmp(a.commit, b.commit) == 0;
}

static Build build_at(const Trail *trail, size_t index)
{
    return g_array_index(trail->builds, Build, index);
}

size_t trail_find(const Trail *trail, const char *commit)
{
    size_t index = trail->builds->len - 1;
    while (index > 0 && g_strcmp0(build_at(trail, index).commit, commit) != 0) {
        index--;
    }
    return index;
}

static void add_build(Trail *trail, const char *commit)
{
    const Build build = {g_string_chunk_insert_const(trail->night->texts, commit), 0};
    if (!is_same_build(build, build_at(trail, trail->builds->len - 1))) {
        g_array_append_val(trail->builds, build);
    }
}

/* A kept build is followed by today's build of its commit, so a new toolchain is a step too. */
bool trail_open(Trail *trail, Night *night, Build from, Build to, GError **error)
{
    *trail = (Trail){night, from, to, .builds = g_array_new(false, false, sizeof(Build))};
    Lab *lab = night->lab;
    g_auto(GStrv) commits = lab->list_commits(lab, from.commit, to.commit, error);
    g_autoptr(Commit) first = commits && commits[0] ? lab->describe(lab, commits[0], error) : NULL;
    if (!commits || (commits[0] && !first)) {
        return false;
    }
    g_array_append_val(trail->builds, from);
    add_build(trail, from.commit);
    /* After a force-push, the commits start from somewhere else. */
    if (first && first->parent) {
        add_build(trail, first->parent);
    }
    for (char **commit = commits; *commit; commit++) {
        add_build(trail, *commit);
    }
    add_build(trail, to.commit);
    return true;
}

void trail_clear(Trail *trail)
{
    g_clear_pointer(&trail->builds, g_array_unref);
}

/* ---- Identical code ---- */

static const char *fingerprint_at(const Trail *trail, size_t index, GError **error)
{
    const Night *night = trail->night;
    const Build build = build_at(trail, index);
    return build.checkpoint
               ? ""
               : night->lab->fingerprint(night->lab, night->key.entry, build.commit, error);
}

static bool has_code(const Trail *trail, size_t index, const char *code, bool *has, GError **error)
{
    const char *its = fingerprint_at(trail, index, error);
    *has = g_strcmp0(its, code) == 0;
    return its != NULL;
}

/* Moves `index` back to a build after `other` that brought in its code. Most commits bring in
 * their own, so the strides start short. */
static bool find_origin(const Trail *trail, const char *code, size_t other, size_t *index,
                        GError **error)
{
    for (size_t stride = 1; *index - other > 1; stride *= 2) {
        const size_t earlier = *index - MIN(stride, (*index - other) / 2);
        bool has = false;
        if (!has_code(trail, earlier, code, &has, error)) {
            return false;
        }
        if (has) {
            *index = earlier;
        } else {
            other = earlier;
        }
    }
    return true;
}

/* The build that can speak for the next one: an end of the range that has the same code, or else
 * the one that brought that code in. */
static bool find_twin(const Trail *trail, Bisection found, size_t *twin, GError **error)
{
    const char *code = fingerprint_at(trail, found.next, error);
    *twin = found.next;
    if (!code || !*code) {
        return code != NULL;
    }
    const size_t ends[] = {found.bad, found.good};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        bool has = false;
        if (!has_code(trail, ends[i], code, &has, error)) {
            return false;
        }
        if (has) {
            *twin = ends[i];
            return true;
        }
    }
    return find_origin(trail, code, found.good, twin, error);
}

/* ---- Bisection ---- */

typedef struct {
    const Trail *trail;
    Prober *prober;
    const Lead *lead;
    Probe *probes; /* for each build */
    Json *notes;
} Bisector;

static bool note(const Bisector *bisector, size_t index, Sighting sighting, GError **error)
{
    static const char *const names[] = {
        [PROBE_GOOD] = "good",
        [PROBE_BAD] = "bad",
        [PROBE_UNDECIDED] = "undecided",
        [PROBE_FAILED] = "skipped",
    };
    const Night *night = bisector->trail->night;
    const char *commit = build_at(bisector->trail, index).commit;
    g_autoptr(Commit) described = night->lab->describe(night->lab, commit, error);
    bisector->probes[index] = sighting.probe;
    Json *entry = json_append_object(bisector->notes);
    json_set_text(entry, "commit", commit);
    json_set_text(entry, "subject", described ? described->subject : NULL);
    json_set_text(entry, "verdict", names[sighting.probe]);
    json_set_number(entry, "ratio", sighting.ratio);
    json_set_text(entry, "identical_to", sighting.twin);
    night_say(night, "bisecting: %.7s is %s%s%.7s", commit, names[sighting.probe],
              sighting.twin ? ", and is not run: identical code to " : "",
              sighting.twin ? sighting.twin : "");
    return described != NULL;
}

static bool probe_next(const Bisector *bisector, Bisection found, GError **error)
{
    const Trail *trail = bisector->trail;
    size_t twin;
    if (!find_twin(trail, found, &twin, error)) {
        return false;
    }
    if (bisector->probes[twin] == PROBE_UNTRIED) {
        Sighting sighting = {PROBE_UNDECIDED, NAN, NULL};
        if (!bisector->prober(trail, build_at(trail, twin), bisector->lead, &sighting, error) ||
            !note(bisector, twin, sighting, error)) {
            return false;
        }
    }
    const Sighting inferred = {bisector->probes[twin], NAN, build_at(trail, twin).commit};
    return twin == found.next || note(bisector, found.next, inferred, error);
}

/* A fault may have been mended, most likely soon, and another one made. All that came before a
 * build that is good again then counts as good. */
static bool look_beyond(const Bisector *bisector, size_t bad, GError **error)
{
    enum { NEAREST = 4 };
    const Trail *trail = bisector->trail;
    const size_t last = trail->builds->len - 1;
    for (size_t offset = 1; bad + offset < last && !night_why_stopped(trail->night);
         offset += offset < NEAREST ? 1 : offset / 2) {
        const size_t index = bad + offset;
        if (bisector->probes[index] == PROBE_UNTRIED &&
            !probe_next(bisector, (Bisection){bad, last, index}, error)) {
            return false;
        }
        if (bisector->probes[index] == PROBE_GOOD) {
            for (size_t i = 0; i < index; i++) {
                bisector->probes[i] = PROBE_GOOD;
            }
            break;
        }
    }
    return true;
}

static bool locate(const Trail *trail, Bisection found, Step *step, GError **error)
{
    const Night *night = trail->night;
    step->good = build_at(trail, found.good);
    step->bad = build_at(trail, found.bad);
    g_autoptr(Commit) bad = night->lab->describe(night->lab, step->bad.commit, error);
    const char *code = bad ? fingerprint_at(trail, found.good, error) : NULL;
    bool is_identical = false;
    if (!code || (*code && !has_code(trail, found.bad, code, &is_identical, error))) {
        return false;
    }
    if (is_identical) {
        step->why_range = "they have identical code";
    } else if (found.next) {
        step->why_range = night_why_stopped(night);
    } else if (found.bad > found.good + 1) {
        step->why_range = "the commits between do not build, run or give a clear answer";
    } else if (!step->good.checkpoint && g_strcmp0(bad->parent, step->good.commit) != 0) {
        step->why_range = "the branch's history was rewritten";
        step->is_fork = true;
    }
    return true;
}

bool trail_bisect(const Trail *trail, Prober *prober, const Lead *lead, Hints hints, Step *step,
                  GError **error)
{
    const size_t count = trail->builds->len;
    g_autofree Probe *probes = g_new0(Probe, count);
    probes[0] = PROBE_GOOD;
    probes[count - 1] = PROBE_BAD;
    const Bisector bisector = {trail, prober, lead, probes, step->probes};
    Bisection found = bisect(probes, count, hints);
    while (found.next && !night_why_stopped(trail->night)) {
        if (!probe_next(&bisector, found, error)) {
            return false;
        }
        found = bisect(probes, count, hints);
        if (!found.next && trail->looks_beyond && !look_beyond(&bisector, found.bad, error)) {
            return false;
        }
        found = bisect(probes, count, hints);
    }
    return locate(trail, found, step, error);
}
