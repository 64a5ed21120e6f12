/* The versions of the activity records that this toolkit's CUPTI writes. */
#ifndef FAKECUDA_LAYOUTS_H
#define FAKECUDA_LAYOUTS_H

#include <cupti.h>

#if CUPTI_API_VERSION >= 130100
typedef CUpti_ActivityKernel11 kernel_record;
#elif CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 kernel_record;
#else
typedef CUpti_ActivityKernel9 kernel_record;
#endif

#if CUPTI_API_VERSION >= 26
typedef CUpti_ActivityMemcpy6 copy_record;
#else
typedef CUpti_ActivityMemcpy5 copy_record;
#endif

#endif
