#include "async_copies.h"

#include <stdio.h>
#include <string.h>

#include "devices.h"
#include "memory.h"
#include "simulated_kernel.h"
#include "simulated_ptx.h"

/* As little alignment as a kernel may count on. */
#define FIRST_SHARED_ADDRESS 128
#define CHUNK 16
#define SWIZZLE_ROW 128
#define MAX_COPIES 64
#define MAX_BOX_ROWS 256

void demand(bool condition, const char *rule)
{
    if (!condition) {
        fprintf(stderr, "fakecuda: %s\n", rule);
        simulated_fault(cudaErrorIllegalInstruction);
    }
}

unsigned thread_in_block(void)
{
    const uint3 at = simulated_position.thread;
    const uint3 size = simulated_position.block_size;
    return (at.z * size.y + at.y) * size.x + at.x;
}

uint32_t simulated_shared_address(const void *pointer)
{
    const uintptr_t offset = (uintptr_t)pointer - (uintptr_t)simulated_dynamic_shared();
    demand(offset <= MAX_SHARED_BYTES, "only dynamic shared memory has addresses here");
    return FIRST_SHARED_ADDRESS + (uint32_t)offset;
}

void *shared_at(uint32_t address, uint32_t alignment)
{
    demand(address % alignment == 0, "an address in shared memory is misaligned");
    return (char *)simulated_dynamic_shared() + (address - FIRST_SHARED_ADDRESS);
}

uint32_t swizzled(uint32_t address)
{
    return address ^ (address >> 7 & 7) << 4;
}

/* ---- cp.async */

static struct thread_copies {
    unsigned committed; /* groups */
    unsigned started;
    unsigned landed;
    struct copy {
        unsigned group;
        uint32_t to;
        char bytes[CHUNK];
    } ring[MAX_COPIES];
} thread_copies[MAX_BLOCK_THREADS];

void simulated_copy(uint32_t to, const void *from, unsigned read)
{
    struct thread_copies *own = &thread_copies[thread_in_block()];
    demand(read <= CHUNK && (uintptr_t)from % CHUNK == 0, "cp.async has a bad source");
    demand(own->started - own->landed < MAX_COPIES, "a thread has too many copies under way");
    for (unsigned i = own->landed; i < own->started; i++) {
        struct copy *earlier = &own->ring[i % MAX_COPIES];
        if (earlier->to == to) { /* either may land first */
            memset(earlier->bytes, GARBAGE_BYTE, CHUNK);
        }
    }
    struct copy *copy = &own->ring[own->started++ % MAX_COPIES];
    *copy = (struct copy){.group = own->committed, .to = to};
    memcpy(copy->bytes, from, read);
    memset(shared_at(to, CHUNK), GARBAGE_BYTE, CHUNK);
}

void simulated_copy_commit(void)
{
    thread_copies[thread_in_block()].committed++;
}

void simulated_copy_wait(unsigned pending)
{
    struct thread_copies *own = &thread_copies[thread_in_block()];
    for (; own->landed < own->started; own->landed++) {
        const struct copy *copy = &own->ring[own->landed % MAX_COPIES];
        if (copy->group + pending >= own->committed) {
            break;
        }
        memcpy(shared_at(copy->to, CHUNK), copy->bytes, CHUNK);
    }
}

/* ---- Tensor maps */

struct tensor_map {
    const char *start;
    int64_t width;
    int64_t height;
    int64_t stride;
    int box_rows;
};

CUresult encode_tensor_map(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *start,
                           const cuuint64_t *extents, const cuuint64_t *strides,
                           const cuuint32_t *box, const cuuint32_t *steps,
                           CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                           CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    (void)promotion;
    if (type != CU_TENSOR_MAP_DATA_TYPE_UINT8 || rank != 2 || box[0] != SWIZZLE_ROW ||
        steps[1] != 1 || interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
        swizzle != CU_TENSOR_MAP_SWIZZLE_128B || fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    const bool is_aligned =
        (uintptr_t)map % 64 == 0 && (uintptr_t)start % CHUNK == 0 && strides[0] % CHUNK == 0;
    if (!is_aligned || extents[0] == 0 || extents[1] == 0 || strides[0] < extents[0] ||
        box[1] == 0 || box[1] > MAX_BOX_ROWS) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    const struct tensor_map own = {start, (int64_t)extents[0], (int64_t)extents[1],
                                   (int64_t)strides[0], (int)box[1]};
    memcpy(map, &own, sizeof own);
    return CUDA_SUCCESS;
}

/* ---- mbarrier, and the copies of boxes that report to one */

struct barrier {
    int16_t count;
    int16_t awaited; /* arrivals */
    signed bytes : 31;
    unsigned parity : 1; /* of the phase under way */
};

static struct box {
    uint32_t barrier; /* 0 in a free slot */
    uint32_t to;
    struct tensor_map map;
    int x;
    int y;
} boxes[MAX_COPIES];

static struct barrier *barrier_at(uint32_t address)
{
    return shared_at(address, sizeof(uint64_t));
}

static void end_phase_if_complete(struct barrier *barrier)
{
    if (barrier->awaited == 0 && barrier->bytes == 0) {
        barrier->awaited = barrier->count;
        barrier->parity ^= 1;
    }
}

void simulated_barrier_init(uint32_t barrier, int count)
{
    *barrier_at(barrier) = (struct barrier){.count = (int16_t)count, .awaited = (int16_t)count};
}

void simulated_barrier_arrive(uint32_t barrier, int expected_bytes)
{
    struct barrier *state = barrier_at(barrier);
    demand(state->awaited > 0, "a barrier has too many arrivals");
    state->bytes += expected_bytes;
    state->awaited--;
    end_phase_if_complete(state);
    simulated_sleep(0); /* whoever waits for it acts at once */
}

void simulated_copy_box(uint32_t to, const void *map, int x, int y, uint32_t barrier)
{
    struct box *box = boxes;
    while (box->barrier) {
        demand(++box < boxes + MAX_COPIES, "too many boxes are under way");
    }
    *box = (struct box){.barrier = barrier, .to = to, .x = x, .y = y};
    memcpy(&box->map, map, sizeof box->map);
    memset(shared_at(to, SWIZZLE_ROW), GARBAGE_BYTE, (size_t)box->map.box_rows * SWIZZLE_ROW);
}

static void land_box(struct box *box)
{
    const struct tensor_map *map = &box->map;
    const int bytes = map->box_rows * SWIZZLE_ROW;
    for (int offset = 0; offset < bytes; offset += CHUNK) {
        const int64_t row = box->y + offset / SWIZZLE_ROW;
        const int64_t column = box->x + offset % SWIZZLE_ROW;
        const int64_t rest = row < map->height ? map->width - column : 0;
        void *to = memset(shared_at(swizzled(box->to + offset), CHUNK), 0, CHUNK);
        if (rest > 0) {
            memcpy(to, map->start + row * map->stride + column, rest < CHUNK ? rest : CHUNK);
        }
    }
    barrier_at(box->barrier)->bytes -= bytes;
    end_phase_if_complete(barrier_at(box->barrier));
    box->barrier = 0;
}

bool simulated_barrier_try(uint32_t barrier, unsigned parity)
{
    if (barrier_at(barrier)->parity != parity) {
        return true;
    }
    for (struct box *box = boxes; box < boxes + MAX_COPIES; box++) {
        if (box->barrier == barrier) {
            land_box(box);
        }
    }
    simulated_sleep(0);
    return false;
}
