#include "fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "machine.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define START_SWITCH __sanitizer_start_switch_fiber
#define FINISH_SWITCH __sanitizer_finish_switch_fiber
#else
#define START_SWITCH(...) ((void)0)
#define FINISH_SWITCH(...) ((void)0)
#endif

/* Room for a sanitizer's report, which is written on the stack that caused it. */
#define STACK_BYTES (256 << 10)

#define SWITCHES_STACKS __attribute__((noinline, no_sanitize("address", "undefined")))

struct fiber {
    void *resume_point[5]; /* the size that __builtin_setjmp asks for */
    const void *stack;
    size_t stack_size;
    void *sanitizer_state;
    void (*body)(void);
    bool has_started;
};

static struct fiber host;
static struct fiber *running;

struct fiber *fiber_new(void (*body)(void))
{
    struct fiber *fiber = allocate_zeroed(sizeof *fiber);
    fiber->body = body;
    fiber->stack_size = STACK_BYTES;
    fiber->stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    require(fiber->stack != MAP_FAILED, "map a stack");
    return fiber;
}

SWITCHES_STACKS static void enter(void)
{
    FINISH_SWITCH(NULL, &host.stack, &host.stack_size);
    running->body();
}

/* A context only gets a fiber started: swapcontext would cost a system call at every switch. */
SWITCHES_STACKS static void jump_to(struct fiber *fiber)
{
    if (fiber->has_started) {
        __builtin_longjmp(fiber->resume_point, 1);
    }
    fiber->has_started = true;

    static ucontext_t context;
    require(getcontext(&context) == 0, "prepare a fiber");
    context.uc_stack = (stack_t){.ss_sp = (void *)running->stack, .ss_size = running->stack_size};
    makecontext(&context, enter, 0);
    require(setcontext(&context) == 0, "start a fiber");
}

SWITCHES_STACKS static void switch_stacks(struct fiber *from, struct fiber *to)
{
    from->has_started = true;
    if (__builtin_setjmp(from->resume_point) == 0) {
        jump_to(to);
    }
}

SWITCHES_STACKS void fiber_resume(struct fiber *fiber)
{
    running = fiber;
    START_SWITCH(&host.sanitizer_state, fiber->stack, fiber->stack_size);
    switch_stacks(&host, fiber);
    FINISH_SWITCH(host.sanitizer_state, NULL, NULL);
}

SWITCHES_STACKS void fiber_yield(void)
{
    struct fiber *self = running;
    START_SWITCH(&self->sanitizer_state, host.stack, host.stack_size);
    switch_stacks(self, &host);
    FINISH_SWITCH(self->sanitizer_state, &host.stack, &host.stack_size);
}
