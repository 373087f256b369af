#include "analysis/verify.h"

#include <math.h>

#include "analysis/resume.h"
#include "analysis/verify_memory.h"
#include "analysis/worker.h"

static const uint64_t LEAST_EXTRA_WORK = 2000000000;
static const double POLISHED_GAP = 0.005;

double verify_saving_seconds(double allowed)
{
    return fmin(0.6 + 0.04 * allowed, 0.5 * allowed);
}

double verify_cell_seconds(const model *loop)
{
    return 8e-7 + 3e-7 * (double)loop->state_count;
}

/* A map can be precise enough while a sliver of it leaves the verdict open. Whoever named no
 * precision wants the verdict too, so it gets as much work again, within the limits. Returns
 * why the run as a whole stopped. */
static stop_reason settle_verdict(refinement *session, const analysis_options *plan,
                                  uint64_t earlier)
{
    refine_result so_far;
    if (refine_read(&so_far, session, false, NULL) != SMALTO_OK) {
        return STOP_PRECISION;
    }
    const uint64_t done = so_far.work - earlier;
    const bool open = so_far.judged == VERDICT_UNDECIDED;
    refine_result_free(&so_far);
    if (!open || (options_work(plan) > 0 && done >= options_work(plan))) {
        return STOP_PRECISION;
    }
    const uint64_t extra = done > LEAST_EXTRA_WORK ? done : LEAST_EXTRA_WORK;
    const uint64_t left = options_work(plan) > 0 ? options_work(plan) - done : extra;
    refine_aim(session, AIM_VERDICT, 0);
    const stop_reason stopped = refine_continue(session, extra < left ? extra : left);
    /* The aim decides which method's cells make the map. */
    refine_aim(session, AIM_MAP, plan->precision);
    return stopped == STOP_INTERRUPT || stopped == STOP_STALLED ? stopped : STOP_PRECISION;
}

static stop_reason go_on_to_map(refinement *session, const analysis_options *plan, uint64_t earlier)
{
    const uint64_t done = refinement_work(session) - earlier;
    if (options_work(plan) > 0 && done >= options_work(plan)) {
        return STOP_WORK;
    }
    refine_aim(session, AIM_MAP, plan->precision);
    return refine_continue(session, options_work(plan) > 0 ? options_work(plan) - done : 0);
}

static smalto_status refine(verify_result *result, const analysis_options *asked,
                            const analysis_options *plan, smalto_error *error)
{
    TRY(refine_open(&result->session, result->loop, plan, error));
    if (asked->resume != NULL) {
        TRY(resume_read(&result->proved_again, result->session, result->loop, asked->resume,
                        error));
    }
    const uint64_t earlier = refinement_work(result->session);
    stop_reason stopped = refine_continue(result->session, options_work(plan));
    if (stopped == STOP_PRECISION && asked->then_map) {
        stopped = go_on_to_map(result->session, plan, earlier);
    }
    const bool wants_verdict = (asked->aim == AIM_MAP || asked->then_map) && !asked->has_precision;
    if (stopped == STOP_PRECISION && wants_verdict) {
        result->options.precision = refine_precision(result->session);
        stopped = settle_verdict(result->session, plan, earlier);
        if (stopped == STOP_PRECISION && plan->thrifty) {
            const uint64_t done = refinement_work(result->session);
            const uint64_t left = options_work(plan) > done ? options_work(plan) - done : 0;
            refine_polish(result->session, POLISHED_GAP, done / 4 < left ? done / 4 : left);
            stopped = stop_is_cancelled(plan->stop) ? STOP_INTERRUPT : stopped;
        }
    }
    TRY(refine_read(&result->found, result->session, true, error));
    result->found.stopped = stopped;
    if (!asked->will_save) {
        refine_close(result->session);
        result->session = NULL;
    }
    const audit_options auditing = {audit_work(result->found.work - earlier), plan->threads,
                                    asked->stop};
    return audit_result(&result->audit, result->loop, &result->found, auditing, asked->time, error);
}

static smalto_status find_failure(verify_result *result, const stop_token *stop,
                                  smalto_error *error)
{
    /* The time is often used up by now, so the search may go a twentieth beyond it. */
    stop_token grace = stop != NULL ? *stop : (stop_token){0};
    if (grace.deadline > 0) {
        grace.deadline += result->options.time / 20;
    }
    return counterexample_find(&result->failure, result->loop, result->found.worst_state, &grace,
                               error);
}

smalto_status verify_run(verify_result *result, const model *loop, const analysis_options *options,
                         smalto_error *error)
{
    const double started = clock_now();
    *result = (verify_result){.loop = loop, .options = verify_resolve(options)};
    if (!options->is_stage) {
        TRY(verify_check_memory(&result->options, loop, error));
    }
    analysis_options plan = result->options;
    verify_divide_memory(&plan, loop);
    if (options->will_save) {
        plan.spare_seconds = verify_saving_seconds(options->time);
        plan.spare_seconds_per_cell = verify_cell_seconds(loop);
    }
    plan.spare_seconds += audit_seconds(options->time);
    /* In four dimensions a map at the default precision could fill gigabytes. */
    plan.thrifty = !options->has_precision && options->work == 0 && options->time == 0 &&
                   options->max_cells == 0 && options->resume == NULL;
    if (options->pool != NULL) {
        TRY(worker_brief(options->pool, loop, plan.threads, error));
    }
    result->options.pool = NULL;
    result->options.stop = NULL;
    result->options.progress = NULL;
    result->options.context = NULL;
    smalto_status status = refine(result, options, &plan, error);
    if (status == SMALTO_OK && result->found.judged == VERDICT_UNSAFE) {
        status = find_failure(result, options->stop, error);
    }
    if (status != SMALTO_OK) {
        verify_result_free(result);
        return status;
    }
    result->seconds = clock_now() - started;
    return SMALTO_OK;
}

void verify_result_free(verify_result *result)
{
    refine_close(result->session);
    refine_result_free(&result->found);
    counterexample_free(&result->failure);
    *result = (verify_result){0};
}
