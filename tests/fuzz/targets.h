/* libFuzzer's interface. $FUZZ_TARGET names the parser, and $FUZZ_DATA a directory to use. */
#ifndef WARPTREND_FUZZ_TARGETS_H
#define WARPTREND_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
