/* What follows from the rounds of a race or a final, in each of which all who run are read. */
#ifndef WARPTREND_SEARCH_ROUNDS_H
#define WARPTREND_SEARCH_ROUNDS_H

#include "base/statistics.h"
#include "search/ladder.h"

/* The candidates that are running, the leader first. */
GPtrArray *rounds_standings(const Ladder *ladder);

size_t rounds_count(const Ladder *ladder);

/* The fewest that give an interval in a final of that many. */
size_t rounds_for_interval(size_t finalists);

/* B's time over A's, from the rounds that both ran. The intervals of a final hold all at once. */
Estimate rounds_ratio(const Ladder *ladder, const Candidate *a, const Candidate *b);

/* Past this many times the fastest, a configuration is no contender. */
#define CONTENDING_RATIO 1.5

/* After a round of a race: drops the slowest, down to that many, and all that are no contenders.
 * Answers whether it is over. */
bool rounds_thin_race(Ladder *ladder, size_t finalists);

/* After a round of a final: drops whom the leader has beaten. Answers whether it is over. */
bool rounds_thin_final(Ladder *ladder, const Candidate *standard, double threshold);

#endif
