#include "base/choices.h"

size_t choices_count(const Json *axes)
{
    size_t count = 1;
    json_object_object_foreach (axes, name, values) {
        (void)name;
        if (__builtin_mul_overflow(count, json_length(values), &count)) {
            return SIZE_MAX;
        }
    }
    return count;
}

Json *choices_at(const Json *axes, size_t number)
{
    Json *params = json_object_new_object();
    size_t stride = choices_count(axes);
    json_object_object_foreach (axes, name, values) {
        stride /= json_length(values);
        json_set(params, name, json_object_get(json_at(values, number / stride)));
        number %= stride;
    }
    return params;
}
