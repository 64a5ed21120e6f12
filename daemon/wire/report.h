/* A MeasureReport on its way from the far side, which may send anything at all. */
#ifndef WARPTREND_WIRE_REPORT_H
#define WARPTREND_WIRE_REPORT_H

#include "model/measure_report.h"

Json *report_to_wire(const MeasureReport *report);

/* All of its results are of that project. */
MeasureReport *report_from_wire(const Json *wire, const char *project, GError **error);

/* Parts of it, which a request has too. */
Json *results_to_wire(const GPtrArray *results);
bool results_from_wire(GPtrArray *results, const Json *wire, const char *project, GError **error);
Json *failure_to_wire(const Failure *failure);

/* Leaves `failure` alone if `wire` is NULL. */
bool failure_from_wire(Failure **failure, const Json *wire, GError **error);

/* Of a device as devices_find describes it. */
bool device_check_wire(const Json *device, GError **error);

#endif
