/* Stands in for the tolerance files of analysis/steer. */
#include <math.h>

#include "analysis/steer/tolerance_trace.h"
#include "analysis/steer/tolerance_turns.h"
#include "steering/dice.h"

/* Often one that could extend the finding, and at times none of the range. */
static double any_value(const prober_view *view)
{
    const tolerance_range *range = &view->options->range;
    const double width = range->to - range->from;
    const double safe = fmax(view->finding->safe_up_to, range->from);
    const double values[] = {view->finding->safe_up_to, safe,
                             safe + (range->whole ? 1.0 : dice_scale(0.0, width)),
                             view->finding->curve[dice_below(view->options->values)].value,
                             dice_uniform(range->from - width / 2, range->to + width / 2)};
    return values[dice_below(sizeof values / sizeof *values)];
}

static smalto_status probe_anyhow(prober *probes, interval values, allowance given,
                                  smalto_error *error)
{
    const probe_request request = {
        .values = values,
        .aim = (aim)dice_below(AIM_VERDICT + 2),
        .given = allowance_share(probes, given, dice_chance(0.02) ? NAN : dice_scale(0.0, 0.1)),
        .reuse = dice_chance(0.8)};
    if (dice_chance(0.1)) {
        prober_forget(probes);
    }
    probe_result result;
    return probe_run(&result, probes, request, error);
}

smalto_status tolerance_take_turns(stop_reason *stopped, prober *probes, allowance given,
                                   smalto_error *error)
{
    for (size_t left = dice_below(40); left > 0; left--) {
        const double value = any_value(prober_look(probes));
        const double end = dice_chance(0.4) ? value : any_value(prober_look(probes));
        TRY(probe_anyhow(probes, (interval){value, end}, given, error));
    }
    *stopped = (stop_reason)dice_below(STOP_INTERRUPT + 3);
    return SMALTO_OK;
}

smalto_status trace_value(prober *probes, double value, const aim *aims, size_t count,
                          allowance given, smalto_error *error)
{
    (void)aims;
    (void)count;
    return probe_anyhow(probes, interval_point(value), given, error);
}

double trace_share(bool builds, size_t later)
{
    (void)builds;
    (void)later;
    return dice_uniform(-0.5, 1.5);
}
