#include "store/withholding.h"

#include "model/status.h"

bool status_reason_may_quote(const char *status)
{
    const Status known = status ? status_from_name(status) : STATUS_CRASHED;
    return known != STATUS_OK && known != STATUS_SKIPPED && known != STATUS_DISTURBED;
}

static bool is_withheld(const Json *object, const char *name)
{
    static const char *const names[] = {"diff", "error", "progress", NULL};
    if (strcmp(name, "reason") != 0) {
        return g_strv_contains(names, name);
    }
    /* That of an attempt that was timed is its verdict, unless it goes on to quote a test. */
    const bool is_verdict = json_get(object, "speedup") && !json_get(object, "difference");
    return !is_verdict && status_reason_may_quote(json_text(object, "status"));
}

void withhold_source(Json *value)
{
    JSON_EACH (item, value) {
        withhold_source(item);
    }
    if (!json_object_is_type(value, json_type_object)) {
        return;
    }
    json_object_object_foreach (value, name, member) {
        if (json_object_is_type(member, json_type_string) && is_withheld(value, name)) {
            json_set_text(value, name, WITHHELD);
        } else if (g_strv_contains(WORDS("lines", "remarks"), name) && json_length(member) > 0) {
            json_append_text(json_add_array(value, name), WITHHELD); /* of a message, of a gate */
        } else if (!g_strv_contains(WORDS("params", "case", "configuration"), name)) {
            withhold_source(member);
        }
    }
}
