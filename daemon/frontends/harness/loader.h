/* How one benchmark gets into the harness: its workers, and what they are told to load. */
#ifndef WARPTREND_FRONTENDS_HARNESS_LOADER_H
#define WARPTREND_FRONTENDS_HARNESS_LOADER_H

#include "host/worker.h"

typedef struct Loader Loader;

struct Loader {
    Worker *(*start)(const Loader *loader, const WorkerSpec *spec, GError **error);
    /* If set, it is shown the replies that come from running the benchmark's code. */
    void (*hear)(const Loader *loader, const Json *reply);
    void *owner;
    Json *request;       /* to "load" */
    double timeout;      /* in seconds, unless the settings have one */
    bool judges_on_gpu;  /* its reference runs there, in a process that then ends */
    bool is_interpreted; /* so it needs the checks to warm up, and its calls can be followed */
};

#endif
