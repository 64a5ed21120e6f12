#include "host/sweep.h"

#include "base/files.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    char *path;
    int64_t time;
    double bytes;
} Item;

static void item_clear(void *item)
{
    g_free(((Item *)item)->path);
}

static int newest_first(const void *left, const void *right)
{
    const int64_t a = ((const Item *)left)->time;
    const int64_t b = ((const Item *)right)->time;
    return (a < b) - (a > b);
}

static void add_items(GArray *items, const char *root, const char *kind, GHashTable *needed)
{
    g_autofree char *directory = g_build_filename(root, kind, NULL);
    g_auto(GStrv) names = list_directory(directory, NULL);
    for (char **name = names; name && *name; name++) {
        g_autoptr(GFile) file = g_file_new_build_filename(directory, *name, NULL);
        struct stat status;
        guint64 bytes = 0;
        const bool is_needed = needed && g_hash_table_contains(needed, *name);
        if (!is_needed && lstat(g_file_peek_path(file), &status) == 0) {
            g_file_measure_disk_usage(file, G_FILE_MEASURE_NONE, NULL, NULL, NULL, &bytes, NULL,
                                      NULL, NULL);
            const Item item = {g_file_get_path(file), (int64_t)status.st_mtime * G_USEC_PER_SEC,
                               (double)bytes};
            g_array_append_val(items, item);
        }
    }
}

void sweep_files(const char *root, const Sweep *sweep)
{
    g_autoptr(GArray) items = g_array_new(false, false, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    for (const char *const *kind = sweep->kinds; *kind; kind++) {
        add_items(items, root, *kind, sweep->needed);
    }
    g_array_sort(items, newest_first);
    double room = sweep->room;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        room -= item->bytes;
        if ((item->time < sweep->expiry || room < 0) && item->time < sweep->untouchable) {
            /* Half a build must not be taken for a whole one. */
            g_autofree char *doomed = g_strconcat(item->path, ".removed", NULL);
            remove_tree(rename(item->path, doomed) == 0 ? doomed : item->path);
        }
    }
}
