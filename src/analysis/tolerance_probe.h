/* The verifications that a tolerance analysis is made of, and all that is concluded from them. The
 * steering holds a prober without seeing inside it, and may ask for any probe in any order. */
#ifndef SMALTO_ANALYSIS_TOLERANCE_PROBE_H
#define SMALTO_ANALYSIS_TOLERANCE_PROBE_H

#include "analysis/tolerance.h"

/* One controller's analysis. */
typedef struct prober prober;

/* Work is in nominal seconds here. */
typedef struct {
    const tolerance_options *options; /* Resolved. */
    const tolerance_finding *finding;
    double work;      /* All that its probes took. */
    double last_work; /* The `work` at which its part of the limit is used up. */
    /* The latest portfolio, which is kept for the next probe. */
    interval values;      /* Those of the constant that it stands for; NaN if there is none. */
    const method *leader; /* It outlasts the portfolio; NULL before the first. */
    double kept_work;     /* All that went into it... */
    double rebind_work;   /* ...and into its latest rebinding, if there was one... */
    double later_work;    /* ...and into refining it since. */
} prober_view;

/* It follows the prober as that changes. */
const prober_view *prober_look(const prober *self);

/* Frees the latest portfolio. */
void prober_forget(prober *self);

/* Where a part of the analysis must end. Either may be infinite. */
typedef struct {
    double work;     /* As prober_view.work counts it. */
    double deadline; /* On clock_now's clock. */
} allowance;

/* The given fraction of what is left of `whole`. */
allowance allowance_share(const prober *self, allowance whole, double fraction);

/* STOP_INTERRUPT, STOP_TIME or STOP_WORK if nothing is left, and otherwise STOP_PRECISION. */
stop_reason allowance_end(const prober *self, allowance given);

typedef struct {
    interval values; /* They are moved into the range, and in a whole one to one whole value. */
    aim aim;
    allowance given;
    /* Rebind the latest portfolio, or else make one that can be rebound. It is heeded only if the
     * constant sets nothing but rates. */
    bool reuse;
} probe_request;

typedef struct {
    cell_tally tally;
    verdict judged;
    stop_reason stopped;
} probe_result;

/* Verifies the model for all the values at once, and puts what that proves into the finding. A
 * single value that the model refuses is an error; a refused range is undecided. */
smalto_status probe_run(probe_result *result, prober *self, probe_request request,
                        smalto_error *error);

/* Whether the constant sets nothing but faults' rates. */
bool prober_varies_rates(const prober *self);

/* Whether the finding's two ends are as near as was asked. */
bool prober_is_resolved(const prober *self);

#endif
