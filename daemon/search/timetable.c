#include "search/timetable.h"

#include "search/rounds.h"

enum {
    CALLS_IN_A_LOOK = 16, /* to check, to warm up and to sample */
    CALLS_IN_A_HOPELESS_LOOK = 2,
    LOOKS_FOR_A_RACER = 5, /* on average, as the race thins out */
    ROUNDS_PLANNED = 24,   /* for a final */
    MAX_RACERS = 48,
    MAX_FINALISTS = 8,
};

/* Of a case's time. The final also gets whatever the others leave. */
static const double exploring_share = 0.55;
static const double least_exploring_share = 0.25;
static const double final_share = 0.3;

/* Of the budget, to try each case's winner on the others. */
static const double crossing_share = 0.03;

void timetable_learn(Ladder *ladder, const Heat *heat, const GPtrArray *results, double seconds)
{
    const double least = 0.002;
    size_t count = 0;
    EACH (const Result, result, results) {
        if (result->status == STATUS_TIMEOUT) {
            return;
        }
        const double time = result->status == STATUS_OK ? result->estimate.median : 0;
        const bool is_hopeless = heat->hopeless_time > 0 && time > heat->hopeless_time;
        seconds -= time / 1e9 * (is_hopeless ? CALLS_IN_A_HOPELESS_LOOK : CALLS_IN_A_LOOK);
        count += result->status != STATUS_BUILD_FAILED;
    }
    if (count > 0) {
        /* It falls at once but rises slowly: the first look also computes the reference. */
        const double latest = fmax(seconds / (double)count, least);
        ladder->look_seconds = fmin(latest, 1.5 * ladder->look_seconds);
    }
}

double timetable_look(const Ladder *ladder, double time)
{
    return fmax(ladder->look_seconds, 0) + CALLS_IN_A_LOOK * fmax(time, 0) / 1e9;
}

double timetable_timeout(const Ladder *ladder, double time)
{
    const double least = 5;
    const double patience = 10;
    return least + patience * timetable_look(ladder, time);
}

/* What a case that is settled has not used goes to the others. */
static double find_share(const Search *search)
{
    double seconds = search->budget * (search->ladders->len > 1 ? 1 - crossing_share : 1);
    size_t open = 0;
    EACH (const Ladder, ladder, search->ladders) {
        open += ladder->stage != STAGE_SETTLED;
        seconds -= ladder->stage == STAGE_SETTLED ? ladder->seconds : 0;
    }
    return seconds / (double)MAX(open, 1);
}

static double time_left(const Search *search, const Ladder *ladder)
{
    return fmin(find_share(search) - ladder->seconds, search->budget - search_seconds(search));
}

/* The default may be far slower than the finalists, and runs with them. */
static double default_look(const Search *search, const Ladder *ladder)
{
    const Candidate *standard = ladder_find(ladder, search->space->standard);
    return standard && standard->status == STATUS_OK ? timetable_look(ladder, standard->time) : 0;
}

static double leader_look(const Ladder *ladder)
{
    const Candidate *leader = search_leader(ladder);
    return timetable_look(ladder, leader ? leader->time : 0);
}

static double least_final_seconds(const Search *search, const Ladder *ladder)
{
    return ROUNDS_PLANNED * (default_look(search, ladder) + leader_look(ladder));
}

/* What is kept for the final: its share, or more if it could not reach a verdict in that. */
static double final_seconds(const Search *search, const Ladder *ladder)
{
    const double share = find_share(search);
    const double needed = least_final_seconds(search, ladder);
    return CLAMP(needed, final_share * share, (1 - least_exploring_share) * share);
}

static size_t whole(double count, size_t least, size_t most)
{
    return (size_t)fmax(fmin(count, (double)most), (double)least);
}

/* What exploring leaves for the rounds. A leader without a rival would not use their shares. */
static double kept_seconds(const Search *search, const Ladder *ladder)
{
    g_autoptr(GPtrArray) ranked = ladder_rank(ladder);
    const Candidate *leader = ranked->pdata[0];
    if (leader->status != STATUS_OK) {
        return 0;
    }
    const Candidate *second = ranked->len > 1 ? ranked->pdata[1] : NULL;
    const bool has_rival = second && second->time <= CONTENDING_RATIO * leader->time;
    const double shares =
        fmax(final_seconds(search, ladder), (1 - exploring_share) * find_share(search));
    return has_rival ? shares : fmin(shares, 2 * least_final_seconds(search, ladder));
}

size_t timetable_first_looks(const Search *search, const Ladder *ladder)
{
    const size_t known = ladder->candidates->len;
    if (known == 0) {
        return 1;
    }
    const double left = time_left(search, ladder) - kept_seconds(search, ladder);
    /* A heat cannot be cut short, so it grows only as its cost becomes known. */
    const double affordable = left / 2 / (ladder->seconds / (double)known);
    return left > 0 ? whole(affordable, 1, MIN(known, search->width)) : 0;
}

size_t timetable_racers(const Search *search, const Ladder *ladder, double time)
{
    const double seconds = time_left(search, ladder) - final_seconds(search, ladder);
    const double racers = seconds / LOOKS_FOR_A_RACER / timetable_look(ladder, time);
    return whole(racers, MAX_FINALISTS, MAX_RACERS);
}

size_t timetable_finalists(const Search *search, const Ladder *ladder)
{
    const double seconds = fmin(time_left(search, ladder), 2 * final_seconds(search, ladder));
    const double round = seconds / ROUNDS_PLANNED - default_look(search, ladder);
    return whole(round / leader_look(ladder), 1, MAX_FINALISTS);
}

static double round_seconds(const Ladder *ladder)
{
    double seconds = 0;
    EACH (const Candidate, candidate, ladder->candidates) {
        seconds += candidate->is_running ? timetable_look(ladder, candidate->time) : 0;
    }
    return seconds;
}

bool timetable_allows_race(const Search *search, const Ladder *ladder)
{
    return time_left(search, ladder) - round_seconds(ladder) / 2 > final_seconds(search, ladder);
}

bool timetable_allows_round(const Search *search, const Ladder *ladder)
{
    return time_left(search, ladder) > round_seconds(ladder) / 2;
}

bool timetable_allows_look(const Search *search, const Ladder *ladder)
{
    return time_left(search, ladder) > 0;
}
