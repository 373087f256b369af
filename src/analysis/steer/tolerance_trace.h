/* Steering the probes at one value or range: whether to reuse the latest portfolio, and how to
 * share the limits among the values of the curve. */
#ifndef SMALTO_ANALYSIS_STEER_TOLERANCE_TRACE_H
#define SMALTO_ANALYSIS_STEER_TOLERANCE_TRACE_H

#include "analysis/tolerance_probe.h"

/* As probe_run. The request's `reuse` insists on it even for a verdict. */
smalto_status trace_probe(probe_result *result, prober *probes, probe_request request,
                          smalto_error *error);

/* Pursues each aim in turn at one value of the curve, which needs no other's result. */
smalto_status trace_value(prober *probes, double value, const aim *aims, size_t count,
                          allowance given, smalto_error *error);

/* The fraction of what is left that a value gets if `later` follow it; more if it `builds` an
 * abstraction that they reuse. */
double trace_share(bool builds, size_t later);

#endif
