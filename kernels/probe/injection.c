/* What the CUDA driver calls in a traced program, through CUDA_INJECTION64_PATH. */
#include "probe/spool.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int InitializeInjection(void);

static const CuptiCollector *collector;
static pid_t owner;

static void note_problem(const char *problem)
{
    SpoolHeader *header = spool_header();
    if (problem && header) {
        snprintf(header->problem, sizeof header->problem, "%s", problem);
    }
}

/* A forked child that flushed would hang. */
static void flush(void)
{
    if (getpid() == owner) {
        note_problem(collector->flush());
    }
}

static const char *load_collector(void)
{
    Dl_info self;
    char path[PATH_MAX];
    const char *slash = dladdr(&collector, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash) {
        return "the probe cannot find its own directory";
    }
    snprintf(path, sizeof path, "%.*s/libwarptrend-cupti.so", (int)(slash - self.dli_fname),
             self.dli_fname);
    void *library = dlopen(path, RTLD_NOW);
    collector = library ? dlsym(library, "warptrend_cupti") : NULL;
    return collector ? NULL : dlerror();
}

int InitializeInjection(void)
{
    SpoolHeader *header = spool_header();
    if (!header || collector) {
        return 1;
    }
    header->uses_cuda = true;
    owner = getpid();
    const char *problem = load_collector();
    if (collector && !(problem = collector->start()) && atexit(flush) != 0) {
        problem = "the probe cannot run at the program's exit";
    }
    note_problem(problem);
    return 1;
}
