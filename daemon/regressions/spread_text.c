/* A regression's devices in words. */
#include "regressions/spread.h"

#include "base/wording.h"

enum { LONGEST_MODEL = 80 };

/* What stands in brackets after a device's name. */
typedef char *Remark(const Json *regression, const Json *device);

static char *describe_change(const Json *regression, const Json *device)
{
    if (json_get(device, "regression")) {
        return g_strdup_printf("regression #%" PRId64, json_int(device, "regression"));
    }
    JSON_EACH (movement, json_get(regression, "cases")) {
        const char *start = json_text(movement, "reference");
        const char *end = json_text(movement, "range_end");
        if (json_int(movement, "series") == json_int(device, "series") && start && end &&
            !(json_text_is(regression, "last_good", start) &&
              json_text_is(regression, "first_bad", end))) {
            return g_strdup_printf("%s, somewhere in %.7s..%.7s", json_text(device, "change"),
                                   start, end);
        }
    }
    return g_strdup(json_text(device, "change"));
}

static char *describe_past(const Json *regression, const Json *device)
{
    (void)regression;
    return g_strdup_printf("was %s", json_text(device, "change"));
}

static char *describe_clearance(const Json *regression, const Json *device)
{
    const int64_t cases = json_int(device, "cases");
    const int64_t all = json_int(regression, "distinct_cases");
    return cases < all ? g_strdup_printf("%" PRId64 " of the %" PRId64 " cases, measured at %.7s",
                                         cases, all, json_text(device, "commit"))
                       : g_strdup_printf("measured at %.7s", json_text(device, "commit"));
}

static char *describe_doubt(const Json *regression, const Json *device)
{
    (void)regression;
    return json_get(device, "job") ? g_strdup_printf("%s: job %" PRId64, json_text(device, "why"),
                                                     json_int(device, "job"))
                                   : g_strdup(json_text(device, "why"));
}

static const struct {
    const char *verdict;
    const char *opening;
    Remark *remark;
} sentences[] = {
    {"shows", "It shows on", describe_change},
    {"fixed", "It is fixed on", describe_past},
    {"unaffected", "It does not show on", describe_clearance},
    {"unknown", "It is not known for", describe_doubt},
};

void spread_describe(Json *lines, const Json *regression)
{
    const Json *devices = json_get(regression, "devices");
    for (size_t i = 0; json_length(devices) > 1 && i < G_N_ELEMENTS(sentences); i++) {
        g_autoptr(GString) names = g_string_new(NULL);
        JSON_EACH (device, devices) {
            if (json_text_is(device, "verdict", sentences[i].verdict)) {
                g_autofree char *model = first_line(json_text(device, "device"), LONGEST_MODEL);
                g_autofree char *remark = sentences[i].remark(regression, device);
                g_string_append_printf(names, "%s%s (%s)", names->len ? ", " : "", model, remark);
            }
        }
        if (names->len > 0) {
            json_append_format(lines, "%s %s.", sentences[i].opening, names->str);
        }
    }
}
