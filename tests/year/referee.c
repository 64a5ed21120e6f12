#include "referee.h"

#include "regressions/lifecycle.h"
#include "store/regressions.h"
#include "store/sql.h"

#include <stdio.h>

enum { GRACE = 2 }; /* nights that gave a reading */

/* A step, or the start of a drift, whose cost is still there. */
typedef struct {
    int series;
    Patch patch;
    double level; /* that it must stay above */
    int nights;
    bool is_counted;
} Slowdown;

struct Referee {
    World *world;
    guint32 seed;
    int night;
    Score *score;
    GPtrArray *slowdowns;
    const Node *read; /* the commit of the last reading */
    double toolchain; /* of that night */
    int last_patch;   /* that has been looked at */
    int64_t last_message;
    GHashTable *told;
};

G_GNUC_PRINTF(3, 4)
static void complain(const Referee *referee, int *count, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "year %u, night %d: %s\n", referee->seed, referee->night, text);
    ++*count;
}

static bool is_step_above(double cost, double level, int series)
{
    return series == COUNT && level <= 0 ? cost > level : cost >= level * SMALLEST_STEP;
}

static bool is_part(const Patch *patch, const Slowdown *slowdown)
{
    return patch->id == slowdown->patch.id ||
           (patch->drift && patch->drift == slowdown->patch.drift);
}

static bool was_last_set_by_person(Store *store, int64_t id)
{
    int64_t has_author;
    g_assert_true(sql_integer(store,
                              "SELECT author NOT NULL FROM regression_events WHERE regression = ?"
                              " ORDER BY id DESC LIMIT 1",
                              VALUES(sql_int(id)), &has_author, NULL));
    return has_author;
}

/* By a patch's id: whether it lies in a regression that is open, or that a person closed. */
static bool *find_covered(const World *world, int series)
{
    bool *is_covered = g_new0(bool, world->nodes->len);
    g_autoptr(GPtrArray) movements = store_list_movements(world->store, series + 1, "main", NULL);
    EACH (Movement, movement, movements) {
        const Regression *regression = &movement->regression;
        if (regression->kind != KIND_SLOWER ||
            !(state_rules[regression->state].is_open
                  ? movement->standing == MOVEMENT_STANDS
                  : was_last_set_by_person(world->store, regression->id))) {
            continue;
        }
        const Node *good = world_find(world, regression->last_good);
        for (const Node *bad = world_find(world, regression->first_bad); !node_descends(good, bad);
             bad = bad->parent) {
            is_covered[bad->patch.id] = true;
        }
    }
    return is_covered;
}

static bool is_followed(const Referee *referee, const Patch *patch, int series)
{
    EACH (Slowdown, slowdown, referee->slowdowns) {
        if (slowdown->series == series && is_part(patch, slowdown)) {
            return true;
        }
    }
    return false;
}

/* A night sees only the sum of a day's changes, and a search that of commits that do not build. */
static void note_slowdowns(Referee *referee, const Node *node, int series)
{
    const World *world = referee->world;
    const double level = node->parent->cost[series];
    const bool drifts = node->patch.drift && series != COUNT && node->patch.factor[series] > 1;
    if (is_followed(referee, &node->patch, series) ||
        !(drifts || is_step_above(node->cost[series], level, series))) {
        return;
    }
    const Node *runnable = node->parent;
    while (runnable->is_broken) {
        runnable = runnable->parent;
    }
    const double seen = fmax(referee->read->cost[series], runnable->cost[series]);
    const double rebuilt = series == COUNT ? 1 : world->toolchain / referee->toolchain;
    if (!drifts && !is_step_above(world->tip->cost[series] * rebuilt, seen, series)) {
        referee->score->hidden += is_step_above(world->tip->cost[series], level, series);
        return;
    }
    const Slowdown slowdown = {series, node->patch, .level = fmax(level, seen)};
    g_ptr_array_add(referee->slowdowns, g_memdup2(&slowdown, sizeof slowdown));
}

/* Whether every commit since has kept the cost. */
static bool lasts(const World *world, const Slowdown *slowdown)
{
    const int series = slowdown->series;
    for (const Node *node = world->tip; node->parent; node = node->parent) {
        if (slowdown->patch.drift ? node->patch.factor[series] < 1
                                  : !is_step_above(node->cost[series], slowdown->level, series)) {
            return false;
        }
        if (node->patch.id == slowdown->patch.id) {
            return true;
        }
    }
    return false;
}

/* Of its patches since the series' last step, less those that are covered, if that is not NULL. */
static double sum_drift(const World *world, const Slowdown *drift, const bool *is_covered)
{
    double sum = 1;
    for (const Node *node = world->tip; node->patch.id >= drift->patch.id; node = node->parent) {
        if (!node->patch.drift && node->patch.factor[drift->series] != 1) {
            break;
        }
        if (is_part(&node->patch, drift) && !(is_covered && is_covered[node->patch.id])) {
            sum *= node->patch.factor[drift->series];
        }
    }
    return sum;
}

/* A drift must not only be noticed: its regression must keep up with it. */
static bool is_lost(Referee *referee, Slowdown *slowdown, const bool *is_covered)
{
    const World *world = referee->world;
    if (!slowdown->patch.drift) {
        referee->score->slowdowns += ++slowdown->nights == GRACE;
        return slowdown->nights >= GRACE && !is_covered[slowdown->patch.id];
    }
    if (!slowdown->is_counted && sum_drift(world, slowdown, NULL) >= SMALLEST_STEP) {
        slowdown->is_counted = true;
        referee->score->drifts++;
    }
    const bool is_behind = sum_drift(world, slowdown, is_covered) >= SMALLEST_STEP;
    slowdown->nights = is_behind ? slowdown->nights + 1 : 0;
    return slowdown->nights >= GRACE;
}

static void check_series(Referee *referee, int series)
{
    bool *is_covered = NULL;
    for (guint i = referee->slowdowns->len; i-- > 0;) {
        Slowdown *slowdown = referee->slowdowns->pdata[i];
        if (slowdown->series != series) {
            continue;
        }
        is_covered = is_covered ? is_covered : find_covered(referee->world, series);
        if (!lasts(referee->world, slowdown)) {
            g_ptr_array_remove_index(referee->slowdowns, i);
        } else if (is_lost(referee, slowdown, is_covered)) {
            complain(referee, &referee->score->lost, "the %s of %s from patch %d is lost",
                     slowdown->patch.drift ? "drift" : "slowdown", world_keys[series].benchmark,
                     slowdown->patch.id);
            g_ptr_array_remove_index(referee->slowdowns, i);
        }
    }
    g_free(is_covered);
}

static void check_slowdowns(Referee *referee)
{
    World *world = referee->world;
    for (const Node *node = world->tip; node->parent && node->patch.id > referee->last_patch;
         node = node->parent) {
        for (int series = 0; series < SERIES; series++) {
            note_slowdowns(referee, node, series);
        }
    }
    referee->last_patch = (int)world->nodes->len - 1;
    referee->read = world->tip;
    referee->toolchain = world->toolchain;
    for (int series = 0; series < SERIES; series++) {
        check_series(referee, series);
    }
}

static bool is_guilty(const Node *node, const char *kind, int series)
{
    if (strcmp(kind, "failure") == 0) {
        return node->is_broken && !node->parent->is_broken;
    }
    const double change = node->cost[series] - node->parent->cost[series];
    return strcmp(kind, "improvement") == 0 ? change < 0 : change > 0;
}

static void check_message(Referee *referee, const Json *message)
{
    const Json *data = json_get(message, "data");
    const char *kind = json_text(data, "kind");
    const char *commit = json_text(data, "commit");
    const Node *blamed = commit ? world_find(referee->world, commit) : NULL;
    const char *title = json_text(message, "title");
    referee->score->messages++;
    if (referee->world->is_verbose) {
        fprintf(stderr, "  message: #%" PRId64 " %s\n", json_int(data, "id"), title);
    }
    bool is_new =
        g_hash_table_add(referee->told, g_strdup_printf("%s %" PRId64, json_text(message, "kind"),
                                                        json_int(data, "id")));
    if (blamed && !json_text_is(message, "kind", "fixed")) {
        referee->score->blames++;
        JSON_EACH (id, json_get(data, "series")) {
            const int series = json_object_get_int(id) - 1;
            is_new &=
                g_hash_table_add(referee->told, g_strdup_printf("%s %d %s", kind, series, commit));
            if (!is_guilty(blamed, kind, series)) {
                complain(referee, &referee->score->innocent, "%.7s is innocent: %s", commit, title);
            }
        }
    }
    if (!is_new) {
        complain(referee, &referee->score->repeated, "it was sent before: %s", title);
    }
}

void referee_check_night(Referee *referee, int night)
{
    World *world = referee->world;
    referee->night = night;
    if (world->has_reading[TIME]) {
        check_slowdowns(referee);
    }
    g_autoptr(Json) rows =
        sql_rows(world->store, "SELECT id, content AS \"content:json\" FROM messages WHERE id > ?",
                 VALUES(sql_int(referee->last_message)), NULL);
    g_assert_nonnull(rows);
    JSON_EACH (row, rows) {
        referee->last_message = json_int(row, "id");
        check_message(referee, json_get(row, "content"));
    }
}

void referee_triage(Referee *referee)
{
    World *world = referee->world;
    const RegressionState state = (RegressionState)g_rand_int_range(world->random, 0, STATES);
    const int age = g_rand_int_range(world->random, 0, 6);
    int64_t id;
    g_assert_true(sql_integer(world->store,
                              "SELECT id FROM regressions ORDER BY id DESC LIMIT 1 OFFSET ?",
                              VALUES(sql_int(age)), &id, NULL));
    if (id) {
        g_assert_true(regression_triage(world->store, id, state, "someone", NULL, NULL));
        referee->score->triages++;
    }
    if (id && world->is_verbose) {
        fprintf(stderr, "  triage: #%" PRId64 " is %s\n", id, state_rules[state].name);
    }
}

Referee *referee_new(World *world, guint32 seed, Score *score)
{
    const Referee referee = {
        .world = world,
        .seed = seed,
        .score = score,
        .slowdowns = g_ptr_array_new_with_free_func(g_free),
        .read = world->tip,
        .toolchain = 1,
        .told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return g_memdup2(&referee, sizeof referee);
}

void referee_free(Referee *referee)
{
    g_ptr_array_unref(referee->slowdowns);
    g_hash_table_unref(referee->told);
    g_free(referee);
}
