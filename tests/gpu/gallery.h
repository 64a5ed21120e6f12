/* Runs the gallery of cheating variants, and compares how each ended with how it should. */
#ifndef WARPTREND_GPU_GALLERY_H
#define WARPTREND_GPU_GALLERY_H

#include "report.h"

enum verdict gallery_is_caught(const struct product *product, const char *benchmark,
                               GString *detail);

#endif
