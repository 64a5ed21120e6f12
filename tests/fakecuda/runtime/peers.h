/* Which devices can reach each other's memory. */
#ifndef FAKECUDA_PEERS_H
#define FAKECUDA_PEERS_H

#include <stdbool.h>

/* Whether `device` is `owner`, or has enabled access to it. That goes one way. */
bool peer_reaches(int device, int owner);

#endif
