#include "policy/network/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static smalto_status name_neurons(linear *values, network_builder *builder, size_t first,
                                  size_t count)
{
    void *memory = NULL;
    TRY(builder_take(&memory, builder, count, sizeof(linear_term)));
    linear_term *terms = memory;
    for (size_t i = 0; i < count; i++) {
        terms[i] = (linear_term){{1.0, 1.0}, 1.0, (uint32_t)(first + i)};
        values[i] = (linear){.terms = &terms[i], .count = 1};
    }
    return SMALTO_OK;
}

smalto_status builder_inputs(linear **inputs, network_builder *builder, size_t count)
{
    if (count == 0 || count > NETWORK_MAX_INPUTS) {
        return FAIL_INPUT(builder->error,
                          "the network has %zu inputs, and Smalto takes from 1 to %d. Use a policy "
                          "that reads a state vector",
                          count, NETWORK_MAX_INPUTS);
    }
    builder->terms = malloc(NETWORK_MAX_NEURONS * sizeof *builder->terms);
    builder->places = calloc(NETWORK_MAX_NEURONS, sizeof *builder->places);
    builder->overflow_share = calloc(NETWORK_MAX_NEURONS, sizeof *builder->overflow_share);
    if (builder->terms == NULL || builder->places == NULL || builder->overflow_share == NULL) {
        return FAIL_MEMORY(builder->error);
    }
    builder->graph->input_count = count;
    builder->graph->neuron_count = network_padded(count);
    TRY(builder_values(inputs, builder, count));
    return name_neurons(*inputs, builder, 0, count);
}

static void find_sources(network_layer *layer, const linear *values)
{
    size_t lowest = layer->first - 1;
    size_t end = 0;
    for (size_t i = 0; i < layer->width; i++) {
        for (size_t k = 0; k < values[i].count; k++) {
            const size_t neuron = values[i].terms[k].neuron;
            lowest = neuron < lowest ? neuron : lowest;
            end = neuron >= end ? neuron + 1 : end;
        }
    }
    layer->source = lowest / NETWORK_BLOCK * NETWORK_BLOCK;
    layer->source_count = end > 0 ? network_padded(end) - layer->source : NETWORK_BLOCK;
}

static bool allocate_arrays(network_layer *layer)
{
    double **const rows[] = {
        &layer->bias,      &layer->bias_error, &layer->weight_error, &layer->weight_size,
        &layer->low,       &layer->high,       &layer->share,        &layer->addition_share,
        &layer->additions, &layer->bias_size};
    const size_t weights = layer->padded * layer->source_count;
    const size_t matrices = layer->cancels ? 3 : 2;
    layer->by_source = network_doubles(matrices * weights + COUNT_OF(rows) * layer->padded);
    if (layer->by_source == NULL) {
        return false;
    }
    layer->by_neuron = layer->by_source + weights;
    layer->sizes = layer->cancels ? layer->by_neuron + weights : layer->by_source;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        *rows[i] = layer->by_source + matrices * weights + i * layer->padded;
    }
    return true;
}

/* The middle of `x`; *error is at least its distance from either end. */
static double split(double *error, interval x)
{
    const double middle = interval_middle(x);
    *error = interval_reach(x, middle);
    return middle;
}

static void fill_neuron(network_layer *layer, size_t index, const linear *value)
{
    layer->bias[index] = split(&layer->bias_error[index], value->constant);
    for (size_t k = 0; k < value->count; k++) {
        double error = 0.0;
        const double weight = split(&error, value->terms[k].weight);
        const size_t source = value->terms[k].neuron - layer->source;
        layer->by_source[source * layer->padded + index] = weight;
        layer->by_neuron[index * layer->source_count + source] = weight;
        layer->weight_size[index] += fabs(weight);
        if (error > NETWORK_WEIGHT_TOLERANCE * fabs(weight)) {
            layer->weight_error[index] = add_up(layer->weight_error[index], error);
        }
    }
}

smalto_status builder_layer(linear *values, network_builder *builder, size_t count,
                            const activation *functions, size_t step)
{
    network_graph *graph = builder->graph;
    if (count == 0) {
        return SMALTO_OK;
    }
    network_layer layer = {.first = graph->neuron_count,
                           .width = count,
                           .padded = network_padded(count),
                           .kind = functions->kind,
                           .cancels = !builder->real && roundoff_cancels(values, count)};
    if (graph->layer_count == NETWORK_MAX_LAYERS + builder->uncounted_layers ||
        layer.first + layer.padded > NETWORK_MAX_NEURONS) {
        return builder_too_large(builder);
    }
    find_sources(&layer, values);
    builder->weight_count += layer.padded * layer.source_count;
    if (builder->weight_count > NETWORK_MAX_WEIGHTS) {
        return builder_too_large(builder);
    }
    TRY(budget_take(builder->budget, network_layer_bytes(&layer), builder->error));
    if (!ARRAY_RESERVE(graph->layers, builder->layer_capacity, graph->layer_count + 1) ||
        !allocate_arrays(&layer)) {
        return FAIL_MEMORY(builder->error);
    }
    network_layer *added = &graph->layers[graph->layer_count++];
    *added = layer;
    graph->neuron_count += layer.padded;
    for (size_t i = 0; i < count; i++) {
        if (!linear_is_finite(values[i].constant)) {
            return builder_not_finite(builder);
        }
        fill_neuron(added, i, &values[i]);
        added->low[i] = functions[i * step].low;
        added->high[i] = functions[i * step].high;
        if (!builder->real) {
            builder_round_neuron(added, builder, i, &values[i]);
        }
    }
    return name_neurons(values, builder, layer.first, count);
}

/* Whether the values are the neurons from `first` on, in order, with no rounding or this share. */
static bool are_neurons(const network_builder *builder, const linear *values, size_t count,
                        size_t first, double share)
{
    for (size_t i = 0; i < count; i++) {
        const linear *x = &values[i];
        if (x->count != 1 || x->terms->neuron != first + i ||
            !linear_is_exactly(x->terms->weight, 1.0) || !linear_is_exactly(x->constant, 0.0) ||
            !(builder->real || x->roundoff == NULL || x->roundoff->share == share)) {
            return false;
        }
    }
    return true;
}

bool builder_are_inputs(const network_builder *builder, const linear *values, size_t count)
{
    return are_neurons(builder, values, count, 0,
                       builder->format != NULL ? builder->format->unit : 0.0);
}

smalto_status builder_outputs(network_builder *builder, const linear *values, size_t count)
{
    const network_graph *graph = builder->graph;
    if (graph->layer_count == 0 || network_last(graph)->width != count ||
        !are_neurons(builder, values, count, network_last(graph)->first, 0.0)) {
        linear *copies = NULL;
        TRY(builder_values(&copies, builder, count));
        memcpy(copies, values, count * sizeof *copies);
        TRY(builder_layer(copies, builder, count, &(activation){.kind = ACTIVATION_NONE}, 0));
    }
    return builder_keep_overflow_shares(builder);
}
