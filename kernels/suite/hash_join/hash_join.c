/*
 * hash_join: every pair of a build row and a probe row whose 32-bit keys are equal, in any order.
 * A call builds a table of the n build rows, and probes it with `ratio` times as many, of which
 * `percent` find their key, in `copies` rows. The work is in cache misses, and in agreeing on
 * where each pair goes.
 *
 *   CPU  chained          a linked list for each hash: one miss after another
 *        buckets          a cache line of keys, asked for early and compared in one instruction
 *        threads          every core builds and probes one table of such buckets
 *        radix            split both sides by hash, so that each core's table stays in its cache
 *   GPU  open_addressing  a thread for each row, and a global atomic for each pair
 *        count_then_fill  count each tile's pairs, scan the counts, then probe again and write
 *        one_pass         gather a tile's pairs in shared memory, with one global atomic
 *        cooperative      one pass, in which four lanes read a sector of the table together
 *        partitioned      split both sides by hash until each part's table fits in shared memory
 *
 * To find the build size and the selectivity at which the GPU repays the transfer:
 *
 *   warptrend run hash_join --param n=4096,65536,1048576,8388608 --param percent=1,10,50,100
 *   warptrend study hash_join
 */
// warptrend: sources = hash_join_reference.c hash_join.cu hash_join_partitioned.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "hash_join_buckets.h"

/* So that rows, slots and pairs can be counted in 32 bits. */
enum { MAX_ROWS = 1 << 30 };

static void declare_check_cases(wt_run *run)
{
    WT_CHECK_CASE("empty", "n=0,ratio=0");
    WT_CHECK_CASE("no build rows", "n=0,ratio=70");
    WT_CHECK_CASE("no probe rows", "n=70,ratio=0");
    WT_CHECK_CASE("one", "n=1,percent=100,ratio=1");
    WT_CHECK_CASE("odd", "n=1031,percent=50,ratio=1.3");
    WT_CHECK_CASE("large", "n=131101,percent=50,ratio=0.01,copies=3");
    WT_CHECK_CASE("many passes", "n=4099,percent=50,ratio=0.3");
    WT_CHECK_CASE("no match", "n=301,percent=0");
    WT_CHECK_CASE("all match", "n=131,percent=100,ratio=33");
    WT_CHECK_CASE("duplicates on both sides", "n=403,percent=70,ratio=3,copies=9");
    WT_CHECK_CASE("one key", "n=1601,percent=100,ratio=0.003,copies=1601");
    WT_CHECK_CASE("one full partition", "n=8209,percent=50,ratio=0.1");
    WT_CHECK_CASE("colliding keys", "n=101,percent=50,ratio=1");
    WT_CHECK_CASE("sentinels on both sides", "n=14,percent=80,ratio=11,copies=2");
    WT_CHECK_CASE("sentinels that match nothing", "n=7,percent=20,ratio=22");
}

WT_BENCHMARK(hash_join)
{
    WT_AXIS(n, 1 << 10, 1 << 14, 1 << 18);
    WT_AXIS(percent, 10, 100);
    WT_AXIS_REAL(ratio, 4);
    WT_AXIS(copies, 1);
    if (p->n < 0 || p->percent < 0 || p->percent > 100 || !(p->ratio >= 0) || p->copies < 1) {
        wt_fail(run, "n and ratio must be at least 0, percent from 0 to 100, copies at least 1");
        return;
    }
    const double probes = ceil(p->ratio * fmax((double)p->n, 1));
    const double most_pairs = probes * (double)wt_min(p->copies, p->n);
    if (p->n > MAX_ROWS || probes > MAX_ROWS || most_pairs > MAX_ROWS) {
        wt_fail(run, "n, n * ratio and n * ratio * copies must be at most %d", MAX_ROWS);
        return;
    }
    p->probes = (int64_t)probes;

    WT_INPUT(build_keys, p->n);
    WT_INPUT(probe_keys, p->probes);
    WT_OUTPUT(pairs, (int64_t)most_pairs);
    WT_OUTPUT(count, 1);
    WT_LENGTH(pairs, count);
    WT_UNORDERED(pairs);
    WT_WORK(sizeof(uint32_t) * (p->n + p->probes) + sizeof(couple) * most_pairs * p->percent / 100,
            0);
    declare_check_cases(run);
}

/* ---- chained ------------------------------------------------------------------------------- */

WT_CONFIGURE(hash_join, chained)
{
    p->size = (uint32_t)p->n + 1;
    WT_SCRATCH(heads, p->size);
    WT_SCRATCH(links, p->n);
}

WT_CPU_VARIANT(hash_join, chained)
{
    const struct hash_join a = *p;
    memset(a.heads, 0xff, a.size * sizeof *a.heads);
    for (uint32_t row = 0; row < a.n; row++) {
        uint32_t *head = &a.heads[home_of(a.build_keys[row], a.size)];
        a.links[row] = *head;
        *head = row;
    }

    uint32_t count = 0;
    for (uint32_t probe = 0; probe < a.probes; probe++) {
        const uint32_t key = a.probe_keys[probe];
        for (uint32_t row = a.heads[home_of(key, a.size)]; row != NO_ROW; row = a.links[row]) {
            if (a.build_keys[row] == key) {
                a.pairs[count++] = couple_of(row, probe);
            }
        }
    }
    *a.count = count;
}

/* ---- buckets ------------------------------------------------------------------------------- */

static Rows build_side(const struct hash_join *p)
{
    return (Rows){.keys = p->build_keys, .count = p->n};
}

static Rows probe_side(const struct hash_join *p)
{
    return (Rows){.keys = p->probe_keys, .count = p->probes};
}

static void build_alone(Table table, Rows build)
{
    memset(table.buckets, 0, table.size * sizeof *table.buckets);
    for (int64_t first = 0; first < build.count; first += BATCH) {
        insert_batch(table, build, first, false);
    }
}

static void join_alone(const struct hash_join *p, Rows build, Rows probe, struct bucket *room)
{
    const Table table = table_for(build.count, room);
    build_alone(table, build);
    for (int64_t first = 0; first < probe.count; first += BATCH) {
        probe_batch(p, table, probe, first);
    }
}

WT_CONFIGURE(hash_join, buckets)
{
    WT_SCRATCH(buckets, table_for(p->n, NULL).size);
}

WT_CPU_VARIANT(hash_join, buckets)
{
    *p->count = 0;
    join_alone(p, build_side(p), probe_side(p), p->buckets);
}

/* ---- threads ------------------------------------------------------------------------------- */

/* Cores that build a smaller table together only take its lines from each other. */
enum { LARGE_BUILD = 1 << 17, LARGE_PROBE = 1 << 13 };

static void build_together(Table table, Rows build)
{
#pragma omp parallel
    {
#pragma omp for
        for (uint32_t at = 0; at < table.size; at++) {
            table.buckets[at] = (struct bucket){0};
        }
#pragma omp for
        for (int64_t first = 0; first < build.count; first += BATCH) {
            insert_batch(table, build, first, true);
        }
    }
}

static void join_together(const struct hash_join *p)
{
    const Table table = table_for(p->n, p->buckets);
    if (p->n >= LARGE_BUILD) {
        build_together(table, build_side(p));
    } else {
        build_alone(table, build_side(p));
    }
#pragma omp parallel for if (p->probes >= LARGE_PROBE)
    for (int64_t first = 0; first < p->probes; first += BATCH) {
        probe_batch(p, table, probe_side(p), first);
    }
}

WT_CONFIGURE(hash_join, threads)
{
    WT_SCRATCH(buckets, table_for(p->n, NULL).size);
}

WT_CPU_VARIANT(hash_join, threads)
{
    *p->count = 0;
    join_together(p);
}

/* ---- radix --------------------------------------------------------------------------------- */

/* A partition's table takes about 170 kB. More partitions than this would overwhelm the TLB. */
enum { PARTITION_ROWS = 1 << 13, MAX_PARTITIONS = 1 << 10 };

/* A side is split in this many stretches, each by one thread with cursors of its own. */
enum { STRETCHES = 64 };

static uint32_t partitions_for(int64_t rows)
{
    uint32_t partitions = 1;
    while (partitions < MAX_PARTITIONS && (int64_t)partitions * PARTITION_ROWS < rows) {
        partitions *= 2;
    }
    return partitions;
}

typedef struct {
    Rows from;
    couple *to;
    uint32_t *cursors;
    uint32_t partitions;
    uint32_t starts[MAX_PARTITIONS + 1];
} Split;

/* Either counts a stretch's rows in its cursors, or moves them to where those point. */
static inline void sweep(const Split *split, int64_t stretch, bool moves)
{
    uint32_t *cursors = split->cursors + stretch * split->partitions;
    const uint32_t mask = split->partitions - 1;
    const int64_t end = split->from.count * (stretch + 1) / STRETCHES;
    for (int64_t first = split->from.count * stretch / STRETCHES; first < end; first += BATCH) {
        const uint32_t *keys = split->from.keys + first;
        const int64_t length = wt_min(BATCH, end - first);
        uint32_t partitions[BATCH];
#pragma omp simd
        for (int64_t i = 0; i < length; i++) {
            partitions[i] = hash_of(keys[i]) & mask;
        }
        for (int64_t i = 0; i < length; i++) {
            const uint32_t place = cursors[partitions[i]]++;
            if (moves) {
                split->to[place] = couple_of(keys[i], (uint32_t)(first + i));
            }
        }
    }
}

static void turn_counts_into_places(Split *split)
{
    uint32_t next = 0;
    for (uint32_t partition = 0; partition < split->partitions; partition++) {
        split->starts[partition] = next;
        for (int64_t stretch = 0; stretch < STRETCHES; stretch++) {
            uint32_t *cursor = &split->cursors[stretch * split->partitions + partition];
            const uint32_t count = *cursor;
            *cursor = next;
            next += count;
        }
    }
    split->starts[split->partitions] = next;
}

static void split_rows(Split *split)
{
    memset(split->cursors, 0, sizeof *split->cursors * STRETCHES * split->partitions);
#pragma omp parallel for
    for (int64_t stretch = 0; stretch < STRETCHES; stretch++) {
        sweep(split, stretch, false);
    }
    turn_counts_into_places(split);
#pragma omp parallel for
    for (int64_t stretch = 0; stretch < STRETCHES; stretch++) {
        sweep(split, stretch, true);
    }
}

static Rows partition_of(const Split *split, uint32_t partition)
{
    const uint32_t *start = &split->starts[partition];
    return (Rows){.entries = split->to + start[0], .count = start[1] - start[0]};
}

/* There is room for every partition's table, however skewed. A thread has one run of partitions,
 * and builds them all where the first one's would go, which is then in its cache. */
static void join_partitions(const struct hash_join *p, const Split *build, const Split *probe)
{
    struct bucket *room = NULL;
#pragma omp parallel for schedule(static) firstprivate(room)
    for (uint32_t partition = 0; partition < build->partitions; partition++) {
        if (!room) {
            room = p->buckets + build->starts[partition] / ROWS_PER_BUCKET + partition;
        }
        join_alone(p, partition_of(build, partition), partition_of(probe, partition), room);
    }
}

WT_CONFIGURE(hash_join, radix)
{
    WT_SCRATCH(buckets, p->n / ROWS_PER_BUCKET + partitions_for(p->n));
    WT_SCRATCH(offsets, (int64_t)STRETCHES * partitions_for(p->n));
    WT_SCRATCH(moved, p->n + p->probes);
}

WT_CPU_VARIANT(hash_join, radix)
{
    const uint32_t partitions = partitions_for(p->n);
    *p->count = 0;
    if (partitions == 1) {
        join_together(p);
        return;
    }
    Split build = {build_side(p), p->moved, p->offsets, partitions, {0}};
    Split probe = {probe_side(p), p->moved + p->n, p->offsets, partitions, {0}};
    split_rows(&build);
    split_rows(&probe);
    join_partitions(p, &build, &probe);
}
