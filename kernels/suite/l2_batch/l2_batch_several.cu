// The variants of l2_batch.c on several GPUs. Placing the rows is a conversion, as an index is
// built once. A call starts and ends on GPU 0: it sends the query out and brings the distances
// back.
#include "l2_batch.h"

namespace
{

struct Rows {
    int64_t first;
    int64_t count;
};

// What a GPU scans: an equal part of the rows, after a head start that goes to GPU 0.
Rows part_of(int gpu, int gpus, int64_t n, int64_t head_start)
{
    const int64_t head = wt_min(head_start, n);
    const int64_t first = gpu == 0 ? 0 : head + (n - head) * gpu / gpus;
    const int64_t end = head + (n - head) * (gpu + 1) / gpus;
    return {first, end - first};
}

// Between two GPUs, on the stream of the one that is not GPU 0.
bool send(wt_run *run, float *to, int to_gpu, const float *from, int from_gpu, int64_t count)
{
    const cudaStream_t stream = run->streams[to_gpu == 0 ? from_gpu : to_gpu];
    return count == 0 || wt_cuda_ok(run, cudaMemcpyPeerAsync(to, to_gpu, from, from_gpu,
                                                             count * sizeof(float), stream));
}

// A run of the suite must not take a GPU that nobody asked for: on a shared host it is another's.
void take_gpus_on_request(wt_run *run)
{
    WT_GPUS(1);
    if (run->gpus == 1) {
        wt_skip(run, "too few GPUs: it takes several only on request, as with --param gpus=2");
    }
}

void reserve(l2_batch *p, wt_run *run, int gpu, int64_t kept_rows, int64_t scanned_rows)
{
    WT_SCRATCH_ON(gpu, query_on[gpu], p->dim);
    WT_SCRATCH_ON(gpu, rows_on[gpu], kept_rows * p->dim);
    WT_SCRATCH_ON(gpu, distances_on[gpu], scanned_rows);
}

void place(const l2_batch &p, wt_run *run, int gpu, Rows kept)
{
    if (wt_cuda_ok(run, cudaSetDevice(gpu))) {
        send(run, p.rows_on[gpu], gpu, p.rows + kept.first * p.dim, 0, kept.count * p.dim);
    }
}

// `rows` are the part's, in that GPU's memory.
void scan_elsewhere(const l2_batch &p, wt_run *run, int gpu, const float *rows, Rows part)
{
    if (part.count == 0 || !wt_cuda_ok(run, cudaSetDevice(gpu)) ||
        !send(run, p.query_on[gpu], gpu, p.query, 0, p.dim)) {
        return;
    }
    l2_batch there = p;
    there.n = part.count;
    there.query = p.query_on[gpu];
    there.rows = rows;
    there.distances = p.distances_on[gpu];
    launch_rows(there, run->streams[gpu]);
    send(run, p.distances + part.first, 0, there.distances, gpu, part.count);
}

// Last, because the others have further to go.
void scan_here(const l2_batch &p, wt_run *run, Rows part)
{
    l2_batch here = p;
    here.n = part.count;
    if (wt_cuda_ok(run, cudaSetDevice(0))) {
        launch_rows(here, run->stream);
    }
}

} // namespace

// ---- sharded -----------------------------------------------------------------------------------

WT_CONFIGURE(l2_batch, sharded)
{
    take_gpus_on_request(run);
    for (int gpu = 1; gpu < run->gpus; gpu++) {
        const Rows shard = part_of(gpu, run->gpus, p->n, 0);
        reserve(p, run, gpu, shard.count, shard.count);
    }
}

WT_CONVERT(l2_batch, sharded)
{
    for (int gpu = 1; gpu < run->gpus; gpu++) {
        place(*p, run, gpu, part_of(gpu, run->gpus, p->n, 0));
    }
}

WT_GPU_VARIANT(l2_batch, sharded)
{
    for (int gpu = 1; gpu < run->gpus; gpu++) {
        scan_elsewhere(*p, run, gpu, p->rows_on[gpu], part_of(gpu, run->gpus, p->n, 0));
    }
    scan_here(*p, run, part_of(0, run->gpus, p->n, 0));
}

// ---- replicated --------------------------------------------------------------------------------

// A copy of everything lets each call divide the rows as it likes. GPU 0 waits for no transfer, so
// it takes a head start, and a batch that is smaller than that never leaves it. The default is
// 16 MiB of rows of 128 floats, which fast memory delivers in the time of two small transfers.
WT_CONFIGURE(l2_batch, replicated)
{
    WT_AXIS(head_start, 32768);
    take_gpus_on_request(run);
    if (p->head_start < 0) {
        wt_fail(run, "head_start must be at least 0");
        return;
    }
    for (int gpu = 1; gpu < run->gpus; gpu++) {
        reserve(p, run, gpu, p->n, part_of(gpu, run->gpus, p->n, p->head_start).count);
    }
}

WT_CONVERT(l2_batch, replicated)
{
    for (int gpu = 1; gpu < run->gpus; gpu++) {
        place(*p, run, gpu, {0, p->n});
    }
}

WT_GPU_VARIANT(l2_batch, replicated)
{
    for (int gpu = 1; gpu < run->gpus; gpu++) {
        const Rows part = part_of(gpu, run->gpus, p->n, p->head_start);
        scan_elsewhere(*p, run, gpu, p->rows_on[gpu] + part.first * p->dim, part);
    }
    scan_here(*p, run, part_of(0, run->gpus, p->n, p->head_start));
}
