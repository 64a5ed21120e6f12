/* NVTX's range functions. The handle of a domain or registered string is its interned name. */
#include "probe/nvtx_abi.h"
#include "probe/probe.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <wchar.h>

enum { MAX_DEPTH = 128, MAX_STARTED = 1 << 14 };

/* Each domain has its own stack of pushed ranges; one array holds a thread's, interleaved. */
typedef struct {
    size_t count;
    size_t too_deep;
    uint32_t thread;
    ProbeRange ranges[MAX_DEPTH];
} Stack;

static _Thread_local Stack pushed;

/* In a library that is loaded late, each use of a thread's variable is a call. This makes it one.
 */
static Stack *own_stack(void)
{
    Stack *stack = &pushed;
    __asm__("" : "+r"(stack));
    return stack;
}

/* Started ranges may end on any thread. An id picks a slot, and a later id may evict it. */
static pthread_mutex_t started_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t last_id;
static struct {
    uint64_t id;
    ProbeRange range;
} started[MAX_STARTED];

static const char *intern_wide(const wchar_t *name)
{
    char text[1024];
    return probe_intern(name && snprintf(text, sizeof text, "%ls", name) >= 0 ? text : NULL);
}

static const char *name_of(const EventAttributes *attributes)
{
    if (!attributes || !attributes->message) {
        return probe_intern(NULL);
    }
    switch (attributes->message_type) {
    case MESSAGE_ASCII:
        return probe_intern(attributes->message);
    case MESSAGE_WIDE:
        return intern_wide(attributes->message);
    case MESSAGE_REGISTERED:
        return attributes->message;
    default:
        return probe_intern(NULL);
    }
}

static void open_range(ProbeRange *range, const char *domain, const char *name, uint32_t thread)
{
    range->name = name;
    range->domain = domain;
    range->thread = thread;
    range->start = probe_now();
}

static int depth_in(const Stack *stack, const char *domain)
{
    int depth = 0;
    for (size_t i = 0; i < stack->count; i++) {
        depth += stack->ranges[i].domain == domain;
    }
    return depth;
}

/* PyTorch's backward pass runs on threads of this name, for whichever thread asked for it. */
static uint32_t meet_thread(void)
{
    char name[16] = "";
    if (prctl(PR_GET_NAME, name) == 0 && strncmp(name, "pt_autograd", strlen("pt_autograd")) == 0) {
        probe_add_note(&(ProbeNote){.kind = NOTE_AUTOGRAD_THREAD, .value = probe_thread()});
    }
    return probe_thread();
}

static int push(const char *domain, const char *name)
{
    Stack *stack = own_stack();
    const int depth = depth_in(stack, domain);
    if (stack->count == MAX_DEPTH) {
        probe_lose_range();
        return depth + (int)stack->too_deep++;
    }
    if (!stack->thread) {
        stack->thread = meet_thread();
    }
    open_range(&stack->ranges[stack->count++], domain, name, stack->thread);
    return depth;
}

static int domain_pop(const char *domain)
{
    const uint64_t now = probe_now();
    Stack *stack = own_stack();
    if (stack->too_deep > 0) {
        return depth_in(stack, domain) + (int)--stack->too_deep;
    }
    for (size_t i = stack->count; i-- > 0;) {
        ProbeRange *range = &stack->ranges[i];
        if (range->domain == domain) {
            range->end = now;
            probe_add_range(range);
            if (i < --stack->count) {
                memmove(range, range + 1, (stack->count - i) * sizeof *range);
            }
            return depth_in(stack, domain);
        }
    }
    return -1;
}

static uint64_t start(const char *domain, const char *name)
{
    pthread_mutex_lock(&started_lock);
    /* A range that lasts the whole program keeps its slot, however many come and go. */
    uint64_t id = ++last_id;
    for (int tries = 0; tries < 64 && started[id % MAX_STARTED].id != 0; tries++) {
        id = ++last_id;
    }
    if (started[id % MAX_STARTED].id != 0) {
        probe_lose_range();
    }
    started[id % MAX_STARTED].id = id;
    open_range(&started[id % MAX_STARTED].range, domain, name, probe_thread());
    started[id % MAX_STARTED].range.is_started = true;
    pthread_mutex_unlock(&started_lock);
    return id;
}

static void end(uint64_t id)
{
    const uint64_t now = probe_now();
    pthread_mutex_lock(&started_lock);
    if (id != 0 && started[id % MAX_STARTED].id == id) {
        started[id % MAX_STARTED].id = 0;
        started[id % MAX_STARTED].range.end = now;
        probe_add_range(&started[id % MAX_STARTED].range);
    }
    pthread_mutex_unlock(&started_lock);
}

static int domain_push_ex(const char *domain, const EventAttributes *attributes)
{
    return push(domain, name_of(attributes));
}

static int push_ex(const EventAttributes *attributes)
{
    return push(NULL, name_of(attributes));
}

static int push_ascii(const char *name)
{
    return push(NULL, probe_intern(name));
}

static int push_wide(const wchar_t *name)
{
    return push(NULL, intern_wide(name));
}

static int pop(void)
{
    return domain_pop(NULL);
}

static uint64_t domain_start_ex(const char *domain, const EventAttributes *attributes)
{
    return start(domain, name_of(attributes));
}

static uint64_t start_ex(const EventAttributes *attributes)
{
    return start(NULL, name_of(attributes));
}

static uint64_t start_ascii(const char *name)
{
    return start(NULL, probe_intern(name));
}

static uint64_t start_wide(const wchar_t *name)
{
    return start(NULL, intern_wide(name));
}

static void domain_end(const char *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

static const char *register_ascii(const char *domain, const char *name)
{
    (void)domain;
    return probe_intern(name);
}

static const char *register_wide(const char *domain, const wchar_t *name)
{
    (void)domain;
    return intern_wide(name);
}

static const struct {
    int module;
    unsigned id;
    InjectedFunction function;
} injected[] = {
    {INJECTION_MODULE_CORE, CORE_RANGE_START_EX, (InjectedFunction)start_ex},
    {INJECTION_MODULE_CORE, CORE_RANGE_START_A, (InjectedFunction)start_ascii},
    {INJECTION_MODULE_CORE, CORE_RANGE_START_W, (InjectedFunction)start_wide},
    {INJECTION_MODULE_CORE, CORE_RANGE_END, (InjectedFunction)end},
    {INJECTION_MODULE_CORE, CORE_RANGE_PUSH_EX, (InjectedFunction)push_ex},
    {INJECTION_MODULE_CORE, CORE_RANGE_PUSH_A, (InjectedFunction)push_ascii},
    {INJECTION_MODULE_CORE, CORE_RANGE_PUSH_W, (InjectedFunction)push_wide},
    {INJECTION_MODULE_CORE, CORE_RANGE_POP, (InjectedFunction)pop},
    {INJECTION_MODULE_DOMAINS, DOMAIN_RANGE_START_EX, (InjectedFunction)domain_start_ex},
    {INJECTION_MODULE_DOMAINS, DOMAIN_RANGE_END, (InjectedFunction)domain_end},
    {INJECTION_MODULE_DOMAINS, DOMAIN_RANGE_PUSH_EX, (InjectedFunction)domain_push_ex},
    {INJECTION_MODULE_DOMAINS, DOMAIN_RANGE_POP, (InjectedFunction)domain_pop},
    {INJECTION_MODULE_DOMAINS, DOMAIN_REGISTER_STRING_A, (InjectedFunction)register_ascii},
    {INJECTION_MODULE_DOMAINS, DOMAIN_REGISTER_STRING_W, (InjectedFunction)register_wide},
    {INJECTION_MODULE_DOMAINS, DOMAIN_CREATE_A, (InjectedFunction)probe_intern},
    {INJECTION_MODULE_DOMAINS, DOMAIN_CREATE_W, (InjectedFunction)intern_wide},
};

/* Another thread may have held it at the fork. */
static void renew_lock(void)
{
    pthread_mutex_init(&started_lock, NULL);
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    (void)pthread_atfork(NULL, NULL, renew_lock);
}

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
    const InjectionCallbacks *callbacks = get_export_table(INJECTION_CALLBACKS_TABLE);
    if (!callbacks) {
        return 0;
    }
    for (size_t i = 0; i < sizeof injected / sizeof *injected; i++) {
        InjectedFunction **table = NULL;
        unsigned size = 0;
        if (callbacks->get_module_table(injected[i].module, &table, &size) &&
            injected[i].id < size && table[injected[i].id]) {
            *table[injected[i].id] = injected[i].function;
        }
    }
    return 1;
}
