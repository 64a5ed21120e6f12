/* The simulated machine that the stand-ins share: its GPUs, their tenants and their faults. */
#ifndef FAKECUDA_MACHINE_H
#define FAKECUDA_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first two cards are always there, and the setting "more-cards" adds others. With the setting
 * "mig" the second card is split, and its instances are the GPUs 4 and 5. */
#define USUAL_CARDS 2
#define CARD_COUNT 4
#define SPLIT_CARD 1
#define GPU_COUNT 6
#define GPU_NAME "Simulated GPU"
#define GPU_CLOCK_MHZ 1000
#define GPU_MEMORY_MHZ 2000

const char *gpu_uuid(int gpu);
int gpu_card(int gpu);
bool gpu_exists(int gpu);
int present_cards(void);

/* The number in the file $FAKECUDA_DIR/NAME, else in the variable FAKECUDA_NAME, else 0. */
long setting(const char *name);

/* Whether the GPU's bit is in the setting "spared", which keeps some other settings from it. */
bool is_spared(int gpu);
long gpu_setting(int gpu, const char *name);

/* Whether a fault strikes now. A setting of N strikes N times over all processes, and -1 always. */
bool fault_strikes(const char *name);

/* Appends the process id and a line to $FAKECUDA_DIR/log. */
void log_event(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes this process a tenant of the GPU until it ends. */
void join_tenants(int gpu);

/* Stores up to `capacity` process ids, and returns how many it stored. */
size_t list_tenants(int gpu, unsigned *pids, size_t capacity);

/* A process shows load from its first kernel on. */
void mark_working(void);
bool is_working(unsigned pid);

/* Whether a process has made a context on the GPU within so many milliseconds. */
bool was_joined_within(int gpu, long milliseconds);

/* Percent of the GPU's time that the simulated strangers take by time slices. */
long foreign_load(int gpu);

uint64_t realtime_ns(void);

/* For failures of the stand-ins themselves, which must not pass for simulated ones. */
_Noreturn void give_up(const char *what);

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        give_up(what);
    }
}

void *allocate_zeroed(size_t size);

#endif
