/* What every API call shares: the lock, the context, the last error and the call's record. */
#ifndef FAKECUDA_CALL_H
#define FAKECUDA_CALL_H

#include <cupti_runtime_cbid.h>

#include "observer.h"

/* Evaluates `work`, a cudaError_t, unless there is no device or a sticky error has killed it. */
#define RUNTIME_CALL(id, work) API_CALL(false, CUPTI_RUNTIME_TRACE_CBID_##id, #id, work)
#define API_CALL(is_driver, id, name, work)                                                        \
    call_end(call_begin(is_driver, id, name) ? (work) : context_error())

bool call_begin(bool is_driver, uint32_t callback_id, const char *name);
cudaError_t call_end(cudaError_t result);
uint32_t call_correlation(void);

cudaError_t context_error(void);
void context_kill(cudaError_t sticky_error);

const struct observer *current_observer(void);

#endif
