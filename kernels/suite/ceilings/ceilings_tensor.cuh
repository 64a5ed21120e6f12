#ifndef CEILINGS_TENSOR_CUH
#define CEILINGS_TENSOR_CUH

#include "tensor_cores.cuh"

// A and B each repeat one patch of this many rows, which is as deep as one product.
constexpr int PATCH = 32;
constexpr int PATCH_WORDS = MMA_BYTES / 4;

struct ceilings_tensor {
    const char *limit;
    int64_t n;
    int64_t side;     // of C
    int64_t depth;    // of A and B, in elements
    tensor_type type; // of those elements
    int size;         // of one, in bytes
    uint32_t one;     // its bits for 1.0
    const uint8_t *a; // a patch of zeros and ones, in rows of MMA_BYTES of which some are spare
    const uint8_t *b;
    float *c;
    uint32_t *whole_a; // for a library, which must be given the matrices in full
    uint32_t *whole_b;
    char *workspace;
};

// A word of a patch's row, as the tensor cores want it.
static __device__ uint32_t patch_word(const ceilings_tensor &p, const uint8_t *patch, int row,
                                      int word)
{
    const int per_word = 4 / p.size;
    uint32_t bits = 0;
    for (int i = 0; i < per_word; i++) {
        bits |= patch[row * MMA_BYTES + word * per_word + i] * p.one << 8 * p.size * i;
    }
    return bits;
}

#endif
