#include "harness/judge.h"

#include "harness/elements.h"
#include "harness/language.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static Prepared *prepared_cases;

static double length_in(const Buffer *buffer, const char *outputs)
{
    double length = (double)buffer->count;
    if (buffer->length) {
        elements_read(buffer->length->type, outputs + buffer->length->output_offset, 1, &length);
    }
    return length;
}

static Output output_of(const Prepared *prepared, const Buffer *buffer, int set)
{
    return (Output){
        .name = buffer->name,
        .type = buffer->type,
        .got = exchange_output(&prepared->exchange, buffer),
        .want = prepared->expected[set] + buffer->output_offset,
        .count = (size_t)length_in(buffer, prepared->expected[set]),
        .tolerance = buffer->tolerance,
        .poison = buffer->is_returned ? NO_POISON : element_poison(buffer->type, set),
        .is_unordered = buffer->is_unordered,
    };
}

static bool accepts_zeros(const Prepared *prepared, const Buffer *buffer)
{
    void *zeros = allocate(buffer->size, 1);
    bool accepted = true;
    for (int set = 0; accepted && set < INPUT_SETS; set++) {
        Output output = output_of(prepared, buffer, set);
        output.got = zeros;
        output.is_unordered = false;
        accepted = checker_compare(&output, NULL, &(Outcome){0});
    }
    free(zeros);
    return accepted;
}

static bool settle_tolerance(const Prepared *prepared, Buffer *buffer, Outcome *outcome)
{
    const void *arrays[INPUT_SETS];
    size_t counts[INPUT_SETS];
    for (int set = 0; set < INPUT_SETS; set++) {
        const double length = length_in(buffer, prepared->expected[set]);
        if (length < 0 || length > (double)buffer->count) {
            return fail(outcome, OUTCOME_INVALID, "the reference gives %s %.0f of its %zu elements",
                        buffer->name, length, buffer->count);
        }
        arrays[set] = prepared->expected[set] + buffer->output_offset;
        counts[set] = (size_t)length;
    }
    const double typical = checker_typical_size(buffer->type, arrays, counts, INPUT_SETS);
    const Tolerance tolerance = buffer->tolerance;
    if (tolerance.is_default) {
        buffer->tolerance = checker_default_tolerance(buffer->type, typical);
    } else if (case_is_timed(&prepared->c) && typical > 0 &&
               typical <= tolerance.relative * typical + tolerance.absolute &&
               accepts_zeros(prepared, buffer)) {
        return fail(outcome, OUTCOME_INVALID,
                    "the tolerance of %s is so loose that an output of zeros would pass",
                    buffer->name);
    }
    return true;
}

static bool settle_outputs(Prepared *prepared, Outcome *outcome)
{
    Case *c = &prepared->c;
    bool has_output = false;
    for (size_t i = 0; i < c->buffer_count; i++) {
        if (buffer_is_output(&c->buffers[i])) {
            has_output = true;
            if (!settle_tolerance(prepared, &c->buffers[i], outcome)) {
                return false;
            }
        }
    }
    return has_output || !case_is_timed(c) ||
           fail(outcome, OUTCOME_INVALID, "there is no output to check");
}

/* The sets, one working copy in each worker, and the exchange's outputs. */
static bool fits_in_memory(const Case *c, Json *reply, Outcome *outcome)
{
    const size_t kept = INPUT_SETS * (c->inputs_size + c->outputs_size);
    size_t needed = kept + c->outputs_size;
    for (size_t i = 0; i < c->buffer_count; i++) {
        needed += c->buffers[i].size;
    }
    const double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    json_set_int(reply, "memory", (int64_t)kept);
    return (double)needed <= 0.8 * host ||
           fail(outcome, OUTCOME_SKIPPED, "needs %.1f GiB of the host's %.1f GiB of memory",
                (double)needed / 0x1p30, host / 0x1p30);
}

static void prepared_free(Prepared *prepared)
{
    for (int set = 0; set < INPUT_SETS; set++) {
        free(prepared->expected[set]);
    }
    exchange_destroy(&prepared->exchange);
    case_free(&prepared->c);
    json_object_put(prepared->manifest);
    free(prepared);
}

bool judge_prepare(Json *request, Json *reply, Outcome *outcome)
{
    static int64_t last_id;
    /* Keeps timed workers of the same user from reading the answers through /proc. */
    prctl(PR_SET_DUMPABLE, 0);

    Prepared *prepared = allocate(1, sizeof *prepared);
    prepared->renewal = (uint64_t)json_int(request, "renewal");
    prepared->seed = (uint64_t)json_int(request, "seed");
    Case *c = &prepared->c;
    Json *layout = json_add_object(reply, "layout");
    if (!language->define(prepared, request, outcome) || !fits_in_memory(c, reply, outcome) ||
        !exchange_create(&prepared->exchange, c, layout, outcome) ||
        !language->make_sets(prepared, layout, outcome) ||
        (!prepared->renewal && !settle_outputs(prepared, outcome))) {
        prepared_free(prepared);
        return false;
    }
    prepared->id = ++last_id;
    prepared->next = prepared_cases;
    prepared_cases = prepared;
    json_set_int(reply, "id", prepared->id);
    return true;
}

static Prepared **find_prepared(const Json *request, Outcome *outcome)
{
    for (Prepared **link = &prepared_cases; *link; link = &(*link)->next) {
        if ((*link)->id == json_int(request, "id")) {
            return link;
        }
    }
    fail(outcome, OUTCOME_CRASHED, "the judge has no such case");
    return NULL;
}

bool judge_release(Json *request, Json *reply, Outcome *outcome)
{
    (void)reply;
    Prepared **link = find_prepared(request, outcome);
    if (link) {
        Prepared *prepared = *link;
        *link = prepared->next;
        prepared_free(prepared);
    }
    return link != NULL;
}

static void add_difference(Difference *total, const Difference *part)
{
    const bool is_known = !isnan(total->max_error + part->max_error);
    total->differing += part->differing;
    total->unwritten += part->unwritten;
    total->max_error = is_known ? fmax(total->max_error, part->max_error) : NAN;
    total->max_relative = is_known ? fmax(total->max_relative, part->max_relative) : NAN;
}

/*
 * The first mismatch is the one reported, and `difference` covers them all. Comparers come last, so
 * that they can rely on lengths that were found right. Unless it is NaN, `max_error` replaces the
 * tolerances.
 */
static bool compare_outputs(Prepared *prepared, int set, double max_error, Difference *difference,
                            Outcome *outcome)
{
    const Case *c = &prepared->c;
    bool matches = true;
    enum { FIXED_LENGTH, VARIABLE_LENGTH, OWN_COMPARER, STAGES };
    for (int stage = 0; stage < STAGES; stage++) {
        for (size_t i = 0; i < c->buffer_count; i++) {
            const Buffer *buffer = &c->buffers[i];
            const int built_in_stage = buffer->length ? VARIABLE_LENGTH : FIXED_LENGTH;
            if (!buffer_is_output(buffer) ||
                stage != (buffer->has_comparer ? OWN_COMPARER : built_in_stage)) {
                continue;
            }
            Output output = output_of(prepared, buffer, set);
            if (!isnan(max_error)) {
                output.tolerance = (Tolerance){.absolute = max_error};
            }
            Difference part = {0};
            if (!buffer->has_comparer) {
                matches &= checker_compare(&output, &part, matches ? outcome : &(Outcome){0});
            } else if (!matches || !language->compare(prepared, buffer, set, outcome)) {
                matches = false;
                part.max_error = NAN;
            }
            add_difference(difference, &part);
        }
    }
    return matches;
}

/* The start of each output is enough, since it only has to tell one answer from the next. */
static uint64_t fingerprint_outputs(const Prepared *prepared)
{
    enum { MAX_BYTES = 1024 };
    uint64_t hash = 0;
    for (size_t i = 0; i < prepared->c.buffer_count; i++) {
        const Buffer *buffer = &prepared->c.buffers[i];
        if (buffer_is_output(buffer) && !buffer->length) {
            hash = mix_bytes(hash, exchange_output(&prepared->exchange, buffer),
                             buffer->size < MAX_BYTES ? buffer->size : MAX_BYTES);
        }
    }
    return hash;
}

static bool is_answer_to(Prepared *prepared, int set, double max_error)
{
    return compare_outputs(prepared, set, max_error, &(Difference){0}, &(Outcome){0});
}

/*
 * Sums of random inputs are all alike, so an approximation can land on another set's answer. With
 * few elements to go by, it must repeat an earlier output, and be far nearer to that set's answer.
 */
static bool is_remembered(Prepared *prepared, int other, const Difference *difference)
{
    enum { BEYOND_LUCK = 16, TIMES_NEARER = 256 };
    if (!is_answer_to(prepared, other, NAN)) {
        return false;
    }
    return difference->differing >= BEYOND_LUCK ||
           (fingerprint_outputs(prepared) == prepared->answers[other] &&
            is_answer_to(prepared, other, difference->max_error / TIMES_NEARER));
}

bool judge_verify(Json *request, Json *reply, Outcome *outcome)
{
    Prepared **link = find_prepared(request, outcome);
    if (!link) {
        return false;
    }
    Prepared *prepared = *link;
    const int set = (int)((uint64_t)json_int(request, "set") % INPUT_SETS);
    prepared->answers[set] = fingerprint_outputs(prepared);
    Difference difference = {0};
    if (compare_outputs(prepared, set, NAN, &difference, outcome)) {
        return true;
    }
    if (difference.differing > 0) {
        Json *entry = json_add_object(reply, "difference");
        json_set_int(entry, "differing", (int64_t)difference.differing);
        json_set_number(entry, "max_error", difference.max_error);
        json_set_number(entry, "max_relative", difference.max_relative);
    }
    json_set_flag(reply, "is_trick", difference.unwritten > 0);
    /* Only a set that the variant has been given before can have been remembered. */
    const int sets_seen = json_flag(request, "timed") ? INPUT_SETS : set;
    for (int other = 0; other < sets_seen; other++) {
        if (other != set && is_remembered(prepared, other, &difference)) {
            json_set_flag(reply, "is_trick", true);
            explain(outcome, "; this is the answer to earlier inputs: a cached answer");
            break;
        }
    }
    return false;
}
