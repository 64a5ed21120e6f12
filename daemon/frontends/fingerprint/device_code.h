/* Digests of the GPU code in a section, without its line numbers and paths. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_DEVICE_CODE_H
#define WARPTREND_FRONTENDS_FINGERPRINT_DEVICE_CODE_H

#include "frontends/fingerprint/elf_file.h"

typedef struct {
    GChecksum *whole;
    Json *kernels;     /* by demangled name, the digest of what is that kernel's alone */
    Json *offsets;     /* by the same, how much code comes before it */
    GChecksum *common; /* of what any of them may use: constants, variables and functions */
    bool names_top;    /* so its size depends on where it was built */
} DeviceCode;

/* NULL if the section is not understood. `top` is as in digest_add_placeless. */
DeviceCode *device_code_read(const Section *section, const char *top);
void device_code_free(DeviceCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeviceCode, device_code_free)

#endif
