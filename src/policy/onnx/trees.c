/* TreeEnsembleClassifier and TreeEnsembleRegressor. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/onnx/operators.h"

typedef struct {
    int64_t tree, node;
    uint32_t index;
} node_key;

typedef struct {
    const onnx_call *call;
    forest *trees;
    size_t count;   /* Of nodes. */
    node_key *keys; /* Sorted. */
    bool *has_parent;
    /* What the leaves hold: one entry for each leaf and score. */
    const int64_t *entry_trees, *entry_nodes, *entry_scores;
    tensor entry_weights;
    size_t base_count;
} tree_reader;

static smalto_status malformed(const tree_reader *reader, const char *what)
{
    return FAIL_INPUT(reader->call->error, "its trees are malformed: %s. Export the model again",
                      what);
}

/* The attribute PREFIX_NAME, which must list `count` integers. */
static smalto_status read_integers(const int64_t **items, const tree_reader *reader,
                                   const char *prefix, const char *name, size_t count)
{
    char full[32];
    (void)snprintf(full, sizeof full, "%s_%s", prefix, name);
    const onnx_attribute *list = call_attribute(reader->call, full);
    if (list == NULL || list->n_ints != count || count == 0) {
        return malformed(reader, "a list is missing or has the wrong length");
    }
    *items = list->ints;
    return SMALTO_OK;
}

/* The finite numbers of the attribute PREFIX_NAME, or of its double-precision twin; maybe none. */
static smalto_status read_reals(tensor *values, const tree_reader *reader, const char *prefix,
                                const char *name)
{
    const onnx_call *call = reader->call;
    char full[32];
    (void)snprintf(full, sizeof full, "%s_%s", prefix, name);
    const onnx_attribute *list = call_attribute(call, full);
    (void)snprintf(full, sizeof full, "%s_%s_as_tensor", prefix, name);
    const onnx_attribute *twin = call_attribute(call, full);
    if (twin != NULL && twin->t != NULL) {
        TRY(onnx_read_tensor(values, call->in, twin->t));
    } else {
        TRY(tensor_new(values, call->in, &(tensor_shape){1, {list != NULL ? list->n_floats : 0}}));
        for (size_t i = 0; list != NULL && i < values->count; i++) {
            values->values[i].constant = interval_point(list->floats[i]);
        }
    }
    for (size_t i = 0; i < values->count; i++) {
        const interval value = values->values[i].constant;
        if (!isfinite(value.lo) || !interval_is_point(value)) {
            return builder_not_finite(&call->in->builder);
        }
    }
    return SMALTO_OK;
}

static int by_key(const void *a, const void *b)
{
    const node_key *first = a;
    const node_key *second = b;
    if (first->tree != second->tree) {
        return first->tree < second->tree ? -1 : 1;
    }
    return (first->node > second->node) - (first->node < second->node);
}

static smalto_status find_node(uint32_t *index, const tree_reader *reader, int64_t tree,
                               int64_t node)
{
    const node_key *key =
        bsearch(&(node_key){tree, node, 0}, reader->keys, reader->count, sizeof *key, by_key);
    if (key == NULL) {
        return malformed(reader, "a node that is referred to does not exist");
    }
    *index = key->index;
    return SMALTO_OK;
}

static smalto_status index_nodes(tree_reader *reader, const int64_t *tree_ids)
{
    const int64_t *node_ids = NULL;
    TRY(read_integers(&node_ids, reader, "nodes", "nodeids", reader->count));
    arena *pool = &reader->call->in->builder.pool;
    reader->keys = arena_array(pool, reader->count, sizeof *reader->keys);
    reader->has_parent = arena_array(pool, reader->count, sizeof *reader->has_parent);
    reader->trees->nodes = calloc(reader->count, sizeof(forest_node));
    reader->trees->roots = calloc(reader->count, sizeof(uint32_t));
    if (reader->keys == NULL || reader->has_parent == NULL || reader->trees->nodes == NULL ||
        reader->trees->roots == NULL) {
        return FAIL_MEMORY(reader->call->error);
    }
    for (size_t i = 0; i < reader->count; i++) {
        reader->keys[i] = (node_key){tree_ids[i], node_ids[i], (uint32_t)i};
    }
    qsort(reader->keys, reader->count, sizeof *reader->keys, by_key);
    for (size_t i = 1; i < reader->count; i++) {
        if (by_key(&reader->keys[i - 1], &reader->keys[i]) == 0) {
            return malformed(reader, "two nodes have the same number");
        }
    }
    return SMALTO_OK;
}

static smalto_status adopt(uint32_t *child, tree_reader *reader, int64_t tree, int64_t node)
{
    TRY(find_node(child, reader, tree, node));
    if (reader->has_parent[*child]) {
        return malformed(reader, "a node has two parents");
    }
    reader->has_parent[*child] = true;
    return SMALTO_OK;
}

/* `children` are those for a test that holds and for one that does not. */
static smalto_status read_branch(forest_node *node, tree_reader *reader, const char *mode,
                                 int64_t tree, const int64_t children[2])
{
    const bool flipped = strcmp(mode, "BRANCH_GT") == 0 || strcmp(mode, "BRANCH_GTE") == 0;
    node->strict = strcmp(mode, "BRANCH_LT") == 0 || strcmp(mode, "BRANCH_GTE") == 0;
    if (!flipped && !node->strict && strcmp(mode, "BRANCH_LEQ") != 0) {
        return FAIL_INPUT(reader->call->error,
                          "a node has the test %.30s, and Smalto supports only <, <=, > and >=. "
                          "Train on numeric features",
                          mode);
    }
    TRY(adopt(&node->below, reader, tree, children[flipped]));
    return adopt(&node->above, reader, tree, children[!flipped]);
}

static smalto_status read_nodes(tree_reader *reader)
{
    const onnx_attribute *modes = call_attribute(reader->call, "nodes_modes");
    tensor thresholds;
    TRY(read_reals(&thresholds, reader, "nodes", "values"));
    reader->count = thresholds.count;
    if (modes == NULL || modes->n_strings != reader->count) {
        return malformed(reader, "a list is missing or has the wrong length");
    }
    const int64_t *tree_ids = NULL;
    const int64_t *features = NULL;
    const int64_t *if_true = NULL;
    const int64_t *if_false = NULL;
    TRY(read_integers(&tree_ids, reader, "nodes", "treeids", reader->count));
    TRY(read_integers(&features, reader, "nodes", "featureids", reader->count));
    TRY(read_integers(&if_true, reader, "nodes", "truenodeids", reader->count));
    TRY(read_integers(&if_false, reader, "nodes", "falsenodeids", reader->count));
    TRY(index_nodes(reader, tree_ids));
    forest *trees = reader->trees;
    for (size_t i = 0; i < reader->count; i++) {
        forest_node *node = &trees->nodes[i];
        if (strcmp(modes->strings[i], "LEAF") == 0) {
            *node = (forest_node){.is_leaf = true, .feature = (uint32_t)trees->leaf_count++};
            continue;
        }
        if ((uint64_t)features[i] >= trees->feature_count) {
            return malformed(reader, "a node tests a feature that the input lacks");
        }
        node->feature = (uint32_t)features[i];
        node->threshold = thresholds.values[i].constant.lo;
        TRY(read_branch(node, reader, modes->strings[i], tree_ids[i],
                        (const int64_t[]){if_true[i], if_false[i]}));
    }
    return SMALTO_OK;
}

/* Counts the nodes from `index` down, as far as the limit on depth, and records the depth. */
static size_t measure(forest *trees, uint32_t index, size_t depth)
{
    const forest_node *node = &trees->nodes[index];
    trees->depth = depth > trees->depth ? depth : trees->depth;
    if (node->is_leaf || depth > FOREST_MAX_DEPTH) {
        return 1;
    }
    return 1 + measure(trees, node->below, depth + 1) + measure(trees, node->above, depth + 1);
}

static smalto_status find_roots(const tree_reader *reader)
{
    forest *trees = reader->trees;
    size_t reached = 0;
    size_t tree_ids = 0;
    for (size_t i = 0; i < reader->count; i++) {
        const uint32_t index = reader->keys[i].index;
        tree_ids += i == 0 || reader->keys[i].tree != reader->keys[i - 1].tree;
        if (!reader->has_parent[index]) {
            trees->roots[trees->tree_count++] = index;
            reached += measure(trees, index, 0);
        }
    }
    if (trees->depth > FOREST_MAX_DEPTH) {
        return FAIL_INPUT(reader->call->error,
                          "a tree is more than %d levels deep. Train it with a max_depth",
                          FOREST_MAX_DEPTH);
    }
    if (reached != reader->count || tree_ids != trees->tree_count) {
        return malformed(reader, "some nodes do not hang from their tree's root");
    }
    return SMALTO_OK;
}

static smalto_status read_entries(tree_reader *reader, const char *prefix)
{
    TRY(read_reals(&reader->entry_weights, reader, prefix, "weights"));
    const size_t count = reader->entry_weights.count;
    TRY(read_integers(&reader->entry_trees, reader, prefix, "treeids", count));
    TRY(read_integers(&reader->entry_nodes, reader, prefix, "nodeids", count));
    return read_integers(&reader->entry_scores, reader, prefix, "ids", count);
}

static smalto_status fill_leaves(tree_reader *reader)
{
    forest *trees = reader->trees;
    if (trees->score_count == 0 || trees->score_count > FOREST_MAX_VALUES / trees->leaf_count) {
        return FAIL_INPUT(reader->call->error,
                          "its leaves times its outputs must be from 1 to %d. Train fewer or "
                          "smaller trees",
                          FOREST_MAX_VALUES);
    }
    trees->values = calloc(trees->leaf_count * trees->score_count, sizeof *trees->values);
    trees->base = calloc(trees->score_count, sizeof *trees->base);
    if (trees->values == NULL || trees->base == NULL) {
        return FAIL_MEMORY(reader->call->error);
    }
    for (size_t i = 0; i < reader->entry_weights.count; i++) {
        uint32_t index = 0;
        TRY(find_node(&index, reader, reader->entry_trees[i], reader->entry_nodes[i]));
        const size_t score = (size_t)reader->entry_scores[i];
        if (!trees->nodes[index].is_leaf || score >= trees->score_count) {
            return malformed(reader, "a weight belongs to no leaf or no output");
        }
        interval *value = &trees->values[trees->nodes[index].feature * trees->score_count + score];
        *value = interval_add(*value, reader->entry_weights.values[i].constant);
    }
    tensor base;
    TRY(read_reals(&base, reader, "base", "values"));
    if (base.count > trees->score_count) {
        return malformed(reader, "there are more base values than outputs");
    }
    for (size_t i = 0; i < base.count; i++) {
        trees->base[i] = base.values[i].constant;
    }
    reader->base_count = base.count;
    return SMALTO_OK;
}

/* Reads all that classifiers and regressors share. */
static smalto_status read_forest(tree_reader *reader, const onnx_call *call, const char *prefix,
                                 size_t score_count)
{
    const tensor *x = call->operands[0];
    network_builder *builder = &call->in->builder;
    *reader = (tree_reader){.call = call, .trees = &call->in->network->trees};
    if (reader->trees->tree_count > 0) {
        return FAIL_INPUT(call->error, "the graph has a second ensemble of trees. Export one");
    }
    if (x->count == 0 || (x->shape.rank > 0 && x->shape.dims[x->shape.rank - 1] != x->count)) {
        return call_misfit(call);
    }
    *reader->trees =
        (forest){.feature_count = x->count, .score_count = score_count, .divisor = 1.0};
    TRY(read_nodes(reader));
    TRY(find_roots(reader));
    TRY(read_entries(reader, prefix));
    TRY(fill_leaves(reader));
    if (builder->graph->layer_count > 0 || !linear_are_neurons(x->values, x->count, 0)) {
        TRY(builder_outputs(builder, x->values, x->count));
    }
    call->in->feature_layers = builder->graph->layer_count;
    return SMALTO_OK;
}

/* The scores, under the node's final transform. */
static smalto_status end_with_scores(tensor *out, const onnx_call *call, bool logistic_is_softmax)
{
    const size_t count = call->in->network->trees.score_count;
    const char *transform = call_text(call, "post_transform", "NONE");
    TRY(tensor_new(out, call->in, &(tensor_shape){2, {1, count}}));
    out->ending.score_count = count;
    if (strcmp(transform, logistic_is_softmax ? "LOGISTIC" : "SOFTMAX") == 0) {
        out->ending.head = POLICY_HEAD_SOFTMAX;
    } else if (strcmp(transform, "NONE") != 0) {
        out->ending.refusal = "a transform of the trees' scores that is not supported";
    }
    return SMALTO_OK;
}

/* With two classes a file may store one number s for each leaf, which favours the second class. If
 * no leaf is negative it is a probability, and the scores are 1 - s and s. Otherwise it is a
 * margin, and they are -s and s, or 0 and s where the logistic function makes probabilities of it.
 */
static bool spread_single_class(const tree_reader *reader)
{
    forest *trees = reader->trees;
    bool single = trees->score_count == 2;
    bool margin = false;
    for (size_t i = 0; i < reader->entry_weights.count; i++) {
        single = single && reader->entry_scores[i] == reader->entry_scores[0];
        margin = margin || reader->entry_weights.values[i].constant.lo < 0.0;
    }
    if (!single) {
        return false;
    }
    const bool logistic = strcmp(call_text(reader->call, "post_transform", ""), "LOGISTIC") == 0;
    trees->base[1] = trees->base[reader->base_count == 2];
    for (size_t leaf = 0; leaf < trees->leaf_count; leaf++) {
        interval *values = &trees->values[2 * leaf];
        values[1] = values[reader->entry_scores[0]];
        values[0] = margin && logistic ? interval_point(0.0) : interval_neg(values[1]);
    }
    trees->base[0] = margin && logistic ? interval_point(0.0)
                                        : interval_sub(interval_point(!margin), trees->base[1]);
    return margin && logistic;
}

static smalto_status keep_labels(const onnx_call *call, const onnx_attribute *list, bool text)
{
    forest *trees = &call->in->network->trees;
    size_t size = trees->score_count * sizeof(char *);
    for (size_t i = 0; i < trees->score_count; i++) {
        size += text ? strlen(list->strings[i]) + 1 : 24;
    }
    trees->labels = (char **)malloc(size);
    if (trees->labels == NULL) {
        return FAIL_MEMORY(call->error);
    }
    char *next = (char *)(trees->labels + trees->score_count);
    for (size_t i = 0; i < trees->score_count; i++) {
        trees->labels[i] = next;
        next += 1 + (text ? sprintf(next, "%s", list->strings[i])
                          : sprintf(next, "%lld", (long long)list->ints[i]));
    }
    trees->text_labels = text;
    return SMALTO_OK;
}

smalto_status onnx_tree_classifier(const onnx_call *call)
{
    const onnx_attribute *numbers = call_attribute(call, "classlabels_int64s");
    const onnx_attribute *names = call_attribute(call, "classlabels_strings");
    const size_t labelled = numbers != NULL ? numbers->n_ints : 0;
    const size_t classes = labelled == 0 && names != NULL ? names->n_strings : labelled;
    tree_reader reader;
    TRY(read_forest(&reader, call, "class", classes));
    TRY(end_with_scores(&call->results[1], call, spread_single_class(&reader)));

    TRY(keep_labels(call, labelled > 0 ? numbers : names, labelled == 0));
    linear *labels = NULL;
    TRY(builder_values(&labels, &call->in->builder, labelled));
    for (size_t i = 0; i < labelled; i++) {
        labels[i].constant = interval_point((double)numbers->ints[i]);
    }
    TRY(tensor_new(call->results, call->in, &(tensor_shape){1, {1}}));
    call->results->integer = true;
    call->results->ending = (tensor_ending){
        .score_count = classes, .head = POLICY_HEAD_ARGMAX, .labels = labelled > 0 ? labels : NULL};
    return SMALTO_OK;
}

smalto_status onnx_tree_regressor(const onnx_call *call)
{
    const char *aggregate = call_text(call, "aggregate_function", "SUM");
    const bool average = strcmp(aggregate, "AVERAGE") == 0;
    if (!average && strcmp(aggregate, "SUM") != 0) {
        return FAIL_INPUT(call->error,
                          "it combines its trees by %.30s. Use an ensemble that sums or averages",
                          aggregate);
    }
    tree_reader reader;
    TRY(read_forest(&reader, call, "target", (size_t)call_integer(call, "n_targets", 1)));
    reader.trees->divisor = average ? (double)reader.trees->tree_count : 1.0;
    return end_with_scores(call->results, call, false);
}
