#include "analysis/explain_actions.h"

#include <math.h>
#include <stdlib.h>

#include "system/run.h"

enum {
    MOST_BINS = 1024
};

static size_t pick_likeliest(void *context, const run_draw *draw)
{
    (void)context;
    size_t best = 0;
    for (size_t i = 1; draw->kind != DRAW_FAULT && i < draw->count; i++) {
        best = draw->chance[i] > draw->chance[best] ? i : best;
    }
    return best;
}

static double central_value(void *context, size_t step, size_t index, const model_noise *noise)
{
    (void)context, (void)step, (void)index;
    return noise->law->typical(noise);
}

/* An integer gets no more bins than it has values. */
static size_t most_bins(const model_variable *variable)
{
    const interval range = run_start_range(variable);
    if (variable->low.hi >= variable->high.lo) {
        return 1;
    }
    return variable->kind == VARIABLE_INTEGER ? (size_t)fmin(range.hi - range.lo + 1, MOST_BINS)
                                              : MOST_BINS;
}

/* Gives the variables one more bin in turn, for as long as the grid stays within `most`. */
static void lay_out(action_grid *grid, const model *loop, size_t most)
{
    grid->count = 1;
    for (size_t i = 0; i < loop->state_count; i++) {
        grid->bins[i] = 1;
    }
    for (size_t before = 0; before != grid->count;) {
        before = grid->count;
        for (size_t i = 0; i < loop->state_count; i++) {
            const size_t grown = grid->count / grid->bins[i] * (grid->bins[i] + 1);
            if (grid->bins[i] < most_bins(&loop->variables[i]) && grown <= most) {
                grid->bins[i]++;
                grid->count = grown;
            }
        }
    }
}

static void place_sample(double *start, const model *loop, const action_grid *grid, size_t index)
{
    for (size_t i = 0; i < loop->state_count; i++) {
        const interval range = run_start_range(&loop->variables[i]);
        const double part = ((double)(index % grid->bins[i]) + 0.5) / (double)grid->bins[i];
        start[i] = loop->variables[i].kind == VARIABLE_INTEGER
                       ? range.lo + floor(part * (range.hi - range.lo + 1))
                       : (1 - part) * range.lo + part * range.hi;
        index /= grid->bins[i];
    }
}

static smalto_status sample(action_grid *grid, const model *loop, runner *runs, double *start,
                            const stop_token *stop)
{
    const run_source source = {pick_likeliest, central_value, NULL};
    run_trace trace = {0};
    run_end end = RUN_GOING;
    for (size_t i = 0; i < grid->count && end != RUN_NO_MEMORY; i++) {
        if (i % 64 == 0 && stop_is_due(stop)) {
            grid->count = 0;
            break;
        }
        place_sample(start, loop, grid, i);
        end = run_whole(runs, start, 1, &source, &trace);
        const run_row *row = trace.row_count > 0 && trace.rows[0].decided ? trace.rows : NULL;
        grid->values[i] = row == NULL                    ? NAN
                          : row->action != RUN_NO_ACTION ? (double)row->action
                                                         : row->controls[0];
    }
    run_trace_free(&trace);
    return end == RUN_NO_MEMORY ? SMALTO_ERR_MEMORY : SMALTO_OK;
}

smalto_status explain_actions(action_grid *grid, const model *loop, size_t most,
                              const stop_token *stop, smalto_error *error)
{
    *grid = (action_grid){0};
    if (loop->action_count == 0 && loop->control_count == 0) {
        return SMALTO_OK;
    }
    grid->bins = calloc(loop->state_count + 1, sizeof *grid->bins);
    grid->values = calloc(most + 1, sizeof *grid->values);
    double *start = calloc(loop->state_count + 1, sizeof *start);
    runner *runs = runner_new(loop, stop);
    smalto_status status = SMALTO_ERR_MEMORY;
    if (grid->bins != NULL && grid->values != NULL && start != NULL && runs != NULL) {
        lay_out(grid, loop, most);
        status = sample(grid, loop, runs, start, stop);
    }
    runner_free(runs);
    free(start);
    if (status != SMALTO_OK) {
        action_grid_free(grid);
        return FAIL_MEMORY(error);
    }
    return SMALTO_OK;
}

void action_grid_free(action_grid *grid)
{
    free(grid->bins);
    free(grid->values);
    *grid = (action_grid){0};
}
