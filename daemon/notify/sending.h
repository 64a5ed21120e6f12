/* What a transfer means for a message. */
#ifndef WARPTREND_NOTIFY_SENDING_H
#define WARPTREND_NOTIFY_SENDING_H

#include "net/transfer.h"
#include "notify/channel.h"

/* Done if libcurl succeeded, and otherwise to be tried again. */
SendOutcome transfer_perform(Transfer *transfer);

/* Posts JSON, and judges the answer by its HTTP status. */
SendOutcome transfer_post(Transfer *transfer, const char *body);

/* Adds to the outcome's problem. */
void outcome_explain(SendOutcome *outcome, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
