#include "watch/evidence.h"

#include "base/wording.h"
#include "measure/differences.h"
#include "store/runs.h"

/* What differs between tonight's machine and that of the last result before it moved. */
static Json *compare_machines(Store *store, const Subject *subject)
{
    const HistoryPoint *points[] = {subject->suspicion.last_before, subject->tonight};
    if (!points[0]) {
        return NULL;
    }
    g_autoptr(Json) then = store_get_run(store, points[0]->run, NULL);
    g_autoptr(Json) now = store_get_run(store, points[1]->run, NULL);
    g_autoptr(Json) before = store_get_result(store, points[0]->result, NULL);
    g_autoptr(Json) after = store_get_result(store, points[1]->result, NULL);
    return then && now
               ? differences_in_machines(json_get(then, "environment"),
                                         json_get(now, "environment"), json_get(before, "clocks"),
                                         json_get(after, "clocks"))
               : NULL;
}

Json *evidence_of_machine(const Night *night, const Lead *lead)
{
    Json *evidence = json_object_new_object();
    json_set(evidence, "comparison", json_object_get(lead->outcome.report));
    json_set(evidence, "differences", json_object_get(lead->outcome.differences));
    json_set(evidence, "environment", compare_machines(night->store, lead->subject));
    return evidence;
}

static char *reproduction(const Night *night, const Step *step, const Lead *lead)
{
    GString *line = g_string_new("warptrend compare");
    const char *const commits[] = {step->good.commit, step->bad.commit};
    for (size_t i = 0; i < G_N_ELEMENTS(commits); i++) {
        g_autofree char *side = g_strdup_printf("%s@%.7s", night->key.entry, commits[i]);
        shell_word_write(line, side);
    }
    if (night_has_company(night)) {
        shell_word_write(line, "--device");
        shell_word_write(line, night->key.device);
    }
    if (lead->outcome.takes_params) {
        const SeriesKey *key = lead->subject->baseline->key;
        g_autoptr(Json) params = json_tokener_parse(key->params);
        if (*key->variant) {
            shell_word_write(line, "--variant");
            shell_word_write(line, key->variant);
        }
        json_object_object_foreach (params, name, value) {
            g_autofree char *param = g_strdup_printf("%s=%s", name, json_object_get_string(value));
            shell_word_write(line, "--param");
            shell_word_write(line, param);
        }
    }
    return g_string_free(line, false);
}

static void add_commit(Json *evidence, const Commit *commit)
{
    enum { MOST_FILES = 100 };
    json_set_text(evidence, "subject", commit->subject);
    json_set_text(evidence, "author", commit->author);
    const guint count = commit->files ? g_strv_length(commit->files) : 0;
    Json *files = json_add_array(evidence, "files");
    for (guint i = 0; i < MIN(count, MOST_FILES); i++) {
        json_append_text(files, commit->files[i]);
    }
    json_set_int(evidence, "file_count", count);
}

Json *evidence_of_step(const Night *night, const Step *step, const Lead *lead, GError **error)
{
    g_autoptr(Commit) bad = night->lab->describe(night->lab, step->bad.commit, error);
    if (!bad) {
        return NULL;
    }
    Json *evidence = evidence_of_machine(night, lead);
    g_autofree char *command = reproduction(night, step, lead);
    json_set_text(evidence, "subject", NULL);
    json_set_text(evidence, "author", NULL);
    if (!step->why_range) {
        add_commit(evidence, bad);
    }
    json_set_text(evidence, "why_range", step->why_range);
    json_set_text(evidence, "command", command);
    json_set(evidence, "bisection", json_object_get(step->probes));
    return evidence;
}
