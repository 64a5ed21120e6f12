#include "captures.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <math.h>
#include <string.h>

#include "../../kernels/probe/capture.h"

enum { KEPT_OF_A_KIND = 3 };

static gint64 size_of(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : 0;
}

static int largest_first(const void *left, const void *right)
{
    const gint64 a = size_of(*(const char *const *)left);
    const gint64 b = size_of(*(const char *const *)right);
    return (a < b) - (a > b);
}

static GPtrArray *list_files(const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *directory = g_getenv(CAPTURE_VARIABLE);
    g_autoptr(GDir) listing = directory ? g_dir_open(directory, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, suffix)) {
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
        }
    }
    g_ptr_array_sort(paths, largest_first);
    return paths;
}

static void keep(const char *suffix, guint count)
{
    g_autoptr(GPtrArray) paths = list_files(suffix);
    for (guint i = count; i < paths->len; i++) {
        g_remove(paths->pdata[i]);
    }
}

void captures_begin(const char *parent, const char *name)
{
    g_autofree char *directory = parent ? g_build_filename(parent, name, NULL) : NULL;
    if (directory && g_mkdir_with_parents(directory, 0777) == 0) {
        g_setenv(CAPTURE_VARIABLE, directory, TRUE);
        keep("", 0);
    }
}

double captures_foreign_share(void)
{
    const char *mark = "foreign_share=";
    g_autoptr(GPtrArray) paths = list_files(".nvml");
    double highest = NAN;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *text = NULL;
        g_file_get_contents(paths->pdata[i], &text, NULL, NULL);
        for (const char *at = text; at && (at = strstr(at, mark)); at++) {
            highest = fmax(highest, g_ascii_strtod(at + strlen(mark), NULL));
        }
    }
    return highest;
}

void captures_end(void)
{
    keep(".cupti", KEPT_OF_A_KIND);
    keep(".nvml", KEPT_OF_A_KIND);
    g_unsetenv(CAPTURE_VARIABLE);
}
