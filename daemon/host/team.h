/*
 * The GPUs of a measurement whose variants take several: the job's own, and then others of its
 * model. They are chosen once, so that both sides of a comparison get the same ones, and stay
 * locked until the job's device is released. All of this needs that device's lock.
 */
#ifndef WARPTREND_HOST_TEAM_H
#define WARPTREND_HOST_TEAM_H

#include "host/workspace.h"

typedef struct Team Team;

/* Grows the team to `size`, if it can. The job's own GPU may be given up for a while meanwhile, so
 * no process of the job may be on it. A shortage is no error. */
bool team_gather(Workspace *workspace, int size, GError **error);

/* After team_gather: why a variant cannot have that many, or NULL if it can. */
char *team_explain_shortage(const Workspace *workspace, int size);

/* Whether the host has that many for this job, if all are free and in order. */
bool team_could_reach(const Workspace *workspace, int size);

/* No variant gets that many from now on. */
void team_give_up(Workspace *workspace, int size, const char *why);

/* The UUIDs that follow the job's own for such a variant. */
Json *team_list_others(const Workspace *workspace, int size);

/* All of its UUIDs, as CUDA_VISIBLE_DEVICES takes them. */
char *team_show(const Workspace *workspace, int size);

void team_free(Team *team);

#endif
