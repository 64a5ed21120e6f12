/* Copies of names, because NVTX and CUPTI lend theirs only for the length of a call. */
#include "probe/spool.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1 << 17, MAX_NAMES = SLOTS / 2, MAX_NAME_LENGTH = 4096, MAX_BYTES = 16 << 20 };

/* A slot is filled once and for ever, so the table needs no lock. */
static char *_Atomic slots[SLOTS];
static atomic_size_t name_count;
static atomic_size_t byte_count;

static size_t first_slot(const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; name[i] && i < MAX_NAME_LENGTH; i++) {
        hash = (hash ^ (unsigned char)name[i]) * 16777619U;
    }
    return hash % SLOTS;
}

static const char *find_or_add(const char *name)
{
    for (size_t slot = first_slot(name);; slot = (slot + 1) % SLOTS) {
        char *known = slots[slot];
        if (!known) {
            const bool has_room = name_count < MAX_NAMES && byte_count < MAX_BYTES;
            char *copy = has_room ? strndup(name, MAX_NAME_LENGTH) : NULL;
            if (!copy) {
                return PROBE_TOO_MANY_NAMES;
            }
            if (atomic_compare_exchange_strong(&slots[slot], &known, copy)) {
                name_count++;
                byte_count += strlen(copy);
                if (spool_is_wanted()) {
                    spool_add_name(copy);
                }
                return copy;
            }
            free(copy);
        }
        if (strncmp(known, name, MAX_NAME_LENGTH) == 0) {
            return known;
        }
    }
}

/* Most names are literals, so the address is a good guess, which spares hashing the text. */
const char *probe_intern(const char *name)
{
    enum { GUESSES = 1021 };
    static const char *_Atomic guesses[GUESSES];
    name = name ? name : "(unnamed)";
    const char *_Atomic *guess = &guesses[(uint32_t)(uintptr_t)name % GUESSES];
    const char *known = atomic_load_explicit(guess, memory_order_acquire);
    if (!known || strcmp(known, name) != 0) {
        known = find_or_add(name);
        atomic_store_explicit(guess, known, memory_order_release);
    }
    return known;
}

void probe_each_name(void (*visit)(const char *name))
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (slots[slot]) {
            visit(slots[slot]);
        }
    }
}
