/* The ceilings and the benchmarks that memory should limit, in one build, so that a run with
 * --repeat takes them in turn. */
// warptrend: sources = ../../../kernels/suite/ceilings/ceilings.c ../../../kernels/suite/sum/sum.c
// warptrend: sources = ../../../kernels/suite/filter_count/filter_count.c
// warptrend: sources = ../../../kernels/suite/l2_batch/l2_batch.c
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "warptrend.h"
