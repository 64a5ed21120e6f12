/* What a backfill has read of a branch's past, and the stretches of it that it looks into. */
#ifndef WARPTREND_WATCH_PAST_H
#define WARPTREND_WATCH_PAST_H

#include "watch/inquiry.h"

/* A commit's `number` counts from the oldest. */
typedef struct {
    guint number;
    int64_t result;
    double value;
} Sample;

/* A series, and its good readings. */
typedef struct {
    Subject subject; /* first, so that a lead finds its track */
    Baseline baseline;
    const char *entry;
    GArray *samples;     /* oldest first */
    guint searched_from; /* the commits between these two have been looked into */
    guint searched_to;
} Track;

/* The numbers of its oldest and newest samples. */
guint track_first(const Track *track);
guint track_last(const Track *track);

typedef struct {
    Night night; /* first, so that a search's steps find their way back */
    GPtrArray *commits;
    GHashTable *numbers; /* by commit */
    GPtrArray *tracks;
    GHashTable *tracks_by_name;
    GHashTable *read;     /* each entry and commit that has been tried */
    GHashTable *unusable; /* the commits at which an entry gave nothing */
    GHashTable *marked;   /* the ids of the steps' regressions, and their commits' numbers */
} Past;

/* Its night must be filled in. */
bool past_open(Past *past, const char *first, const char *last, GError **error);
void past_clear(Past *past);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Past, past_clear)

/* -1 if it is not one of the commits. `commit` may be NULL. */
int past_number_of(const Past *past, const char *commit);
Build past_build(const Past *past, guint number);

bool past_has_tried(const Past *past, const char *entry, guint number);

/* Measures the night's entry at a commit and stores the run, unless that has been tried. */
bool past_read(Past *past, guint number, GError **error);

/* Two commits, and series of one entry that are to be compared between them. */
typedef struct {
    const char *entry;
    guint from;
    guint to;
    GPtrArray *leads;
    double size; /* of the largest move that the readings show */
} Stretch;

GPtrArray *stretches_new(void);
Stretch *stretches_add(GPtrArray *stretches, Track *track, guint from, guint to);

/* New leads, as from night_compare. The stretch's entry becomes the night's. */
GPtrArray *past_compare(Past *past, const Stretch *stretch, GError **error);

/* ---- old_steps.c ---- */

/* The night's `record_step`. */
bool old_steps_record(Night *night, const Step *step, const Lead *lead, GError **error);

/* Closes the slowdowns that a later step has undone. */
bool old_steps_close_fixed(Past *past, GError **error);

/* Oldest first. */
Json *old_steps_list(const Past *past, GError **error);

#endif
