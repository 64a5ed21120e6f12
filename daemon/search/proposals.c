#include "search/proposals.h"

#include "search/forecast.h"

enum {
    MIN_KNOWN = 8,   /* looks at random, before the first forecast */
    POOL_SIZE = 768, /* configurations drawn for the forecast to choose from */
    LEADERS = 6,     /* whose neighbours join them */
};

/* Of the looks after those, in case the forecast misleads. */
static const double random_share = 0.125;
static const double diagonal_share = 0.25;

typedef struct {
    size_t configuration;
    double worth;
} Offer;

bool proposals_include(const GArray *queue, size_t configuration)
{
    for (guint i = 0; i < queue->len; i++) {
        if (g_array_index(queue, size_t, i) == configuration) {
            return true;
        }
    }
    return false;
}

static bool is_open(const Prospect *prospect, size_t configuration)
{
    return space_allows(prospect->space, configuration) &&
           !ladder_find(prospect->ladder, configuration);
}

/* In a random order. */
static GArray *draw_pool(const Prospect *prospect)
{
    GArray *pool = g_array_new(false, false, sizeof(Offer));
    for (size_t i = 0; i < prospect->space->count; i++) {
        if (is_open(prospect, i)) {
            const Offer offer = {i, 0};
            g_array_append_val(pool, offer);
        }
    }
    Offer *offers = (void *)pool->data;
    for (guint i = 0; i < MIN(pool->len, POOL_SIZE); i++) {
        Offer *other = &offers[g_rand_int_range(prospect->random, (int)i, (int)pool->len)];
        const Offer drawn = *other;
        *other = offers[i];
        offers[i] = drawn;
    }
    return g_array_set_size(pool, MIN(pool->len, POOL_SIZE));
}

/* Those that differ from it in one axis, by up to a few places. */
static void add_neighbours(const Prospect *prospect, size_t configuration, GArray *pool)
{
    const size_t reach = 8;
    const Space *space = prospect->space;
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        const size_t own = space_position(space, configuration, axis);
        const size_t end = MIN(own + reach + 1, space->axes[axis].size);
        const size_t stride = space->axes[axis].stride;
        for (size_t other = own - MIN(own, reach); other < end; other++) {
            const Offer offer = {configuration - own * stride + other * stride, 0};
            if (is_open(prospect, offer.configuration)) {
                g_array_append_val(pool, offer);
            }
        }
    }
}

/* One place up or down on an axis, or where it is if that is the end. */
static size_t step(const Space *space, size_t configuration, size_t axis, bool is_up)
{
    const size_t position = space_position(space, configuration, axis);
    const size_t stride = space->axes[axis].stride;
    if (is_up) {
        return position + 1 < space->axes[axis].size ? configuration + stride : configuration;
    }
    return position > 0 ? configuration - stride : configuration;
}

/* Those that are one place from it on each of two axes. Where two sizes must grow together, each
 * step alone is worse, and so the forecast expects little of both. */
static GArray *find_diagonals(const Prospect *prospect, size_t configuration)
{
    const Space *space = prospect->space;
    GArray *pool = g_array_new(false, false, sizeof(Offer));
    for (size_t first = 0; first < 2 * space->axis_count; first++) {
        const size_t halfway = step(space, configuration, first / 2, first % 2);
        for (size_t second = 0; second < first - first % 2; second++) {
            const Offer offer = {step(space, halfway, second / 2, second % 2), 0};
            if (is_open(prospect, offer.configuration)) {
                g_array_append_val(pool, offer);
            }
        }
    }
    return pool;
}

static Forecast *make_forecast(const Prospect *prospect, const GPtrArray *ranked)
{
    g_autofree size_t *configurations = g_new(size_t, ranked->len);
    size_t failures = 0;
    EACH (const Candidate, candidate, ranked) {
        configurations[candidate_index] = candidate->configuration;
        failures += candidate->status != STATUS_OK;
    }
    return forecast_new(prospect->space, configurations, ranked->len, failures);
}

static int by_worth(const void *left, const void *right)
{
    const double a = ((const Offer *)left)->worth;
    const double b = ((const Offer *)right)->worth;
    return (a < b) - (a > b);
}

static void sort_by_worth(const Prospect *prospect, const Forecast *forecast, GArray *pool)
{
    /* A build serves later looks too, so only a part of its cost falls on this one. */
    const double new_build_discount = 1 / sqrt(1 + prospect->build_cost);
    for (guint i = 0; i < pool->len; i++) {
        Offer *offer = &g_array_index(pool, Offer, i);
        const size_t build = space_build_of(prospect->space, offer->configuration);
        offer->worth = forecast_promise(forecast, offer->configuration) *
                       (prospect->is_built[build] ? 1 : new_build_discount);
    }
    g_array_sort(pool, by_worth);
}

static void take_first(const GArray *pool, GArray *queue, size_t count)
{
    for (guint i = 0; i < pool->len && queue->len < count; i++) {
        const size_t configuration = g_array_index(pool, Offer, i).configuration;
        if (!proposals_include(queue, configuration)) {
            g_array_append_val(queue, configuration);
        }
    }
}

static void take_share(const Prospect *prospect, const GArray *pool, double share, GArray *queue,
                       size_t count)
{
    const size_t taken = (size_t)(share * (double)count + g_rand_double(prospect->random));
    take_first(pool, queue, queue->len + taken);
}

void proposals_add(const Prospect *prospect, GArray *queue, size_t count)
{
    if (queue->len >= count) {
        return;
    }
    g_autoptr(GArray) pool = draw_pool(prospect);
    g_autoptr(GPtrArray) ranked = ladder_rank(prospect->ladder);
    if (ranked->len >= MIN_KNOWN) {
        take_share(prospect, pool, random_share, queue, count - queue->len);
        g_autoptr(Forecast) forecast = make_forecast(prospect, ranked);
        g_autoptr(GArray) diagonals =
            find_diagonals(prospect, ((Candidate *)ranked->pdata[0])->configuration);
        sort_by_worth(prospect, forecast, diagonals);
        take_share(prospect, diagonals, diagonal_share, queue, count - queue->len);
        for (guint i = 0; i < MIN(ranked->len, LEADERS); i++) {
            add_neighbours(prospect, ((Candidate *)ranked->pdata[i])->configuration, pool);
        }
        sort_by_worth(prospect, forecast, pool);
    }
    take_first(pool, queue, count);
}
