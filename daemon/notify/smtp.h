/* Hands a mail to a server: the login, and what becomes of each recipient. */
#ifndef WARPTREND_NOTIFY_SMTP_H
#define WARPTREND_NOTIFY_SMTP_H

#include "notify/sending.h"

/*
 * `transfer` has the mail, its sender and the login. It goes to those of the addresses `to` that
 * are not in the list `reached`, which gains each one that the server takes it for.
 */
SendOutcome smtp_send(Transfer *transfer, const Json *to, Json *reached);

#endif
