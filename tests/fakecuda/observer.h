/* How the stand-in CUPTI watches the stand-in runtime. */
#ifndef FAKECUDA_OBSERVER_H
#define FAKECUDA_OBSERVER_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

struct api_call {
    bool is_driver;
    uint32_t callback_id;
    const char *name;
    uint32_t correlation;
    uint32_t result;
    uint64_t start;
    uint64_t end;
};

enum work_kind { WORK_KERNEL, WORK_COPY, WORK_FILL, WORK_EVENT_RECORD, WORK_EVENT_WAIT };

struct work_facts {
    enum work_kind kind;
    uint64_t serial;
    uint32_t correlation;
    uint32_t device;
    uint32_t stream;
    uint32_t graph;
    uint64_t graph_node;
    uint64_t start;
    uint64_t end;

    const char *name;
    dim3 grid;
    dim3 block;
    size_t static_shared;
    size_t dynamic_shared;

    size_t bytes;
    enum cudaMemcpyKind direction;
    bool pageable;
    bool is_between_peers;
    int fill_value;
};

#define KERNEL_REGISTERS 32

/* Only `finished` is required. */
struct observer {
    void (*called)(const struct api_call *call);
    void (*submitted)(const struct work_facts *work);
    void (*finished)(const struct work_facts *work);
    void (*allocating)(size_t bytes); /* as cudaMalloc is entered */
    void (*memory_changed)(size_t bytes, bool is_release);
};

void simulated_observe(const struct observer *observer);

#endif
