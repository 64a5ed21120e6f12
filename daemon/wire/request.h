/* A MeasureRequest on its way to the far side. Its files travel beside it. */
#ifndef WARPTREND_WIRE_REQUEST_H
#define WARPTREND_WIRE_REQUEST_H

#include "model/measure_request.h"

/* A request's sides, and then its definition unless that is A. */
enum { WIRE_DEFINITION = SIDES, WIRE_SIDES };

/* NULL for one that it does not have. */
const SideRequest *request_side(const MeasureRequest *request, int index);

/* Its "sides" are for the caller to add, each by side_request_to_wire or as null. */
Json *request_to_wire(const MeasureRequest *request);

/* With its paths as they are here. */
Json *side_request_to_wire(const SideRequest *side);

/* It borrows from the wire's document. */
typedef struct {
    MeasureRequest request;
    SideRequest *sides[WIRE_SIDES];
    GPtrArray *only;
} ReceivedRequest;

/* Clear it even after a failure. */
bool request_from_wire(ReceivedRequest *received, const Json *wire, GError **error);
void received_request_clear(ReceivedRequest *received);

#endif
