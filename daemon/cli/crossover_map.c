#include "cli/crossover_map.h"

#include "base/wording.h"
#include "cli/table.h"

#include <stdio.h>

/* With more, a map gives only each row's conclusion. */
enum { MAX_COLUMNS = 10 };

char *race_text(const Json *race)
{
    g_autofree char *speedup = speedup_text(json_number(race, "speedup"));
    return g_strdup_printf(json_get(race, "winner") ? "%s" : "(%s)", speedup);
}

/* Returns false if that would make too many. */
static bool add_size(GArray *sizes, double size)
{
    guint place = 0;
    while (place < sizes->len && g_array_index(sizes, double, place) < size) {
        place++;
    }
    if (place == sizes->len || g_array_index(sizes, double, place) != size) {
        g_array_insert_val(sizes, place, size);
    }
    return sizes->len <= MAX_COLUMNS;
}

static bool find_columns(const Json *items, GArray *sizes)
{
    bool fits = true;
    JSON_EACH (item, items) {
        JSON_EACH (race, json_get(item, "sizes")) {
            fits = fits && add_size(sizes, json_number(race, "size"));
        }
        JSON_EACH (size, json_get(item, "failed")) {
            fits = fits && add_size(sizes, json_object_get_double(size));
        }
    }
    return fits;
}

static char *cell_text(const Json *item, double size)
{
    JSON_EACH (race, json_get(item, "sizes")) {
        if (json_number(race, "size") == size) {
            return race_text(race);
        }
    }
    JSON_EACH (failed, json_get(item, "failed")) {
        if (json_object_get_double(failed) == size) {
            return g_strdup("failed");
        }
    }
    return g_strdup("-");
}

static bool has_level_race(const Json *items)
{
    bool is_level = false;
    JSON_EACH (item, items) {
        JSON_EACH (race, json_get(item, "sizes")) {
            is_level |= !json_get(race, "winner");
        }
    }
    return is_level;
}

static void print_map(const Json *items, const char *axis)
{
    const Json *first = json_at(items, 0);
    printf("\nSpeedup of %s over the CPU by %s, data %s\n", json_text(first, "device"), axis,
           json_text_is(first, "regime", "sent") ? "sent on each call" : "resident");
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(double));
    const guint columns = find_columns(items, sizes) ? sizes->len : 0;
    g_autoptr(GString) headings = g_string_new("params");
    for (guint i = 0; i < columns; i++) {
        g_string_append_printf(headings, "|>%.15g", g_array_index(sizes, double, i));
    }
    g_string_append(headings, "|the GPU wins");

    Table *table = table_new(headings->str);
    JSON_EACH (item, items) {
        table_take(table, params_text(json_get(item, "params")));
        for (guint i = 0; i < columns; i++) {
            table_take(table, cell_text(item, g_array_index(sizes, double, i)));
        }
        table_add(table, "%s", json_text(item, "wins"));
    }
    table_print(table);
    if (columns > 0 && has_level_race(items)) {
        puts("A speedup in brackets is within the noise.");
    }
}

void print_crossover_maps(const Json *study)
{
    g_autoptr(Json) maps = json_object_new_object();
    JSON_EACH (item, json_get(study, "crossover")) {
        g_autofree char *key =
            g_strjoin("\n", json_text(item, "device"), json_text(item, "regime"), NULL);
        Json *items = json_get(maps, key);
        json_append(items ? items : json_add_array(maps, key), json_object_get(item));
    }
    json_object_object_foreach (maps, key, items) {
        (void)key;
        if (json_length(items) > 1) {
            print_map(items, json_text(study, "axis"));
        }
    }
}
