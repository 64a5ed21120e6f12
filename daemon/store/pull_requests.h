/* The pull requests that watches gate: one row for each head, and the jobs that name it. */
#ifndef WARPTREND_STORE_PULL_REQUESTS_H
#define WARPTREND_STORE_PULL_REQUESTS_H

#include "store/store.h"

/* Why a head is no longer gated. These numbers are stored. */
typedef enum {
    ENDING_NONE,
    ENDING_PUSHED,
    ENDING_CLOSED,
    ENDING_RETARGETED,
    ENDING_REVOKED, /* its approval was taken back */
} PullEnding;

typedef struct {
    const char *watch;
    int64_t number;
    const char *commit;
    const char *branch;
    const char *title;
    const char *author;
    const char *url;
} NewPullHead;

/* If that pull request has a head that has not ended, only its title changes. */
bool store_put_pull_head(Store *store, const NewPullHead *head, GError **error);

/* Each has the members of NewPullHead, and "id", "voucher", "ending", "standing", "sent_status",
 * "sent_comment", "error", and "is_commit_vouched", in this or another pull request. The list is
 * oldest first. */
Json *store_get_pull_head(Store *store, int64_t id, GError **error);
Json *store_list_pull_heads(Store *store, const char *watch, GError **error);

/* `voucher` is NULL if the forge knows of none. */
bool store_set_pull_voucher(Store *store, int64_t id, const char *voucher, const char *standing,
                            GError **error);

/* Cancels its jobs too. */
bool store_end_pull_head(Store *store, int64_t id, PullEnding ending, GError **error);
bool store_remove_pull_head(Store *store, int64_t id, GError **error);

/* Of the watches that have no "pull_requests" any more: cancels the jobs, and forgets the rest. */
bool store_drop_ungated_pulls(Store *store, GError **error);

typedef struct {
    const char *standing;
    const char *sent_status; /* each NULL if it is not known what the forge has */
    const char *sent_comment;
    const char *error;
} PullReportRecord;

bool store_record_pull_report(Store *store, int64_t id, const PullReportRecord *record,
                              GError **error);

/* The last on each device: {"id", "device", "state", "error_status", "outcome", "finished"}, and
 * the device's "setbacks": its jobs that failed with ERROR_UNAVAILABLE. One that is being cancelled
 * counts as cancelled. */
Json *store_list_pull_jobs(Store *store, int64_t head, GError **error);

/* Whether a job of PRIORITY_SCHEDULED has been queued for that device since before `time`. */
bool store_has_overdue_job(Store *store, const char *device, int64_t time, bool *has_one,
                           GError **error);

/* `problem` is NULL if all went well. */
bool store_record_pull_poll(Store *store, const char *watch, const char *problem, GError **error);

/* For readers: {"watch", "last_good", "error", "pull_requests"} of each watch that gates any. */
Json *store_list_pull_requests(Store *store, GError **error);

#endif
