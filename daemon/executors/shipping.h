/*
 * The near side's part in moving a step's files. agent/unloading.h is the far side's. A side gets a
 * "shipment", with any of
 *   "snapshot": {"manifest", "main"};
 *   "tree": {"manifest", "inner", "place"}, where a tree that is to last has a place;
 *   "bundled": a path in the installation;
 *   "kept": {"manifest", "inner", "name"};
 *   "keeps", and "builds_in_keep" if its tree is what is to be kept.
 */
#ifndef WARPTREND_EXECUTORS_SHIPPING_H
#define WARPTREND_EXECUTORS_SHIPPING_H

#include "host/workspace.h"
#include "model/measure_request.h"
#include "wire/cargo.h"

typedef struct {
    Workspace *workspace;
    const MeasureRequest *request;
    const char *site;  /* keeps our lasting trees apart from others' */
    bool shares_files; /* so that paths hold there too, and only snapshots travel */
    char *directory;   /* for what is needed until the step ends */
    Cargo *cargo;
} Shipping;

/* The request as it travels. Its files are then in the cargo. */
Json *shipping_pack(Shipping *shipping, GError **error);

/* The builds and timelines that came of it are fetched, and then put where they belong. */
bool shipping_fetch(const Shipping *shipping, Conduit *conduit, const Json *answer, GError **error);
bool shipping_deliver(const Shipping *shipping, const Json *answer, GError **error);

void shipping_clear(Shipping *shipping);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shipping, shipping_clear)

#endif
