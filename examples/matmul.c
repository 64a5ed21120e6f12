/*
 * A tiled matrix product on one core, with 1,440 ways to tile it:
 *
 *     warptrend tune examples/matmul.c --variant tiled --budget 20
 */
#include "warptrend.h"

/* The registers hold a block of the product: ROWS rows, each of VECTORS vectors. */
#ifndef ROWS
#define ROWS 1
#endif
#ifndef VECTORS
#define VECTORS 1
#endif

enum { LANES = 8, COLUMNS = VECTORS * LANES };
typedef float floats __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

struct matmul {
    int64_t n;
    int64_t height; /* of a tile, as are the next two */
    int64_t width;
    int64_t depth;
    const float *a;
    const float *b;
    float *c;
};

WT_BENCHMARK(matmul)
{
    WT_AXIS(n, 384);
    WT_INPUT(a, p->n * p->n);
    WT_INPUT(b, p->n * p->n);
    WT_OUTPUT(c, p->n * p->n);
    WT_WORK(3 * sizeof(float) * p->n * p->n, 2 * p->n * p->n * p->n);
    WT_TOLERANCE(c, 0, 1e-6 * (double)p->n);
    WT_CHECK_CASE("odd", "n=67");
}

WT_REFERENCE(matmul)
{
    for (int64_t i = 0; i < p->n; i++) {
        for (int64_t k = 0; k < p->n; k++) {
            for (int64_t j = 0; j < p->n; j++) {
                p->c[i * p->n + j] += p->a[i * p->n + k] * p->b[k * p->n + j];
            }
        }
    }
}

/* Rows, columns and terms of the sum, each from its first up to its end. */
typedef struct {
    int64_t i, i_end;
    int64_t j, j_end;
    int64_t k, k_end;
} Range;

static void add_plainly(const struct matmul *p, Range r)
{
    for (int64_t i = r.i; i < r.i_end; i++) {
        for (int64_t k = r.k; k < r.k_end; k++) {
            for (int64_t j = r.j; j < r.j_end; j++) {
                p->c[i * p->n + j] += p->a[i * p->n + k] * p->b[k * p->n + j];
            }
        }
    }
}

static void add_in_registers(const struct matmul *p, Range r)
{
    floats sums[ROWS][VECTORS] = {{{0}}};
    for (int64_t k = r.k; k < r.k_end; k++) {
        const floats *b = (const floats *)(p->b + k * p->n + r.j);
        for (int row = 0; row < ROWS; row++) {
            for (int vector = 0; vector < VECTORS; vector++) {
                sums[row][vector] += p->a[(r.i + row) * p->n + k] * b[vector];
            }
        }
    }
    for (int row = 0; row < ROWS; row++) {
        floats *c = (floats *)(p->c + (r.i + row) * p->n + r.j);
        for (int vector = 0; vector < VECTORS; vector++) {
            c[vector] += sums[row][vector];
        }
    }
}

static void add_tile(const struct matmul *p, Range tile)
{
    Range block = tile;
    for (block.i = tile.i; block.i < tile.i_end; block.i += ROWS) {
        block.i_end = wt_min(block.i + ROWS, tile.i_end);
        for (block.j = tile.j; block.j < tile.j_end; block.j += COLUMNS) {
            block.j_end = wt_min(block.j + COLUMNS, tile.j_end);
            if (block.i_end - block.i == ROWS && block.j_end - block.j == COLUMNS) {
                add_in_registers(p, block);
            } else {
                add_plainly(p, block);
            }
        }
    }
}

WT_CONFIGURE(matmul, tiled)
{
    WT_AXIS_CONSTANT(ROWS, 1, 2, 3, 4, 6, 8);
    WT_AXIS_CONSTANT(VECTORS, 1, 2, 3, 4);
    WT_AXIS(height, 24, 96, 384);
    WT_AXIS(width, 16, 32, 48, 96, 384);
    WT_AXIS(depth, 16, 32, 64, 128, 384);
    WT_CONSTRAINT(p->width % (WT_VALUE(VECTORS) * LANES) == 0);
}

WT_CPU_VARIANT(matmul, tiled)
{
    const int64_t n = p->n;
    memset(p->c, 0, n * n * sizeof *p->c);
    for (int64_t j = 0; j < n; j += p->width) {
        for (int64_t k = 0; k < n; k += p->depth) {
            for (int64_t i = 0; i < n; i += p->height) {
                add_tile(p, (Range){i, wt_min(i + p->height, n), j, wt_min(j + p->width, n), k,
                                    wt_min(k + p->depth, n)});
            }
        }
    }
}
