/* The Python of one measurement. It imports the libraries once, and its workers are forks. */
#ifndef WARPTREND_FRONTENDS_PYTHON_INTERPRETER_H
#define WARPTREND_FRONTENDS_PYTHON_INTERPRETER_H

#include "frontends/front_end.h"
#include "host/worker.h"

typedef struct Interpreter Interpreter;

/* The path of the one that is wanted, or with NULL of this machine's default. */
char *interpreter_find(const char *wanted, GError **error);

/* For all sides of the measurement that `first` begins. It can read their sources, and change none.
 */
Interpreter *interpreter_new(const Side *first, GError **error);
Interpreter *interpreter_acquire(Interpreter *interpreter);
void interpreter_release(Interpreter *interpreter);

/* A new directory that its workers can write. */
char *interpreter_make_cache(const Interpreter *interpreter, GError **error);

/* Has all later workers start with these modules imported. It ignores any that is no library's. */
void interpreter_preload(Interpreter *interpreter, const Json *modules);

/* Workers whose spec has the same GPUs and variables are forks of one process. */
Worker *interpreter_start_worker(Interpreter *interpreter, const WorkerSpec *spec, GError **error);

#endif
