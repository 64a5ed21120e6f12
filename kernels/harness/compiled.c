/* A benchmark in C, C++ or CUDA: the functions that its shared object has registered. */
#include "harness/catalog.h"
#include "harness/channel.h"
#include "harness/elements.h"
#include "harness/language.h"

#include <stdlib.h>

static bool load(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    return module_load(json_text_or(request, "path", ""), outcome);
}

static const wt_hook *hook_of(const Case *c, wt_hook_kind kind, const char *name)
{
    return module_find(kind, c->benchmark->benchmark, name);
}

static bool define(Prepared *prepared, Json *request, Outcome *outcome)
{
    Case *c = &prepared->c;
    if (!case_define(c, json_get(request, "case"), NULL, outcome)) {
        return false;
    }
    const wt_hook *hook;
    for (size_t i = 0; (hook = module_hook_at(i)); i++) {
        if (hook != hook_of(c, WT_HOOK_COMPARER, hook->name)) {
            continue;
        }
        Buffer *buffer = case_find_buffer(c, hook->name);
        if (!buffer || !buffer_is_output(buffer)) {
            return fail(outcome, OUTCOME_INVALID, "%s has a comparer, but is no output",
                        hook->name);
        }
        buffer->has_comparer = true;
    }
    return true;
}

static bool generate(Prepared *prepared, int set, Outcome *outcome)
{
    Case *c = &prepared->c;
    const uint64_t renewal = set == 0 ? 0 : prepared->renewal;
    uint64_t seed = random_next(&(uint64_t){prepared->seed}) + renewal * INPUT_SETS + (uint64_t)set;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer_is_input(buffer)) {
            void *input = exchange_input(&prepared->exchange, c, buffer, set);
            uint64_t random =
                mix_bytes(random_next(&(uint64_t){seed}), buffer->name, strlen(buffer->name));
            elements_randomize(buffer->type, input, buffer->count, buffer->low, buffer->high,
                               &random);
            case_bind(c->args, buffer, input);
        } else {
            case_bind(c->args, buffer, buffer->memory);
        }
    }
    c->random = random_next(&seed);
    return case_call(c, hook_of(c, WT_HOOK_GENERATOR, ""), OUTCOME_INVALID, outcome);
}

/* The reference works on copies, so that whatever it does to them, variants get the originals. */
static bool compute_reference(Prepared *prepared, int set, Outcome *outcome)
{
    Case *c = &prepared->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer_is_input(buffer)) {
            memcpy(buffer->memory, exchange_input(&prepared->exchange, c, buffer, set),
                   buffer->size);
        } else {
            memset(buffer->memory, 0, buffer->size);
        }
        case_bind(c->args, buffer, buffer->memory);
    }
    if (!case_call(c, hook_of(c, WT_HOOK_REFERENCE, ""), OUTCOME_INVALID, outcome)) {
        return false;
    }
    prepared->expected[set] = allocate_buffer(c->outputs_size);
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer_is_output(buffer)) {
            memcpy(prepared->expected[set] + buffer->output_offset, buffer->memory, buffer->size);
        }
    }
    return true;
}

static bool make_sets(Prepared *prepared, Json *layout, Outcome *outcome)
{
    (void)layout;
    Case *c = &prepared->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        c->buffers[i].memory = allocate_buffer(c->buffers[i].size);
    }
    bool computed = true;
    for (int set = 0; computed && set < INPUT_SETS; set++) {
        computed = generate(prepared, set, outcome) &&
                   (prepared->renewal || compute_reference(prepared, set, outcome));
        channel_keep_alive();
    }
    for (size_t i = 0; i < c->buffer_count; i++) {
        free(c->buffers[i].memory);
        c->buffers[i].memory = NULL;
    }
    return computed;
}

static bool compare(Prepared *prepared, const Buffer *output, int set, Outcome *outcome)
{
    Case *c = &prepared->c;
    void *want = memcpy(allocate_buffer(c->benchmark->args_size), c->args, c->benchmark->args_size);
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *buffer = &c->buffers[i];
        if (buffer_is_output(buffer)) {
            case_bind(c->args, buffer, exchange_output(&prepared->exchange, buffer));
            case_bind(want, buffer, prepared->expected[set] + buffer->output_offset);
        } else {
            const void *input = exchange_input(&prepared->exchange, c, buffer, set);
            case_bind(c->args, buffer, buffer_is_input(buffer) ? input : NULL);
            case_bind(want, buffer, buffer_is_input(buffer) ? input : NULL);
        }
    }
    c->run.expected = want;
    const wt_hook *comparer = hook_of(c, WT_HOOK_COMPARER, output->name);
    const bool matches = case_call(c, comparer, OUTCOME_WRONG, outcome);
    c->run.expected = NULL;
    free(want);
    return matches;
}

static bool call_own(Subject *subject, wt_hook_kind kind, Outcome *outcome)
{
    Case *c = &subject->c;
    return case_call(c, hook_of(c, kind, subject->variant->name), OUTCOME_CRASHED, outcome);
}

static bool open_subject(Subject *subject, Json *request, Outcome *outcome)
{
    Case *c = &subject->c;
    const char *name = json_text_or(request, "variant", "");
    if (!case_define(c, json_get(request, "case"), name, outcome)) {
        return false;
    }
    subject->variant = module_find_variant(c->benchmark->benchmark, name);
    if (!subject->variant) {
        return fail(outcome, OUTCOME_INVALID, "the build has no variant named %s", name);
    }
    subject->has_converter = hook_of(c, WT_HOOK_CONVERT, name) != NULL;
    return exchange_adopt(c, json_get(request, "layout"), outcome);
}

static bool renew(Subject *subject, Json *layout, bool *is_alike, Outcome *outcome)
{
    *is_alike = true;
    return exchange_adopt(&subject->c, layout, outcome);
}

static bool set_up(Subject *subject, Outcome *outcome)
{
    Case *c = &subject->c;
    for (size_t i = 0; i < c->buffer_count; i++) {
        case_bind(c->args, &c->buffers[i], c->buffers[i].memory);
    }
    return call_own(subject, WT_HOOK_SETUP, outcome);
}

static bool convert(Subject *subject, int set, Outcome *outcome)
{
    (void)set;
    return call_own(subject, WT_HOOK_CONVERT, outcome);
}

static void ready(Subject *subject, int set)
{
    (void)subject;
    (void)set;
}

static void call(Subject *subject, size_t count)
{
    void (*const variant)(void *, wt_run *) = subject->variant->call;
    void *const args = subject->c.args;
    wt_run *const run = &subject->c.run;
    for (size_t i = 0; i < count; i++) {
        variant(args, run);
    }
}

/* Its outputs are all in the harness's buffers, where the device finds them. */
static bool keep(Subject *subject, Outcome *outcome)
{
    (void)subject;
    (void)outcome;
    return true;
}

static bool explain_wrong(Subject *subject, Json *reply, Outcome *outcome)
{
    (void)reply;
    return keep(subject, outcome);
}

static bool report(Subject *subject, Json *reply, Outcome *outcome)
{
    (void)outcome;
    json_set_text(reply, "twin", subject->c.twin);
    json_set_text(reply, "arithmetic", arithmetic_name(subject->c.arithmetic));
    return true;
}

static bool tear_down(Subject *subject, Outcome *outcome)
{
    return call_own(subject, WT_HOOK_TEARDOWN, outcome);
}

const Language compiled_language = {
    .load = load,
    .describe = catalog_describe,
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
    .explain = explain_wrong,
    .report = report,
    .tear_down = tear_down,
    .how_to_overwrite = "declare it with WT_INOUT",
};
