/* Cuts the series too often, then takes the weakest cuts away until all that remain are strong. */
#include "analysis/steps.h"

#include "analysis/allocate.h"

#include <math.h>

/* The longest stretch that is proposed, and the furthest a cut moves at once. It bounds the work
 * for each point; longer stretches come from joining. */
enum { REACH = 48 };

/* In units of twice the log-likelihood. Low, since a needless cut is taken away later. */
#define CUT_PENALTY 6.0

/* In a list, at the index of the point after it. The series' two ends count as strong cuts. */
typedef struct {
    size_t previous;
    size_t next;
    double strength;
} Cut;

/* Optimal partitioning into Gaussian stretches, each with its own mean and variance. */
static void propose_cuts(const double *points, size_t count, Cut *cuts)
{
    double *costs = allocate_array(count + 1, sizeof *costs);
    for (size_t end = 1; end <= count; end++) {
        double sum = 0;
        double squares = 0;
        costs[end] = INFINITY;
        for (size_t length = 1; length <= end && length <= REACH; length++) {
            const double point = points[end - length] - points[end - 1];
            sum += point;
            squares += point * point;
            if (length < SHIFT_SHORTEST_LEVEL) {
                continue;
            }
            const double variance = (squares - sum * sum / (double)length) / (double)(length - 1);
            const double cost = costs[end - length] + CUT_PENALTY +
                                (double)length * log(variance + SHIFT_WANDER * SHIFT_WANDER);
            if (cost < costs[end]) {
                costs[end] = cost;
                cuts[end].previous = end - length;
            }
        }
    }
    for (size_t end = count; end > 0; end = cuts[end].previous) {
        cuts[cuts[end].previous].next = end;
    }
    free(costs);
}

static Shift measure_cut(const double *points, const Cut *cuts, size_t at)
{
    return shift_measure(points, (Stretch){cuts[at].previous, at}, (Stretch){at, cuts[at].next});
}

/* Where the points best divide between the two levels. By absolute distance, so that a spike has
 * no more say than a point at either level. */
static size_t best_place(const double *points, const Cut *cuts, size_t at, Shift shift)
{
    const size_t first = at - cuts[at].previous > REACH ? at - REACH : cuts[at].previous + 1;
    const size_t last = cuts[at].next - at > REACH ? at + REACH : cuts[at].next - 1;
    size_t best = first;
    double excess = 0; /* of the loss over the best place's */
    for (size_t place = first + 1; place <= last; place++) {
        excess += fabs(points[place - 1] - shift.before) - fabs(points[place - 1] - shift.after);
        if (excess < 0) {
            best = place;
            excess = 0;
        }
    }
    return best;
}

static void weigh_cut(const double *points, Cut *cuts, size_t at)
{
    if (isinf(cuts[at].strength) && cuts[at].strength > 0) {
        return;
    }
    const bool is_spike =
        at - cuts[at].previous < SHIFT_SHORTEST_LEVEL || cuts[at].next - at < SHIFT_SHORTEST_LEVEL;
    const double strength = measure_cut(points, cuts, at).strength;
    cuts[at].strength = is_spike ? fmin(strength, 0) : strength;
}

/* Moves a cut to its best place, which it returns. */
static size_t settle_cut(const double *points, Cut *cuts, size_t at)
{
    if (cuts[at].strength == INFINITY) {
        return at;
    }
    const size_t place = best_place(points, cuts, at, measure_cut(points, cuts, at));
    const Cut cut = cuts[at];
    cuts[place] = cut;
    cuts[cut.previous].next = place;
    cuts[cut.next].previous = place;
    weigh_cut(points, cuts, place);
    if (place != at) {
        weigh_cut(points, cuts, cut.previous);
        weigh_cut(points, cuts, cut.next);
    }
    return place;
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
        at = settle_cut(points, cuts, cut.previous);
        settle_cut(points, cuts, cut.next);
        for (int back = 0; back < 2 && at > 0; back++) {
            at = cuts[at].previous;
        }
        at = at > 0 ? at : cuts[0].next;
    }
}

Stretch *steps_find(const double *points, size_t count, size_t *stretch_count)
{
    Cut *cuts = allocate_array(count + 1, sizeof *cuts);
    propose_cuts(points, count, cuts);
    cuts[0].strength = INFINITY;
    cuts[count].strength = INFINITY;
    for (size_t at = cuts[0].next; at < count; at = cuts[at].next) {
        at = settle_cut(points, cuts, at);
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
