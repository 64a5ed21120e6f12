/* Activity records, in the layouts of the toolkit's own header. */
#ifndef FAKECUDA_RECORDS_H
#define FAKECUDA_RECORDS_H

#include "layouts.h"
#include "observer.h"

union record {
    CUpti_ActivityKind kind;
    CUpti_ActivityAPI call;
    kernel_record kernel;
    copy_record copy;
    CUpti_ActivityMemcpyPtoP4 peer_copy;
    CUpti_ActivityMemset4 fill;
    CUpti_ActivityMemory3 memory;
    CUpti_ActivityDevice5 device;
    CUpti_ActivityContext context;
};

union record call_record(const struct api_call *call, uint32_t thread);

/* Its kind is INVALID for work that leaves no record. A kernel's name is borrowed from `work`. */
union record work_record(const struct work_facts *work);

/* More than its struct, as with a newer library, so that a reader who steps by sizeof goes wrong.
 */
size_t record_size(CUpti_ActivityKind kind);

#endif
