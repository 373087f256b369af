/* The forward sweep: see sweep.h. */
#include <math.h>
#include <string.h>

#include "base/invariant.h"
#include "base/tuning.h"
#include "numeric/line.h"
#include "policy/network/kernel.h"
#include "policy/network/sweep.h"

/* Moves the neuron's error, which is `reach`, into a generator of its own. */
static void add_generator(network_sweep *sweep, size_t neuron, double reach, size_t neurons_so_far)
{
    const size_t row = sweep->row_count++;
    double *coefficients = sweep->rows + row * sweep->row_stride;
    memset(coefficients, 0, neurons_so_far * sizeof *coefficients);
    coefficients[neuron] = 1.0;
    sweep->owner[row] = (uint32_t)neuron;
    sweep->reach[row] = reach;
    sweep->error[neuron] = sweep->rounding * sweep->magnitude[neuron] + SWEEP_FLOOR;
}

static bool take_input(network_sweep *sweep, size_t index, const affine *input)
{
    const double rounding = sweep->rounding + (double)sweep->symbol_count * 0x1p-52;
    const double radius = sweep->form_error[index] + input->error;
    const double charge = rounding * (fabs(input->centre) + radius) + SWEEP_FLOOR;
    const interval span = {input->centre - (radius + charge), input->centre + (radius + charge)};
    const interval box = affine_narrowed(input->range, span);
    const double lo = box.lo;
    const double hi = box.hi;
    if (!(fabs(lo) < SWEEP_CEILING && fabs(hi) < SWEEP_CEILING)) {
        return false;
    }
    const double middle = 0.5 * (lo + hi);
    const double size = greater(fabs(lo), fabs(hi));
    const double reach = 0.5 * fabs(hi - lo) + (0x1p-50 * size + SWEEP_FLOOR);

    if (input->error < reach && radius < reach / tuning->network_least_width) {
        sweep->form_centre[index] = input->centre - middle;
        sweep->form_error[index] = input->error + charge;
    } else {
        /* The range alone says more than the form. */
        memset(sweep->terms + index * sweep->symbol_stride, 0,
               sweep->symbol_stride * sizeof *sweep->terms);
        sweep->form_centre[index] = 0.0;
        sweep->form_error[index] = reach + rounding * size;
    }
    sweep->rows[index] = middle;
    sweep->lo[index] = lo;
    sweep->hi[index] = hi;
    sweep->extent[index] = size;
    sweep->box_radius[index] = reach + sweep->rounding * size;
    sweep->error[index] = sweep->box_radius[index];
    sweep->magnitude[index] = fabs(middle) + reach;
    if (hi - lo > tuning->network_least_width * size && sweep->row_count <= SWEEP_MAX_INPUT_ROWS) {
        add_generator(sweep, index, reach, network_padded(sweep->graph->input_count));
    }
    return true;
}

static void list_live_inputs(network_sweep *sweep)
{
    const size_t count = sweep->graph->input_count;
    for (size_t i = 0; i < count; i++) {
        sweep->live[i] = (uint32_t)i;
        sweep->live_start[i / NETWORK_BLOCK + 1] = (uint32_t)(i + 1);
    }
}

static bool take_inputs(network_sweep *sweep, const affine *const *inputs)
{
    const size_t count = sweep->graph->input_count;
    sweep->symbol_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i]->count > sweep->symbol_count) {
            sweep->symbol_count = inputs[i]->count;
        }
    }
    if (!INVARIANT(sweep->symbol_count <= sweep->symbol_stride)) {
        return false;
    }
    sweep->kernels->take_terms(sweep, inputs);
    sweep->row_count = sweep->dense_rows = 1;
    for (size_t i = 0; i < count; i++) {
        if (!take_input(sweep, i, inputs[i])) {
            return false;
        }
    }
    sweep->input_rows = sweep->row_count;
    list_live_inputs(sweep);
    return true;
}

/* Takes row 0 and the later dense rows through the layer's weights. */
static kernel_product forward_product(network_sweep *sweep, const network_layer *layer)
{
    return (kernel_product){.out = sweep->rows + layer->first,
                            .in = sweep->rows,
                            .start = layer->bias,
                            .rows = sweep->dense_rows,
                            .stride = sweep->row_stride,
                            .matrix = layer->by_source,
                            .matrix_first = layer->source,
                            .matrix_stride = layer->padded,
                            .width = layer->padded,
                            .picked =
                                sweep->live + sweep->live_start[layer->source / NETWORK_BLOCK],
                            .picked_count = sweep_live_sources(sweep, layer)};
}

/* Sets the layer's `values` to the magnitudes of `matrix` times its sources' `values`. */
static void multiply_magnitudes(double *values, network_sweep *sweep, const network_layer *layer,
                                const double *matrix)
{
    kernel_product product = forward_product(sweep, layer);
    product.out = values + layer->first;
    product.in = values;
    product.start = NULL;
    product.matrix = matrix;
    sweep->kernels->multiply_magnitudes(&product);
}

static void multiply(network_sweep *sweep, const network_layer *layer)
{
    const kernel_product product = forward_product(sweep, layer);
    sweep->kernels->multiply(&product);
    multiply_magnitudes(sweep->error, sweep, layer, layer->by_source);
    if (layer->rounds) {
        multiply_magnitudes(sweep->extent, sweep, layer, layer->sizes);
    }
}

/* A generator that arose in the layer before has just its owner's weights as coefficients. */
static void find_coefficients(network_sweep *sweep, const network_layer *layer)
{
    for (size_t row = 0; row < sweep->dense_rows; row++) {
        sweep->coefficients[row] = sweep->rows + row * sweep->row_stride + layer->first;
    }
    for (size_t row = sweep->dense_rows; row < sweep->row_count; row++) {
        const size_t owner = sweep->owner[row];
        const bool read = owner >= layer->source && owner < layer->source + layer->source_count;
        sweep->coefficients[row] =
            read ? layer->by_source + (owner - layer->source) * layer->padded : sweep->zeros;
    }
    sweep->dense_rows = sweep->row_count;
}

static size_t count_above(const double *values, size_t count, double threshold)
{
    size_t above = 0;
    for (size_t i = 0; i < count; i++) {
        above += values[i] > threshold;
    }
    return above;
}

/* Gives generators to the layer's larger errors, as far as half of the free rows go. */
static void carry_errors(network_sweep *sweep, const network_layer *layer)
{
    const size_t end = layer->first + layer->width;
    double widths = 0.0;
    double sizes = 0.0;
    for (size_t i = layer->first; i < end; i++) {
        widths += sweep->hi[i] - sweep->lo[i];
        sizes += sweep->magnitude[i];
    }
    const size_t room = (sweep->row_limit - sweep->row_count) / 2;
    double threshold =
        (tuning->network_least_error * 0.5 * fabs(widths) + tuning->network_least_width * sizes) /
            (double)layer->width +
        4.0 * SWEEP_FLOOR;
    while (layer->width > room &&
           count_above(sweep->error + layer->first, layer->width, threshold) > room) {
        threshold *= 1.5;
    }
    for (size_t i = layer->first; i < end; i++) {
        if (sweep->error[i] > threshold) {
            add_generator(sweep, i, sweep->error[i], layer->first + layer->padded);
        }
    }
}

static bool take_hidden_layer(network_sweep *sweep, size_t index)
{
    const network_layer *layer = &sweep->graph->layers[index];
    multiply(sweep, layer);
    find_coefficients(sweep, layer);
    if (!sweep->kernels->activate(sweep, layer)) {
        return false;
    }
    if (sweep_carries_errors(sweep->graph, index)) {
        carry_errors(sweep, layer);
    }
    return true;
}

void sweep_forward(network_sweep *sweep, const affine *const *inputs)
{
    const network_graph *graph = sweep->graph;
    sweep->bounded = take_inputs(sweep, inputs);
    for (size_t i = 0; sweep->bounded && i + 1 < graph->layer_count; i++) {
        sweep->bounded = take_hidden_layer(sweep, i);
    }
    const network_layer *last = network_last(graph);
    if (sweep->bounded && last->rounds) {
        multiply_magnitudes(sweep->extent, sweep, last, last->sizes);
    }
    sweep->bounded = sweep->bounded && sweep->kernels->finish_outputs(sweep, last);
}

void sweep_estimate(double *outputs, const network_sweep *sweep)
{
    const network_layer *last = network_last(sweep->graph);
    for (size_t i = 0; i < last->width; i++) {
        const double centre = sweep->bounded ? sweep->rows[last->first + i] : 0.0;
        outputs[i] = activation_at(network_activation(last, i), centre);
    }
}
