#include "harness/case.h"

#include <stdlib.h>

bool buffer_is_input(const Buffer *buffer)
{
    return buffer->role == WT_ROLE_INPUT || buffer->role == WT_ROLE_INOUT;
}

bool buffer_is_output(const Buffer *buffer)
{
    return buffer->role == WT_ROLE_OUTPUT || buffer->role == WT_ROLE_INOUT;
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

bool case_define(Case *c, Json *request, const char *variant, Outcome *outcome)
{
    const char *benchmark = json_text_or(request, "benchmark", "");
    *c = (Case){
        .benchmark = module_find(WT_HOOK_BENCHMARK, benchmark, ""),
        .request = json_object_get(request),
        .params = json_object_new_object(),
        .axes = json_object_new_object(),
        .check_cases = json_object_new_object(),
        .bytes = NAN,
        .flops = NAN,
    };
    if (!c->benchmark) {
        return fail(outcome, OUTCOME_INVALID, "the build has no benchmark named %s", benchmark);
    }
    c->args = memset(allocate_buffer(c->benchmark->args_size), 0, c->benchmark->args_size);
    const wt_hook *configure = variant ? module_find(WT_HOOK_CONFIGURE, benchmark, variant) : NULL;
    c->is_declaring = true;
    const bool defined = case_call(c, c->benchmark, OUTCOME_INVALID, outcome) &&
                         case_call(c, configure, OUTCOME_INVALID, outcome);
    c->is_declaring = false;
    return defined;
}

void case_free(Case *c)
{
    json_object_put(c->request);
    json_object_put(c->params);
    json_object_put(c->axes);
    json_object_put(c->check_cases);
    free(c->args);
    *c = (Case){0};
}
