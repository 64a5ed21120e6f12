/* The toolkit's header has host versions of its arithmetic, which it offers to other compilers. */
#pragma GCC system_header
#undef __CUDACC__
#include_next <cuda_fp16.h>
#define __CUDACC__ 1
