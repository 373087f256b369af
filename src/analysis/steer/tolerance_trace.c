#include "analysis/steer/tolerance_trace.h"

#include "base/tuning.h"

static bool rebinds_quickly(const prober_view *view)
{
    return view->leader != NULL && view->leader->quick_rebind;
}

/* Rebinding cannot be cut short, so there must be work for all of it. */
static bool can_afford_rebinding(const prober_view *view)
{
    const double cost =
        view->rebind_work + tuning->tolerance_rebind_cost *
                                (view->rebind_work > 0 ? view->later_work : view->kept_work);
    return view->work + cost <=
           view->last_work + tuning->overdraft_share * view->options->verify.work;
}

smalto_status trace_probe(probe_result *result, prober *probes, probe_request request,
                          smalto_error *error)
{
    const prober_view *view = prober_look(probes);
    /* For a verdict alone, starting afresh is often quicker than going through cells that were cut
     * for another value. */
    request.reuse = request.reuse || request.aim != AIM_VERDICT || rebinds_quickly(view);
    const bool stays = view->values.lo == request.values.lo && view->values.hi == request.values.hi;
    if (!stays && !can_afford_rebinding(view)) {
        prober_forget(probes);
    }
    TRY(probe_run(result, probes, request, error));
    if (result->stopped == STOP_CELLS || result->stopped == STOP_MEMORY) {
        /* It is full of cells that suit this value, and the next may need others. */
        prober_forget(probes);
    }
    return SMALTO_OK;
}

/* Whether the bounds are so much tighter than the aim asks that far fewer cells would do. */
static bool overshoots(const prober_view *view, const cell_tally *tally, aim target)
{
    const double enough = view->options->verify.precision / tuning->tolerance_overshoot;
    return (target == AIM_GAP && tally->mean.hi - tally->mean.lo < enough) ||
           (target == AIM_MAP && tally->volume[VERDICT_UNDECIDED] < enough);
}

smalto_status trace_value(prober *probes, double value, const aim *aims, size_t count,
                          allowance given, smalto_error *error)
{
    const prober_view *view = prober_look(probes);
    bool too_fine = true;
    for (size_t i = 0; i < count; i++) {
        const probe_request request = {.values = interval_point(value),
                                       .aim = aims[i],
                                       .given =
                                           allowance_share(probes, given, 1 / (double)(count - i))};
        probe_result result;
        TRY(trace_probe(&result, probes, request, error));
        too_fine = too_fine && overshoots(view, &result.tally, aims[i]);
    }
    if (too_fine && !rebinds_quickly(view)) {
        /* Making the fewer cells afresh costs less than rebinding these. */
        prober_forget(probes);
    }
    return SMALTO_OK;
}

double trace_share(bool builds, size_t later)
{
    /* Half a share is kept back, so that the last value is not lost to an overrun. */
    return 1 / (1 + (builds ? tuning->tolerance_rebind_cost : 1) * ((double)later + 0.5));
}
