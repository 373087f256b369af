/* The work on each neuron in the forward sweep. sweep.h explains the rounding. */
#ifndef SMALTO_POLICY_KERNEL_FORWARD_H
#define SMALTO_POLICY_KERNEL_FORWARD_H

#include "policy/kernel/activations.h"
#include "policy/kernel/products.h"

/* Loops over rows work on a group of vectors side by side, which shares their overhead and hides
 * their latency. The size of a group is a constant wherever these functions are inlined. */

/* Neurons before their activation. */
typedef struct {
    vector error, penalty, lo, hi, magnitude;
} vector_sum;

/* At least the magnitude of each of the layer's sources, with room for its own rounding. */
INLINE double largest_source(const network_sweep *sweep, const network_layer *layer)
{
    vector largest = splat(0.0);
    for (size_t j = 0; j < layer->source_count; j += LANES) {
        largest = larger(largest, load(sweep->magnitude + layer->source + j));
    }
    return lane_largest(largest) * (1.0 + sweep->rounding);
}

/* Adds what is uncertain about the weights to the error from the sources. The penalty is that plus
 * the rounding of the weighted sum. The error from the sources covers this rounding; so does the
 * weights' size times the largest source, which leaves out the slack of earlier lines. */
INLINE void charge(vector_sum *sum, const network_sweep *sweep, const network_layer *layer,
                   size_t index, double source)
{
    const vector own =
        multiply_add(splat(source), load(layer->weight_error + index),
                     multiply_add(splat(sweep->rounding), magnitude(load(layer->bias + index)),
                                  load(layer->bias_error + index) + SWEEP_FLOOR));
    const vector inherited = load(sweep->error + layer->first + index);
    const vector by_size = sweep->rounding * source * load(layer->weight_size + index);
    sum->penalty = smaller(by_size, inherited) + own;
    sum->error = inherited + own;
}

/* How far a runtime's rounding moves sums whose magnitudes are at most `total`: see network.h. */
INLINE vector runtime_error(const network_sweep *sweep, const network_layer *layer, size_t index,
                            vector total)
{
    const vector size = load(sweep->extent + layer->first + index) + load(layer->bias_size + index);
    const vector larger_part = 0.5 * (size + smaller(total, size));
    const double live = (double)sweep_live_sources(sweep, layer);
    const vector additions =
        smaller(load(layer->additions + index), splat(greater(live - 1.0, 0.0)));
    return multiply_add(load(layer->share + index), size,
                        additions * load(layer->addition_share + index) * larger_part);
}

INLINE void round_sum(vector_sum *sum, const network_sweep *sweep, const network_layer *layer,
                      size_t index)
{
    const vector error = runtime_error(sweep, layer, index, larger(-sum->lo, sum->hi));
    sum->error += error;
    sum->penalty += error;
    sum->magnitude += error;
    sum->lo -= error;
    sum->hi += error;
}

INLINE void round_activation(vector_line *line, const network_layer *layer)
{
    const vector error = multiply_add(splat(layer->activation_share), larger(-line->lo, line->hi),
                                      splat(layer->activation_error));
    line->slack += error;
    line->lo -= error;
    line->hi += error;
}

/* Adds, for some rows, each coefficient's magnitude times its generator's reach. */
INLINE void add_reach(vector *totals, const network_sweep *sweep, size_t index, size_t group,
                      size_t from, size_t to)
{
    for (size_t row = from; row < to; row++) {
        const double *coefficients = sweep->coefficients[row] + index;
        const vector reach = splat(sweep->reach[row]);
        UNROLLED
        for (size_t v = 0; v < group; v++) {
            totals[v] = multiply_add(magnitude(load(coefficients + v * LANES)), reach, totals[v]);
        }
    }
}

/* Adds the magnitudes of the neurons' terms for one block of symbols. */
INLINE void add_terms(vector *totals, const network_sweep *sweep, size_t index, size_t group,
                      size_t symbol)
{
    vector sums[AFFINE_BLOCK][TILE_VECTORS];
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        sums[0][v] = sums[1][v] = sums[2][v] = sums[3][v] = splat(0.0);
    }
    for (size_t row = 1; row < sweep->input_rows; row++) {
        const double *coefficients = sweep->coefficients[row] + index;
        const double *terms = sweep->terms + sweep->owner[row] * sweep->symbol_stride + symbol;
        UNROLLED
        for (size_t k = 0; k < AFFINE_BLOCK; k++) {
            UNROLLED
            for (size_t v = 0; v < group; v++) {
                sums[k][v] =
                    multiply_add(load(coefficients + v * LANES), splat(terms[k]), sums[k][v]);
            }
        }
    }
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        totals[v] += (magnitude(sums[0][v]) + magnitude(sums[1][v])) +
                     (magnitude(sums[2][v]) + magnitude(sums[3][v]));
    }
}

/* Adds how far the inputs' forms move the neurons: by a shift, give or take a reach. */
INLINE void add_forms(vector *shifts, vector *reaches, const network_sweep *sweep, size_t index,
                      size_t group)
{
    for (size_t k = 0; k < sweep->symbol_count; k += AFFINE_BLOCK) {
        add_terms(reaches, sweep, index, group, k);
    }
    for (size_t row = 1; row < sweep->input_rows; row++) {
        const double *coefficients = sweep->coefficients[row] + index;
        const vector centre = splat(sweep->form_centre[sweep->owner[row]]);
        const vector error = splat(sweep->form_error[sweep->owner[row]]);
        UNROLLED
        for (size_t v = 0; v < group; v++) {
            const vector coefficient = load(coefficients + v * LANES);
            shifts[v] = multiply_add(coefficient, centre, shifts[v]);
            reaches[v] = multiply_add(magnitude(coefficient), error, reaches[v]);
        }
    }
}

/* The inputs' box and their forms each give an interval; this takes the better of each end. */
INLINE void enclose(vector_sum *sums, const network_sweep *sweep, size_t index, size_t group)
{
    vector boxes[TILE_VECTORS];
    vector errors[TILE_VECTORS];
    vector shifts[TILE_VECTORS];
    vector reaches[TILE_VECTORS];
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        boxes[v] = shifts[v] = splat(0.0);
        reaches[v] = splat(sweep->correlated ? 0.0 : INFINITY);
        errors[v] = sums[v].error;
    }
    if (sweep->correlated) {
        add_forms(shifts, reaches, sweep, index, group);
    }
    add_reach(boxes, sweep, index, group, 1, sweep->input_rows);
    add_reach(errors, sweep, index, group, sweep->input_rows, sweep->row_count);
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        const vector centre = load(sweep->coefficients[0] + index + v * LANES);
        sums[v].magnitude = magnitude(centre) + boxes[v] + errors[v];
        const vector rest = multiply_add(splat(sweep->rounding), sums[v].magnitude, errors[v]);
        const vector lo = centre - (smaller(reaches[v] - shifts[v], boxes[v]) + rest);
        const vector hi = centre + (smaller(reaches[v] + shifts[v], boxes[v]) + rest);
        /* The ends cross only on an empty set, where any proper interval is right. */
        sums[v].lo = smaller(hi, lo);
        sums[v].hi = larger(lo, hi);
    }
}

/* Takes the neurons through their lines, except for their generators, and returns their magnitudes.
 * A neuron that is surely 0 gets the magnitude 0. */
INLINE vector apply_line(const network_sweep *sweep, const network_layer *layer, size_t index,
                         const vector_sum *sum, const vector_line *line)
{
    const size_t at = layer->first + index;
    const vector steepness = magnitude(line->slope);
    const vector size =
        multiply_add(steepness, sum->magnitude, magnitude(line->offset) + line->slack);
    const vector own = multiply_add(splat(sweep->rounding), size, line->slack + SWEEP_FLOOR);
    store(sweep->rows + at, multiply_add(line->slope, load(sweep->rows + at), line->offset));
    store(sweep->lo + at, line->lo);
    store(sweep->hi + at, line->hi);
    store(sweep->extent + at, larger(-line->lo, line->hi));
    store(sweep->slope + at, line->slope);
    store(sweep->magnitude + at, size);
    store(sweep->error + at, multiply_add(steepness, sum->error, own));
    store(sweep->penalty + at, multiply_add(steepness, sum->penalty, own));
    store(sweep->intercept + at,
          multiply_add(line->slope, load(layer->bias + index), line->offset));
    return size;
}

/* Returns the sum of the magnitudes before and after the activation. */
INLINE vector activate_group(activation_kind kind, const network_sweep *sweep,
                             const network_layer *layer, size_t index, size_t group, double source)
{
    vector_sum sums[TILE_VECTORS];
    vector_line lines[TILE_VECTORS];
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        charge(&sums[v], sweep, layer, index + v * LANES, source);
    }
    enclose(sums, sweep, index, group);
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        if (layer->rounds) {
            round_sum(&sums[v], sweep, layer, index + v * LANES);
        }
        lines[v] = relax_lanes(kind, layer, index + v * LANES, sums[v].lo, sums[v].hi);
        if (kind != ACTIVATION_RELU) {
            round_activation(&lines[v], layer);
        }
    }
    vector sizes = splat(0.0);
    UNROLLED
    for (size_t v = 0; v < group; v++) {
        sizes +=
            sums[v].magnitude + apply_line(sweep, layer, index + v * LANES, &sums[v], &lines[v]);
    }
    /* The last layer is bounded backward, so nothing reads the generators of the one before. */
    const size_t rows = layer + 1 == network_last(sweep->graph) ? 1 : sweep->row_count;
    for (size_t row = 1; row < rows; row++) {
        const double *from = sweep->coefficients[row] + index;
        double *to = sweep->rows + row * sweep->row_stride + layer->first + index;
        UNROLLED
        for (size_t v = 0; v < group; v++) {
            store(to + v * LANES, lines[v].slope * load(from + v * LANES));
        }
    }
    return sizes;
}

INLINE bool activate_as(activation_kind kind, const network_sweep *sweep,
                        const network_layer *layer, size_t group)
{
    const double source = largest_source(sweep, layer);
    vector sizes = splat(0.0);
    size_t index = 0;
    for (; group > 1 && index + group * LANES <= layer->padded; index += group * LANES) {
        sizes += activate_group(kind, sweep, layer, index, group, source);
    }
    for (; index < layer->padded; index += LANES) {
        sizes += activate_group(kind, sweep, layer, index, 1, source);
    }
    /* Nothing reads the padding, so it is not live. */
    for (size_t i = layer->width; i < layer->padded; i++) {
        sweep->magnitude[layer->first + i] = 0.0;
    }
    uint32_t *start = sweep->live_start + layer->first / NETWORK_BLOCK;
    uint32_t *const list = sweep->live;
    const double *magnitudes = sweep->magnitude;
    size_t live = *start;
    for (size_t at = layer->first, end = at + layer->padded; at < end; at += NETWORK_BLOCK) {
        live += list_block(list + live, magnitudes, at);
        *++start = (uint32_t)live;
    }
    return lane_sum(sizes) < SWEEP_CEILING;
}

TARGET static bool activate(network_sweep *sweep, const network_layer *layer)
{
    const activation_kind kind = layer->kind;
    if (kind == ACTIVATION_RELU) {
        return activate_as(ACTIVATION_RELU, sweep, layer, TILE_VECTORS);
    }
    if (kind == ACTIVATION_TANH || kind == ACTIVATION_SIGMOID) {
        return activate_as(kind, sweep, layer, TILE_VECTORS);
    }
    return activate_as(kind, sweep, layer, 1);
}

/* At least how far the sources' intervals let the weighted sum stray from its centre. */
INLINE double spread(const network_sweep *sweep, const network_layer *layer, const double *weights)
{
    vector sum = splat(0.0);
    for (size_t j = 0; j < layer->source_count; j += LANES) {
        const size_t at = layer->source + j;
        const vector centre = load(sweep->rows + at);
        const vector reach = larger(load(sweep->hi + at) - centre, centre - load(sweep->lo + at));
        sum = multiply_add(magnitude(load(weights + j)), reach, sum);
    }
    return lane_sum(sum);
}

TARGET static bool finish_outputs(network_sweep *sweep, const network_layer *layer)
{
    for (size_t i = 0; i < layer->width; i++) {
        const double *weights = layer->by_neuron + i * layer->source_count;
        sweep->rows[layer->first + i] =
            layer->bias[i] + dot(weights, sweep->rows + layer->source, layer->source_count, false);
        sweep->error[layer->first + i] =
            dot(weights, sweep->error + layer->source, layer->source_count, true);
        if (layer->rounds) {
            sweep->magnitude[layer->first + i] =
                fabs(sweep->rows[layer->first + i]) + spread(sweep, layer, weights);
        }
    }
    const double source = largest_source(sweep, layer);
    for (size_t index = 0; index < layer->width; index += LANES) {
        vector_sum sum;
        charge(&sum, sweep, layer, index, source);
        if (layer->rounds) {
            const vector total = load(sweep->magnitude + layer->first + index) + sum.penalty;
            sum.penalty += runtime_error(sweep, layer, index, total);
        }
        store(sweep->penalty + layer->first + index, sum.penalty);
    }
    const double *overflow_share = sweep->graph->overflow_share;
    return overflow_share == NULL || dot(overflow_share, sweep->extent, layer->first, false) < 1.0;
}

#endif
