/* Stacks that take turns on one thread, with ASan told of every switch. */
#ifndef FAKECUDA_FIBER_H
#define FAKECUDA_FIBER_H

struct fiber;

/* `body` starts at the first resume, and must not return. Fibers live as long as the process. */
struct fiber *fiber_new(void (*body)(void));

/* Runs the fiber until it yields. */
void fiber_resume(struct fiber *fiber);
void fiber_yield(void);

#endif
