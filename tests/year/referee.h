/* Holds what a watch has stored and sent against the world's truth, after every night. */
#ifndef WARPTREND_TESTS_YEAR_REFEREE_H
#define WARPTREND_TESTS_YEAR_REFEREE_H

#include "world.h"

typedef struct {
    int slowdowns; /* of 3% or more that lasted two nights */
    int drifts;
    int hidden; /* slowdowns that a gain of the same night made up for */
    int messages;
    int blames;
    int triages;

    /* The faults. */
    int lost;
    int innocent;
    int repeated;
} Score;

typedef struct Referee Referee;

Referee *referee_new(World *world, guint32 seed, Score *score);
void referee_free(Referee *referee);

void referee_check_night(Referee *referee, int night);

/* Somebody gives some regression some state. */
void referee_triage(Referee *referee);

#endif
