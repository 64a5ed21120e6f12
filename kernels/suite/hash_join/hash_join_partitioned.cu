// The GPU variant of hash_join.c whose random accesses all go to shared memory. It pays for that by
// moving both sides once for each pass, so it is meant for a table that would outgrow L2.
#include "hash_join.cuh"

// A partition has at most USUAL_ROWS build rows on average. With more than TABLE_ROWS, which takes
// skew, it is joined a table at a time.
constexpr uint32_t USUAL_ROWS = 1024;
constexpr uint32_t TABLE_ROWS = 1536;
constexpr uint32_t TABLE_SLOTS = 2 * TABLE_ROWS;

// A pass has a thread for each child of a partition.
constexpr int MAX_BITS = 8;
static_assert(1 << MAX_BITS == BLOCK);

// The rows that a block takes at a time. Among 256 children, that is about a cache line for each.
constexpr int ROWS_PER_THREAD = 16;
constexpr int SLICE = BLOCK * ROWS_PER_THREAD;

// One side of the join, in partitions. Before the first pass it is a single one, of bare keys.
struct side {
    const uint32_t *keys;
    const couple *entries;
    const uint32_t *ends;
    uint32_t rows;
    uint32_t partitions;

    __device__ couple entry(uint32_t i) const
    {
        return partitions == 1 ? couple_of(keys[i], i) : entries[i];
    }

    __device__ uint32_t end(uint32_t partition) const
    {
        return partitions == 1 ? rows : ends[partition];
    }

    __device__ uint32_t begin(uint32_t partition) const
    {
        return partition == 0 ? 0 : end(partition - 1);
    }

    // Enough blocks for each partition that an average one gives them a slice each. The blocks
    // of a skewed one take more slices, while the others idle.
    unsigned blocks() const
    {
        return partitions * wt_blocks(rows / partitions, SLICE);
    }
};

// The slices of one partition that fall to this block, in a grid of `side::blocks`.
struct share {
    uint32_t partition;
    uint32_t first;
    uint32_t end;
    uint32_t stride;
};

static __device__ share share_of(const side &rows)
{
    const uint32_t blocks_each = gridDim.x / rows.partitions;
    const uint32_t partition = blockIdx.x / blocks_each;
    return {partition, rows.begin(partition) + blockIdx.x % blocks_each * SLICE,
            rows.end(partition), blocks_each * SLICE};
}

// ---- Partitioning ------------------------------------------------------------------------------

// Splits every partition of a side by the next bits of the hash.
struct pass {
    side from;
    couple *to;
    uint32_t *cursors; // each child's count, then where its next row goes, and so at last its end
    uint32_t children;
    int shift;

    __device__ uint32_t child_of(couple entry) const
    {
        return (hash_of(first_of(entry)) >> shift) & (children - 1);
    }

    __device__ uint32_t *own_cursor(uint32_t partition) const
    {
        return cursors + partition * children + threadIdx.x;
    }
};

static __global__ void hash_join_count_children(pass split)
{
    __shared__ uint32_t counts[BLOCK];
    counts[threadIdx.x] = 0;
    __syncthreads();

    const share own = share_of(split.from);
    for (uint32_t first = own.first; first < own.end; first += own.stride) {
        const uint32_t end = min(first + SLICE, own.end);
        for (uint32_t i = first + threadIdx.x; i < end; i += BLOCK) {
            atomicAdd(counts + split.child_of(split.from.entry(i)), 1U);
        }
    }
    __syncthreads();

    if (counts[threadIdx.x] > 0) {
        atomicAdd(split.own_cursor(own.partition), counts[threadIdx.x]);
    }
}

static __global__ void hash_join_place_children(pass split)
{
    const bool has_child = threadIdx.x < split.children;
    const prefix sums = scan_block(has_child ? *split.own_cursor(blockIdx.x) : 0);
    if (has_child) {
        *split.own_cursor(blockIdx.x) = split.from.begin(blockIdx.x) + sums.before;
    }
}

// Sorts the rows in shared memory first, so that neighbouring threads write neighbouring rows.
static __device__ void move_slice(const pass &split, uint32_t partition, uint32_t first,
                                  uint32_t length)
{
    __shared__ couple sorted[SLICE];
    __shared__ uint32_t places[BLOCK];    // each child's count, and then its next place in `sorted`
    __shared__ uint32_t distances[BLOCK]; // from there to its place in the output
    places[threadIdx.x] = 0;
    __syncthreads();

    couple entries[ROWS_PER_THREAD];
#pragma unroll
    for (int k = 0; k < ROWS_PER_THREAD; k++) {
        const uint32_t i = k * BLOCK + threadIdx.x;
        entries[k] = i < length ? split.from.entry(first + i) : EMPTY_SLOT;
    }
#pragma unroll
    for (const couple entry : entries) {
        if (entry != EMPTY_SLOT) {
            atomicAdd(places + split.child_of(entry), 1U);
        }
    }
    __syncthreads();

    const uint32_t count = places[threadIdx.x];
    const uint32_t start = scan_block(count).before;
    places[threadIdx.x] = start;
    if (count > 0) {
        distances[threadIdx.x] = atomicAdd(split.own_cursor(partition), count) - start;
    }
    __syncthreads();

#pragma unroll
    for (const couple entry : entries) {
        if (entry != EMPTY_SLOT) {
            sorted[atomicAdd(places + split.child_of(entry), 1U)] = entry;
        }
    }
    __syncthreads();

    for (uint32_t i = threadIdx.x; i < length; i += BLOCK) {
        split.to[distances[split.child_of(sorted[i])] + i] = sorted[i];
    }
}

static __global__ void __launch_bounds__(BLOCK) hash_join_move(pass split)
{
    const share own = share_of(split.from);
    for (uint32_t first = own.first; first < own.end; first += own.stride) {
        move_slice(split, own.partition, first, wt_min(SLICE, own.end - first));
    }
}

// How many bits of the hash it takes to make the partitions small enough, and in how many passes.
struct plan {
    int bits = 0;
    int passes;

    explicit plan(const hash_join &p)
    {
        while (int64_t{USUAL_ROWS} << bits < p.n) {
            bits++;
        }
        passes = (bits + p.bits - 1) / p.bits;
    }

    // For one side. Each pass at least doubles the partitions, so all of theirs fit in this.
    int64_t cursors() const
    {
        return int64_t{2} << bits;
    }

    // Passes go back and forth between two copies of a side.
    int64_t room(int64_t rows) const
    {
        return rows * wt_min(passes, 2);
    }
};

static side split_side(const plan &planned, const uint32_t *keys, uint32_t rows, couple *room,
                       uint32_t *cursors, cudaStream_t stream)
{
    side from = {keys, nullptr, nullptr, rows, 1};
    int shift = 0;
    for (int done = 0; done < planned.passes; done++) {
        const int bits = (planned.bits - shift) / (planned.passes - done);
        const pass split = {from, room + done % 2 * rows, cursors, 1U << bits, shift};
        hash_join_count_children<<<from.blocks(), BLOCK, 0, stream>>>(split);
        hash_join_place_children<<<from.partitions, BLOCK, 0, stream>>>(split);
        hash_join_move<<<from.blocks(), BLOCK, 0, stream>>>(split);

        from = {nullptr, split.to, cursors, rows, from.partitions << bits};
        cursors += from.partitions;
        shift += bits;
    }
    return from;
}

// ---- Joining -----------------------------------------------------------------------------------

static __device__ void fill_table(const table &rows, const side &build, uint32_t first,
                                  uint32_t end)
{
    for (uint32_t at = threadIdx.x; at < rows.size; at += BLOCK) {
        rows.slots[at] = EMPTY_SLOT;
    }
    __syncthreads();
    for (uint32_t i = first + threadIdx.x; i < end; i += BLOCK) {
        rows.insert(build.entry(i));
    }
    __syncthreads();
}

static __device__ void probe_slice(const hash_join &p, const table &rows, const side &probe,
                                   uint32_t first, uint32_t end)
{
    __shared__ stage out;
    for (uint32_t tile = first; tile < end; tile += TILE) {
        out.open();
        for (uint32_t i = tile + threadIdx.x; i < min(tile + TILE, end); i += BLOCK) {
            const couple entry = probe.entry(i);
            rows.find(first_of(entry),
                      [&](uint32_t row) { out.add(p, couple_of(row, second_of(entry))); });
        }
        out.flush(p);
    }
}

// Blocks that share a partition's probe rows each build its table.
static __global__ void __launch_bounds__(BLOCK)
    hash_join_partitions(hash_join p, side build, side probe)
{
    __shared__ couple slots[TABLE_SLOTS];
    const table rows = {slots, TABLE_SLOTS, 1};
    const share own = share_of(probe);
    if (own.first >= own.end) {
        return;
    }
    const uint32_t build_end = build.end(own.partition);
    for (uint32_t next = build.begin(own.partition); next < build_end; next += TABLE_ROWS) {
        fill_table(rows, build, next, min(next + TABLE_ROWS, build_end));
        for (uint32_t first = own.first; first < own.end; first += own.stride) {
            probe_slice(p, rows, probe, first, min(first + SLICE, own.end));
        }
    }
}

WT_CONFIGURE(hash_join, partitioned)
{
    WT_AXIS(bits, MAX_BITS);
    if (p->bits < 1 || p->bits > MAX_BITS) {
        wt_fail(run, "bits must be from 1 to %d", MAX_BITS);
        return;
    }
    if (wt_is_case(run, "many passes")) {
        p->bits = 1;
    }
    const plan planned(*p);
    WT_SCRATCH(offsets, 2 * planned.cursors());
    WT_SCRATCH(moved, planned.room(p->n + p->probes));
}

WT_GPU_VARIANT(hash_join, partitioned)
{
    const plan planned(*p);
    const size_t cursor_bytes = 2 * planned.cursors() * sizeof *p->offsets;
    if (!clear_count(*p, run) ||
        !wt_cuda_ok(run, cudaMemsetAsync(p->offsets, 0, cursor_bytes, run->stream))) {
        return;
    }
    const side build = split_side(planned, p->build_keys, p->n, p->moved, p->offsets, run->stream);
    const side probe = split_side(planned, p->probe_keys, p->probes, p->moved + planned.room(p->n),
                                  p->offsets + planned.cursors(), run->stream);
    hash_join_partitions<<<probe.blocks(), BLOCK, 0, run->stream>>>(*p, build, probe);
}
