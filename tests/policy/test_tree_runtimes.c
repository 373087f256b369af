/* Trees as runtimes evaluate them. The expected labels and scores are onnxruntime 1.32's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "policy/loading.h"
#include "policy/stump.h"
#include "support/json.h"
#include "support/test.h"

#define ONE_INPUT "input x 0,1;"
#define TWO_COLUMNS CLASSIFIER " class_treeids=0,0,0,0 class_nodeids=1,1,2,2 class_ids=0,1,0,1"
#define THREE_LABELS TWO_COLUMNS " classlabels_int64s=0,1,2"
/* The first of two attributes with one name counts, so `change` overrides the stump's. */
#define CHANGED(change) "y = ml.TreeEnsembleRegressor x " change STUMP("BRANCH_LEQ") TARGETS
/* 10 for the categories 1 and 3, and otherwise 20, as LightGBM's exporter writes it. */
#define CATEGORIES                                                                                 \
    CHANGED("nodes_treeids=0,0,0,0 nodes_nodeids=0,1,2,3 nodes_featureids=0,0,0,0 "                \
            "nodes_values=1,0,0,3 nodes_truenodeids=1,0,0,1 nodes_falsenodeids=3,0,0,2 "           \
            "nodes_modes=BRANCH_EQ,LEAF,LEAF,BRANCH_EQ")

TEST(tree_runtimes, bounds_and_values)
{
    static const struct {
        const char *graph;
        double lo, hi, least, most;
        double at_hi; /* NaN for any. */
    } cases[] = {
        /* A Unix time rounds to the threshold, from either side, unless it is a double. */
        {ONE_INPUT CHANGED("nodes_values=1.7e9,0,0"), 1700000001, 1700000060, 10, 20, 10},
        {ONE_INPUT CHANGED("nodes_values=1.7e9,0,0"), 1700000065, 1700000066, 20, 20, 20},
        {"input x 0,1 f64;" CHANGED("nodes_values=1.7e9,0,0"), 1700000001, 1700000060, 20, 20, 20},
        {"input z 0,1; x = Cast z to=11;" CHANGED("nodes_values=1.7e9,0,0"), 1700000001, 1700000060,
         10, 20, NAN},
        {ONE_INPUT REGRESSOR("BRANCH_LT"), 0, 1 - 1e-9, 10, 20, 20},
        {ONE_INPUT REGRESSOR("BRANCH_LT"), 0, 1 - 1e-7, 10, 10, 10},
        {ONE_INPUT CHANGED("nodes_values=inf,0,0"), 0, INFINITY, 10, 10, 10},
        {ONE_INPUT CHANGED("nodes_values=-inf,0,0"), -1e30, 0, 20, 20, 20},
        {ONE_INPUT CHANGED("nodes_values=-inf,0,0"), -1e39, -1e39, 10, 20, 10},
        {ONE_INPUT CHANGED("nodes_values=1,nan,nan"), 0, 0, 10, 10, 10},
        {ONE_INPUT REGRESSOR("BRANCH_EQ"), 1, 1, 10, 10, 10},
        {ONE_INPUT REGRESSOR("BRANCH_EQ"), 1 + 1e-9, 1 + 1e-9, 10, 20, 10},
        {ONE_INPUT REGRESSOR("BRANCH_NEQ"), 0, 0.5, 10, 10, 10},
        {ONE_INPUT REGRESSOR("BRANCH_NEQ"), 0, 1, 10, 20, 20},
        {ONE_INPUT CATEGORIES, 3, 3, 10, 10, 10},
        {ONE_INPUT CATEGORIES, 1.5, 2.5, 20, 20, 20},
        {ONE_INPUT CATEGORIES, 2, 4, 10, 20, 20},
        /* A leaf that ties goes to the first class. */
        {ONE_INPUT ONE_WEIGHT " class_weights=0.5,1", 0, 0, 3, 7, 3},
        {ONE_INPUT ONE_WEIGHT " class_weights=0.50000006,1", 0, 0, 7, 7, 7},
        /* Of two base values, the first counts. */
        {ONE_INPUT ONE_WEIGHT
         " class_weights=-0.2,0.3 base_values=0.4,-0.35 post_transform=LOGISTIC",
         0, 2, 7, 7, 7},
        /* The logistic function applies whatever the weights' signs. */
        {ONE_INPUT ONE_WEIGHT " class_weights=0,1 post_transform=LOGISTIC; output p", 0, 0, 0.5,
         0.5, 0.5},
        {ONE_INPUT TWO_COLUMNS " classlabels_int64s=0,1 class_weights=1,0,0,1", 0, 0, 0, 0, 0},
        {ONE_INPUT THREE_LABELS " class_weights=1,0,0,1", 2, 2, 1, 1, 1},
        {ONE_INPUT THREE_LABELS " class_weights=-1,-2,-1,-3 base_values=0,0,0", 0, 2, 2, 2, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_policy loaded = test_load_onnx(cases[i].graph);
        affine *form = test_form(&loaded);
        double values[2];
        test_bound_box(&loaded, (const double[]){cases[i].lo, cases[i].hi});
        policy_output(form, loaded.space, 0);
        policy_outputs_at(values, loaded.space, &cases[i].hi);
        CHECK(interval_covers(form->range, (interval){cases[i].least, cases[i].most}) &&
                  form->range.hi - form->range.lo < cases[i].most - cases[i].least + 1e-4 &&
                  (values[0] == cases[i].at_hi || isnan(cases[i].at_hi)),
              "case %zu gives %g and [%g, %g]", i, values[0], form->range.lo, form->range.hi);
        test_unload(loaded);
    }
}

TEST(tree_runtimes, what_they_disagree_on_is_refused)
{
    static const char *const cases[][2] = {
        {ONE_WEIGHT " class_weights=0.1,0.8 base_values=-0.5 post_transform=LOGISTIC",
         "it has a post_transform and no negative weight"},
        {ONE_WEIGHT " class_weights=-1,1 base_values=1,2; output p", "has two base_values"},
        {ONE_WEIGHT " class_weights=-1,1 post_transform=SOFTMAX; output p", "has a SOFTMAX"},
        {ONE_WEIGHT " class_weights=-1,1 post_transform=PROBIT", "post_transform PROBIT"},
        {TWO_COLUMNS " classlabels_int64s=0,1 class_weights=0.9,0.1,0.8,0.2",
         "both of two classes have weights"},
        {TWO_COLUMNS " classlabels_int64s=3,7 class_weights=1,0,0,1",
         "both of two classes have weights"},
        {TWO_COLUMNS " classlabels_int64s=0,1 class_weights=1,0,0,1 base_values=0,0",
         "base_values and weights for both"},
        {CLASSIFIER " classlabels_int64s=0,1 class_treeids=0,0 class_nodeids=1,2 class_ids=1,1 "
                    "class_weights=0,1",
         "all its weights are for class 2 of 2"},
        {CLASSIFIER " classlabels_int64s=0,1 class_treeids=0 class_nodeids=1 class_ids=0 "
                    "class_weights=1",
         "a leaf lacks a weight"},
        {CLASSIFIER " classlabels_int64s=0,1 class_treeids=0,0 class_nodeids=1,2 class_ids=0,1 "
                    "class_weights=1,1; output p",
         "a leaf lacks a weight"},
        {THREE_LABELS " class_weights=-1,-2,-1,-3", "a class may get no weight"},
        {THREE_LABELS " class_weights=1,0,0,0", "a class may get no weight"},
        {THREE_LABELS " class_weights=1,0,0,1 base_values=1,2", "2 base_values for 3 scores"},
        {THREE_LABELS " class_weights=1,0,0,1 post_transform=LOGISTIC", "post_transform LOGISTIC"},
        {THREE_LABELS " class_weights=1,0,0,1 post_transform=SOFTMAX_ZERO", "SOFTMAX_ZERO"},
        {TWO_COLUMNS " classlabels_int64s=0 class_weights=1,0,0,1", "two or more labels"},
        {TWO_COLUMNS " classlabels_int64s=0,1,9007199254740993 class_weights=1,0,0,1", "2^53"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char graph[1000];
        (void)snprintf(graph, sizeof graph, ONE_INPUT "%s", cases[i][0]);
        test_refused(test_write_onnx("bad.onnx", graph), cases[i][1]);
    }
}

enum {
    MAX_STUMPS = 3000
};

/* Stump i gives weights[i][0] if x <= thresholds[i], and otherwise weights[i][1]. */
typedef struct {
    size_t count;
    float thresholds[MAX_STUMPS], weights[MAX_STUMPS][2];
} stumps;

static const char *write_stumps(const stumps *trees, bool classifier)
{
    static const char *const lists[][2] = {{"nodes_nodeids", "0,1,2,"},
                                           {"nodes_featureids", "0,0,0,"},
                                           {"nodes_truenodeids", "1,0,0,"},
                                           {"nodes_falsenodeids", "2,0,0,"},
                                           {"nodes_modes", "BRANCH_LEQ,LEAF,LEAF,"},
                                           {"_nodeids", "1,2,"},
                                           {"_ids", "0,0,"},
                                           {"nodes_treeids"},
                                           {"_treeids"},
                                           {"nodes_values"},
                                           {"_weights"}};
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fputs(classifier ? ONE_INPUT "y,p = ml.TreeEnsembleClassifier x classlabels_int64s=0,1"
                     : ONE_INPUT "y = ml.TreeEnsembleRegressor x",
          stream);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const char *name = lists[list][0];
        const bool of_nodes = name[0] == 'n';
        fprintf(stream, " %s%s=", of_nodes ? "" : classifier ? "class" : "target", name);
        for (size_t i = 0; i < trees->count; i++) {
            if (lists[list][1] != NULL) {
                fputs(lists[list][1], stream);
            } else if (strstr(name, "treeids") != NULL) {
                fprintf(stream, of_nodes ? "%1$zu,%1$zu,%1$zu," : "%1$zu,%1$zu,", i);
            } else if (of_nodes) {
                fprintf(stream, "%.9g,0,0,", trees->thresholds[i]);
            } else {
                fprintf(stream, "%.9g,%.9g,", trees->weights[i][0], trees->weights[i][1]);
            }
        }
    }
    REQUIRE(fclose(stream) == 0);
    const char *path = test_write_onnx("stumps.onnx", text);
    free(text);
    return path;
}

/* Five float32 tenths sum to just over a half in real numbers, and to a half in float32. */
TEST(tree_runtimes, a_tied_vote_keeps_both_actions)
{
    static stumps trees = {.count = 10};
    for (size_t i = 0; i < trees.count; i++) {
        trees.thresholds[i] = (float)i;
        trees.weights[i][1] = 0.1F;
    }
    test_policy loaded = test_load(write_stumps(&trees, true));
    affine *form = test_form(&loaded);
    for (int votes = 0; votes <= 10; votes++) {
        const double x = votes - 0.5;
        double label = 0.0;
        test_bound_box(&loaded, (const double[]){x - 0.25, x + 0.25});
        policy_output(form, loaded.space, 0);
        policy_outputs_at(&label, loaded.space, &x);
        CHECK(form->range.lo == (votes > 5) && form->range.hi == (votes >= 5) &&
                  label == (votes > 5),
              "%d votes", votes);
    }
    test_unload(loaded);
}

/* Adds any two of the terms, until one is left. */
static float sum_in_some_order(float *terms, size_t count, test_random *random)
{
    while (count > 1) {
        const size_t taken = test_below(random, count--);
        const float term = terms[taken];
        terms[taken] = terms[count];
        terms[test_below(random, 2) * test_below(random, count)] += term;
    }
    return terms[0];
}

static void check_sums(test_policy *loaded, const stumps *trees, test_random *random)
{
    const double middle = trees->thresholds[test_below(random, trees->count)];
    const double radius = ldexp(1.0, -(int)test_below(random, 32));
    affine *form = test_form(loaded);
    test_bound_box(loaded, (const double[]){middle - radius, middle + radius});
    policy_output(form, loaded->space, 0);
    for (int sample = 0; sample < 10; sample++) {
        const double symbols[TEST_SYMBOLS] = {(double)test_below(random, 17) / 8 - 1};
        const double x = middle + radius * symbols[0];
        float terms[MAX_STUMPS] = {0};
        long double real = 0.0L;
        for (size_t i = 0; i < trees->count; i++) {
            terms[i] = trees->weights[i][(float)x > trees->thresholds[i]];
            real += trees->weights[i][x > trees->thresholds[i]];
        }
        const float sum = sum_in_some_order(terms, trees->count, random);
        CHECK(test_form_holds(form, symbols, real) && test_form_holds(form, symbols, sum),
              "%.9g at %.17g", sum, x);
    }
    /* Beyond every threshold only rounding is left. */
    double size = 0.0;
    for (size_t i = 0; i < trees->count; i++) {
        size += fabsf(trees->weights[i][1]);
    }
    test_bound_box(loaded, (const double[]){5, 6});
    policy_output(form, loaded->space, 0);
    const double allowed = trees->count > 1 ? 1.01 * (double)trees->count * FLT_EPSILON * size : 0;
    CU_ASSERT(form->range.hi - form->range.lo <= allowed);
}

TEST(tree_runtimes, sums_in_any_order_are_covered)
{
    static stumps trees;
    test_random random = {11};
    for (int round = 0; round < 100; round++) {
        trees.count = 1 + test_below(&random, round % 2 == 0 ? 3 : 40);
        for (size_t i = 0; i < trees.count; i++) {
            trees.thresholds[i] = (float)test_uniform(&random, 1, 4);
            for (size_t side = 0; side < 2; side++) {
                const double weight = test_uniform(&random, -1, 1);
                /* Whole numbers add exactly, up to 2^24. */
                trees.weights[i][side] =
                    (float)(round % 3 == 0 ? floor(ldexp(weight, 18 + round % 7))
                                           : ldexp(weight, (int)test_below(&random, 12)));
            }
        }
        test_policy loaded = test_load(write_stumps(&trees, false));
        for (int box = 0; box < 10; box++) {
            check_sums(&loaded, &trees, &random);
        }
        test_unload(loaded);
    }
}

TEST(tree_runtimes, a_sum_that_may_overflow_is_unbounded)
{
    static const stumps trees = {3, {0}, {{3e38F}, {3e38F}, {-3e38F}}};
    test_policy loaded = test_load(write_stumps(&trees, false));
    affine *form = test_form(&loaded);
    test_bound_box(&loaded, (const double[]){-2, -1});
    policy_output(form, loaded.space, 0);
    CU_ASSERT(form->range.hi == INFINITY);
    test_unload(loaded);
}

/* The second action fails at once, and the first leaf is reached. */
static const char *write_drawing_model(const char *graph, int actions)
{
    char text[1000];
    (void)snprintf(text, sizeof text, ONE_INPUT "%s", graph);
    test_write_onnx("tree.onnx", text);
    (void)snprintf(text, sizeof text,
                   "{\"initial\": {\"x\": [0, 0.5]}, \"next\": {\"x\": \"x + u\"}, \"horizon\": 1, "
                   "\"controller\": {\"network\": \"tree.onnx\", \"inputs\": [\"x\"], \"select\": "
                   "\"softmax\"}, \"fail\": \"x > 0.9\", \"actions\": [{\"name\": \"a\", \"set\": "
                   "{\"u\": 0}}, "
                   "{\"name\": \"b\", \"set\": {\"u\": 1}}%s]}",
                   actions > 2 ? ", {\"name\": \"c\", \"set\": {\"u\": 0}}" : "");
    return test_write("model.json", text);
}

TEST(tree_runtimes, softmax_draws_with_the_class_probabilities)
{
    static const struct {
        const char *graph;
        int actions;
        double chance;
    } cases[] = {
        {ONE_WEIGHT " class_weights=0.9,0.1", 2, 0.9},
        {ONE_WEIGHT " class_weights=0,0.1; output p", 2, 0},
        {THREE_LABELS " class_weights=0.7,0.3,1,0", 3, 0.3},
        {ONE_WEIGHT " class_weights=2.19722458,-1 post_transform=LOGISTIC", 2, 0.9},
        {ONE_WEIGHT " class_weights=0.9,0.1; y = Softmax p", 2, 0.68997448},
        {THREE_LABELS " class_weights=0,0.69314718,-1,0 base_values=0,0,0", 3, 0.5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *path = write_drawing_model(cases[i].graph, cases[i].actions);
        const double chance = cases[i].chance;
        const char *proved = RUN_SMALTO("verify", path, "--json", "--work", "0.01").out;
        const interval worst = {number(proved, "worst.lower"), number(proved, "worst.upper")};
        CHECK(worst.lo <= chance + 1e-7 && worst.hi >= chance - 1e-7 &&
                  worst.hi - worst.lo <= 1e-4 * chance,
              "case %zu gives [%g, %g]", i, worst.lo, worst.hi);
        const char *sampled = RUN_SMALTO("simulate", path, "--json", "--runs", "10000").out;
        CHECK(fabs(number(sampled, "failures") / 10000 - chance) < 0.02, "case %zu", i);
    }
}

/* The logistic function of -16.5 is 6.8e-8, and onnxruntime gives 2^-23. */
TEST(tree_runtimes, a_small_chance_covers_the_runtimes)
{
    const char *path =
        write_drawing_model(ONE_WEIGHT " class_weights=-16.5,1 post_transform=LOGISTIC", 2);
    const char *proved = RUN_SMALTO("verify", path, "--json", "--work", "0.01").out;
    CU_ASSERT(number(proved, "worst.lower") <= 6.8e-8);
    CU_ASSERT(number(proved, "worst.upper") >= 0x1p-23 && number(proved, "worst.upper") < 1e-6);
}

TEST(tree_runtimes, softmax_refuses_scores_that_only_rank)
{
    const test_outcome margins =
        RUN_SMALTO("verify", write_drawing_model(ONE_WEIGHT " class_weights=2,-1", 2));
    CU_ASSERT(margins.status == 2 && strstr(margins.err, "give no probabilities") != NULL);
    const test_outcome counts =
        RUN_SMALTO("verify", write_drawing_model(THREE_LABELS " class_weights=7,3,1,0", 3));
    CU_ASSERT(counts.status == 2 && strstr(counts.err, "give no probabilities") != NULL);
}

static smalto_status load_within(const char *path, size_t bytes, smalto_error *error)
{
    policy *network = NULL;
    const smalto_status status =
        policy_load(&network, path, &(policy_options){.most_bytes = bytes}, error);
    policy_free(network);
    return status;
}

TEST(tree_runtimes, loading_keeps_to_its_memory)
{
    static stumps trees = {.count = MAX_STUMPS};
    const char *path = write_stumps(&trees, false);
    struct stat about;
    REQUIRE(stat(path, &about) == 0);
    const size_t size = (size_t)about.st_size;
    smalto_error error = {0};
    CU_ASSERT(load_within(path, 2 * size, &error) == SMALTO_OK);
    /* Too little for the file, and then for the nodes. */
    const size_t budgets[] = {size / 2, size + 60 * trees.count};
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        CHECK(load_within(path, budgets[i], &error) == SMALTO_ERR_INPUT &&
                  strstr(error.message, "MiB of memory") != NULL &&
                  strstr(error.message, "--memory") != NULL,
              "%s", error.message);
    }
    /* A short file can ask for a large tensor. */
    path = test_write_onnx("wide.onnx", "input x 1,1; i64 s 2 60000 1; y = Expand x s");
    CU_ASSERT(load_within(path, 1 << 20, &error) == SMALTO_ERR_INPUT);
    CU_ASSERT(load_within(path, 64 << 20, &error) == SMALTO_OK);
}
