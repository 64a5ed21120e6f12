#include "forges/ci.h"

typedef struct {
    const char *marker;       /* a variable that is "true" */
    const char *api_variable; /* which tells as much, if it ends with `api_ending` */
    const char *api_ending;
    const char *forge;
    const char *const *token_variables;
    const char *token_advice;
    bool (*read)(CiJob *job, GError **error);
} CiSystem;

/* An empty one is as good as none: that is what a workflow makes of a secret that is not there. */
static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static const char *variable_or(const char *name, const char *other_name)
{
    return variable(name) ? variable(name) : variable(other_name);
}

static int64_t number_variable(const char *name)
{
    return variable(name) ? g_ascii_strtoll(variable(name), NULL, 10) : 0;
}

static Json *read_event(GError **error)
{
    const char *path = variable("GITHUB_EVENT_PATH");
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!path) {
        return json_object_new_object();
    }
    Json *event = g_file_get_contents(path, &text, &size, error)
                      ? json_parse_object(text, size, error)
                      : NULL;
    g_prefix_error(error, "$GITHUB_EVENT_PATH: ");
    return event;
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

/* The repository of a fork that was deleted is null. */
static void read_pull_event(CiJob *job, const Json *pull)
{
    const Json *head = json_get(pull, "head");
    const Json *base = json_get(pull, "base");
    const char *home = json_text(json_get(base, "repo"), "full_name");
    job->head = json_text(head, "sha");
    job->target_branch = json_text_or(base, "ref", variable("GITHUB_BASE_REF"));
    job->target = json_text(base, "sha");
    job->is_from_fork = differ(json_text_or(json_get(head, "repo"), "full_name", ""), home);
}

/* From the event, or else from a ref like "refs/pull/7/merge". */
static int64_t read_pull_number(const Json *event)
{
    const char *ref = variable("GITHUB_REF");
    const int64_t number = json_int(json_get(event, "pull_request"), "number");
    return !number && ref && g_str_has_prefix(ref, "refs/pull/")
               ? g_ascii_strtoll(ref + strlen("refs/pull/"), NULL, 10)
               : number;
}

/* `run_variable` has the number by which the forge finds a run's page. In a pull request's job,
 * GITHUB_SHA is of no use: it may be a merge, even one of an earlier head, or the target. */
static bool read_actions(CiJob *job, const char *run_variable, GError **error)
{
    const char *server = variable("GITHUB_SERVER_URL");
    job->forge.repository = variable("GITHUB_REPOSITORY");
    if (server && job->forge.repository && variable(run_variable)) {
        job->url = g_build_path("/", server, job->forge.repository, "actions/runs",
                                variable(run_variable), NULL);
    }
    job->event = read_event(error);
    job->pull = read_pull_number(job->event);
    if (job->pull) {
        read_pull_event(job, json_get(job->event, "pull_request"));
    } else {
        job->head = variable("GITHUB_SHA");
        job->target = json_text(json_get(job->event, "merge_group"), "base_sha");
    }
    return job->event != NULL;
}

static bool read_github(CiJob *job, GError **error)
{
    return read_actions(job, "GITHUB_RUN_ID", error);
}

static bool read_gitea(CiJob *job, GError **error)
{
    return read_actions(job, "GITHUB_RUN_NUMBER", error);
}

/* The variables of the source's and the target's commit are set only if the two were merged. A
 * fork's pipeline may run in the fork, but the merge request is the target project's. */
static bool read_gitlab(CiJob *job, G_GNUC_UNUSED GError **error)
{
    const char *target =
        variable_or("CI_MERGE_REQUEST_PROJECT_PATH", "CI_MERGE_REQUEST_PROJECT_ID");
    job->forge.repository = target ? target : variable_or("CI_PROJECT_PATH", "CI_PROJECT_ID");
    job->forge.ca_file = variable("CI_SERVER_TLS_CA_FILE");
    job->pull = number_variable("CI_MERGE_REQUEST_IID");
    job->head = variable_or("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA");
    job->merged = variable("CI_COMMIT_SHA");
    job->target_branch = variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
    job->target =
        variable_or("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA");
    job->url = g_strdup(variable("CI_JOB_URL"));
    job->is_from_fork = differ(variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"),
                               variable("CI_MERGE_REQUEST_PROJECT_ID"));
    if (!job->is_from_fork && g_strcmp0(job->head, job->merged) == 0) {
        job->pipeline = number_variable("CI_PIPELINE_ID");
    }
    return true;
}

#define STEP_ADVICE(name) "give the step `env: {" name ": \"${{ github.token }}\"}`"

/* Forgejo's jobs have Gitea's variables, and Gitea's have GitHub's. */
static const CiSystem systems[] = {
    {"GITEA_ACTIONS", "GITHUB_API_URL", "/api/v1", "gitea",
     WORDS("GITEA_TOKEN", "FORGEJO_TOKEN", "GITHUB_TOKEN"), STEP_ADVICE("GITEA_TOKEN"), read_gitea},
    {"GITLAB_CI", "CI_API_V4_URL", "", "gitlab", WORDS("GITLAB_TOKEN", "GL_TOKEN"),
     "CI_JOB_TOKEN may not comment, so put an access token with the scope `api` in a CI/CD "
     "variable of that name, masked but not protected",
     read_gitlab},
    {"GITHUB_ACTIONS", "GITHUB_API_URL", "", "github", WORDS("GITHUB_TOKEN", "GH_TOKEN"),
     STEP_ADVICE("GITHUB_TOKEN"), read_github},
};

static bool is_running_in(const CiSystem *system)
{
    const char *api_url = variable(system->api_variable);
    return g_strcmp0(variable(system->marker), "true") == 0 ||
           (api_url && g_str_has_suffix(api_url, system->api_ending));
}

static bool check_job(const CiSystem *system, const CiJob *job, GError **error)
{
    if (!job->forge.api_url) {
        return fail(error, ERROR_INPUT, "the job has no $%s", system->api_variable);
    }
    if (!job->forge.repository) {
        return fail(error, ERROR_INPUT, "the job's variables name no repository");
    }
    return job->pull > 0 || job->head ||
           fail(error, ERROR_INPUT, "the job's variables name no pull request and no commit");
}

static CiJob *read_job(const CiSystem *system, GError **error)
{
    g_autoptr(CiJob) job = g_new(CiJob, 1);
    *job = (CiJob){
        .forge = {.type = system->forge, .api_url = variable(system->api_variable)},
        .token_variables = system->token_variables,
        .token_advice = system->token_advice,
    };
    for (const char *const *name = job->token_variables; *name && !job->forge.token; name++) {
        job->forge.token = variable(*name);
    }
    if (!system->read(job, error)) {
        return NULL;
    }
    job->head = forge_is_commit(job->head) ? job->head : NULL;
    job->target = forge_is_commit(job->target) ? job->target : NULL;
    return check_job(system, job, error) ? g_steal_pointer(&job) : NULL;
}

CiJob *ci_job_find(GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++) {
        if (is_running_in(&systems[i])) {
            return read_job(&systems[i], error);
        }
    }
    return fail_null(error, ERROR_NOT_FOUND,
                     "this is not a job of GitHub Actions, GitLab CI, or Gitea's or Forgejo's "
                     "Actions");
}

void ci_job_free(CiJob *job)
{
    json_object_put(job->event);
    g_free(job->url);
    g_free(job);
}
