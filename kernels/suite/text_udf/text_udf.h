#ifndef TEXT_UDF_H
#define TEXT_UDF_H

#include "warptrend.h"

enum { MEAN_LENGTH = 24 };

struct text_udf {
    int32_t n;
    int64_t size;           /* of all the strings */
    const int32_t *offsets; /* string i starts at offsets[i], in the input and in the output */
    const uint8_t *text;
    uint8_t *redacted;
    uint8_t *lowered; /* scratch: the intermediate columns */
    int32_t *signs;
};

WT_INLINE uint8_t lower(uint8_t c)
{
    return (uint8_t)(c - 'A') < 26 ? c | 0x20 : c;
}

/* Where a row's first @ is. Without one, its start, which hides nothing. */
WT_INLINE int32_t find_sign(const uint8_t *text, int32_t start, int32_t end)
{
    for (int32_t i = start; i < end; i++) {
        if (text[i] == '@') {
            return i;
        }
    }
    return start;
}

WT_INLINE uint8_t hide(uint8_t c, int32_t i, int32_t start, int32_t sign)
{
    return i > start && i < sign ? '*' : c;
}

WT_INLINE void find_in_row(const struct text_udf *p, int64_t row)
{
    p->signs[row] = find_sign(p->lowered, p->offsets[row], p->offsets[row + 1]);
}

WT_INLINE void hide_in_row(const struct text_udf *p, int64_t row)
{
    const struct text_udf a = *p; /* a store of a byte could change *p */
    const int32_t start = a.offsets[row];
    for (int32_t i = start, end = a.offsets[row + 1], sign = a.signs[row]; i < end; i++) {
        a.redacted[i] = hide(a.lowered[i], i, start, sign);
    }
}

WT_INLINE void redact_row(const struct text_udf *p, int64_t row)
{
    const struct text_udf a = *p;
    const int32_t start = a.offsets[row];
    const int32_t end = a.offsets[row + 1];
    const int32_t sign = find_sign(a.text, start, end);
    for (int32_t i = start; i < end; i++) {
        a.redacted[i] = hide(lower(a.text[i]), i, start, sign);
    }
}

static inline void declare_columns(struct text_udf *p, wt_run *run)
{
    WT_SCRATCH(lowered, p->size);
    WT_SCRATCH(signs, p->n);
}

#endif
