#include "probe/capture.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 256 << 10 };

static bool find_room(const char *kind, char path[PATH_MAX])
{
    const char *directory = getenv(CAPTURE_VARIABLE);
    if (!directory) {
        return false;
    }
    snprintf(path, PATH_MAX, "%s/%d.%s", directory, getpid(), kind);
    struct stat status;
    return stat(path, &status) != 0 || status.st_size < MAX_FILE_SIZE;
}

bool capture_has_room(const char *kind)
{
    char path[PATH_MAX];
    return find_room(kind, path);
}

void capture_line(const char *kind, const char *format, ...)
{
    char path[PATH_MAX];
    FILE *file = find_room(kind, path) ? fopen(path, "ae") : NULL;
    if (!file) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}
