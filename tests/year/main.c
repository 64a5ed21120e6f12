/*
 * year FIRST_SEED COUNT: drives the real nights and a real store through simulated years, and
 * prints the counts. With VERBOSE=1 it tells what happens.
 */
#include "referee.h"

#include "base/files.h"
#include "store/jobs.h"
#include "store/sql.h"
#include "store/watches.h"
#include "watch/night.h"
#include "watch/watch.h"

#include <stdio.h>

static Store *open_store(const char *directory)
{
    static const char definition[] = "{\"name\": \"team\", \"repository\": \"simulated\"}";
    Store *store = store_open(directory, NULL);
    g_assert_nonnull(store);
    g_assert_true(sql_script(store,
                             "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
                             " PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY",
                             NULL));
    g_autoptr(Json) asked = json_tokener_parse(definition);
    g_autoptr(Json) watch = watch_add(store, asked, NULL);
    g_assert_nonnull(watch);
    return store;
}

/* A night that the daemon's death cuts short is run again, as the queue would. */
static void run_night(World *world)
{
    for (bool has_died = true; has_died;) {
        g_autoptr(Json) watch = store_get_watch(world->store, "team", NULL);
        const NewJob night = {"watch", "team", "cpu", DAEMON_RUNNER, PRIORITY_SCHEDULED, watch};
        int64_t job;
        g_assert_true(store_add_job(world->store, &night, &job, NULL));
        const bool may_die = world->calls_left > 0;
        memset(world->has_reading, 0, sizeof world->has_reading);
        g_auto(NightReport) report = {0};
        g_autoptr(GError) error = NULL;
        night_run(&world->lab, world->store, watch, "cpu", job, &report, &error);
        has_died = may_die && world->calls_left == 0;
        world->happenings->restarts += has_died;
        if (!has_died && error && !g_str_has_prefix(error->message, "nothing was measured")) {
            g_assert_no_error(error);
        }
    }
}

static void tell_day(const World *world, int day, guint first_new)
{
    fprintf(stderr, "night %d: machine %.3f, toolchain %.3f, noise %.4f\n", day, world->machine,
            world->toolchain, world->noise);
    for (guint i = first_new; i < world->nodes->len; i++) {
        const Node *node = world->nodes->pdata[i];
        fprintf(stderr, "  commit %.7s on %.7s, patch %d: %.4f %.4f %+g%s\n", node->id,
                node->parent->id, node->patch.id, node->patch.factor[TIME],
                node->patch.factor[RATE], node->patch.factor[COUNT],
                node->is_broken ? ", broken" : "");
    }
}

static void run_year(guint32 seed, Happenings *happenings, Score *score)
{
    g_autofree char *directory = g_dir_make_tmp("year-XXXXXX", NULL);
    Store *store = open_store(directory);
    World *world = world_new(seed, store, happenings);
    Referee *referee = referee_new(world, seed, score);
    world->is_verbose = g_getenv("VERBOSE") != NULL;
    /* The watch starts with its first reading. */
    while (!world->has_reading[TIME]) {
        world_pass_day(world, 0);
        run_night(world);
    }
    for (int day = 1; day <= NIGHTS; day++) {
        const guint known = world->nodes->len;
        world_pass_day(world, day);
        if (world->is_verbose) {
            tell_day(world, day, known);
        }
        run_night(world);
        referee_check_night(referee, day);
        if (world_chance(world, 0.1)) {
            referee_triage(referee);
        }
    }
    referee_free(referee);
    world_free(world);
    store_close(store);
    remove_tree(directory);
}

int main(int count, char **arguments)
{
    guint64 first;
    guint64 years;
    if (count != 3 || !g_ascii_string_to_unsigned(arguments[1], 10, 0, G_MAXINT32, &first, NULL) ||
        !g_ascii_string_to_unsigned(arguments[2], 10, 1, G_MAXINT32, &years, NULL)) {
        fputs("usage: year FIRST_SEED COUNT\n", stderr);
        return 2;
    }
    Happenings happenings = {0};
    Score score = {0};
    for (guint64 seed = first; seed < first + years; seed++) {
        run_year((guint32)seed, &happenings, &score);
    }
    const struct {
        const char *name;
        int count;
    } counts[] = {
        {"commits", happenings.commits},
        {"reverts", happenings.reverts},
        {"brokenBuilds", happenings.broken_builds},
        {"flakes", happenings.flakes},
        {"machineChanges", happenings.machine_changes},
        {"forcePushes", happenings.force_pushes},
        {"restarts", happenings.restarts},
        {"comparisons", happenings.comparisons},
        {"triages", score.triages},
        {"slowdowns", score.slowdowns},
        {"drifts", score.drifts},
        {"hidden", score.hidden},
        {"messages", score.messages},
        {"blames", score.blames},
        {"lost", score.lost},
        {"innocent", score.innocent},
        {"repeated", score.repeated},
    };
    g_autoptr(Json) answer = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        json_set_int(answer, counts[i].name, counts[i].count);
    }
    puts(json_print(answer));
    return 0;
}
