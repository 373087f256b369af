#include "analysis/tolerance_probe.h"

#include <math.h>
#include <string.h>

#include "analysis/tolerance_audit.h"
#include "analysis/tolerance_range.h"
#include "analysis/verify_memory.h"
#include "system/load.h"

/* What compiling a model and starting on it costs, in nominal seconds. */
static const double SETUP_WORK = 2e-4;

/* Roughly what solving a geometry again costs, beside building it. */
static const double REUSE_COST = 0.3;

/* The share of the limit on work by which that may pass it. */
static const double OVERDRAFT = 0.03;

allowance allowance_share(const prober *self, allowance whole, double fraction)
{
    const double now = clock_now();
    return (allowance){self->work + fraction * (whole.work - self->work),
                       now + fraction * (whole.deadline - now)};
}

stop_reason allowance_end(const prober *self, allowance given)
{
    if (stop_is_cancelled(self->options->verify.stop)) {
        return STOP_INTERRUPT;
    }
    if (clock_now() >= given.deadline) {
        return STOP_TIME;
    }
    return self->work >= given.work ? STOP_WORK : STOP_PRECISION;
}

void prober_forget(prober *self)
{
    refine_close(self->geometry);
    model_free(self->bound);
    self->geometry = NULL;
    self->bound = NULL;
    self->geometry_work = 0;
    self->rebind_work = 0;
}

/* Makes `geometry` an abstraction of the model at `values`, reusing the last where it can. */
static smalto_status prepare(prober *self, interval values, aim target, smalto_error *error)
{
    if (self->bound != NULL && self->values.lo == values.lo && self->values.hi == values.hi) {
        return SMALTO_OK;
    }
    const tolerance_options *options = self->options;
    const model *original = self->finding->loop;
    /* Solving a partition again is far cheaper than building it. For a verdict alone, unrolling
     * afresh is often quicker than going through cells that were cut for another value. */
    const bool reuses = model_find_constant(original, options->range.name)->only_rates &&
                        (target != AIM_VERDICT || self->partitioned || self->clings);
    model *loop = NULL;
    TRY(tolerance_load(&loop, original, &options->range, values, error));
    self->values = values;
    /* Solving again cannot be cut short, so there must be work for all of it. */
    const double cost =
        self->rebind_work > 0 ? self->rebind_work : REUSE_COST * 1e-9 * (double)self->geometry_work;
    const bool affordable = self->work + cost <= self->last_work + OVERDRAFT * options->verify.work;
    if (self->geometry != NULL && self->reusable && reuses && affordable) {
        refine_rebind(self->geometry, loop);
        self->rebind_work = 1e-9 * (double)(refinement_work(self->geometry) - self->geometry_work);
        model_free(self->bound);
        self->bound = loop;
        return SMALTO_OK;
    }
    prober_forget(self);
    analysis_options plan = verify_resolve(&options->verify);
    verify_divide_memory(&plan, loop);
    plan.aim = target;
    plan.stop = &self->stop;
    plan.rates_vary = reuses;
    self->reusable = reuses;
    plan.progress = NULL;
    plan.pool = NULL;
    const smalto_status status = refine_open(&self->geometry, loop, &plan, error);
    self->bound = loop;
    if (status != SMALTO_OK) {
        self->geometry = NULL;
        prober_forget(self);
    }
    return status;
}

/* Both tallies are sound, so their bounds intersect. */
static void tighten(cell_tally *known, const cell_tally *found)
{
    const interval worst = bounds_meet(known->worst, found->worst, "the worst case at one value");
    const interval mean = bounds_meet(known->mean, found->mean, "the mean at one value");
    if (found->volume[VERDICT_UNDECIDED] <= known->volume[VERDICT_UNDECIDED]) {
        *known = *found;
    }
    known->worst = worst;
    known->mean = mean;
}

/* A range's bounds hold at each of its values. Its shares of the starts need not, since the
 * constant may move the initial box, unless all are safe. */
void probe_note(prober *self, interval values, const cell_tally *tally, verdict judged,
                const double *worst_state)
{
    tolerance_finding *finding = self->finding;
    if (values.lo < values.hi && judged != VERDICT_SAFE) {
        return;
    }
    for (size_t i = 0; i < self->options->values; i++) {
        tolerance_point *point = &finding->curve[i];
        if (point->value >= values.lo && point->value <= values.hi) {
            tighten(&point->tally, tally);
            point->judged = judged != VERDICT_UNDECIDED ? judged : point->judged;
        }
    }
    if (judged == VERDICT_UNSAFE && !(finding->unsafe_at <= values.lo)) {
        finding->unsafe_at = values.lo;
        memcpy(finding->unsafe_state, worst_state, finding->loop->state_count * sizeof(double));
    }
}

/* Reads the bounds so far, and charges the work that they took. */
static smalto_status read_bounds(probe_result *result, prober *self, smalto_error *error)
{
    refine_result found;
    TRY(refine_read(&found, self->geometry, false, error));
    probe_note(self, self->values, &found.tally, found.judged, found.worst_state);
    result->judged = found.judged;
    result->tally = found.tally;
    self->work += (double)(found.work - self->geometry_work) * 1e-9;
    self->geometry_work = found.work;
    self->partitioned = found.used == &partition_method;
    const bool single = self->values.lo == self->values.hi;
    /* The constant's value can add a hazard, as in x^n, and the blame then points to others. */
    const bool alike = self->bound->hazard_count == self->finding->loop->hazard_count;
    self->notes |= single ? found.notes & (alike ? ~0U : (1U << CAUSE_FIRST_BIT) - 1) : 0;
    refine_result_free(&found);
    return SMALTO_OK;
}

smalto_status probe_run(probe_result *result, prober *self, interval values, aim target,
                        allowance given, smalto_error *error)
{
    const tolerance_options *options = self->options;
    *result = (probe_result){.judged = VERDICT_UNDECIDED, .stopped = STOP_STALLED};
    if (options->progress != NULL) {
        options->progress(options->context, self->controller, values);
    }
    self->stop = options->verify.stop != NULL ? *options->verify.stop : (stop_token){0};
    self->work += SETUP_WORK;
    smalto_error refusal;
    const smalto_status status = prepare(self, values, target, &refusal);
    if (status == SMALTO_ERR_INPUT && values.lo < values.hi) {
        /* Probabilities p and 1 - p, say, seem to sum above 1 where p is a range. */
        return SMALTO_OK;
    }
    if (status != SMALTO_OK) {
        error_set(error, status, "%s", refusal.message);
        return status;
    }
    TRY(read_bounds(result, self, error));
    /* Only now, because bounds that a rebinding leaves unsolved are lost. */
    self->stop.deadline = isfinite(given.deadline) ? given.deadline : 0;
    refine_aim(self->geometry, target, target == AIM_VERDICT ? 0 : options->verify.precision);
    const double work = (given.work - self->work) * 1e9;
    result->stopped = STOP_WORK;
    if (work >= 1) {
        result->stopped = refine_continue(self->geometry, work < 0x1p63 ? (uint64_t)work : 0);
        const double before = self->work;
        TRY(read_bounds(result, self, error));
        self->rebind_work += self->rebind_work > 0 ? REUSE_COST * (self->work - before) : 0;
    }
    self->finding->verifications++;
    TRY(tolerance_audit_probe(self, &result->tally, error));
    if (result->stopped == STOP_CELLS || result->stopped == STOP_MEMORY) {
        /* It is full of cells that suit this value, and the next may need others. */
        prober_forget(self);
    }
    return SMALTO_OK;
}

/* Whether the bounds are so much tighter than the aim asks that far fewer cells would do. */
static bool overshoots(const prober *self, const cell_tally *tally, aim target)
{
    const double enough = self->options->verify.precision / 1.5;
    return (target == AIM_GAP && tally->mean.hi - tally->mean.lo < enough) ||
           (target == AIM_MAP && tally->volume[VERDICT_UNDECIDED] < enough);
}

smalto_status probe_trace(prober *self, double value, const aim *aims, size_t count,
                          allowance given, smalto_error *error)
{
    bool too_fine = true;
    for (size_t i = 0; i < count; i++) {
        probe_result result;
        TRY(probe_run(&result, self, interval_point(value), aims[i],
                      allowance_share(self, given, 1 / (double)(count - i)), error));
        too_fine = too_fine && overshoots(self, &result.tally, aims[i]);
    }
    if (too_fine && !self->partitioned) {
        /* Unrolling the fewer cells afresh costs less than solving these again. */
        prober_forget(self);
    }
    return SMALTO_OK;
}

double probe_share(bool builds, size_t later)
{
    /* Half a share is kept back, so that the last value is not lost to an overrun. */
    return 1 / (1 + (builds ? REUSE_COST : 1) * ((double)later + 0.5));
}

tolerance_point probe_unknown(double value)
{
    const cell_tally unknown = {.worst = {0, 1}, .mean = {0, 1}, .volume[VERDICT_UNDECIDED] = 1};
    return (tolerance_point){value, unknown, VERDICT_UNDECIDED};
}
