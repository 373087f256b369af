/* Which output of a graph is read, and what its inputs and labels are bound to. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "model/toy.h"
#include "policy/loading.h"
#include "policy/onnx_writer.h"
#include "support/json.h"

#define VERSIONED                                                                                  \
    "input obs 0,1; f32 v 1 3; f32 w 1,2 2 -1; version = Identity v; size = Shape obs;"            \
    "move = Gemm obs w; value = Neg obs; best = ArgMax move axis=1; "                              \
    "output version size move value best"
#define TWO_INPUTS(first, second) "input " first " 1; input " second " 1; y = Sub " first " " second
#define STUMP(labels)                                                                              \
    "input x 1,1; y,p = ml.TreeEnsembleClassifier x " labels " nodes_treeids=0,0,0 "               \
    "nodes_nodeids=0,1,2 nodes_featureids=0,0,0 nodes_modes=BRANCH_LEQ,LEAF,LEAF "                 \
    "nodes_values=0,0,0 nodes_truenodeids=1,0,0 nodes_falsenodeids=2,0,0 class_treeids=0,0,0 "     \
    "class_nodeids=1,2,2 class_ids=0,1,2 class_weights=1,0.75,0.25"

static const char *model_with(const char *graph, const char *controller, const char *others)
{
    char members[1024];
    (void)test_write_onnx("net.onnx", graph);
    (void)snprintf(members, sizeof members, "'controller': {'network': 'net.onnx', %s}, %s",
                   controller, others);
    return toy_file(members);
}

/* `words` is NULL if the model must load. */
static void expect(const char *path, const char *words)
{
    model *loop = NULL;
    smalto_error error = {0};
    const smalto_status status = model_load(&loop, path, NULL, &error);
    CHECK(words == NULL ? status == SMALTO_OK
                        : status == SMALTO_ERR_INPUT && strstr(error.message, words) != NULL,
          "%s\ngave \"%s\"", test_read(path), error.message);
    model_free(loop);
}

static const char *driven_by(const char *graph, const char *members, const char *law)
{
    char controller[512];
    (void)snprintf(controller, sizeof controller, "%s, 'controls': {'u': '%s'}", members, law);
    return model_with(graph, controller,
                      "'let': {'speed': 'x', 'place': 'x', 'v': 'x', 'y': 'x'} /* 'actions': */");
}

TEST(bindings, a_constant_first_output_is_refused_with_the_others_names)
{
    static const char listed[] = "\"version\", ignores the inputs. Name the one to read with the "
                                 "controller's \"output\", or with inspect's --output. The outputs "
                                 "that read the inputs: \"move\", \"value\", \"best\". The other "
                                 "constants: \"size\"";
    expect(driven_by(VERSIONED, "'inputs': ['x']", "y0"), listed);
    expect(driven_by("input x 1; f32 z 1 0; a = Mul x z; b = Neg x; output a b", "'inputs': ['x']",
                     "y0"),
           "\"a\", ignores the inputs");
    expect(driven_by(VERSIONED, "'inputs': ['x'], 'output': 'version'", "y0"), NULL);
    expect(driven_by(VERSIONED, "'inputs': ['x'], 'output': 'Move'", "y0"),
           "no output called \"Move\". Its outputs: \"version\", \"size\", \"move\"");
    expect(driven_by(VERSIONED, "'inputs': ['x'], 'output': ['move', 'best']", "y0"),
           "\"best\" comes from an ArgMax");
    expect(driven_by(VERSIONED, "'inputs': ['x'], 'output': []", "y0"), "the list is empty");
    expect(driven_by(VERSIONED, "'inputs': ['x'], 'output': 2", "y0"), "controller.output");
    expect(toy_file("'controller': {" TOY_NETWORK ", 'output': 'y', 'action': '0'}"),
           "have no names");
}

TEST(bindings, another_arithmetic_is_not_taken_for_a_slip)
{
    expect(driven_by("input x 1; y = Relu x", "'inputs': ['x'], 'arithmetic': 'float16'", "y0"),
           "To cover another type, export the network in it");
}

TEST(bindings, named_outputs_are_joined_in_order)
{
    const char *const names[] = {"value", "version", "move"};
    const policy_options options = {.outputs = names, .output_count = COUNT_OF(names)};
    policy *network = NULL;
    REQUIRE(policy_load(&network, test_write_onnx("n.onnx", VERSIONED), &options, NULL) ==
            SMALTO_OK);
    policy_workspace *space = policy_workspace_new(network, 1);
    REQUIRE(space != NULL && policy_output_count(network) == 4);
    double y[4];
    policy_outputs_at(y, space, &(double){5});
    CU_ASSERT(y[0] == -5 && y[1] == 3 && y[2] == 10 && y[3] == -5);
    policy_workspace_free(space);
    policy_free(network);

    /* y1 is -x, so the walker goes from 3 to 0; by the version number it would go to 6. */
    const char *path =
        model_with(VERSIONED, "'inputs': ['x'], 'output': 'move', 'controls': {'u': 'y1'}",
                   "'initial': {'x': [3, 4]}, 'fail': 'x < 1', 'horizon': 1 /* 'actions': */");
    CU_ASSERT(RUN_SMALTO("verify", path, "--require-safe").status == 1);
}

TEST(bindings, a_label_need_not_be_whole_or_near_the_next)
{
    /* The first label is for x < 0 and the second for x > 0. The last never wins. */
    static const struct {
        const char *labels, *starts, *fail;
        double risk;
    } cases[] = {
        {"-0.5 0.5 9", "[-1, 1.3]", "abs(z) > 0.25", 1},
        {"-1.5 0.5 9", "[-1, 1.3]", "z < -1.25", 1},
        {"-0.5 0.5 9", "[0.1, 1]", "z > 1", 0},
        {"-5000 5000 9", "[-1, 1.3]", "abs(z) > 6000", 0},
        {"-2 2 0", "[-1, 1.3]", "step > 0 and abs(z) < 1.5", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char graph[256];
        char others[256];
        (void)snprintf(graph, sizeof graph,
                       "input x 1,1; f32 w 1,3 -1 1 0; f32 b 3 0 0 -1; f32 t 3 %s; s = Gemm x w b;"
                       "a = ArgMax s axis=1; y = Gather t a",
                       cases[i].labels);
        (void)snprintf(others, sizeof others,
                       "'initial': {'x': %s, 'z': 0}, 'next': {'x': 'x', 'z': 'u'}, "
                       "'fail': '%s', 'horizon': 1 /* 'actions': */",
                       cases[i].starts, cases[i].fail);
        const char *path = model_with(graph, "'inputs': ['x'], 'controls': {'u': 'y0'}", others);
        model *loop = NULL;
        smalto_error error = {0};
        CHECK(model_load(&loop, path, NULL, &error) == SMALTO_OK, "%s", error.message);
        REQUIRE(loop != NULL);
        const interval risk = toy_bounds(loop);
        CHECK(risk.lo == cases[i].risk && risk.hi == cases[i].risk, "%s, %s: %g to %g",
              cases[i].labels, cases[i].fail, risk.lo, risk.hi);
        model_free(loop);
    }
}

TEST(bindings, a_sigmoid_and_its_complement_are_drawn_with_as_they_are)
{
#define PAIR "input x 1,1; f32 one - 1; f32 two - 2; p = Sigmoid x; q = Sub one p;"
#define LEAVES STUMP("classlabels_int64s=0,1,2")
    const double p = 1 / (1 + exp(-2.0));
    const double e = exp(1.0);
    const struct {
        const char *graph;
        double second; /* The chance of the second action at x = 2. */
    } cases[] = {
        {PAIR "s = Concat q p axis=1", p},
        {PAIR "s = Concat p q axis=1; y = ArgMax s axis=1", 1 - p},
        {PAIR "s = Concat q p axis=1; t = Softmax s; y = ArgMax t axis=1",
         1 / (1 + exp(1 - 2 * p))},
        {PAIR "r = Sub two p; s = Concat r p axis=1", 1 / (1 + exp(2 - 2 * p))},
        {PAIR "h = Relu x; r = Sub one h; s = Concat r h axis=1", 1 / (1 + exp(-3.0))},
        {LEAVES, 0.75},
        {LEAVES "; t = Softmax p; z = ArgMax t axis=1",
         pow(e, 0.75) / (1 + pow(e, 0.75) + pow(e, 0.25))},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char others[256];
        (void)snprintf(others, sizeof others, "'initial': {'x': 2}, 'horizon': 1%s",
                       strstr(cases[i].graph, "Tree") != NULL ? "" : ", " TOY_TWO_ACTIONS);
        const char *path =
            model_with(cases[i].graph, "'inputs': ['x'], 'select': 'softmax'", others);
        model *loop = NULL;
        REQUIRE(model_load(&loop, path, NULL, NULL) == SMALTO_OK);
        const interval risk = toy_bounds(loop);
        CHECK(interval_contains(risk, cases[i].second) && risk.hi - risk.lo < 1e-4 &&
                  fabs(toy_risk(loop, &(double){2}) - cases[i].second) < 1e-9,
              "%s: %.9g to %.9g", cases[i].graph, risk.lo, risk.hi);
        model_free(loop);
    }
}

TEST(bindings, a_controller_that_ignores_its_inputs_is_known)
{
    static const struct {
        const char *graph, *law;
        bool ignores;
    } cases[] = {
        {"input x 1; y = Relu x", "y0", false},
        {"input x 1; y = Relu x", "x", true},
        {"input x 1; f32 c 1 2; y = Identity c", "y0", true},
        {"input x 1; h = Tanh x; f32 z 1 0; g = Mul h z; y = Relu g", "y0", true},
        {"input x 1; h = Tanh x; f32 z 1 0; g = Mul h z; r = Relu g; y = Add r x", "y0", false},
        {STUMP("classlabels_int64s=0,1,2"), "y0", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        model *loop = NULL;
        const char *path = driven_by(cases[i].graph, "'inputs': ['x']", cases[i].law);
        REQUIRE(model_load(&loop, path, NULL, NULL) == SMALTO_OK);
        CHECK(model_ignores_inputs(loop) == cases[i].ignores, "%s", cases[i].graph);
        model_free(loop);
    }
}

TEST(bindings, the_files_input_names_in_another_order_are_refused)
{
    static const char order[] = "in the file's order: \"speed\", \"Place\"";
    static const struct {
        const char *graph, *inputs, *words;
    } cases[] = {
        {TWO_INPUTS("speed", "Place"), "'inputs': ['place', 'speed']", order},
        {TWO_INPUTS("speed", "Place"), "'inputs': ['(place - 1) / 2', 'speed + 1']", order},
        {TWO_INPUTS("speed", "Place"), "'inputs': ['place', 'v']", order},
        {TWO_INPUTS("v", "x"), "'inputs': ['x', 'v']", "\"v\", \"x\""},
        {TWO_INPUTS("speed", "Place"), "'inputs': ['speed', 'place']", NULL},
        {TWO_INPUTS("speed", "Place"), "'inputs': ['speed', 'speed * 2']", NULL},
        {TWO_INPUTS("speed", "Place"), "'inputs': ['place - speed', 1]", NULL},
        {TWO_INPUTS("x", "z"), "'inputs': ['v', 'x']", NULL},
        {TWO_INPUTS("1", "0"), "'inputs': ['x + 0', 'x + 1']", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(driven_by(cases[i].graph, cases[i].inputs, "y0"), cases[i].words);
    }
    expect(model_with(TWO_INPUTS("speed", "Place"), "'inputs': ['speed', 'place'], 'action': '0'",
                      "'let': {'speed': 'x', 'place': 'x'}, 'faults': [{'kind': 'sensor', "
                      "'probability': 0.1, 'inputs': ['place', 'speed']}]"),
           order);
}

TEST(bindings, the_files_labels_in_another_order_are_refused)
{
    static const char gears[] = "'actions': [{'name': '1', 'set': {'u': 0}}, "
                                "{'name': '2', 'set': {'u': 1}}, {'name': '3', 'set': {'u': 2}}]";
    static const char walker[] = "'threshold': 0";
    static const char argmax[] = "'inputs': ['x'], 'select': 'argmax'";
    static const char sorted[] = STUMP("classlabels_strings=down,stay,up");
    static const char order[] = "the file's labels: \"down\", \"stay\", \"up\"";
    expect(model_with(sorted, argmax, walker), order);
    expect(model_with(sorted, "'inputs': ['x'], 'action': 'y0'", walker), order);
    expect(model_with(sorted, "'inputs': ['x'], 'action': 'mod(y0 + 2, 3)'", walker), NULL);
    expect(model_with(STUMP("classlabels_strings=Up,a,b"), argmax, walker), "answers \"a\"");
    expect(model_with(STUMP("classlabels_strings=stay,up,down"), argmax, walker), NULL);
    expect(model_with(STUMP("classlabels_int64s=0,1,2"), argmax, gears), NULL);
    expect(model_with(STUMP("classlabels_int64s=2,1,3"), argmax, gears), "\"2\", \"1\", \"3\"");
}

TEST(bindings, inspect_shows_them)
{
    const char *tree = test_write_onnx("tree.onnx", STUMP("classlabels_strings=down,stay,up"));
    CU_ASSERT(strstr(RUN_SMALTO("inspect", tree).out, "actions[2]: the label \"up\"") != NULL);
    CU_ASSERT(strstr(RUN_SMALTO("inspect", tree, "--json").out,
                     "\"labels\": [\"down\", \"stay\", \"up\"]") != NULL);
    const char *two = test_write_onnx("pair.onnx", TWO_INPUTS("speed", "place"));
    CU_ASSERT(strstr(RUN_SMALTO("inspect", two).out, "inputs[1]: \"place\"") != NULL);
    CU_ASSERT(strstr(member(RUN_SMALTO("inspect", two, "--json").out, "graph_inputs"),
                     "{\"name\":\"place\",\"first\":1,\"count\":1}") != NULL);
    const char *versioned = test_write_onnx("versioned.onnx", VERSIONED);
    CU_ASSERT(RUN_SMALTO("inspect", versioned).status == 2);
    CU_ASSERT(strstr(RUN_SMALTO("inspect", versioned, "--output", "value", "--output", "move").out,
                     "y1 and y2: \"move\"") != NULL);
    CU_ASSERT(strstr(RUN_SMALTO("inspect", versioned, "--output", "version").out,
                     "ignore all the inputs") != NULL);
}

TEST(onnx, sparse_tensors_are_read_by_flat_or_full_indices)
{
    static const char *const graphs[] = {
        "input x 1,3; f32 w 2 5 7; i64 at 2 1 4; sparse 3,2; y = MatMul x w",
        "input x 1,3; f32 w 2 5 7; i64 at 2,2 0 1 2 0; sparse 3,2; y = MatMul x w"};
    for (size_t i = 0; i < COUNT_OF(graphs); i++) {
        const test_policy loaded = test_load_onnx(graphs[i]);
        double y[2];
        policy_outputs_at(y, loaded.space, (const double[]){1, 10, 100});
        CU_ASSERT(y[0] == 700 && y[1] == 5);
        test_unload(loaded);
    }
    static const char *const damaged[] = {"i64 at 2 1 6", "i64 at 2 4 4", "i64 at 1 1",
                                          "i64 at 2,2 0 1 1 2"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        char graph[128];
        (void)snprintf(graph, sizeof graph,
                       "input x 1,3; f32 w 2 5 7; %s; sparse 3,2; y = MatMul x w", damaged[i]);
        test_refused(test_write_onnx("bad.onnx", graph), "do not match their indices");
    }
}

TEST(onnx, unknown_operators_are_listed_with_their_nodes)
{
    test_refused(test_write_onnx("n.onnx", "input x 2; a = Sin x; b = Sin a; c = Sin b; y = Erf c"),
                 "Sin (nodes \"a\", \"b\" and 1 more), Erf (node \"y\")");
}
