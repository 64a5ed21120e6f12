/*
 * One repository on GitHub, GitLab, Gitea or Forgejo. Every call blocks, and a Forge serves one
 * thread at a time. Keep it between polls: it asks only for what changed, and remembers a rate
 * limit. Errors never quote the token. ERROR_UNAVAILABLE may pass by itself (the network, the
 * server, a rate limit); ERROR_UNAUTHORIZED and ERROR_FORBIDDEN are about the token.
 */
#ifndef WARPTREND_FORGES_FORGE_H
#define WARPTREND_FORGES_FORGE_H

#include "base/base.h"

#define FORGE_TYPES "github gitlab gitea forgejo"

/* Followed by a commit's full name, in a maintainer's comment. */
#define FORGE_RUN_COMMAND "/warptrend run"

/* The most bytes of Markdown in a comment or an issue: GitHub's limit, which is the lowest, less
 * room for our marker. */
enum { FORGE_TEXT_LIMIT = 65536 - 64 };

typedef struct Forge Forge;

typedef struct {
    const char *type;       /* one of FORGE_TYPES */
    const char *api_url;    /* "https://gitlab.example.com/api/v4" */
    const char *repository; /* "owner/name" */
    const char *clone_url;  /* may be NULL; it gives those three where they are NULL, if it can */
    const char *token;
    const char *ca_file; /* may be NULL */
} ForgeSettings;

/* Checks and copies the settings, and asks the forge nothing. `cancellable` may be NULL. */
Forge *forge_new(const ForgeSettings *settings, GCancellable *cancellable, GError **error);
void forge_free(Forge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)

/* The seconds until a rate limit ends, or 0. Until then, calls fail without asking. */
int64_t forge_retry_after(const Forge *forge);

/* Whether a text, or NULL, is a commit's full name. */
bool forge_is_commit(const char *text);

typedef struct {
    int64_t id;
    char *name; /* the login */
} ForgeUser;

typedef struct {
    int64_t number;
    char *title;
    ForgeUser author;
    char *head; /* the commit's full name */
    char *target_branch;
    char *url; /* of its page */
    bool is_open;
    bool is_from_fork;
} PullRequest;

void pull_request_free(PullRequest *pull);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PullRequest, pull_request_free)

/* The open ones, oldest first. One can be missed while others close, so ask forge_get_pull before
 * taking it for closed. */
GPtrArray *forge_list_pulls(Forge *forge, GError **error);
PullRequest *forge_get_pull(Forge *forge, int64_t number, GError **error);

bool forge_can_write(Forge *forge, const ForgeUser *user, bool *can_write, GError **error);

/*
 * Whose word lets `pull->head` run, or NULL in `voucher` if nobody's does yet. It is the author, if
 * the branch is in this repository and the author has write access. Otherwise it is someone with
 * write access whose approving review of that very commit stands, or who has begun a
 * comment, never edited since, with a line of FORGE_RUN_COMMAND and that commit.
 */
bool forge_find_voucher(Forge *forge, const PullRequest *pull, char **voucher, GError **error);

typedef struct {
    int64_t pull;
    const char *commit;   /* that the text is about */
    const char *key;      /* any text: a pull request has one comment of ours for each */
    const char *markdown; /* within FORGE_TEXT_LIMIT */
    bool only_replaces;   /* do not add one if there is none */
} ForgeComment;

/*
 * Adds or replaces our comment, unless the pull request has moved on to another commit, which sets
 * `is_outdated`. `url` gets the comment's address, if one was written. Both may be NULL.
 */
bool forge_put_comment(Forge *forge, const ForgeComment *comment, bool *is_outdated, char **url,
                       GError **error);

typedef enum { COMMIT_PENDING, COMMIT_SUCCESS, COMMIT_FAILURE, COMMIT_ERROR } CommitState;

typedef struct {
    const char *commit;
    CommitState state;
    const char *context;     /* "warptrend/h100": a commit shows the last status of each */
    const char *description; /* plain text, which is cut to fit */
    const char *url;         /* may be NULL */
    int64_t pull;            /* whose commit it is; GitLab needs that for a fork's. May be 0 */
    int64_t pipeline;        /* of GitLab's, that it joins; or 0 for the commit's newest */
    bool is_merged;          /* the pull request's pipeline is known to be for a merge */
} CommitStatus;

bool forge_set_status(Forge *forge, const CommitStatus *status, GError **error);

typedef struct {
    const char *key; /* any text: the repository has one issue of ours for each */
    bool is_open;
    bool is_fixed;     /* if it is closed; otherwise it is not planned */
    const char *title; /* plain text, which is cut to fit */
    const char *markdown;
    const char *remark;     /* Markdown for a comment, if the issue is closed or reopened */
    const char *remark_key; /* so that a second attempt adds no second comment */
} ForgeIssue;

/* Opens, closes or reopens our issue, unless it is so already. None is opened to be closed. */
bool forge_put_issue(Forge *forge, const ForgeIssue *issue, GError **error);

#endif
