/* Checks with a second process on the GPU: a tenant, or a command. */
#ifndef WARPTREND_GPU_SHARING_H
#define WARPTREND_GPU_SHARING_H

#include "report.h"

enum verdict idle_tenant_is_harmless(const struct product *product, const char *unused,
                                     GString *detail);
enum verdict working_tenant_is_respected(const struct product *product, const char *unused,
                                         GString *detail);
enum verdict command_gets_its_device(const struct product *product, const char *unused,
                                     GString *detail);

#endif
