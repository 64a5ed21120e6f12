/* What each variant of a compiled benchmark runs. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_VARIANT_CODE_H
#define WARPTREND_FRONTENDS_FINGERPRINT_VARIANT_CODE_H

#include "frontends/fingerprint/code_graph.h"

/*
 * By "BENCHMARK/VARIANT", a digest of the variant, of what prepares its inputs, and of `context`.
 * A variant whose code cannot be followed is left out.
 */
Json *variant_code_digests(const CodeGraph *graph, const char *context);

#endif
