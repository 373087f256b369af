#include "analysis/steer/tolerance_turns.h"

#include "analysis/steer/tolerance_search.h"
#include "analysis/steer/tolerance_trace.h"
#include "analysis/tolerance_pool.h"
#include "base/array.h"
#include "base/tuning.h"

/* What one value leaves of its share goes to those after it. Where they reuse the abstraction, the
 * value that builds it gets more, and that is the largest: a higher rate tends to need more cells.
 */
static smalto_status sweep(prober *probes, const aim *aims, size_t aim_count, allowance given,
                           smalto_error *error)
{
    const prober_view *view = prober_look(probes);
    const tolerance_options *options = view->options;
    const allowance outset = allowance_share(probes, given, tuning->tolerance_building_share);
    prober_forget(probes);
    if (options->verify.pool != NULL) {
        return tolerance_pool_sweep(probes, aims, aim_count, given, error);
    }
    for (size_t left = options->values;
         left-- > 0 && !stop_is_due(options->verify.stop) && view->work < view->last_work;) {
        const bool builds =
            prober_varies_rates(probes) && allowance_end(probes, outset) == STOP_PRECISION;
        TRY(trace_value(probes, view->finding->curve[left].value, aims, aim_count,
                        allowance_share(probes, given, trace_share(builds, left)), error));
    }
    return SMALTO_OK;
}

/* Whether a limit cut the search short. */
static bool is_unfinished(const tolerance_search *search)
{
    return search->stopped == STOP_WORK || search->stopped == STOP_TIME;
}

/* The search and the curve take turns, since each helps the other: the search's easy part comes
 * first, and its hard part starts from the abstraction and the values that the worst cases gave. */
static smalto_status take_turns(tolerance_search *search, prober *probes, allowance given,
                                smalto_error *error)
{
    static const aim worst[] = {AIM_WORST};
    static const aim spread[] = {AIM_GAP, AIM_MAP};
    const tolerance_options *options = prober_look(probes)->options;
    allowance part = allowance_share(probes, given, tuning->tolerance_search_first);
    TRY(tolerance_search_run(search, probes, part, false, error));
    const bool is_last = options->has_aim && !is_unfinished(search);
    part = allowance_share(probes, given, is_last ? 1 : tuning->tolerance_sweep_first);
    TRY(sweep(probes, options->has_aim ? &options->verify.aim : worst, 1, part, error));
    if (is_unfinished(search)) {
        part = allowance_share(probes, given, tuning->tolerance_search_second);
        TRY(tolerance_search_run(search, probes, part, true, error));
    }
    if (!options->has_aim) {
        part = allowance_share(probes, given,
                               is_unfinished(search) ? tuning->tolerance_sweep_second : 1);
        TRY(sweep(probes, spread, COUNT_OF(spread), part, error));
    }
    return is_unfinished(search) ? tolerance_search_run(search, probes, given, false, error)
                                 : SMALTO_OK;
}

smalto_status tolerance_take_turns(stop_reason *stopped, prober *probes, allowance given,
                                   smalto_error *error)
{
    tolerance_search search = {0};
    const smalto_status status = take_turns(&search, probes, given, error);
    *stopped = search.stopped;
    tolerance_search_free(&search);
    return status;
}
