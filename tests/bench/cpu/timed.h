/* The functions that both warptrend and Google Benchmark time. */
#ifndef TIMED_H
#define TIMED_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

uint64_t timed_hash(const uint8_t *bytes, int64_t n);

/* n is a multiple of 32. */
float timed_dot(const float *x, const float *y, int64_t n);

void timed_saxpy(float a, const float *x, float *y, int64_t n);

#ifdef __cplusplus
}
#endif

#endif
