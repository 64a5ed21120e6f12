/* What a result's operations are, which picks its ceiling in a roofline. The harness shares it. */
#ifndef WARPTREND_BASE_ARITHMETIC_H
#define WARPTREND_BASE_ARITHMETIC_H

#include <stdbool.h>

typedef enum {
    ARITHMETIC_UNSTATED,
    ARITHMETIC_FP32,
    ARITHMETIC_FP64,
    ARITHMETIC_INT,
    /* From here on, they are the work of tensor cores. */
    ARITHMETIC_TF32,
    ARITHMETIC_FP16,
    ARITHMETIC_BF16,
    ARITHMETIC_FP8,
    ARITHMETIC_KINDS
} Arithmetic;

#define ARITHMETIC_NAMES "fp32 fp64 int tf32 fp16 bf16 fp8"

/* NULL if it is unstated. */
const char *arithmetic_name(Arithmetic kind);

/* Unstated for NULL, and for any text that is not among the names. */
Arithmetic arithmetic_from_name(const char *name);

bool arithmetic_is_tensor(Arithmetic kind);

#endif
