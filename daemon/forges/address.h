/* Where a repository's API is. A token is sent there, so nothing is guessed. */
#ifndef WARPTREND_FORGES_ADDRESS_H
#define WARPTREND_FORGES_ADDRESS_H

#include "forges/forge_type.h"

typedef struct {
    const ForgeType *type;
    char *api_url; /* without a slash at its end */
    char *repository;
} ForgeAddress;

bool forge_address_find(const ForgeSettings *settings, ForgeAddress *address, GError **error);
void forge_address_clear(ForgeAddress *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ForgeAddress, forge_address_clear)

#endif
