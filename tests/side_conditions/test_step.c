/* A step on sets: when noise is drawn, ties, whole numbers, missing values and shields. */
#include <math.h>

#include "base/array.h"
#include "policy/onnx_writer.h"
#include "random_systems/pitfall.h"

#define NOISY(rest)                                                                                \
    "'initial': {'x': 0}, 'noise': {'w': {'uniform': [-1, 1]}}, 'horizon': 1, " rest "}"
#define LOW "'final': 'x > -0.5'"

/* The argmax picks b where w is negative, so each fails where w is below -0.5. */
TEST(side_step, noise_is_folded_only_if_an_argmax_alone_reads_it)
{
    const pitfall cases[] = {
        {"{" PITFALL_ARGMAX("w") NOISY("'next': {'x': 'u * w'}, " LOW), 0.25, 0.05},
        {"{" PITFALL_ARGMAX("w") NOISY("'ode': {'x': 'u * w'}, 'period': 1, " LOW), 0.25, 0.05},
        {"{" PITFALL_CONTROLLER("argmax", "w")
             NOISY("'actions': [{'name': 'a', 'set': {'u': 0}},"
                   " {'name': 'b', 'set': {'u': 'w'}}], 'next': {'x': 'u'}, " LOW),
         0.25, 0.05},
        {"{" PITFALL_ARGMAX("w")
             NOISY("'faults': [{'kind': 'distort', 'set': {'u': -1},"
                   " 'when': 'w < -0.5', 'probability': 1}], 'next': {'x': 'u'}, " LOW),
         0.25, 0.05},
        {"{" PITFALL_ARGMAX("w") NOISY("'faults': [{'kind': 'distort', 'set': {'u': 'u * w'},"
                                       " 'probability': 1}], 'next': {'x': 'u'}, " LOW),
         0.25, 0.05},
        /* The mean of 1 / (1 + exp(2 s)) for s from 1 to 3. */
        {"{" PITFALL_CONTROLLER("softmax", "w + 2")
             PITFALL_ACTIONS NOISY("'next': {'x': '-u'}, " LOW),
         (log1p(exp(-2.0)) - log1p(exp(-6.0))) / 4.0, 0.01},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

#define COIN "'c': {'values': [0, 1], 'probabilities': [0.5, 0.5]}"
#define GUESS "'g': {'values': [0, 1]}"
#define MATCH(what, noise, rest)                                                                   \
    "'initial': {'x': 0}, 'noise': {" noise "}, 'next': {'x': '" what " ? 1 : 0'},"                \
    " 'fail': 'x > 0.5', 'horizon': 1" rest "}"

TEST(side_step, the_worst_case_knows_no_more_and_no_less_than_the_past)
{
    static const pitfall cases[] = {
        /* It sees the coin, even where only it is read by the controller. */
        {"{" PITFALL_ARGMAX("0.5 - g") MATCH("u == c", COIN ", " GUESS, ""), 1, 0},
        /* It sees neither a softmax's draw nor a sensor's fault. */
        {"{" PITFALL_CONTROLLER("softmax", "x") PITFALL_ACTIONS MATCH("u == g", GUESS, ""), 0.5,
         1e-9},
        {"{" PITFALL_ARGMAX("1")
             MATCH("u == g", GUESS,
                   ", 'faults': [{'kind': 'sensor', 'inputs': ['-1'], 'probability': 0.5}]"),
         0.5, 1e-9},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(side_step, a_value_that_is_missing_for_some_runs_fails_those)
{
    static const pitfall cases[] = {
        {"{" PITFALL_ARGMAX("sqrt(w) + 1") NOISY("'next': {'x': 'u'}, " LOW), 0.5, 0.05},
        {"{" NOISY("'next': {'x': 'w'}, 'fail': 'sqrt(x + 0.5) > 5'"), 0.25, 0.05},
        {"{" PITFALL_ARGMAX("1") NOISY("'faults': [{'kind': 'twice', 'probability': 0.5}],"
                                       " 'next': {'x': 'sqrt(w + 0.5)'}, " LOW),
         0.25, 0.05},
        {"{" PITFALL_CONTROLLER("argmax",
                                "-1") "'actions': [{'name': 'a', 'set': {'u': 0}}, {'name': 'b',"
                                      " 'set': {'u': 'sqrt(" PITFALL_VAGUE_ZERO
                                      " - 1e-9)'}}], " NOISY("'next': {'x': 'u'}, " LOW),
         1, 1},
        /* A fraction is no action's index, and no integer. */
        {"{'controller': {'action': 'w / 2'}, " PITFALL_ACTIONS NOISY("'next': {'x': 'u'}, " LOW),
         1, 0.5},
        {"{" NOISY("'integers': ['x'], 'next': {'x': 'w / 2'}, " LOW), 1, 0.5},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

/* The bounds on x ending above 0.1 must hold both `least` and 1. `keys` end the controller. */
static void check_open(const char *network, const char *keys, double least)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{'controller': {'network': '%s', 'arithmetic': 'real', %s, " NOISY("'final': 'x < 0.1'"),
        test_write_onnx("policy.onnx", network), keys);
    check_pitfall(text, least, 1);
    check_pitfall(text, 1, 1);
}

#define CHOOSING(input, next)                                                                      \
    "'select': 'argmax', 'inputs': ['" input "']}, " PITFALL_ACTIONS "'next': {'x': '" next "'}"

TEST(side_step, scores_that_tie_exactly_leave_both_actions)
{
    /* A tree's scores have no rounding error that could hide the tie. */
    const char *tree = "input x 1,1; y = ml.TreeEnsembleRegressor x n_targets=2 "
                       "nodes_treeids=0,0,0 nodes_nodeids=0,1,2"
                       " nodes_featureids=0,0,0 nodes_modes=BRANCH_LEQ,LEAF,LEAF nodes_values=5,0,0"
                       " nodes_truenodeids=1,0,0 nodes_falsenodeids=2,0,0 target_treeids=0,0,0,0"
                       " target_nodeids=1,1,2,2 target_ids=0,1,0,1 target_weights=1,1,0,1";
    check_open(tree, CHOOSING("x", "u"), 0);
    check_open(tree, CHOOSING("w", "u"), 0);
    /* They tie for half of the noise, and b wins for the rest. */
    check_open(tree, CHOOSING("w + 5", "u + w / 100"), 0.5);
}

TEST(side_step, an_index_with_an_output_error_is_no_whole_number)
{
    check_open(
        "input x 1,1; f32 w 1,2 1 -1; s = MatMul x w; y = ArgMax s axis=1",
        "'inputs': ['1'], 'output_error': 0.25, 'controls': {'u': 'y0'}}, 'next': {'x': 'u'}", 0);
}

TEST(side_step, a_step_without_a_move_tests_nothing)
{
    /* After a skipped first move, the run is alive where `fail` holds. Only skipping both fails. */
    check_pitfall("{" PITFALL_ARGMAX(
                      "1") "'initial': {'x': [0, 0.25]}, 'next': {'x': 'x + 1'},"
                           " 'faults': [{'kind': 'replace', 'with': [], 'probability': 0.5}],"
                           " 'fail': 'step == 1 && x < 0.5', 'final': 'x > 0.5', 'horizon': 2}",
                  0.25, 1e-9);
}

static double beyond_199(const double *start)
{
    return start[0] > 199.0;
}

TEST(side_step, a_set_that_meets_many_regions_of_a_shield_meets_the_last)
{
    const char *path = test_path("shield.json");
    FILE *stream = fopen(path, "w");
    REQUIRE(stream != NULL);
    fputs("{\"inputs\": [\"x\"], \"actions\": [\"a\", \"b\"], \"regions\": [", stream);
    for (int i = 0; i < 200; i++) {
        fprintf(stream, "{\"box\": {\"x\": [%d, %d]}, \"allow\": [\"%s\"]}%s", i, i + 1,
                i < 199 ? "a" : "b", i < 199 ? ", " : "]}");
    }
    REQUIRE(fclose(stream) == 0);
    char text[1024];
    snprintf(text, sizeof text,
             "{" PITFALL_ARGMAX("1") "'shield': '%s', 'initial': {'x': [0, 200]},"
                                     " 'next': {'x': 'u'}, 'final': 'x < 0.5', 'horizon': 1}",
             path);
    check_pitfall_cells(text, beyond_199, 1e-3);
}
