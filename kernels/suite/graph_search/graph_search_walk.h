/* The CPU's fast walk, which also builds the graphs and tries the beams. */
#ifndef GRAPH_SEARCH_WALK_H
#define GRAPH_SEARCH_WALK_H

#include "graph_search.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { SEEN_BITS = 12, CACHE_LINE = 64 };

struct walk {
    struct graph graph;
    const int8_t *query;
    int size;
    int64_t list[MAX_BEAM];
    int32_t seen[1 << SEEN_BITS];
};

static inline int32_t quick_distance_to(const int8_t *vectors, int64_t node, const int8_t *query)
{
#ifdef __AVX2__
    __m256i totals = _mm256_setzero_si256();
    for (int d = 0; d < DIM; d += sizeof totals) {
        const __m256i ours = _mm256_loadu_si256((const __m256i *)(query + d));
        const __m256i theirs = _mm256_loadu_si256((const __m256i *)(vectors + node * DIM + d));
        const __m256i gaps = _mm256_abs_epi8(_mm256_sub_epi8(ours, theirs));
        const __m256i pairs = _mm256_maddubs_epi16(gaps, gaps); /* 2 * 127² fits in 15 bits */
        totals = _mm256_add_epi32(totals, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    }
    __m128i total =
        _mm_add_epi32(_mm256_castsi256_si128(totals), _mm256_extracti128_si256(totals, 1));
    total = _mm_add_epi32(total, _mm_srli_si128(total, 8));
    return _mm_cvtsi128_si32(_mm_add_epi32(total, _mm_srli_si128(total, 4)));
#else
    /* Compilers multiply and add 16-bit differences in one instruction. */
    int32_t total = 0;
    for (int d = 0; d < DIM; d++) {
        const int16_t gap = (int16_t)(vectors[node * DIM + d] - query[d]);
        total += gap * gap;
    }
    return total;
#endif
}

static inline void prefetch_row(const void *row)
{
    _Static_assert(DIM == 2 * CACHE_LINE && DEGREE * sizeof(int32_t) == DIM, "a row is two lines");
    __builtin_prefetch(row);
    __builtin_prefetch((const char *)row + CACHE_LINE);
}

/* Three passes, so that cache misses overlap and no branch is a coin's toss until the last. */
static inline void walk_follow(struct walk *walk, int32_t node)
{
    const struct graph graph = walk->graph;
    int32_t unseen[DEGREE] = {0};
    int count = 0;
    for (int slot = 0; slot < DEGREE; slot++) {
        const int32_t other = link_of(&graph, node, slot);
        if (other == NO_NODE) {
            break;
        }
        int32_t *seen = &walk->seen[seen_slot(other, SEEN_BITS)];
        unseen[count] = other;
        count += *seen != other;
        *seen = other;
        prefetch_row(graph.vectors + (int64_t)other * DIM);
    }
    const int64_t worst = walk->list[walk->size - 1];
    int64_t keys[DEGREE];
    int nearer = 0;
    for (int i = 0; i < count; i++) {
        keys[nearer] = key_of(quick_distance_to(graph.vectors, unseen[i], walk->query), unseen[i]);
        nearer += keys[nearer] < worst;
    }
    for (int i = 0; i < nearer; i++) {
        prefetch_row(graph.links + (int64_t)node_of(keys[i]) * DEGREE);
        list_offer(walk->list, walk->size, keys[i]);
    }
}

static inline void walk_start(struct walk *walk, struct graph graph, const int8_t *query, int size)
{
    walk->graph = graph;
    walk->query = query;
    walk->size = size;
    list_clear(walk->list, size);
    memset(walk->seen, NO_NODE, sizeof walk->seen);
    walk_follow(walk, NO_NODE);
}

/* A wider beam first takes every step of a narrower one, so an ended walk can go on. */
static inline void walk_on(struct walk *walk, int beam)
{
    for (int32_t node; (node = list_take(walk->list, beam)) != NO_NODE;) {
        walk_follow(walk, node);
    }
}

#endif
