#include "model/setup.h"

typedef enum { PART_MACHINE = 1 << 0, PART_COMPILER = 1 << 1, PART_TIMING = 1 << 2 } PartKind;

/* Not the host or the card: a pool hands out another every night. */
static const struct {
    const char *key;
    PartKind kind;
} parts[] = {
    {"device", PART_MACHINE},        {"driver", PART_MACHINE},        {"cuda_driver", PART_MACHINE},
    {"cuda_runtime", PART_MACHINE},  {"toolkit", PART_COMPILER},      {"compiler", PART_COMPILER},
    {"cxx_compiler", PART_COMPILER}, {"python", PART_MACHINE},        {"torch", PART_MACHINE},
    {"triton", PART_MACHINE},        {"jax", PART_MACHINE},           {"cupy", PART_MACHINE},
    {"numpy", PART_MACHINE},         {"method_version", PART_TIMING},
};

Json *setup_new(const char *device, const Json *environment)
{
    Json *setup = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (json_text(environment, parts[i].key)) {
            json_copy(setup, environment, parts[i].key);
        }
    }
    json_set_text(setup, "device", device);
    json_set_number(setup, "method_version", json_number_or(environment, "method_version", 1));
    return setup;
}

/* NULL if it names none. */
static const char *part_of(const Json *setup, size_t part)
{
    return json_object_get_string(json_get(setup, parts[part].key));
}

static bool differs(const Json *a, const Json *b, size_t part)
{
    return part_of(a, part) && part_of(b, part) && strcmp(part_of(a, part), part_of(b, part)) != 0;
}

static unsigned kinds_that_differ(const Json *a, const Json *b)
{
    unsigned kinds = 0;
    for (size_t i = 0; a != b && i < G_N_ELEMENTS(parts); i++) {
        kinds |= differs(a, b, i) ? parts[i].kind : 0;
    }
    return kinds;
}

bool setups_agree(const Json *a, const Json *b)
{
    return kinds_that_differ(a, b) == 0;
}

bool setups_share_method(const Json *a, const Json *b)
{
    return !(kinds_that_differ(a, b) & PART_TIMING);
}

bool setup_has_moved(const Json *old, const Json *new)
{
    return kinds_that_differ(old, new) & (PART_MACHINE | PART_COMPILER);
}

bool setups_differ_only_in_compilers(const Json *old, const Json *new)
{
    return kinds_that_differ(old, new) == PART_COMPILER;
}

/* nvcc calls itself "Cuda compilation tools, release 12.4, V12.4.131". */
static const char *briefly(const char *version)
{
    const char *number = g_strrstr(version, ", V");
    return number ? number + strlen(", V") : version;
}

Json *setup_changes(const Json *old, const Json *new)
{
    Json *sentences = json_object_new_array();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (differs(old, new, i)) {
            json_append_format(sentences, "%s went from %s to %s", parts[i].key,
                               briefly(part_of(old, i)), briefly(part_of(new, i)));
        }
    }
    return sentences;
}
