/* Device memory is heap memory of the exact size, so that ASan sees an overrun. */
#ifndef FAKECUDA_MEMORY_H
#define FAKECUDA_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* What fresh memory holds: a huge float, and a large integer. */
#define GARBAGE_BYTE 0x7e

enum { HOST = -1, EVERY_DEVICE = -2 };

/* Poisons the device memory that is out of this reader's reach, so that ASan sees the host touch
 * it, or a kernel on a device without peer access. */
void memory_show_to(int reader);

/* What a kernel can reach through the pointers among its arguments. */
struct reach {
    size_t device_bytes;
    bool has_host_memory;
};

struct reach memory_reach(const void *arguments, size_t size);

#endif
