/* Cuts the series too often, then takes the weakest cuts away until all that remain are strong. */
#include "analysis/steps.h"

#include "analysis/allocate.h"

#include <math.h>

/* The levels that are tried at a point are the values of the points around it. */
enum { LEVELS = SHIFT_REACH, AHEAD = LEVELS / 2 };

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

/* The division with the least loss, at half the price for each cut: Viterbi's algorithm. */
static void propose_cuts(const LogSeries *series, Cut *cuts)
{
    /* The last one holds the best level, which may be older than all the others. */
    Level levels[LEVELS + 1] = {0};
    for (size_t i = 0; i < AHEAD && i < series->count; i++) {
        levels[i].value = series->points[i];
    }
    double scale = 0;
    for (size_t at = 0; at < series->count; at++) {
        if (at % AHEAD == 0) {
            const double noise = shift_noise(series->points, series->count, at + AHEAD / 2);
            scale = hypot(noise, series->sensitivity.wander);
        }
        if (at + AHEAD < series->count) {
            levels[(at + AHEAD) % LEVELS] = (Level){series->points[at + AHEAD], INFINITY, 0};
        }
        const double after_cut = levels[LEVELS].cost + series->sensitivity.gain / 2;
        const Level *best = levels;
        for (Level *level = levels; level <= levels + LEVELS; level++) {
            if (after_cut < level->cost) {
                *level = (Level){level->value, after_cut, at};
            }
            level->cost += shift_loss((series->points[at] - level->value) / scale);
            best = level->cost < best->cost ? level : best;
        }
        levels[LEVELS] = *best;
        cuts[at + 1].previous = best->start;
    }
    for (size_t end = series->count; end > 0; end = cuts[end].previous) {
        cuts[cuts[end].previous].next = end;
    }
}

static Shift measure_cut(const LogSeries *series, const Cut *cuts, size_t at)
{
    return shift_measure(series, (Stretch){cuts[at].previous, at}, (Stretch){at, cuts[at].next});
}

static void weigh_cut(const LogSeries *series, Cut *cuts, size_t at)
{
    const bool is_end = at == 0 || at == series->count;
    cuts[at].strength = is_end ? INFINITY : measure_cut(series, cuts, at).strength;
}

/* A weak cut goes only when the next is no weaker, since that one's going may strengthen it. */
static void remove_weak_cuts(const LogSeries *series, Cut *cuts)
{
    for (size_t at = cuts[0].next; at < series->count;) {
        const Cut cut = cuts[at];
        if (cut.strength >= 1 || cut.strength > cuts[cut.next].strength) {
            at = cut.next;
            continue;
        }
        cuts[cut.previous].next = cut.next;
        cuts[cut.next].previous = cut.previous;
        weigh_cut(series, cuts, cut.previous);
        weigh_cut(series, cuts, cut.next);
        at = cuts[cut.previous].previous;
        at = at > 0 ? at : cuts[0].next;
    }
}

Shift *steps_find(const LogSeries *series, size_t *shift_count)
{
    Cut *cuts = allocate_array(series->count + 1, sizeof *cuts);
    propose_cuts(series, cuts);
    for (size_t at = series->count; at > 0; at = cuts[at].previous) {
        weigh_cut(series, cuts, at);
    }
    remove_weak_cuts(series, cuts);

    Shift *shifts = allocate_array(series->count / SHIFT_SHORTEST_LEVEL, sizeof *shifts);
    *shift_count = 0;
    for (size_t at = cuts[0].next; at < series->count; at = cuts[at].next) {
        shifts[(*shift_count)++] = measure_cut(series, cuts, at);
    }
    free(cuts);
    return shifts;
}
