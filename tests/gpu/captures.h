/* Has the product keep CUPTI's records and NVML's readings during a check. */
#ifndef WARPTREND_GPU_CAPTURES_H
#define WARPTREND_GPU_CAPTURES_H

/* In PARENT/NAME, which is emptied first. Does nothing if `parent` is NULL. */
void captures_begin(const char *parent, const char *name);

/* The highest share of the GPU that the harness's sentry has seen others take, or NaN. */
double captures_foreign_share(void);

/* Keeps the largest few files of each kind. */
void captures_end(void);

#endif
