#include "abstraction/partition/free_action.h"

#include <omp.h>

#include "abstraction/partition/solve.h"
#include "base/invariant.h"
#include "base/tuning.h"
#include "system/shield.h"

void partition_charge(partition *self, uint64_t work)
{
    self->work += work;
}

size_t partition_tree_count(const partition *self)
{
    return self->space.mode_count;
}

uint32_t partition_root(const partition *self, size_t tree)
{
    return self->space.modes[tree].root;
}

size_t partition_state_count(const partition *self)
{
    return self->game.state_count;
}

uint32_t partition_cell_of(const partition *self, size_t state)
{
    const bool is_cell = state >= GAME_ENDS && game_row(&self->game, state)[0] != 0;
    return is_cell ? self->node_of[state] : 0;
}

partition_node partition_node_at(const partition *self, uint32_t node)
{
    const tree_cell *cell = &self->space.cells[node];
    return (partition_node){.low = self->space.nodes[node].child,
                            .state = partition_cell_of(self, cell->state) == node ? cell->state : 0,
                            .step = self->space.modes[cell->mode].step,
                            .start = cell->start,
                            .ended = self->space.nodes[node].ended};
}

typedef struct {
    const kd_tree *space;
    uint32_t *next;
} state_list;

static void list_state(void *context, node_id leaf)
{
    state_list *list = context;
    const uint32_t state = list->space->cells[leaf].state;
    *list->next++ = state >= GAME_ENDS ? state : 0;
}

void partition_start_states(uint32_t *states, const partition *self)
{
    states[0] = 0;
    tree_visit_starts(&self->space, list_state, &(state_list){&self->space, states});
}

void partition_box(interval *box, const partition *self, uint32_t node)
{
    tree_full_box(box, &self->space, node);
}

double partition_volume(const partition *self, uint32_t node)
{
    const kd_tree *space = &self->space;
    const interval *core = tree_core(space, space->cells[node].mode);
    double volume = 1.0;
    for (size_t i = 0; i < space->axes; i++) {
        const double whole = half_width(core[i]);
        volume *= whole > 0.0 ? half_width(tree_box(space, node)[i]) / whole : 1.0;
    }
    return volume;
}

interval *partition_widest_side(interval *box, const partition *self, uint32_t node)
{
    const kd_tree *space = &self->space;
    const interval *core = tree_core(space, space->cells[node].mode);
    interval *widest = NULL;
    double most = 0.0;
    for (size_t i = 0; i < space->axes; i++) {
        interval *side = &box[space->variables[i]];
        const double width = (side->hi - side->lo) / (core[i].hi - core[i].lo);
        if (width > most) {
            most = width;
            widest = side;
        }
    }
    return widest;
}

/* The root of a state's row if that chooses an action, or else NULL. */
static const uint32_t *choice_of(const stochastic_game *game, size_t state)
{
    const uint32_t *root = game_node(game_row(game, state), 0);
    return game_head_kind(*root) == FORK_BEST ? root : NULL;
}

static void read_actions(interval *values, const game_scratch *scratch, const uint32_t *root)
{
    for (size_t i = 0; i < game_head_count(root[0]); i++) {
        values[i] = game_bounds(scratch->nodes[root[1] + i]);
    }
}

uint32_t partition_estimate_actions(interval *values, uint64_t *work, const partition *self,
                                    const interval *point, size_t step)
{
    const kd_tree *space = &self->space;
    node_id at = tree_find_mode(space, point, step);
    while (at != 0 && space->nodes[at].child != 0) {
        const tree_node *node = &space->nodes[at];
        at = node->child + (point[space->variables[node->axis]].lo > node->cut);
    }
    const uint32_t state = at != 0 ? partition_node_at(self, at).state : 0;
    const uint32_t *root = state != 0 ? choice_of(&self->game, state) : NULL;
    if (root == NULL) {
        return 0;
    }
    const tree_cell *cell = &space->cells[at];
    game_estimate(self->solver.scratch, &self->game, state,
                  game_solver_snapshot(&self->solver, self->loop->horizon - cell->depth - 1));
    *work += tuning->partition_estimate_work + 15 * (uint64_t)cell->transition->node_count;
    read_actions(values, self->solver.scratch, root);
    return state;
}

static void visit_state(const game_solver *solver, const values_visitor *visit, uint32_t state,
                        step_window steps)
{
    const stochastic_game *game = solver->game;
    const size_t depth = game_depth(game, state);
    if (game->layered ? depth != steps.last : depth > steps.last) {
        return;
    }
    const uint32_t *root = choice_of(game, state);
    if (root == NULL) {
        return;
    }
    game_scratch *scratch = &solver->scratch[omp_get_thread_num()];
    game_evaluate(scratch, game, state, solver->values);
    interval values[SHIELD_MAX_ACTIONS];
    read_actions(values, scratch, root);
    steps.first = steps.first > depth ? steps.first : depth;
    visit->state(visit->context, state, values, steps);
}

/* The window that ends with the step which the solver would add next. Step 0 has its own. */
static step_window next_window(const game_solver *solver, bool hurried)
{
    const size_t last = solver->horizon - solver->steps - 1;
    const bool layered = solver->game->layered;
    if (!layered && (solver->settled || hurried)) {
        return (step_window){0, last, solver->settled};
    }
    const size_t more = layered ? 0 : solver->steps / tuning->partition_window_ratio;
    const size_t first = last > more ? last - more : last > 0;
    return (step_window){first, last, first == last};
}

static bool visit_windows(partition *self, game_solver *solver, const values_visitor *visit,
                          uint64_t work, const stop_token *stop)
{
    const size_t count = solver->game->state_count;
    for (bool hurried = false; solver->steps < solver->horizon;) {
        const step_window steps = next_window(solver, hurried);
#pragma omp parallel num_threads(solver->threads) if (count > tuning->partition_shared_states)
        {
            invariant_check_rounding();
#pragma omp for schedule(dynamic, GAME_BLOCK) nowait
            for (size_t state = GAME_ENDS; state < count; state++) {
                visit_state(solver, visit, (uint32_t)state, steps);
            }
        }
        self->work += solver->last_work;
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

bool partition_visit_actions(partition *self, const values_visitor *visit, uint64_t work,
                             const stop_token *stop)
{
    partition_reset_values(self);
    game_solver solver;
    const bool done =
        game_solver_create(&solver, &self->game, self->loop->horizon, 0, self->options->threads) &&
        visit_windows(self, &solver, visit, work, stop);
    self->work += solver.work;
    game_solver_free(&solver);
    return done;
}
