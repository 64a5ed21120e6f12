/* A gate's answer in Markdown, for a pull request. */
#ifndef WARPTREND_GATE_COMMENT_H
#define WARPTREND_GATE_COMMENT_H

#include "base/base.h"
#include "gate/decision.h"

typedef struct {
    bool allows_missing;
    bool is_of_watch;
    size_t max_size; /* in bytes, of 2,000 or more; or 0 for no limit */
} CommentOptions;

/*
 * `answer` is gate_run's. It may also have "head", the commit that was measured, and "device". It
 * and each of its "comparisons" may have a "url" to link to.
 */
char *gate_write_comment(const Json *answer, GateOutcome outcome, const CommentOptions *options);

/* The verdict in one line of plain text, for a commit's status. */
char *gate_write_summary(const Json *answer, GateOutcome outcome);

/* The comment of a gate that has no verdict on `head`: `headline` is like "measuring" or "the gate
 * failed". `detail`, plain text that is cut to fit any forge, and `url` may be NULL. */
char *gate_write_notice(const char *head, const char *headline, const char *detail,
                        const char *url);

#endif
