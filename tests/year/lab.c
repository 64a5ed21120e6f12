/* The world as a night sees it: through noise, flakes and a daemon that may die at any call. */
#include "world.h"

#include "../support/noise.h"
#include "analysis/paired.h"
#include "model/regression.h"
#include "store/runs.h"
#include "store/sql.h"

#include <stdio.h>

static bool survives(World *world, GError **error)
{
    return world->calls_left == 0 || --world->calls_left > 0 ||
           fail(error, ERROR_FAILED, "the daemon died");
}

static bool flakes(World *world)
{
    const bool does = world_chance(world, 0.02);
    world->happenings->flakes += does;
    return does;
}

static char *fetch(Lab *lab, GError **error)
{
    World *world = (World *)lab;
    return survives(world, error) ? g_strdup(world->tip->id) : NULL;
}

static bool is_ancestor(Lab *lab, const char *ancestor, const char *commit, bool *answer,
                        GError **error)
{
    World *world = (World *)lab;
    *answer = node_descends(world_find(world, commit), world_find(world, ancestor));
    return survives(world, error);
}

static char **list_commits(Lab *lab, const char *from, const char *to, GError **error)
{
    World *world = (World *)lab;
    if (!survives(world, error)) {
        return NULL;
    }
    const Node *last = world_find(world, to);
    const Node *shared = world_find(world, from);
    while (!node_descends(last, shared)) {
        shared = shared->parent;
    }
    char **commits = g_new0(char *, (gsize)(last->depth - shared->depth) + 1);
    for (const Node *node = last; node != shared; node = node->parent) {
        commits[node->depth - shared->depth - 1] = g_strdup(node->id);
    }
    return commits;
}

static Commit *describe(Lab *lab, const char *id, GError **error)
{
    World *world = (World *)lab;
    if (!survives(world, error)) {
        return NULL;
    }
    const Node *parent = world_find(world, id)->parent;
    const Commit commit = {g_strdup("A change"), g_strdup("Someone"),
                           g_strdup(parent ? parent->id : NULL), NULL};
    return g_memdup2(&commit, sizeof commit);
}

static int series_of(const SeriesKey *key)
{
    int series = 0;
    while (strcmp(world_keys[series].benchmark, key->benchmark) != 0) {
        series++;
    }
    return series;
}

static double cost_of(const World *world, Build build, int series)
{
    const double cost = world_find(world, build.commit)->cost[series];
    const double toolchain = build.checkpoint
                                 ? g_array_index(world->kept, double, build.checkpoint - 1)
                                 : world->toolchain;
    return series == COUNT ? cost : cost * toolchain * world->machine;
}

static double value_of(double cost, int series)
{
    return series == RATE ? 1 / cost : cost;
}

static Result *read_series(World *world, Build build, int series, double weather)
{
    Result *result = result_new(&world_keys[series], STATUS_OK, NULL);
    const double error = weather * exp(world->noise * draw_normal(world->random));
    const double cost = cost_of(world, build, series) * (series == COUNT ? 1 : error);
    result->better = series == RATE ? BETTER_HIGHER : BETTER_LOWER;
    result->estimate.median = value_of(cost, series);
    return result;
}

static GPtrArray *measure(Lab *lab, const char *entry, Build build, const GPtrArray *keys,
                          Failure **failure, GError **error)
{
    (void)entry;
    World *world = (World *)lab;
    if (!survives(world, error)) {
        return NULL;
    }
    GPtrArray *results = results_new();
    world->measured = world_find(world, build.commit);
    if (world->measured->is_broken) {
        *failure = failure_new(FAULT_COMMIT, STATUS_BUILD_FAILED, "a typing error");
    } else if (flakes(world)) {
        *failure = failure_new(FAULT_UNKNOWN, STATUS_CRASHED, "a flake");
    }
    for (int series = 0; !*failure && series < SERIES; series++) {
        g_ptr_array_add(results, read_series(world, build, series, keys ? 1 : world->weather));
        world->has_reading[series] |= !keys;
    }
    return results;
}

static bool record(Lab *lab, const GPtrArray *results, int64_t *id, GError **error)
{
    World *world = (World *)lab;
    const Run run = {
        .project = "team",
        .commit = world->measured->id,
        .branch = "main",
        .device = "simulated",
        .time = world->now,
        .commit_time = -1,
        .position = world->measured->depth,
        .is_tracked = true,
        .results = (GPtrArray *)results,
    };
    Receipt receipt = {0};
    const bool is_stored =
        store_insert_run(world->store, &run, 0, &receipt, error) && survives(world, error);
    *id = receipt.id;
    return is_stored;
}

/* Pairs are added until there is a verdict. The interval is about as wide as the real one, which
 * may be looked at after every pair, and like it misses now and then. */
static void run_pairs(World *world, double ratio, double threshold, Outcome *outcome)
{
    enum { FEWEST_PAIRS = 9, MOST_PAIRS = 150 };
    const double spread = 2 * world->noise;
    double sum = 0;
    for (int done = 0, pairs = FEWEST_PAIRS; pairs <= MOST_PAIRS; done = pairs, pairs *= 2) {
        sum += spread * sqrt(pairs - done) * draw_normal(world->random);
        const double median = ratio * exp(sum / pairs);
        const double margin = exp(3.5 * spread / sqrt(pairs));
        outcome->ratio = (Estimate){median, median / margin, median * margin};
        outcome->noise = spread;
        outcome->verdict = paired_verdict(outcome->ratio, threshold);
        if (outcome->verdict != VERDICT_INCONCLUSIVE) {
            return;
        }
    }
}

static Outcome compare_series(World *world, const Question *question, int series)
{
    const double old = cost_of(world, question->old, series);
    const double new = cost_of(world, question->new, series);
    const double ratio = cost_ratio(old, new, false);
    Outcome outcome = {
        .before = value_of(old, series),
        .after = value_of(new, series),
        .ratio = {ratio, ratio, ratio},
        .report = world->report,
    };
    if (series != COUNT) {
        run_pairs(world, ratio, question->threshold, &outcome);
    } else if (isfinite(ratio) || old == new) {
        outcome.verdict =
            old == new ? VERDICT_SAME : paired_verdict(outcome.ratio, question->threshold);
    } else {
        outcome.verdict = new > old ? VERDICT_SLOWER : VERDICT_FASTER;
    }
    return outcome;
}

static bool compare(Lab *lab, const Question *question, Outcome *outcomes, GError **error)
{
    World *world = (World *)lab;
    const int64_t duration = 20 * G_TIME_SPAN_SECOND + world->build_time;
    const bool has_old_failed = world_find(world, question->old.commit)->is_broken || flakes(world);
    const bool has_failed =
        has_old_failed || world_find(world, question->new.commit)->is_broken || flakes(world);
    const bool is_cut_short = (double)duration / G_USEC_PER_SEC > question->seconds;
    world->now += duration;
    world->happenings->comparisons++;
    EACH (SeriesKey, key, question->keys) {
        Outcome *outcome = &outcomes[key_index];
        *outcome = compare_series(world, question, series_of(key));
        if (has_failed || is_cut_short) {
            outcome->verdict = has_failed ? VERDICT_FAILED : VERDICT_INCONCLUSIVE;
            outcome->has_old_failed = has_old_failed;
            outcome->ratio = (Estimate){has_failed ? NAN : outcome->ratio.median, NAN, NAN};
        }
        if (world->is_verbose) {
            fprintf(stderr, "    %s: %.7s%s to %.7s is %s, %.4f to %.4f\n", key->benchmark,
                    question->old.commit, question->old.checkpoint ? " (kept)" : "",
                    question->new.commit, verdict_name(outcome->verdict), outcome->ratio.low,
                    outcome->ratio.high);
        }
    }
    return survives(world, error);
}

static bool keep(Lab *lab, const char *entry, const char *commit, int64_t *checkpoint,
                 GError **error)
{
    (void)entry;
    World *world = (World *)lab;
    *checkpoint = 0;
    if (world_find(world, commit)->is_broken || flakes(world)) {
        return true;
    }
    g_array_append_val(world->kept, world->toolchain);
    return sql_integer(world->store,
                       "INSERT INTO checkpoints (created, tree, spec) VALUES (0, '{}', '{}')"
                       " RETURNING id",
                       NULL, checkpoint, error) &&
           survives(world, error);
}

static int64_t now(Lab *lab)
{
    return ((World *)lab)->now;
}

static void say_if_verbose(Lab *lab, const char *text)
{
    if (((World *)lab)->is_verbose) {
        fprintf(stderr, "  %s\n", text);
    }
}

static bool has_same_costs(const Node *a, const Node *b)
{
    return a->cost[TIME] == b->cost[TIME] && a->cost[RATE] == b->cost[RATE] &&
           a->cost[COUNT] == b->cost[COUNT];
}

/* A third of the commits that change no cost change no code either. */
static const char *fingerprint(Lab *lab, const char *entry, const char *commit, GError **error)
{
    (void)entry;
    World *world = (World *)lab;
    const Node *node = world_find(world, commit);
    while (node->parent && node->depth % 3 == 0 && node->is_broken == node->parent->is_broken &&
           has_same_costs(node, node->parent)) {
        node = node->parent;
    }
    if (!survives(world, error)) {
        return NULL;
    }
    return node->is_broken ? "" : node->id;
}

const Lab simulated_lab = {fetch,   is_ancestor,    list_commits, describe,
                           measure, record,         compare,      keep,
                           now,     say_if_verbose, fingerprint,  .is_resumed = false};
