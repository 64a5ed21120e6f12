/* The element types of buffers. */
#ifndef WARPTREND_HARNESS_ELEMENTS_H
#define WARPTREND_HARNESS_ELEMENTS_H

#include "warptrend.h"

typedef struct {
    const char *name;
    size_t size;
    bool is_float;
    double lowest; /* finite values lie in [lowest, limit) */
    double limit;
    double tolerance; /* relative, by default */
    double tiny;      /* an error this small is underflow */
} ElementType;

const ElementType *element_type(wt_type type);

/* Exact, except for 64-bit integers past 2^53. */
void elements_read(wt_type type, const void *elements, size_t count, double *values);

/* Uniform in [low, high). */
void elements_randomize(wt_type type, void *elements, size_t count, double low, double high,
                        uint64_t *random);

void elements_sort(wt_type type, void *elements, size_t count);

enum { ELEMENT_TEXT_SIZE = 32 };
void element_print(wt_type type, const void *element, char text[ELEMENT_TEXT_SIZE]);

/* The byte that fills an output before a call: NaN for floats. No integer is unlikely enough, so
 * theirs changes with the input set. */
uint8_t element_poison(wt_type type, int set);

#endif
