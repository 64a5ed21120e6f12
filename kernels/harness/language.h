/* What the judge and the timed worker need from a benchmark's code, whatever its language. */
#ifndef WARPTREND_HARNESS_LANGUAGE_H
#define WARPTREND_HARNESS_LANGUAGE_H

#include "harness/judge.h"
#include "harness/subject.h"

typedef struct {
    bool (*load)(Json *request, Json *reply, Outcome *outcome);
    bool (*describe)(Json *request, Json *reply, Outcome *outcome); /* as in catalog.h */

    /* ---- In the judge ---- */

    /* Sets the case, with its buffers and its work. */
    bool (*define)(Prepared *prepared, Json *request, Outcome *outcome);
    /* Fills the exchange's sets and, unless it is a renewal, the expected outputs. */
    bool (*make_sets)(Prepared *prepared, Json *layout, Outcome *outcome);
    /* Judges an output that has a comparer. */
    bool (*compare)(Prepared *prepared, const Buffer *buffer, int set, Outcome *outcome);

    /* ---- In the timed worker ---- */

    /* Sets the case and the subject's flags. */
    bool (*open)(Subject *subject, Json *request, Outcome *outcome);
    /* Takes a renewal's layout. Its inputs may turn out to have other shapes. */
    bool (*renew)(Subject *subject, Json *layout, bool *is_alike, Outcome *outcome);
    /* Once the buffers have their memory. */
    bool (*set_up)(Subject *subject, Outcome *outcome);
    bool (*convert)(Subject *subject, int set, Outcome *outcome);
    /* Before each timed span, with the set's values in the buffers. */
    void (*ready)(Subject *subject, int set);
    /* The timed span. A failure is left in the case. */
    void (*call)(Subject *subject, size_t count);
    /* Copies what the last call returned to the exchange. */
    bool (*keep)(Subject *subject, Outcome *outcome);
    /* Starts to note which code each call runs, or stops and may add a "new_path". NULL where
     * that cannot be seen. */
    bool (*follow)(Subject *subject, bool is_starting, Json *reply, Outcome *outcome);
    /* After a wrong output: fails if it finds the trick, or else may add a likely "cause". */
    bool (*explain)(Subject *subject, Json *reply, Outcome *outcome);
    /* Adds to the reply that holds the samples. */
    bool (*report)(Subject *subject, Json *reply, Outcome *outcome);
    bool (*tear_down)(Subject *subject, Outcome *outcome);

    const char *how_to_overwrite; /* ends a message about an input */
} Language;

extern const Language compiled_language;

/* That of this process. */
extern const Language *language;

#endif
