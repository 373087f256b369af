/* Running the nodes that the outputs need. */
#include <stdlib.h>
#include <string.h>

#include "policy/onnx/wiring.h"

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
    input->type = type->elem_type;
    return SMALTO_OK;
}

/* A runtime is given the input in its type. It is the policy's inputs from `first` on. */
static smalto_status round_input(tensor *input, importer *in, size_t first)
{
    const type_facts *type = type_describe(input->type);
    policy *network = in->network;
    in->builder.format = type->format;
    for (size_t i = 0; i < input->count; i++) {
        TRY(builder_round(&input->values[i], &in->builder));
    }
    in->builder.format = NULL;
    if (type->size == 0 || type->format != NULL || in->builder.real) {
        return SMALTO_OK;
    }
    if (network->wholes == NULL) {
        network->wholes = calloc(network->graph.input_count, sizeof *network->wholes);
    }
    for (size_t i = 0; network->wholes != NULL && i < input->count; i++) {
        network->wholes[first + i] = type->wholes;
    }
    return network->wholes != NULL ? SMALTO_OK : FAIL_MEMORY(in->error);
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
        definition *name = wiring_find(run, run->graph->input[i]->name);
        if (name != NULL && name->rank == 1) {
            TRY(describe_input(&inputs[i], run->graph->input[i], in->error));
            name->value = &inputs[i];
            count += inputs[i].count;
        }
    }
    linear *values = NULL;
    TRY(builder_inputs(&values, &in->builder, count));
    for (size_t i = 0, first = 0; i < run->graph->n_input; first += inputs[i++].count) {
        inputs[i].values = values + first;
        TRY(round_input(&inputs[i], in, first));
    }
    return SMALTO_OK;
}

/* The named tensor, which wiring_trace has found to be defined. */
static smalto_status fetch(const tensor **value, runner *run, const char *name)
{
    definition *source = wiring_find(run, name);
    if (source->rank == 0 && source->value == NULL) {
        source->value = arena_array(&run->in->builder.pool, 1, sizeof *source->value);
        if (source->value == NULL) {
            return FAIL_MEMORY(run->in->error);
        }
        TRY(source->sparse != NULL ? onnx_read_sparse(source->value, run->in, source->sparse)
                                   : onnx_read_tensor(source->value, run->in, source->stored));
    }
    if (source->value == NULL || source->value->values == NULL) {
        return FAIL_INPUT(run->in->error,
                          "\"%.100s\" is a further output of its node, which Smalto does not "
                          "compute. Export the network in evaluation mode",
                          name);
    }
    *value = source->value;
    const smalto_status status =
        source->rank == 1 ? type_require(source->value->type, run->in->error) : SMALTO_OK;
    if (status != SMALTO_OK) {
        error_prefix(run->in->error, "input \"%.100s\": ", name);
    }
    return status;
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
    TRY(type->run != NULL ? onnx_check_attributes(call, type) : SMALTO_OK);
    if (needed == NEED_SHAPE &&
        (type->shape == SHAPED_AS_FIRST || type->shape == SHAPED_BY_BROADCAST)) {
        return run_for_shape(call, type->shape);
    }
    for (size_t i = 0; i < call->operand_count; i++) {
        const bool allowed = i < ENDING_OPERANDS && (type->endings >> i & 1U) != 0;
        if (call->operands[i] != NULL && tensor_has_ending(call->operands[i]) && !allowed &&
            wiring_operand_need(type, needed, i) == NEED_VALUES) {
            return onnx_misplaced_ending(call);
        }
    }
    return onnx_run_typed(call, type);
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
        definition *name = wiring_find(run, node->output[i]);
        if (name != NULL) {
            name->value = &results[i];
        }
    }
    return SMALTO_OK;
}

/* Whether `x` is `offset` plus `weight` times one neuron. */
static bool is_line(const linear *x, double offset, double weight)
{
    return x->count == 1 && linear_is_exactly(x->constant, offset) &&
           linear_is_exactly(x->terms->weight, weight);
}

/* Whether `chance` is the result of a sigmoid, and `rest` is 1 minus it. */
static bool are_complements(const network_graph *graph, const linear *chance, const linear *rest)
{
    if (!is_line(chance, 0.0, 1.0) || !is_line(rest, 1.0, -1.0) ||
        chance->terms->neuron != rest->terms->neuron) {
        return false;
    }
    for (size_t i = 0; i < graph->layer_count; i++) {
        if (chance->terms->neuron - graph->layers[i].first < graph->layers[i].width) {
            return graph->layers[i].kind == ACTIVATION_SIGMOID;
        }
    }
    return false;
}

static smalto_status finish_layers(importer *in, const linear *scores, size_t count,
                                   bool normalised)
{
    policy *network = in->network;
    /* Any trees gave only a shape. */
    forest_free(&network->trees);
    const bool chances = !normalised && count == 2 &&
                         (are_complements(&network->graph, &scores[0], &scores[1]) ||
                          are_complements(&network->graph, &scores[1], &scores[0]));
    network->scale = chances ? POLICY_PROBABILITIES : POLICY_LOGITS;
    return builder_outputs(&in->builder, scores, count);
}

static smalto_status finish(importer *in, const tensor *output)
{
    policy *network = in->network;
    const tensor_ending *ending = &output->ending;
    network->head = ending->head;
    network->head_rounding = in->builder.real ? (head_rounding){0} : ending->rounding;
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
        /* A softmax in the graph says how to draw, whatever it is applied to. */
        network->scale = ending->normalised ? POLICY_LOGITS : network->trees.scale;
        network_truncate(&network->graph, in->feature_layers);
        return SMALTO_OK;
    }
    return tensor_has_ending(output)
               ? finish_layers(in, ending->scores, ending->score_count, ending->normalised)
               : finish_layers(in, output->values, output->count, false);
}

static smalto_status fetch_output(const tensor **output, runner *run, const char *name)
{
    TRY(fetch(output, run, name));
    const tensor *value = *output;
    if (value->count == 0 || value->ending.refusal != NULL) {
        return FAIL_INPUT(run->in->error,
                          "the output \"%.100s\" is %s. Name the action or its scores with the "
                          "controller's \"output\", or make that the first output",
                          name, value->count == 0 ? "empty" : value->ending.refusal);
    }
    if (run->output_count > 1 && tensor_has_ending(value)) {
        return FAIL_INPUT(run->in->error,
                          "the output \"%.100s\" comes from an ArgMax, a Softmax or decision "
                          "trees, so it cannot be joined with another. Name it alone",
                          name);
    }
    return SMALTO_OK;
}

/* Several outputs, end to end. */
static smalto_status join_outputs(tensor *joined, runner *run)
{
    const tensor *output = NULL;
    size_t count = 0;
    for (size_t i = 0; i < run->output_count; i++) {
        TRY(fetch_output(&output, run, run->outputs[i]));
        count += output->count;
    }
    TRY(tensor_new(joined, run->in, &(tensor_shape){1, {count}}));
    linear *next = joined->values;
    for (size_t i = 0; i < run->output_count; i++) {
        TRY(fetch(&output, run, run->outputs[i]));
        memcpy(next, output->values, output->count * sizeof *next);
        next += output->count;
    }
    return SMALTO_OK;
}

smalto_status onnx_run_graph(importer *in, const onnx_graph *graph)
{
    runner run = {.in = in, .graph = graph};
    TRY(wiring_trace(&run));
    TRY(define_inputs(&run));
    for (size_t i = 0; i < graph->n_node; i++) {
        const onnx_node *node = graph->node[i];
        const smalto_status status =
            run.needs[i] == NEED_NOTHING ? SMALTO_OK : run_node(&run, node, run.needs[i]);
        if (status == SMALTO_ERR_INPUT) {
            error_prefix(in->error, "%s node \"%.100s\": ", node->op_type, wiring_node_name(node));
        }
        TRY(status);
    }
    tensor joined = {0};
    const tensor *output = &joined;
    TRY(run.output_count == 1 ? fetch_output(&output, &run, run.outputs[0])
                              : join_outputs(&joined, &run));
    TRY(finish(in, output));
    /* The other outputs of trees come from the same leaves. */
    const bool layers_ignore =
        in->network->trees.tree_count == 0 && policy_ignores_inputs(in->network);
    TRY(layers_ignore ? wiring_allow_constant(&run) : SMALTO_OK);
    return onnx_keep_names(&run);
}
