#include "analysis/portability.h"

#include "analysis/scaling.h"

enum { MAX_TRADE_OFFS = 100 };

static const Reading *first_of(const GPtrArray *group)
{
    return group->pdata[0];
}

const Reading *portability_winner(const GPtrArray *cell)
{
    const Reading *best = readings_fastest(cell, NULL);
    EACH (const Reading, other, cell) {
        if (other != best && !isnan(other->time) && !reading_beats(best, other)) {
            return NULL;
        }
    }
    return best;
}

static void add_cell(Json *study, const GPtrArray *cell, const GPtrArray *of_case,
                     GHashTable *bests)
{
    const Reading *best = readings_fastest(cell, NULL);
    if (!best) {
        return;
    }
    g_hash_table_insert(bests, key_of_cell(best), (void *)best);
    const Reading *second = readings_fastest(cell, best);
    const bool is_decided = portability_winner(cell) != NULL;
    Json *item = json_append_object(json_get(study, "cells"));
    reading_describe(best, item);
    json_set_flag(item, "decided", is_decided);
    json_set_text(item, "runner_up", second ? second->variant : NULL);
    json_set_number(item, "lead", second ? second->time / best->time : NAN);

    if (!scaling_pays(best, of_case)) {
        return;
    }
    Json *entry = json_append_object(json_get(study, "dispatch"));
    json_copy(entry, best->result, "device");
    if (best->gpus > 1) {
        json_set_int(entry, "gpus", best->gpus);
    }
    json_copy(entry, best->result, "method");
    json_set(entry, "params", json_object_get(best->params));
    json_copy(entry, best->result, "variant");
    json_set(entry, "tuning", json_object_get(best->configuration));
    json_set_flag(entry, "decided", is_decided);
}

/* The geometric mean over its cases of the best time over its own. 0 if it fails in any. */
static double efficiency(const GPtrArray *own, const char *platform, GHashTable *bests)
{
    double logs = 0;
    double count = 0;
    EACH (const Reading, reading, own) {
        if (strcmp(reading->platform, platform) != 0 || reading->status == STATUS_SKIPPED) {
            continue;
        }
        if (isnan(reading->time)) {
            return 0;
        }
        g_autofree char *key = key_of_cell(reading);
        logs += log(((const Reading *)g_hash_table_lookup(bests, key))->time / reading->time);
        count++;
    }
    return count > 0 ? exp(logs / count) : NAN;
}

/* A CPU variant is not blamed for missing on GPUs, nor the reverse, nor one on another count. */
static void add_variant(Json *variants, const GPtrArray *own, const GPtrArray *platforms,
                        GHashTable *bests)
{
    bool runs_on_kind[DEVICE_KINDS] = {false};
    EACH (const Reading, reading, own) {
        runs_on_kind[reading->kind] = true;
    }
    Json *item = json_append_object(variants);
    json_set_text(item, "variant", first_of(own)->variant);
    Json *devices = json_add_object(item, "efficiency");
    double inverses = 0;
    EACH (const GPtrArray, members, platforms) {
        const Reading *first = first_of(members);
        if (runs_on_kind[first->kind] && first->gpus == first_of(own)->gpus) {
            const double share = efficiency(own, first->platform, bests);
            json_set_number(devices, first->platform, share);
            inverses += share == 0 ? INFINITY : 1 / share;
        }
    }
    json_set_number(item, "harmonic_mean", json_object_object_length(devices) / inverses);
}

static const Reading *find_variant(const GPtrArray *cell, const char *variant)
{
    EACH (const Reading, reading, cell) {
        if (strcmp(reading->variant, variant) == 0) {
            return reading;
        }
    }
    return NULL;
}

/* From the best on one device to the best on another. */
static void add_trade_off(Json *trade_offs, const GPtrArray *hurt, const GPtrArray *helped)
{
    const Reading *from = readings_fastest(hurt, NULL);
    const Reading *to = readings_fastest(helped, NULL);
    const Reading *worse = from && to ? find_variant(hurt, to->variant) : NULL;
    const Reading *before = worse ? find_variant(helped, from->variant) : NULL;
    if (!before || !reading_beats(from, worse) || !reading_beats(to, before) ||
        json_length(trade_offs) == MAX_TRADE_OFFS) {
        return;
    }
    Json *item = json_append_object(trade_offs);
    json_set(item, "params", json_object_get(to->params));
    json_set_text(item, "from", from->variant);
    json_set_text(item, "variant", to->variant);
    json_set_text(item, "helps", to->platform);
    json_set_number(item, "helped_ratio", to->time / before->time);
    json_set_text(item, "hurts", from->platform);
    json_set_number(item, "hurt_ratio", worse->time / from->time);
}

Json *portability_study(const GPtrArray *readings)
{
    Json *study = json_object_new_object();
    json_add_array(study, "cells");
    json_add_array(study, "dispatch");
    Json *trade_offs = json_add_array(study, "trade_offs");
    g_autoptr(GHashTable) bests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) cases = readings_group(readings, key_of_case);
    EACH (const GPtrArray, members, cases) {
        g_autoptr(GPtrArray) cells = readings_group(members, key_of_platform);
        for (guint i = 0; i < cells->len; i++) {
            add_cell(study, cells->pdata[i], members, bests);
            for (guint earlier = 0; earlier < i; earlier++) {
                add_trade_off(trade_offs, cells->pdata[earlier], cells->pdata[i]);
            }
        }
    }
    Json *list = json_add_array(study, "variants");
    g_autoptr(GPtrArray) platforms = readings_group(readings, key_of_platform);
    g_autoptr(GPtrArray) variants = readings_group(readings, key_of_variant);
    EACH (const GPtrArray, own, variants) {
        add_variant(list, own, platforms, bests);
    }
    return study;
}

static void add_conversion(Json *items, const Reading *reading, const Reading *plain)
{
    const double conversion = reading_phase(reading, "conversion");
    Json *item = json_append_object(items);
    reading_describe(reading, item);
    json_set_number(item, "conversion", conversion);
    json_set_text(item, "against", plain->variant);
    json_set_number(item, "saving", plain->time - reading->time);
    json_set_number(item, "uses",
                    reading_beats(reading, plain)
                        ? fmax(ceil(conversion / (plain->time - reading->time)), 1)
                        : NAN);
}

static void add_twin(Json *items, const Reading *reading, const GPtrArray *cell)
{
    g_autoptr(GPtrArray) configurations = g_ptr_array_new();
    EACH (Reading, other, cell) {
        if (json_text_is(other->result, "variant", json_text(reading->result, "twin"))) {
            g_ptr_array_add(configurations, other);
        }
    }
    const Reading *twin = readings_fastest(configurations, reading);
    if (twin) {
        Json *item = json_append_object(items);
        reading_describe(reading, item);
        json_set_text(item, "twin", twin->variant);
        json_set_number(item, "ratio", reading->time / twin->time);
        json_set_flag(item, "decided",
                      reading_beats(twin, reading) || reading_beats(reading, twin));
    }
}

void layout_study(const GPtrArray *readings, Json *study)
{
    Json *conversions = json_add_array(study, "conversions");
    Json *twins = json_add_array(study, "twins");
    g_autoptr(GPtrArray) cells = readings_group(readings, key_of_cell);
    EACH (const GPtrArray, cell, cells) {
        g_autoptr(GPtrArray) unconverted = g_ptr_array_new();
        EACH (Reading, reading, cell) {
            if (isnan(reading_phase(reading, "conversion"))) {
                g_ptr_array_add(unconverted, reading);
            }
        }
        const Reading *plain = readings_fastest(unconverted, NULL);
        EACH (const Reading, reading, cell) {
            if (plain && !isnan(reading->time + reading_phase(reading, "conversion"))) {
                add_conversion(conversions, reading, plain);
            }
            if (json_text(reading->result, "twin") && !isnan(reading->time)) {
                add_twin(twins, reading, cell);
            }
        }
    }
}
