#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "policy/loading.h"
#include "policy/stump.h"
#include "support/test.h"

TEST(trees, outputs_on_intervals)
{
    static const struct {
        const char *graph;
        double lo, hi, least, most;
    } cases[] = {
        {"input x 0,1;" REGRESSOR("BRANCH_LEQ"), 0, 1, 10, 10},
        {"input x 0,1;" REGRESSOR("BRANCH_LEQ"), 1, 2, 10, 20},
        {"input x 0,1;" REGRESSOR("BRANCH_LT"), 0, 1, 10, 20},
        {"input x 0,1;" REGRESSOR("BRANCH_LT"), 1, INFINITY, 20, 20},
        {"input x 0,1;" REGRESSOR("BRANCH_GT"), 1, 1, 20, 20},
        {"input x 0,1;" REGRESSOR("BRANCH_GTE") " base_values=0.5", 1, 1, 10.5, 10.5},
        {"input x 0,1;" REGRESSOR("BRANCH_LEQ"), -INFINITY, INFINITY, 10, 20},
        {"input z 0,1; x = ml.Scaler z offset=5 scale=-1;" REGRESSOR("BRANCH_LEQ"), 0, 3.9, 20, 20},
        {"input x 0,1;" ONE_WEIGHT " class_weights=0.25,0.75", 0, 1, 3, 3},
        {"input x 0,1;" ONE_WEIGHT " class_weights=0.25,0.75; y = Cast label to=7", 2, 3, 7, 7},
        {"input x 0,1;" ONE_WEIGHT " class_weights=0.25,0.75; y = ml.ZipMap p", 0, 2, 0.25, 0.75},
        {"input x 0,1;" ONE_WEIGHT " class_weights=-1,0.25", 2, 2, 7, 7},
        {"input x 0,1;" ONE_WEIGHT
         " class_weights=-1,2 base_values=1 post_transform=LOGISTIC; output p",
         0, 0, 0.5, 0.5},
        {"input x 0,1;" CLASSIFIER " classlabels_strings=a,b,c class_treeids=0,0 class_nodeids=1,2 "
         "class_ids=2,1 class_weights=1,1",
         0, 2, 1, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_policy loaded = test_load_real(cases[i].graph);
        affine *form = test_form(&loaded);
        test_bound_box(&loaded, (const double[]){cases[i].lo, cases[i].hi});
        policy_output(form, loaded.space, 0);
        CHECK(interval_covers(form->range, (interval){cases[i].least, cases[i].most}) &&
                  form->range.hi - form->range.lo < cases[i].most - cases[i].least + 1e-14,
              "case %zu gives [%g, %g]", i, form->range.lo, form->range.hi);
        double values[2];
        policy_outputs_at(values, loaded.space, &cases[i].hi);
        CHECK(values[0] == cases[i].least || values[0] == cases[i].most, "case %zu gives %g", i,
              values[0]);
        test_unload(loaded);
    }
}

TEST(trees, terms_point_along_the_split)
{
    test_policy loaded = test_load_onnx("input x 0,2;" ONE_WEIGHT " class_weights=0,1");
    affine *form = test_form(&loaded);
    test_bound_box(&loaded, (const double[]){0.5, 2, -9, 9});
    policy_difference(form, loaded.space, 1, 0);
    CU_ASSERT(form->range.lo == -1.0 && form->range.hi == 1.0 && form->error < 1 + 1e-6);
    CU_ASSERT(form->count > 0 && form->term[0] > 0.5 && form->term[1] == 0.0);
    CU_ASSERT_EQUAL(policy_favourite(loaded.space), 1);
    test_unload(loaded);
}

enum {
    FEATURES = 2,
    GRID = 6, /* Thresholds and the ends of boxes are whole numbers below this. */
    NODES = 15,
    BRANCHES = NODES / 2,
    MAX_TREES = 4
};

/* Full binary trees: node i has the children 2i + 1 and 2i + 2. */
typedef struct {
    size_t count;
    size_t feature[MAX_TREES * NODES], value[MAX_TREES * NODES], strict[MAX_TREES * NODES];
} plain_forest;

static double evaluate(const plain_forest *trees, const double *x)
{
    size_t sum = 0;
    for (size_t root = 0; root < trees->count * NODES; root += NODES) {
        size_t node = 0;
        while (node < BRANCHES) {
            const double gap = x[trees->feature[root + node]] - (double)trees->value[root + node];
            node = 2 * node + (gap < 0 || (gap == 0 && !trees->strict[root + node]) ? 1 : 2);
        }
        sum += trees->value[root + node];
    }
    return (double)sum / (double)trees->count;
}

static test_policy load(const plain_forest *trees)
{
    static const char *const lists[] = {"nodes_treeids",  "nodes_nodeids",     "nodes_featureids",
                                        "nodes_values",   "nodes_truenodeids", "nodes_falsenodeids",
                                        "target_treeids", "target_nodeids",    "target_ids",
                                        "target_weights"};
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fputs("input x 1,2; y = ml.TreeEnsembleRegressor x aggregate_function=AVERAGE nodes_modes=",
          stream);
    for (size_t i = 0; i < trees->count * NODES; i++) {
        fputs(i % NODES >= BRANCHES ? "LEAF,"
              : trees->strict[i]    ? "BRANCH_LT,"
                                    : "BRANCH_LEQ,",
              stream);
    }
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        fprintf(stream, " %s=", lists[list]);
        for (size_t i = 0; i < trees->count * NODES; i++) {
            const size_t node = i % NODES;
            const size_t items[] = {i / NODES,       node,         trees->feature[i],
                                    trees->value[i], 2 * node + 1, 2 * node + 2,
                                    i / NODES,       node,         0,
                                    trees->value[i]};
            if (lists[list][0] == 'n' || node >= BRANCHES) {
                fprintf(stream, "%zu,", items[list]);
            }
        }
    }
    REQUIRE(fclose(stream) == 0);
    const test_policy loaded = test_load_real(text);
    free(text);
    return loaded;
}

/* Steps of a half visit every piece on which the forest is constant. */
static void check_box(test_policy *loaded, const plain_forest *trees, const size_t lo[2],
                      const size_t width[2])
{
    affine *form = test_form(loaded);
    test_bound_box(loaded, (const double[]){(double)lo[0], (double)(lo[0] + width[0]),
                                            (double)lo[1], (double)(lo[1] + width[1])});
    policy_output(form, loaded->space, 0);
    interval seen = {INFINITY, -INFINITY};
    for (size_t a = 0; a <= 2 * width[0]; a++) {
        for (size_t b = 0; b <= 2 * width[1]; b++) {
            const double x[] = {(double)lo[0] + 0.5 * (double)a, (double)lo[1] + 0.5 * (double)b};
            const double symbols[TEST_SYMBOLS] = {a > 0 ? (double)a / (double)width[0] - 1 : -1,
                                                  b > 0 ? (double)b / (double)width[1] - 1 : -1};
            const double value = evaluate(trees, x);
            double computed = 0.0;
            policy_outputs_at(&computed, loaded->space, x);
            CHECK(computed == value && test_form_holds(form, symbols, value), "%g at (%g, %g)",
                  value, x[0], x[1]);
            seen = interval_hull(seen, interval_point(value));
        }
    }
    CHECK(form->range.lo > seen.lo - 1e-14 && form->range.hi < seen.hi + 1e-14,
          "[%g, %g] for [%g, %g]", form->range.lo, form->range.hi, seen.lo, seen.hi);
}

TEST(trees, random_ensembles_are_bounded_exactly)
{
    test_random random = {5};
    for (int round = 0; round < 100; round++) {
        plain_forest trees = {.count = 1 + test_below(&random, MAX_TREES)};
        for (size_t i = 0; i < trees.count * NODES; i++) {
            trees.feature[i] = test_below(&random, FEATURES);
            trees.value[i] = test_below(&random, GRID);
            trees.strict[i] = test_below(&random, 2);
        }
        test_policy loaded = load(&trees);
        for (int box = 0; box < 10; box++) {
            size_t lo[FEATURES];
            size_t width[FEATURES];
            for (size_t i = 0; i < FEATURES; i++) {
                lo[i] = test_below(&random, GRID);
                width[i] = ((size_t)1 << test_below(&random, 4)) / 2;
            }
            check_box(&loaded, &trees, lo, width);
        }
        test_unload(loaded);
    }
}

/* The first of two attributes with one name counts, so each case overrides the stump's. */
#define BROKEN(change)                                                                             \
    "input x 1,1; y = ml.TreeEnsembleRegressor x " change STUMP("BRANCH_LEQ") TARGETS

TEST(trees, malformed_ones_are_refused)
{
    static const char *const cases[][2] = {
        {BROKEN("nodes_nodeids=0,1"), "a list is missing or has the wrong length"},
        {BROKEN("nodes_nodeids=0,1,1"), "two nodes have the same number"},
        {BROKEN("nodes_truenodeids=9,0,0"), "does not exist"},
        {BROKEN("nodes_truenodeids=2,0,0"), "a node has two parents"},
        {BROKEN("nodes_truenodeids=0,0,0"), "or a root has one"},
        {BROKEN("nodes_modes=LEAF,LEAF,LEAF"), "do not hang from their tree's first node"},
        {BROKEN("nodes_treeids=0,1,0"), "the nodes of a tree are not listed together"},
        {BROKEN("nodes_nodeids=0,1,-2"), "negative or too large"},
        {BROKEN("nodes_featureids=0,0,0,0"), "a list is missing or has the wrong length"},
        {BROKEN("target_nodeids=1,1"), "a leaf has two weights for one output"},
        {BROKEN("target_treeids=0 target_nodeids=1 target_ids=0 target_weights=1"),
         "a leaf lacks a weight"},
        {BROKEN("target_weights=inf,0"), "a weight is not finite"},
        {"f64 w 2 1 2;" BROKEN("target_weights_as_tensor=@w"), "both as floats and as a tensor"},
        {BROKEN("n_targets=2 base_values=1,1"), "a target with a base value may get no weight"},
        {BROKEN("n_targets=2 base_values=1"), "1 base_values for 2 scores"},
        {BROKEN("nodes_featureids=1,0,0"), "tests a feature that the input lacks"},
        {BROKEN("nodes_modes=BRANCH_MEMBER,LEAF,LEAF"), "has the test BRANCH_MEMBER"},
        {BROKEN("nodes_values=nan,0,0"), "a threshold is not a number"},
        {BROKEN("target_nodeids=0,1"), "a weight belongs to no leaf or no output"},
        {BROKEN("base_values=1,2"), "more base values than outputs"},
        {BROKEN("n_targets=100000000"), "from 1 to 65536 outputs"},
        {BROKEN("aggregate_function=MAX"), "combines its trees by MAX"},
        {BROKEN("post_transform=PROBIT"), "post_transform PROBIT is not supported"},
        {BROKEN("post_transform=SOFTMAX"), "post_transform SOFTMAX is not supported"},
        {BROKEN("") "; z = Relu y", "only at the end of a network"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_refused(test_write_onnx("bad.onnx", cases[i][0]), cases[i][1]);
    }
}

/* The trees cancel in pairs, but they are too many to search through. */
TEST(trees, a_large_ensemble_stays_sound)
{
    static const char *const lists[] = {"nodes_treeids", "nodes_nodeids",     "nodes_featureids",
                                        "nodes_values",  "nodes_truenodeids", "nodes_falsenodeids",
                                        "nodes_modes",   "target_treeids",    "target_nodeids",
                                        "target_ids",    "target_weights"};
    static const char *const items[] = {
        NULL, "0,1,2,", "0,0,0,", "0,0,0,", "1,0,0,", "2,0,0,", "BRANCH_LEQ,LEAF,LEAF,",
        NULL, "1,2,",   "0,0,",   NULL};
    const int count = 5000;
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fputs("input x 1,1; y = ml.TreeEnsembleRegressor x", stream);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        fprintf(stream, " %s=", lists[list]);
        for (int i = 0; i < count; i++) {
            if (items[list] != NULL) {
                fputs(items[list], stream);
            } else if (list + 1 == COUNT_OF(lists)) {
                fputs(i % 2 == 0 ? "1,-1," : "-1,1,", stream);
            } else {
                fprintf(stream, list == 0 ? "%1$d,%1$d,%1$d," : "%1$d,%1$d,", i);
            }
        }
    }
    REQUIRE(fclose(stream) == 0);
    test_policy loaded = test_load_onnx(text);
    free(text);
    affine *form = test_form(&loaded);
    test_bound_box(&loaded, (const double[]){-1, 1});
    policy_output(form, loaded.space, 0);
    CU_ASSERT(test_form_holds(form, (const double[]){1}, 0) && form->range.hi < count);
    test_unload(loaded);
}
