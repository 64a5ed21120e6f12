#include "base/wording.h"
#include "cli/follow.h"
#include "cli/requests.h"
#include "cli/result_table.h"
#include "cli/table.h"
#include "source/mirror.h"

#include <stdio.h>

static const Option add_options[] = {
    {"name", 0, OPTION_TEXT, "job.name", "NAME", "The watch's name (default: the repository's)"},
    {"branch", 0, OPTION_TEXT, "job.branch", "B", "The branch (default: the remote's own)"},
    {"device", 0, OPTION_LIST, "job.devices", "D", "cpu, gpu, all, an index, a UUID or lab:0"},
    {"at", 0, OPTION_TEXT, "job.at", "HH:MM", "Daily at this local time (default: 02:00)"},
    {"every", 0, OPTION_TEXT, "job.every", "6h", "At this interval"},
    {"each-commit", 0, OPTION_FLAG, "job.each_commit", NULL, "On each new commit"},
    {"budget", 0, OPTION_TEXT, "job.budget", "1h", "The time for confirming and bisecting"},
    {"threshold", 0, OPTION_FRACTION, "job.threshold", "1%", "The smallest change that matters"},
    {"repeat", 0, OPTION_NUMBER, "job.repeat", "N", "Processes for each reading (default: 3)"},
    {"variant", 0, OPTION_LIST, "job.variants", "V", "Only this variant; a name or glob pattern"},
    {"param", 0, OPTION_LIST, "params", "n=1,2", "Replace an axis's values"},
    {"python", 0, OPTION_TEXT, "job.python", "PATH", "The interpreter for .py files"},
    {"project", 0, OPTION_TEXT, "job.project", "NAME", "The project (default: the watch's name)"},
    {"commit-url", 0, OPTION_TEXT, "job.commit_url", "URL", "A commit's page, with {commit} in it"},
    {0},
};

static const Option run_options[] = {
    {"device", 0, OPTION_TEXT, "job.device", "D", "cpu, an index or a UUID"},
    {0},
};

static bool add(Invocation *invocation, GError **error)
{
    const char *given = invocation_argument(invocation, 0);
    const bool is_here = g_file_test(given, G_FILE_TEST_IS_DIR);
    if (!is_here && !strchr(given, ':') && !client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT, "%s is neither a directory nor a repository's URL", given);
    }
    g_autofree char *repository = is_here ? g_canonicalize_filename(given, NULL) : g_strdup(given);
    g_autoptr(Json) watch = request_new(invocation, NULL, error);
    if (!watch) {
        return false;
    }
    json_object_object_del(watch, "kind");
    json_set_text(watch, "repository", repository);
    if (!json_get(watch, "name")) {
        g_autofree char *name = g_path_get_basename(repository);
        name[strlen(name) - (g_str_has_suffix(name, ".git") ? strlen(".git") : 0)] = '\0';
        json_set_text(watch, "name", name);
    }
    if (!json_get(watch, "branch")) {
        g_autofree char *branch = remote_default_branch(repository, NULL, NULL);
        json_set_text(watch, "branch", branch);
    }
    Json *benchmarks = json_add_array(watch, "benchmarks");
    for (size_t i = 1; invocation_argument(invocation, i); i++) {
        json_append_text(benchmarks, invocation_argument(invocation, i));
    }
    invocation->output = client_post(invocation->client, watch, error, "watches");
    return invocation->output != NULL;
}

static void print_added(Json *watch)
{
    printf("Watching %s of %s as \"%s\".\nThe daemon runs it now, and then on schedule; "
           "`warptrend watch run %s` runs it here.\n"
           "`warptrend watch backfill %s --since '6 months'` fills the charts with its past.\n",
           json_text(watch, "branch"), json_text(watch, "repository"), json_text(watch, "name"),
           json_text(watch, "name"), json_text(watch, "name"));
}

static bool remove_one(Invocation *invocation, GError **error)
{
    g_autofree char *name = client_escape(invocation_argument(invocation, 0));
    invocation->output = client_post(invocation->client, NULL, error, "watches/%s/remove", name);
    return invocation->output != NULL;
}

static bool run_now(Invocation *invocation, GError **error)
{
    g_autoptr(Json) request = request_new(invocation, "watch", error);
    json_set_text(request, "watch", invocation_argument(invocation, 0));
    invocation->output = request_await(invocation, request, error);
    return invocation->output != NULL;
}

static void print_verdict(const Json *night)
{
    const Json *open = json_get(night, "regressions");
    g_autoptr(GString) news = g_string_new(NULL);
    JSON_EACH (regression, open) {
        if (!json_flag(regression, "new")) {
            continue;
        }
        g_string_append_printf(news, "%s#%" PRId64,
                               news->len ? ", " : "new: ", json_int(regression, "id"));
        if (json_text(regression, "commit")) {
            g_string_append_printf(news, " from commit %.7s", json_text(regression, "commit"));
        } else if (json_text(regression, "last_good") &&
                   !json_text_is(regression, "first_bad", json_text(regression, "last_good"))) {
            g_string_append_printf(news, " in %.7s..%.7s", json_text(regression, "last_good"),
                                   json_text(regression, "first_bad"));
        }
    }
    printf("Verdict at %.7s: %s", json_text(night, "commit"),
           news->len ? news->str : "no new regression");
    if (json_length(json_get(night, "closed")) > 0) {
        printf("; %zu closed", json_length(json_get(night, "closed")));
    }
    if (json_int(night, "undecided") > 0) {
        printf("; %" PRId64 " undecided, to be compared again", json_int(night, "undecided"));
    }
    printf("; %zu open.\n", json_length(open));
}

static void print_night(Json *night)
{
    enum { MOST_RESULTS = 20, MOST_REGRESSIONS = 10 };
    const Json *results = json_get(night, "results");
    if (json_length(results) <= MOST_RESULTS) {
        JSON_EACH (result, results) {
            const char *reason = json_text(result, "reason");
            g_autofree char *shorter = reason ? shorten_reason(reason, 1) : NULL;
            json_set_text(result, "reason", shorter);
        }
        print_results(night);
    } else {
        printf("%zu results are stored; --json prints them.\n", json_length(results));
    }
    putchar('\n');
    const Json *open = json_get(night, "regressions");
    for (size_t i = MIN(json_length(open), MOST_REGRESSIONS); i-- > 0;) {
        const Json *regression = json_at(open, i);
        printf("#%" PRId64 " (%s) %s\n", json_int(regression, "id"), json_text(regression, "state"),
               json_text(regression, "title"));
        if (json_text(regression, "subject") && json_text(regression, "commit")) {
            g_autofree char *subject = first_line(json_text(regression, "subject"), 100);
            printf("  from %.7s \"%s\"\n", json_text(regression, "commit"), subject);
        }
    }
    print_verdict(night);
}

static bool list(Invocation *invocation, GError **error)
{
    invocation->output = client_get(invocation->client, error, "watches");
    return invocation->output != NULL;
}

static void print_list(Json *output)
{
    Table *table = table_new("watch|branch|when|device|commit|last run|outcome");
    JSON_EACH (watch, json_get(output, "items")) {
        const Json *states = json_get(watch, "states");
        for (size_t i = 0; i < MAX(json_length(states), 1); i++) {
            const Json *state = json_at(states, i);
            table_add(table, "%s", json_text(watch, "name"));
            table_add(table, "%s", json_text(watch, "branch"));
            table_add(table, "%s%s",
                      json_flag(watch, "each_commit") ? "each commit, asking every "
                      : json_get(watch, "at")         ? "daily at "
                                                      : "every ",
                      json_text_or(watch, "at", json_text(watch, "every")));
            table_add(table, "%s", json_text_or(state, "device", ""));
            table_add(table, "%.7s", json_text_or(state, "commit", ""));
            table_add(table, "%.16s", json_text_or(state, "time", "never"));
            table_take(
                table,
                first_line(json_text_or(state, "error", json_text_or(state, "state", "")), 60));
        }
    }
    table_print(table);
    if (json_length(json_get(output, "items")) == 0) {
        puts("Nothing is watched. `warptrend watch add REPOSITORY BENCHMARK...` starts a watch.");
    }
}

const Command watch_command = {
    .name = "watch",
    .arguments = "[add|run|backfill|remove]",
    .summary = "List the watched repositories, and how their last runs went",
    .examples = "  warptrend watch",
    .run = list,
    .print = print_list,
};

const Command watch_add_command = {
    .name = "watch add",
    .arguments = "REPOSITORY [PATH...]",
    .summary = "Measure a branch every night, and alert with the commit that made it slower",
    .examples = "A PATH is a benchmark file, or a directory with a warptrend.yaml, from the "
                "repository's root.\n\n"
                "  warptrend watch add . bench/saxpy.cu --at 02:30\n"
                "  warptrend watch add git@example.org:kernels.git bench --each-commit",
    .min_arguments = 1,
    .max_arguments = SIZE_MAX,
    .options = {add_options},
    .run = add,
    .print = print_added,
};

const Command watch_run_command = {
    .name = "watch run",
    .arguments = "NAME",
    .summary = "Run a watch's night now",
    .examples = "  warptrend watch run kernels",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = {run_options},
    .run = run_now,
    .print = print_night,
};

const Command watch_remove_command = {
    .name = "watch remove",
    .arguments = "NAME",
    .summary = "Stop a watch; its results stay",
    .examples = "  warptrend watch remove kernels",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = remove_one,
};
