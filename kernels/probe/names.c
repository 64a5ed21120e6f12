/* Copies of names, because NVTX and CUPTI lend theirs only for the length of a call. */
#include "probe/probe.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 14, MAX_NAMES = SLOTS / 2, MAX_NAME_LENGTH = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *slots[SLOTS];
static size_t name_count;

static size_t first_slot(const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; name[i] && i < MAX_NAME_LENGTH; i++) {
        hash = (hash ^ (unsigned char)name[i]) * 16777619U;
    }
    return hash % SLOTS;
}

const char *probe_intern(const char *name)
{
    if (!name) {
        name = "(unnamed)";
    }
    size_t slot = first_slot(name);
    pthread_mutex_lock(&lock);
    while (slots[slot] && strncmp(slots[slot], name, MAX_NAME_LENGTH) != 0) {
        slot = (slot + 1) % SLOTS;
    }
    if (!slots[slot] && name_count < MAX_NAMES) {
        slots[slot] = strndup(name, MAX_NAME_LENGTH);
        name_count++;
    }
    const char *copy = slots[slot] ? slots[slot] : "(too many names)";
    pthread_mutex_unlock(&lock);
    return copy;
}
