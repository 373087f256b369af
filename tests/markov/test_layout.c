/* Layouts of random graphs against the graphs' values by their definition. */
#include <math.h>

#include "markov/layout.h"
#include "support/test.h"

enum {
    BORDERS = 5,
    INNER = 14,
    NODES = GRAPH_END_COUNT + BORDERS + INNER + BORDERS,
    WIDEST = 3
};

static graph_id any_node(const step_graph *graph, test_random *random)
{
    return (graph_id)test_below(random, graph->node_count);
}

static graph_id add_choice(step_graph *graph, graph_id *successors, size_t count)
{
    return graph_fork(graph, FORK_CASES, successors, count, NULL, NULL);
}

static void add_inner(step_graph *graph, test_random *random)
{
    graph_id next[WIDEST] = {any_node(graph, random), any_node(graph, random),
                             any_node(graph, random)};
    const double width = (double)test_below(random, 3) / 8;
    const interval weights[WIDEST] = {{0.25 - width, 0.25}, {0.5, 0.5 + width}, {0.25, 0.25}};
    if (test_below(random, 2)) {
        add_choice(graph, next, 2 + test_below(random, 2));
    } else {
        graph_fork(graph, FORK_RANDOM, next, WIDEST, weights, NULL);
    }
}

static step_graph draw_graph(test_random *random, bool horizon_matters)
{
    step_graph graph = {0};
    for (size_t i = 0; i < BORDERS; i++) {
        graph_border(&graph,
                     horizon_matters ? (graph_id)test_below(random, GRAPH_END_COUNT) : GRAPH_SAFE);
    }
    for (size_t i = 0; i < INNER; i++) {
        add_inner(&graph, random);
    }
    for (graph_id border = GRAPH_END_COUNT; border < GRAPH_END_COUNT + BORDERS; border++) {
        graph_set_step(&graph, border, any_node(&graph, random));
    }
    for (size_t i = 0; i < BORDERS; i++) {
        graph_id starts[2] = {(graph_id)test_below(random, GRAPH_END_COUNT + BORDERS),
                              (graph_id)test_below(random, GRAPH_END_COUNT + BORDERS)};
        graph_add_entry(&graph, add_choice(&graph, starts, 1 + test_below(random, 2)));
    }
    REQUIRE(!graph.exhausted);
    return graph;
}

static double best(double a, double b, bool largest)
{
    return largest ? fmax(a, b) : fmin(a, b);
}

/* Only the first two weights have width, so the best distribution is at one of two corners. */
static double inner_value(const step_graph *graph, const graph_node *node, const double *value,
                          bool largest)
{
    const graph_id *next = graph->successors + node->first;
    if (node->kind == FORK_CASES) {
        return best(best(value[next[0]], value[next[1]], largest), value[next[node->count - 1]],
                    largest);
    }
    const double width = 0.25 - graph->weights[node->first_weight].lo;
    return 0.25 * value[next[0]] + 0.5 * value[next[1]] + 0.25 * value[next[2]] +
           best(0.0, width * (value[next[1]] - value[next[0]]), largest);
}

static void graph_values(double *value, const step_graph *graph, uint64_t steps, bool largest)
{
    value[GRAPH_FAILED] = 1.0;
    value[GRAPH_SAFE] = 0.0;
    value[GRAPH_UNKNOWN] = largest;
    double later[NODES] = {0};
    for (uint64_t step = 0; step <= steps; step++) {
        for (size_t id = GRAPH_END_COUNT; id < graph->node_count; id++) {
            const graph_node *node = &graph->nodes[id];
            value[id] = node->kind != FORK_LANDED ? inner_value(graph, node, value, largest)
                        : step == 0               ? value[node->at_horizon]
                                                  : later[graph->successors[node->first]];
        }
        for (size_t id = 0; id < graph->node_count; id++) {
            later[id] = value[id];
        }
    }
}

static void compare(const layout *exported, const step_graph *graph, uint64_t steps,
                    uint64_t transitions, bool flat, size_t round)
{
    static uint8_t role[4096];
    REQUIRE(exported->process.state_count <= sizeof role);
    role[BORDERS] = ROLE_TARGET;
    for (int largest = 0; largest <= 1; largest++) {
        double value[NODES] = {0};
        graph_values(value, graph, steps, largest);
        solve_result result;
        REQUIRE(solve_reach(
                    &result, &exported->process, &(solve_goal){role, transitions, largest, largest},
                    &(solve_settings){.precision = 1e-10, .threads = 1}, NULL) == SMALTO_OK);
        for (size_t cell = 0; cell < BORDERS; cell++) {
            const double truth = value[graph->entries[cell]];
            const double excess = largest ? result.upper[cell] - truth : truth - result.lower[cell];
            CHECK(excess >= -1e-15 && (flat || excess < 1e-10), "round %zu, cell %zu: off by %g",
                  round, cell, excess);
        }
        solve_result_free(&result);
    }
}

TEST(layout, it_keeps_the_values_and_the_flat_form_encloses_them)
{
    test_random random = {6};
    for (size_t round = 0; round < 1500; round++) {
        step_graph graph = draw_graph(&random, round % 2);
        const layout_request request = {.horizon = test_below(&random, 5),
                                        .flat = round % 3 == 0,
                                        .is_tree = round % 5 == 0,
                                        .most_transitions = SIZE_MAX};
        layout exported;
        REQUIRE(layout_build(&exported, &graph, &request, NULL) == SMALTO_OK);
        compare(&exported, &graph, request.horizon, exported.step_bound, request.flat, round);
        CHECK(!request.flat || exported.stride == 1, "a flat step takes %u", exported.stride);
        /* Steps are equally long, so a smaller bound answers for a shorter horizon. */
        if (round % 2 == 0 && request.horizon > 1) {
            compare(&exported, &graph, 1, exported.stride, request.flat, round);
        }
        mdp_free(&exported.process);
        graph_free(&graph);
    }
}

TEST(layout, a_flat_row_has_what_must_and_what_may_land)
{
    step_graph graph = {0};
    const graph_id a = graph_border(&graph, GRAPH_SAFE);
    const graph_id b = graph_border(&graph, GRAPH_SAFE);
    graph_id outcomes[] = {add_choice(&graph, (graph_id[]){a, b}, 2), b};
    graph_set_step(&graph, a,
                   graph_fork(&graph, FORK_RANDOM, outcomes, 2,
                              (interval[]){{0.75, 0.75}, {0.25, 0.25}}, NULL));
    graph_add_entry(&graph, a);
    graph_add_entry(&graph, b);
    layout exported;
    const layout_request request = {.horizon = 3, .flat = true, .most_transitions = 100};
    REQUIRE(layout_build(&exported, &graph, &request, NULL) == SMALTO_OK);
    const mdp_row row = mdp_row_at(&exported.process, 0);
    REQUIRE(row.count == 2 && exported.process.state_count == 4);
    CHECK(row.lo[0] == 0 && row.hi[0] == 0.75 && row.lo[1] == 0.25 && row.hi[1] == 1, "wrong row");
    mdp_free(&exported.process);
    graph_free(&graph);
}

TEST(layout, a_large_shared_choice_is_not_copied)
{
    enum {
        COUNT = 3000
    };
    step_graph graph = {0};
    static graph_id borders[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        borders[i] = graph_border(&graph, GRAPH_SAFE);
        graph_add_entry(&graph, borders[i]);
    }
    const graph_id anywhere = add_choice(&graph, borders, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        graph_set_step(&graph, borders[i],
                       add_choice(&graph, (graph_id[]){anywhere, GRAPH_SAFE}, 2));
    }
    layout exported;
    const layout_request request = {.horizon = 3, .most_transitions = (size_t)4 * COUNT};
    REQUIRE(layout_build(&exported, &graph, &request, NULL) == SMALTO_OK);
    CHECK(exported.estimate == 0 && exported.stride == 2, "it wanted %zu", exported.estimate);
    mdp_free(&exported.process);
    graph_free(&graph);
}
