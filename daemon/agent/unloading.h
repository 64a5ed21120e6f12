/* The far side's part in moving a step's files. executors/shipping.h describes what is sent. */
#ifndef WARPTREND_AGENT_UNLOADING_H
#define WARPTREND_AGENT_UNLOADING_H

#include "host/workspace.h"
#include "model/measure_report.h"
#include "wire/cargo.h"
#include "wire/request.h"

/* Where that order's files are kept. */
char *unloading_files_directory(const Json *order);

/* Asks for those that are not there yet. Once a day it removes what has long been unused. */
bool unloading_fetch(const Json *order, Conduit *conduit, GError **error);

typedef struct {
    Workspace *workspace;
    const Json *order;
    ReceivedRequest received;
    char *keeps[WIRE_SIDES];        /* a side's `keep_in`, if it is to travel back */
    struct Lock *locks[WIRE_SIDES]; /* of lasting trees */
} Unloading;

/* Reads the request, and puts its files in place. */
bool unloading_unpack(Unloading *unloading, GError **error);

/* Adds what is to travel back to the cargo, and its "builds" and "timelines" to the answer. */
bool unloading_offer(const Unloading *unloading, MeasureReport *report, Cargo *cargo, Json *answer,
                     GError **error);

void unloading_clear(Unloading *unloading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unloading, unloading_clear)

#endif
