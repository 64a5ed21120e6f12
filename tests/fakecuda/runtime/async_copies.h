/* Shared memory as PTX addresses it, and the copies that fill it in the background. */
#ifndef FAKECUDA_ASYNC_COPIES_H
#define FAKECUDA_ASYNC_COPIES_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/* Ends the kernel, where the hardware's behaviour would be undefined. */
void demand(bool condition, const char *rule);

/* The running thread's index in its block. */
unsigned thread_in_block(void);

void *shared_at(uint32_t address, uint32_t alignment);

/* The 128-byte swizzle: bits 7 to 9 of an address flip its bits 4 to 6. */
uint32_t swizzled(uint32_t address);

/* cuTensorMapEncodeTiled, for matrices of bytes with that swizzle. */
__typeof__(cuTensorMapEncodeTiled) encode_tensor_map;

#endif
