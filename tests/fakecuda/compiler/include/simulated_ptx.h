/*
 * The instructions of tensor cores and asynchronous copies, after the PTX ISA. A `uint32_t`
 * address is in dynamic shared memory.
 *
 * Asynchronous work happens as late as it may: when a thread waits for it. Until then its
 * destination holds garbage, so a missing wait or a stage reused too soon gives a wrong answer.
 */
#ifndef FAKECUDA_SIMULATED_PTX_H
#define FAKECUDA_SIMULATED_PTX_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum simulated_type { SIMULATED_tf32, SIMULATED_f16, SIMULATED_bf16, SIMULATED_e4m3 };

/* One lane's registers for an mma of 16 rows and 8 columns. `sums` is C before and D after. */
struct simulated_mma {
    uint32_t a[4];
    uint32_t b[2];
    float sums[4];
};

void simulated_mma(enum simulated_type type, struct simulated_mma *own);
void simulated_load_matrices(uint32_t address, uint32_t words[4]);

/* A wgmma with both operands in shared memory. Its `count` sums must be an array. */
void simulated_wgmma(enum simulated_type type, float *sums, int count, uint64_t a, uint64_t b);
void simulated_wgmma_fence(void);
void simulated_wgmma_commit(void);
void simulated_wgmma_wait(unsigned pending);

uint32_t simulated_shared_address(const void *pointer);

/* cp.async of 16 bytes, of which `read` come from the source and the rest are zeros. */
void simulated_copy(uint32_t to, const void *from, unsigned read);
void simulated_copy_commit(void);
void simulated_copy_wait(unsigned pending);

void simulated_copy_box(uint32_t to, const void *map, int x, int y, uint32_t barrier);
void simulated_barrier_init(uint32_t barrier, int count);
void simulated_barrier_arrive(uint32_t barrier, int expected_bytes);
bool simulated_barrier_try(uint32_t barrier, unsigned parity);

#ifdef __cplusplus
}
#endif

#endif
