#include "analysis/explain_horizons.h"

#include <math.h>

#include "analysis/explain_gap.h"
#include "base/number.h"
#include "base/tuning.h"
#include "system/load.h"

static smalto_status measure(horizon_point *point, uint64_t *work, const model *loop,
                             const analysis_options *options, const simulate_options *simulation,
                             smalto_error *error)
{
    portfolio_result found;
    TRY(portfolio_run(&found, loop, options, error));
    point->worst = found.tally.worst;
    point->mean = found.tally.mean;
    *work = found.work;
    portfolio_result_free(&found);
    return simulate_run(&point->simulated, loop, simulation, error);
}

/* Where runs can only fail, and nothing else depends on the horizon, more steps mean more risk. */
static void use_monotonicity(horizon_curve *curve, const model *loop, const cell_tally *known)
{
    if (loop->reach != NULL || loop->final != NULL || loop->reads_horizon) {
        return;
    }
    interval worst = known->worst;
    interval mean = known->mean;
    for (size_t i = curve->count; i-- > 0;) {
        horizon_point *point = &curve->points[i];
        worst.hi = point->worst.hi = fmin(point->worst.hi, worst.hi);
        mean.hi = point->mean.hi = fmin(point->mean.hi, mean.hi);
    }
    for (size_t i = 1; i < curve->count; i++) {
        horizon_point *point = &curve->points[i];
        point->worst.lo = fmax(point->worst.lo, point[-1].worst.lo);
        point->mean.lo = fmax(point->mean.lo, point[-1].mean.lo);
    }
}

smalto_status explain_horizons(horizon_curve *curve, const model *loop, const cell_tally *known,
                               const analysis_options *options, const simulate_options *simulation,
                               smalto_error *error)
{
    const size_t last = loop->endless ? (size_t)8 * HORIZON_POINTS : loop->horizon;
    const size_t stride = (last + HORIZON_POINTS - 1) / HORIZON_POINTS;
    analysis_options brief = *options;
    brief.aim = AIM_GAP;
    brief.precision = fmax(known->mean.hi * tuning->explain_horizon_precision, GAP_NEGLIGIBLE);
    uint64_t left = options_work(options);
    curve->count = 0;
    for (size_t horizon = 0; horizon < last && !stop_is_due(options->stop); horizon += stride) {
        char text[NUMBER_TEXT_SIZE];
        number_format(text, (double)horizon);
        model *shorter = NULL;
        smalto_status status =
            model_reload(&shorter, loop, &(model_overrides){.horizon = text}, NULL);
        if (status == SMALTO_ERR_INPUT) {
            continue; /* A model may divide by its horizon, say. */
        }
        if (status != SMALTO_OK) {
            return FAIL_MEMORY(error);
        }
        horizon_point *point = &curve->points[curve->count];
        point->horizon = horizon;
        const uint64_t share = 1 + left / ((last - horizon + stride - 1) / stride);
        brief.work = 1e-9 * (double)share;
        uint64_t spent = 0;
        status = measure(point, &spent, shorter, &brief, simulation, error);
        model_free(shorter);
        TRY(status);
        left -= spent < share ? spent : share - 1;
        curve->count++;
    }
    use_monotonicity(curve, loop, known);
    return SMALTO_OK;
}
