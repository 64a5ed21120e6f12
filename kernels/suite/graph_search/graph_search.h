#ifndef GRAPH_SEARCH_H
#define GRAPH_SEARCH_H

#include "warptrend.h"

/* Coordinates are whole numbers from 0 to 127, so every variant computes the same distances. */
enum { DIM = 128, DEGREE = 32, K = 10, SHARDS = 8, MAX_BEAM = 256 };

/* A key is a distance, a node and a last bit, which is set once the node's links were followed. */
#define NO_KEY INT64_MAX
enum { FOLLOWED = 1, NO_NODE = -1 };

struct graph_search {
    int64_t n;
    int64_t queries_per_call;
    double recall;
    int64_t batch;
    const int8_t *vectors;      /* n rows of DIM */
    const int8_t *queries;      /* queries_per_call rows of DIM */
    const int32_t *links;       /* n rows of DEGREE different nodes, padded with the node itself */
    const int32_t *shard_links; /* the same, but only between nodes that are equal modulo SHARDS */
    const int32_t *beam;        /* the least that reaches the recall over `links` */
    const int32_t *shard_beam;  /* and over `shard_links` */
    int32_t *nearest;           /* K nodes for each query, nearest first; NO_NODE past the n-th */

    int64_t *lists;     /* scratch: the K best keys of each shard, for each query of a batch */
    unsigned *finished; /* scratch: how many shards of each such query are done */
};

/* The nodes first, first + stride, and so on below end. A walk enters by the first DEGREE. */
struct graph {
    const int8_t *vectors;
    const int32_t *links;
    int64_t first;
    int64_t stride;
    int64_t end;
};

WT_INLINE struct graph whole_graph(const struct graph_search *p)
{
    const struct graph graph = {p->vectors, p->links, 0, 1, p->n};
    return graph;
}

WT_INLINE struct graph shard_graph(const struct graph_search *p, int64_t shard)
{
    const struct graph graph = {p->vectors, p->shard_links, shard, SHARDS, p->n};
    return graph;
}

/* Link `slot` of a node. NO_NODE links to the entries, of which there may be too few. */
WT_INLINE int32_t link_of(const struct graph *graph, int32_t node, int slot)
{
    if (node != NO_NODE) {
        return graph->links[(int64_t)node * DEGREE + slot];
    }
    const int64_t entry = graph->first + slot * graph->stride;
    return entry < graph->end ? (int32_t)entry : NO_NODE;
}

WT_INLINE int64_t key_of(int32_t distance, int32_t node)
{
    return (int64_t)distance << 32 | (int64_t)node << 1;
}

WT_INLINE int32_t node_of(int64_t key)
{
    return key == NO_KEY ? NO_NODE : (int32_t)((uint32_t)key >> 1);
}

WT_INLINE int32_t distance_of(int64_t key)
{
    return (int32_t)(key >> 32);
}

WT_INLINE int32_t distance_to(const int8_t *vectors, int64_t node, const int8_t *query)
{
    int32_t total = 0;
    for (int d = 0; d < DIM; d++) {
        const int32_t difference = vectors[node * DIM + d] - query[d];
        total += difference * difference;
    }
    return total;
}

/* A walk's list holds its best keys, ascending: enough for the beam and for the answer. */
WT_INLINE int list_size(int beam)
{
    return beam > K ? beam : K;
}

WT_INLINE void list_clear(int64_t *list, int size)
{
    for (int i = 0; i < size; i++) {
        list[i] = NO_KEY;
    }
}

/* Where a key belongs, or `size` if it is too far or is there already. A node that has dropped out
 * is too far for good, so a walk takes the same steps whatever it forgets having seen. */
WT_INLINE int list_place(const int64_t *list, int size, int64_t key)
{
    if (key > list[size - 1]) {
        return size;
    }
    int place = 0;
    for (int count = size; count > 1; count -= count / 2) {
        place += list[place + count / 2 - 1] < key ? count / 2 : 0;
    }
    return (list[place] | FOLLOWED) == (key | FOLLOWED) ? size : place;
}

WT_INLINE void list_offer(int64_t *list, int size, int64_t key)
{
    const int place = list_place(list, size, key);
    if (place == size) {
        return;
    }
    for (int i = size - 1; i > place; i--) {
        list[i] = list[i - 1];
    }
    list[place] = key;
}

/* Marks the nearest node of the beam whose links are still to follow. NO_NODE ends the walk. */
WT_INLINE int32_t list_take(int64_t *list, int beam)
{
    for (int i = 0; i < beam; i++) {
        if (!(list[i] & FOLLOWED)) {
            list[i] |= FOLLOWED;
            return node_of(list[i]);
        }
    }
    return NO_NODE;
}

WT_INLINE void answer(const struct graph_search *p, int64_t query, const int64_t *list)
{
    for (int k = 0; k < K; k++) {
        p->nearest[query * K + k] = node_of(list[k]);
    }
}

typedef int32_t metric(const int8_t *vectors, int64_t node, const int8_t *query);

/* The whole algorithm. Every variant takes these steps, in the whole graph or in each shard. */
WT_INLINE void search_plainly(const struct graph_search *p, int64_t query, metric *measure)
{
    const struct graph graph = whole_graph(p);
    const int beam = *p->beam;
    int64_t list[MAX_BEAM];
    list_clear(list, list_size(beam));
    int32_t node = NO_NODE;
    do {
        for (int slot = 0; slot < DEGREE; slot++) {
            const int32_t other = link_of(&graph, node, slot);
            if (other != NO_NODE) {
                const int32_t distance = measure(p->vectors, other, p->queries + query * DIM);
                list_offer(list, list_size(beam), key_of(distance, other));
            }
        }
        node = list_take(list, beam);
    } while (node != NO_NODE);
    answer(p, query, list);
}

/* The slot of a node in a table of 2^bits nodes that a walk has lately seen. */
WT_INLINE unsigned seen_slot(int32_t node, int bits)
{
    return (uint32_t)node * 2654435761U >> (32 - bits);
}

#endif
