#include "probe/capture.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 256 << 10 };

bool capture_is_wanted(void)
{
    return getenv(CAPTURE_VARIABLE) != NULL;
}

void capture_line(const char *kind, const char *format, ...)
{
    const char *directory = getenv(CAPTURE_VARIABLE);
    if (!directory) {
        return;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.%s", directory, getpid(), kind);
    FILE *file = fopen(path, "ae");
    if (!file) {
        return;
    }
    if (ftell(file) < MAX_FILE_SIZE) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(file, format, arguments);
        va_end(arguments);
        fputc('\n', file);
    }
    fclose(file);
}
