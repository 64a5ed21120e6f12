/* A type of forge is one file, and a row in address.c. */
#ifndef WARPTREND_FORGES_FORGE_TYPE_H
#define WARPTREND_FORGES_FORGE_TYPE_H

#include "forges/forge.h"

typedef enum { THREAD_PULL, THREAD_ISSUE, THREADS } ThreadKind;

/* Paths are under the repository's. */
typedef struct {
    const char *api_path; /* on a server of one's own */
    bool has_subgroups;   /* a repository's name may have more than two parts */
    const char *repositories;
    const char *page_size_name;
    unsigned page_size;

    /* The names of members. */
    const char *number;
    const char *author;
    const char *login;
    const char *page_url;
    const char *issue_text;

    const char *pulls;
    const char *open_pulls;  /* the query for them, oldest first */
    const char *issues_by;   /* the query for all of someone's, less the login */
    const char *edit_method; /* of comments and issues */
    const char *threads[THREADS];
    const char *comments;        /* under a thread */
    const char *edited_comments; /* where all are edited, or NULL if that is under their thread */
    const char *comment_anchor;  /* before its id, in the thread's address */
    const char *states[COMMIT_ERROR + 1];

    /* Sets the head, the target branch and the origin. */
    void (*read_pull)(const Json *item, PullRequest *pull);
    bool (*can_write)(Forge *forge, const ForgeUser *user, bool *can_write, GError **error);
    /* The reviews that provably approve the head. NULL where none does. */
    Json *(*list_approvals)(Forge *forge, const PullRequest *pull, GError **error);
    /* Whether a user may be the one behind a token that cannot ask who it is. May be NULL. */
    bool (*is_bot)(const Json *user);
    bool (*post_status)(Forge *forge, const CommitStatus *status, Json *body, GError **error);
    void (*set_issue_state)(Json *body, const ForgeIssue *issue);
} ForgeType;

extern const ForgeType github_forge, gitlab_forge, gitea_forge;

bool forge_post_status(Forge *forge, const CommitStatus *status, Json *body, GError **error);

/* What Gitea has taken over from GitHub. */
void github_read_pull(const Json *item, PullRequest *pull);
bool github_can_write(Forge *forge, const ForgeUser *user, bool *can_write, GError **error);

/* Each reviewer's last approval or objection, if it is an approval of the head that stands. */
Json *github_list_last_approvals(Forge *forge, const PullRequest *pull, const char *objection,
                                 GError **error);

#endif
