/* What each variant of a compiled benchmark runs. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_VARIANT_CODE_H
#define WARPTREND_FRONTENDS_FINGERPRINT_VARIANT_CODE_H

#include "frontends/fingerprint/code_graph.h"

/*
 * By "BENCHMARK/VARIANT", two digests. "code" is of the variant, of what prepares its inputs, and
 * of `context`. "place" is of where its functions, variables and kernels lie in `linked`. A variant
 * whose code cannot be followed is left out.
 */
Json *variant_code_describe(const CodeGraph *graph, const ElfFile *linked, const char *context);

#endif
