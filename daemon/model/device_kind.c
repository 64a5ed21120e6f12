#include "model/device_kind.h"

#include <glib.h>

/* A timer that only one kind has. */
static const struct {
    const char *prefix;
    DeviceKind kind;
} methods[] = {
    {"monotonic", DEVICE_CPU},
    {"cupti", DEVICE_GPU},
    {"events", DEVICE_GPU},
    {"traced/kernel", DEVICE_GPU},
};

/*
 * Whole words of a name in lower case, with a space for each other character. The first row that
 * matches decides, since a CPU's name may go on to its graphics: "Ryzen 7 w/ Radeon 780M".
 */
static const struct {
    const char *words;
    DeviceKind kind;
} names[] = {
    {"cpu\\d*\\b.*\\bgpu\\d*|gpu\\d*\\b.*\\bcpu\\d*", DEVICE_UNKNOWN},
    {"v?cpus?\\d*", DEVICE_CPU},
    {"[deiv]?gpus?\\d*|cuda\\d*|tensor core|grace (hopper|blackwell)|g[bh]\\d00", DEVICE_GPU},
    {"xeon|pentium|celeron|atom|core (tm )? *(i\\d|ultra|[2-9])|intel (r )? *core", DEVICE_CPU},
    {"i[3579] \\d{4,5}[a-z]*\\d?|epyc|ryzen|threadripper|opteron|athlon|amd a\\d+", DEVICE_CPU},
    {"graviton\\d*e?|neoverse|cortex|altra|ampereone|grace|axion|a64fx|power\\d+", DEVICE_CPU},
    {"apple [am]\\d+|m[1-9] (pro|max|ultra)|\\d+ core processor", DEVICE_CPU},
    {"nvidia|geforce|tesla|quadro|titan|jetson|radeon|instinct|intel (r )? *arc", DEVICE_GPU},
    {"[gr]tx(\\d{3,4}[a-z]*)?|rx ?\\d{3,4}[a-z]*|mi\\d{2,3}[ax]?|gfx\\d[0-9a-f]{2,3}", DEVICE_GPU},
    {"(\\d+x)?([abhpv]100|[bh][2-3]00|[ah]800)(s|pcie|nvl|sxm\\d?|x\\d+)?", DEVICE_GPU},
    {"a(2|10g?|16|30|40|[2-6][05]00)|l(4|20|40s?)|t4g?|h20|k80|p40?|gb10", DEVICE_GPU},
};

static GRegex *const *compiled_names(void)
{
    static GRegex *patterns[G_N_ELEMENTS(names)];
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !patterns[i]; i++) {
        g_autofree char *pattern = g_strdup_printf("\\b(%s)\\b", names[i].words);
        patterns[i] = g_regex_new(pattern, 0, 0, NULL);
    }
    return patterns;
}

DeviceKind device_kind_of(const char *device, const char *method)
{
    for (size_t i = 0; method && i < G_N_ELEMENTS(methods); i++) {
        if (g_str_has_prefix(method, methods[i].prefix)) {
            return methods[i].kind;
        }
    }
    g_autofree char *words = g_ascii_strdown(device ? device : "", -1);
    g_strcanon(words, G_CSET_a_2_z G_CSET_DIGITS, ' ');
    GRegex *const *patterns = compiled_names();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_regex_match(patterns[i], words, 0, NULL)) {
            return names[i].kind;
        }
    }
    return DEVICE_UNKNOWN;
}

const char *device_kind_name(DeviceKind kind)
{
    static const char *const kind_names[DEVICE_KINDS] = {
        [DEVICE_CPU] = "cpu",
        [DEVICE_GPU] = "gpu",
    };
    return kind_names[kind];
}
