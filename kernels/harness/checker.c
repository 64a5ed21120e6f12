#include "harness/checker.h"

#include "base/statistics.h"
#include "harness/elements.h"

#include <stdlib.h>

enum { CHUNK = 512, SAMPLED_SEGMENTS = 1024, MIN_FLUSHED = 3 };

static const void *element_at(wt_type type, const void *elements, size_t index)
{
    return (const char *)elements + index * element_type(type)->size;
}

static double value_at(wt_type type, const void *elements, size_t index)
{
    double value;
    elements_read(type, element_at(type, elements, index), 1, &value);
    return value;
}

double checker_typical_size(wt_type type, const void *const *arrays, const size_t *counts,
                            size_t array_count)
{
    double *sizes = allocate(array_count * SAMPLED_SEGMENTS, sizeof *sizes);
    size_t found = 0;
    for (size_t array = 0; array < array_count; array++) {
        const size_t count = counts[array];
        /* An odd stride does not keep landing in one column of a matrix. */
        const size_t stride = (count / SAMPLED_SEGMENTS + 1) | (count >= SAMPLED_SEGMENTS);
        for (size_t start = 0; start < count; start += stride) {
            for (size_t i = start; i < count && i < start + stride; i++) {
                const double value = value_at(type, arrays[array], i);
                if (value != 0 && isfinite(value)) {
                    sizes[found++] = fabs(value);
                    break;
                }
            }
        }
    }
    statistics_sort(sizes, found);
    const double typical = found ? sizes[(found - 1) / 2] : 0;
    free(sizes);
    return typical;
}

Tolerance checker_default_tolerance(wt_type type, double typical_size)
{
    const ElementType *element = element_type(type);
    return (Tolerance){
        .relative = element->tolerance,
        .absolute = element->tolerance * typical_size + element->tiny,
        .is_default = true,
    };
}

static bool is_poison(const Output *output, size_t index)
{
    const uint8_t *bytes = element_at(output->type, output->got, index);
    for (size_t i = 0; i < element_type(output->type)->size; i++) {
        if (bytes[i] != output->poison) {
            return false;
        }
    }
    return true;
}

static bool element_matches(const Output *output, size_t index, double got, double want)
{
    const Tolerance *tolerance = &output->tolerance;
    if (isnan(want)) {
        return isnan(got) && !is_poison(output, index);
    }
    if (isinf(want)) {
        return got == want;
    }
    if (tolerance->relative == 0 && tolerance->absolute == 0 &&
        !element_type(output->type)->is_float) {
        return memcmp(element_at(output->type, output->got, index),
                      element_at(output->type, output->want, index),
                      element_type(output->type)->size) == 0;
    }
    return fabs(got - want) <= tolerance->relative * fabs(want) + tolerance->absolute;
}

/* What one pass over an output found. */
typedef struct {
    Difference difference;
    size_t first_bad;
    size_t unwritten_zeros; /* never written, where the reference has left its initial zero */
    /* About the values so small that the absolute tolerance would let a zero stand for them: */
    double rounding_noise; /* the largest error among those that are not zeroed */
    size_t zeroed;
} Survey;

static void survey_mismatch(const Output *output, Survey *survey, size_t index, double got,
                            double want)
{
    const Tolerance *tolerance = &output->tolerance;
    Difference *difference = &survey->difference;
    if (difference->differing++ == 0) {
        survey->first_bad = index;
    }
    difference->unwritten += is_poison(output, index);
    survey->unwritten_zeros += want == 0 && is_poison(output, index);
    const double error = fabs(got - want);
    if (!isfinite(error)) {
        difference->max_error = difference->max_relative = NAN;
    } else if (!isnan(difference->max_error)) {
        const bool has_scale = tolerance->is_default && tolerance->relative > 0;
        const double typical = has_scale ? tolerance->absolute / tolerance->relative : 0;
        difference->max_error = fmax(difference->max_error, error);
        difference->max_relative =
            fmax(difference->max_relative, error / fmax(fabs(want), typical));
    }
}

static Survey survey_output(const Output *output)
{
    const bool is_float = element_type(output->type)->is_float;
    const Tolerance tolerance = output->tolerance;
    Survey survey = {0};
    double got[CHUNK];
    double want[CHUNK];
    for (size_t start = 0; start < output->count; start += CHUNK) {
        const size_t length = output->count - start < CHUNK ? output->count - start : CHUNK;
        const void *got_chunk = element_at(output->type, output->got, start);
        const void *want_chunk = element_at(output->type, output->want, start);
        if (memcmp(got_chunk, want_chunk, length * element_type(output->type)->size) == 0) {
            continue;
        }
        elements_read(output->type, got_chunk, length, got);
        elements_read(output->type, want_chunk, length, want);
        for (size_t i = 0; i < length; i++) {
            const double error = fabs(got[i] - want[i]);
            const double size = fabs(want[i]);
            if (is_float && size > tolerance.absolute && error < tolerance.relative * size) {
                continue; /* nearly every element, so it is decided without a call */
            }
            if (!element_matches(output, start + i, got[i], want[i])) {
                survey_mismatch(output, &survey, start + i, got[i], want[i]);
            } else if (got[i] == 0) {
                survey.zeroed += size > 0;
            } else if (size <= tolerance.absolute) {
                survey.rounding_noise = fmax(survey.rounding_noise, error);
            }
        }
    }
    return survey;
}

/*
 * Cancellation can turn a small value into an exact zero, but then it leaves errors of that size
 * in the other small values too. Several zeros that no such error explains were flushed.
 */
static void find_flushed(const Output *output, Survey *survey)
{
    const double excused = fmax(4 * survey->rounding_noise, element_type(output->type)->tiny);
    Survey flushed = {0};
    for (size_t i = 0; i < output->count; i++) {
        if (value_at(output->type, output->got, i) != 0) {
            continue;
        }
        const double want = value_at(output->type, output->want, i);
        if (fabs(want) > excused) {
            survey_mismatch(output, &flushed, i, 0, want);
        }
    }
    if (flushed.difference.differing >= MIN_FLUSHED) {
        flushed.zeroed = flushed.difference.differing;
        *survey = flushed;
    }
}

static void report(const Output *output, const Survey *survey, Outcome *outcome)
{
    const size_t index = survey->first_bad;
    const Difference *difference = &survey->difference;
    char got[ELEMENT_TEXT_SIZE];
    char want[ELEMENT_TEXT_SIZE];
    element_print(output->type, element_at(output->type, output->got, index), got);
    element_print(output->type, element_at(output->type, output->want, index), want);
    fail(outcome, OUTCOME_WRONG, "%s%s[%zu] is %s, expected %s; %zu of %zu differ",
         output->is_unordered ? "after sorting, " : "", output->name, index, got, want,
         difference->differing, output->count);

    /* Rounding to a type with 8 bits of precision stays within a few percent. */
    const bool has_lower_type = output->type == WT_F32 || output->type == WT_F64;
    const bool is_partly_written =
        difference->unwritten > 0 && difference->unwritten < output->count;
    if (is_partly_written && survey->unwritten_zeros == difference->unwritten) {
        explain(outcome,
                ": the variant writes only part of %s, and the reference has zeros in the rest. "
                "If that part is all that counts, as in a causal triangle, declare %s with "
                "WT_INOUT, so that the rest keeps its values on both sides",
                output->name, output->name);
    } else if (difference->unwritten == difference->differing) {
        explain(outcome, ": never written, or read before being written");
    } else if (survey->zeroed == difference->differing &&
               value_at(output->type, output->got, index) == 0) {
        explain(outcome, ": zeros in place of small values");
    } else if (has_lower_type && difference->max_relative < 0.03) {
        explain(outcome, ", by at most %.2g of their size: lower precision?",
                difference->max_relative);
    }
}

static bool compare_in_order(const Output *output, Difference *difference, Outcome *outcome)
{
    Survey survey = survey_output(output);
    if (survey.difference.differing > 0) {
        survey.zeroed = 0;
    } else if (output->tolerance.is_default && survey.zeroed >= MIN_FLUSHED) {
        find_flushed(output, &survey);
    }
    if (survey.difference.differing == 0) {
        return true;
    }
    if (difference) {
        *difference = survey.difference;
    }
    report(output, &survey, outcome);
    return false;
}

/* Equal for equal multisets, and otherwise with a chance of 2^-64. */
static uint64_t unordered_hash(const Output *output, const char *elements)
{
    const size_t size = element_type(output->type)->size;
    uint64_t sum = 0;
    for (size_t i = 0; i < output->count; i++) {
        uint64_t bits = 0;
        if (size == sizeof(uint32_t)) { /* the usual size gets an inlined copy */
            memcpy(&bits, elements + i * size, sizeof(uint32_t));
        } else {
            memcpy(&bits, elements + i * size, size);
        }
        sum += random_next(&bits);
    }
    return sum;
}

static void *sorted_copy(const Output *output, const void *elements)
{
    const size_t size = output->count * element_type(output->type)->size;
    void *copy = memcpy(allocate_buffer(size), elements, size);
    elements_sort(output->type, copy, output->count);
    return copy;
}

bool checker_compare(const Output *output, Difference *difference, Outcome *outcome)
{
    if (!output->is_unordered) {
        return compare_in_order(output, difference, outcome);
    }
    if (unordered_hash(output, output->got) == unordered_hash(output, output->want)) {
        return true;
    }
    void *got = sorted_copy(output, output->got);
    void *want = sorted_copy(output, output->want);
    Output sorted = *output;
    sorted.got = got;
    sorted.want = want;
    const bool matches = compare_in_order(&sorted, difference, outcome);
    free(got);
    free(want);
    return matches;
}
