/* Measuring: a function from a request to a report. It knows no store. */
#ifndef WARPTREND_MEASURE_MEASURE_H
#define WARPTREND_MEASURE_MEASURE_H

#include "host/workspace.h"
#include "model/measure_report.h"

/*
 * Takes the device's lock, and may move the workspace to another device, as the settings allow.
 * NULL only if the work was cancelled, or broke for no known reason: every other failure is in the
 * report.
 */
MeasureReport *measure(Workspace *workspace, const MeasureRequest *request, GError **error);

#endif
