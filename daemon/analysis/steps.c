/* Cuts the series too often, then takes the weakest cuts away until all that remain are strong. */
#include "analysis/steps.h"

#include "analysis/allocate.h"

#include <math.h>

/* The levels that are tried at a point are the values of the points around it. */
enum { LEVELS = 128, AHEAD = LEVELS / 2, NOISE_BLOCK = 16 };

/* In a list, at the index of the point after it. The series' two ends count as strong cuts. */
typedef struct {
    size_t previous;
    size_t next;
    double strength;
} Cut;

typedef struct {
    double value;
    double cost;  /* of the best division so far that ends at this level */
    size_t start; /* of its last stretch */
} Level;

/* The division with the least clipped squared error, at a price for each cut: Viterbi's algorithm.
 */
static void propose_cuts(const double *points, size_t count, Cut *cuts)
{
    /* The last one holds the best level, which may be older than all the others. */
    Level levels[LEVELS + 1];
    for (size_t i = 0; i <= LEVELS; i++) {
        levels[i] = (Level){points[i < AHEAD && i < count ? i : 0], 0, 0};
    }
    double noise = 0;
    for (size_t at = 0; at < count; at++) {
        noise = at % NOISE_BLOCK ? noise : shift_noise(points, count, at + NOISE_BLOCK / 2);
        if (at + AHEAD < count) {
            levels[(at + AHEAD) % LEVELS] = (Level){points[at + AHEAD], at ? INFINITY : 0, 0};
        }
        const double after_cut = levels[LEVELS].cost + SHIFT_FRESH_GAIN;
        const Level *best = levels;
        for (Level *level = levels; level <= levels + LEVELS; level++) {
            if (after_cut < level->cost) {
                *level = (Level){level->value, after_cut, at};
            }
            const double distance = fabs(points[at] - level->value) / noise;
            level->cost += distance < SHIFT_CLIP ? distance * distance : SHIFT_CLIP * SHIFT_CLIP;
            best = level->cost < best->cost ? level : best;
        }
        levels[LEVELS] = *best;
        cuts[at + 1].previous = best->start;
    }
    for (size_t end = count; end > 0; end = cuts[end].previous) {
        cuts[cuts[end].previous].next = end;
    }
}

static void weigh_cut(const double *points, size_t count, Cut *cuts, size_t at)
{
    if (at == 0 || at == count) {
        cuts[at].strength = INFINITY;
        return;
    }
    const Stretch before = {cuts[at].previous, at};
    const Stretch after = {at, cuts[at].next};
    const bool is_spike =
        at - before.start < SHIFT_SHORTEST_LEVEL || after.end - at < SHIFT_SHORTEST_LEVEL;
    const double strength =
        shift_measure(points, before, after, shift_noise(points, count, at)).strength;
    /* Of the two cuts around a spike, the weaker goes first. */
    cuts[at].strength = is_spike ? -1 / (1 + fmax(strength, 0)) : strength;
}

/* A weak cut goes only when the next is no weaker, since that one's going may strengthen it. */
static void remove_weak_cuts(const double *points, size_t count, Cut *cuts)
{
    for (size_t at = cuts[0].next; at < count;) {
        const Cut cut = cuts[at];
        if (cut.strength >= 1 || cut.strength > cuts[cut.next].strength) {
            at = cut.next;
            continue;
        }
        cuts[cut.previous].next = cut.next;
        cuts[cut.next].previous = cut.previous;
        weigh_cut(points, count, cuts, cut.previous);
        weigh_cut(points, count, cuts, cut.next);
        at = cuts[cut.previous].previous;
        at = at > 0 ? at : cuts[0].next;
    }
}

Stretch *steps_find(const double *points, size_t count, size_t *stretch_count)
{
    Cut *cuts = allocate_array(count + 1, sizeof *cuts);
    propose_cuts(points, count, cuts);
    for (size_t at = count; at > 0; at = cuts[at].previous) {
        weigh_cut(points, count, cuts, at);
    }
    remove_weak_cuts(points, count, cuts);

    Stretch *stretches = allocate_array(count / SHIFT_SHORTEST_LEVEL + 1, sizeof *stretches);
    *stretch_count = 0;
    for (size_t at = 0; at < count; at = cuts[at].next) {
        stretches[(*stretch_count)++] = (Stretch){at, cuts[at].next};
    }
    free(cuts);
    return stretches;
}
