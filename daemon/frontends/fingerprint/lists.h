/* A table that holds a list for each name. It copies the names, and borrows the items. */
#ifndef WARPTREND_FRONTENDS_FINGERPRINT_LISTS_H
#define WARPTREND_FRONTENDS_FINGERPRINT_LISTS_H

#include "base/base.h"

static inline GHashTable *lists_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static inline void lists_add(GHashTable *lists, const char *name, void *item)
{
    if (!g_hash_table_contains(lists, name)) {
        g_hash_table_insert(lists, g_strdup(name), g_ptr_array_new());
    }
    g_ptr_array_add(g_hash_table_lookup(lists, name), item);
}

#endif
