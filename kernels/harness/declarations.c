/* The functions of warptrend.h, apart from axes. They check everything: users call them. */
#include "harness/case.h"
#include "harness/elements.h"

#include <stdlib.h>

/* 1 TiB, which also keeps every sum of sizes far from overflow. */
static const size_t max_buffer_size = (size_t)1 << 40;

void wt_skip(wt_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(&case_of(run)->outcome, OUTCOME_SKIPPED, format, arguments);
    va_end(arguments);
}

void wt_fail(wt_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(&case_of(run)->outcome, case_of(run)->failure_kind, format, arguments);
    va_end(arguments);
}

bool wt_is_case(const wt_run *run, const char *label)
{
    return json_text_is(((const Case *)run)->request, "label", label);
}

uint64_t wt_random(wt_run *run)
{
    return random_next(&case_of(run)->random);
}

double wt_uniform(wt_run *run)
{
    return random_uniform(&case_of(run)->random);
}

/* One name may serve on every GPU, as `parts[i]` does in a loop, each time for another field. */
static bool is_taken(const Case *c, const char *name, int gpu, size_t field_offset)
{
    for (size_t i = 0; i < c->buffer_count; i++) {
        const Buffer *other = &c->buffers[i];
        if (strcmp(other->name, name) == 0 &&
            (other->gpu == gpu || other->field_offset == field_offset)) {
            return true;
        }
    }
    return false;
}

static Buffer *declare_buffer(wt_run *run, int gpu, const char *name, const void *field,
                              size_t element_size, int64_t count)
{
    Case *c = case_of(run);
    const uintptr_t offset = (uintptr_t)field - (uintptr_t)c->args;
    const size_t args_size = c->benchmark->args_size;
    size_t size = 0;
    if (!case_may_declare(run, name)) {
        return NULL;
    }
    if (offset >= args_size || args_size - offset < sizeof(void *)) {
        wt_fail(run, "%s is not a pointer in struct %s", name, c->benchmark->benchmark);
    } else if (is_taken(c, name, gpu, offset)) {
        wt_fail(run, "the buffer %s is declared twice", name);
    } else if (c->buffer_count == c->max_buffers) {
        wt_fail(run, "a benchmark may have at most %zu buffers", c->max_buffers);
    } else if (count < 0 || __builtin_mul_overflow(count, element_size, &size) ||
               size > max_buffer_size) {
        wt_fail(run, "%s cannot have %lld elements", name, (long long)count);
    } else {
        Buffer *buffer = &c->buffers[c->buffer_count++];
        *buffer = (Buffer){
            .name = name,
            .field_offset = offset,
            .role = WT_ROLE_SCRATCH,
            .type = WT_U8,
            .count = (size_t)count,
            .size = size,
            .tolerance = {.is_default = true},
            .gpu = gpu,
        };
        return buffer;
    }
    return NULL;
}

void wt_scratch(wt_run *run, const char *name, void *field, size_t element_size, int64_t count)
{
    declare_buffer(run, 0, name, field, element_size, count);
}

void wt_scratch_on(wt_run *run, int gpu, const char *name, void *field, size_t element_size,
                   int64_t count)
{
    if (gpu < 0 || gpu >= run->gpus) {
        wt_fail(run, "%s cannot be on GPU %d: WT_GPUS must first ask for more than %d", name, gpu,
                run->gpus);
        return;
    }
    declare_buffer(run, gpu, name, field, element_size, count);
}

void wt_buffer(wt_run *run, const char *name, void *field, wt_role role, wt_type type,
               int64_t count)
{
    Case *c = case_of(run);
    const ElementType *element = element_type(type);
    if (!element || role > WT_ROLE_SCRATCH) {
        wt_fail(run, "%s has an unknown type or role", name);
        return;
    }
    Buffer *buffer = declare_buffer(run, 0, name, field, element->size, count);
    if (!buffer) {
        return;
    }
    buffer->low = element->is_float ? -1 : 0;
    buffer->high = element->is_float ? 1 : fmin(100, element->limit);
    case_place(c, buffer, role, type);
}

void wt_work(wt_run *run, double bytes, double flops)
{
    if (!case_may_declare(run, "WT_WORK")) {
        return;
    }
    if (!(bytes >= 0 && flops >= 0 && isfinite(bytes + flops))) {
        wt_fail(run, "WT_WORK needs bytes and FLOPs of at least 0");
    }
    case_of(run)->bytes = bytes;
    case_of(run)->flops = flops;
}

void wt_arithmetic(wt_run *run, const char *kind)
{
    if (!case_may_declare(run, "WT_ARITHMETIC")) {
        return;
    }
    case_of(run)->arithmetic = arithmetic_from_name(kind);
    if (case_of(run)->arithmetic == ARITHMETIC_UNSTATED) {
        wt_fail(run, "WT_ARITHMETIC(\"%s\") is not one of: " ARITHMETIC_NAMES, kind ? kind : "");
    }
}

static Buffer *declared(wt_run *run, const char *name, bool as_input)
{
    Buffer *buffer = case_may_declare(run, name) ? case_find_buffer(case_of(run), name) : NULL;
    if (buffer && (as_input ? buffer_is_input(buffer) : buffer_is_output(buffer))) {
        return buffer;
    }
    wt_fail(run, "declare %s as an %s first", name, as_input ? "input" : "output");
    return NULL;
}

void wt_range(wt_run *run, const char *name, double low, double high)
{
    Buffer *buffer = declared(run, name, true);
    if (!buffer || buffer->count == 0) {
        return;
    }
    const ElementType *element = element_type(buffer->type);
    const bool has_values = element->is_float ? low < high : ceil(low) < ceil(high);
    if (!has_values || low < element->lowest || high > element->limit) {
        wt_fail(run, "[%g, %g) is no range for the %s input %s", low, high, element->name, name);
        return;
    }
    buffer->low = low;
    buffer->high = high;
}

void wt_tolerance(wt_run *run, const char *name, double relative, double absolute)
{
    Buffer *buffer = declared(run, name, false);
    if (!(relative >= 0 && absolute >= 0 && isfinite(relative + absolute))) {
        wt_fail(run, "the tolerances of %s must be finite and at least 0", name);
    } else if (buffer) {
        buffer->tolerance = (Tolerance){.relative = relative, .absolute = absolute};
    }
}

void wt_length(wt_run *run, const char *name, const char *length_name)
{
    Buffer *buffer = declared(run, name, false);
    const Buffer *length = declared(run, length_name, false);
    if (!buffer || !length) {
        return;
    }
    if (element_type(length->type)->is_float || length->count == 0 || length == buffer) {
        wt_fail(run, "the length of %s must be another output, of at least one integer", name);
        return;
    }
    buffer->length = length;
}

void wt_unordered(wt_run *run, const char *name)
{
    Buffer *buffer = declared(run, name, false);
    if (buffer) {
        buffer->is_unordered = true;
    }
}

void wt_check_case(wt_run *run, const char *label, const char *params)
{
    if (!case_may_declare(run, label)) {
        return;
    }
    if (json_get(case_of(run)->check_cases, label)) {
        wt_fail(run, "the check case \"%s\" is declared twice", label);
    }
    json_set_text(case_of(run)->check_cases, label, params);
}

void wt_twin(wt_run *run, const char *variant)
{
    if (!case_may_declare(run, "WT_TWIN")) {
        return;
    }
    if (!module_find_variant(case_of(run)->benchmark->benchmark, variant)) {
        wt_fail(run, "the twin %s is not a variant", variant);
    }
    case_of(run)->twin = variant;
}
