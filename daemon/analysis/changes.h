/* Finds where a series' level changed. Needs only libc.
 *
 * Values are oldest first, one for each commit, in any unit. They may be zero or negative. Those
 * that are not finite are passed over, and keep their indexes. Rises and falls are treated alike:
 * which of them is a regression is for the caller to say. */
#ifndef WARPTREND_ANALYSIS_CHANGES_H
#define WARPTREND_ANALYSIS_CHANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most recent values that are needed to judge a new one. */
enum { CHANGES_WINDOW = 200 };

typedef struct {
    size_t index;  /* of the first value after the change; for a drift, of where it began */
    size_t end;    /* of where a drift ended; else the same */
    double before; /* the levels, in the values' unit */
    double after;
    double ratio;    /* after over before; NaN unless both are positive */
    double noise;    /* the standard deviation of one value, as a fraction of its level */
    double strength; /* of the evidence; 1 is just enough to report */
    bool is_drift;
    bool is_certain; /* strong enough for a message that no new run can confirm */
} Change;

/* The changes in order, for free(). As values arrive, a change's index may move by a few, a change
 * may become certain, and one that is not certain may go away. */
Change *changes_find(const double *values, size_t count, size_t *change_count);

/* For validation: the constants that changes_find uses, and the same search with others. */
extern const struct Sensitivity changes_sensitivity;
Change *changes_find_with(const double *values, size_t count, struct Sensitivity sensitivity,
                          size_t *change_count);

/* Whether the last value, though alone, is far enough from the level before it to be worth running
 * again. If so, and `change` is not NULL, it is described there. */
bool changes_last_is_suspect(const double *values, size_t count, Change *change);

typedef struct {
    const char *commit; /* NULL or empty is like no other */
    int64_t time;       /* in microseconds */
} Origin;

/* Replaces neighbouring runs of one commit within half a day by their median, in place, and returns
 * how many values are left. `firsts` gets the index at which each one's runs began. */
size_t changes_merge_repeats(double *values, const Origin *origins, size_t count, size_t *firsts);

#endif
