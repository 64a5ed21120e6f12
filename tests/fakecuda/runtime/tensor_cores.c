/* mma, ldmatrix and wgmma, with the layouts that the PTX ISA gives them. */
#include <math.h>
#include <string.h>

#include "async_copies.h"
#include "devices.h"
#include "machine.h"
#include "simulated_kernel.h"
#include "simulated_ptx.h"

#define WARP SIMULATED_WARP_SIZE
#define ROW_WORDS 8 /* every shape here is 32 bytes deep */
#define MAX_DEPTH 32
#define MAX_PRODUCTS 16

static const int element_bits[] = {
    [SIMULATED_tf32] = 32, [SIMULATED_f16] = 16, [SIMULATED_bf16] = 16, [SIMULATED_e4m3] = 8};

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Moves the fields to a float's, and then corrects the exponent's bias. */
static float small_float(uint32_t bits, int exponent_bits, int fraction_bits)
{
    const int sign_at = exponent_bits + fraction_bits;
    const uint32_t size = (bits & ((1U << sign_at) - 1)) << (23 - fraction_bits);
    return from_bits(bits >> sign_at << 31 | size) *
           from_bits((255U - (1U << (exponent_bits - 1))) << 23);
}

/* The element in the low bits. */
static float read_element(enum simulated_type type, uint32_t bits)
{
    switch (type) {
    case SIMULATED_tf32:
        return from_bits(bits & 0xffffe000);
    case SIMULATED_bf16:
        return from_bits(bits << 16);
    case SIMULATED_f16:
        return (bits & 0x7c00) == 0x7c00 ? NAN : small_float(bits, 5, 10);
    default:
        return (bits & 0x7f) == 0x7f ? NAN : small_float(bits, 4, 3);
    }
}

/* A row of A or a column of B. */
struct line {
    float values[MAX_DEPTH];
};

static void read_line(enum simulated_type type, const uint32_t words[ROW_WORDS], struct line *line)
{
    const int bits = element_bits[type];
    for (int k = 0; k * bits < 32 * ROW_WORDS; k++) {
        line->values[k] = read_element(type, words[k * bits / 32] >> k * bits % 32);
    }
}

/*
 * Adds to one lane's four sums of a 16 by 8 tile: columns 2t and 2t + 1 of row g, and then of row
 * g + 8, where g is lane / 4 and t is lane % 4. Like the hardware, it truncates.
 */
static void add_products(enum simulated_type type, const struct line *rows,
                         const struct line *columns, unsigned lane, float *sums)
{
    const int depth = 32 * ROW_WORDS / element_bits[type];
    for (unsigned i = 0; i < 4; i++) {
        const float *row = rows[lane / 4 + i / 2 * 8].values;
        const float *column = columns[lane % 4 * 2 + i % 2].values;
        double sum = sums[i];
        for (int k = 0; k < depth; k++) {
            sum += row[k] * column[k];
        }
        const float nearest = (float)sum;
        sums[i] = fabsf(nearest) > fabs(sum) ? nextafterf(nearest, 0) : nearest;
    }
}

struct offer {
    void *operands;
    bool is_served;
};

/* Gathers each lane's operands. The first lane to go on gets them, and does the work for all. */
static bool serves_warp(void *operands, void *lanes[WARP])
{
    struct offer own = {.operands = operands};
    uint64_t offers[WARP];
    demand(simulated_exchange(~0U, (uintptr_t)&own, offers) == ~0U,
           "an aligned instruction lacks a lane");
    if (own.is_served) {
        return false;
    }
    for (int lane = 0; lane < WARP; lane++) {
        struct offer *offer;
        memcpy((void *)&offer, &offers[lane], sizeof offers[lane]);
        offer->is_served = true;
        lanes[lane] = offer->operands;
    }
    return true;
}

/* ---- mma */

/* Word t of row g is in a0, and of row g + 8 in a1. Words t + 4 are in a2 and a3. B has no second
 * group of columns, and so only b0 and b1. */
void simulated_mma(enum simulated_type type, struct simulated_mma *own)
{
    static struct line lines[16 + 8];
    void *lanes[WARP];
    if (!serves_warp(own, lanes)) {
        return;
    }
    for (int line = 0; line < 16 + 8; line++) {
        uint32_t words[ROW_WORDS];
        for (int word = 0; word < ROW_WORDS; word++) {
            const struct simulated_mma *holder = lanes[line % 8 * 4 + word % 4];
            words[word] = line < 16 ? holder->a[word / 4 * 2 + line / 8] : holder->b[word / 4];
        }
        read_line(type, words, &lines[line]);
    }
    for (unsigned lane = 0; lane < WARP; lane++) {
        add_products(type, lines, lines + 16, lane, ((struct simulated_mma *)lanes[lane])->sums);
    }
}

/* ---- ldmatrix */

struct matrix_load {
    uint32_t address;
    uint32_t words[4];
};

/* Lane 8m + r names row r of matrix m, whose four words go to lanes 4r to 4r + 3. */
static void load_matrix(void *lanes[WARP], int matrix)
{
    unsigned banks = 0;
    for (int row = 0; row < 8; row++) {
        const uint32_t address = ((struct matrix_load *)lanes[8 * matrix + row])->address;
        const uint32_t *words = shared_at(address, 16);
        for (int word = 0; word < 4; word++) {
            ((struct matrix_load *)lanes[4 * row + word])->words[matrix] = words[word];
        }
        banks |= 1U << address / 16 % 8;
    }
    if (banks != 0xff) {
        log_event("bank-conflict");
    }
}

void simulated_load_matrices(uint32_t address, uint32_t words[4])
{
    struct matrix_load own = {.address = address};
    void *lanes[WARP];
    if (serves_warp(&own, lanes)) {
        for (int matrix = 0; matrix < 4; matrix++) {
            load_matrix(lanes, matrix);
        }
    }
    memcpy(words, own.words, sizeof own.words);
}

/* ---- wgmma. Each warp of four has 16 rows, in which every 8 columns lie as in mma. */

static struct warp_products {
    bool is_fenced;
    unsigned committed; /* groups */
    unsigned started;
    unsigned finished;
    struct product {
        unsigned group;
        enum simulated_type type;
        int count;
        uint64_t a;
        uint64_t b;
        void *sums[WARP];
    } ring[MAX_PRODUCTS];
} warp_products[MAX_BLOCK_THREADS / WARP];

/* The warp's, for the one lane that is to act on them. */
static struct warp_products *products_to_serve(void *operands, void *lanes[WARP])
{
    return serves_warp(operands, lanes) ? &warp_products[thread_in_block() / WARP] : NULL;
}

/* Bits 0 to 13 of a descriptor are its start, and 32 to 45 the step from one group of eight rows to
 * the next, both in 16 bytes. Bits 49 to 51 would shift the swizzle, which 62 and 63 name. */
static void read_shared_line(enum simulated_type type, uint64_t descriptor, unsigned row,
                             struct line *line)
{
    demand(descriptor >> 46 == 1 << 16, "only the plain 128-byte swizzle is simulated");
    const uint32_t start = (descriptor & 0x3fff) * 16;
    demand(start % 1024 <= 128 - 32, "a matrix does not start in the first row of its swizzle");
    const uint32_t step = (descriptor >> 32 & 0x3fff) * 16;
    const uint32_t address = start + row / 8 * step + row % 8 * 128;
    uint32_t words[ROW_WORDS];
    memcpy(words, shared_at(swizzled(address), 16), 16);
    memcpy(words + 4, shared_at(swizzled(address + 16), 16), 16);
    read_line(type, words, line);
}

static void finish_product(const struct product *product)
{
    static struct line rows[16];
    static struct line columns[8];
    for (unsigned i = 0; i < 16; i++) {
        read_shared_line(product->type, product->a, thread_in_block() / WARP % 4 * 16 + i,
                         &rows[i]);
    }
    for (int first = 0; first < product->count; first += 4) {
        for (int i = 0; i < 8; i++) {
            read_shared_line(product->type, product->b, 2 * first + i, &columns[i]);
        }
        for (unsigned lane = 0; lane < WARP; lane++) {
            add_products(product->type, rows, columns, lane, (float *)product->sums[lane] + first);
        }
    }
}

void simulated_wgmma(enum simulated_type type, float *sums, int count, uint64_t a, uint64_t b)
{
    struct product product = {.type = type, .count = count, .a = a, .b = b};
    struct warp_products *own = products_to_serve(sums, product.sums);
    if (own) {
        demand(own->is_fenced, "wgmma needs a fence after its sums were last used");
        demand(own->started - own->finished < MAX_PRODUCTS, "too many products are under way");
        product.group = own->committed;
        own->ring[own->started++ % MAX_PRODUCTS] = product;
    }
}

void simulated_wgmma_fence(void)
{
    warp_products[thread_in_block() / WARP].is_fenced = true;
}

void simulated_wgmma_commit(void)
{
    void *lanes[WARP];
    struct warp_products *own = products_to_serve(NULL, lanes);
    if (own) {
        own->committed++;
    }
}

void simulated_wgmma_wait(unsigned pending)
{
    void *lanes[WARP];
    struct warp_products *own = products_to_serve(NULL, lanes);
    if (!own) {
        return;
    }
    for (; own->finished < own->started; own->finished++) {
        const struct product *product = &own->ring[own->finished % MAX_PRODUCTS];
        if (product->group + pending >= own->committed) {
            return;
        }
        finish_product(product);
    }
    own->is_fenced = false;
}
