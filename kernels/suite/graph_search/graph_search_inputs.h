/* Makes the inputs of graph_search.c: the vectors, their graphs, the queries and the beams. */
#ifndef GRAPH_SEARCH_INPUTS_H
#define GRAPH_SEARCH_INPUTS_H

#include "graph_search_walk.h"

#include <stdlib.h>

/* Like real embeddings, the vectors vary in far fewer ways than they have coordinates. */
enum { FACTORS = 16 };

/* In [-1, 1). The vectors have a generator of their own, because they are the same for any seed. */
static float next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (float)(*state >> 40) * 0x1p-23F - 1;
}

/* Sums are of whole numbers, so that every machine makes the same vectors. */
static void make_vectors(int8_t *vectors, int64_t count, uint64_t seed)
{
    int32_t directions[FACTORS][DIM];
    uint64_t state = 0;
    for (int i = 0; i < FACTORS * DIM; i++) {
        directions[i / DIM][i % DIM] = (int32_t)(128 * next_random(&state));
    }
    for (int64_t i = 0; i < count; i++) {
        int32_t sums[DIM] = {0};
        for (int factor = 0; factor < FACTORS; factor++) {
            const int32_t weight = (int32_t)(128 * next_random(&seed));
            for (int d = 0; d < DIM; d++) {
                sums[d] += weight * directions[factor][d];
            }
        }
        for (int d = 0; d < DIM; d++) {
            const int32_t value = 64 + sums[d] / 1024;
            vectors[i * DIM + d] = (int8_t)(value < 0 ? 0 : wt_min(value, INT8_MAX));
        }
    }
}

/* While a graph is built, each node has a list of the nearest others. Its links are the next node,
 * so that all can be reached, and then that list. */
enum { NEAR = DEGREE - 1, BUILDING_BEAM = 32 };

static void write_links(const struct graph *graph, int64_t node, const int64_t *near)
{
    int32_t *links = (int32_t *)graph->links + node * DEGREE;
    const int64_t next = node + graph->stride;
    links[0] = (int32_t)(next < graph->end ? next : node);
    for (int i = 0; i < NEAR; i++) {
        const bool is_new = near[i] != NO_KEY && node_of(near[i]) != next;
        links[1 + i] = is_new ? node_of(near[i]) : (int32_t)node;
    }
}

/* A node finds its nearest by a walk among those before it, and may be among theirs in turn. */
static void join(struct graph graph, int64_t node, int64_t *lists)
{
    struct walk walk;
    graph.end = node;
    walk_start(&walk, graph, graph.vectors + node * DIM, BUILDING_BEAM);
    walk_on(&walk, BUILDING_BEAM);
    memcpy(lists + node * NEAR, walk.list, NEAR * sizeof *lists);
    graph.end = node + 1;
    write_links(&graph, node, walk.list);
    for (int i = 0; i < NEAR && walk.list[i] != NO_KEY; i++) {
        const int64_t other = node_of(walk.list[i]);
        list_offer(lists + other * NEAR, NEAR, key_of(distance_of(walk.list[i]), (int32_t)node));
        write_links(&graph, other, lists + other * NEAR);
    }
}

/* Puts `other` in the last slot of `links` that is still open, unless it is there already. */
static void link_back(int32_t *links, uint8_t *closed, int32_t other)
{
    const int last = DEGREE - 1 - *closed;
    int slot = 0;
    while (slot < DEGREE && links[slot] != other) {
        slot++;
    }
    if (slot == DEGREE && last >= DEGREE / 2) {
        links[last] = other;
        ++*closed;
    }
}

/* An outlier is among nobody's nearest, and so is hard to find. So the farther half of the links
 * give way to links back, first to each node from its nearest, then from its second nearest... */
static void build_graph(struct graph graph, int64_t *lists, uint8_t *closed)
{
    for (int64_t node = graph.first; node < graph.end; node += graph.stride) {
        join(graph, node, lists);
    }
    for (int64_t node = graph.first; node < graph.end; node += graph.stride) {
        write_links(&graph, node, lists + node * NEAR);
    }
    for (int rank = 0; rank < DEGREE / 2; rank++) {
        for (int64_t node = graph.first; node < graph.end; node += graph.stride) {
            const int64_t near = node_of(lists[node * NEAR + rank]);
            if (near != NO_NODE) {
                link_back((int32_t *)graph.links + near * DEGREE, closed + near, (int32_t)node);
            }
        }
    }
}

/* Gives `p` its vectors and graphs, or says that memory ran out. */
static bool build_index(const struct graph_search *p)
{
    int64_t *lists = calloc(2 * p->n * NEAR, sizeof *lists);
    uint8_t *closed = calloc(2 * p->n, sizeof *closed);
    const bool has_memory = lists && closed;
    if (has_memory) {
        make_vectors((int8_t *)p->vectors, p->n, 1);
#pragma omp parallel for schedule(dynamic)
        for (int shard = -1; shard < SHARDS; shard++) {
            const int64_t half = shard < 0 ? p->n : 0;
            build_graph(shard < 0 ? whole_graph(p) : shard_graph(p, shard), lists + half * NEAR,
                        closed + half);
        }
    }
    free(lists);
    free(closed);
    return has_memory;
}

/* The index depends on n alone, so the last one is kept for the other cases and sets of inputs. */
static bool copy_index(const struct graph_search *p)
{
    static struct graph_search kept;
    const size_t vectors_size = p->n * DIM;
    const size_t links_size = p->n * DEGREE * sizeof *p->links;
    if (kept.n != p->n) {
        free((void *)kept.links);
        int32_t *memory = aligned_alloc(CACHE_LINE, 2 * links_size + vectors_size);
        kept = (struct graph_search){.links = memory};
        if (!memory) {
            return false;
        }
        kept.n = p->n;
        kept.shard_links = memory + p->n * DEGREE;
        kept.vectors = (const int8_t *)(memory + 2 * p->n * DEGREE);
        if (!build_index(&kept)) {
            kept.n = 0;
            return false;
        }
    }
    memcpy((void *)p->vectors, kept.vectors, vectors_size);
    memcpy((void *)p->links, kept.links, links_size);
    memcpy((void *)p->shard_links, kept.shard_links, links_size);
    return true;
}

/* How many true neighbours a query has. */
static int neighbours_each(const struct graph_search *p)
{
    return (int)wt_min(K, p->n);
}

/* Whether so many true neighbours, over all queries, are the case's recall. */
static bool reaches_recall(const struct graph_search *p, int64_t found)
{
    return (double)found / (double)(p->queries_per_call * neighbours_each(p)) >= p->recall;
}

/* The distance of a query's farthest true neighbour. */
static int32_t radius_of(const struct graph_search *p, const int8_t *query)
{
    int64_t list[K];
    list_clear(list, K);
    for (int32_t node = 0; node < p->n; node++) {
        list_offer(list, K, key_of(quick_distance_to(p->vectors, node, query), node));
    }
    return distance_of(list[neighbours_each(p) - 1]);
}

/* Widens the beam step by step, and adds to gains[beam] the true neighbours that each finds. */
static void count_gains(struct walk *walks, int count, int32_t radius, int wanted, int64_t *gains)
{
    for (int beam = 1, found = 0; beam <= MAX_BEAM && found < wanted; beam++) {
        int within = 0;
        for (struct walk *walk = walks; walk < walks + count; walk++) {
            walk_on(walk, beam);
            for (int k = 0; k < K; k++) {
                within += distance_of(walk->list[k]) <= radius;
            }
        }
        gains[beam] += wt_min(within, wanted) - found;
        found = within;
    }
}

/* 0 if none is wide enough. */
static int32_t least_beam(const struct graph_search *p, const int64_t *gains)
{
    int64_t found = 0;
    for (int beam = 1; beam <= MAX_BEAM; beam++) {
        found += gains[beam];
        if (reaches_recall(p, found)) {
            return beam;
        }
    }
    return 0;
}

/* These two numbers are all that a variant learns from the right answers. */
static void choose_beams(const struct graph_search *p)
{
    int64_t gains[MAX_BEAM + 1] = {0};
    int64_t shard_gains[MAX_BEAM + 1] = {0};
#pragma omp parallel for schedule(dynamic) reduction(+ : gains, shard_gains)
    for (int64_t i = 0; i < p->queries_per_call; i++) {
        const int8_t *query = p->queries + i * DIM;
        const int32_t radius = radius_of(p, query);
        struct walk walks[SHARDS];
        walk_start(walks, whole_graph(p), query, MAX_BEAM);
        count_gains(walks, 1, radius, neighbours_each(p), gains);
        for (int shard = 0; shard < SHARDS; shard++) {
            walk_start(walks + shard, shard_graph(p, shard), query, MAX_BEAM);
        }
        count_gains(walks, SHARDS, radius, neighbours_each(p), shard_gains);
    }
    *(int32_t *)p->beam = least_beam(p, gains);
    *(int32_t *)p->shard_beam = least_beam(p, shard_gains);
}

#endif
