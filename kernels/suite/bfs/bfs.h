#ifndef BFS_H
#define BFS_H

#include "warptrend.h"

enum { MEAN_DEGREE = 8, UNREACHED = -1 };

/* An undirected graph, searched from vertex 0. */
struct bfs {
    int32_t n;
    const char *graph;
    const int32_t *offsets; /* v's neighbours start at neighbours[offsets[v]] */
    const int32_t *neighbours;
    int32_t *levels;
    int32_t *queue;     /* scratch */
    uint8_t *frontiers; /* scratch: this level's vector, and the next's */
    int32_t *deepest;   /* scratch: the highest level that has been given */
};

/* One row of the adjacency matrix times the frontier, where + is OR, masked by what is reached. */
WT_INLINE bool pull(const struct bfs *p, int64_t v, int32_t level)
{
    const uint8_t *frontier = p->frontiers + (int64_t)(level % 2) * p->n;
    bool is_next = false;
    if (p->levels[v] == UNREACHED) {
        for (int32_t e = p->offsets[v]; e < p->offsets[v + 1] && !is_next; e++) {
            is_next = frontier[p->neighbours[e]];
        }
    }
    p->frontiers[(int64_t)(1 - level % 2) * p->n + v] = is_next;
    if (is_next) {
        p->levels[v] = level + 1;
    }
    return is_next;
}

#endif
