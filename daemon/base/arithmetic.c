#include "base/arithmetic.h"

#include <string.h>

static const char *const names[ARITHMETIC_KINDS] = {
    [ARITHMETIC_FP32] = "fp32", [ARITHMETIC_FP64] = "fp64", [ARITHMETIC_INT] = "int",
    [ARITHMETIC_TF32] = "tf32", [ARITHMETIC_FP16] = "fp16", [ARITHMETIC_BF16] = "bf16",
    [ARITHMETIC_FP8] = "fp8",
};

const char *arithmetic_name(Arithmetic kind)
{
    return names[kind];
}

Arithmetic arithmetic_from_name(const char *name)
{
    for (Arithmetic kind = ARITHMETIC_FP32; name && kind < ARITHMETIC_KINDS; kind++) {
        if (strcmp(name, names[kind]) == 0) {
            return kind;
        }
    }
    return ARITHMETIC_UNSTATED;
}

bool arithmetic_is_tensor(Arithmetic kind)
{
    return kind >= ARITHMETIC_TF32;
}
