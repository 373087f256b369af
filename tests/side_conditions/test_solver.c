/* Finite models in which rounding hides what a row can do. */
#include "base/array.h"
#include "markov/check.h"
#include "markov/oracle.h"

typedef struct {
    const char *transitions, *labels, *property;
    double least, most; /* The value lies between these. */
} question;

static void check_questions(const question *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mdp process;
        load_texts(&process, cases[i].transitions, cases[i].labels);
        property_list list = {0};
        check_result result = {0};
        const solve_settings settings = {.precision = 1e-6, .threads = 1, .work = 1000000};
        REQUIRE(property_parse(&list, cases[i].property, "text", NULL) == SMALTO_OK);
        REQUIRE(check_property(&result, &process, &list, 0, &settings, NULL) == SMALTO_OK);
        CHECK(result.initial.lo <= cases[i].least && cases[i].most <= result.initial.hi,
              "case %zu, %s: [%.17g, %.17g]", i, cases[i].property, result.initial.lo,
              result.initial.hi);
        solve_result_free(&result.states);
        property_list_free(&list);
        mdp_free(&process);
    }
}

#define GOAL_1 "0=\"init\" 1=\"goal\"\n0: 0\n1: 1\n"

TEST(side_solver, a_sum_that_only_rounds_to_one_is_not_one)
{
    /* The loops can keep all but 1e-20 of a run in each step. */
#define LEAKING "2 4\n0 0 [0,0.5]\n0 0 [0,0.49999999999999999999]\n0 1 [0,1]\n1 1 1\n"
    /* Here they must keep all of it. */
#define SEALED                                                                                     \
    "2 4\n0 0 [0.30000000000000000001,1]\n0 0 [0.69999999999999999999,1]\n0 1 [0,1]\n1 1 1\n"
    static const question cases[] = {
        {LEAKING, GOAL_1, "Pmin=? [ F<=1 \"goal\" ]", 0.99e-20, 1.01e-20},
        {LEAKING, GOAL_1, "Pmin=? [ F<=5 \"goal\" ]", 4.99e-20, 5.01e-20},
        {LEAKING, GOAL_1, "Pmin=? [ F \"goal\" ]", 1, 1},
        {SEALED, GOAL_1, "Pmax=? [ F<=5 \"goal\" ]", 0, 0},
        {SEALED, GOAL_1, "Pmax=? [ F \"goal\" ]", 0, 0},
    };
    check_questions(cases, COUNT_OF(cases));
}

TEST(side_solver, probabilities_below_the_doubles_are_not_taken_as_stored)
{
    static const question cases[] = {
        {"3 5\n0 0 1\n0 1 1e-400\n0 2 3e-400\n1 1 1\n2 2 1\n", GOAL_1, "Pmax=? [ F \"goal\" ]",
         0.25, 0.25},
    };
    check_questions(cases, COUNT_OF(cases));
}

TEST(side_solver, a_state_that_counts_now_need_not_count_after_a_step)
{
    static const question cases[] = {
        {"3 5\n0 1 0.5\n0 2 0.5\n1 1 1\n1 2 1e-400\n2 2 1\n",
         "0=\"init\" 1=\"goal\"\n0: 0 1\n1: 1\n", "Pmax=? [ X \"goal\" ]", 0.5, 0.5},
    };
    check_questions(cases, COUNT_OF(cases));
}
