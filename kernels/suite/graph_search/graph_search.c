/*
 * graph_search: about the 10 nearest of n vectors, by a greedy walk over a graph with 32 links a
 * node. The walk follows the links of its best few nodes, the beam, until it finds none better.
 *
 * A wider beam finds more and takes longer, so a case names its recall: the share of the true
 * neighbours to find. The generator gives each kind of walk the least beam that reaches it, and the
 * comparer counts. One query's recall and time are luck, so a call answers many, a batch at a time,
 * and starts no batch until the last is answered.
 *
 *   CPU  plain          a query at a time; it measures a node again whenever a link leads there
 *        query_threads  a core for each query; it skips what it has seen, prefetches and uses AVX2
 *        shard_threads  the cores share a query: 8 graphs of an eighth each, with narrower beams
 *   GPU  thread         plain, with a thread for each query; lanes diverge and loads scatter
 *        warp           a block of one warp for each query; 8 lanes load a vector together
 *        block          8 warps, which measure all of a node's links at once
 *        shard_blocks   a block for each of the 8 graphs: fewer steps in a row, but more in all
 */
// warptrend: sources = graph_search.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "graph_search_inputs.h"

#include <sched.h>

/* From omp.h, which not every compiler's package has. */
int omp_get_max_threads(void);

enum { MAX_NODES = 1 << 19 };

static bool has_graph(const struct graph_search *p)
{
    return p->n > 0 && p->n <= MAX_NODES;
}

WT_BENCHMARK(graph_search)
{
    enum { MAX_QUERIES = 1 << 20 };
    WT_AXIS(n, 1 << 15);
    WT_AXIS(queries_per_call, 256);
    WT_AXIS_REAL(recall, 0.9, 0.99);
    WT_AXIS(batch, 1, 16, 256);
    if (p->n < 0 || p->queries_per_call < 1 || p->queries_per_call > MAX_QUERIES) {
        wt_fail(run, "n must be at least 0, and queries_per_call from 1 to %d", MAX_QUERIES);
        return;
    }
    if (p->recall <= 0 || p->recall > 1) {
        wt_fail(run, "recall must be above 0 and at most 1, such as 0.95");
        return;
    }
    if (p->batch < 1 || p->queries_per_call % p->batch != 0) {
        wt_fail(run, "queries_per_call=%lld is not a whole number of batches of %lld",
                (long long)p->queries_per_call, (long long)p->batch);
        return;
    }
    WT_OUTPUT(nearest, p->queries_per_call * K);
    if (!has_graph(p)) {
        return; /* The generator skips it. A skip here would drop the case without a word. */
    }
    WT_INPUT(vectors, p->n * DIM);
    WT_INPUT(queries, p->queries_per_call * DIM);
    WT_INPUT(links, p->n * DEGREE);
    WT_INPUT(shard_links, p->n * DEGREE);
    WT_INPUT(beam, 1);
    WT_INPUT(shard_beam, 1);

    /* No WT_WORK: what a walk reads depends on the data, and it waits on latency, not bandwidth. */

    WT_CHECK_CASE("fewer than k", "n=7,queries_per_call=2,recall=1");
    WT_CHECK_CASE("every neighbour", "n=251,queries_per_call=6,batch=3,recall=1");
    WT_CHECK_CASE("ties", "n=101,queries_per_call=2,recall=1");
    WT_CHECK_CASE("the widest beam", "n=301,queries_per_call=1");
}

WT_GENERATOR(graph_search)
{
    if (!has_graph(p)) {
        wt_skip(run, "its graphs have 1 to %d vectors, because more are too slow to build",
                MAX_NODES);
        return;
    }
    if (!copy_index(p)) {
        wt_fail(run, "no memory to build the graphs");
        return;
    }
    make_vectors((int8_t *)p->queries, p->queries_per_call, wt_random(run));
    if (wt_is_case(run, "ties")) {
        /* Three different vectors, at the ends of the range. */
        for (int64_t i = 0; i < p->n * DIM; i++) {
            ((int8_t *)p->vectors)[i] = i % 2 < i / DIM % 3 ? INT8_MAX : 0;
        }
        memset((int8_t *)p->queries, 0, DIM);
    }
    choose_beams(p);
    if (!*p->beam || !*p->shard_beam) {
        wt_fail(run, "no beam of up to %d reaches this recall; ask for less, or for a smaller n",
                MAX_BEAM);
    } else if (wt_is_case(run, "the widest beam")) {
        *(int32_t *)p->beam = *(int32_t *)p->shard_beam = MAX_BEAM;
    }
}

/* The true neighbours, by measuring every vector. */
WT_REFERENCE(graph_search)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t query = 0; query < p->queries_per_call; query++) {
        int32_t *nodes = p->nearest + query * K;
        int32_t distances[K];
        for (int k = 0; k < K; k++) {
            nodes[k] = NO_NODE;
            distances[k] = INT32_MAX;
        }
        for (int32_t node = 0; node < p->n; node++) {
            const int32_t distance = distance_to(p->vectors, node, p->queries + query * DIM);
            for (int k = K - 1; k >= 0 && distance < distances[k]; k--) {
                nodes[wt_min(k + 1, K - 1)] = nodes[k];
                distances[wt_min(k + 1, K - 1)] = distances[k];
                nodes[k] = node;
                distances[k] = distance;
            }
        }
    }
}

/* What is wrong with the k-th node of an answer, however near it is. NULL if nothing. */
static const char *flaw_of(const struct graph_search *p, int64_t query, int k)
{
    const int32_t *nodes = p->nearest + query * K;
    if (k >= p->n) {
        return nodes[k] == NO_NODE ? NULL : "but there are no more nodes, so it must be -1";
    }
    if (nodes[k] < 0 || nodes[k] >= p->n) {
        return "which is no node";
    }
    for (int before = 0; before < k; before++) {
        if (nodes[before] == nodes[k]) {
            return "which that query's answer has already";
        }
    }
    const int8_t *point = p->queries + query * DIM;
    const bool is_in_order = k == 0 || distance_to(p->vectors, nodes[k - 1], point) <=
                                           distance_to(p->vectors, nodes[k], point);
    return is_in_order ? NULL : "which is nearer than the node before it";
}

/* A node counts if it is no farther than the last true neighbour, so ties may go either way. */
WT_COMPARER(graph_search, nearest)
{
    const int each = neighbours_each(p);
    long long found = 0;
    for (long long query = 0; query < p->queries_per_call; query++) {
        const int8_t *point = p->queries + query * DIM;
        const int32_t radius = distance_to(p->vectors, want->nearest[query * K + each - 1], point);
        for (int k = 0; k < K; k++) {
            const int32_t node = p->nearest[query * K + k];
            const char *flaw = flaw_of(p, query, k);
            if (flaw) {
                wt_fail(run, "nearest[%lld] is %d, %s", query * K + k, node, flaw);
                return;
            }
            found += k < each && distance_to(p->vectors, node, point) <= radius;
        }
    }
    if (!reaches_recall(p, found)) {
        wt_fail(run, "it finds %lld of the %lld true neighbours, which is short of a recall of %g",
                found, (long long)p->queries_per_call * each, p->recall);
    }
}

WT_CPU_VARIANT(graph_search, plain)
{
    for (int64_t query = 0; query < p->queries_per_call; query++) {
        search_plainly(p, query, distance_to);
    }
}

static void search(struct graph graph, const int8_t *query, int beam, int64_t *best)
{
    struct walk walk;
    walk_start(&walk, graph, query, list_size(beam));
    walk_on(&walk, beam);
    memcpy(best, walk.list, K * sizeof *best);
}

struct progress {
    _Alignas(CACHE_LINE) int64_t taken;
    _Alignas(CACHE_LINE) int64_t done;
};

static void await_earlier_batches(struct progress *progress, int64_t task, int64_t per_batch)
{
    while (__atomic_load_n(&progress->done, __ATOMIC_ACQUIRE) < task - task % per_batch) {
        sched_yield();
    }
}

/* A batch waits for the tasks of the one before, but not for idle threads: on a busy machine, a
 * barrier would cost a time slice for each batch. */
static void share_tasks(const struct graph_search *p, int64_t per_query,
                        void (*perform)(const struct graph_search *, int64_t task))
{
    const int64_t per_batch = p->batch * per_query;
    const int64_t tasks = p->queries_per_call * per_query;
    struct progress progress = {0};
#pragma omp parallel num_threads((int)wt_min(omp_get_max_threads(), per_batch))
    for (;;) {
        const int64_t next = __atomic_load_n(&progress.taken, __ATOMIC_RELAXED);
        await_earlier_batches(&progress, wt_min(next, tasks - 1), per_batch);
        const int64_t task = __atomic_fetch_add(&progress.taken, 1, __ATOMIC_RELAXED);
        if (task >= tasks) {
            break;
        }
        await_earlier_batches(&progress, task, per_batch);
        perform(p, task);
        __atomic_fetch_add(&progress.done, 1, __ATOMIC_RELEASE);
    }
}

static void search_whole(const struct graph_search *p, int64_t query)
{
    int64_t best[K];
    search(whole_graph(p), p->queries + query * DIM, *p->beam, best);
    answer(p, query, best);
}

WT_CPU_VARIANT(graph_search, query_threads)
{
    share_tasks(p, 1, search_whole);
}

/* Whoever finishes a query's last shard answers it. */
static void search_shard(const struct graph_search *p, int64_t task)
{
    const int64_t query = task / SHARDS;
    const int64_t shard = task % SHARDS;
    const int64_t member = query % p->batch;
    int64_t *best = p->lists + member * SHARDS * K;
    search(shard_graph(p, shard), p->queries + query * DIM, *p->shard_beam, best + shard * K);
    if (__atomic_add_fetch(p->finished + member, 1, __ATOMIC_ACQ_REL) % SHARDS == 0) {
        for (int other = K; other < SHARDS * K; other++) {
            list_offer(best, K, best[other]);
        }
        answer(p, query, best);
    }
}

WT_CONFIGURE(graph_search, shard_threads)
{
    WT_SCRATCH(lists, p->batch * SHARDS * K);
    WT_SCRATCH(finished, p->batch);
}

WT_CPU_VARIANT(graph_search, shard_threads)
{
    memset(p->finished, 0, p->batch * sizeof *p->finished);
    share_tasks(p, SHARDS, search_shard);
}
