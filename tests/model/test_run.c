/* The point semantics, against probabilities and paths worked out by hand. */
#include <math.h>

#include "base/array.h"
#include "model/toy.h"
#include "policy/onnx_writer.h"

typedef struct {
    const char *members;
    double risk;
} known_risk;

static void check_risks(const known_risk *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        model *loop = toy_load(cases[i].members, NULL);
        const double risk = toy_risk(loop, (const double[]){0.0, 0.0});
        CHECK(fabs(risk - cases[i].risk) <= 1e-14 * cases[i].risk, "%s\n  gave %.17g, not %.17g",
              cases[i].members, risk, cases[i].risk);
        model_free(loop);
    }
}

#define SLIP(more) "{'kind': 'replace', 'with': 'up', " more "}"
#define CLIMBER "'controller': {'action': 1}, "

TEST(run, faults_of_each_kind)
{
    const known_risk cases[] = {
        {"'faults': [" SLIP("'probability': 0.1") "]", 4 * 0.001 * 0.9 + 0.0001},
        {"'faults': [" SLIP("'probability': [0, 0.2]") "]", 4 * 0.001 * 0.9 + 0.0001},
        {CLIMBER "'horizon': 2, 'faults': [{'kind': 'twice', 'probability': 0.2}]", 0.36},
        /* The state between two moves counts. */
        {CLIMBER "'horizon': 1, 'fail': 'x == 1', 'faults': [{'kind': 'twice', 'probability': 1}]",
         1},
        {"'horizon': 1, 'fail': 'x > 0', 'faults': [{'kind': 'replace', 'with': ['up', 'down'], "
         "'probability': 0.3}]",
         0.3},
        {CLIMBER "'horizon': 3, 'faults': [{'kind': 'replace', 'with': [], 'probability': 0.5}]",
         0.125},
        {"'horizon': 3, 'faults': [{'kind': 'replace', 'with': 'random', 'probability': 0.6}]",
         0.008},
        {CLIMBER "'horizon': 2, 'faults': [{'kind': 'distort', 'set': {'u': '1.4 * u'}, "
                 "'probability': 0.3}]",
         0.09},
        /* Only a hold from step 0 on keeps climbing. */
        {"'faults': [{'kind': 'hold', 'first': 'up', 'probability': 0.5}]", 0.125},
        {"'faults': [{'kind': 'hold', 'first': {'u': 1.5}, 'probability': 0.5}]", 0.25},
        /* A hold repeats what was applied, not what was chosen. */
        {"'horizon': 3, 'faults': [" SLIP(
             "'probability': 0.5, 'when': 'step == 0'") ", {'kind': "
                                                        "'hold', 'first': 'stay', 'probability': "
                                                        "0.25}]",
         0.5 * 0.25 * 0.25},
        {"'controller': {'network': 'net.nnet', 'inputs': [1, 0], 'select': 'argmax'}, "
         "'horizon': 3, " TOY_TWO_ACTIONS ", 'faults': [{'kind': 'sensor', 'inputs': [0, 1], "
         "'probability': 0.1}]",
         0.001}};
    check_risks(cases, COUNT_OF(cases));
}

TEST(run, names_groups_conditions_and_bursts)
{
    const known_risk cases[] = {
        {"'horizon': 3, 'faults': [" SLIP("'probability': 0.1, 'persist': 0.6") "]", 0.1 * 0.36},
        {"'horizon': 3, 'faults': [" SLIP("'probability': 0.1, 'persist': 1, 'when': 'x < 2'") "]",
         0},
        /* If a burst ends, the group's other fault is drawn, but not the same one afresh. */
        {"'horizon': 2, 'fail': 'x > 1.5', 'faults': [" SLIP(
             "'probability': 0.1, 'persist': 0.5, 'group': 1") ", " SLIP("'probability': 0.2, "
                                                                         "'group': 1") "]",
         0.1 * (0.5 + 0.5 * 0.2) + 0.2 * 0.3},
        /* One group excludes, and two groups compose in order. */
        {"'horizon': 1, 'fail': 'x > 1.5', 'faults': [" SLIP(
             "'probability': 0.5") ", {'kind': 'twice', 'probability': 0.5}]",
         0},
        {"'horizon': 1, 'fail': 'x > 1.5', 'faults': [" SLIP(
             "'probability': 0.5") ", {'kind': 'twice', 'probability': 0.4, 'group': 2, "
                                   "'when': 'action == 1'}]",
         0.2},
        {"'horizon': 1, 'fail': 'x > 1.5', 'faults': [{'kind': 'twice', 'probability': 0.4, "
         "'group': 2}, " SLIP("'probability': 0.5") "]",
         0},
        {"'initial': {'x': 0, 'n': 0}, 'integers': ['n'], 'fail': 'n == 2', 'next': {'x': 'x', "
         "'n': 'slip ? n + 1 : n'}, 'faults': [" SLIP("'probability': 0.5, 'name': 'slip'") "]",
         11.0 / 16.0}};
    check_risks(cases, COUNT_OF(cases));
}

#define COIN "'noise': {'w': {'values': [0, 1], 'probabilities': [0.75, 0.25]}}"

TEST(run, controllers_and_noise)
{
    const known_risk cases[] = {
        {"'controller': {'network': 'net.nnet', 'inputs': ['log(3)', 0], 'select': 'softmax'}, "
         "'horizon': 3, " TOY_TWO_ACTIONS,
         1.0 / 64.0},
        {"'controller': {" TOY_NETWORK ", 'controls': {'u': 'y0 + y1'}}, /* 'actions': */ "
         "'horizon': 2, 'fail': 'x == 3'",
         1},
        {"'controller': {'action': 'w'}, 'horizon': 3, " COIN, 1.0 / 64.0},
        /* Both moves see one draw. */
        {"'next': {'x': 'x + w'}, 'horizon': 1, 'fail': 'x > 1.5', " COIN
         ", 'faults': [{'kind': 'twice', 'probability': 1}]",
         0.25},
        {"'next': {'x': 'x + w'}, 'horizon': 1, 'noise': {'w': {'values': [0, 1, 2, 3]}}", 0.25},
        {"/* 'controller': 'actions': */ 'next': {'x': 'x + 1'}", 1}};
    check_risks(cases, COUNT_OF(cases));
}

TEST(run, ends)
{
    static const struct {
        const char *members;
        run_end end;
        size_t steps;
    } cases[] = {
        {"'horizon': 9", RUN_SURVIVED, 9},
        {"'fail': 'x == 0', 'horizon': 0", RUN_FAILED, 0},
        {"'fail': 'step == 2'", RUN_FAILED, 2},
        {CLIMBER "'reach': 'x == 2'", RUN_REACHED, 2},
        {CLIMBER "'reach': 'x == 3'", RUN_FAILED, 3},
        {"'reach': 'x > 0'", RUN_LATE, 4},
        {"'final': 'step < horizon'", RUN_MISSED, 4},
        {CLIMBER "'horizon': 2, 'final': 'x == 2'", RUN_SURVIVED, 2},
        {"'next': {'x': '1 / x'}", RUN_UNDEFINED, 1},
        {"'let': {'bad': 'log(x)'}, 'next': {'x': 'x > 0 ? bad : 0'}", RUN_SURVIVED, 4},
        {"'controller': {'action': 'x + 3'}", RUN_UNDEFINED, 1},
        {"'integers': ['x'], 'next': {'x': 'x + 0.5'}", RUN_UNDEFINED, 1},
        {"'integers': ['x'], 'controller': {'network': {'by': 'x', 'files': ['net.nnet', "
         "'net.nnet']}, 'inputs': [0, 0], 'action': 1}",
         RUN_UNDEFINED, 3},
        /* The user's names hide the built-in ones. */
        {"'constants': {'step': 1, 'pi': 3, 't': 2}, 'fail': 'step + t != pi'", RUN_SURVIVED, 4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = toy_load(cases[i].members, NULL);
        run_trace trace = {0};
        const run_end end = toy_run(&trace, loop, 1);
        CHECK(end == cases[i].end && trace.row_count == cases[i].steps + 1, "%s\n  gave %s at %zu",
              cases[i].members, run_end_name(end), trace.row_count - 1);
        run_trace_free(&trace);
        model_free(loop);
    }
}

static double control_after_scaling(const char *members)
{
    (void)test_write("scaled.nnet", "1,1,1,1,\n1,1,\n0,\n-9,\n9,\n1,5,\n2,10,\n1,\n0,\n");
    model *loop = toy_load(members, NULL);
    run_trace trace = {0};
    (void)toy_run(&trace, loop, 1);
    const double control = trace.rows[0].controls[0];
    run_trace_free(&trace);
    model_free(loop);
    return control;
}

#define SCALED(more)                                                                               \
    "'controller': {'network': 'scaled.nnet', 'inputs': [3], 'controls': {'u': 'y0'}" more         \
    "} /* 'actions': */"

TEST(run, scaling_can_be_turned_off)
{
    CU_ASSERT(control_after_scaling(SCALED("")) == (3.0 - 1.0) / 2.0 * 10.0 + 5.0);
    CU_ASSERT(control_after_scaling(SCALED(", 'scaling': false")) == 3.0);
}

TEST(run, trace_records_choice_and_faults)
{
    model *loop = toy_load(CLIMBER "'faults': [{'kind': 'distort', 'set': {'u': 'u / 2'}, "
                                   "'probability': 1}, {'kind': 'twice', 'probability': 1, "
                                   "'group': 'b', 'when': 'step == 1'}], 'horizon': 2",
                           NULL);
    run_trace trace = {0};
    REQUIRE(toy_run(&trace, loop, 1) == RUN_SURVIVED && trace.row_count == 3);
    const run_row *row = &trace.rows[1];
    CU_ASSERT(row->state[0] == 0.5 && row->action == 1 && row->controls[0] == 1.0);
    CU_ASSERT(row->applied[0] == 0.5 && row->moves == 2 && row->struck[1]);
    CU_ASSERT(!trace.rows[0].struck[1] && !trace.rows[2].decided && trace.probability == 1.0);
    REQUIRE(trace.sample_count == 4);
    CU_ASSERT(trace.samples[4] == 1.5 && trace.samples[5] == 1.0 && trace.samples[7] == 1.5);
    run_trace_free(&trace);
    model_free(loop);
}

TEST(run, a_tie_goes_as_the_files_argmax_says)
{
    static const char *const graphs[] = {"input x 2; y = ArgMax x",
                                         "input x 2; y = ArgMax x select_last_index=1"};
    for (size_t last = 0; last < COUNT_OF(graphs); last++) {
        (void)test_write_onnx("net.onnx", graphs[last]);
        model *loop = toy_load("'controller': {'network': 'net.onnx', 'inputs': ['x', 'x'], "
                               "'select': 'argmax'}, " TOY_TWO_ACTIONS,
                               NULL);
        CU_ASSERT(toy_run(NULL, loop, 1) == (last ? RUN_FAILED : RUN_SURVIVED));
        model_free(loop);
    }
}
