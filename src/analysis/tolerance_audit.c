#include "analysis/tolerance_audit.h"

#include <math.h>

#include "analysis/tolerance_prober.h"
#include "analysis/tolerance_range.h"
#include "base/array.h"
#include "system/load.h"

/* The part of the audits' work that the verifications leave to the finding. */
static const double KEPT = 0.3;

static uint64_t work_left(const prober *self, double part)
{
    const double left =
        part * AUDIT_SHARE * self->view.work * 1e9 - (double)self->finding->audit.work;
    return (uint64_t)lesser(greater(left, 0.0), AUDIT_MOST_WORK);
}

static smalto_status audit(const prober *self, const audit_claims *claims, uint64_t work,
                           smalto_error *error)
{
    const analysis_options *verify = &self->view.options->verify;
    return audit_run(&self->finding->audit, claims,
                     &(audit_options){work, verify->threads, verify->stop}, error);
}

static void tour_session(const void *session, cell_visitor visit, void *context)
{
    portfolio_visit(session, visit, context);
}

smalto_status tolerance_audit_probe(prober *self, const cell_tally *tally, smalto_error *error)
{
    const audit_claims claims = {.loop = self->loop,
                                 .tour = tour_session,
                                 .source = self->session,
                                 .cell_count = tally->count,
                                 .worst = tally->worst};
    const uint64_t work = work_left(self, 1.0 - KEPT);
    const bool pays = work >= AUDIT_LEAST_WORK + 2 * audit_tour_work(&claims);
    return pays && self->view.values.lo == self->view.values.hi &&
                   !stop_is_due(self->view.options->verify.stop)
               ? audit(self, &claims, work, error)
               : SMALTO_OK;
}

/* `unsafe_state` is NULL for a value at which every start is safe. */
static smalto_status audit_value(const prober *self, double value, const double *unsafe_state,
                                 uint64_t work, smalto_error *error)
{
    model *loop = NULL;
    smalto_error refusal;
    const smalto_status loaded = tolerance_load(
        &loop, self->finding->loop, &self->view.options->range, interval_point(value), &refusal);
    if (loaded != SMALTO_OK) {
        /* A range may hold values that the model does not take. */
        return loaded == SMALTO_ERR_INPUT ? SMALTO_OK
                                          : FAIL_AS(error, loaded, "%s", refusal.message);
    }
    const audit_claims claims = {.loop = loop,
                                 .worst = unsafe_state != NULL
                                              ? (interval){loop->threshold.lo, 1.0}
                                              : (interval){0.0, loop->threshold.hi},
                                 .worst_state = unsafe_state};
    const smalto_status status = audit(self, &claims, work, error);
    model_free(loop);
    return status;
}

smalto_status tolerance_audit_finding(prober *self, smalto_error *error)
{
    const tolerance_finding *finding = self->finding;
    const tolerance_range *range = &self->view.options->range;
    const double inside = 0.5 * range->from + 0.5 * finding->safe_up_to;
    const double safe[] = {finding->safe_up_to, range->whole ? ceil(inside) : inside};
    const uint64_t left = work_left(self, 1.0);
    const uint64_t each = (left > AUDIT_LEAST_WORK ? left : AUDIT_LEAST_WORK) / 3;
    for (size_t i = 0; i < COUNT_OF(safe) && !isnan(finding->safe_up_to); i++) {
        TRY(audit_value(self, safe[i], NULL, each, error));
    }
    if (!isnan(finding->unsafe_at)) {
        TRY(audit_value(self, finding->unsafe_at, finding->unsafe_state, each, error));
    }
    return invariant_status(error);
}
