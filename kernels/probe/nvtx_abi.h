/* The part of NVTX's injection ABI that the probe uses, so that it builds without the toolkit. */
#ifndef WARPTREND_PROBE_NVTX_ABI_H
#define WARPTREND_PROBE_NVTX_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { INJECTION_CALLBACKS_TABLE = 1 };
enum { INJECTION_MODULE_CORE = 1, INJECTION_MODULE_DOMAINS = 5 };

enum {
    CORE_RANGE_START_EX = 4,
    CORE_RANGE_START_A = 5,
    CORE_RANGE_START_W = 6,
    CORE_RANGE_END = 7,
    CORE_RANGE_PUSH_EX = 8,
    CORE_RANGE_PUSH_A = 9,
    CORE_RANGE_PUSH_W = 10,
    CORE_RANGE_POP = 11,
};

enum {
    DOMAIN_RANGE_START_EX = 2,
    DOMAIN_RANGE_END = 3,
    DOMAIN_RANGE_PUSH_EX = 4,
    DOMAIN_RANGE_POP = 5,
    DOMAIN_REGISTER_STRING_A = 10,
    DOMAIN_REGISTER_STRING_W = 11,
    DOMAIN_CREATE_A = 12,
    DOMAIN_CREATE_W = 13,
};

enum { MESSAGE_ASCII = 1, MESSAGE_WIDE = 2, MESSAGE_REGISTERED = 3 };

typedef void (*InjectedFunction)(void);

typedef struct {
    size_t struct_size;
    int (*get_module_table)(int module, InjectedFunction ***table, unsigned *size);
} InjectionCallbacks;

typedef struct {
    uint16_t version;
    uint16_t size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type;
    int32_t reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
} EventAttributes;

/* Each copy of NVTX in the process calls this once, from its first NVTX call. */
int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id));

#endif
