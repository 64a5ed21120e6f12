/* The worker that holds a build's inputs and right answers, and the memory that it shares. */
#ifndef WARPTREND_FRONTENDS_HARNESS_JUDGE_H
#define WARPTREND_FRONTENDS_HARNESS_JUDGE_H

#include "frontends/harness/loader.h"
#include "host/workspace.h"

typedef struct Judge Judge;

/* The worker starts when it is first needed, and again after a crash. The loader is borrowed. */
Judge *judge_new(Workspace *workspace, const Loader *loader, GError **error);
void judge_free(Judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judge, judge_free)

/* Ends the worker, so that the next one is started as the loader says now. */
void judge_restart(Judge *judge);

/* A worker's reply: if it is "ok", the catalog of kernels/harness/catalog.h for the settings'
 * params. */
Json *judge_describe(Judge *judge, Json *tuned, bool is_searched);

/* A worker's reply, with "id" and "layout" if it is "ok". A case is prepared once while memory
 * lasts; `keep` is one that must not make room for it, or NULL. Each `renewal` keeps the
 * seed's first set of inputs and has its own others. */
Json *judge_prepare(Judge *judge, Json *c, int renewal, const Json *keep);

/* Whether preparing that case would now take the GPU. */
bool judge_would_use_gpu(const Judge *judge, Json *c);

/* Judges the outputs that a timed worker has left in the exchange. */
Json *judge_verify(Judge *judge, const Json *prepared, int64_t set, bool is_timed);

/* Starts a worker that shares the exchange, and can only read its inputs. */
Worker *judge_start_worker(Judge *judge, const Loader *loader, int gpus, const char *const *wrapper,
                           GError **error);

#endif
