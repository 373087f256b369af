/* The forward sweep: see sweep.h. */
#include <math.h>
#include <string.h>

#include "policy/network/kernel.h"
#include "policy/network/sweep.h"

/* A width below this share of a value's size is rounding noise, and gets no generator. */
static const double NOISE = 0x1p-36;
/* Nor does an error below this share of the layer's mean radius. */
static const double SMALL_ERROR = 0x1p-9;

/* Moves the neuron's error, which is `reach`, into a generator of its own. */
static void add_generator(network_sweep *sweep, size_t neuron, double reach, size_t neurons_so_far)
{
    const size_t row = sweep->row_count++;
    double *coefficients = sweep->rows + row * sweep->graph->neuron_count;
    memset(coefficients, 0, neurons_so_far * sizeof *coefficients);
    coefficients[neuron] = 1.0;
    sweep->owner[row] = (uint32_t)neuron;
    sweep->reach[row] = reach;
    sweep->error[neuron] = sweep->rounding * sweep->magnitude[neuron] + SWEEP_FLOOR;
}

/* Copies an input's terms, and returns the sum of their magnitudes. */
static double take_terms(network_sweep *sweep, size_t index, const affine *input)
{
    double *terms = sweep->terms + index * sweep->symbol_stride;
    const size_t count = affine_padded(input->count);
    memcpy(terms, input->term, count * sizeof *terms);
    for (size_t k = count; k < network_padded(sweep->symbol_count); k++) {
        terms[k] = 0.0;
    }
    return sweep->kernels->tally(sweep->symbol_sizes, &sweep->correlated, terms,
                                 network_padded(count));
}

static bool take_input(network_sweep *sweep, size_t index, const affine *input)
{
    const double rounding = sweep->rounding + (double)sweep->symbol_count * 0x1p-52;
    const double radius = take_terms(sweep, index, input) + input->error;
    const double charge = rounding * (fabs(input->centre) + radius) + SWEEP_FLOOR;
    const double lo = greater(input->centre - (radius + charge), input->range.lo);
    const double hi = lesser(input->centre + (radius + charge), input->range.hi);
    if (!(fabs(lo) < SWEEP_CEILING && fabs(hi) < SWEEP_CEILING)) {
        return false;
    }
    const double middle = 0.5 * (lo + hi);
    const double size = greater(fabs(lo), fabs(hi));
    const double reach = 0.5 * fabs(hi - lo) + (0x1p-50 * size + SWEEP_FLOOR);

    if (input->error < reach && radius < reach / NOISE) {
        sweep->form_centre[index] = input->centre - middle;
        sweep->form_error[index] = input->error + charge;
    } else {
        /* The range alone says more than the form. */
        memset(sweep->terms + index * sweep->symbol_stride, 0,
               network_padded(sweep->symbol_count) * sizeof *sweep->terms);
        sweep->form_centre[index] = 0.0;
        sweep->form_error[index] = reach + rounding * size;
    }
    sweep->rows[index] = middle;
    sweep->lines.lo[index] = lo;
    sweep->lines.hi[index] = hi;
    sweep->box_radius[index] = reach + sweep->rounding * size;
    sweep->error[index] = sweep->box_radius[index];
    sweep->magnitude[index] = fabs(middle) + reach;
    if (hi - lo > NOISE * size && sweep->row_count <= SWEEP_MAX_INPUT_ROWS) {
        add_generator(sweep, index, reach, network_padded(sweep->graph->input_count));
    }
    return true;
}

static void list_live(network_sweep *sweep, size_t first, size_t width)
{
    uint32_t *start = sweep->live_start + first / NETWORK_BLOCK;
    for (size_t done = 0; done < width; done += NETWORK_BLOCK, start++) {
        start[1] = start[0] + (uint32_t)sweep->kernels->list_nonzero(sweep->live + start[0],
                                                                     sweep->magnitude, first + done,
                                                                     NETWORK_BLOCK);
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
    memset(sweep->symbol_sizes, 0, network_padded(sweep->symbol_count) * sizeof(double));
    sweep->correlated = false;
    sweep->row_count = sweep->dense_rows = 1;
    for (size_t i = 0; i < count; i++) {
        if (!take_input(sweep, i, inputs[i])) {
            return false;
        }
    }
    sweep->input_rows = sweep->row_count;
    list_live(sweep, 0, count);
    return true;
}

/* Takes the first `rows` rows, and the errors, through the layer's weights. */
static void multiply(network_sweep *sweep, const network_layer *layer, size_t rows)
{
    const uint32_t from = sweep->live_start[layer->source / NETWORK_BLOCK];
    const uint32_t to = sweep->live_start[(layer->source + layer->source_count) / NETWORK_BLOCK];
    kernel_product product = {.out = sweep->rows + layer->first,
                              .in = sweep->rows,
                              .start = layer->bias,
                              .rows = rows,
                              .stride = sweep->graph->neuron_count,
                              .matrix = layer->by_source,
                              .matrix_first = layer->source,
                              .matrix_stride = layer->padded,
                              .width = layer->padded,
                              .picked = sweep->live + from,
                              .picked_count = to - from};
    sweep->kernels->multiply(&product);
    product.out = sweep->error + layer->first;
    product.in = sweep->error;
    product.start = NULL;
    sweep->kernels->multiply_magnitudes(&product);
}

/* A generator that arose in the layer before has just its owner's weights as coefficients. */
static void spread_new_generators(network_sweep *sweep, const network_layer *layer)
{
    const size_t bytes = layer->padded * sizeof(double);
    for (size_t row = sweep->dense_rows; row < sweep->row_count; row++) {
        double *coefficients = sweep->rows + row * sweep->graph->neuron_count + layer->first;
        const size_t owner = sweep->owner[row];
        if (owner >= layer->source && owner < layer->source + layer->source_count) {
            memcpy(coefficients, layer->by_source + (owner - layer->source) * layer->padded, bytes);
        } else {
            memset(coefficients, 0, bytes);
        }
    }
    sweep->dense_rows = sweep->row_count;
}

void sweep_relax(network_sweep *sweep, const network_layer *layer)
{
    const sweep_lines *lines = &sweep->lines;
    if (sweep->kernels->relax(lines, layer)) {
        return;
    }
    for (size_t i = 0; i < layer->width; i++) {
        const size_t at = layer->first + i;
        const activation_line line = activation_relax(network_activation(layer, i),
                                                      (interval){lines->lo[at], lines->hi[at]});
        lines->slope[at] = line.slope;
        lines->offset[at] = line.offset;
        lines->slack[at] = line.slack;
        lines->lo[at] = line.range.lo;
        lines->hi[at] = line.range.hi;
    }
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
        widths += sweep->lines.hi[i] - sweep->lines.lo[i];
        sizes += sweep->magnitude[i];
    }
    const size_t room = (sweep->row_limit - sweep->row_count) / 2;
    double threshold = (SMALL_ERROR * 0.5 * fabs(widths) + NOISE * sizes) / (double)layer->width +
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
    multiply(sweep, layer, sweep->dense_rows);
    spread_new_generators(sweep, layer);
    sweep->kernels->charge(sweep, layer);
    if (!sweep->kernels->enclose(sweep, layer)) {
        return false;
    }
    sweep_relax(sweep, layer);
    if (!sweep->kernels->apply_lines(sweep, layer)) {
        return false;
    }
    list_live(sweep, layer->first, layer->width);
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
    if (sweep->bounded) {
        multiply(sweep, network_last(graph), 1);
        sweep->kernels->charge(sweep, network_last(graph));
    }
}

void sweep_estimate(double *outputs, const network_sweep *sweep)
{
    const network_layer *last = network_last(sweep->graph);
    for (size_t i = 0; i < last->width; i++) {
        const double centre = sweep->bounded ? sweep->rows[last->first + i] : 0.0;
        outputs[i] = activation_at(network_activation(last, i), centre);
    }
}
