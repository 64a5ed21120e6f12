/* The toolkit's header has host versions of its arithmetic, which it offers to other compilers. */
#pragma GCC system_header
#pragma push_macro("__CUDACC__")
#undef __CUDACC__
#include_next <cuda_fp16.h>
#pragma pop_macro("__CUDACC__")
