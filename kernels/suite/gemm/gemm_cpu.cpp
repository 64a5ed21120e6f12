// The loops of gemm's CPU variants, as templates over the type of A and B.
#include "gemm.h"

namespace
{

// A block of C is ROWS by VECTORS registers, which leaves a few for a row of B and a factor of A.
#if defined(__AVX512F__)
constexpr int VECTOR_BYTES = 64;
constexpr int VECTORS = 4;
#elif defined(__AVX__)
constexpr int VECTOR_BYTES = 32;
constexpr int VECTORS = 2;
#elif defined(__aarch64__)
constexpr int VECTOR_BYTES = 16;
constexpr int VECTORS = 4;
#else
constexpr int VECTOR_BYTES = 16;
constexpr int VECTORS = 2;
#endif
constexpr int64_t ROWS = 6;
constexpr int64_t PANEL_BYTES = int64_t{VECTORS} * VECTOR_BYTES;

// A slice of ROWS rows of A stays in L1. A slice of TILE_PANELS panels of B stays in L2, and
// serves TILE_ROWS rows.
constexpr int64_t SLICE = 256;
constexpr int64_t TILE_PANELS = 8;
constexpr int64_t TILE_ROWS = 16 * ROWS;

int64_t pieces(int64_t total, int64_t piece)
{
    return (total + piece - 1) / piece;
}

template <typename T> struct vectors_of {
    typedef T vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));
};

// With several sums at once, the loop waits for its loads and not for its additions.
template <typename T> T dot(const T *a, const T *b, int64_t depth)
{
    using vector = typename vectors_of<T>::vector;
    constexpr int64_t LANES = VECTOR_BYTES / sizeof(T);
    vector sums[4] = {};
    int64_t k = 0;
    for (; k + 4 * LANES <= depth; k += 4 * LANES) {
        for (int i = 0; i < 4; i++) {
            sums[i] += reinterpret_cast<const vector *>(a + k)[i] *
                       reinterpret_cast<const vector *>(b + k)[i];
        }
    }
    const vector lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    T total = 0;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < LANES; i++) {
        total += lanes[i];
    }
    for (; k < depth; k++) {
        total += a[k] * b[k];
    }
    return total;
}

template <typename T> void by_dot_products(const gemm *p, int64_t tile)
{
    for (int64_t first = 0; first < p->columns; first += tile) {
        for (int64_t i = 0; i < p->rows; i++) {
            const T *a = static_cast<const T *>(p->a) + i * p->stride;
            for (int64_t j = first; j < wt_min(first + tile, p->columns); j++) {
                const T *b = static_cast<const T *>(p->b) + j * p->stride;
                static_cast<T *>(p->c)[i * p->columns + j] = dot(a, b, p->depth);
            }
        }
    }
}

// The part of a product that sees only packed values, in the type that sums them.
template <typename Sum> struct block {
    using vector = typename vectors_of<Sum>::vector;
    static constexpr int64_t COLUMNS = PANEL_BYTES / sizeof(Sum);

    // The micro-kernel. It is kept out of line, so that nothing else competes for its registers.
    __attribute__((noinline)) static void multiply(const Sum (&a)[ROWS][SLICE], const Sum *panel,
                                                   int64_t depth, bool adds, Sum *c, int64_t stride)
    {
        vector sums[ROWS * VECTORS] = {};
        const auto *b = reinterpret_cast<const vector *>(panel);
        for (int64_t k = 0; k < depth; k++, b += VECTORS) {
#pragma GCC unroll 24
            for (int i = 0; i < ROWS * VECTORS; i++) {
                sums[i] += a[i / VECTORS][k] * b[i % VECTORS];
            }
        }
#pragma GCC unroll 24
        for (int i = 0; i < ROWS * VECTORS; i++) {
            vector *to = reinterpret_cast<vector *>(c + i / VECTORS * stride) + i % VECTORS;
            *to = adds ? *to + sums[i] : sums[i];
        }
    }

    // At the edges of C, where only `rows` by `columns` of the block exist.
    static void multiply_part(const Sum (&a)[ROWS][SLICE], const Sum *panel, int64_t depth,
                              bool adds, Sum *c, int64_t stride, int64_t rows, int64_t columns)
    {
        Sum whole[ROWS][COLUMNS];
        multiply(a, panel, depth, false, whole[0], COLUMNS);
        for (int64_t i = 0; i < rows; i++) {
            for (int64_t j = 0; j < columns; j++) {
                c[i * stride + j] = whole[i][j] + (adds ? c[i * stride + j] : 0);
            }
        }
    }
};

template <typename T> struct by_panels {
    using Sum = sum_of<T>;
    static constexpr int64_t COLUMNS = block<Sum>::COLUMNS;
    static constexpr int64_t TILE_COLUMNS = TILE_PANELS * COLUMNS;

    const gemm *p;

    // A panel is COLUMNS rows of B, transposed: the micro-kernel reads it from start to end.
    Sum *panel(int64_t column, int64_t k) const
    {
        return reinterpret_cast<Sum *>(p->packed) + column * p->depth + k * COLUMNS;
    }

    // Rows past the edge repeat the last one. Their sums are never stored.
    const T *row_of(const void *matrix, int64_t row, int64_t rows) const
    {
        return static_cast<const T *>(matrix) + wt_min(row, rows - 1) * p->stride;
    }

    void pack_panel(int64_t column) const
    {
        constexpr int64_t TOGETHER = 4; // rows, so that one store takes a value from each
        for (int64_t first = 0; first < p->depth; first += SLICE / 4) {
            const int64_t depth = wt_min(SLICE / 4, p->depth - first);
            for (int64_t j = 0; j < COLUMNS; j += TOGETHER) {
                const T *rows[TOGETHER];
                for (int64_t i = 0; i < TOGETHER; i++) {
                    rows[i] = row_of(p->b, column + j + i, p->columns) + first;
                }
                Sum *__restrict to = panel(column, first) + j;
                for (int64_t k = 0; k < depth; k++) {
                    for (int64_t i = 0; i < TOGETHER; i++) {
                        to[k * COLUMNS + i] = widen(rows[i][k]);
                    }
                }
            }
        }
    }

    // One slice of ROWS rows of A, times the panels of a tile.
    void multiply_strip(int64_t row, int64_t left, int64_t first) const
    {
        const int64_t depth = wt_min(SLICE, p->depth - first);
        alignas(VECTOR_BYTES) Sum a[ROWS][SLICE];
        for (int64_t i = 0; i < ROWS; i++) {
            const T *from = row_of(p->a, row + i, p->rows) + first;
            for (int64_t k = 0; k < depth; k++) {
                a[i][k] = widen(from[k]);
            }
        }
        const int64_t rows = wt_min(ROWS, p->rows - row);
        for (int64_t j = left; j < wt_min(left + TILE_COLUMNS, p->columns); j += COLUMNS) {
            const int64_t columns = wt_min(COLUMNS, p->columns - j);
            Sum *c = static_cast<Sum *>(p->c) + row * p->columns + j;
            if (rows == ROWS && columns == COLUMNS) {
                block<Sum>::multiply(a, panel(j, first), depth, first > 0, c, p->columns);
            } else {
                block<Sum>::multiply_part(a, panel(j, first), depth, first > 0, c, p->columns, rows,
                                          columns);
            }
        }
    }

    void multiply_tile(int64_t top, int64_t left) const
    {
        for (int64_t first = 0; first < p->depth; first += SLICE) {
            for (int64_t row = top; row < wt_min(top + TILE_ROWS, p->rows); row += ROWS) {
                multiply_strip(row, left, first);
            }
        }
    }

    void multiply([[maybe_unused]] bool has_threads) const
    {
        const int64_t down = pieces(p->rows, TILE_ROWS);
        const int64_t tiles = down * pieces(p->columns, TILE_COLUMNS);
#pragma omp parallel if (has_threads)
        {
#pragma omp for schedule(dynamic)
            for (int64_t column = 0; column < p->columns; column += COLUMNS) {
                pack_panel(column);
            }
#pragma omp for schedule(dynamic) nowait
            for (int64_t tile = 0; tile < tiles; tile++) {
                multiply_tile(tile % down * TILE_ROWS, tile / down * TILE_COLUMNS);
            }
        }
    }
};

} // namespace

void gemm_by_dot_products(const gemm *p, int64_t tile)
{
    if (p->format == GEMM_FP64) {
        by_dot_products<double>(p, tile);
    } else {
        by_dot_products<float>(p, tile);
    }
}

int64_t gemm_packed_bytes(const gemm *p)
{
    const int64_t columns = p->format == GEMM_FP64 ? block<double>::COLUMNS : block<float>::COLUMNS;
    return pieces(p->columns, columns) * p->depth * PANEL_BYTES;
}

void gemm_by_panels(const gemm *p, bool has_threads)
{
    with_element_type(p, [=](auto type) { by_panels<decltype(type)>{p}.multiply(has_threads); });
}
