/* The document that is stored with a regression, for people to judge it by. */
#ifndef WARPTREND_WATCH_EVIDENCE_H
#define WARPTREND_WATCH_EVIDENCE_H

#include "watch/inquiry.h"

Json *evidence_of_step(const Night *night, const Step *step, const Lead *lead, GError **error);
Json *evidence_of_machine(const Night *night, const Lead *lead);

#endif
