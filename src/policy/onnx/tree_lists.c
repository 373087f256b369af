#include "policy/onnx/tree_lists.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "policy/onnx/wire.h"

/* The file's number for a tree or a node, and its index in the forest. */
typedef struct {
    uint32_t id, index;
} numbered;

/* An attribute that is a list of floats, or a tensor under its name with "_as_tensor". */
typedef struct {
    tensor stored;
    wire_list listed;
    size_t count, taken;
} real_list;

typedef struct {
    const onnx_call *call;
    const char *prefix;
    forest *trees;
    tree_summary *summary;
    size_t node_count;
    real_list thresholds, weights;
    numbered *tree_keys; /* Sorted. */
    numbered *node_keys; /* Sorted within each tree. */
    bool *seen;          /* For each node. */
} tree_reader;

static smalto_status wrong_length(const tree_reader *reader)
{
    return trees_malformed(reader->call, "a list is missing or has the wrong length");
}

static const onnx_attribute *find_list(const tree_reader *reader, const char *prefix,
                                       const char *name, const char *suffix)
{
    char full[32];
    (void)snprintf(full, sizeof full, "%s_%s%s", prefix, name, suffix);
    return call_attribute(reader->call, full);
}

static wire_list open_list(const tree_reader *reader, const char *prefix, const char *name,
                           wire_elements elements)
{
    const onnx_attribute *list = find_list(reader, prefix, name, "");
    return list != NULL ? wire_open(reader->call->in->content, list->i, elements) : (wire_list){0};
}

/* Reading a tensor may move the file's content, so this comes before any list is opened. */
static smalto_status read_twin(tensor *out, const tree_reader *reader, const char *prefix,
                               const char *name)
{
    const onnx_attribute *twin = find_list(reader, prefix, name, "_as_tensor");
    *out = (tensor){0};
    return twin != NULL && twin->t != NULL ? onnx_read_tensor(out, reader->call->in, twin->t)
                                           : SMALTO_OK;
}

static smalto_status given_twice(const tree_reader *reader)
{
    return trees_malformed(reader->call, "a list is given both as floats and as a tensor");
}

static smalto_status open_reals(real_list *list, const tree_reader *reader, const char *prefix,
                                const char *name)
{
    list->listed = open_list(reader, prefix, name, WIRE_FLOATS);
    const size_t listed = wire_count(list->listed);
    list->count = listed + list->stored.count;
    if (listed > 0 && list->stored.count > 0) {
        return given_twice(reader);
    }
    return list->count > 0 ? SMALTO_OK : wrong_length(reader);
}

/* NaN for an integer that is no double. */
static double stored_real(const tensor *stored, size_t index)
{
    const interval value = stored->values[index].constant;
    return interval_is_point(value) ? value.lo : NAN;
}

static double next_real(real_list *list)
{
    double value = NAN;
    return wire_float(&value, &list->listed) ? value : stored_real(&list->stored, list->taken++);
}

/* The next element of each list. */
static bool next_integers(int64_t *values, wire_list *lists, size_t count)
{
    bool found = true;
    for (size_t i = 0; i < count; i++) {
        found = wire_integer(&values[i], &lists[i]) && found;
    }
    return found;
}

static smalto_status check_ended(const tree_reader *reader, const wire_list *lists, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (wire_count(lists[i]) > 0) {
            return wrong_length(reader);
        }
    }
    return SMALTO_OK;
}

static int by_id(const void *a, const void *b)
{
    const uint32_t first = ((const numbered *)a)->id;
    const uint32_t second = ((const numbered *)b)->id;
    return (first > second) - (first < second);
}

/* False if a number occurs twice. */
static bool sort_keys(numbered *keys, size_t count)
{
    bool rising = true;
    for (size_t i = 1; rising && i < count; i++) {
        rising = keys[i - 1].id < keys[i].id;
    }
    if (rising) {
        return true;
    }
    qsort(keys, count, sizeof *keys, by_id);
    for (size_t i = 1; i < count; i++) {
        if (keys[i - 1].id == keys[i].id) {
            return false;
        }
    }
    return true;
}

static bool is_id(int64_t number)
{
    return number >= 0 && number <= INT32_MAX;
}

static smalto_status find_key(uint32_t *index, const tree_reader *reader, const numbered *keys,
                              size_t count, int64_t id)
{
    const numbered *key = NULL;
    if (is_id(id)) {
        key = (size_t)id < count && keys[id].id == id
                  ? &keys[id]
                  : bsearch(&(numbered){(uint32_t)id, 0}, keys, count, sizeof *keys, by_id);
    }
    if (key == NULL) {
        return trees_malformed(reader->call, "a node that is referred to does not exist");
    }
    *index = key->index;
    return SMALTO_OK;
}

static size_t tree_size(const tree_reader *reader, const forest_tree *tree)
{
    const bool last = tree + 1 == reader->trees->list + reader->trees->tree_count;
    return (last ? reader->node_count : tree[1].root) - tree->root;
}

static smalto_status find_node(uint32_t *index, const tree_reader *reader, const forest_tree *tree,
                               int64_t id)
{
    return find_key(index, reader, reader->node_keys + tree->root, tree_size(reader, tree), id);
}

static smalto_status find_tree(forest_tree **tree, const tree_reader *reader, int64_t id)
{
    uint32_t index = 0;
    TRY(find_key(&index, reader, reader->tree_keys, reader->trees->tree_count, id));
    *tree = &reader->trees->list[index];
    return SMALTO_OK;
}

/* Runtimes start a tree wherever the trees' number changes. */
static size_t count_trees(wire_list ids)
{
    size_t count = 0;
    for (int64_t id = 0, before = 0; wire_integer(&id, &ids); before = id) {
        count += count == 0 || id != before;
    }
    return count;
}

static smalto_status allocate_nodes(tree_reader *reader)
{
    forest *trees = reader->trees;
    policy_budget *budget = reader->call->in->builder.budget;
    const size_t nodes = reader->node_count = reader->thresholds.count;
    const size_t count = count_trees(open_list(reader, "nodes", "treeids", WIRE_INTEGERS));
    if (count == 0 || count > nodes) {
        return wrong_length(reader);
    }
    trees->bytes = nodes * sizeof(forest_node) + count * sizeof(forest_tree) +
                   trees->column_count * sizeof(double);
    const size_t bytes = trees->bytes + (nodes + count) * sizeof(numbered) + nodes * sizeof(bool);
    budget->expected = budget->taken + bytes + reader->weights.count * sizeof(double);
    TRY(budget_take(budget, bytes, reader->call->error));
    trees->tree_count = count;
    trees->list = calloc(count, sizeof *trees->list);
    trees->nodes = calloc(nodes, sizeof *trees->nodes);
    trees->base = calloc(trees->column_count, sizeof *trees->base);
    reader->tree_keys = calloc(count, sizeof *reader->tree_keys);
    reader->node_keys = calloc(nodes, sizeof *reader->node_keys);
    reader->seen = calloc(nodes, sizeof *reader->seen);
    const bool complete = trees->list != NULL && trees->nodes != NULL && trees->base != NULL &&
                          reader->tree_keys != NULL && reader->node_keys != NULL &&
                          reader->seen != NULL;
    return complete ? SMALTO_OK : FAIL_MEMORY(reader->call->error);
}

static smalto_status number_nodes(tree_reader *reader)
{
    forest *trees = reader->trees;
    wire_list lists[] = {open_list(reader, "nodes", "treeids", WIRE_INTEGERS),
                         open_list(reader, "nodes", "nodeids", WIRE_INTEGERS)};
    for (uint32_t i = 0, count = 0; i < reader->node_count; i++) {
        int64_t ids[COUNT_OF(lists)];
        if (!next_integers(ids, lists, COUNT_OF(lists))) {
            return wrong_length(reader);
        }
        if (!is_id(ids[0]) || !is_id(ids[1])) {
            return trees_malformed(reader->call, "a node's number is negative or too large");
        }
        if (count == 0 || ids[0] != reader->tree_keys[count - 1].id) {
            trees->list[count].root = i;
            reader->tree_keys[count] = (numbered){(uint32_t)ids[0], count};
            count++;
        }
        reader->node_keys[i] = (numbered){(uint32_t)ids[1], i};
    }
    TRY(check_ended(reader, lists, COUNT_OF(lists)));
    if (!sort_keys(reader->tree_keys, trees->tree_count)) {
        return trees_malformed(reader->call, "the nodes of a tree are not listed together");
    }
    for (const forest_tree *tree = trees->list; tree < trees->list + trees->tree_count; tree++) {
        if (!sort_keys(reader->node_keys + tree->root, tree_size(reader, tree))) {
            return trees_malformed(reader->call, "two nodes have the same number");
        }
    }
    return SMALTO_OK;
}

/* *negated says that the mode is the opposite of the node's test. */
static smalto_status read_mode(forest_node *node, bool *negated, const tree_reader *reader,
                               wire_span text)
{
    static const struct {
        const char *name;
        forest_test test;
        bool negated;
    } modes[] = {{"LEAF", FOREST_LEAF, false},      {"BRANCH_LEQ", FOREST_AT_MOST, false},
                 {"BRANCH_LT", FOREST_LESS, false}, {"BRANCH_GT", FOREST_AT_MOST, true},
                 {"BRANCH_GTE", FOREST_LESS, true}, {"BRANCH_EQ", FOREST_EQUAL, false},
                 {"BRANCH_NEQ", FOREST_EQUAL, true}};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (wire_equals(text, modes[i].name)) {
            node->test = modes[i].test;
            *negated = modes[i].negated;
            return SMALTO_OK;
        }
    }
    return FAIL_INPUT(reader->call->error,
                      "a node has the test %.*s, which this operator does not have. Export the "
                      "model again",
                      text.end - text.at < 30 ? (int)(text.end - text.at) : 30, text.at);
}

/* `listed` is the node's feature, and its children for a true and for a false mode. */
static smalto_status read_node(forest_node *node, tree_reader *reader, forest_tree *tree,
                               wire_span mode, const int64_t listed[3])
{
    bool negated = false;
    TRY(read_mode(node, &negated, reader, mode));
    node->threshold = next_real(&reader->thresholds);
    if (node->test == FOREST_LEAF) {
        node->feature = tree->leaf_count++;
        reader->trees->leaf_count++;
        return SMALTO_OK;
    }
    if ((uint64_t)listed[0] >= reader->trees->feature_count) {
        return trees_malformed(reader->call, "a node tests a feature that the input lacks");
    }
    if (isnan(node->threshold)) {
        return trees_malformed(reader->call, "a threshold is not a number");
    }
    node->feature = (uint32_t)listed[0];
    TRY(find_node(&node->holds, reader, tree, listed[1 + negated]));
    return find_node(&node->fails, reader, tree, listed[2 - negated]);
}

/* A leaf's `feature` counts the leaves of its tree, until place_values. */
static smalto_status read_nodes(tree_reader *reader)
{
    forest *trees = reader->trees;
    wire_list lists[] = {open_list(reader, "nodes", "featureids", WIRE_INTEGERS),
                         open_list(reader, "nodes", "truenodeids", WIRE_INTEGERS),
                         open_list(reader, "nodes", "falsenodeids", WIRE_INTEGERS),
                         open_list(reader, "nodes", "modes", WIRE_TEXTS)};
    for (forest_tree *tree = trees->list; tree < trees->list + trees->tree_count; tree++) {
        for (size_t i = 0; i < tree_size(reader, tree); i++) {
            int64_t listed[3];
            wire_span mode;
            if (!next_integers(listed, lists, COUNT_OF(listed)) || !wire_text(&mode, &lists[3])) {
                return wrong_length(reader);
            }
            TRY(read_node(&trees->nodes[tree->root + i], reader, tree, mode, listed));
        }
    }
    return check_ended(reader, lists, COUNT_OF(lists));
}

static bool continues_set(const forest_node *node, const forest_node *next)
{
    return node->test == FOREST_EQUAL && next->test == FOREST_EQUAL &&
           next->feature == node->feature && next->holds == node->holds;
}

/* Marks the nodes from `index` down as seen, finds the tests for sets, and records the depth. */
static smalto_status descend(tree_reader *reader, uint32_t index, size_t depth)
{
    forest *trees = reader->trees;
    if (depth > FOREST_MAX_DEPTH) {
        return FAIL_INPUT(reader->call->error,
                          "a tree is more than %d levels deep. Train it with a max_depth",
                          FOREST_MAX_DEPTH);
    }
    trees->depth = depth > trees->depth ? depth : trees->depth;
    forest_node *node = NULL;
    do {
        if (reader->seen[index]) {
            return trees_malformed(reader->call, "a node has two parents, or a root has one");
        }
        reader->seen[index] = true;
        node = &trees->nodes[index];
        index = node->fails;
        node->test = continues_set(node, &trees->nodes[index]) ? FOREST_EQUAL_OR : node->test;
    } while (node->test == FOREST_EQUAL_OR);
    if (node->test == FOREST_LEAF) {
        return SMALTO_OK;
    }
    TRY(descend(reader, node->holds, depth + 1));
    return descend(reader, node->fails, depth + 1);
}

/* Runtimes take the first node of a tree as its root. */
static smalto_status check_shapes(tree_reader *reader)
{
    for (size_t i = 0; i < reader->trees->tree_count; i++) {
        TRY(descend(reader, reader->trees->list[i].root, 0));
    }
    for (size_t i = 0; i < reader->node_count; i++) {
        if (!reader->seen[i]) {
            return trees_malformed(reader->call,
                                   "some nodes do not hang from their tree's first node");
        }
    }
    return SMALTO_OK;
}

typedef smalto_status weight_visitor(tree_reader *reader, forest_tree *tree, uint32_t node,
                                     uint32_t column);

static smalto_status visit_weights(tree_reader *reader, weight_visitor *visit)
{
    wire_list lists[] = {open_list(reader, reader->prefix, "treeids", WIRE_INTEGERS),
                         open_list(reader, reader->prefix, "nodeids", WIRE_INTEGERS),
                         open_list(reader, reader->prefix, "ids", WIRE_INTEGERS)};
    for (size_t i = 0; i < reader->weights.count; i++) {
        int64_t ids[COUNT_OF(lists)];
        forest_tree *tree = NULL;
        uint32_t node = 0;
        if (!next_integers(ids, lists, COUNT_OF(lists))) {
            return wrong_length(reader);
        }
        TRY(find_tree(&tree, reader, ids[0]));
        TRY(find_node(&node, reader, tree, ids[1]));
        if (reader->trees->nodes[node].test != FOREST_LEAF ||
            (uint64_t)ids[2] >= reader->trees->column_count) {
            return trees_malformed(reader->call, "a weight belongs to no leaf or no output");
        }
        TRY(visit(reader, tree, node, (uint32_t)ids[2]));
    }
    return check_ended(reader, lists, COUNT_OF(lists));
}

static smalto_status note_column(tree_reader *reader, forest_tree *tree, uint32_t node,
                                 uint32_t column)
{
    (void)node;
    tree_summary *summary = reader->summary;
    const uint32_t end = tree->first + tree->width;
    tree->first = tree->width == 0 || column < tree->first ? column : tree->first;
    tree->width = (column < end ? end : column + 1) - tree->first;
    summary->lowest = column < summary->lowest ? column : summary->lowest;
    summary->highest = column > summary->highest ? column : summary->highest;
    return SMALTO_OK;
}

static smalto_status place_values(tree_reader *reader)
{
    forest *trees = reader->trees;
    size_t count = 0;
    for (forest_tree *tree = trees->list; tree < trees->list + trees->tree_count; tree++) {
        tree->values = (uint32_t)count;
        count += (size_t)tree->leaf_count * tree->width;
        if (count > FOREST_MAX_VALUES) {
            return FAIL_INPUT(reader->call->error,
                              "its leaves hold more than %d values. Train fewer or smaller trees",
                              FOREST_MAX_VALUES);
        }
        for (size_t i = 0; i < tree_size(reader, tree); i++) {
            forest_node *node = &trees->nodes[tree->root + i];
            if (node->test == FOREST_LEAF) {
                node->feature = tree->values + node->feature * tree->width;
            }
        }
    }
    policy_budget *budget = reader->call->in->builder.budget;
    budget->expected = budget->taken + (count + 1) * sizeof(double);
    TRY(budget_take(budget, (count + 1) * sizeof(double), reader->call->error));
    trees->bytes += (count + 1) * sizeof(double);
    trees->values = malloc((count + 1) * sizeof(double));
    if (trees->values == NULL) {
        return FAIL_MEMORY(reader->call->error);
    }
    for (size_t i = 0; i < count; i++) {
        trees->values[i] = NAN;
    }
    reader->summary->value_count = count;
    return SMALTO_OK;
}

static smalto_status keep_value(double *place, const tree_reader *reader, double value)
{
    if (!isfinite(value)) {
        return builder_not_finite(&reader->call->in->builder);
    }
    *place = value;
    reader->trees->wide_values |= (double)(float)value != value;
    return SMALTO_OK;
}

static smalto_status keep_weight(tree_reader *reader, forest_tree *tree, uint32_t node,
                                 uint32_t column)
{
    forest *trees = reader->trees;
    double *value = &trees->values[trees->nodes[node].feature + column - tree->first];
    /* Some runtimes add them, and some take the first. */
    if (!isnan(*value)) {
        return trees_malformed(reader->call, "a leaf has two weights for one output");
    }
    TRY(keep_value(value, reader, next_real(&reader->weights)));
    reader->summary->negative |= *value < 0.0;
    return SMALTO_OK;
}

static smalto_status keep_base(const tree_reader *reader, const tensor *stored)
{
    const onnx_attribute *list = find_list(reader, "base", "values", "");
    const size_t listed = list != NULL ? list->n_floats : 0;
    if (listed > 0 && stored->count > 0) {
        return given_twice(reader);
    }
    reader->summary->base_count = listed + stored->count;
    if (reader->summary->base_count > reader->trees->column_count) {
        return trees_malformed(reader->call, "there are more base values than outputs");
    }
    for (size_t i = 0; i < reader->summary->base_count; i++) {
        TRY(keep_value(&reader->trees->base[i], reader,
                       i < listed ? (double)list->floats[i] : stored_real(stored, i)));
    }
    return SMALTO_OK;
}

static smalto_status read_lists(tree_reader *reader)
{
    tensor base;
    TRY(read_twin(&base, reader, "base", "values"));
    TRY(read_twin(&reader->thresholds.stored, reader, "nodes", "values"));
    TRY(read_twin(&reader->weights.stored, reader, reader->prefix, "weights"));
    TRY(open_reals(&reader->thresholds, reader, "nodes", "values"));
    TRY(open_reals(&reader->weights, reader, reader->prefix, "weights"));
    reader->summary->weight_count = reader->weights.count;
    TRY(allocate_nodes(reader));
    TRY(number_nodes(reader));
    TRY(read_nodes(reader));
    TRY(check_shapes(reader));
    TRY(visit_weights(reader, note_column));
    TRY(place_values(reader));
    TRY(visit_weights(reader, keep_weight));
    return keep_base(reader, &base);
}

smalto_status tree_lists_read(forest *trees, tree_summary *summary, const onnx_call *call,
                              const char *prefix)
{
    *summary = (tree_summary){.lowest = SIZE_MAX};
    tree_reader reader = {.call = call, .prefix = prefix, .trees = trees, .summary = summary};
    const smalto_status status = read_lists(&reader);
    free(reader.tree_keys);
    free(reader.node_keys);
    free(reader.seen);
    return status;
}
