#include "policy/onnx/wiring.h"

#include <stdlib.h>
#include <string.h>

#include "base/listing.h"

enum {
    MAX_NODES = 100000,
    MOST_OPERATORS_LISTED = 20,
    MOST_NODES_LISTED = 2 /* For each operator. */
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const definition *)a)->name, ((const definition *)b)->name);
}

static int by_name_and_rank(const void *a, const void *b)
{
    const definition *first = a;
    const definition *second = b;
    const int order = by_name(a, b);
    return order != 0 ? order : (first->rank > second->rank) - (first->rank < second->rank);
}

definition *wiring_find(const runner *run, const char *name)
{
    return bsearch(&(definition){.name = name}, run->names, run->name_count, sizeof *run->names,
                   by_name);
}

static smalto_status drop_repeated_names(runner *run, size_t count)
{
    qsort(run->names, count, sizeof *run->names, by_name_and_rank);
    for (size_t i = 0; i < count; i++) {
        const definition name = run->names[i];
        if (name.name[0] == '\0') {
            continue;
        }
        const definition *before = run->name_count > 0 ? &run->names[run->name_count - 1] : NULL;
        if (before == NULL || by_name(before, &name) != 0) {
            run->names[run->name_count++] = name;
        } else if (before->rank != 0 || name.rank != 1) {
            return FAIL_INPUT(run->in->error, "two tensors are named \"%.100s\". " DAMAGED,
                              name.name);
        }
    }
    return SMALTO_OK;
}

static smalto_status list_names(runner *run)
{
    const onnx_graph *graph = run->graph;
    size_t count = graph->n_initializer + graph->n_sparse_initializer + graph->n_input;
    for (size_t i = 0; i < graph->n_node; i++) {
        count += graph->node[i]->n_output;
    }
    if (graph->n_node > MAX_NODES || count > (size_t)4 * MAX_NODES) {
        return FAIL_INPUT(run->in->error,
                          "the graph is too large: the limit is %d nodes. Distil the network into "
                          "a smaller one",
                          MAX_NODES);
    }
    arena *pool = &run->in->builder.pool;
    definition *next = run->names = arena_array(pool, count + 1, sizeof *run->names);
    run->needs = arena_array(pool, graph->n_node + 1, sizeof *run->needs);
    if (next == NULL || run->needs == NULL) {
        return FAIL_MEMORY(run->in->error);
    }
    for (size_t i = 0; i < graph->n_initializer; i++) {
        *next++ =
            (definition){.name = graph->initializer[i]->name, .stored = graph->initializer[i]};
    }
    for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
        const onnx_sparse_tensor *sparse = graph->sparse_initializer[i];
        *next++ = (definition){.name = sparse->values != NULL ? sparse->values->name : "",
                               .sparse = sparse};
    }
    for (size_t i = 0; i < graph->n_input; i++) {
        *next++ = (definition){.name = graph->input[i]->name, .rank = 1, .varies = true};
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t k = 0; k < graph->node[i]->n_output; k++) {
            *next++ = (definition){.name = graph->node[i]->output[k], .rank = 2 + i};
        }
    }
    return drop_repeated_names(run, count);
}

/* Records that the node at `reader`, or the graph's end, needs this much of the named tensor. */
static smalto_status require(runner *run, const char *name, need needed, size_t reader)
{
    const definition *source = wiring_find(run, name);
    if (source == NULL || source->rank >= 2 + reader) {
        return FAIL_INPUT(run->in->error,
                          "the tensor \"%.100s\" is used before anything defines it. " DAMAGED,
                          name);
    }
    if (source->rank >= 2 && run->needs[source->rank - 2] < needed) {
        run->needs[source->rank - 2] = needed;
    }
    return SMALTO_OK;
}

need wiring_operand_need(const onnx_operator *type, need needed, size_t index)
{
    if (type == NULL || type->shape == SHAPED_BY_VALUES ||
        (type->shape == SHAPED_BY_SETTINGS && index > 0)) {
        return NEED_VALUES;
    }
    return type->shape == SHAPE_READER ? NEED_SHAPE : needed;
}

static smalto_status mark_needs(runner *run)
{
    const onnx_graph *graph = run->graph;
    for (size_t i = 0; i < run->output_count; i++) {
        TRY(require(run, run->outputs[i], NEED_VALUES, graph->n_node));
    }
    for (size_t i = graph->n_node; i-- > 0;) {
        const onnx_node *node = graph->node[i];
        if (run->needs[i] == NEED_NOTHING) {
            continue;
        }
        const onnx_operator *type = onnx_find_operator(node);
        for (size_t k = 0; k < node->n_input; k++) {
            if (node->input[k][0] != '\0') {
                TRY(require(run, node->input[k], wiring_operand_need(type, run->needs[i], k), i));
            }
        }
    }
    return SMALTO_OK;
}

static bool varies(const runner *run, const char *name)
{
    const definition *source = wiring_find(run, name);
    return source != NULL && source->varies;
}

static void mark_varying(const runner *run)
{
    for (size_t i = 0; i < run->graph->n_node; i++) {
        const onnx_node *node = run->graph->node[i];
        const onnx_operator *type = onnx_find_operator(node);
        bool reads = false;
        for (size_t k = 0; k < node->n_input; k++) {
            reads = reads || varies(run, node->input[k]);
        }
        for (size_t k = 0; k < node->n_output; k++) {
            definition *result = wiring_find(run, node->output[k]);
            if (result != NULL) {
                result->varies = reads && (type == NULL || type->shape != SHAPE_READER);
            }
        }
    }
}

/* Those of the outputs from `first` on that read the inputs, or those that do not. */
static listing list_outputs(const runner *run, size_t first, bool varying)
{
    listing list = {0};
    for (size_t i = first; i < run->graph->n_output; i++) {
        if (varies(run, run->graph->output[i]->name) == varying) {
            listing_add(&list, "\"%.100s\"", run->graph->output[i]->name);
        }
    }
    return list;
}

smalto_status wiring_allow_constant(const runner *run)
{
    const listing varying = list_outputs(run, 1, true);
    if (run->in->options->output_count > 0 || varying.count == 0) {
        return SMALTO_OK;
    }
    const listing constant = list_outputs(run, 1, false);
    return FAIL_INPUT(run->in->error,
                      "the first output, \"%.100s\", ignores the inputs. Name the one to read with "
                      "the controller's \"output\", or with inspect's --output. The outputs that "
                      "read the inputs: %s%s%s",
                      run->outputs[0], varying.text,
                      constant.count > 0 ? ". The other constants: " : "", constant.text);
}

static smalto_status find_output(const runner *run, const char *name)
{
    listing known = {0};
    for (size_t i = 0; i < run->graph->n_output; i++) {
        if (strcmp(run->graph->output[i]->name, name) == 0) {
            return SMALTO_OK;
        }
        listing_add(&known, "\"%.100s\"", run->graph->output[i]->name);
    }
    return FAIL_INPUT(run->in->error, "it has no output called \"%.100s\". Its outputs: %s", name,
                      known.text);
}

static smalto_status pick_outputs(runner *run)
{
    const policy_options *options = run->in->options;
    if (run->graph->n_output == 0) {
        return FAIL_INPUT(run->in->error, "the graph has no output. " DAMAGED);
    }
    if (options->output_count == 0) {
        run->outputs = (const char *const *)&run->graph->output[0]->name;
        run->output_count = 1;
        return varies(run, run->outputs[0]) ? SMALTO_OK : wiring_allow_constant(run);
    }
    run->outputs = options->outputs;
    run->output_count = options->output_count;
    for (size_t i = 0; i < run->output_count; i++) {
        TRY(find_output(run, run->outputs[i]));
    }
    return SMALTO_OK;
}

const char *wiring_node_name(const onnx_node *node)
{
    return node->name[0] != '\0' || node->n_output == 0 ? node->name : node->output[0];
}

static bool is_unsupported(const runner *run, size_t index)
{
    if (run->needs[index] == NEED_NOTHING) {
        return false;
    }
    const onnx_operator *type = onnx_find_operator(run->graph->node[index]);
    return type == NULL || (type->run == NULL && run->needs[index] != NEED_SHAPE);
}

/* Lists the operator of the node `first`, with the first few nodes that use it. */
static void list_operator(listing *list, const runner *run, size_t first)
{
    const onnx_node *node = run->graph->node[first];
    listing users = {.most = MOST_NODES_LISTED};
    for (size_t i = first; i < run->graph->n_node; i++) {
        if (strcmp(run->graph->node[i]->op_type, node->op_type) == 0 && is_unsupported(run, i)) {
            listing_add(&users, "\"%.60s\"", wiring_node_name(run->graph->node[i]));
        }
    }
    listing_add(list, "%.30s%s%.40s (node%s %s)", node->domain, node->domain[0] != '\0' ? "." : "",
                node->op_type, users.count > 1 ? "s" : "", users.text);
}

static smalto_status check_operators(const runner *run)
{
    const char *seen[MOST_OPERATORS_LISTED];
    size_t count = 0;
    listing list = {0};
    for (size_t i = 0; i < run->graph->n_node && count < MOST_OPERATORS_LISTED; i++) {
        const char *name = run->graph->node[i]->op_type;
        bool listed = false;
        for (size_t k = 0; k < count; k++) {
            listed = listed || strcmp(seen[k], name) == 0;
        }
        if (!listed && is_unsupported(run, i)) {
            seen[count++] = name;
            list_operator(&list, run, i);
        }
    }
    if (list.count == 0) {
        return SMALTO_OK;
    }
    return FAIL_INPUT(run->in->error,
                      "the output needs %s that Smalto does not support: %s. Export a "
                      "deterministic feed-forward policy made of the operators in docs/networks.md",
                      list.count == 1 ? "an operator" : "operators", list.text);
}

smalto_status wiring_trace(runner *run)
{
    TRY(list_names(run));
    mark_varying(run);
    TRY(pick_outputs(run));
    TRY(mark_needs(run));
    return check_operators(run);
}
