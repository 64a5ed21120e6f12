#include "model/status.h"

#include <glib.h>

static const char *const status_names[] = {
    [STATUS_SKIPPED] = "skipped",     [STATUS_OK] = "ok",
    [STATUS_WRONG] = "wrong",         [STATUS_CRASHED] = "crashed",
    [STATUS_TIMEOUT] = "timeout",     [STATUS_BUILD_FAILED] = "build-failed",
    [STATUS_DISTURBED] = "disturbed",
};

static const char *const verdict_names[] = {
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_SAME] = "same",
    [VERDICT_FASTER] = "faster",
    [VERDICT_SLOWER] = "slower",
    [VERDICT_FAILED] = "failed",
};

size_t find_name(const char *const *names, size_t count, const char *name, size_t otherwise)
{
    for (size_t i = 0; i < count; i++) {
        if (g_strcmp0(names[i], name) == 0) {
            return i;
        }
    }
    return otherwise;
}

const char *status_name(Status status)
{
    return status_names[status];
}

Status status_from_name(const char *name)
{
    return (Status)find_name(status_names, G_N_ELEMENTS(status_names), name, STATUS_CRASHED);
}

const char *verdict_name(Verdict verdict)
{
    return verdict_names[verdict];
}

Verdict verdict_from_name(const char *name)
{
    return (Verdict)find_name(verdict_names, G_N_ELEMENTS(verdict_names), name, VERDICT_FAILED);
}
