/* What the nights of a watch's other devices made of a regression's commits. */
#include "regressions/testimony.h"

#include "model/regression.h"
#include "store/coverage.h"

/* The commit at which the case was shown not to have the regression, or NULL. */
static const char *find_clearance(const Json *regression, const Json *finding)
{
    if (json_get(finding, "rival")) {
        return NULL;
    }
    if (json_text_is(regression, "kind", "failure")) {
        return json_text(finding, "ok_at");
    }
    /* One reading rules out a step, and nothing smaller. */
    return json_text(finding,
                     json_number(finding, "ratio") < SMALLEST_STEP ? "compared_at" : "read_at");
}

static Testimony weigh_findings(const Json *regression, const Json *findings)
{
    Testimony testimony = {.commit = json_text(regression, "first_bad")};
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    JSON_EACH (finding, findings) {
        const char *commit = find_clearance(regression, finding);
        testimony.model = json_text(finding, "model");
        testimony.cases += g_hash_table_add(names, (void *)json_text(finding, "name"));
        if (commit) {
            testimony.commit = commit;
        } else if (json_flag(finding, "is_same_commit")) {
            testimony.elsewhere = json_int(finding, "rival");
        } else {
            testimony.doubt = json_flag(finding, "has_value") ? DOUBT_UNDECIDED : DOUBT_FAILING;
        }
    }
    return testimony;
}

static Testimony explain_silence(const Json *regression, const Json *progress)
{
    static const char *const by_state[][2] = {
        {"queued", "its night is still queued"},
        {"running", "its night has not finished"},
        {"failed", "its night failed"},
        {"cancelled", "its night was cancelled"},
    };
    if (json_flag(progress, "has_findings")) {
        return (Testimony){.doubt = "it does not run these cases"};
    }
    if (json_flag(progress, "began_later")) {
        return (Testimony){.doubt = "it was not measured before this commit"};
    }
    if (json_flag(progress, "has_passed_fix") || json_text_is(regression, "state", "fixed")) {
        return (Testimony){.doubt = "it was not measured before the fix"};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(by_state); i++) {
        if (json_text_is(progress, "state", by_state[i][0])) {
            return (Testimony){.doubt = by_state[i][1], .job = json_int(progress, "job")};
        }
    }
    return (Testimony){.doubt = "it has not been measured at this commit yet"};
}

static bool hear(Store *store, Json *regression, const char *device, Listener *listen,
                 GError **error)
{
    const int64_t id = json_int(regression, "id");
    g_autoptr(Json) progress = store_get_device_progress(store, id, device, error);
    /* It is from when the watch had one device. */
    if (!json_flag(progress, "is_traced")) {
        return progress != NULL;
    }
    g_autoptr(Json) findings = store_list_findings(store, id, device, error);
    if (!findings) {
        return false;
    }
    Testimony testimony = json_length(findings) > 0 ? weigh_findings(regression, findings)
                                                    : explain_silence(regression, progress);
    if (!testimony.model) {
        testimony.model = json_text_or(progress, "model", device);
    }
    listen(regression, &testimony);
    return true;
}

bool testimony_of_nights(Store *store, Json *regression, Listener *listen, GError **error)
{
    g_autoptr(Json) watches = store_list_watches(store, error);
    const Json *watch = json_find(watches, "name", json_text(regression, "watch"));
    JSON_EACH (device, json_get(watch, "wanted_devices")) {
        if (!hear(store, regression, json_object_get_string(device), listen, error)) {
            return false;
        }
    }
    return watches != NULL;
}
