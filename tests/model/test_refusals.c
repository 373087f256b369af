/* What the loader says about bad model files. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"

typedef struct {
    const char *members, *message;
} refusal;

static void check_refusal(const refusal *bad, const model_overrides *overrides)
{
    model *loop = NULL;
    smalto_error error = {0};
    const smalto_status status = model_load(&loop, toy_file(bad->members), overrides, &error);
    CHECK(status == SMALTO_ERR_INPUT && loop == NULL && strstr(error.message, bad->message) != NULL,
          "%s\n  should give: %s\n  but gave: %s", bad->members, bad->message, error.message);
    model_free(loop);
}

static void check_refusals(const refusal *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        check_refusal(&cases[i], NULL);
    }
}

TEST(load_refuses, a_bad_outline)
{
    static const refusal cases[] = {
        {"\n\n'treshold': 0", "sketch.json:3: treshold: unknown key \"treshold\"; did you mean "
                              "\"threshold\"?"},
        {"'format': 2, 'novelty': 1", "format: the file is in a later format"},
        {"'format': 0", "no such format"},
        {"'name': 3", "name: expected text"},
        {"/* 'initial': */", "sketch.json:1: \"initial\" is missing"},
        {"'initial': {}", "no state variable"},
        {"'initial': {'x': [1, 0]}", "initial.x: the range runs from 1 down to 0"},
        {"'initial': {'x': [0,5, 1,5]}", "decimals with a point"},
        {"'initial': {'x': [-1e308, 1e308]}", "overflows"},
        {"'initial': {'x': 'log(0)'}", "no finite value"},
        {"'initial': {'x': null}", "expected a number"},
        {"'initial': {'x': 0.5}, 'integers': ['x']", "whole numbers"},
        {"'integers': ['X']", "integers[0]: unknown state variable \"X\"; did you mean \"x\"?"},
        {"'domain': {'u': [0, 1]}", "\"u\" is a control; name a state variable"},
        {"/* 'horizon': */", "\"horizon\" is missing"},
        {"'horizon': 2.5", "whole number"},
        {"'horizon': 2.00000000000000000001", "whole number"},
        {"'horizon': null", "\"horizon\" is missing"},
        {"'treshold': null", "unknown key"},
        {"'initial': {'x': -1.7976931348623158e308}", "too large"},
        {"'initial': {'x': 1.00000000000000000001}, 'integers': ['x']", "whole numbers"},
        {"'horizon': -1", "whole number"},
        {"'horizon': 1e10", "to 1000000000"},
        {"'horizon': 'inf', 'final': 'x < 1'", "final: it is tested at the horizon"},
        {"/* 'fail': */ 'horizon': 'inf', 'reach': 'x > 1'",
         "reach: an infinite horizon sets it no"},
        {"'horizon': 'inf', 'fail': 'x > horizon'", "no value when it is infinite"},
        {"'threshold': 5", "5% is 0.05"},
        {"/* 'fail': */", "nothing can go wrong"},
        {"'fail': 'x + 1'", "fail: column"},
        {"'fail': 1", "expected a condition"},
        {"/* 'next': */", "the plant is missing"},
        {"'initial': {'x': 0, 'v': 0}", "next: \"v\" has no equation"},
        {"'ode': {'x': 'u'}, 'period': 1", "under both"},
        {"'ode': {'x': 'u'} /* 'next': */", "\"period\" is missing"},
        {"'ode': {'x': 'u'}, 'period': 0 /* 'next': */", "above 0"},
        {"'period': 1", "only a model with \"ode\""},
        {TOY_ODE("'x': 'u'") ", 'integers': ['x']", "has no derivative"},
        {"'integers': ['x'], 'next': {'x': 0.1}", "whole number"}};
    check_refusals(cases, COUNT_OF(cases));
}

TEST(load_refuses, bad_names)
{
    static const refusal cases[] = {
        {"\n'constants': {'x': 1}", ":2: constants.x: \"x\" names both this constant and the state "
                                    "variable on line 1"},
        {"'let': {'u': 1}", "names both"},
        {"'let': {'a b': 1}", "cannot name a let"},
        {"'let': {'a': 'a + 1'}", "let.a: \"a\" depends on itself;"},
        {"'let': {'a': 'b', 'b': 'c', 'c': 'a'}", "depends on itself through"},
        {"'constants': {'n': 'horizon'}, 'horizon': 'n'", "depends on itself"},
        {"'constants': {'speed': 1}, 'next': {'x': 'sped'}", "speed"},
        {"'constants': {'c': 'x'}", "constants.c: \"x\" varies during a run"},
        {"'let': {'a': 'step'}, 'initial': {'x': 'a'}", "\"a\" uses \"step\", which varies"},
        {"'fail': 'u > 0'", "fail: \"u\" is not visible here"},
        {"'let': {'a': 'u', 'b': 'a'}, 'fail': 'b > 0'", "\"b\" uses \"u\", which is not visible"},
        {"'noise': {'w': {'range': [0, 1]}}, 'reach': 'w > 0'", "\"w\" is not visible"},
        {"'controller': {'action': 'action'}", "\"action\" is not visible"},
        {"'controller': {" TOY_NETWORK ", 'action': 0}, 'next': {'x': 'y0'}", "not visible"},
        {"'controller': {" TOY_NETWORK ", 'action': 'y2'}", "the last is y1"},
        {"'controller': {'action': 'y0'}", "has no \"network\""},
        {TOY_CONTROLS("1") ", 'next': {'x': 'action'}", "no \"actions\""},
        {"'fail': 't > 1'", "use \"step\""},
        {"'faults': [{'kind': 'twice', 'probability': 0.1, 'name': 'f', 'when': 'f'}]",
         "\"f\" is not visible"},
        {"'controller': {" TOY_NETWORK ", 'action': 0}, 'faults': [{'kind': 'sensor', "
         "'probability': 0.1, 'inputs': [0, 0], 'when': 'u > 0'}]",
         "faults[0].when: \"u\" is not visible"}};
    check_refusals(cases, COUNT_OF(cases));
}

TEST(load_refuses, a_bad_controller)
{
    static const refusal cases[] = {
        {"'controller': {}", "does not say how it decides"},
        {"'controller': {'action': 0, 'controls': {}}", "keep one of the two"},
        {"'controller': {'action': 3}", "no action's index"},
        {"'controller': {'select': 'argmax'}", "needs a \"network\""},
        {"'controller': {" TOY_NETWORK ", 'select': 'argmx'}", "did you mean \"argmax\""},
        {"'controller': {" TOY_NETWORK ", 'select': 'argmax'}", "gives 2 scores"},
        {"'controller': {'network': 'net.nnet', 'inputs': ['x'], 'action': 0}", "takes 2 inputs"},
        {"'controller': {'network': 'net.nnet', 'action': 0}", "\"inputs\" is missing"},
        {"'controller': {'network': 'gone.onnx', 'inputs': [], 'action': 0}",
         "gone.onnx; check the path, or name the networks' folder with --network-dir"},
        {"'controller': {" TOY_NETWORK ", 'action': 0, 'output_error': -1}", "negative"},
        {"'controller': {'network': {'by': 'x', 'files': ['net.nnet']}, 'inputs': [0, 0], "
         "'action': 0}",
         "list it under \"integers\""},
        {"'controller': {'network': {'by': 'x', 'files': ['net.nnet']}, 'inputs': [0, 0], "
         "'action': 0}, 'integers': ['x'], 'initial': {'x': [0, 1]}",
         "must start from 0 to 0"},
        {"'controller': {'controls': {'u': 0}}", "nothing chooses among them"},
        {"/* 'actions': */", "\"actions\" is missing"},
        {"'actions': [{'name': 'a', 'set': {'u': 0}}, {'name': 'a', 'set': {'u': 1}}]",
         "actions[1].name: actions[0] is also called"},
        {"'actions': [{'name': 'a', 'set': {'u': 0, 'w': 0}}, {'name': 'b', 'set': {'u': 1}}]",
         "actions[1].set: the control \"w\" is missing"},
        {"'controller': {'regions': [{'box': {'x': [1, 1]}, 'controls': {'u': 0}}]} /*'actions':*/",
         "the box is empty"},
        {"'controller': {'action': 0, 'grid': {'x': {'range': [0, 1], 'cells': 0}}}",
         "controller.grid.x.cells: it is 0"}};
    check_refusals(cases, COUNT_OF(cases));
}

#define TWICE(more) "{'kind': 'twice', 'probability': 0.6" more "}"

TEST(load_refuses, bad_faults_and_noise)
{
    static const refusal cases[] = {
        {"'faults': [{'kind': 'sticky', 'probability': 0.1}]", "(MOSAIC), or \"hold\""},
        {"'faults': [{'kind': 'twise', 'probability': 0.1}]", "did you mean \"twice\""},
        {"'faults': [{'kind': 'twice'}]", "faults[0]: \"probability\" is missing"},
        {"'faults': [{'kind': 'twice', 'probability': -0.1}]", "from 0 to 1"},
        {"'faults': [{'kind': 'twice', 'probability': [0.1, 1.1]}]", "probability[1]: it is 1.1"},
        {"'faults': [{'kind': 'twice', 'probability': 'x'}]", "only constants"},
        {"'faults': [" TWICE(", 'persist': 2") "]", "persist: it is 2"},
        {"'faults': [" TWICE("") ", " TWICE("") "]", "faults[1].probability: the probabilities in "
                                                     "this fault's group sum to 1.2"},
        {"'faults': [" TWICE("") ", {'kind': 'twice', 'probability': [0, 0.40000000001]}]",
         "sum to 1.00000000001"},
        {"'faults': [" TWICE(", 'with': 'up'") "]", "belongs to the kind \"replace\""},
        {"'faults': [{'kind': 'replace', 'probability': 0, 'with': ['up', 'dwn']}]",
         "with[1]: unknown action \"dwn\"; did you mean \"down\"?"},
        {TOY_CONTROLS("0") ", 'faults': [{'kind': 'replace', 'probability': 0, 'with': 'random'}]",
         "\"distort\""},
        {"'faults': [{'kind': 'hold', 'probability': 0}]", "\"first\" is missing"},
        {"'faults': [{'kind': 'distort', 'probability': 0, 'set': {'x': 0}}]", "name a control"},
        {"'faults': [{'kind': 'sensor', 'probability': 0, 'inputs': []}]", "has no \"network\""},
        {"'faults': [" TWICE(", 'group': 'g'") ", {'kind': 'sensor', 'group': 'g'}]", "mixes"},
        {TOY_ODE("'x': 't'") ", 'faults': [" TWICE("") "]",
         "ode.x: this uses \"t\", but faults[0] changes the number of moves"},
        {TOY_ODE("'x': 'u'") ", 'let': {'late': 't > 1'}, 'fail': 'late', 'faults': "
                             "[{'kind': 'replace', 'probability': 0, 'with': []}]",
         "fail: this uses \"t\""},
        {"'noise': {'w': {'normal': [0, -1]}}", "normal[1]: the standard deviation is negative"},
        {"'noise': {'w': {'gaussian': [0, 1]}}", "normal"},
        {"'noise': {'w': {'uniform': [1, 0]}}", "lower end first"},
        {"'noise': {'w': {'uniform': [0, 1], 'range': [0, 1]}}", "one law"},
        {"'noise': {'w': {'values': []}}", "empty"},
        {"'noise': {'w': {'values': [0, 1], 'probabilities': [1]}}", "one for each value"},
        {"'noise': {'w': {'values': [0, 1, 2], 'probabilities': [0.33, 0.33, 0.33]}}", "to 0.99;"}};
    check_refusals(cases, COUNT_OF(cases));
}

#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

TEST(load_refuses, bad_overrides)
{
    const char *members = "'constants': {'rate': 0.1}, 'faults': [{'kind': 'twice', "
                          "'probability': 'rate'}]";
    const struct {
        model_overrides overrides;
        const char *message;
    } cases[] = {
        {{.horizon = "1.5"}, "--horizon: it is 1.5"},
        {{.threshold = "x"}, "--threshold: \"x\" varies"},
        {{.set = TEXTS("rate"), .set_count = 1}, "NAME=VALUE"},
        {{.set = TEXTS("rat=1"), .set_count = 1}, "--set rat: unknown constant \"rat\"; did you"},
        {{.set = TEXTS("rate=0,5"), .set_count = 1}, "--set rate: column"},
        {{.set = TEXTS("rate=0.1:0.2"), .set_count = 1}, "tolerance --vary rate=LO:HI"},
        {{.set = TEXTS("x=18:22"), .set_count = 1}, "--initial x=LO:HI"},
        {{.set = TEXTS("rate=2"), .set_count = 1}, "probability: it is 2"},
        {{.initial = TEXTS("x=2:1"), .initial_count = 1}, "--initial x: the range runs"},
        {{.ranges = &(model_range){"rate", {0.0, 1.5}}, .range_count = 1}, "it is 1.5"},
        {{.network = "a.onnx"}, "no network to replace"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_refusal(&(refusal){members, cases[i].message}, &cases[i].overrides);
    }
}

TEST(load_refuses, too_many_operations_before_it_parses_any)
{
    enum {
        TERMS = 2000001
    };
    /* A parse would stumble over the unknown name. */
    char *members = malloc(4 * TERMS + 64);
    REQUIRE(members != NULL);
    char *end = stpcpy(members, "'let': {'a': 'nonesuch");
    for (size_t i = 0; i < 2 * (size_t)TERMS; i++) {
        end = stpcpy(end, i == TERMS ? "', 'b': 'x+x" : "+x");
    }
    (void)stpcpy(end, "'}");
    model *loop = NULL;
    smalto_error error = {0};
    CU_ASSERT(model_load(&loop, toy_file(members), NULL, &error) == SMALTO_ERR_INPUT);
    CHECK(strstr(error.message, "let.b: with this, the expressions have more than") != NULL, "%s",
          error.message);
    free(members);
}
