#include "graphs.h"

#include <stdlib.h>

#include "call.h"
#include "machine.h"
#include "streams.h"

struct CUgraph_st {
    uint32_t id;
    uint32_t node_count;
    struct work *first;
    struct work *last;
};

struct CUgraphExec_st {
    cudaGraph_t graph;
};

static cudaGraph_t new_graph(void)
{
    static uint32_t last_id;
    cudaGraph_t graph = allocate_zeroed(sizeof *graph);
    graph->id = ++last_id;
    return graph;
}

void graph_add(cudaGraph_t graph, const struct work *work)
{
    struct work *node = work_copy(work);
    node->facts.graph = graph->id;
    node->facts.graph_node = (uint64_t)graph->id << 32 | graph->node_count++;
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
}

static cudaError_t begin_capture(cudaStream_t stream)
{
    if (!stream || stream->is_default || stream->capture) {
        return cudaErrorStreamCaptureUnsupported;
    }
    stream->capture = new_graph();
    return cudaSuccess;
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph)
{
    if (!stream || !stream->capture) {
        return cudaErrorIllegalState;
    }
    *graph = stream->capture;
    for (cudaStream_t joined = streams_first(); joined; joined = joined->next) {
        if (joined->capture == *graph) {
            joined->capture = NULL;
        }
    }
    return cudaSuccess;
}

static cudaError_t instantiate(cudaGraphExec_t *executable, cudaGraph_t graph)
{
    if (!graph) {
        return cudaErrorInvalidValue;
    }
    *executable = allocate_zeroed(sizeof **executable);
    (*executable)->graph = new_graph();
    for (const struct work *node = graph->first; node; node = node->next) {
        graph_add((*executable)->graph, node);
    }
    return cudaSuccess;
}

static cudaError_t launch(cudaGraphExec_t executable, cudaStream_t stream)
{
    if (!executable) {
        return cudaErrorInvalidValue;
    }
    cudaError_t error = cudaSuccess;
    for (const struct work *node = executable->graph->first; node && !error; node = node->next) {
        error = queue_submit(stream, node);
    }
    return error;
}

static cudaError_t destroy_graph(cudaGraph_t graph)
{
    if (!graph) {
        return cudaErrorInvalidValue;
    }
    for (struct work *node = graph->first, *next; node; node = next) {
        next = node->next;
        work_free(node);
    }
    free(graph);
    return cudaSuccess;
}

static cudaError_t destroy_executable(cudaGraphExec_t executable)
{
    const cudaError_t error = destroy_graph(executable ? executable->graph : NULL);
    free(executable);
    return error;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    (void)mode;
    return RUNTIME_CALL(cudaStreamBeginCapture_v10000, begin_capture(stream_find(stream)));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    return RUNTIME_CALL(cudaStreamEndCapture_v10000, end_capture(stream_find(stream), pGraph));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags)
{
    (void)flags;
    return RUNTIME_CALL(cudaGraphInstantiate_v12000, instantiate(pGraphExec, graph));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    return RUNTIME_CALL(cudaGraphLaunch_v10000, launch(graphExec, stream));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return RUNTIME_CALL(cudaGraphDestroy_v10000, destroy_graph(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    return RUNTIME_CALL(cudaGraphExecDestroy_v10000, destroy_executable(graphExec));
}
