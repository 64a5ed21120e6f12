/* A watch on a repository of its own making, in which one commit slows a kernel down. */
#ifndef WARPTREND_GPU_NIGHT_H
#define WARPTREND_GPU_NIGHT_H

#include "report.h"

enum verdict night_names_the_commit(const struct product *product, const char *unused,
                                    GString *detail);

#endif
