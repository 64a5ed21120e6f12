/* Targets whose input is all that an agent sends during one step. */
#ifndef WARPTREND_TESTS_FUZZ_FAR_SIDE_H
#define WARPTREND_TESTS_FUZZ_FAR_SIDE_H

#include <glib.h>

/* Byte for byte. */
void fuzz_frames(GBytes *input);

/* A line for each frame, so that a mutation need not get a size right. */
void fuzz_answer(GBytes *input);

#endif
