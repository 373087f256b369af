/* The work on each neuron in the forward and backward sweeps. sweep.h explains the rounding. */
#ifndef SMALTO_POLICY_KERNEL_STEPS_H
#define SMALTO_POLICY_KERNEL_STEPS_H

#include "policy/kernel/vector.h"

TARGET static double tally(double *sizes, bool *shared, const double *terms, size_t count)
{
    vector total = splat(0.0);
    vector overlap = splat(0.0);
    for (size_t k = 0; k < count; k += LANES) {
        const vector size = magnitude(load(terms + k));
        overlap += smaller(size, load(sizes + k));
        store(sizes + k, load(sizes + k) + size);
        total += size;
    }
    *shared = *shared || lane_sum(overlap) > 0.0;
    return lane_sum(total);
}

/* Adds what is uncertain about the weights to each neuron's error, and sets its penalty to that
 * plus the rounding of its weighted sum. The error from the sources covers this rounding; so does
 * the weights' size times the largest source, which leaves out the slack of earlier lines. */
TARGET static void charge(network_sweep *sweep, const network_layer *given)
{
    const network_layer layer = *given;
    const double rounding = sweep->rounding;
    double *errors = sweep->error + layer.first;
    double *penalties = sweep->penalty + layer.first;
    vector largest = splat(0.0);
    for (size_t j = 0; j < layer.source_count; j += LANES) {
        largest = larger(largest, load(sweep->magnitude + layer.source + j));
    }
    const double source = lane_largest(largest) * (1.0 + rounding);
    for (size_t i = 0; i < layer.padded; i += LANES) {
        const vector own = load(layer.bias_error + i) + source * load(layer.weight_error + i) +
                           (rounding * magnitude(load(layer.bias + i)) + SWEEP_FLOOR);
        const vector inherited = load(errors + i);
        const vector by_size = rounding * source * load(layer.weight_size + i);
        store(penalties + i, smaller(by_size, inherited) + own);
        store(errors + i, inherited + own);
    }
}

/* The sum, over some rows, of each coefficient's magnitude times its generator's reach. */
INLINE vector reach_of_rows(const network_sweep *sweep, size_t at, size_t from, size_t to)
{
    const size_t stride = sweep->graph->neuron_count;
    vector total = splat(0.0);
    for (size_t row = from; row < to; row++) {
        total = multiply_add(magnitude(load(sweep->rows + row * stride + at)),
                             splat(sweep->reach[row]), total);
    }
    return total;
}

/* How far the inputs' forms move a neuron: by *shift, give or take the result. */
INLINE vector reach_of_forms(vector *shift, const network_sweep *sweep, size_t at)
{
    const size_t stride = sweep->graph->neuron_count;
    const double *rows = sweep->rows + at;
    vector total = splat(0.0);
    *shift = splat(0.0);
    for (size_t row = 1; row < sweep->input_rows; row++) {
        const vector coefficient = load(rows + row * stride);
        const size_t input = sweep->owner[row];
        *shift = multiply_add(coefficient, splat(sweep->form_centre[input]), *shift);
        total = multiply_add(magnitude(coefficient), splat(sweep->form_error[input]), total);
    }
    for (size_t k = 0; k < sweep->symbol_count; k += AFFINE_BLOCK) {
        vector sums[AFFINE_BLOCK] = {{0}};
        for (size_t row = 1; row < sweep->input_rows; row++) {
            const vector coefficient = load(rows + row * stride);
            const double *terms = sweep->terms + sweep->owner[row] * sweep->symbol_stride + k;
            UNROLLED
            for (size_t i = 0; i < AFFINE_BLOCK; i++) {
                sums[i] = multiply_add(coefficient, splat(terms[i]), sums[i]);
            }
        }
        _Static_assert(AFFINE_BLOCK == 4, "the sum below lists a block's symbols");
        total +=
            (magnitude(sums[0]) + magnitude(sums[1])) + (magnitude(sums[2]) + magnitude(sums[3]));
    }
    return total;
}

/* Sets each neuron's interval and magnitude, before its activation. */
TARGET static bool enclose(network_sweep *sweep, const network_layer *layer)
{
    const size_t end = layer->first + layer->padded;
    vector sizes = splat(0.0);
    for (size_t at = layer->first; at < end; at += LANES) {
        const vector centre = load(sweep->rows + at);
        const vector box = reach_of_rows(sweep, at, 1, sweep->input_rows);
        const vector errors =
            reach_of_rows(sweep, at, sweep->input_rows, sweep->row_count) + load(sweep->error + at);
        const vector size = magnitude(centre) + box + errors;
        vector down = box;
        vector up = box;
        if (sweep->correlated) {
            vector shift;
            const vector reach = reach_of_forms(&shift, sweep, at);
            down = smaller(reach - shift, box);
            up = smaller(reach + shift, box);
        }
        const vector rest = multiply_add(splat(sweep->rounding), size, errors);
        store(sweep->lines.lo + at, centre - (down + rest));
        store(sweep->lines.hi + at, centre + (up + rest));
        store(sweep->magnitude + at, size);
        sizes += size;
    }
    return lane_sum(sizes) < SWEEP_CEILING;
}

/* Takes each neuron's form through its line. A neuron that is surely 0 gets the magnitude 0. */
TARGET static bool apply_lines(network_sweep *sweep, const network_layer *layer)
{
    const sweep_lines lines = sweep->lines;
    const size_t stride = sweep->graph->neuron_count;
    const size_t row_count = sweep->row_count;
    const size_t first = layer->first;
    const size_t end = first + layer->padded;
    double *const rows = sweep->rows;
    vector sizes = splat(0.0);
    for (size_t at = first; at < end; at += LANES) {
        const vector slope = load(lines.slope + at);
        const vector offset = load(lines.offset + at);
        const vector slack = load(lines.slack + at);
        const vector steepness = magnitude(slope);
        const vector size =
            multiply_add(steepness, load(sweep->magnitude + at), magnitude(offset) + slack);
        const vector own = multiply_add(splat(sweep->rounding), size, slack + SWEEP_FLOOR);
        store(rows + at, multiply_add(slope, load(rows + at), offset));
        for (size_t row = 1; row < row_count; row++) {
            store(rows + row * stride + at, slope * load(rows + row * stride + at));
        }
        store(sweep->magnitude + at, size);
        store(sweep->error + at, multiply_add(steepness, load(sweep->error + at), own));
        store(sweep->penalty + at, multiply_add(steepness, load(sweep->penalty + at), own));
        store(sweep->intercept + at, multiply_add(slope, load(layer->bias + at - first), offset));
        sizes += size;
    }
    return lane_sum(sizes) < SWEEP_CEILING;
}

TARGET static kernel_sum sum_intervals(const network_sweep *sweep, const network_layer *layer)
{
    vector centre = splat(0.0);
    vector error = splat(0.0);
    for (size_t at = layer->source; at < layer->source + layer->source_count; at += LANES) {
        const vector factor = load(sweep->factor + at);
        const vector lo = load(sweep->lines.lo + at);
        const vector hi = load(sweep->lines.hi + at);
        const vector radius =
            multiply_add(splat(sweep->rounding), larger(-lo, hi), 0.5 * (hi - lo) + SWEEP_FLOOR);
        centre = multiply_add(factor, 0.5 * (lo + hi), centre);
        error = multiply_add(magnitude(factor), radius, error);
    }
    return (kernel_sum){lane_sum(centre), lane_sum(error)};
}

TARGET static kernel_sum substitute_lines(network_sweep *sweep, const network_layer *layer)
{
    const size_t end = layer->first + layer->padded;
    vector centre = splat(0.0);
    vector error = splat(0.0);
    for (size_t at = layer->first; at < end; at += LANES) {
        const vector factor = load(sweep->factor + at);
        centre = multiply_add(factor, load(sweep->intercept + at), centre);
        error = multiply_add(magnitude(factor), load(sweep->penalty + at), error);
        store(sweep->factor + at, factor * load(sweep->lines.slope + at));
    }
    return (kernel_sum){lane_sum(centre), lane_sum(error)};
}

#endif
