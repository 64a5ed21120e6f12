/*
 * What the CUDA driver calls in a command's process, through CUDA_INJECTION64_PATH. It tells the
 * daemon of the GPUs that the process uses and, in a traced program, collects CUPTI's records.
 */
#include "probe/doorbell.h"
#include "probe/driver.h"
#include "probe/spool.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int InitializeInjection(void);

enum { MAX_DEVICES = 64, MAX_LOOK_MILLISECONDS = 20 };

static pid_t owner;

/* The companion thread's work and the exit handler's exclude each other. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const CuptiCollector *collector; /* NULL unless records are being collected */
static bool looks_for_contexts;
static bool is_reported[MAX_DEVICES];

static void note_problem(const char *problem)
{
    SpoolHeader *header = spool_header();
    if (problem && header) {
        snprintf(header->problem, sizeof header->problem, "%s", problem);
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

static void start_collecting(SpoolHeader *header)
{
    header->uses_cuda = true;
    const char *problem = load_collector();
    if (collector) {
        problem = collector->start();
    }
    if (problem) {
        collector = NULL;
    }
    note_problem(problem);
}

/* Starting CUDA is no use of a GPU: PyTorch does so just to count the devices. */
static void report_contexts(void)
{
    const int count = looks_for_contexts ? driver_device_count() : 0;
    bool are_all_reported = count > 0;
    for (int index = 0; index < count && index < MAX_DEVICES; index++) {
        DriverUuid uuid;
        if (!is_reported[index] && driver_has_context(index) && driver_uuid(index, &uuid)) {
            char message[DOORBELL_MESSAGE_SIZE];
            snprintf(message, sizeof message, DOORBELL_CONTEXT "%s", uuid.text);
            doorbell_ring(message);
            is_reported[index] = true;
        }
        are_all_reported &= is_reported[index];
    }
    looks_for_contexts &= !are_all_reported;
}

/* A process may leave by _exit soon after making its context, so a young one is asked often. */
static uint64_t milliseconds_until_look(uint64_t age)
{
    const uint64_t pause = 1 + age / 200;
    return pause < MAX_LOOK_MILLISECONDS ? pause : MAX_LOOK_MILLISECONDS;
}

/* CUPTI itself hands over only full buffers, and a process that is killed would lose the rest. */
static void *accompany(void *unused)
{
    probe_ignore_calls_of_this_thread();
    uint64_t age = 0;
    uint64_t last_flush = 0;
    for (uint64_t pause = milliseconds_until_look(age); pause > 0;) {
        usleep((useconds_t)pause * 1000);
        age += pause;
        pthread_mutex_lock(&lock);
        report_contexts();
        if (collector && age - last_flush >= SPOOL_FLUSH_MILLISECONDS) {
            note_problem(collector->flush(spool_is_ending() ? FLUSH_ALL : FLUSH_FINISHED));
            last_flush = age;
        }
        if (looks_for_contexts) {
            pause = milliseconds_until_look(age);
        } else {
            pause = collector ? SPOOL_FLUSH_MILLISECONDS : 0;
        }
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

/* The program's signals are not for this thread to take. */
static bool start_companion(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    const bool has_started =
        pthread_create(&thread, NULL, accompany, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

static void finish(void)
{
    /* A forked child that flushed would hang. */
    if (getpid() != owner) {
        return;
    }
    pthread_mutex_lock(&lock);
    if (collector) {
        note_problem(collector->flush(FLUSH_ALL));
    }
    report_contexts();
    collector = NULL;
    looks_for_contexts = false;
    pthread_mutex_unlock(&lock);
}

int InitializeInjection(void)
{
    if (owner) {
        return 1;
    }
    owner = getpid();
    driver_connect();
    looks_for_contexts = doorbell_ring(DOORBELL_START);
    SpoolHeader *header = spool_header();
    if (header) {
        start_collecting(header);
    }
    if ((collector || looks_for_contexts) && (atexit(finish) != 0 || !start_companion())) {
        note_problem("the probe cannot run beside the program, or at its exit");
    }
    return 1;
}
