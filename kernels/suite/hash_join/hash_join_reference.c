/* The inputs of hash_join.c, and its right answer, which is found without hashing. */
#include "hash_join.h"

#include <stdlib.h>

/* What a table might use to mark an empty slot, or mishandle as a signed number. */
static const uint32_t sentinels[] = {0, UINT32_MAX, 0x80000000U, INT32_MAX, 1, UINT32_MAX - 1};
enum { SENTINELS = sizeof sentinels / sizeof *sentinels };

static bool is_sentinel(uint32_t key)
{
    for (int i = 0; i < SENTINELS; i++) {
        if (key == sentinels[i]) {
            return true;
        }
    }
    return false;
}

/* The bits that are set in the hash of every key of a case. */
static uint32_t common_hash_bits(const wt_run *run)
{
    if (wt_is_case(run, "colliding keys")) {
        return 0xfff00000U; /* the end of any table, so that probing wraps around */
    }
    return wt_is_case(run, "one full partition") ? 0xffU : 0;
}

/* No two are equal, because each step from the counter to the key can be undone. */
static void draw_keys(uint32_t *keys, int64_t count, wt_run *run)
{
    const uint32_t common = common_hash_bits(run);
    uint32_t counter = (uint32_t)wt_random(run);
    for (int64_t found = 0; found < count; counter++) {
        const uint32_t spread = counter * 0x2c9277b5U;
        const uint32_t key = (spread ^ spread >> 13) * 0xac564b05U;
        if ((hash_of(key) & common) == common && !is_sentinel(key)) {
            keys[found++] = key;
        }
    }
}

WT_GENERATOR(hash_join)
{
    const int64_t distinct = p->n > 0 ? (p->n - 1) / p->copies + 1 : 1;
    uint32_t *present = calloc(2 * distinct, sizeof *present);
    if (!present) {
        wt_fail(run, "no memory for the keys");
        return;
    }
    uint32_t *absent = present + distinct;
    draw_keys(present, 2 * distinct, run);
    if (wt_is_case(run, "sentinels on both sides")) {
        memcpy(present, sentinels, sizeof sentinels);
    } else if (wt_is_case(run, "sentinels that match nothing")) {
        memcpy(absent, sentinels, sizeof sentinels);
    }

    uint32_t *build_keys = (uint32_t *)p->build_keys;
    for (int64_t row = 0; row < p->n; row++) {
        build_keys[row] = present[row % distinct];
    }
    uint32_t *probe_keys = (uint32_t *)p->probe_keys;
    for (int64_t row = 0; row < p->probes; row++) {
        const uint32_t *keys = 100 * wt_uniform(run) < p->percent ? present : absent;
        probe_keys[row] = keys[(int64_t)(wt_uniform(run) * (double)distinct)];
    }
    free(present);
}

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const couple *from, couple *to, int64_t count, int shift)
{
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++) {
        starts[(first_of(from[i]) >> shift) % DIGITS + 1]++;
    }
    for (int digit = 1; digit < DIGITS; digit++) {
        starts[digit] += starts[digit - 1];
    }
    for (int64_t i = 0; i < count; i++) {
        to[starts[(first_of(from[i]) >> shift) % DIGITS]++] = from[i];
    }
}

/* Each key with its row. qsort would take longer than all the variants together. */
static void sort_rows(const uint32_t *keys, int64_t count, couple *sorted, couple *spare)
{
    for (int64_t row = 0; row < count; row++) {
        sorted[row] = couple_of(keys[row], (uint32_t)row);
    }
    for (int shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(sorted, spare, count, shift);
        sort_by_digit(spare, sorted, count, shift + DIGIT_BITS);
    }
}

WT_REFERENCE(hash_join)
{
    const int64_t rows = p->n + p->probes;
    couple *build = calloc(2 * rows + 1, sizeof *build);
    if (!build) {
        wt_fail(run, "no memory to sort the rows");
        return;
    }
    couple *probe = build + p->n;
    sort_rows(p->build_keys, p->n, build, build + rows);
    sort_rows(p->probe_keys, p->probes, probe, build + rows);

    int64_t first = 0;
    for (int64_t i = 0; i < p->probes; i++) {
        const uint32_t key = first_of(probe[i]);
        while (first < p->n && first_of(build[first]) < key) {
            first++;
        }
        for (int64_t j = first; j < p->n && first_of(build[j]) == key; j++) {
            p->pairs[(*p->count)++] = couple_of(second_of(build[j]), second_of(probe[i]));
        }
    }
    free(build);
}
