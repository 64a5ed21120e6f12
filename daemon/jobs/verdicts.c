#include "jobs/verdicts.h"

#include "base/wording.h"
#include "trace/results.h"

const char *status_predicate(Status status, size_t count)
{
    static const struct {
        const char *of_one;
        const char *of_many;
    } predicates[] = {
        [STATUS_SKIPPED] = {"was skipped", "were skipped"},
        [STATUS_OK] = {"is ok", "are ok"},
        [STATUS_WRONG] = {"is wrong", "are wrong"},
        [STATUS_CRASHED] = {"crashed", "crashed"},
        [STATUS_TIMEOUT] = {"timed out", "timed out"},
        [STATUS_BUILD_FAILED] = {"did not build", "did not build"},
        [STATUS_DISTURBED] = {"was disturbed", "were disturbed"},
    };
    return count == 1 ? predicates[status].of_one : predicates[status].of_many;
}

/* Worst first. */
static const Status failures[] = {STATUS_BUILD_FAILED, STATUS_WRONG, STATUS_CRASHED, STATUS_TIMEOUT,
                                  STATUS_DISTURBED};

typedef struct {
    size_t all;
    size_t matching;
    const Json *example;
} Tally;

/* Of results or of compared cases. The parts of a trace are not cases. */
static Tally tally(const Json *items, const char *key, const char *word)
{
    Tally found = {0};
    JSON_EACH (item, items) {
        if (json_text_is(item, "method", PART_METHOD)) {
            continue;
        }
        found.all++;
        if (json_text_is(item, key, word)) {
            found.matching++;
            found.example = item;
        }
    }
    return found;
}

static bool verdict_of_status(const Json *results, Status status, JobSummary *summary)
{
    const char *word = status_name(status);
    const Tally found = tally(results, "status", word);
    if (found.matching == 0) {
        return false;
    }
    const char *predicate = status_predicate(status, found.matching);
    g_autofree char *name = case_name(found.example);
    g_autofree char *value =
        value_text(json_number(found.example, "value"), json_text(found.example, "unit"));
    if (found.all == 1 && status == STATUS_OK && json_get(found.example, "value")) {
        job_summary_set_verdict(summary, word, "%s measures %s", name, value);
    } else if (found.all == 1) {
        job_summary_set_verdict(summary, word, "%s %s", name, predicate);
    } else if (found.matching == found.all) {
        job_summary_set_verdict(summary, word, "all %zu results %s", found.all, predicate);
    } else {
        job_summary_set_verdict(summary, word, "%zu of %zu results %s%s", found.matching, found.all,
                                predicate,
                                status == STATUS_OK ? ", and the rest were skipped" : "");
    }
    return true;
}

bool verdict_of_failures(const Json *results, JobSummary *summary)
{
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        if (verdict_of_status(results, failures[i], summary)) {
            return true;
        }
    }
    return false;
}

bool summarise_results(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                       G_GNUC_UNUSED GError **error)
{
    const Json *results = json_get(job->result, "results");
    /* What a job measured before it failed does not make it ok. */
    if (verdict_of_failures(results, summary) || !job->is_done) {
        return true;
    }
    if (!verdict_of_status(results, STATUS_OK, summary)) {
        job_summary_set_verdict(summary, status_name(STATUS_SKIPPED), "nothing was measured");
    }
    return true;
}

/* Two sides may have one label, as two copies of a directory do. */
static const char *side_name(const Json *comparison, const char *side)
{
    const char *a = json_text_or(json_get(comparison, "a"), "label", "A");
    const char *b = json_text_or(json_get(comparison, "b"), "label", "B");
    const bool are_alike = strcmp(a, b) == 0;
    if (strcmp(side, "a") == 0) {
        return are_alike ? "A" : a;
    }
    return are_alike ? "B" : b;
}

/* " on 2 of 12 cases", or nothing if there is only one. */
static char *extent_text(Tally found)
{
    if (found.matching < found.all) {
        return g_strdup_printf(" on %zu of %zu cases", found.matching, found.all);
    }
    return found.all > 1 ? g_strdup_printf(" on all %zu cases", found.all) : g_strdup("");
}

static bool verdict_of_failed_side(const Json *comparison, Status status, JobSummary *summary)
{
    const Json *cases = json_get(comparison, "comparisons");
    Tally found = tally(cases, "verdict", status_name(status));
    if (found.matching == 0) {
        return false;
    }
    const char *side = json_text_or(found.example, "failed_side", "b");
    JSON_EACH (item, cases) {
        found.matching -= json_text_is(item, "verdict", status_name(status)) &&
                          !json_text_is(item, "failed_side", side);
    }
    /* A side that fails as a whole is listed beside the cases, with no rounds. */
    g_autofree char *extent = json_get(found.example, "rounds") ? extent_text(found) : g_strdup("");
    job_summary_set_verdict(summary, status_name(status), "%s %s%s", side_name(comparison, side),
                            status_predicate(status, 1), extent);
    return true;
}

static bool verdict_of_failed_sides(const Json *comparison, JobSummary *summary)
{
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        if (verdict_of_failed_side(comparison, failures[i], summary)) {
            return true;
        }
    }
    return false;
}

/* "b is 1.92x faster than a (1.88 to 1.95)", by the geometric mean. */
static void tell_factor(const Json *comparison, Verdict verdict, JobSummary *summary)
{
    const Json *mean = json_get(comparison, "geometric_mean");
    const bool is_faster = verdict == VERDICT_FASTER;
    const double ratio = json_number(mean, "ratio");
    const double low = is_faster ? 1 / json_number(mean, "high") : json_number(mean, "low");
    const double high = is_faster ? 1 / json_number(mean, "low") : json_number(mean, "high");
    const size_t cases = json_length(json_get(comparison, "comparisons"));
    g_autofree char *factor = speedup_text(is_faster ? 1 / ratio : ratio);
    g_autoptr(GString) rest = g_string_new(NULL);
    if (isfinite(low + high)) {
        const int decimals = low < 1.05 ? 3 : 2;
        g_string_append_printf(rest, " (%.*f to %.*f)", decimals, low, decimals, high);
    }
    if (cases > 1) {
        g_string_append_printf(rest, ", as the geometric mean of %zu cases", cases);
    }
    job_summary_set_verdict(summary, verdict_name(verdict), "%s is %s %s than %s%s",
                            side_name(comparison, "b"), factor, verdict_name(verdict),
                            side_name(comparison, "a"), rest->str);
}

static bool verdict_of_cases(const Json *comparison, Verdict verdict, JobSummary *summary)
{
    const char *word = verdict_name(verdict);
    const Tally found = tally(json_get(comparison, "comparisons"), "verdict", word);
    if (found.matching == 0) {
        return false;
    }
    const Json *mean = json_get(comparison, "geometric_mean");
    const char *a = side_name(comparison, "a");
    const char *b = side_name(comparison, "b");
    g_autofree char *extent = extent_text(found);
    g_autofree char *change = change_text(json_number(mean, "ratio"));
    g_autofree char *overall =
        json_get(mean, "ratio")
            ? g_strdup_printf(" (%s in time%s)", change, found.all > 1 ? " overall" : "")
            : g_strdup("");
    if (verdict == VERDICT_SAME) {
        job_summary_set_verdict(summary, word, "%s is within %g%% of %s%s", b,
                                100 * json_number(comparison, "threshold"), a, extent);
    } else if (verdict == VERDICT_INCONCLUSIVE) {
        job_summary_set_verdict(summary, word, "%s against %s is undecided%s%s", b, a, extent,
                                overall);
    } else if (found.matching == found.all && json_get(mean, "ratio")) {
        tell_factor(comparison, verdict, summary);
    } else {
        job_summary_set_verdict(summary, word, "%s is %s than %s%s%s", b, word, a, extent, overall);
    }
    return true;
}

/* The worst case decides, as it does the exit code of `warptrend compare`. */
bool summarise_comparison(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                          G_GNUC_UNUSED GError **error)
{
    static const Verdict verdicts[] = {VERDICT_SLOWER, VERDICT_INCONCLUSIVE, VERDICT_FASTER,
                                       VERDICT_SAME};
    if (!job->is_done || verdict_of_failed_sides(job->result, summary)) {
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++) {
        if (verdict_of_cases(job->result, verdicts[i], summary)) {
            return true;
        }
    }
    if (json_flag(job->result, "identical_code")) {
        job_summary_set_verdict(summary, verdict_name(VERDICT_SAME),
                                "%s and %s have identical code", side_name(job->result, "a"),
                                side_name(job->result, "b"));
        return true;
    }
    job_summary_set_verdict(summary, verdict_name(VERDICT_INCONCLUSIVE), "no case was compared");
    return true;
}

bool summarise_noise(G_GNUC_UNUSED Store *store, const StoredJob *job, JobSummary *summary,
                     G_GNUC_UNUSED GError **error)
{
    const Json *result = job->result;
    if (!job->is_done || verdict_of_failed_sides(result, summary)) {
        return true;
    }
    if (json_get(result, "smallest_change")) {
        job_summary_set_verdict(summary, status_name(STATUS_OK),
                                "in %.0f s, %s tells a change of %.2f%% from none on every case",
                                json_number(result, "seconds"), json_text(result, "device"),
                                100 * json_number(result, "smallest_change"));
    } else {
        job_summary_set_verdict(summary, verdict_name(VERDICT_INCONCLUSIVE),
                                "%.0f s gave too few rounds to tell the noise",
                                json_number(result, "seconds"));
    }
    return true;
}
