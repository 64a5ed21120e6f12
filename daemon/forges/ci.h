/* What a job of GitHub Actions, GitLab CI, or Gitea's or Forgejo's Actions is told about itself. */
#ifndef WARPTREND_FORGES_CI_H
#define WARPTREND_FORGES_CI_H

#include "forges/forge.h"

/* A text is NULL, and a number 0, if the job is not told. It has a `pull` or a `head`. */
typedef struct {
    ForgeSettings forge;
    const char *const *token_variables; /* up to NULL, the usual one first */
    const char *token_advice;           /* how a job comes by a token */
    int64_t pull;
    int64_t pipeline;   /* see CommitStatus */
    const char *head;   /* of the pull request, or else the commit that the job is for */
    const char *merged; /* what GitLab made of the head and its target, which may be a squash */
    const char *target_branch;
    const char *target; /* a commit of that branch, no earlier than where the head left it */
    char *url;          /* of the job's page */
    bool is_from_fork;
    Json *event; /* holds some of the texts, as the environment holds the rest */
} CiJob;

/* Fails with ERROR_NOT_FOUND outside those systems. */
CiJob *ci_job_find(GError **error);
void ci_job_free(CiJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CiJob, ci_job_free)

#endif
