#include "harness/case.h"

#include <stdlib.h>

bool buffer_is_input(const Buffer *buffer)
{
    return buffer->role == WT_ROLE_INPUT || buffer->role == WT_ROLE_INOUT;
}

bool buffer_is_output(const Buffer *buffer)
{
    return buffer->role == WT_ROLE_OUTPUT ||
           (buffer->role == WT_ROLE_INOUT && !buffer->is_unchecked);
}

bool case_is_timed(const Case *c)
{
    return json_text(c->request, "label") == NULL;
}

Buffer *case_find_buffer(Case *c, const char *name)
{
    for (size_t i = 0; i < c->buffer_count; i++) {
        if (strcmp(c->buffers[i].name, name) == 0) {
            return &c->buffers[i];
        }
    }
    return NULL;
}

void case_bind(void *args, const Buffer *buffer, const void *memory)
{
    memcpy((char *)args + buffer->field_offset, (const void *)&memory, sizeof memory);
}

bool case_succeeded(Case *c, Outcome *outcome)
{
    if (c->outcome.kind == OUTCOME_OK) {
        return true;
    }
    fail(outcome, c->outcome.kind, "%s", c->outcome.reason);
    c->outcome.kind = OUTCOME_OK;
    return false;
}

bool case_call(Case *c, const wt_hook *hook, OutcomeKind failure_kind, Outcome *outcome)
{
    c->failure_kind = failure_kind;
    if (hook) {
        hook->call(c->args, &c->run);
    }
    return case_succeeded(c, outcome);
}

bool case_may_declare(wt_run *run, const char *name)
{
    if (!case_of(run)->is_declaring) {
        wt_fail(run, "%s can only be declared in WT_BENCHMARK or WT_CONFIGURE", name);
    }
    return case_of(run)->is_declaring;
}

void case_init(Case *c, Json *request, size_t max_buffers)
{
    *c = (Case){
        .run.gpus = 1,
        .request = json_object_get(request),
        .params = json_object_new_object(),
        .axes = json_object_new_object(),
        .constants = json_object_new_object(),
        .check_cases = json_object_new_object(),
        .buffers = allocate(max_buffers, sizeof(Buffer)),
        .max_buffers = max_buffers,
        .bytes = NAN,
        .flops = NAN,
    };
}

void case_place(Case *c, Buffer *buffer, wt_role role, wt_type type)
{
    buffer->role = role;
    buffer->type = type;
    if (buffer_is_input(buffer)) {
        buffer->input_offset = c->inputs_size;
        c->inputs_size += round_up(buffer->size, BUFFER_ALIGNMENT);
    }
    if (buffer_is_output(buffer)) {
        buffer->output_offset = c->outputs_size;
        c->outputs_size += round_up(buffer->size, BUFFER_ALIGNMENT);
    }
}

bool case_define(Case *c, Json *request, const char *variant, Outcome *outcome)
{
    enum { MAX_BUFFERS = 64 };
    const char *benchmark = json_text_or(request, "benchmark", "");
    case_init(c, request, MAX_BUFFERS);
    c->benchmark = module_find(WT_HOOK_BENCHMARK, benchmark, "");
    if (!c->benchmark) {
        return fail(outcome, OUTCOME_INVALID, "the build has no benchmark named %s", benchmark);
    }
    c->args = memset(allocate_buffer(c->benchmark->args_size), 0, c->benchmark->args_size);
    const wt_hook *configure = variant ? module_find(WT_HOOK_CONFIGURE, benchmark, variant) : NULL;
    c->is_declaring = true;
    bool defined = case_call(c, c->benchmark, OUTCOME_INVALID, outcome);
    c->may_take_gpus = configure && module_find(WT_HOOK_GPU_VARIANT, benchmark, variant);
    defined = defined && case_call(c, configure, OUTCOME_INVALID, outcome);
    c->is_declaring = c->may_take_gpus = false;
    return defined;
}

void case_free(Case *c)
{
    json_object_put(c->request);
    json_object_put(c->params);
    json_object_put(c->axes);
    json_object_put(c->constants);
    json_object_put(c->check_cases);
    free(c->buffers);
    free(c->args);
    *c = (Case){0};
}
