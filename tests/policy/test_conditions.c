/* Small policies whose bound is wrong if one condition of the argument on rounding is left out. */
#include <math.h>

#include "base/array.h"
#include "policy/loading.h"
#include "policy/stump.h"
#include "support/test.h"

/* Makes `c`, which is 1 in real numbers and 0 in float32. */
#define LOST_ONE "input x 1; f32 a 1 0x1p24; f32 b 1 1; s = Add a b; c = Sub s a;"
#define TINY_AND_HUGE "input x 1; f32 a 1 0x1p-130; f32 b 1 0x1p100;"
#define ONE_INPUT "input x 1,1;"
#define TWO_COLUMNS CLASSIFIER " class_treeids=0,0,0,0 class_nodeids=1,1,2,2 class_ids=0,1,0,1"
#define CHANGED(change) "y = ml.TreeEnsembleRegressor x " change STUMP("BRANCH_LEQ") TARGETS
/* Trees that are single leaves. */
#define TWO_LEAVES                                                                                 \
    " nodes_treeids=0,1 nodes_nodeids=0,0 nodes_featureids=0,0 nodes_values=0,0 "                  \
    "nodes_truenodeids=0,0 nodes_falsenodeids=0,0 nodes_modes=LEAF,LEAF "
#define TWO_TERMS                                                                                  \
    ONE_INPUT "y = ml.TreeEnsembleRegressor x" TWO_LEAVES                                          \
              "target_treeids=0,1 target_nodeids=0,0 target_ids=0,0 "
#define TWO_VOTERS ONE_INPUT "label,p = ml.TreeEnsembleClassifier x" TWO_LEAVES

static test_policy bound_at(const char *graph, const double *inputs)
{
    test_policy loaded = test_load_onnx(graph);
    double box[2 * TEST_SYMBOLS];
    for (size_t i = 0; i < 2 * policy_input_count(loaded.network); i++) {
        box[i] = inputs[i / 2];
    }
    test_bound_box(&loaded, box);
    return loaded;
}

static interval output_at(const char *graph, const double *inputs)
{
    test_policy loaded = bound_at(graph, inputs);
    affine *form = test_form(&loaded);
    policy_output(form, loaded.space, 0);
    const interval range = form->range;
    test_unload(loaded);
    return range;
}

TEST(side_policy, bounds_hold_what_a_runtime_may_give)
{
    static const struct {
        const char *graph;
        double inputs[2], real, rounded;
    } cases[] = {
        /* Underflow. */
        {"input x 1; y = Identity x", {1e-40}, 1e-40, 0},
        {TINY_AND_HUGE "c = Mul a b; y = Add x c", {0}, 0x1p-30, 0},
        {TINY_AND_HUGE "c = Mul b a; y = Add x c", {0}, 0x1p-30, 0},
        {"input x 1; f32 a 1 0x1p-70; f32 b 1 0x1p100; t = Mul a a; c = Mul t b; y = Mul x c",
         {1},
         0x1p-40,
         0},
        {"input x 1; f32 a 1 -100; y = Exp a", {0}, 3.720075976020836e-44, 0},
        {"input x 1; f32 a 1 0x1p-140; y = Sqrt a", {0}, 0x1p-70, 0},
        {"input x 1; f32 a 1 0x5p-127; f32 b 1 0x4p-127; p = Mul x a; q = Mul x b; y = Sub p q",
         {0x1p100},
         0x1p-27,
         0},
        {"input x 2; l = LogSoftmax x; y = Exp l", {0, 95}, 5.521082277028533e-42, 0},
        /* Overflow. */
        {"input x 1 f16; y = Identity x", {1e5}, 1e5, INFINITY},
        {"input x 1; b = Cast x to=16; y = Cast b to=10", {1e5}, 1e5, INFINITY},
        {"input x 1; y = LeakyRelu x alpha=0x1p100", {-0x1p40}, -0x1p140, -INFINITY},
        /* Constants that a runtime computes. */
        {LOST_ONE "y = Add x c", {0}, 1, 0},
        {LOST_ONE "k = Clip c max=5; y = Add x k", {0}, 1, 0},
        {"input x 1; f32 a 3 0x1p24 1 -0x1p24; c = ReduceSum a; y = Add x c", {0}, 1, 0},
        /* The errors of hidden layers. */
        {"input x 1; h = Tanh x; y = Relu h", {9}, 0.9999999695400409, 1.0000005},
        {"input x 1; f32 c 1 1e8; f32 d 1 1006; a = Add x c; b = Sub a c; h = Relu b; "
         "e = Sub h d; g = Relu e; y = Neg g",
         {1005},
         0,
         -2},
        /* Changes of type. */
        {"input x 1 i32; y = Cast x to=10", {2049}, 2049, 2048},
        {"input x 1 f64; y = ml.Scaler x offset=0.0 scale=1.0", {0x1000001}, 0x1000001, 0x1000000},
        {"input x 1,1; f16 o 1 0x3c00; f16 z 1 0; y = BatchNormalization x o z z o epsilon=0.0",
         {2049},
         2049,
         2048},
        {"input x 2; l = ReduceLogSumExp x; a = Cast x to=11; b = Cast l to=11; y = Sub a b",
         {0, 0},
         -0.6931471805599453,
         -0.6931471824645996},
        /* Trees. */
        {"input x 1,1 f16;" REGRESSOR("BRANCH_LEQ"), {1.0001}, 20, 10},
        {ONE_INPUT TWO_COLUMNS " classlabels_int64s=0,1,2 class_weights=1e-9,2e-9,1e-9,2e-9 "
                               "base_values=0,0,-1 post_transform=SOFTMAX",
         {0},
         1,
         0},
        {TWO_TERMS "target_weights=0x3p-127,-0x2p-127", {0}, 0x1p-127, 0},
        {ONE_INPUT "f64 w 2 0.1 0.1; y = ml.TreeEnsembleRegressor x" STUMP(
             "BRANCH_LEQ") " target_treeids=0,0 target_nodeids=1,2 target_ids=0,0 "
                           "target_weights_as_tensor=@w",
         {0},
         0.1,
         0.1F},
        {ONE_INPUT
         "y = ml.TreeEnsembleRegressor x nodes_treeids=0,1,2 nodes_nodeids=0,0,0 "
         "nodes_featureids=0,0,0 nodes_values=0,0,0 nodes_truenodeids=0,0,0 "
         "nodes_falsenodeids=0,0,0 nodes_modes=LEAF,LEAF,LEAF target_treeids=0,1,2 "
         "target_nodeids=0,0,0 target_ids=0,0,0 target_weights=1,0,0 aggregate_function=AVERAGE",
         {0},
         1.0 / 3,
         1.0F / 3},
        {ONE_INPUT CHANGED("base_values=0x1p26"), {0}, 0x1p26 + 10, 0x1p26 + 8},
        {ONE_INPUT ONE_WEIGHT " class_weights=0x1p-30,1; output p", {0}, 1 - 0x1p-30, 1},
        /* Infinity minus infinity fails every test. */
        {"input z 1,1; h = Add z z; x = Sub h h;" CHANGED("nodes_values=inf,0,0"), {3e38}, 10, 20},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const interval range = output_at(cases[i].graph, cases[i].inputs);
        CHECK(interval_contains(range, cases[i].real) && interval_contains(range, cases[i].rounded),
              "%s: [%.17g, %.17g]", cases[i].graph, range.lo, range.hi);
    }
}

TEST(side_policy, what_no_bound_covers_is_refused)
{
    static const char *const cases[][2] = {
        {"input x 1; y = ml.Scaler x offset=3e38 scale=1e-30", "may overflow"},
        {LOST_ONE "i = ArgMax x; y = Gather c i", "only from a list of numbers"},
        {TWO_VOTERS "classlabels_int64s=0,1 class_treeids=0,0,1,1 class_nodeids=0,0,0,0 "
                    "class_ids=0,1,0,1 class_weights=1,0,0,0.5",
         "both of two classes have weights"},
        {TWO_VOTERS "classlabels_int64s=0,1,2 class_treeids=0,1,1 class_nodeids=0,0,0 "
                    "class_ids=0,0,1 class_weights=1,-2,-1",
         "a class may get no weight"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_refused(test_write_onnx("a.onnx", cases[i][0]), cases[i][1]);
    }
}

TEST(side_policy, each_rounding_is_allowed_for)
{
    const double e = 2.718281828459045;
    /* A product of the magnitude `size` meets `roundings` errors of `unit`, counted by hand. */
    const struct {
        const char *graph;
        double inputs[3], real, size, roundings, unit;
    } cases[] = {
        /* The input, the exponential, and the last step. */
        {"input x 1; f32 a 1 1; c = Exp a; y = Mul x c", {1}, e, e, 18, 0x1p-24},
        {"input x 1; f32 a 1 1; c = Exp a; y = Add x c", {0}, e, e, 18, 0x1p-24},
        {"input x 1; y = Elu x", {-64}, -1, 1, 16, 0x1p-24},
        /* The additions of two sums may mix, and their products cancel. */
        {"input x 1; f32 a 1 3; f32 b 1 2; p = Mul x a; q = Mul x b; y = Sub p q",
         {1},
         1,
         5,
         5,
         0x1p-24},
        {"input x 1,3; h = Relu x; f32 w 3,1 3 3 3; s = MatMul h w; y = Add s s",
         {1, -1, -1},
         6,
         6,
         8,
         0x1p-24},
        /* The input, alpha and their product. Here the errors of errors show. */
        {"input x 1,1 f16; f16 w 1,1 0x3c00; y = Gemm x w alpha=0.1",
         {1024},
         102.4F,
         102.4F,
         3,
         0x1p-11},
        {"input x 1; b = Cast x to=16; bf16 c 1 0x4040; y = Mul b c", {1}, 3, 3, 2, 0x1p-8},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const interval range = output_at(cases[i].graph, cases[i].inputs);
        const double most = cases[i].size * expm1(cases[i].roundings * log1p(cases[i].unit));
        const double share = (range.hi - cases[i].real) / most;
        CHECK(share >= 1 && share < 1.05, "%s: %.9g of the allowance", cases[i].graph, share);
    }
}

TEST(side_policy, a_softmax_rounds_more_far_below_the_highest_score)
{
    /* Casts give scores without an error of their own to speak of. */
    test_policy loaded =
        bound_at("input x 2 u8; s = Cast x to=1; y = Softmax s", (double[]){0, 40});
    const double allowed = 2 * 16 * 40 * 0x1p-24;
    affine *form = test_form(&loaded);
    policy_output(form, loaded.space, 0);
    CU_ASSERT(form->range.hi > exp(-40 + allowed) && form->range.hi < exp(-40 + 1.2 * allowed));
    policy_difference(form, loaded.space, 1, 0);
    CU_ASSERT(form->range.hi > 40 + allowed && form->range.hi < 40 + 1.2 * allowed);
    test_unload(loaded);
}

TEST(side_policy, a_rival_that_rounds_down_ties)
{
    test_policy loaded =
        bound_at(ONE_INPUT TWO_COLUMNS
                 " classlabels_int64s=0,1,2 class_weights=0,1,0,1 base_values=0x1p24,0x1p24,0",
                 &(double){0});
    affine *form = test_form(&loaded);
    policy_difference(form, loaded.space, 0, 1);
    CU_ASSERT(interval_covers(form->range, (interval){-1, 0}));
    CU_ASSERT(!policy_rules_out(loaded.space, 0) && policy_rules_out(loaded.space, 2));
    test_unload(loaded);
}

TEST(side_policy, the_first_of_two_trees_rules_nothing_out)
{
    test_policy loaded = bound_at(TWO_VOTERS "classlabels_int64s=0,1,2 class_treeids=0,1 "
                                             "class_nodeids=0,0 class_ids=0,1 class_weights=1,2",
                                  &(double){0});
    CU_ASSERT(!policy_rules_out(loaded.space, 1));
    test_unload(loaded);
}

TEST(side_policy, a_chance_is_a_share_of_the_rounded_total)
{
    /* The real scores sum to 1, and the second rounds from 0.25 + 2^-26 to 0.25. */
    test_policy loaded = bound_at(
        TWO_VOTERS "classlabels_int64s=0,1,2 class_treeids=0,0,0,1,1 class_nodeids=0,0,0,0,0 "
                   "class_ids=0,1,2,1,2 class_weights=0.5,0.25,0x1.fffffep-3,0x1p-26,0",
        &(double){0});
    REQUIRE(policy_scale_of(loaded.network) == POLICY_PROBABILITIES);
    const interval chance = policy_chance(loaded.space, 0);
    CU_ASSERT(interval_covers(chance, (interval){0.5, 0.5 / (1 - 0x1p-26)}) &&
              chance.hi - chance.lo < 1e-6);
    test_unload(loaded);

    loaded =
        test_load_onnx(ONE_INPUT TWO_COLUMNS
                       " classlabels_int64s=0,1,2 class_weights=1,0,0,1 base_values=0,0.5,-0.5");
    CU_ASSERT(policy_scale_of(loaded.network) == POLICY_LOGITS);
    test_unload(loaded);
}
