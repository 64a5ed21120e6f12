#include "grid.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "devices.h"
#include "fiber.h"
#include "machine.h"
#include "memory.h"

#define WARP SIMULATED_WARP_SIZE
#define TIMER_READ_NS 250
/* Contexts take turns, ours first. Only a kernel that reads the timer notices. */
#define ROUND_NS 4000000
#define MAX_SHARED_VARIABLES 64

enum state { READY, AT_BARRIER, AT_EXCHANGE, EXITED };

struct thread {
    struct fiber *fiber;
    enum state state;
    uint64_t clock_ns;
    uint64_t offered;
    unsigned mask;
    uint64_t *gathered;
    unsigned answer;
};

struct simulated_position simulated_position;

static struct thread threads[MAX_BLOCK_THREADS];
static struct thread *self;

static struct running_grid {
    const struct simulated_kernel *kernel;
    void **arguments;
    const struct work_facts *launch;
    unsigned block_threads;
    uint64_t foreign_slice_ns;
    void *dynamic_shared;
    const volatile void *declared[MAX_SHARED_VARIABLES];
    size_t declared_count;
    size_t declared_bytes;
    struct grid_outcome outcome;
} grid;

static void suspend(enum state state)
{
    self->state = state;
    fiber_yield();
}

static void thread_body(void)
{
    for (;;) {
        grid.kernel->invoke(grid.arguments);
        suspend(EXITED);
    }
}

unsigned simulated_barrier(int vote)
{
    self->offered = vote != 0;
    suspend(AT_BARRIER);
    return self->answer;
}

unsigned simulated_exchange(unsigned mask, uint64_t value, uint64_t values[WARP])
{
    if (!(mask >> simulated_position.lane & 1U)) {
        fprintf(stderr, "fakecuda: a lane of %s is missing from its own mask\n", grid.kernel->name);
        simulated_fault(cudaErrorLaunchFailure);
    }
    self->offered = value;
    self->mask = mask;
    self->gathered = values;
    suspend(AT_EXCHANGE);
    return self->answer;
}

void *simulated_dynamic_shared(void)
{
    return grid.dynamic_shared;
}

int simulated_declare_shared(const volatile void *variable, size_t size)
{
    if (!self) { /* at file scope, while the library loads */
        return 0;
    }
    for (size_t i = 0; i < grid.declared_count; i++) {
        if (grid.declared[i] == variable) {
            return 0;
        }
    }

    require(grid.declared_count < MAX_SHARED_VARIABLES, "track another shared variable");
    grid.declared[grid.declared_count++] = variable;
    grid.declared_bytes += size;
    memset((void *)variable, GARBAGE_BYTE, size);
    return 0;
}

uint64_t simulated_timer(void)
{
    const uint64_t now = grid.launch->start + self->clock_ns;
    const uint64_t turn_ns = ROUND_NS - grid.foreign_slice_ns;
    self->clock_ns += TIMER_READ_NS;
    if (self->clock_ns % ROUND_NS >= turn_ns) {
        self->clock_ns += grid.foreign_slice_ns;
    }
    return now;
}

void simulated_sleep(uint64_t nanoseconds)
{
    self->clock_ns += nanoseconds;
    suspend(READY);
}

void simulated_fault(cudaError_t error)
{
    grid.outcome.error = error;
    suspend(EXITED);
}

/* Never returns: the fiber is abandoned with the context. */
static void on_illegal_access(int signal_number)
{
    (void)signal_number;
    simulated_fault(cudaErrorIllegalAddress);
}

/* Lanes that have exited, or that a partial warp lacks, are not waited for and offer garbage. */
static bool complete_exchange(unsigned index)
{
    const unsigned base = index - index % WARP;
    const unsigned mask = threads[index].mask;
    unsigned present = 0;
    uint64_t values[WARP];
    memset(values, GARBAGE_BYTE, sizeof values);

    for (unsigned lane = 0; lane < WARP && base + lane < grid.block_threads; lane++) {
        const struct thread *peer = &threads[base + lane];
        if (!(mask >> lane & 1U) || peer->state == EXITED) {
            continue;
        }
        if (peer->state != AT_EXCHANGE || peer->mask != mask) {
            return false;
        }
        present |= 1U << lane;
        values[lane] = peer->offered;
    }

    for (unsigned lane = 0; lane < WARP; lane++) {
        if (present >> lane & 1U) {
            struct thread *peer = &threads[base + lane];
            memcpy(peer->gathered, values, sizeof values);
            peer->answer = present;
            peer->state = READY;
        }
    }
    return true;
}

static void complete_barrier(void)
{
    unsigned votes = 0;
    for (unsigned i = 0; i < grid.block_threads; i++) {
        votes += threads[i].state == AT_BARRIER && threads[i].offered;
    }
    for (unsigned i = 0; i < grid.block_threads; i++) {
        if (threads[i].state == AT_BARRIER) {
            threads[i].answer = votes;
            threads[i].state = READY;
        }
    }
}

/* Releases the threads that can go on, and returns whether there are any. */
static bool release_threads(void)
{
    unsigned count[EXITED + 1] = {0};
    for (unsigned i = 0; i < grid.block_threads; i++) {
        const bool released = threads[i].state == AT_EXCHANGE && complete_exchange(i);
        count[released ? READY : threads[i].state]++;
    }

    if (count[READY]) {
        return true;
    }
    if (count[AT_EXCHANGE]) {
        fprintf(stderr, "fakecuda: %s waits for lanes that never come\n", grid.kernel->name);
        grid.outcome.error = cudaErrorLaunchFailure;
        return false;
    }
    complete_barrier();
    return count[AT_BARRIER] > 0;
}

static uint3 coordinates(uint64_t index, dim3 size)
{
    const uint64_t row = index / size.x;
    return (uint3){(unsigned)(index % size.x), (unsigned)(row % size.y), (unsigned)(row / size.y)};
}

static void run_ready_threads(bool backward)
{
    for (unsigned turn = 0; turn < grid.block_threads && !grid.outcome.error; turn++) {
        const unsigned index = backward ? grid.block_threads - 1 - turn : turn;
        self = &threads[index];
        if (self->state == READY) {
            simulated_position.thread = coordinates(index, grid.launch->block);
            simulated_position.lane = index % WARP;
            fiber_resume(self->fiber);
        }
        if (self->clock_ns > grid.outcome.longest_thread_ns) {
            grid.outcome.longest_thread_ns = self->clock_ns;
        }
    }
    self = NULL;
}

static void run_block(uint64_t index)
{
    simulated_position.block = coordinates(index, grid.launch->grid);
    memset(grid.dynamic_shared, GARBAGE_BYTE, grid.launch->dynamic_shared);
    grid.declared_count = 0;
    grid.declared_bytes = 0;
    for (unsigned i = 0; i < grid.block_threads; i++) {
        struct fiber *fiber = threads[i].fiber ? threads[i].fiber : fiber_new(thread_body);
        threads[i] = (struct thread){.fiber = fiber, .state = READY};
    }

    /* Every other block runs backward, so that a missing barrier tends to give a wrong answer. */
    do {
        run_ready_threads(index % 2 == 1);
    } while (!grid.outcome.error && release_threads());

    if (grid.declared_bytes > grid.outcome.static_shared) {
        grid.outcome.static_shared = grid.declared_bytes;
    }
}

struct grid_outcome grid_run(const struct simulated_kernel *kernel, void **arguments,
                             const struct work_facts *launch)
{
    const dim3 block = launch->block;
    const dim3 blocks = launch->grid;
    grid = (struct running_grid){
        .kernel = kernel,
        .arguments = arguments,
        .launch = launch,
        .block_threads = block.x * block.y * block.z,
        .foreign_slice_ns =
            (uint64_t)foreign_load(device_gpu((int)launch->device)) * ROUND_NS / 100,
    };
    simulated_position.block_size = (uint3){block.x, block.y, block.z};
    simulated_position.grid_size = (uint3){blocks.x, blocks.y, blocks.z};
    require(posix_memalign(&grid.dynamic_shared, 128, launch->dynamic_shared) == 0,
            "allocate shared memory");

    const struct sigaction catching = {.sa_handler = on_illegal_access, .sa_flags = SA_NODEFER};
    struct sigaction previous;
    require(sigaction(SIGSEGV, &catching, &previous) == 0, "catch illegal accesses");

    const uint64_t block_count = (uint64_t)blocks.x * blocks.y * blocks.z;
    for (uint64_t index = 0; index < block_count && !grid.outcome.error; index++) {
        run_block(index);
    }

    require(sigaction(SIGSEGV, &previous, NULL) == 0, "restore the signal handler");
    free(grid.dynamic_shared);
    return grid.outcome;
}
