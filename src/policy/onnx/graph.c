/* Finding the nodes that the first output needs, and running them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "policy/onnx/operators.h"

#define DAMAGED "The file is damaged: export the network again"

enum {
    MAX_NODES = 100000,
    MAX_LISTED = 20 /* Unsupported operators in one message. */
};

typedef enum {
    NEED_NOTHING,
    NEED_SHAPE,
    NEED_VALUES
} need;

/* Where a name gets its tensor. Where a file has both, a stored tensor hides an input. */
typedef struct {
    const char *name;
    const onnx_tensor *stored;
    size_t rank;   /* 0 for stored tensors, 1 for inputs, and 2 + the index for nodes. */
    tensor *value; /* NULL until it is known. */
} definition;

typedef struct {
    importer *in;
    const onnx_graph *graph;
    definition *names; /* Sorted. */
    size_t name_count;
    need *needs; /* For each node. */
} runner;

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

static definition *look_up(const runner *run, const char *name)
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
    size_t count = graph->n_initializer + graph->n_input;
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
    for (size_t i = 0; i < graph->n_input; i++) {
        *next++ = (definition){.name = graph->input[i]->name, .rank = 1};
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
    const definition *source = look_up(run, name);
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

static need operand_need(const onnx_operator *type, need needed, size_t index)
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
    TRY(require(run, graph->output[0]->name, NEED_VALUES, graph->n_node));
    for (size_t i = graph->n_node; i-- > 0;) {
        const onnx_node *node = graph->node[i];
        if (run->needs[i] == NEED_NOTHING) {
            continue;
        }
        const onnx_operator *type = onnx_find_operator(node);
        for (size_t k = 0; k < node->n_input; k++) {
            if (node->input[k][0] != '\0') {
                TRY(require(run, node->input[k], operand_need(type, run->needs[i], k), i));
            }
        }
    }
    return SMALTO_OK;
}

static smalto_status check_operators(const runner *run)
{
    const char *names[MAX_LISTED];
    char list[MAX_LISTED * 100] = "";
    size_t count = 0;
    for (size_t i = 0; i < run->graph->n_node && count < MAX_LISTED; i++) {
        const onnx_node *node = run->graph->node[i];
        const onnx_operator *type = onnx_find_operator(node);
        bool skip = run->needs[i] == NEED_NOTHING ||
                    (type != NULL && (type->run != NULL || run->needs[i] == NEED_SHAPE));
        for (size_t k = 0; k < count; k++) {
            skip = skip || strcmp(names[k], node->op_type) == 0;
        }
        if (!skip) {
            const size_t used = strlen(list);
            (void)snprintf(list + used, sizeof list - used, "%s%.30s%s%.40s", count > 0 ? ", " : "",
                           node->domain, node->domain[0] != '\0' ? "." : "", node->op_type);
            names[count++] = node->op_type;
        }
    }
    if (count == 0) {
        return SMALTO_OK;
    }
    return FAIL_INPUT(run->in->error,
                      "the first output needs %s that Smalto does not support: %s. Export a "
                      "deterministic feed-forward policy made of the operators in docs/networks.md",
                      count == 1 ? "an operator" : "operators", list);
}

/* An axis of unknown size is the batch, and holds one state. */
static smalto_status describe_input(tensor *input, const SmaltoOnnx__Value *declared,
                                    smalto_error *error)
{
    const SmaltoOnnx__TensorType *type = declared->type ? declared->type->tensor_type : NULL;
    if (type == NULL || type->shape == NULL || type->shape->n_dim > TENSOR_MAX_RANK) {
        return FAIL_INPUT(error,
                          "the input \"%.100s\" is not a tensor with a known shape. Export the "
                          "network with an example input",
                          declared->name);
    }
    int64_t dims[TENSOR_MAX_RANK] = {0};
    for (size_t i = 0; i < type->shape->n_dim; i++) {
        dims[i] = type->shape->dim[i]->dim_value > 0 ? type->shape->dim[i]->dim_value : 1;
    }
    TRY(shape_from(&input->shape, dims, type->shape->n_dim, error));
    input->count = shape_count(&input->shape);
    input->integer = onnx_is_integer(type->elem_type);
    return SMALTO_OK;
}

/* The policy's inputs are those of the graph that have no stored value, end to end. */
static smalto_status define_inputs(runner *run)
{
    importer *in = run->in;
    tensor *inputs = arena_array(&in->builder.pool, run->graph->n_input + 1, sizeof *inputs);
    if (inputs == NULL) {
        return FAIL_MEMORY(in->error);
    }
    size_t count = 0;
    for (size_t i = 0; i < run->graph->n_input; i++) {
        definition *name = look_up(run, run->graph->input[i]->name);
        if (name != NULL && name->stored == NULL) {
            TRY(describe_input(&inputs[i], run->graph->input[i], in->error));
            name->value = &inputs[i];
            count += inputs[i].count;
        }
    }
    linear *values = NULL;
    TRY(builder_inputs(&values, &in->builder, count));
    for (size_t i = 0; i < run->graph->n_input; i++) {
        inputs[i].values = values;
        values += inputs[i].count;
    }
    return SMALTO_OK;
}

/* The named tensor, which mark_needs has found to be defined. */
static smalto_status fetch(const tensor **value, runner *run, const char *name)
{
    definition *source = look_up(run, name);
    if (source->stored != NULL && source->value == NULL) {
        source->value = arena_array(&run->in->builder.pool, 1, sizeof *source->value);
        if (source->value == NULL) {
            return FAIL_MEMORY(run->in->error);
        }
        TRY(onnx_read_tensor(source->value, run->in, source->stored));
    }
    if (source->value == NULL || source->value->values == NULL) {
        return FAIL_INPUT(run->in->error,
                          "\"%.100s\" is a further output of its node, which Smalto does not "
                          "compute. Export the network in evaluation mode",
                          name);
    }
    *value = source->value;
    return SMALTO_OK;
}

/* Gives the result its shape, and zeros for values. */
static smalto_status run_for_shape(const onnx_call *call, shape_rule rule)
{
    tensor_shape shape = call->operands[0]->shape;
    if (rule == SHAPED_BY_BROADCAST) {
        TRY(call_broadcast(&shape, call));
    }
    return tensor_new(call->results, call->in, &shape);
}

static smalto_status run_call(const onnx_call *call, need needed)
{
    const onnx_operator *type = onnx_find_operator(call->node);
    /* Only settings are optional. */
    const bool all = type->shape == SHAPED_BY_BROADCAST || type->run == onnx_concat;
    for (size_t i = 0; i < type->least_operands || (all && i < call->operand_count); i++) {
        if (call_operand(call, i) == NULL) {
            return FAIL_INPUT(call->error, "operand %zu is missing. " DAMAGED, i + 1);
        }
    }
    if (needed == NEED_SHAPE &&
        (type->shape == SHAPED_AS_FIRST || type->shape == SHAPED_BY_BROADCAST)) {
        return run_for_shape(call, type->shape);
    }
    for (size_t i = 0; i < call->operand_count; i++) {
        const bool allowed = i < ENDING_OPERANDS && (type->endings >> i & 1U) != 0;
        if (call->operands[i] != NULL && tensor_has_ending(call->operands[i]) && !allowed &&
            operand_need(type, needed, i) == NEED_VALUES) {
            return onnx_misplaced_ending(call);
        }
    }
    return type->run(call);
}

static smalto_status run_node(runner *run, const onnx_node *node, need needed)
{
    arena *pool = &run->in->builder.pool;
    const tensor **operands = arena_array(pool, node->n_input + 1, sizeof(const tensor *));
    tensor *results = arena_array(pool, node->n_output + 2, sizeof *results);
    if (operands == NULL || results == NULL) {
        return FAIL_MEMORY(run->in->error);
    }
    for (size_t i = 0; i < node->n_input; i++) {
        if (node->input[i][0] != '\0') {
            TRY(fetch(&operands[i], run, node->input[i]));
        }
    }
    TRY(run_call(&(onnx_call){run->in, run->in->error, node, operands, node->n_input, results,
                              needed == NEED_SHAPE},
                 needed));
    for (size_t i = 0; i < node->n_output; i++) {
        definition *name = look_up(run, node->output[i]);
        if (name != NULL) {
            name->value = &results[i];
        }
    }
    return SMALTO_OK;
}

static smalto_status finish(importer *in, const tensor *output)
{
    policy *network = in->network;
    const tensor_ending *ending = &output->ending;
    if (output->count == 0 || ending->refusal != NULL) {
        return FAIL_INPUT(in->error,
                          "the first output is %s. Make the action or its scores the first output",
                          output->count == 0 ? "empty" : ending->refusal);
    }
    network->head = ending->head;
    network->last_wins = ending->last_wins;
    if (ending->labels != NULL) {
        network->labels = calloc(ending->score_count, sizeof *network->labels);
        if (network->labels == NULL) {
            return FAIL_MEMORY(in->error);
        }
        for (size_t i = 0; i < ending->score_count; i++) {
            network->labels[i] = ending->labels[i].constant.lo;
        }
    }
    if (tensor_has_ending(output) && ending->scores == NULL) {
        network_truncate(&network->graph, in->feature_layers);
        return SMALTO_OK;
    }
    /* Any trees gave only a shape. */
    forest_free(&network->trees);
    return tensor_has_ending(output)
               ? builder_outputs(&in->builder, ending->scores, ending->score_count)
               : builder_outputs(&in->builder, output->values, output->count);
}

smalto_status onnx_run_graph(importer *in, const onnx_graph *graph)
{
    runner run = {.in = in, .graph = graph};
    if (graph->n_output == 0) {
        return FAIL_INPUT(in->error, "the graph has no output. " DAMAGED);
    }
    TRY(list_names(&run));
    TRY(mark_needs(&run));
    TRY(check_operators(&run));
    TRY(define_inputs(&run));
    for (size_t i = 0; i < graph->n_node; i++) {
        const onnx_node *node = graph->node[i];
        const smalto_status status =
            run.needs[i] == NEED_NOTHING ? SMALTO_OK : run_node(&run, node, run.needs[i]);
        if (status == SMALTO_ERR_INPUT) {
            error_prefix(in->error, "%s node \"%.100s\": ", node->op_type,
                         node->name[0] != '\0' ? node->name : node->output[0]);
        }
        TRY(status);
    }
    const tensor *output = NULL;
    TRY(fetch(&output, &run, graph->output[0]->name));
    return finish(in, output);
}
