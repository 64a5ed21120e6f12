/* Finds the commit behind a slowdown, with the same comparison that confirmed it. */
#include "watch/confirm.h"

#include "base/wording.h"
#include "store/regressions.h"

typedef struct {
    Night *night;
    Side *base;
    Json *comparison; /* of the base with the tip */
    char **commits;   /* after the base */
    bool *is_skipped;
    int good; /* -1 before the first */
    int bad;
    Json *steps;
} Search;

static double slowdown(const Json *suspect)
{
    return json_number(json_get(suspect, "paired"), "ratio");
}

/* The commit that another benchmark has blamed tonight, then its parent; else the middle. */
static int choose(const Search *search)
{
    const int middle = (search->good + search->bad) / 2;
    int chosen = -1;
    for (int i = search->good + 1; i < search->bad; i++) {
        const char *hint = search->night->last_blamed;
        if (search->is_skipped[i]) {
            continue;
        }
        if (g_strcmp0(hint, search->commits[i]) == 0 ||
            (i + 1 == search->bad && g_strcmp0(hint, search->commits[i + 1]) == 0)) {
            return i;
        }
        chosen = chosen < 0 || abs(i - middle) < abs(chosen - middle) ? i : chosen;
    }
    return chosen;
}

/* Answers NULL without an error if the commit cannot be run. `a_commit` is NULL to use `a`. */
static Json *try_compare(Night *night, Side *a, const char *a_commit, const char *b_commit,
                         Json *cases, double threshold, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(Side) built = a_commit ? night_open(night, "good", a_commit, &fault) : NULL;
    g_autoptr(Side) b = fault ? NULL : night_open(night, "bad", b_commit, &fault);
    Json *report =
        b ? night_compare(night, a_commit ? built : a, b, cases, threshold, &fault) : NULL;
    if (fault && !night_can_survive(fault)) {
        g_propagate_error(error, g_steal_pointer(&fault));
    }
    return report;
}

/* How a commit stands to the base: NaN if it cannot be run. */
static bool probe(Search *search, const char *commit, Json *leader, double *ratio, GError **error)
{
    g_autoptr(Json) only = json_object_new_array();
    g_autoptr(GError) failure = NULL;
    json_append(only, json_object_get(leader));
    g_autoptr(Json) report = try_compare(search->night, search->base, NULL, commit, only,
                                         sqrt(slowdown(leader)) - 1, &failure);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    *ratio = json_number(night_find_case(json_get(report, "comparisons"), leader), "ratio");
    const char *verdict = isnan(*ratio)                     ? "skipped"
                          : *ratio > sqrt(slowdown(leader)) ? "bad"
                                                            : "good";
    const Mirror mirror = night_mirror(search->night);
    g_autoptr(Commit) described = mirror_describe(&mirror, commit, NULL);
    Json *step = json_append_object(search->steps);
    json_set_text(step, "commit", commit);
    json_set_text(step, "subject", described ? described->subject : NULL);
    json_set_text(step, "verdict", verdict);
    json_set_number(step, "ratio", *ratio);
    job_say(search->night->job, "bisecting: %.7s is %s", commit, verdict);
    return true;
}

static bool narrow(Search *search, Json *leader, GError **error)
{
    for (int i; (i = choose(search)) >= 0 && night_has_time(search->night);) {
        double ratio;
        if (!probe(search, search->commits[i], leader, &ratio, error)) {
            return false;
        }
        if (!night_has_time(search->night)) {
            break; /* that comparison was cut short */
        }
        if (isnan(ratio)) {
            search->is_skipped[i] = true;
        } else if (ratio > sqrt(slowdown(leader))) {
            search->bad = i;
        } else {
            search->good = i;
        }
    }
    return true;
}

static void append_word(GString *line, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    const bool is_plain = g_regex_match_simple("^[\\w@=,./+-]+\\z", word, 0, 0);
    g_string_append_printf(line, " %s", is_plain ? word : quoted);
}

static char *reproduction(const Search *search, const Json *suspect, const Movement *where)
{
    GString *line = g_string_new("warptrend compare");
    const char *const commits[] = {where->last_good, where->first_bad};
    for (size_t i = 0; i < G_N_ELEMENTS(commits); i++) {
        g_autofree char *side = g_strdup_printf("%s@%.7s", search->night->key.entry, commits[i]);
        append_word(line, side);
    }
    if (!search->base->command) {
        append_word(line, "--variant");
        append_word(line, json_text(suspect, "variant"));
        json_object_object_foreach (json_get(suspect, "params"), name, value) {
            g_autofree char *param = g_strdup_printf("%s=%s", name, json_object_get_string(value));
            append_word(line, "--param");
            append_word(line, param);
        }
    }
    return g_string_free(line, false);
}

/* `proof` is the comparison across the commit or range; `why_range` is NULL to blame its end. */
static bool record(const Search *search, const Json *suspect, Movement movement, Json *proof,
                   const char *why_range, GError **error)
{
    Night *night = search->night;
    const Json *item = night_find_case(json_get(proof, "comparisons"), suspect);
    g_autoptr(Json) evidence = json_object_new_object();
    g_autoptr(Json) detail = confirm_describe(suspect, item);
    g_autofree char *range = g_strconcat(movement.last_good, "..", movement.first_bad, NULL);
    const Mirror mirror = night_mirror(night);
    g_autoptr(Commit) blamed =
        why_range ? NULL : mirror_describe(&mirror, movement.first_bad, NULL);
    g_autofree char *command = reproduction(search, suspect, &movement);
    json_set_text(evidence, "subject", blamed ? blamed->subject : NULL);
    json_set_text(evidence, "author", blamed ? blamed->author : NULL);
    json_set_text(evidence, "why_range", why_range);
    json_set_text(evidence, "command", command);
    json_set(evidence, "comparison", json_object_get(proof));
    json_set(evidence, "bisection", json_object_get(search->steps));
    json_set(evidence, "environment", confirm_compare_machines(night, suspect));
    json_copy(evidence, json_length(json_get(item, "differences")) ? item : proof, "differences");
    movement.kind = "slower";
    movement.branch = night->branch;
    movement.place = why_range ? range : movement.first_bad;
    movement.commit = why_range ? NULL : movement.first_bad;
    movement.watch = night->key.watch;
    movement.is_confirmed = movement.is_certain = true;
    movement.evidence = evidence;
    movement.result = json_int(suspect, "first");
    movement.ratio = json_number(item, "ratio");
    movement.reference = json_text(suspect, "base");
    movement.detail = detail;
    Store *store = night->job->store;
    return store_begin(store, error) &&
           store_end(store,
                     confirm_settle(night, suspect, night->commit, error) &&
                         store_add_movement(store, &movement, error),
                     error);
}

static bool holds_most(const Json *proof, const Json *suspect)
{
    const Json *item = night_find_case(json_get(proof, "comparisons"), suspect);
    return json_text_is(item, "verdict", "slower") &&
           json_number(item, "ratio") > sqrt(slowdown(suspect));
}

/* The kept build of the base is fast; if today's build of it is slow, the toolchain changed. */
static bool check_toolchain(Search *search, Json *suspects, bool *is_cause, GError **error)
{
    Json *leader = json_at(suspects, 0);
    double ratio = NAN;
    if (!probe(search, json_text(leader, "base"), leader, &ratio, error)) {
        return false;
    }
    *is_cause = ratio > sqrt(slowdown(leader));
    JSON_EACH (suspect, *is_cause ? suspects : NULL) {
        if (!confirm_settle(search->night, suspect, search->night->commit, error) ||
            !store_add_watch_build(search->night->job->store, &search->night->key,
                                   json_text(leader, "base"), 0, error)) {
            return false;
        }
    }
    return !*is_cause || confirm_machine_change(search->night, suspects, search->comparison, error);
}

/* Records the first suspect and those that moved with it, and adds the others to `rest`. */
static bool conclude(Search *search, Json *suspects, Json *rest, GError **error)
{
    Night *night = search->night;
    const Json *leader = json_at(suspects, 0);
    const Movement whole = {.last_good = json_text(leader, "base"), .first_bad = night->commit};
    const char *bad = search->bad >= 0 ? search->commits[search->bad] : NULL;
    const Mirror mirror = night_mirror(night);
    g_autoptr(Commit) first =
        bad ? mirror_describe(&mirror, search->commits[search->good + 1], NULL) : NULL;
    const char *parent = first ? first->parent : NULL;
    const Movement found = {.last_good = parent, .first_bad = bad};
    g_autoptr(GError) failure = NULL;
    g_autoptr(Json) proof = parent && *parent && night_has_time(night)
                                ? try_compare(night, NULL, parent, bad, suspects, 0, &failure)
                                : NULL;
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const bool is_proven = holds_most(proof, leader);
    const bool is_late = !is_proven && !night_has_time(night);
    bool is_toolchain = false;
    if (!is_proven && !is_late && search->good < 0 &&
        !check_toolchain(search, suspects, &is_toolchain, error)) {
        return false;
    }
    const bool is_single = search->bad == search->good + 1;
    if (is_proven && is_single) {
        g_free(night->last_blamed);
        night->last_blamed = g_strdup(bad);
    }
    const bool is_narrowed = is_late && json_length(suspects) == 1 && search->good >= 0;
    JSON_EACH (suspect, is_toolchain ? NULL : suspects) {
        bool is_recorded = true;
        if (is_proven && holds_most(proof, suspect)) {
            is_recorded =
                record(search, suspect, found, proof,
                       is_single ? NULL : "the commits between do not build or run", error);
        } else if (is_late || suspect == leader) {
            is_recorded = record(search, suspect, is_narrowed ? found : whole, search->comparison,
                                 is_late ? "the night's budget ran out"
                                         : "no single commit holds most of the change",
                                 error);
        } else {
            json_append(rest, json_object_get(suspect));
        }
        if (!is_recorded) {
            return false;
        }
    }
    return true;
}

static int compare_slowdowns(const void *left, const void *right)
{
    const double a = slowdown(*(Json *const *)left);
    const double b = slowdown(*(Json *const *)right);
    return (a < b) - (a > b);
}

bool bisect_suspects(Night *night, Side *base, Json *suspects, Json *comparison, GError **error)
{
    g_autoptr(Json) left = json_object_get(suspects);
    while (json_length(left) > 0) {
        json_object_array_sort(left, compare_slowdowns);
        Json *leader = json_at(left, 0);
        const Mirror mirror = night_mirror(night);
        g_auto(GStrv) commits =
            mirror_list_commits(&mirror, json_text(leader, "base"), night->commit, error);
        if (!commits) {
            return false;
        }
        const int count = (int)g_strv_length(commits);
        g_autofree bool *is_skipped = g_new0(bool, (gsize)count + 1);
        g_autoptr(Json) steps = json_object_new_array();
        g_autoptr(Json) tried = g_steal_pointer(&left);
        Search search = {night, base, comparison, commits, is_skipped, -1, count - 1, steps};
        left = json_object_new_array();
        if (!narrow(&search, leader, error) || !conclude(&search, tried, left, error)) {
            return false;
        }
    }
    return true;
}
