/* Properties, and the command that checks them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "markov/check.h"
#include "markov/oracle.h"

/* From state 0, "go" fails with 0.1 to 0.4, and "wait" with 0.2 to 0.5 or else stays. */
static const char TRANSITIONS[] = "3 4 6\n0 0 1 [0.1,0.4] go\n0 0 2 [0.6,0.9] go\n"
                                  "0 1 0 [0.5,0.8] wait\n0 1 1 [0.2,0.5] wait\n1 0 1 1\n2 0 2 1\n";
static const char LABELS[] = "0=\"init\" 1=\"fail\" 2=\"done\"\n0: 0\n1: 1 2\n2: 2\n";

static check_result checked(const mdp *process, const char *text)
{
    property_list list = {0};
    smalto_error error = {0};
    check_result result = {0};
    const solve_settings settings = {.precision = 1e-6, .threads = 1};
    const bool passed = property_parse(&list, text, "text", &error) == SMALTO_OK &&
                        check_validate(process, &list, 0, &error) == SMALTO_OK &&
                        check_property(&result, process, &list, 0, &settings, &error) == SMALTO_OK;
    CHECK(passed, "%s: %s", text, error.message);
    property_list_free(&list);
    solve_result_free(&result.states);
    return result;
}

TEST(check, each_operator_has_its_value)
{
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"Pminmin=? [ F<=2 \"fail\" ]", 0.1},
        {"Pminmax=? [ F<=2 \"fail\" ]", 0.4},
        {"Pmaxmin=? [ F<=2 \"fail\" ]", 0.36},
        {"Pmaxmax=? [ F<=2 \"fail\" ]", 0.75},
        {"Pmax=?[F<3\"fail\"]", 0.75},
        {"Pmin = ? [ F<=(2) \"fail\" ];", 0.1},
        {"Pmax=? [ F<=0 \"fail\" ]", 0.0},
        {"Pmax=? [ F \"fail\" ]", 1.0},
        {"Pminmax=? [ G<=2 !\"fail\" ]", 0.64},
        {"Pmax=? [ G !\"fail\" ]", 0.9},
        {"Pmax=? [ X \"init\" ]", 0.8},
        {"Pmin=? [ X \"done\" ]", 0.2},
        {"Pmax=? [ !\"init\" U \"fail\" ]", 0.0},
        {"Pmax=? [ \"init\" U<=1 \"done\" & !\"fail\" ]", 0.9},
        {"Pmax=? [ X \"fail\" | \"init\" & false ]", 0.5},
        {"Pmin=? [ X \"done\" => \"fail\" ]", 0.1},
        {"Pmax=? [ X false => false => false ]", 1.0},
        {"Pmax=? [ X !(\"done\" <=> \"fail\") ]", 0.9},
        {"// first\n\"name\": Pmax=? [ F<=1 // now\n !!\"fail\" ]\nPmin=? [ X true ]", 0.5},
    };
    mdp process;
    load_texts(&process, TRANSITIONS, LABELS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const interval found = checked(&process, cases[i].text).initial;
        CHECK(found.lo <= cases[i].value && cases[i].value <= found.hi &&
                  found.hi - found.lo < 1e-6,
              "%s is in [%.17g, %.17g]", cases[i].text, found.lo, found.hi);
    }
    mdp_free(&process);
}

TEST(check, bounds_hold_for_all_resolutions)
{
    static const struct {
        const char *text;
        check_answer answer;
    } cases[] = {
        {"P<=0.76 [ F<=2 \"fail\" ]", ANSWER_TRUE},
        {"P<=0.7 [ F<=2 \"fail\" ]", ANSWER_FALSE},
        {"Pmin<=0.7 [ F<=2 \"fail\" ]", ANSWER_TRUE},
        {"P>0.11 [ F \"fail\" ]", ANSWER_FALSE},
        {"P>0 [ F \"fail\" ]", ANSWER_TRUE},
        {"P>=1 [ F \"done\" ]", ANSWER_TRUE},
        {"P<1 [ F<=3 \"done\" ]", ANSWER_FALSE},
        {"P<=0 [ F \"deadlock\" ]", ANSWER_TRUE},
        {"P<0.75000000000002 [ F<=2 \"fail\" ]", ANSWER_TRUE},
        {"P>=0.1 [ F \"fail\" ]", ANSWER_UNDECIDED},
    };
    mdp process;
    load_texts(&process, TRANSITIONS, LABELS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(checked(&process, cases[i].text).answer == cases[i].answer, "%s", cases[i].text);
    }
    mdp_free(&process);
}

TEST(check, the_graph_decides_bounds_of_0_and_1)
{
    static const struct {
        const char *text;
        check_answer answer;
    } cases[] = {
        {"P>=1 [ F<=100 \"done\" | \"fail\" ]", ANSWER_FALSE},
        {"P<1 [ F<=100 \"done\" | \"fail\" ]", ANSWER_TRUE},
        {"P>=1 [ F \"done\" | \"fail\" ]", ANSWER_TRUE},
        {"P>=1 [ F \"done\" ]", ANSWER_FALSE},
        {"P>=1 [ G !\"fail\" ]", ANSWER_FALSE},
        {"P>0 [ F \"fail\" ]", ANSWER_TRUE},
        {"P<=0 [ G<=2000 \"init\" ]", ANSWER_FALSE},
    };
    mdp process;
    load_texts(&process, "3 5\n0 0 0.5\n0 1 1e-400\n0 2 0.5\n1 1 1\n2 2 1\n",
               "0=\"init\" 1=\"fail\" 2=\"done\"\n0: 0\n1: 1\n2: 2\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK(checked(&process, cases[i].text).answer == cases[i].answer, "%s", cases[i].text);
    }
    mdp_free(&process);

    /* Whether these loops can keep a run for ever is lost in rounding. */
    load_texts(&process, "2 4\n0 0 [0,0.5]\n0 0 [0,0.49999999999999999999]\n0 1 [0,1]\n1 1 1\n",
               "0=\"init\" 1=\"done\"\n0: 0\n1: 1\n");
    CHECK(checked(&process, "P>=1 [ F \"done\" ]").answer == ANSWER_UNDECIDED, "it was decided");
    mdp_free(&process);
}

TEST(check, rare_events_keep_their_digits)
{
    mdp process;
    load_texts(&process, "4 6\n0 1 [1e-20,2e-20]\n0 3 [0.5,1]\n1 2 1e-20\n1 3 1\n2 2 1\n3 3 1\n",
               "0=\"init\" 1=\"fail\"\n0: 0\n2: 1\n");
    const interval most = checked(&process, "Pmax=? [ F<=9 \"fail\" ]").initial;
    const interval least = checked(&process, "Pmin=? [ F<=9 \"fail\" ]").initial;
    CHECK(most.lo > 0.999e-40 && most.lo <= 2e-40 && fabs(most.hi / 2e-40 - 1) < 1e-12, "[%g, %g]",
          most.lo, most.hi);
    CHECK(least.hi < 2.001e-40 && fabs(least.lo / 1e-40 - 1) < 1e-12, "[%g, %g]", least.lo,
          least.hi);
    mdp_free(&process);
}

static const char *model_file(void)
{
    test_write("m.lab", LABELS);
    return test_write("m.tra", TRANSITIONS);
}

TEST(check, bad_properties_are_refused_with_place_and_remedy)
{
    char deep[600] = "Pmax=? [ F ";
    memset(deep + strlen(deep), '(', 500);
    const char *const faults[][2] = {
        {"P=? [ F \"fail\" ]", "write Pmin or Pmax"},
        {"Pmax=? [ F \"fial\" ]", "did you mean \"fail\""},
        {"Pmax=? [ F \"zzzzzz\" ]", "it has \"init\", \"fail\", \"done\""},
        {"Pmax=? [ F s=1 ]", "1:12: expected a label in double quotes"},
        {"R=? [ F \"fail\" ]", "1:1: expected P,"},
        {"Pmax=? [ F>=2 \"fail\" ]", "1:11: expected a step bound"},
        {"Pmax=? [ F<=1.5 \"fail\" ]", "whole number of steps"},
        {"Pmax=? [ F<=1.99999999999999999999 \"fail\" ]", "whole number of steps"},
        {"P<=1.5 [ F \"fail\" ]", "between 0 and 1"},
        {"Pmax=? [ \"init\" W \"fail\" ]", "expected 'U'"},
        {"Pmax=? [\n F \"fail\"", "2:10: expected ']', but the text ends"},
        {"missing.props", "missing.props"},
        {deep, "nested at most 200 deep"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const test_outcome run = RUN_SMALTO("check", model_file(), "--property", faults[i][0]);
        CHECK(run.status == 2 && strstr(run.err, faults[i][1]) != NULL, "%s: %s", faults[i][0],
              run.err);
    }
}

TEST(check, the_command_writes_values_and_a_strategy)
{
    const char *properties =
        test_write("m.props", "Pmaxmin=? [ F<=2 \"fail\" ];\r\nP<=0.5 [ F \"fail\" ];\r\n");
    const test_outcome run =
        RUN_SMALTO("check", model_file(), "--property", properties, "--json", "--values",
                   test_path("v.csv"), "--strategy", test_path("s.csv"));
    CHECK(run.status == 0 && strstr(run.out, "\"lower\": 0.3599999999") != NULL &&
              strstr(run.out, "\"result\": \"false\"") != NULL,
          "%s%s", run.out, run.err);
    const char *values = test_read(test_path("v.csv"));
    const char *strategy = test_read(test_path("s.csv"));
    REQUIRE(values != NULL && strategy != NULL);
    CHECK(strstr(values, "state,lower,upper\n0,0.3599999999") == values &&
              strstr(values, "\n1,1,1\n2,0,0\n") != NULL,
          "%s", values);
    CHECK(strcmp(strategy, "state,step,choice,action\n0,0,1,wait\n1,0,0,\n2,0,0,\n") == 0, "%s",
          strategy);
}

TEST(check, require_safe_sets_the_exit_status)
{
    static const struct {
        const char *text;
        int status;
    } cases[] = {{"P<=0.8 [ F<=2 \"fail\" ]", 0},
                 {"P<=0.7 [ F<=2 \"fail\" ]", 1},
                 {"P>=0.1 [ F \"fail\" ]", 4},
                 {"Pmax=? [ F \"fail\" ]", 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const test_outcome run =
            RUN_SMALTO("check", model_file(), "--property", cases[i].text, "--require-safe");
        CHECK(run.status == cases[i].status, "%s gave %d", cases[i].text, run.status);
    }
}
