/* The builds from one to another, and bisection along them. */
#ifndef WARPTREND_WATCH_TRAIL_H
#define WARPTREND_WATCH_TRAIL_H

#include "watch/inquiry.h"

/* It borrows the night. */
typedef struct {
    Night *night;
    Build from;
    Build to;
    GArray *builds;    /* with those two at its ends */
    bool looks_beyond; /* for a build after the first bad one that is good again */
} Trail;

bool trail_open(Trail *trail, Night *night, Build from, Build to, GError **error);
void trail_clear(Trail *trail);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trail, trail_clear)

bool is_same_build(Build a, Build b);

/* 0 if it is not there. `commit` may be NULL. */
size_t trail_find(const Trail *trail, const char *commit);

/* What a build showed. Its ratio to the first is NaN where there is none. */
typedef struct {
    Probe probe;
    double ratio;
    const char *twin; /* the commit with identical code that has answered for it, or NULL */
} Sighting;

/* Runs a build, to see whether it has made the change of `lead` yet. */
typedef bool Prober(const Trail *trail, Build build, const Lead *lead, Sighting *sighting,
                    GError **error);

/* Fills in the step, and adds to its `probes`. Of commits with identical code, only one is run. */
bool trail_bisect(const Trail *trail, Prober *prober, const Lead *lead, Hints hints, Step *step,
                  GError **error);

#endif
