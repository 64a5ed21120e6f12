/* Activity records, in the layouts of the toolkit's own header. */
#ifndef FAKECUDA_RECORDS_H
#define FAKECUDA_RECORDS_H

#include <cupti.h>

#include "observer.h"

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

union record {
    CUpti_ActivityKind kind;
    CUpti_ActivityAPI call;
    kernel_record kernel;
    copy_record copy;
    CUpti_ActivityMemset4 fill;
};

union record call_record(const struct api_call *call, uint32_t thread);

/* Its kind is INVALID for work that leaves no record. A kernel's name is borrowed from `work`. */
union record work_record(const struct work_facts *work);

/* More than its struct, as with a newer library, so that a reader who steps by sizeof goes wrong.
 */
size_t record_size(CUpti_ActivityKind kind);

#endif
