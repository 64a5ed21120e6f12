#include "measure/pairing.h"

/* The parts of a key in which two sides may differ, and how many must then have a single name. */
static const struct {
    size_t offset;
    int singles;
} renamable[] = {
    {offsetof(SeriesKey, benchmark), 2},
    {offsetof(SeriesKey, variant), 1},
    {offsetof(SeriesKey, device), 2},
};

/* Whether that part cannot be what tells the sides' measurables apart. */
static bool may_ignore(const GPtrArray *a, const GPtrArray *b, size_t part)
{
    g_autoptr(GHashTable) a_names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) b_names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Measurable, measurable, a) {
        g_hash_table_add(a_names,
                         G_STRUCT_MEMBER(char *, measurable->listed->key, renamable[part].offset));
    }
    EACH (const Measurable, measurable, b) {
        char *name = G_STRUCT_MEMBER(char *, measurable->listed->key, renamable[part].offset);
        if (g_hash_table_contains(a_names, name)) {
            return false;
        }
        g_hash_table_add(b_names, name);
    }
    return (g_hash_table_size(a_names) == 1) + (g_hash_table_size(b_names) == 1) >=
           renamable[part].singles;
}

/* The measurables of each side that differ only in their configuration, or in what is ignored. */
typedef struct {
    GPtrArray *members[SIDES];
} Group;

static void group_free(Group *group)
{
    g_ptr_array_unref(group->members[SIDE_A]);
    g_ptr_array_unref(group->members[SIDE_B]);
    g_free(group);
}

static SeriesKey *group_key(const Measurable *measurable, const bool *ignores)
{
    SeriesKey key = *measurable->listed->key;
    g_autofree char *untuned = params_canonical(json_get(measurable->c, "params"), NULL);
    key.params = measurable->c ? untuned : key.params;
    key.variant = measurable->pairs_as ? measurable->pairs_as : key.variant;
    for (size_t i = 0; i < G_N_ELEMENTS(renamable); i++) {
        if (ignores[i]) {
            G_STRUCT_MEMBER(char *, &key, renamable[i].offset) = NULL;
        }
    }
    return series_key_copy(&key);
}

static void add_pairing(GArray *pairings, const Measurable *a, const Measurable *b)
{
    const Pairing pairing = {{a, b}};
    g_array_append_val(pairings, pairing);
}

static void match_group(const Group *group, GArray *pairings)
{
    const GPtrArray *a_members = group->members[SIDE_A];
    const GPtrArray *b_members = group->members[SIDE_B];
    const bool has_single = a_members->len == 1 || b_members->len == 1;
    g_autofree bool *b_is_paired = g_new0(bool, b_members->len);
    EACH (const Measurable, a, a_members) {
        const guint before = pairings->len;
        EACH (const Measurable, b, b_members) {
            if (has_single || json_object_equal(a->configuration, b->configuration)) {
                add_pairing(pairings, a, b);
                b_is_paired[b_index] = true;
            }
        }
        if (pairings->len == before) {
            add_pairing(pairings, a, NULL);
        }
    }
    EACH (const Measurable, b, b_members) {
        if (!b_is_paired[b_index]) {
            add_pairing(pairings, NULL, b);
        }
    }
}

GArray *pairing_match(const GPtrArray *a, const GPtrArray *b, bool may_rename)
{
    bool ignores[G_N_ELEMENTS(renamable)];
    for (size_t i = 0; i < G_N_ELEMENTS(renamable); i++) {
        ignores[i] = may_rename && may_ignore(a, b, i);
    }
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)group_free);
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(series_key_hash, series_key_equal, g_free, NULL);
    for (int side = 0; side < SIDES; side++) {
        EACH (Measurable, measurable, side == SIDE_A ? a : b) {
            g_autofree SeriesKey *key = group_key(measurable, ignores);
            Group *group = g_hash_table_lookup(by_key, key);
            if (!group) {
                group = g_new(Group, 1);
                *group = (Group){{g_ptr_array_new(), g_ptr_array_new()}};
                g_ptr_array_add(groups, group);
                g_hash_table_insert(by_key, g_steal_pointer(&key), group);
            }
            g_ptr_array_add(group->members[side], measurable);
        }
    }
    GArray *pairings = g_array_new(false, false, sizeof(Pairing));
    EACH (const Group, group, groups) {
        match_group(group, pairings);
    }
    return pairings;
}
