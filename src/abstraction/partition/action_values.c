#include "abstraction/partition/action_values.h"

#include <omp.h>

#include "abstraction/partition/values.h"
#include "base/invariant.h"
#include "system/shield.h"

enum {
    /* A window is this many times shorter than the steps that are left after it. */
    WINDOW_RATIO = 16,
    SHARED_STATES = 4096
};

/* The root of a row, which comes last in it. */
static const uint32_t *root_of(const uint32_t *row)
{
    const uint32_t *node = row + 1;
    for (size_t i = 1; i < row[0]; i++) {
        node += game_node_words(*node);
    }
    return node;
}

static void visit_state(const game_solver *solver, const values_visitor *visit, uint32_t state,
                        step_window steps)
{
    const game *rules = solver->rules;
    const size_t depth = rules->blocks[state / GAME_BLOCK].depth[state % GAME_BLOCK];
    if (rules->layered ? depth != steps.last : depth > steps.last) {
        return;
    }
    const uint32_t *root = root_of(game_row(rules, state));
    if (game_head_kind(root[0]) != GAME_BEST) {
        return;
    }
    game_scratch *scratch = &solver->scratch[omp_get_thread_num()];
    game_evaluate(scratch, rules, state, solver->values);
    interval values[SHIELD_MAX_ACTIONS];
    for (size_t i = 0; i < game_head_count(root[0]); i++) {
        values[i] = game_bounds(scratch->nodes[root[1] + i]);
    }
    steps.first = steps.first > depth ? steps.first : depth;
    visit->state(visit->context, state, values, steps);
}

/* The window that ends with the step which the solver would add next. Step 0 has its own. */
static step_window next_window(const game_solver *solver, bool hurried)
{
    const size_t last = solver->horizon - solver->steps - 1;
    const bool layered = solver->rules->layered;
    if (!layered && (solver->settled || hurried)) {
        return (step_window){0, last, solver->settled};
    }
    const size_t more = layered ? 0 : solver->steps / WINDOW_RATIO;
    const size_t first = last > more ? last - more : last > 0;
    return (step_window){first, last, first == last};
}

static bool visit_windows(partition *best, game_solver *solver, const values_visitor *visit,
                          uint64_t work, const stop_token *stop)
{
    const size_t count = solver->rules->state_count;
    for (bool hurried = false; solver->steps < solver->horizon;) {
        const step_window steps = next_window(solver, hurried);
#pragma omp parallel num_threads(solver->threads) if (count > SHARED_STATES)
        {
            invariant_check_rounding();
#pragma omp for schedule(dynamic, GAME_BLOCK) nowait
            for (size_t state = GAME_ENDS; state < count; state++) {
                visit_state(solver, visit, (uint32_t)state, steps);
            }
        }
        best->work += solver->last_work;
        if (visit->window != NULL && !visit->window(visit->context, steps)) {
            return false;
        }
        if (steps.first == 0 || hurried) {
            break;
        }
        while (solver->horizon - solver->steps > steps.first && !solver->settled && !hurried) {
            game_solver_sweep(solver);
            hurried = solver->work > work || stop_is_due(stop);
        }
        if (solver->settled) {
            solver->steps = solver->horizon - steps.first;
        }
    }
    return true;
}

bool action_values_visit(partition *best, const values_visitor *visit, uint64_t work,
                         const stop_token *stop)
{
    partition_reset_values(best);
    game_solver solver;
    const bool done =
        game_solver_create(&solver, &best->rules, best->loop->horizon, 0, best->options->threads) &&
        visit_windows(best, &solver, visit, work, stop);
    best->work += solver.work;
    game_solver_free(&solver);
    return done;
}
