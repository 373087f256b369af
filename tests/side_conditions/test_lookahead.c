/* The two tests that look past the controller or the faults. In this folder, each model would get a
 * wrong bound if one condition of an argument were left out. */
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "base/array.h"
#include "random_systems/pitfall.h"

#define TIGHT 1e-9

/* The controller always picks b, and x starts at 0. */
#define PUSHED(rest) "{" PITFALL_ARGMAX("-1") "'initial': {'x': 0}, " rest "}"
#define ONE_STEP(next, rest) "'next': {'x': '" next "'}, 'fail': 'x > 1.5', 'horizon': 1" rest
#define FAULT(keys) ", 'faults': [{" keys "}]"

TEST(side_lookahead, the_box_holds_every_move)
{
    static const pitfall cases[] = {
        {"{" PITFALL_CONTROLLER(
             "argmax",
             "-1") "'initial': {'x': 0}, 'actions': [{'name': 'a',"
                   " 'set': {'u': 0}}, {'name': 'b', 'set': {'u': 'x + 2'}}], " ONE_STEP("u", "}"),
         1, 0},
        {PUSHED(ONE_STEP("u", FAULT("'kind': 'hold', 'first': {'u': 2}, 'probability': 0.25"))),
         0.25, TIGHT},
        {PUSHED(ONE_STEP("u", FAULT("'kind': 'distort', 'set': {'u': 2}, 'probability': 0.25"))),
         0.25, TIGHT},
        {PUSHED(ONE_STEP("2 * action", "")), 1, 0},
        {PUSHED(ONE_STEP("w", ", 'noise': {'w': {'values': [0, 2], 'probabilities': [0.5, 0.5]}}")),
         0.5, TIGHT},
        {PUSHED(
             ONE_STEP("hit ? 2 : 0", FAULT("'kind': 'twice', 'name': 'hit', 'probability': 0.25"))),
         0.25, TIGHT},
        {"{" PITFALL_ARGMAX("1") "'initial': {'x': 0, 'y': 0}, 'ode': {'y': '1'}, 'period': 1,"
                                 " 'next': {'x': 'x'}, 'fail': 'y > 0.5', 'horizon': 1}",
         1, 0},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

TEST(side_lookahead, a_run_can_fail_without_meeting_fail)
{
    static const pitfall cases[] = {
        {PUSHED(ONE_STEP("x", ", 'final': 'x > 1'")), 1, 0},
        {PUSHED(ONE_STEP("x", ", 'reach': 'x > 1'")), 1, 0},
        {PUSHED("'next': {'x': 'x'}, 'fail': 'x + step > 1.5', 'horizon': 3"), 1, 0},
        {PUSHED(ONE_STEP("x + 0.5", ", 'integers': ['x']")), 1, 0},
        {"{'controller': {'action': 'floor(x) + 2'}, " PITFALL_ACTIONS
         "'initial': {'x': 0}, " ONE_STEP("u", "}"),
         1, 0},
        {"{" PITFALL_ARGMAX("sqrt(x - 1)") "'initial': {'x': 0}, " ONE_STEP("u", "}"), 1, 0},
        {PUSHED(ONE_STEP(
             "u",
             FAULT("'kind': 'hold', 'first': 'a', 'probability': 0.5, 'when': 'sqrt(x - 1) > 0'"))),
         1, 0},
        {PUSHED(ONE_STEP("u",
                         FAULT("'kind': 'sensor', 'inputs': ['log(x - 1)'], 'probability': 0.25"))),
         0.25, TIGHT},
        {PUSHED(ONE_STEP("sqrt(0.5 - u)", "")), 1, 0},
        {PUSHED("'next': {'x': '0.5 - u'}, 'fail': 'sqrt(x) > 5', 'horizon': 1"), 1, 0},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

/* Every move adds 1 to x, whatever the action. */
#define COUNTED(faults, limit, horizon)                                                            \
    PUSHED("'next': {'x': 'x + 1'}, 'faults': [" faults "], 'fail': 'x > " limit                   \
           "', 'horizon': " horizon)
#define THRICE "{'kind': 'replace', 'with': ['a', 'a', 'a'], 'probability': 0.25}"

TEST(side_lookahead, moves_are_counted_with_every_fault)
{
    static const pitfall cases[] = {
        /* No move may be skipped in three steps. */
        {COUNTED("{'kind': 'replace', 'with': [], 'probability': 0.5}", "2.5", "3"), 0.125, TIGHT},
        /* One fault in two steps is enough. */
        {COUNTED(THRICE, "2.5", "2"), 1 - 0.75 * 0.75, TIGHT},
        {COUNTED(THRICE, "3.5", "2"), 1 - 0.75 * 0.75, TIGHT},
        {COUNTED("{'kind': 'twice', 'probability': 0.25}", "2.5", "2"), 1 - 0.75 * 0.75, TIGHT},
        /* It must begin in one of the first two steps. */
        {COUNTED("{'kind': 'twice', 'probability': 0.25, 'persist': 1}", "4.5", "3"),
         1 - 0.75 * 0.75, TIGHT},
        /* These are so rare that no walk goes on to check the count. */
        {COUNTED("{'kind': 'twice', 'probability': '2^-40', 'group': 'g'},"
                 " {'kind': 'twice', 'probability': '2^-40', 'group': 'g'}",
                 "1.5", "1"),
         0x1p-39, TIGHT},
        {COUNTED("{'kind': 'twice', 'probability': ['2^-41', '2^-40']}", "1.5", "1"), 0x1p-40,
         TIGHT},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

/* A continuous controller with a fault, whose outcomes the blurred test joins. */
#define BLURRED(effect, rest)                                                                      \
    "{'controller': {'controls': {'u': 0}}, 'faults': [{'kind': 'distort', 'name': 'hit',"         \
    " 'set': {'u': '" effect "'}, 'probability': 0.5}], " rest "}"
#define DIE "{'values': [0, 1, 2, 3], 'probabilities': [0.25, 0.25, 0.25, 0.25]}"
#define DICE "'noise': {'a': " DIE ", 'b': " DIE ", 'c': " DIE "}, 'horizon': 1, "

TEST(side_joined_reach, no_outcome_is_dropped)
{
    const pitfall cases[] = {
        {BLURRED("1", "'initial': {'n': 0}, 'integers': ['n'], 'next': {'n': 'hit ? 1 : n'},"
                      " 'final': 'n < 0.5', 'horizon': 2"),
         0.75, TIGHT},
        /* Too many sets, and too many forks. */
        {BLURRED(
             "1",
             "'noise': {'a': {'values': [0, 1, 2, 3, 4, 5, 6, 7, 8], 'probabilities':"
             " [0.125, 0.125, 0.125, 0.125, 0.125, 0.125, 0.125, 0.0625, 0.0625]}}, 'horizon': 1,"
             " 'initial': {'n': 0}, 'integers': ['n'], 'next': {'n': 'a'}, 'final': 'n < 7.5'"),
         0.0625, TIGHT},
        {BLURRED("1", DICE "'initial': {'x': 0}, 'next': {'x': 'a + b + c'}, 'fail': 'x > 8.5'"),
         1.0 / 64, TIGHT},
        {BLURRED("1", "'noise': {'w': {'normal': [0, 1]}}, 'initial': {'x': 0}, 'next': {'x': 'w'},"
                      " 'fail': 'x > 7', 'horizon': 1"),
         gsl_cdf_ugaussian_Q(7.0), 1e-4},
    };
    check_pitfalls(cases, COUNT_OF(cases));
}

static double two_pushes(const double *start)
{
    return 2.0 * sin(9.0 * start[1]) > 1.7 ? 0.25 : 0.0;
}

TEST(side_joined_reach, a_joined_set_keeps_the_symbols_of_both)
{
    check_pitfall_cells(
        BLURRED("sin(9 * z)",
                "'initial': {'x': 0, 'z': [0, 6]}, 'period': 1,"
                " 'ode': {'x': 'u'}, 'next': {'z': 'z'}, 'final': 'x < 1.7', 'horizon': 2"),
        two_pushes, 0.01);
}
