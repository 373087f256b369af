#include "markov/game_forever.h"

#include <stdlib.h>

#include "markov/game_graph.h"
#include "markov/solve.h"

enum {
    /* The solver may visit each transition this often. A finer game is a better use of more. */
    MOST_SWEEPS = 200,
    LEAST_VISITS = 100000,
    VISIT_COST = 15 /* Nominal nanoseconds. */
};

static bool add_node(mdp *chain, const step_graph *graph, graph_id id)
{
    if (id < GRAPH_END_COUNT) {
        return mdp_add_transition(chain, id, 1.0, 1.0) && mdp_end_row(chain);
    }
    const graph_node *node = &graph->nodes[id];
    const bool is_chance = node->kind == GRAPH_NODE_CHANCE;
    for (size_t i = 0; i < node->count; i++) {
        const interval p = is_chance ? graph->weights[node->first_weight + i] : interval_point(1.0);
        if (!mdp_add_transition(chain, graph->successors[node->first + i], p.lo, p.hi) ||
            ((!is_chance || i + 1 == node->count) && !mdp_end_row(chain))) {
            return false;
        }
    }
    return true;
}

/* Every node of the graph becomes a state. */
static bool build_chain(mdp *chain, const step_graph *graph)
{
    const size_t count = graph->node_count > GRAPH_END_COUNT ? graph->node_count : GRAPH_END_COUNT;
    for (graph_id id = 0; id < count; id++) {
        if (!add_node(chain, graph, id) || !mdp_end_state(chain)) {
            return false;
        }
    }
    return mdp_settle(chain, NULL) == SMALTO_OK;
}

/* For the upper bound every choice is the worst and the unknown fails; for the lower, neither. */
static bool solve_side(solve_result *result, const mdp *chain, bool upper,
                       const solve_settings *settings)
{
    uint8_t *role = calloc(chain->state_count, sizeof(uint8_t));
    if (role == NULL) {
        return false;
    }
    role[GRAPH_FAILED] = ROLE_TARGET;
    role[GRAPH_SAFE] = ROLE_AVOID;
    role[GRAPH_UNKNOWN] = upper ? ROLE_TARGET : ROLE_AVOID;
    const solve_goal goal = {role, SOLVE_UNBOUNDED, upper, upper};
    const bool solved = solve_reach(result, chain, &goal, settings, NULL) == SMALTO_OK;
    free(role);
    return solved;
}

/* The sweeps' lower bounds still hold, and only they let the model's own choices be the worst. */
static void adopt(game_solver *solver, const graph_id *states, const solve_result sides[2])
{
    for (size_t i = 0; i < solver->rules->state_count; i++) {
        const double lower = greater(game_bounds(solver->values[i]).lo, sides[0].lower[states[i]]);
        solver->values[i] = game_value_of((interval){lower, sides[1].upper[states[i]]});
    }
    game_solver_settle(solver);
}

bool game_solve_forever(game_solver *solver, const watch *limit)
{
    /* Upper bounds that an outward sweep leaves alone lie above the least fixed point. */
    if (solver->settled) {
        return true;
    }
    step_graph graph = {0};
    mdp chain = {0};
    graph_id *states = game_to_graph(&graph, solver->rules);
    bool solved = states != NULL && !graph.full && build_chain(&chain, &graph);
    graph_free(&graph);
    const solve_settings settings = {.precision = 1e-9,
                                     .threads = solver->threads,
                                     .limit = limit,
                                     .work = LEAST_VISITS + MOST_SWEEPS * chain.transition_count};
    solve_result sides[2] = {{0}};
    for (size_t i = 0; i < 2 && solved; i++) {
        solved = solve_side(&sides[i], &chain, i == 1, &settings);
        solver->work += 100 * chain.transition_count + VISIT_COST * sides[i].work;
    }
    if (solved) {
        adopt(solver, states, sides);
    }
    solve_result_free(&sides[0]);
    solve_result_free(&sides[1]);
    mdp_free(&chain);
    free(states);
    return solved;
}
