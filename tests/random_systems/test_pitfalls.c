/* Whole models on which floating point or a loose bound would suggest the wrong probability. */
#include <stdio.h>

#include "base/array.h"
#include "policy/onnx_writer.h"
#include "random_systems/pitfall.h"

/* Checks a loop in which only action `fatal` fails. `controller` has the keys after the file. */
static void check_choice(const char *network, const char *controller, const char *initial,
                         int fatal, double truth, double gap)
{
    char text[1024];
    snprintf(text, sizeof text,
             "{'initial': {'x': %s, 'y': 0}, 'horizon': 1, 'fail': 'y > 0.5',"
             " 'controller': {'network': '%s', 'select': 'argmax', %s},"
             " 'actions': [{'name': 'a', 'set': {'u': %d}}, {'name': 'b', 'set': {'u': %d}}],"
             " 'next': {'x': 'x', 'y': 'u'}}",
             initial, test_write_onnx("policy.onnx", network), controller, fatal == 0, fatal == 1);
    check_pitfall(text, truth, gap);
}

TEST(pitfalls, a_network_is_judged_by_its_real_scores)
{
    /* In each, the first score is the higher at every start. */
    static const struct {
        const char *network, *controller, *initial;
        double gap;
    } cases[] = {
        /* Doubles cancel the first score to 0. */
        {"input x 1,3; h = Relu x; f64 w 3,2 1e17 0 1 0.5 -1e17 0; s = MatMul h w",
         "'inputs': ['x', 'x', 'x']", "[1, 2]", 1},
        /* Doubles make it infinity minus infinity. */
        {"input x 1,1; f64 w 1,3 1e300 1e300 1; f64 v 3,2 1e300 0 -1e300 0 1 0.5;"
         "a = MatMul x w; h = Relu a; s = MatMul h v",
         "'inputs': ['x']", "[1e10, 2e10]", 1},
        /* A range of no width, on the kink. */
        {"input x 1,1; h = Relu x; f64 w 1,2 -1 1; f64 b 2 1e-9 0; s = Gemm h w b",
         "'inputs': ['x']", "0", 0},
        {"input x 1,1; h = Tanh x; f64 w 1,2 -1 1; f64 b 2 1e-9 0; s = Gemm h w b",
         "'inputs': ['x']", "0", 0},
        /* Huge ranges. */
        {"input x 1,1; h = Tanh x; f64 w 1,2 -1 1; f64 b 2 2.5 0; s = Gemm h w b",
         "'inputs': ['x']", "[-1e80, 1e80]", 0},
        {"input x 1,1; h = Relu x; f64 w 1,2 1 -1; f64 b 2 1 0; s = Gemm h w b", "'inputs': ['x']",
         "[-1e300, 1e300]", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char controller[80];
        snprintf(controller, sizeof controller, "'arithmetic': 'real', %s", cases[i].controller);
        for (int fatal = 0; fatal < 2; fatal++) {
            check_choice(cases[i].network, controller, cases[i].initial, fatal, fatal == 0,
                         cases[i].gap);
        }
    }
}

TEST(pitfalls, ties_and_output_errors_prove_neither_verdict)
{
    const char *tied = "input x 1,1; h = Relu x; f64 w 1,2 1 1; s = MatMul h w";
    const char *close = "input x 1,1; f64 w 1,2 1 1; f64 b 2 0.1 0; s = Gemm x w b";
    for (int kind = 0; kind < 4; kind++) {
        const int fatal = kind % 2;
        const int truth = kind / 2;
        check_choice(tied, "'inputs': ['x']", "[-1, 1]", fatal, truth, 1);
        check_choice(close, "'inputs': ['x'], 'output_error': 0.06", "[-1, 1]", fatal, truth, 1);
    }
    check_choice(close, "'inputs': ['x'], 'output_error': 0.04", "[-1, 1]", 1, 0, 0);
}

#define ONE_STEP(initial, next, fail)                                                              \
    "{'initial': {'x': " initial "}, 'next': {'x': '" next "'}, 'fail': '" fail "', 'horizon': 1}"

TEST(pitfalls, what_doubles_make_nan_has_its_real_value_or_fails)
{
    static const pitfall cases[] = {
        {ONE_STEP("[1, 2]", "sqrt(-x)", "x > 5"), 1, 0},
        {ONE_STEP("[1, 2]", "0 * log(-x)", "x > 5"), 1, 0},
        {ONE_STEP("[1, 2]", "min(1, asin(x + 1))", "x > 5"), 1, 0},
        {ONE_STEP("0", "x / x", "x > 5"), 1, 0},
        {ONE_STEP("[1, 2]", "x", "log(-x) > 0"), 1, 0},
        {ONE_STEP("[1, 2]", "x > 0 ? x : log(-x)", "x < 0 && log(-x) > 0"), 0, 0},
        {ONE_STEP("[800, 900]", "exp(x) - exp(x + 1)", "x < 0"), 1, 1},
        {ONE_STEP("[800, 900]", "exp(x + 1) - exp(x)", "x < 0"), 0, 1},
        {ONE_STEP("[800, 900]", "exp(x) * exp(-x)", "x < 0.5"), 0, 1},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(pitfalls, a_start_on_the_border_of_failure_is_on_the_side_that_the_condition_says)
{
    static const pitfall cases[] = {
        {ONE_STEP("1", "x / 2", "x > 1"), 0, 0},
        {ONE_STEP("1", "x / 2", "x >= 1"), 1, 0},
        {ONE_STEP("0.5", "2 * x", "x > 1"), 0, 0},
        {ONE_STEP("0.5", "2 * x", "x >= 1"), 1, 0},
        {ONE_STEP("[0, 1]", "x", "x > 1"), 0, 0},
        /* Doubles put 0.1 + 0.2 above 0.3, and 0.7 + 0.1 below 0.8. */
        {ONE_STEP("0.1", "x + 0.2", "x > 0.3"), 0, 1},
        {ONE_STEP("0.7", "x + 0.1", "x >= 0.8"), 1, 1},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(pitfalls, a_loose_set_that_meets_failure_is_not_unsafe)
{
    static const pitfall cases[] = {
        {ONE_STEP("[0, 6]", "sin(x)^2 + cos(x)^2 - 8", "x > -6.99 && x < -1"), 0, 0},
        /* The image is two points, and failure lies between them. */
        {ONE_STEP("[2, 4]", "x > 3 ? 1 : -1", "abs(x) < 0.5"), 0, 0},
        {ONE_STEP("[2, 400]", "mod(floor(x), 2)", "abs(x - 0.5) < 0.25"), 0, 1},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

#define SLIP "{'kind': 'distort', 'set': {'u': 1}, 'probability': 0.1, 'group': 'slips'}"
#define FIVE(text) text ", " text ", " text ", " text ", " text

TEST(pitfalls, ten_tenths_are_one)
{
    static const pitfall cases[] = {
        {"{'initial': {'x': 0}, 'next': {'x': 'w'}, 'fail': 'x > 5', 'horizon': 1, 'noise': {'w':"
         " {'values': [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 'probabilities': [" FIVE("0.1, 0.1") "]}}}",
         0.5, 1e-14},
        {"{'initial': {'x': 0}, 'next': {'x': 'u'}, 'fail': 'x > 0', 'horizon': 1,"
         " 'controller': {'controls': {'u': 0}}, 'faults': [" FIVE(SLIP ", " SLIP) "]}",
         1, 1e-14},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}
