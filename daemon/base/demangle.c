#include "base/demangle.h"

/* The C++ ABI's own, which has no header for C. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

char *demangle(const char *name)
{
    int status = 0;
    char *plain = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    return plain ? plain : g_strdup(name);
}
