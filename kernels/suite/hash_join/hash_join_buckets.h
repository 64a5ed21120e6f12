/* The table of the tuned CPU variants of hash_join.c: open addressing, a cache line at a time. */
#ifndef HASH_JOIN_BUCKETS_H
#define HASH_JOIN_BUCKETS_H

#include "hash_join.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* With three rows for seven places on average, one bucket in eighty overflows into the next. */
enum { PLACES = 7, ROWS_PER_BUCKET = 3 };

struct bucket {
    _Alignas(64) uint32_t keys[PLACES];
    uint32_t arrivals;         /* more than PLACES if rows had to go on to the next bucket */
    uint32_t rows[PLACES + 1]; /* the last is read, and not used, when no key matches */
};

typedef struct {
    struct bucket *buckets;
    uint32_t size;
} Table;

static inline Table table_for(int64_t rows, struct bucket *room)
{
    return (Table){room, (uint32_t)(rows / ROWS_PER_BUCKET + 1)};
}

/* A side of the join as bare keys, or one partition of it as keys with their rows. */
typedef struct {
    const uint32_t *keys;
    const couple *entries;
    int64_t count;
} Rows;

/* Rows are hashed a batch at a time, so that each can ask for the bucket of a later one. */
enum { BATCH = 1024, AHEAD = 32 };

typedef struct {
    uint32_t length;
    uint32_t keys[BATCH];
    uint32_t rows[BATCH];
    uint32_t homes[BATCH + AHEAD];
} Batch;

static inline void load_batch(Batch *batch, Table table, Rows from, int64_t first)
{
    const int64_t length = wt_min(BATCH, from.count - first);
    batch->length = (uint32_t)length;
    for (int64_t i = 0; i < length; i++) {
        const int64_t row = first + i;
        batch->keys[i] = from.entries ? first_of(from.entries[row]) : from.keys[row];
        batch->rows[i] = from.entries ? second_of(from.entries[row]) : (uint32_t)row;
    }
#pragma omp simd
    for (int64_t i = 0; i < length; i++) {
        batch->homes[i] = home_of(batch->keys[i], table.size);
    }
    memset(batch->homes + length, 0, AHEAD * sizeof *batch->homes);
    for (int i = 0; i < AHEAD; i++) {
        __builtin_prefetch(&table.buckets[batch->homes[i]]);
    }
}

static inline uint32_t arrive(struct bucket *bucket, bool is_shared)
{
    if (is_shared) {
        return __atomic_fetch_add(&bucket->arrivals, 1, __ATOMIC_RELAXED);
    }
    return bucket->arrivals++;
}

static inline void insert_batch(Table table, Rows build, int64_t first, bool is_shared)
{
    Batch batch;
    load_batch(&batch, table, build, first);
    for (uint32_t i = 0; i < batch.length; i++) {
        __builtin_prefetch(&table.buckets[batch.homes[i + AHEAD]], 1);
        uint32_t at = batch.homes[i];
        uint32_t place = arrive(&table.buckets[at], is_shared);
        while (place >= PLACES) {
            at = step_around(at, 1, table.size);
            place = arrive(&table.buckets[at], is_shared);
        }
        table.buckets[at].keys[place] = batch.keys[i];
        table.buckets[at].rows[place] = batch.rows[i];
    }
}

/* A bit for each place that is taken, and by this key. */
static inline uint32_t places_of(const struct bucket *bucket, uint32_t key)
{
#ifdef __AVX2__
    const __m256i keys = _mm256_load_si256((const __m256i *)bucket);
    const __m256i same = _mm256_cmpeq_epi32(keys, _mm256_set1_epi32((int)key));
    const uint32_t equal = (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(same));
#else
    uint32_t equal = 0;
#pragma omp simd reduction(| : equal)
    for (int place = 0; place < PLACES; place++) {
        equal |= (uint32_t)(bucket->keys[place] == key) << place;
    }
#endif
    return equal & ((1U << wt_min(bucket->arrivals, PLACES)) - 1);
}

static inline void write_pairs(const struct hash_join *p, const couple *pairs, uint32_t count)
{
    const uint32_t offset = __atomic_fetch_add(p->count, count, __ATOMIC_RELAXED);
    memcpy(p->pairs + offset, pairs, count * sizeof *pairs);
}

/* Adds one row's pairs to the `count` in `found`, and leaves at most BATCH there. */
static uint32_t find_all(const struct hash_join *p, Table table, couple probe, couple *found,
                         uint32_t count)
{
    const uint32_t key = first_of(probe);
    for (uint32_t at = home_of(key, table.size);; at = step_around(at, 1, table.size)) {
        const struct bucket *bucket = &table.buckets[at];
        for (uint32_t places = places_of(bucket, key); places; places &= places - 1) {
            found[count++] = couple_of(bucket->rows[__builtin_ctz(places)], second_of(probe));
        }
        if (count > BATCH) {
            write_pairs(p, found, count);
            count = 0;
        }
        if (bucket->arrivals <= PLACES) {
            return count;
        }
    }
}

/* Whether a row matches cannot be predicted, so its pair is always stored, and counted if so. */
static inline void probe_batch(const struct hash_join *p, Table table, Rows probe, int64_t first)
{
    Batch batch;
    load_batch(&batch, table, probe, first);
    couple found[2 * BATCH + PLACES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch.length; i++) {
        __builtin_prefetch(&table.buckets[batch.homes[i + AHEAD]]);
        const struct bucket *bucket = &table.buckets[batch.homes[i]];
        const uint32_t places = places_of(bucket, batch.keys[i]);
        if (bucket->arrivals > PLACES || (places & (places - 1)) != 0) {
            count = find_all(p, table, couple_of(batch.keys[i], batch.rows[i]), found, count);
        } else {
            const uint32_t row = bucket->rows[__builtin_ctz(places | 1U << PLACES)];
            found[count] = couple_of(row, batch.rows[i]);
            count += places != 0;
        }
    }
    write_pairs(p, found, count);
}

#endif
