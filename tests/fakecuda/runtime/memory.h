/* Device memory is heap memory of the exact size, so that ASan sees an overrun. */
#ifndef FAKECUDA_MEMORY_H
#define FAKECUDA_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* What fresh memory holds: a huge float, and a large integer. */
#define GARBAGE_BYTE 0x7e

/* Device memory is poisoned except while the device works, so ASan also sees the host touch it. */
void memory_set_accessible(bool accessible);

/* What a kernel can reach through the pointers among its arguments. */
struct reach {
    size_t device_bytes;
    bool has_host_memory;
};

struct reach memory_reach(const void *arguments, size_t size);

#endif
