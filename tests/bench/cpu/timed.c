#include "timed.h"

/* FNV-1a. */
uint64_t timed_hash(const uint8_t *bytes, int64_t n)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (int64_t i = 0; i < n; i++) {
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    }
    return hash;
}

float timed_dot(const float *x, const float *y, int64_t n)
{
    enum { LANES = 32 };
    float lanes[LANES] = {0};
    for (int64_t i = 0; i < n; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] += x[i + lane] * y[i + lane];
        }
    }

    float total = 0;
    for (int lane = 0; lane < LANES; lane++) {
        total += lanes[lane];
    }
    return total;
}

void timed_saxpy(float a, const float *x, float *y, int64_t n)
{
    for (int64_t i = 0; i < n; i++) {
        y[i] += a * x[i];
    }
}
