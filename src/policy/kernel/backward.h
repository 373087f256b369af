/* The work on each neuron in the backward sweep. sweep.h explains the rounding. */
#ifndef SMALTO_POLICY_KERNEL_BACKWARD_H
#define SMALTO_POLICY_KERNEL_BACKWARD_H

#include "policy/kernel/products.h"

TARGET static kernel_sum sum_intervals(const network_sweep *sweep, const network_layer *layer)
{
    vector centre = splat(0.0);
    vector error = splat(0.0);
    for (size_t at = layer->source; at < layer->source + layer->source_count; at += LANES) {
        const vector factor = load(sweep->factor + at);
        const vector lo = load(sweep->lo + at);
        const vector hi = load(sweep->hi + at);
        const vector radius =
            multiply_add(splat(sweep->rounding), larger(-lo, hi), 0.5 * (hi - lo) + SWEEP_FLOOR);
        centre = multiply_add(factor, 0.5 * (lo + hi), centre);
        error = multiply_add(magnitude(factor), radius, error);
    }
    return (kernel_sum){lane_sum(centre), lane_sum(error)};
}

INLINE void pass_back(network_sweep *sweep, const network_layer *layer)
{
    if (layer->source + layer->source_count <= NETWORK_BLOCK) {
        /* The layer has weights for the first block of inputs only, however many there are. */
        const size_t inputs = sweep->graph->input_count;
        const size_t read = inputs < layer->source_count ? inputs : layer->source_count;
        for (size_t j = 0; j < read; j++) {
            sweep->factor[j] += dot(layer->by_source + j * layer->padded,
                                    sweep->factor + layer->first, layer->padded, false);
        }
        return;
    }
    const uint32_t from = sweep->live_start[layer->first / NETWORK_BLOCK];
    const uint32_t to = sweep->live_start[(layer->first + layer->padded) / NETWORK_BLOCK];
    const kernel_product product =
        sweep_backward_product(sweep, layer, sweep->live + from, to - from);
    multiply_rows(&product, 0, 1, false);
}

TARGET static kernel_sum substitute_lines(network_sweep *sweep)
{
    vector centre = splat(0.0);
    vector error = splat(0.0);
    for (size_t i = sweep->graph->layer_count - 1; i-- > 0;) {
        const network_layer *layer = &sweep->graph->layers[i];
        for (size_t at = layer->first; at < layer->first + layer->padded; at += LANES) {
            const vector factor = load(sweep->factor + at);
            centre = multiply_add(factor, load(sweep->intercept + at), centre);
            error = multiply_add(magnitude(factor), load(sweep->penalty + at), error);
            store(sweep->factor + at, factor * load(sweep->slope + at));
        }
        pass_back(sweep, layer);
    }
    return (kernel_sum){lane_sum(centre), lane_sum(error)};
}

#endif
