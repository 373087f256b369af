#include "policy/network/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/invariant.h"
#include "base/tuning.h"
#include "policy/network/kernel.h"

static size_t input_row_limit(const network_graph *graph)
{
    return 1 +
           (graph->input_count < SWEEP_MAX_INPUT_ROWS ? graph->input_count : SWEEP_MAX_INPUT_ROWS);
}

static bool allocate_doubles(network_sweep *sweep)
{
    const size_t neurons = sweep->graph->neuron_count;
    const size_t inputs = network_padded(sweep->graph->input_count);
    const struct {
        double **array;
        size_t count;
    } parts[] = {
        {&sweep->terms, network_padded(sweep->graph->input_count * sweep->symbol_stride)},
        {&sweep->form_centre, inputs},
        {&sweep->form_error, inputs},
        {&sweep->box_radius, inputs},
        {&sweep->zeros, neurons},
        {&sweep->lo, neurons},
        {&sweep->hi, neurons},
        {&sweep->extent, neurons},
        {&sweep->slope, neurons},
        {&sweep->error, neurons},
        {&sweep->magnitude, neurons},
        {&sweep->intercept, neurons},
        {&sweep->penalty, neurons},
        {&sweep->factor, neurons},
        {&sweep->value, neurons},
        {&sweep->reach, network_padded(sweep->row_limit)},
        {&sweep->rows, sweep->row_limit * neurons},
    };
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        total += parts[i].count;
    }
    double *next = sweep->memory = network_doubles(total);
    for (size_t i = 0; next != NULL && i < COUNT_OF(parts); i++) {
        *parts[i].array = next;
        next += parts[i].count;
    }
    return next != NULL;
}

static size_t row_limit(const network_graph *graph)
{
    return input_row_limit(graph) + (sweep_carries_errors(graph, 0) ? SWEEP_MAX_ERROR_ROWS : 0);
}

size_t sweep_bytes(const network_graph *graph, size_t symbols)
{
    const size_t other_arrays = 24; /* None is longer than the neurons and the rows together. */
    return ((row_limit(graph) + other_arrays) * (graph->neuron_count + other_arrays) +
            graph->input_count * affine_padded(symbols)) *
           sizeof(double);
}

/* The kernels read whole blocks, and each layer only what comes before it. */
static void check_layout(const network_graph *graph)
{
    size_t next = network_padded(graph->input_count);
    for (size_t i = 0; i < graph->layer_count; i++) {
        const network_layer *layer = &graph->layers[i];
        (void)INVARIANT(layer->first == next && layer->padded == network_padded(layer->width));
        (void)INVARIANT((layer->source | layer->source_count) % NETWORK_BLOCK == 0);
        (void)INVARIANT(layer->source_count > 0 && layer->source + layer->source_count <= next);
        next += layer->padded;
    }
    (void)INVARIANT(next <= graph->neuron_count);
}

bool sweep_init(network_sweep *sweep, const network_graph *graph, size_t symbols)
{
    const size_t neurons = graph->neuron_count;
    const size_t rows = row_limit(graph);
    check_layout(graph);
    *sweep = (network_sweep){.graph = graph,
                             .kernels = kernels_best(),
                             .rounding = (double)(neurons + 64) * 0x1p-52,
                             .symbol_stride = affine_padded(symbols),
                             .row_stride = neurons,
                             .row_limit = rows};
    sweep->live = calloc(3 * neurons + rows, sizeof *sweep->live);
    sweep->coefficients = calloc(rows, sizeof *sweep->coefficients);
    if (sweep->live == NULL || sweep->coefficients == NULL || !allocate_doubles(sweep)) {
        return false;
    }
    sweep->live_start = sweep->live + neurons;
    sweep->point_live = sweep->live_start + neurons;
    sweep->owner = sweep->point_live + neurons;
    return true;
}

void sweep_free(network_sweep *sweep)
{
    free(sweep->memory);
    free(sweep->live);
    free(sweep->coefficients);
}

size_t sweep_cost(const network_graph *graph, size_t symbols)
{
    /* In multiply-adds. */
    const size_t rate = tuning->network_products_per_work;
    const size_t inputs = input_row_limit(graph) - 1;
    size_t work = tuning->network_call_work * rate +
                  tuning->network_input_products * graph->input_count * symbols;
    size_t rows = inputs;
    bool half_idle = false;
    for (size_t i = 0; i < graph->layer_count; i++) {
        const network_layer *layer = &graph->layers[i];
        const bool hidden = i + 1 < graph->layer_count;
        const size_t weights = layer->padded * layer->source_count / (half_idle ? 2 : 1);
        half_idle = layer->kind == ACTIVATION_RELU;
        work += tuning->network_layer_work * rate +
                weights * (tuning->network_weight_products + layer->rounds +
                           (hidden && i > 0 ? rows : 0));
        if (hidden) {
            work += layer->padded *
                    ((half_idle ? tuning->network_relu_products : tuning->network_smooth_products) +
                     4 * rows + inputs * symbols);
        }
        if (i > 0 && sweep_carries_errors(graph, i - 1) && rows < SWEEP_MAX_ERROR_ROWS) {
            rows += layer->source_count / 16;
        }
    }
    return work / rate;
}

static void activate(double *values, const network_sweep *sweep, const network_layer *layer)
{
    if (layer->kind == ACTIVATION_RELU) {
        sweep->kernels->apply_relu(values, layer->padded);
    } else if (layer->kind == ACTIVATION_TANH) {
        sweep->kernels->apply_tanh(values, layer->padded);
    } else if (layer->kind == ACTIVATION_SIGMOID) {
        sweep->kernels->apply_sigmoid(values, layer->padded);
    } else if (layer->kind != ACTIVATION_NONE) {
        for (size_t i = 0; i < layer->width; i++) {
            values[i] = activation_at(network_activation(layer, i), values[i]);
        }
    }
}

const double *sweep_point(network_sweep *sweep, const double *inputs)
{
    const network_graph *graph = sweep->graph;
    memcpy(sweep->value, inputs, graph->input_count * sizeof *inputs);
    for (size_t i = 0; i < graph->layer_count; i++) {
        const network_layer *layer = &graph->layers[i];
        const size_t count = sweep->kernels->list_nonzero(sweep->point_live, sweep->value,
                                                          layer->source, layer->source_count);
        sweep->kernels->multiply(&(kernel_product){.out = sweep->value + layer->first,
                                                   .in = sweep->value,
                                                   .start = layer->bias,
                                                   .rows = 1,
                                                   .matrix = layer->by_source,
                                                   .matrix_first = layer->source,
                                                   .matrix_stride = layer->padded,
                                                   .width = layer->padded,
                                                   .picked = sweep->point_live,
                                                   .picked_count = count});
        activate(sweep->value + layer->first, sweep, layer);
    }
    return sweep->value + network_last(graph)->first;
}
