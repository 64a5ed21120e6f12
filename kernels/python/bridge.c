/* A benchmark in Python: each step that needs its code is a question to the interpreter. */
#include "python/bridge.h"

#include "harness/channel.h"
#include "harness/elements.h"
#include "harness/requests.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

static struct {
    PythonAsk ask;
    PythonReady ready;
    PythonCall call;
} python;

static OutcomeKind kind_named(const char *name)
{
    for (OutcomeKind kind = OUTCOME_OK; kind <= OUTCOME_NO_DEVICE; kind++) {
        if (strcmp(outcome_name(kind), name) == 0) {
            return kind;
        }
    }
    return OUTCOME_CRASHED;
}

/* `details` and `reply` may be NULL. */
static bool ask(const char *step, const Json *details, Json *reply, Outcome *outcome)
{
    Json *question = json_object_new_object();
    json_merge(question, details);
    json_set_text(question, "do", step);
    const char *text = python.ask(json_print(question));
    Json *answer = text ? json_tokener_parse(text) : NULL;
    const OutcomeKind kind = kind_named(json_text_or(answer, "status", ""));
    if (kind != OUTCOME_OK) {
        fail(outcome, kind, "%s", json_text_or(answer, "reason", "Python gave no answer"));
    } else if (reply) {
        json_merge(reply, answer);
    }
    json_object_put(answer);
    json_object_put(question);
    return kind == OUTCOME_OK;
}

/* Takes over `details`. */
static bool ask_once(const char *step, Json *details, Json *reply, Outcome *outcome)
{
    const bool is_ok = ask(step, details, reply, outcome);
    json_object_put(details);
    return is_ok;
}

static Json *new_address(const void *memory)
{
    return json_object_new_int64((int64_t)(uintptr_t)memory);
}

static bool load(Json *request, Json *reply, Outcome *outcome)
{
    return ask("load", request, reply, outcome);
}

static bool describe(Json *request, Json *reply, Outcome *outcome)
{
    return ask("describe", request, reply, outcome);
}

/* Of the bytes of a type that the judge does not know, each must be right. */
static wt_type type_named(const Json *entry)
{
    for (wt_type type = 0; element_type(type); type++) {
        if (json_text_is(entry, "type", element_type(type)->name)) {
            return type;
        }
    }
    return WT_U8;
}

static void declare(Case *c, const Json *entry)
{
    const wt_type type = type_named(entry);
    Buffer *buffer = &c->buffers[c->buffer_count++];
    *buffer = (Buffer){
        .name = json_text_or(entry, "name", ""),
        .size = (size_t)json_int(entry, "size"),
        .count = (size_t)json_int(entry, "size") / element_type(type)->size,
        .tolerance = {json_number_or(entry, "relative", 0), json_number_or(entry, "absolute", 0),
                      .is_default = !json_get(entry, "relative")},
        .is_unordered = json_flag(entry, "is_unordered"),
        .has_comparer = json_flag(entry, "has_comparer"),
        .is_returned = json_flag(entry, "is_returned"),
        .is_unchecked = json_flag(entry, "is_unchecked"),
    };
    const wt_role as_argument = json_flag(entry, "is_changed") ? WT_ROLE_INOUT : WT_ROLE_INPUT;
    case_place(c, buffer, buffer->is_returned ? WT_ROLE_OUTPUT : as_argument, type);
}

/* The judge has a buffer for what is returned. In a timed worker that memory is the variant's. */
static void declare_all(Case *c, Json *request, const Json *manifest, bool is_judge)
{
    const Json *entries = json_get(manifest, "buffers");
    case_init(c, json_get(request, "case"), json_length(entries));
    JSON_EACH (entry, entries) {
        if (is_judge || !json_flag(entry, "is_returned")) {
            declare(c, entry);
        }
    }
    c->bytes = json_number(manifest, "bytes");
    c->flops = json_number(manifest, "flops");
}

/* ---- The judge. The benchmark's code runs in children, which leave their arrays in a spool. */

static int spool = -1;

static bool define(Prepared *prepared, Json *request, Outcome *outcome)
{
    if (spool < 0) {
        spool = memfd_create("warptrend-spool", MFD_CLOEXEC);
    }
    if (spool < 0 || ftruncate(spool, 0) != 0) {
        return fail(outcome, OUTCOME_CRASHED, "no memory for the inputs: %s", strerror(errno));
    }
    json_set_int(request, "spool", spool);
    json_set_int(request, "sets", INPUT_SETS);
    prepared->manifest = json_object_new_object();
    if (!ask("prepare", request, prepared->manifest, outcome)) {
        return false;
    }
    declare_all(&prepared->c, request, prepared->manifest, true);
    return true;
}

/* An array that is shorter in this set than in another is followed by zeros. */
static bool take_from_spool(char *to, const Buffer *buffer, const Json *piece, Outcome *outcome)
{
    const off_t offset = json_int(piece, "offset");
    const size_t size = (size_t)wt_min(json_int(piece, "size"), (int64_t)buffer->size);
    for (size_t done = 0; done < size;) {
        const ssize_t length = pread(spool, to + done, size - done, offset + (off_t)done);
        if (length <= 0) {
            return fail(outcome, OUTCOME_CRASHED, "the values of %s were lost", buffer->name);
        }
        done += (size_t)length;
    }
    memset(to + size, 0, buffer->size - size);
    return true;
}

static bool take_set(Prepared *prepared, int set, Outcome *outcome)
{
    const Case *c = &prepared->c;
    const Json *made = json_at(json_get(prepared->manifest, "sets"), (size_t)set);
    char *expected = prepared->expected[set] = allocate_buffer(c->outputs_size);
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        char *input = exchange_input(&prepared->exchange, c, buffer, set);
        if ((buffer_is_input(buffer) &&
             !take_from_spool(input, buffer, json_at(json_get(made, "before"), i), outcome)) ||
            (buffer_is_output(buffer) &&
             !take_from_spool(expected + buffer->output_offset, buffer,
                              json_at(json_get(made, "after"), i), outcome))) {
            return false;
        }
    }
    return ftruncate(spool, json_int(made, "offset")) == 0 ||
           fail(outcome, OUTCOME_CRASHED, "cannot free memory: %s", strerror(errno));
}

static bool make_sets(Prepared *prepared, Json *layout, Outcome *outcome)
{
    /* From the end, so that the spool shrinks as the exchange fills. */
    for (int set = INPUT_SETS - 1; set >= 0; set--) {
        if (!take_set(prepared, set, outcome)) {
            return false;
        }
        channel_keep_alive();
    }
    json_object_object_del(prepared->manifest, "sets");
    json_set(layout, "manifest", json_object_get(prepared->manifest));
    return true;
}

/* One comparer sees all that is returned, so it is asked at the last such output. */
static bool compare(Prepared *prepared, const Buffer *output, int set, Outcome *outcome)
{
    const Case *c = &prepared->c;
    if (output != &c->buffers[c->buffer_count - 1]) {
        return true;
    }
    Json *details = json_object_new_object();
    json_set(details, "case", json_object_get(c->request));
    json_copy(details, prepared->manifest, "plan");
    json_set_int(details, "set", set);
    Json *inputs = json_add_array(details, "inputs");
    Json *got = json_add_array(details, "got");
    Json *want = json_add_array(details, "want");
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer->is_returned) {
            json_append(got, new_address(exchange_output(&prepared->exchange, buffer)));
            json_append(want, new_address(prepared->expected[set] + buffer->output_offset));
        } else {
            json_append(inputs, new_address(exchange_input(&prepared->exchange, c, buffer, set)));
        }
    }
    return ask_once("compare", details, NULL, outcome);
}

/* ---- The timed worker. */

static Json *opened; /* the request, which holds the names of the buffers */

static bool open_subject(Subject *subject, Json *request, Outcome *outcome)
{
    const Json *layout = json_get(request, "layout");
    json_object_put(opened);
    opened = json_object_get(request);
    declare_all(&subject->c, request, json_get(layout, "manifest"), false);
    subject->c.outputs_size = (size_t)json_int(layout, "outputs_size");

    Json *flags = json_object_new_object();
    const bool is_open = ask("open", request, flags, outcome);
    subject->has_converter = json_flag(flags, "has_converter");
    subject->is_called_singly = json_flag(flags, "is_called_singly");
    subject->is_about_to_compile = true;
    json_object_put(flags);
    return is_open;
}

static bool renew(Subject *subject, Json *layout, bool *is_alike, Outcome *outcome)
{
    (void)subject;
    Json *reply = json_object_new_object();
    const bool is_ok = ask("renew", json_get(layout, "manifest"), reply, outcome);
    *is_alike = json_flag(reply, "is_alike");
    json_object_put(reply);
    return is_ok;
}

static bool set_up(Subject *subject, Outcome *outcome)
{
    const Case *c = &subject->c;
    Json *details = json_object_new_object();
    json_set(details, "outputs", new_address(subject->exchange.outputs));
    Json *inputs = json_add_array(details, "inputs");
    Json *values = json_add_array(details, "values");
    for (size_t i = 0; i < c->buffer_count; i++) {
        json_append(inputs, new_address(c->buffers[i].memory));
        json_append(values, new_address(exchange_input(&subject->exchange, c, &c->buffers[i], 0)));
    }
    return ask_once("set_up", details, NULL, outcome);
}

static bool convert(Subject *subject, int set, Outcome *outcome)
{
    (void)subject;
    Json *details = json_object_new_object();
    json_set_int(details, "set", set);
    return ask_once("convert", details, NULL, outcome);
}

static void ready(Subject *subject, int set)
{
    if (!python.ready(set)) {
        ask("failure", NULL, NULL, &subject->c.outcome);
    }
}

static void call(Subject *subject, size_t count)
{
    if (!python.call(count)) {
        ask("failure", NULL, NULL, &subject->c.outcome);
    }
}

static bool keep(Subject *subject, Outcome *outcome)
{
    Json *reply = json_object_new_object();
    const bool is_kept = ask("keep", NULL, reply, outcome);
    if (json_flag(reply, "was_interpreted")) {
        subject->c.why_untimed = "right in Triton's interpreter, whose time says nothing of a GPU";
    }
    json_object_put(reply);
    return is_kept;
}

static bool follow(Subject *subject, bool is_starting, Json *reply, Outcome *outcome)
{
    (void)subject;
    return ask(is_starting ? "follow" : "compare_paths", NULL, reply, outcome);
}

static bool explain_wrong(Subject *subject, Json *reply, Outcome *outcome)
{
    (void)subject;
    return ask("explain", NULL, reply, outcome);
}

static bool report(Subject *subject, Json *reply, Outcome *outcome)
{
    (void)subject;
    Json *details = json_object_new_object();
    json_set(details, "phases", json_object_get(subject_phases(reply)));
    json_copy(details, reply, "kernels");
    json_copy(details, reply, "notes");
    return ask_once("report", details, reply, outcome);
}

static bool tear_down(Subject *subject, Outcome *outcome)
{
    (void)subject;
    return ask("close", NULL, NULL, outcome);
}

static const Language python_language = {
    .load = load,
    .describe = describe,
    .define = define,
    .make_sets = make_sets,
    .compare = compare,
    .open = open_subject,
    .renew = renew,
    .set_up = set_up,
    .convert = convert,
    .ready = ready,
    .call = call,
    .keep = keep,
    .follow = follow,
    .explain = explain_wrong,
    .report = report,
    .tear_down = tear_down,
    .how_to_overwrite = "the defining benchmark must name it in may_overwrite()",
};

/*
 * By default malloc gives memory back, or not, by what happens to lie above it on the heap. A
 * call's temporaries then cost page faults in one file and none in its copy under a longer name.
 */
static void keep_freed_memory(void)
{
    enum { LARGEST_ON_HEAP = 32 << 20 }; /* where malloc's own threshold ends up */
    mallopt(M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
}

/* Forks of one process would all have the same luck with addresses. Nothing here is freed. */
static void scatter_heap(uint64_t *random)
{
    enum { SMALL_BLOCKS = 64, SMALL_SIZE = 2048, LARGE_SIZE = 1 << 17, MAX_PAGES = 256 };
    static void *volatile blocks[SMALL_BLOCKS + 2];
    for (size_t i = 0; i < SMALL_BLOCKS; i++) {
        blocks[i] = malloc(1 + random_next(random) % SMALL_SIZE);
    }
    blocks[SMALL_BLOCKS] = malloc(LARGE_SIZE + random_next(random) % LARGE_SIZE);
    const size_t gap = (1 + random_next(random) % MAX_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    blocks[SMALL_BLOCKS + 1] = mmap(NULL, gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    (void)blocks;
}

void wt_python_serve(PythonAsk ask_python, PythonReady ready_python, PythonCall call_python)
{
    enum { MAX_STACK_GAP = 8192 };
    python.ask = ask_python;
    python.ready = ready_python;
    python.call = call_python;
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random) {
        abort();
    }
    keep_freed_memory();
    scatter_heap(&random);
    volatile char *stack_gap = alloca(1 + random_next(&random) % MAX_STACK_GAP);
    *stack_gap = 0;
    requests_serve(&python_language);
}
