/* The verifications that a tolerance analysis is made of, and the sharing of limits among them. */
#ifndef SMALTO_ANALYSIS_TOLERANCE_PROBE_H
#define SMALTO_ANALYSIS_TOLERANCE_PROBE_H

#include "analysis/tolerance.h"

/* One controller's analysis. Set the first three members and zero the rest. */
typedef struct {
    const tolerance_options *options; /* Resolved. */
    tolerance_finding *finding;
    size_t controller;
    double work;      /* All that its probes took, in nominal seconds. */
    double last_work; /* The `work` at which its part of the limit is used up. */
    unsigned notes;
    /* The latest abstraction. If the constant sets only rates, it can serve other values. */
    refinement *geometry;
    uint64_t geometry_work;
    double rebind_work; /* About what solving it again takes; 0 until that has been done. */
    bool reusable, partitioned;
    bool clings;  /* The caller sets this to have the geometry reused even for verdicts. */
    model *bound; /* The model that it stands for, which has the constant in `values`. */
    interval values;
    stop_token stop;
} prober;

/* Frees the latest abstraction, which is all that it holds. */
void prober_forget(prober *self);

/* Where a part of the analysis must end. Either may be infinite. */
typedef struct {
    double work;     /* As prober.work counts it. */
    double deadline; /* On clock_now's clock. */
} allowance;

/* The given fraction of what is left of `whole`. */
allowance allowance_share(const prober *self, allowance whole, double fraction);

/* STOP_INTERRUPT, STOP_TIME or STOP_WORK if nothing is left, and otherwise STOP_PRECISION. */
stop_reason allowance_end(const prober *self, allowance given);

typedef struct {
    cell_tally tally;
    verdict judged;
    stop_reason stopped;
} probe_result;

/* Verifies the model for all of `values` at once. What that proves goes into the finding's curve
 * and unsafe_at. A single value that the model refuses is an error; a refused range is undecided.
 */
smalto_status probe_run(probe_result *result, prober *self, interval values, aim target,
                        allowance given, smalto_error *error);

/* Puts what was proved for all of `values` into the finding. */
void probe_note(prober *self, interval values, const cell_tally *tally, verdict judged,
                const double *worst_state);

/* Pursues each aim in turn at one value of the curve, which needs no other's result. */
smalto_status probe_trace(prober *self, double value, const aim *aims, size_t count,
                          allowance given, smalto_error *error);

/* The fraction of what is left that a value gets if `later` follow it; more if it `builds` a
 * geometry that they reuse. */
double probe_share(bool builds, size_t later);

/* A point of the curve of which nothing is known. */
tolerance_point probe_unknown(double value);

#endif
