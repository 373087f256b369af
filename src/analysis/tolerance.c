#include "analysis/tolerance.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/tolerance_audit.h"
#include "analysis/tolerance_pool.h"
#include "analysis/tolerance_range.h"
#include "analysis/tolerance_search.h"
#include "analysis/verify_memory.h"
#include "base/array.h"
#include "system/load.h"

/* What one value leaves of its share goes to those after it. Where they reuse the geometry, the
 * value that builds it gets more, and that is the largest: a higher rate tends to need more cells.
 */
static smalto_status sweep(prober *probes, const aim *aims, size_t aim_count, allowance given,
                           smalto_error *error)
{
    const tolerance_options *options = probes->options;
    const bool reuses = model_find_constant(probes->finding->loop, options->range.name)->only_rates;
    const allowance outset = allowance_share(probes, given, 0.1);
    prober_forget(probes);
    if (options->verify.pool != NULL) {
        return tolerance_pool_sweep(probes, aims, aim_count, given, error);
    }
    for (size_t left = options->values;
         left-- > 0 && !stop_is_due(options->verify.stop) && probes->work < probes->last_work;) {
        const bool builds = reuses && allowance_end(probes, outset) == STOP_PRECISION;
        TRY(probe_trace(probes, probes->finding->curve[left].value, aims, aim_count,
                        allowance_share(probes, given, probe_share(builds, left)), error));
    }
    return SMALTO_OK;
}

/* Whether a limit cut the search short. */
static bool is_unfinished(const prober *probes)
{
    return probes->finding->stopped == STOP_WORK || probes->finding->stopped == STOP_TIME;
}

/* The search and the curve take turns, since each helps the other: the search's easy part comes
 * first, and its hard part starts from the geometry and the values that the worst cases gave. */
static smalto_status take_turns(tolerance_search *search, prober *probes, allowance given,
                                smalto_error *error)
{
    static const aim worst[] = {AIM_WORST};
    static const aim spread[] = {AIM_GAP, AIM_MAP};
    const bool has_aim = probes->options->has_aim;
    TRY(tolerance_search_run(search, probes, allowance_share(probes, given, 0.25), error));
    const double share = has_aim && !is_unfinished(probes) ? 1 : 0.3;
    TRY(sweep(probes, has_aim ? &probes->options->verify.aim : worst, 1,
              allowance_share(probes, given, share), error));
    if (is_unfinished(probes)) {
        probes->clings = true;
        TRY(tolerance_search_run(search, probes, allowance_share(probes, given, 0.4), error));
        probes->clings = false;
    }
    if (!has_aim) {
        TRY(sweep(probes, spread, COUNT_OF(spread),
                  allowance_share(probes, given, is_unfinished(probes) ? 0.5 : 1), error));
    }
    return is_unfinished(probes) ? tolerance_search_run(search, probes, given, error) : SMALTO_OK;
}

void tolerance_take_in_curve(tolerance_finding *finding, const tolerance_options *options)
{
    const tolerance_range *range = &options->range;
    for (size_t i = 0; i < options->values; i++) {
        const double value = finding->curve[i].value;
        const bool follows = isnan(finding->safe_up_to)
                                 ? value == range->from
                                 : range->whole && value == finding->safe_up_to + 1;
        if (follows && finding->curve[i].judged == VERDICT_SAFE) {
            finding->safe_up_to = value;
        }
    }
    if (finding->safe_up_to == range->to || finding->unsafe_at == range->from ||
        finding->unsafe_at - finding->safe_up_to <= options->resolution) {
        finding->stopped = STOP_PRECISION;
    }
}

static smalto_status analyse(prober *probes, allowance given, smalto_error *error)
{
    tolerance_search search = {0};
    const smalto_status status = take_turns(&search, probes, given, error);
    tolerance_take_in_curve(probes->finding, probes->options);
    if (stop_is_cancelled(probes->options->verify.stop)) {
        probes->finding->stopped = STOP_INTERRUPT;
    }
    tolerance_search_free(&search);
    prober_forget(probes);
    return status == SMALTO_OK ? tolerance_audit_finding(probes, error) : status;
}

/* Loading the model at each value finds one that it refuses before much time is spent. With a
 * deadline, that gets a tenth of the time; a value that it leaves out is loaded when it is due. */
static smalto_status begin_finding(tolerance_finding *finding, const model *loop,
                                   const tolerance_options *options, smalto_error *error)
{
    *finding = (tolerance_finding){.loop = loop,
                                   .safe_up_to = NAN,
                                   .unsafe_at = NAN,
                                   .unsafe_state = calloc(loop->state_count + 1, sizeof(double)),
                                   .curve = calloc(options->values, sizeof(tolerance_point))};
    if (finding->unsafe_state == NULL || finding->curve == NULL) {
        return FAIL_MEMORY(error);
    }
    stop_token early = options->verify.stop != NULL ? *options->verify.stop : (stop_token){0};
    if (early.deadline > 0) {
        early.deadline -= 0.9 * fmax(early.deadline - clock_now(), 0);
    }
    for (size_t i = 0; i < options->values; i++) {
        const double value = tolerance_value(&options->range, i, options->values);
        finding->curve[i] = probe_unknown(value);
        if (!stop_is_due(&early)) {
            model *loaded = NULL;
            TRY(tolerance_load(&loaded, loop, &options->range, interval_point(value), error));
            model_free(loaded);
        }
    }
    return SMALTO_OK;
}

static tolerance_options resolve(const tolerance_options *asked)
{
    tolerance_options options = *asked;
    const tolerance_range *range = &options.range;
    const double width = range->to - range->from;
    options.verify = verify_resolve(&asked->verify);
    if (options.resolution <= 0) {
        options.resolution = tolerance_round(&(tolerance_range){0}, width / 1000, width / 1e5);
    }
    if (range->whole) {
        options.resolution = fmax(options.resolution, 1);
        options.values = (size_t)fmin((double)options.values, width + 1);
    }
    return options;
}

smalto_status tolerance_run(tolerance_result *result, const model *const *loops, size_t count,
                            const tolerance_options *options, smalto_error *error)
{
    const double started = clock_now();
    *result = (tolerance_result){.options = resolve(options),
                                 .findings = calloc(count, sizeof(tolerance_finding))};
    analysis_options *verify = &result->options.verify;
    if (result->findings == NULL) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 1; i < count; i++) {
        verify->held_bytes += model_bytes(loops[i]);
    }
    smalto_status status = SMALTO_OK;
    for (size_t i = 0; status == SMALTO_OK && i < count; i++) {
        status = verify_check_memory(verify, loops[i], error);
    }
    for (; status == SMALTO_OK && result->count < count; result->count++) {
        status = begin_finding(&result->findings[result->count], loops[result->count],
                               &result->options, error);
    }
    const bool timed = verify->stop != NULL && verify->stop->deadline > 0;
    allowance left = {verify->work > 0 ? verify->work : INFINITY,
                      timed ? verify->stop->deadline : INFINITY};
    for (size_t i = 0; status == SMALTO_OK && i < count; i++) {
        prober probes = {
            .options = &result->options, .finding = &result->findings[i], .controller = i};
        const allowance given = allowance_share(&probes, left, 1 / (double)(count - i));
        probes.last_work = given.work;
        status = analyse(&probes, given, error);
        left.work -= probes.work;
        result->work += probes.work;
        result->audit = audit_sum(result->audit, probes.finding->audit);
        result->notes |= probes.notes;
    }
    verify->stop = NULL;
    verify->pool = NULL;
    verify->progress = NULL;
    verify->context = NULL;
    result->options.progress = NULL;
    result->options.context = NULL;
    result->seconds = clock_now() - started;
    if (status != SMALTO_OK) {
        tolerance_result_free(result);
    }
    return status;
}

void tolerance_result_free(tolerance_result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        free(result->findings[i].unsafe_state);
        free(result->findings[i].curve);
    }
    free(result->findings);
    *result = (tolerance_result){0};
}

verdict tolerance_verdict(const tolerance_finding *finding, const tolerance_range *range)
{
    if (!isnan(finding->unsafe_at)) {
        return VERDICT_UNSAFE;
    }
    return finding->safe_up_to == range->to ? VERDICT_SAFE : VERDICT_UNDECIDED;
}
