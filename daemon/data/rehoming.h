/* Fits a restored store to the machine that it is on now. */
#ifndef WARPTREND_DATA_REHOMING_H
#define WARPTREND_DATA_REHOMING_H

#include "store/store.h"

/* In the copy that goes into a backup. */
bool rehoming_note_machine(Store *store, GError **error);

/* Once the backup's files are in `files`. It says which cards stand in for which. */
bool rehoming_adapt(Store *store, const char *files, GError **error);

#endif
