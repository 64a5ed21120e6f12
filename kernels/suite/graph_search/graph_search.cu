// The GPU variants of graph_search.c. A launch answers one batch, from the query `first`.
#include "graph_search.h"

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr int TEAM = DIM / sizeof(uint4); // the lanes that load one vector

// Over 16 coordinates, four to an instruction.
static __device__ unsigned part_distance(uint4 a, uint4 b)
{
    const unsigned gaps[] = {__vabsdiffu4(a.x, b.x), __vabsdiffu4(a.y, b.y), __vabsdiffu4(a.z, b.z),
                             __vabsdiffu4(a.w, b.w)};
    unsigned total = 0;
    for (const unsigned four : gaps) {
        total = __dp4a(four, four, total);
    }
    return total;
}

static __device__ int32_t distance_alone(const int8_t *vectors, int64_t node, const int8_t *query)
{
    const uint4 *ours = reinterpret_cast<const uint4 *>(query);
    const uint4 *theirs = reinterpret_cast<const uint4 *>(vectors) + node * TEAM;
    unsigned total = 0;
    for (int part = 0; part < TEAM; part++) {
        total += part_distance(ours[part], theirs[part]);
    }
    return total;
}

static __global__ void graph_thread(graph_search p, int64_t first)
{
    if (wt_thread() < p.batch) {
        search_plainly(&p, first + wt_thread(), distance_alone);
    }
}

// One walk, in shared memory. All of a block's threads call each function together.
template <int THREADS> struct walk {
    // Many blocks of one warp must fit on a multiprocessor, so those remember less.
    static constexpr int SEEN_BITS = THREADS == WARP ? 10 : 12;
    static constexpr int TEAMS = THREADS / TEAM;
    static constexpr int ROUNDS = DEGREE / TEAMS;
    static_assert(THREADS >= DEGREE && ROUNDS * TEAMS == DEGREE, "teams share the links evenly");

    int64_t lists[2][MAX_BEAM]; // each step merges from one into the other
    int64_t keys[DEGREE];
    int32_t unseen[DEGREE];
    int32_t seen[1 << SEEN_BITS];
    int next; // the place of the node to follow next

    __device__ void read_links(const graph &graph, int32_t node)
    {
        if (threadIdx.x < DEGREE) {
            const int32_t other = link_of(&graph, node, threadIdx.x);
            const bool is_new =
                other != NO_NODE && atomicExch(&seen[seen_slot(other, SEEN_BITS)], other) != other;
            unseen[threadIdx.x] = is_new ? other : NO_NODE;
        }
        __syncthreads();
    }

    // `query` is this lane's part. Every load is under way before the first is needed.
    __device__ void measure(const graph &graph, uint4 query)
    {
        const uint4 *vectors = reinterpret_cast<const uint4 *>(graph.vectors) + threadIdx.x % TEAM;
        uint4 parts[ROUNDS];
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            const int64_t node = unseen[round * TEAMS + threadIdx.x / TEAM];
            parts[round] = node == NO_NODE ? query : __ldg(vectors + node * TEAM);
        }
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            unsigned total = part_distance(query, parts[round]);
            for (int gap = TEAM / 2; gap > 0; gap /= 2) {
                total += __shfl_xor_sync(~0U, total, gap);
            }
            const int slot = round * TEAMS + threadIdx.x / TEAM;
            if (threadIdx.x % TEAM == 0) {
                keys[slot] = unseen[slot] == NO_NODE ? NO_KEY : key_of(total, unseen[slot]);
            }
        }
        __syncthreads();
    }

    // A key's new place is its place in the old list plus the number of new keys before it.
    __device__ void move(int64_t key, int place, int64_t *to, int beam)
    {
#pragma unroll 8
        for (int slot = 0; slot < DEGREE; slot++) {
            place += keys[slot] < key;
        }
        if (place < list_size(beam)) {
            to[place] = key;
        }
        if (place < beam && !(key & FOLLOWED)) {
            atomicMin(&next, place);
        }
    }

    // The node at the place `followed` is the one whose links gave the keys.
    __device__ void merge(const int64_t *from, int followed, int64_t *to, int beam)
    {
        const int size = list_size(beam);
        int place = size;
        if (threadIdx.x < DEGREE) {
            place = list_place(from, size, keys[threadIdx.x]);
            keys[threadIdx.x] = place < size ? keys[threadIdx.x] : NO_KEY;
        }
        if (threadIdx.x == 0) {
            next = beam;
        }
        __syncthreads();
        if (place < size) {
            move(keys[threadIdx.x], place, to, beam);
        }
        // Counted from the last thread, so that other warps than the first move the old keys.
        for (int i = THREADS - 1 - threadIdx.x; i < size; i += THREADS) {
            move(from[i] | (i == followed ? FOLLOWED : 0), i, to, beam);
        }
        __syncthreads();
    }

    // Returns the final list.
    __device__ const int64_t *search(const graph &graph, const int8_t *query, int beam)
    {
        const uint4 part = reinterpret_cast<const uint4 *>(query)[threadIdx.x % TEAM];
        for (int i = threadIdx.x; i < 1 << SEEN_BITS; i += THREADS) {
            seen[i] = NO_NODE;
        }
        for (int i = threadIdx.x; i < list_size(beam); i += THREADS) {
            lists[0][i] = NO_KEY;
        }
        __syncthreads();
        int side = 0;
        for (int place = -1; place < beam; place = next, side ^= 1) {
            read_links(graph, place < 0 ? NO_NODE : node_of(lists[side][place]));
            measure(graph, part);
            merge(lists[side], place, lists[side ^ 1], beam);
        }
        return lists[side];
    }
};

template <int THREADS> static __global__ void graph_block(graph_search p, int64_t first)
{
    __shared__ walk<THREADS> own;
    const int64_t query = first + blockIdx.x;
    const int64_t *list = own.search(whole_graph(&p), p.queries + query * DIM, *p.beam);
    if (threadIdx.x < K) {
        p.nearest[query * K + threadIdx.x] = node_of(list[threadIdx.x]);
    }
}

// Whether this block is the last of its query to have written its list. None waits for another, and
// the count wraps round to 0 for the next batch.
static __device__ bool is_last_to_finish(unsigned *finished)
{
    __threadfence();
    __syncthreads();
    const bool is_last =
        __syncthreads_or(threadIdx.x == 0 && atomicInc(finished, SHARDS - 1) == SHARDS - 1);
    __threadfence();
    return is_last;
}

static __device__ void merge_shards(const int64_t *lists, int32_t *nearest)
{
    __shared__ int64_t keys[SHARDS * K];
    const unsigned own = threadIdx.x;
    if (own < SHARDS * K) {
        keys[own] = static_cast<const volatile int64_t *>(lists)[own];
    }
    __syncthreads();
    if (own >= SHARDS * K) {
        return;
    }
    int place = 0;
    for (unsigned i = 0; i < SHARDS * K; i++) {
        place += keys[i] < keys[own] || (keys[i] == keys[own] && i < own);
    }
    if (place < K) {
        nearest[place] = node_of(keys[own]);
    }
}

static __global__ void graph_shard_blocks(graph_search p, int64_t first)
{
    __shared__ walk<BLOCK> own;
    const int64_t member = blockIdx.x / SHARDS;
    const int64_t query = first + member;
    const graph shard = shard_graph(&p, blockIdx.x % SHARDS);
    const int64_t *list = own.search(shard, p.queries + query * DIM, *p.shard_beam);
    if (threadIdx.x < K) {
        p.lists[int64_t{blockIdx.x} * K + threadIdx.x] = list[threadIdx.x];
    }
    if (is_last_to_finish(p.finished + member)) {
        merge_shards(p.lists + member * SHARDS * K, p.nearest + query * K);
    }
}

// The host waits for each batch, as a server must before it can reply, so latency counts that too.
template <typename Launch> static void each_batch(const graph_search *p, wt_run *run, Launch launch)
{
    for (int64_t first = 0; first < p->queries_per_call; first += p->batch) {
        launch(first);
        if (!wt_cuda_ok(run, cudaStreamSynchronize(run->stream))) {
            return;
        }
    }
}

// One thread waits for each of a walk's hundreds of vectors in turn, and so for every batch.
WT_CONFIGURE(graph_search, thread)
{
    constexpr int MAX_BATCHES = 32;
    if (p->queries_per_call > MAX_BATCHES * p->batch) {
        wt_skip(run, "too slow past %d batches in a call; lower queries_per_call", MAX_BATCHES);
    }
}

WT_GPU_VARIANT(graph_search, thread)
{
    each_batch(p, run, [&](int64_t first) {
        graph_thread<<<wt_blocks(p->batch, WARP), WARP, 0, run->stream>>>(*p, first);
    });
}

WT_GPU_VARIANT(graph_search, warp)
{
    each_batch(p, run, [&](int64_t first) {
        graph_block<WARP><<<wt_blocks(p->batch, 1), WARP, 0, run->stream>>>(*p, first);
    });
}

WT_GPU_VARIANT(graph_search, block)
{
    each_batch(p, run, [&](int64_t first) {
        graph_block<BLOCK><<<wt_blocks(p->batch, 1), BLOCK, 0, run->stream>>>(*p, first);
    });
}

WT_CONFIGURE(graph_search, shard_blocks)
{
    WT_SCRATCH(lists, p->batch * SHARDS * K);
    WT_SCRATCH(finished, p->batch);
}

WT_GPU_VARIANT(graph_search, shard_blocks)
{
    wt_cuda_ok(run, cudaMemsetAsync(p->finished, 0, p->batch * sizeof *p->finished, run->stream));
    each_batch(p, run, [&](int64_t first) {
        graph_shard_blocks<<<wt_blocks(p->batch * SHARDS, 1), BLOCK, 0, run->stream>>>(*p, first);
    });
}
