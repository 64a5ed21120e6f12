#include "analysis/scaling.h"

/* One case on one model by one method, with however many GPUs. */
static char *key_of_contest(const Reading *reading)
{
    return g_strjoin("\n", json_text(reading->result, "device"),
                     json_text_or(reading->result, "method", ""), json_print(reading->params),
                     NULL);
}

bool scaling_pays(const Reading *reading, const GPtrArray *readings)
{
    g_autofree char *own = key_of_contest(reading);
    EACH (const Reading, other, readings) {
        if (other->gpus >= reading->gpus || isnan(other->time)) {
            continue;
        }
        g_autofree char *theirs = key_of_contest(other);
        if (strcmp(own, theirs) == 0 && !reading_beats(reading, other)) {
            return false;
        }
    }
    return true;
}

static int by_gpus(const void *left, const void *right)
{
    return (*(const Reading *const *)left)->gpus - (*(const Reading *const *)right)->gpus;
}

/* The fastest of each count, from the fewest GPUs to the most. */
static GPtrArray *find_fastest(const GPtrArray *contest)
{
    GPtrArray *fastest = g_ptr_array_new();
    g_autoptr(GPtrArray) cells = readings_group(contest, key_of_platform);
    EACH (const GPtrArray, cell, cells) {
        const Reading *best = readings_fastest(cell, NULL);
        if (best) {
            g_ptr_array_add(fastest, (void *)best);
        }
    }
    g_ptr_array_sort(fastest, by_gpus);
    return fastest;
}

static void add_contest(Json *items, const GPtrArray *contest)
{
    g_autoptr(GPtrArray) fastest = find_fastest(contest);
    const Reading *chosen = NULL;
    double alone = NAN;
    bool has_several = false;
    EACH (const Reading, reading, fastest) {
        chosen = scaling_pays(reading, contest) ? reading : chosen;
        alone = reading->gpus == 1 ? reading->time : alone;
        has_several |= reading->gpus > 1;
    }
    EACH (const Reading, reading, has_several ? fastest : NULL) {
        Json *item = json_append_object(items);
        reading_describe(reading, item);
        json_set_int(item, "gpus", reading->gpus);
        json_set_number(item, "speedup", alone / reading->time);
        json_set_number(item, "efficiency", alone / reading->time / reading->gpus);
        json_set_flag(item, "use", reading == chosen);
    }
}

Json *scaling_study(const GPtrArray *readings)
{
    Json *items = json_object_new_array();
    g_autoptr(GPtrArray) contests = readings_group(readings, key_of_contest);
    EACH (const GPtrArray, contest, contests) {
        add_contest(items, contest);
    }
    return items;
}
