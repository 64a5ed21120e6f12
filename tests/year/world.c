#include "world.h"

const SeriesKey world_keys[SERIES] = {
    [TIME] = {"team", "solve", "", "{}", "simulated", "time", "reported", "ns"},
    [RATE] = {"team", "copy", "", "{}", "simulated", "bandwidth", "reported", "GB/s"},
    [COUNT] = {"team", "heap", "", "{}", "simulated", "value", "reported", "allocs"},
};

bool world_chance(World *world, double probability)
{
    return g_rand_double(world->random) < probability;
}

/* As likely to be near the one end as near the other, in proportion. */
static double draw_between(World *world, double low, double high)
{
    return exp(g_rand_double_range(world->random, log(low), log(high)));
}

/* An id starts with its index, so that no table is needed. */
const Node *world_find(const World *world, const char *commit)
{
    g_autofree char *start = g_strndup(commit, 7);
    const guint64 index = g_ascii_strtoull(start, NULL, 10);
    g_assert_cmpuint(index, <, world->nodes->len);
    return world->nodes->pdata[index];
}

bool node_descends(const Node *node, const Node *ancestor)
{
    while (node->depth > ancestor->depth) {
        node = node->parent;
    }
    return node == ancestor;
}

static Patch new_patch(const World *world)
{
    return (Patch){.id = (int)world->nodes->len, .factor = {[TIME] = 1, [RATE] = 1, [COUNT] = 0}};
}

static void commit(World *world, Patch patch)
{
    static const Node before_all = {.depth = -1, .cost = {[TIME] = 1e6, [RATE] = 1e-2}};
    const Node *parent = world->tip ? world->tip : &before_all;
    Node *node = g_new(Node, 1);
    *node = (Node){
        .parent = world->tip,
        .depth = parent->depth + 1,
        .patch = patch,
        .cost = {[TIME] = parent->cost[TIME] * patch.factor[TIME],
                 [RATE] = parent->cost[RATE] * patch.factor[RATE],
                 [COUNT] = parent->cost[COUNT] + patch.factor[COUNT]},
        .is_broken = patch.breaks || (parent->is_broken && !patch.mends),
    };
    g_snprintf(node->id, sizeof node->id, "%07u%033d", world->nodes->len, 0);
    g_ptr_array_add(world->nodes, node);
    world->tip = node;
    world->happenings->commits++;
}

static Patch draw_step(World *world, double direction)
{
    Patch patch = new_patch(world);
    const int first = g_rand_int_range(world->random, 0, SERIES);
    for (int series = 0; series < SERIES; series++) {
        if (series == first || world_chance(world, 0.3)) {
            patch.factor[series] = series == COUNT
                                       ? direction * g_rand_int_range(world->random, 1, 4)
                                       : pow(1 + draw_between(world, 0.015, 1), direction);
        }
    }
    return patch;
}

static Patch draw_patch(World *world)
{
    Patch patch = new_patch(world);
    if (world_chance(world, 0.02)) {
        patch = draw_step(world, 1);
        if (world_chance(world, 0.6)) {
            g_array_append_val(world->reverts, patch);
        }
    } else if (world_chance(world, 0.006)) {
        patch = draw_step(world, -1);
    } else if (world->reverts->len > 0 && world_chance(world, 0.15)) {
        const guint index = (guint)g_rand_int_range(world->random, 0, (gint32)world->reverts->len);
        const double *undone = g_array_index(world->reverts, Patch, index).factor;
        patch.factor[TIME] = 1 / undone[TIME];
        patch.factor[RATE] = 1 / undone[RATE];
        patch.factor[COUNT] = -undone[COUNT];
        g_array_remove_index(world->reverts, index);
        world->happenings->reverts++;
    } else if (world->drift_left > 0) {
        world->drift_left--;
        world->drift.id = patch.id;
        patch = world->drift;
    } else if (world_chance(world, 0.002)) {
        world->drift_left = g_rand_int_range(world->random, 20, 80);
        world->drift = patch;
        world->drift.drift = patch.id;
        world->drift.factor[world_chance(world, 0.5) ? TIME : RATE] +=
            draw_between(world, 0.0005, 0.006);
    }
    patch.mends = world->tip->is_broken && world_chance(world, 0.5);
    patch.breaks = !world->tip->is_broken && world_chance(world, 0.015);
    world->happenings->broken_builds += patch.breaks;
    return patch;
}

/* The last few commits are made anew, less one. */
static void force_push(World *world)
{
    enum { MOST_REWRITTEN = 8 };
    Patch patches[MOST_REWRITTEN];
    const int wanted = g_rand_int_range(world->random, 1, MOST_REWRITTEN + 1);
    const int dropped = g_rand_int_range(world->random, 0, wanted);
    int count = 0;
    for (; count < wanted && world->tip->parent; world->tip = world->tip->parent) {
        patches[count++] = world->tip->patch;
    }
    while (count-- > 0) {
        if (count != dropped) {
            commit(world, patches[count]);
        }
    }
    world->happenings->force_pushes++;
}

void world_pass_day(World *world, int day)
{
    const int64_t first_night = 1700000000 * G_TIME_SPAN_SECOND;
    world->now = first_night + day * G_TIME_SPAN_DAY;
    if (day == 0) {
        return;
    }
    if (world_chance(world, 0.01)) {
        force_push(world);
    }
    for (int left = g_rand_int_range(world->random, -1, 6); left > 0; left--) {
        commit(world, draw_patch(world));
    }
    if (world_chance(world, 0.01)) {
        const double change = draw_between(world, 1.02, 1.4);
        double *part = world_chance(world, 0.7) ? &world->machine : &world->toolchain;
        *part *= world_chance(world, 0.6) ? change : 1 / change;
        world->happenings->machine_changes++;
    }
    world->weather = world_chance(world, 0.02) ? draw_between(world, 1.03, 2) : 1;
    world->build_time = world_chance(world, 0.02) ? 15 * G_TIME_SPAN_MINUTE : G_TIME_SPAN_SECOND;
    world->calls_left = world_chance(world, 0.04) ? g_rand_int_range(world->random, 1, 25) : 0;
}

World *world_new(guint32 seed, Store *store, Happenings *happenings)
{
    World *world = g_new(World, 1);
    *world = (World){
        .lab = simulated_lab,
        .random = g_rand_new_with_seed(seed),
        .store = store,
        .happenings = happenings,
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .reverts = g_array_new(false, false, sizeof(Patch)),
        .machine = 1,
        .toolchain = 1,
        .weather = 1,
        .kept = g_array_new(false, false, sizeof(double)),
        .report = json_object_new_object(),
    };
    world->noise = draw_between(world, 0.001, 0.02);
    commit(world, new_patch(world));
    return world;
}

void world_free(World *world)
{
    g_rand_free(world->random);
    g_ptr_array_unref(world->nodes);
    g_array_unref(world->reverts);
    g_array_unref(world->kept);
    json_object_put(world->report);
    g_free(world);
}
