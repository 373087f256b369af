/* A step of value iteration moves no two vectors further apart, so the errors of plain floating
 * point only add up. One fast pass therefore gives both bounds. Where their width would not do,
 * each bound is iterated with outward rounding instead. */
#include "markov/solver/bounded.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/invariant.h"
#include "base/tuning.h"
#include "markov/solver/certain.h"
#include "markov/solver/row.h"
#include "markov/solver/schedule.h"
#include "markov/solver/sweep.h"
#include "numeric/rounding.h"

typedef struct {
    const mdp *model;
    const solve_goal *goal;
    const solve_settings *settings;
    solve_result *result;
    size_t block_states, block_count;
    int threads;
    uint64_t done; /* Steps. */
    uint64_t work, polled;
    schedule strategy; /* Its `choice` is NULL unless a strategy is wanted. */
} bounded_run;

static size_t block_end(const bounded_run *run, size_t block)
{
    const size_t end = (block + 1) * run->block_states;
    return end < run->model->state_count ? end : run->model->state_count;
}

static void set_start(double *value, const bounded_run *run, double one)
{
    for (size_t state = 0; state < run->model->state_count; state++) {
        value[state] = run->goal->role[state] & ROLE_COUNTS ? one : 0.0;
    }
}

/* Accounts for a step, and tells whether to take another. */
static bool after_step(bounded_run *run, bool changed, uint64_t work)
{
    run->done++;
    run->work += work;
    schedule_record(&run->strategy, run->goal->steps - run->done);
    if (!changed) {
        /* Every further step would repeat this one. */
        run->done = run->goal->steps;
    }
    if (run->done == run->goal->steps || run->strategy.exhausted) {
        return false;
    }
    if (run->settings->work > 0 && run->work > run->settings->work) {
        run->result->ended = SOLVE_WORK;
    } else if (run->work - run->polled >= tuning->solver_poll_transitions) {
        run->polled = run->work;
        run->result->ended = stop_is_due(run->settings->stop) ? SOLVE_EXPIRED : SOLVE_PRECISE;
    }
    return run->result->ended == SOLVE_PRECISE;
}

static bool sweep_blocks(const bounded_run *run, sweep_kernel kernel, const sweep_task *task,
                         double *scratch, size_t scratch_size)
{
    if (run->threads == 1) {
        return kernel(task, 0, run->model->state_count, scratch);
    }
    int changed = 0;
#pragma omp parallel num_threads(run->threads) reduction(| : changed)
    {
        invariant_check_rounding();
#pragma omp for schedule(guided) nowait
        for (size_t block = 0; block < run->block_count; block++) {
            changed |= kernel(task, block * run->block_states, block_end(run, block),
                              scratch + (size_t)omp_get_thread_num() * scratch_size);
        }
    }
    return changed != 0;
}

static void widen(bounded_run *run, const double *value, double sign)
{
    const double error = (double)run->done * sweep_error(run->model);
    for (size_t state = 0; state < run->model->state_count; state++) {
        const double middle = sign * value[state] + 0.0;
        const double margin = run->goal->role[state] & ROLE_AVOID ? 0.0 : error;
        run->result->lower[state] = greater(add_down(middle, -margin), 0.0);
        run->result->upper[state] = lesser(add_up(middle, margin), 1.0);
    }
}

static bool iterate_fast(bounded_run *run)
{
    const mdp *model = run->model;
    const size_t scratch_size = (size_t)model->longest_row + SWEEP_BATCH + SWEEP_PADDING;
    double *scratch = malloc((size_t)run->threads * scratch_size * sizeof *scratch);
    uint32_t *memos = calloc(model->row_count, sizeof *memos);
    const bool allocated = scratch != NULL && memos != NULL;
    if (allocated) {
        sweep_kernel kernels[SWEEP_MOST_KERNELS];
        sweep_kernels(kernels);
        const double sign = run->goal->nature_max ? 1.0 : -1.0;
        double *buffers[2] = {run->result->lower, run->result->upper};
        set_start(buffers[0], run, sign);
        set_start(buffers[1], run, sign);
        sweep_task task = {.model = model,
                           .role = run->goal->role,
                           .strategy_max = run->goal->strategy_max == run->goal->nature_max,
                           .least = lesser(sign, 0.0),
                           .memos = memos,
                           .choice = run->strategy.choice};
        bool changed;
        do {
            task.value = buffers[run->done % 2];
            task.next = buffers[1 - run->done % 2];
            changed = sweep_blocks(run, kernels[0], &task, scratch, scratch_size);
        } while (after_step(run, changed, model->transition_count / 8 + 1));
        widen(run, task.next, sign);
    }
    free(scratch);
    free(memos);
    return allocated;
}

static bool step_side(const bounded_run *run, double *next, const double *value, bound_side side,
                      uint32_t *pivots)
{
    /* The strategy follows the bound that it is sure to achieve. */
    uint32_t *choices =
        run->goal->strategy_max == (side == SIDE_LOWER) ? run->strategy.choice : NULL;
    int changed = 0;
#pragma omp parallel num_threads(run->threads) reduction(| : changed)
    {
        invariant_check_rounding();
#pragma omp for schedule(guided) nowait
        for (size_t block = 0; block < run->block_count; block++) {
            for (size_t state = block * run->block_states; state < block_end(run, block); state++) {
                uint32_t choice = 0;
                next[state] =
                    run->goal->role[state] & ROLE_AVOID
                        ? value[state]
                        : state_bound(run->model, run->goal, state, value, side, pivots, &choice);
                changed |= next[state] != value[state];
                if (choices != NULL) {
                    choices[state] = choice;
                }
            }
        }
    }
    return changed != 0;
}

static bool iterate_stepwise(bounded_run *run)
{
    const mdp *model = run->model;
    double *spare = malloc(model->state_count * sizeof *spare);
    uint32_t *pivots = calloc(model->row_count, sizeof *pivots);
    const bool allocated = spare != NULL && pivots != NULL;
    double **sides[2] = {&run->result->lower, &run->result->upper};
    set_start(run->result->lower, run, 1.0);
    set_start(run->result->upper, run, 1.0);
    for (bool more = allocated && run->goal->steps > 0; more;) {
        bool changed = false;
        for (bound_side side = SIDE_LOWER; side <= SIDE_UPPER; side++) {
            double *before = *sides[side];
            changed |= step_side(run, spare, before, side, pivots);
            *sides[side] = spare;
            spare = before;
        }
        more = after_step(run, changed, 2 * model->transition_count);
    }
    free(spare);
    free(pivots);
    return allocated;
}

/* More steps can only raise the probability, so a run that was cut short keeps its lower bounds. */
static void give_up_upper(const bounded_run *run)
{
    for (size_t state = 0; state < run->model->state_count; state++) {
        if (!(run->goal->role[state] & ROLE_AVOID)) {
            run->result->upper[state] = 1.0;
        }
    }
}

static solve_end judge_width(const bounded_run *run)
{
    for (size_t state = 0; state < run->model->state_count; state++) {
        if (run->result->upper[state] - run->result->lower[state] > run->settings->precision) {
            return SOLVE_STALLED;
        }
    }
    return SOLVE_PRECISE;
}

bool bounded_solve(solve_result *result, const mdp *model, const solve_goal *goal,
                   const solve_settings *settings)
{
    bounded_run run = {.model = model, .goal = goal, .settings = settings, .result = result};
    run.block_states =
        model->state_count * tuning->solver_block_transitions / model->transition_count + 1;
    run.block_count = (model->state_count + run.block_states - 1) / run.block_states;
    const size_t useful = run.block_count / 2 + (run.block_count < 2);
    run.threads = (size_t)settings->threads < useful ? settings->threads : (int)useful;
    if (settings->wants_strategy && !schedule_start(&run.strategy, model->state_count)) {
        return false;
    }
    const bool fast = !settings->stepwise && goal->steps > 1 &&
                      2.5 * (double)goal->steps * sweep_error(model) <= settings->precision;
    bool solved = fast ? iterate_fast(&run) : iterate_stepwise(&run);
    if (solved && run.done < goal->steps) {
        give_up_upper(&run);
    } else if (solved) {
        solved = certain_sharpen(result, model, goal, settings->stop);
        result->ended = judge_width(&run);
    }
    return schedule_finish(&run.strategy, result) && solved;
}
