/*
 * text_udf: redacts a column of addresses, so that "Name@Example.org" becomes "n***@example.org".
 *
 *   CPU  passes         lower, find and hide, each making a column; the first vectorises
 *        fused          all three on one row at a time
 *        fused_threads  every core takes rows
 *   GPU  launches       a kernel for each pass, as a dataframe library would run it
 *        one_kernel     fused, with a thread for each row
 *        lanes          fused, with eight lanes for each row, so that accesses coalesce
 */
// warptrend: sources = text_udf.cu
// warptrend: cflags = -fopenmp
// warptrend: ldflags = -fopenmp
#include "text_udf.h"

#include <ctype.h>

WT_BENCHMARK(text_udf)
{
    WT_AXIS(n, 1 << 10, 1 << 15, 1 << 20);
    p->size = (int64_t)MEAN_LENGTH * p->n;
    if (p->n < 0 || p->size > INT32_MAX - MEAN_LENGTH) {
        wt_fail(run, "the offsets must fit in 31 bits");
        return;
    }
    WT_INPUT(offsets, p->n + 1);
    WT_INPUT(text, p->size);
    WT_RANGE(text, '@', 'z' + 2); /* so a row has none, one or several of them */
    WT_OUTPUT(redacted, p->size);
    WT_WORK(2 * p->size + 4.0 * p->n, 0);

    WT_CHECK_CASE("empty", "n=0");
    WT_CHECK_CASE("odd, with empty rows", "n=1031");
}

/* Rows are from 0 to twice the mean long. */
WT_GENERATOR(text_udf)
{
    for (int32_t row = 0; row <= p->n; row++) {
        const int32_t shift = (int32_t)(wt_random(run) % 5) * (MEAN_LENGTH / 4) - MEAN_LENGTH / 2;
        ((int32_t *)p->offsets)[row] = row * MEAN_LENGTH + (row == 0 || row == p->n ? 0 : shift);
    }
}

WT_REFERENCE(text_udf)
{
    for (int64_t i = 0; i < p->size; i++) {
        p->redacted[i] = (uint8_t)tolower(p->text[i]);
    }
    for (int32_t row = 0; row < p->n; row++) {
        uint8_t *start = p->redacted + p->offsets[row];
        const uint8_t *sign = memchr(start, '@', p->offsets[row + 1] - p->offsets[row]);
        if (sign && sign > start) {
            memset(start + 1, '*', sign - start - 1);
        }
    }
}

WT_CONFIGURE(text_udf, passes)
{
    declare_columns(p, run);
}

WT_CPU_VARIANT(text_udf, passes)
{
    const struct text_udf a = *p;
#pragma omp simd
    for (int64_t i = 0; i < a.size; i++) {
        a.lowered[i] = lower(a.text[i]);
    }
    for (int32_t row = 0; row < a.n; row++) {
        find_in_row(&a, row);
    }
    for (int32_t row = 0; row < a.n; row++) {
        hide_in_row(&a, row);
    }
}

WT_CPU_VARIANT(text_udf, fused)
{
    for (int32_t row = 0; row < p->n; row++) {
        redact_row(p, row);
    }
}

WT_CPU_VARIANT(text_udf, fused_threads)
{
#pragma omp parallel for
    for (int32_t row = 0; row < p->n; row++) {
        redact_row(p, row);
    }
}
