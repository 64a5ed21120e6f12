/* Shares a search's budget among its cases, and a case's time among its stages. */
#ifndef WARPTREND_SEARCH_TIMETABLE_H
#define WARPTREND_SEARCH_TIMETABLE_H

#include "search/search.h"

/* From a heat that took so many seconds, what a look takes on that case. */
void timetable_learn(Ladder *ladder, const Heat *heat, const GPtrArray *results, double seconds);

/* In seconds: a look at a configuration whose call takes `time` ns, and when one counts as hung. */
double timetable_look(const Ladder *ladder, double time);
double timetable_timeout(const Ladder *ladder, double time);

/* How many the case's time allows now. Only the first can be 0. */
size_t timetable_first_looks(const Search *search, const Ladder *ladder);
size_t timetable_racers(const Search *search, const Ladder *ladder, double time);
size_t timetable_finalists(const Search *search, const Ladder *ladder);

/* Whether there is time for another round: before the final, and at all. */
bool timetable_allows_race(const Search *search, const Ladder *ladder);
bool timetable_allows_round(const Search *search, const Ladder *ladder);

/* Whether the case's time allows one more look outside a round. */
bool timetable_allows_look(const Search *search, const Ladder *ladder);

#endif
