// The GPU variants of hash_join.c that keep one table in global memory.
#include "hash_join.cuh"

// The slots in a sector, which is the least that the GPU reads from memory.
constexpr uint32_t SECTOR = 32 / sizeof(couple);

static void declare_table(hash_join *p, wt_run *run)
{
    p->size = (static_cast<uint32_t>(2 * p->n) / SECTOR + 1) * SECTOR;
    WT_SCRATCH(slots, p->size);
}

template <uint32_t window> static __global__ void hash_join_build(hash_join p)
{
    if (wt_thread() < p.n) {
        const uint32_t row = wt_thread();
        table{p.slots, p.size, window}.insert(couple_of(p.build_keys[row], row));
    }
}

template <uint32_t window> static bool build(const hash_join &p, wt_run *run)
{
    if (!wt_cuda_ok(run, cudaMemsetAsync(p.slots, 0xff, p.size * sizeof(couple), run->stream))) {
        return false;
    }
    hash_join_build<window><<<wt_blocks(p.n, BLOCK), BLOCK, 0, run->stream>>>(p);
    return true;
}

// ---- open_addressing ---------------------------------------------------------------------------

static __global__ void hash_join_probe(hash_join p)
{
    if (wt_thread() < p.probes) {
        const uint32_t probe = wt_thread();
        table{p.slots, p.size, 1}.find(p.probe_keys[probe], [&](uint32_t row) {
            p.pairs[atomicAdd(p.count, 1U)] = couple_of(row, probe);
        });
    }
}

WT_CONFIGURE(hash_join, open_addressing)
{
    declare_table(p, run);
}

WT_GPU_VARIANT(hash_join, open_addressing)
{
    if (clear_count(*p, run) && build<1>(*p, run)) {
        hash_join_probe<<<wt_blocks(p->probes, BLOCK), BLOCK, 0, run->stream>>>(*p);
    }
}

// ---- count_then_fill ---------------------------------------------------------------------------

// Calls `found` with each pair of this thread's part of its block's tile.
template <typename Found> static __device__ void probe_tile(const hash_join &p, Found found)
{
    const uint32_t first = blockIdx.x * TILE + threadIdx.x;
    uint32_t keys[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        keys[i] = first + i * BLOCK < p.probes ? p.probe_keys[first + i * BLOCK] : 0;
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const uint32_t probe = first + i * BLOCK;
        if (probe < p.probes) {
            table{p.slots, p.size, 1}.find(keys[i],
                                           [&](uint32_t row) { found(couple_of(row, probe)); });
        }
    }
}

static __global__ void hash_join_count(hash_join p)
{
    uint32_t own = 0;
    probe_tile(p, [&](couple) { own++; });
    const uint32_t total = scan_block(own).total;
    if (threadIdx.x == 0) {
        p.offsets[blockIdx.x] = total;
    }
}

// One block turns the tiles' counts into offsets, each thread a stretch of them.
static __global__ void hash_join_scan(hash_join p, uint32_t tiles)
{
    const uint32_t stretch = (tiles + BLOCK - 1) / BLOCK;
    const uint32_t first = threadIdx.x * stretch;
    const uint32_t end = min(first + stretch, tiles);
    uint32_t own = 0;
    for (uint32_t tile = first; tile < end; tile++) {
        own += p.offsets[tile];
    }
    const prefix sums = scan_block(own);

    uint32_t offset = sums.before;
    for (uint32_t tile = first; tile < end; tile++) {
        const uint32_t count = p.offsets[tile];
        p.offsets[tile] = offset;
        offset += count;
    }
    if (threadIdx.x == 0) {
        *p.count = sums.total;
    }
}

static __global__ void hash_join_fill(hash_join p)
{
    __shared__ uint32_t next;
    if (threadIdx.x == 0) {
        next = p.offsets[blockIdx.x];
    }
    __syncthreads();
    probe_tile(p, [&](couple pair) { p.pairs[atomicAdd(&next, 1U)] = pair; });
}

WT_CONFIGURE(hash_join, count_then_fill)
{
    declare_table(p, run);
    WT_SCRATCH(offsets, wt_blocks(p->probes, TILE));
}

// What the second probe buys is the count before any pair is written, so that an engine could
// allocate just enough. A single pass needs room for the worst case.
WT_GPU_VARIANT(hash_join, count_then_fill)
{
    const unsigned tiles = wt_blocks(p->probes, TILE);
    if (build<1>(*p, run)) {
        hash_join_count<<<tiles, BLOCK, 0, run->stream>>>(*p);
        hash_join_scan<<<1, BLOCK, 0, run->stream>>>(*p, tiles);
        hash_join_fill<<<tiles, BLOCK, 0, run->stream>>>(*p);
    }
}

// ---- one_pass ----------------------------------------------------------------------------------

static __global__ void hash_join_one_pass(hash_join p)
{
    __shared__ stage out;
    out.open();
    probe_tile(p, [&](couple pair) { out.add(p, pair); });
    out.flush(p);
}

WT_CONFIGURE(hash_join, one_pass)
{
    declare_table(p, run);
}

WT_GPU_VARIANT(hash_join, one_pass)
{
    if (clear_count(*p, run) && build<1>(*p, run)) {
        hash_join_one_pass<<<wt_blocks(p->probes, TILE), BLOCK, 0, run->stream>>>(*p);
    }
}

// ---- cooperative -------------------------------------------------------------------------------

// Each lane of a group reads one slot of a sector. They go on to the next while all are taken.
static __device__ void find_together(const hash_join &p, unsigned group, couple probe, stage &out)
{
    uint32_t at = table{p.slots, p.size, SECTOR}.home(first_of(probe));
    couple entry;
    do {
        entry = p.slots[at + threadIdx.x % SECTOR];
        if (entry != EMPTY_SLOT && first_of(entry) == first_of(probe)) {
            out.add(p, couple_of(second_of(entry), second_of(probe)));
        }
        at = step_around(at, SECTOR, p.size);
    } while (__all_sync(group, entry != EMPTY_SLOT));
}

// A search takes a quarter of the steps, but a warp has only eight in flight. That suits long runs
// of slots, such as duplicate keys make. Every lane loads a key, and a group takes them in turn.
static __global__ void hash_join_cooperative(hash_join p)
{
    __shared__ stage out;
    out.open();

    const unsigned member = threadIdx.x % SECTOR;
    const unsigned group = ((1U << SECTOR) - 1) << (threadIdx.x % WARP - member);
    for (int i = 0; i < PER_THREAD; i++) {
        const uint32_t own = blockIdx.x * TILE + i * BLOCK + threadIdx.x;
        const uint32_t own_key = own < p.probes ? p.probe_keys[own] : 0;
        const uint32_t first = own - member;
        for (uint32_t turn = 0; turn < SECTOR && first + turn < p.probes; turn++) {
            const uint32_t key = __shfl_sync(group, own_key, turn, SECTOR);
            find_together(p, group, couple_of(key, first + turn), out);
        }
    }
    out.flush(p);
}

WT_CONFIGURE(hash_join, cooperative)
{
    declare_table(p, run);
}

WT_GPU_VARIANT(hash_join, cooperative)
{
    if (clear_count(*p, run) && build<SECTOR>(*p, run)) {
        hash_join_cooperative<<<wt_blocks(p->probes, TILE), BLOCK, 0, run->stream>>>(*p);
    }
}
