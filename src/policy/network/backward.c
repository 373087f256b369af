/* The backward sweep: see sweep.h. */
#include <math.h>
#include <string.h>

#include "base/invariant.h"
#include "numeric/line.h"
#include "policy/network/kernel.h"
#include "policy/network/sweep.h"

/* It leaves the range alone where overflow has given NaN, or the set is empty. */
static void narrow(interval *range, const network_sweep *sweep, double centre, double radius)
{
    const double reach = radius + (sweep->rounding * (fabs(centre) + radius) + SWEEP_FLOOR);
    *range = affine_narrowed(*range, (interval){centre - reach, centre + reach});
}

/* Writes `sum` plus the inputs times their factors as a form over the symbols. */
static void substitute_inputs(affine *out, network_sweep *sweep, kernel_sum sum, interval range)
{
    const size_t inputs = sweep->graph->input_count;
    double middle = sum.centre;
    double shift = 0.0;
    double box = sum.error;
    double error = sum.error;
    for (size_t i = 0; i < inputs; i++) {
        const double factor = sweep->factor[i];
        middle += factor * sweep->rows[i];
        shift += factor * sweep->form_centre[i];
        box += fabs(factor) * sweep->box_radius[i];
        error += fabs(factor) * sweep->form_error[i];
    }
    const double radius = sweep->kernels->combine_terms(out, sweep);
    out->centre = middle + shift;
    out->error = error + (sweep->rounding * error + SWEEP_FLOOR);
    if (!isfinite(fabs(out->centre) + radius + out->error)) {
        affine_constant(out, range);
        return;
    }
    /* The inputs' charges for rounding cover the summing of `radius`. */
    narrow(&range, sweep, out->centre, radius + out->error);
    narrow(&range, sweep, middle, box);
    out->range = range;
    (void)INVARIANT(out->error >= 0.0 && range.lo <= range.hi);
}

/* Bounds the weighted sum of the arguments of one or two distinct outputs' activations. */
static void bound_arguments(affine *out, network_sweep *sweep, const size_t *outputs,
                            const double *weights, size_t count)
{
    const network_graph *graph = sweep->graph;
    const network_layer *last = network_last(graph);
    if (!sweep->bounded) {
        affine_constant(out, interval_whole());
        return;
    }
    memset(sweep->factor, 0, last->first * sizeof *sweep->factor);
    kernel_sum sum = {0.0, 0.0};
    uint32_t picked[2];
    for (size_t i = 0; i < count; i++) {
        picked[i] = (uint32_t)(last->first + outputs[i]);
        sweep->factor[picked[i]] = weights[i];
        sum.centre += weights[i] * last->bias[outputs[i]];
        sum.error += fabs(weights[i]) * sweep->penalty[picked[i]];
    }
    const kernel_product product = sweep_backward_product(sweep, last, picked, count);
    sweep->kernels->multiply(&product);

    /* On wide sets the sources' intervals say more than their lines. */
    interval range = interval_whole();
    const kernel_sum plain = sweep->kernels->sum_intervals(sweep, last);
    narrow(&range, sweep, sum.centre + plain.centre, sum.error + plain.error);

    const kernel_sum rest = sweep->kernels->substitute_lines(sweep);
    substitute_inputs(out, sweep, (kernel_sum){sum.centre + rest.centre, sum.error + rest.error},
                      range);
}

/* Writes the argument of the output's activation to `out`, and returns the line on its range. */
static activation_line relax_output(affine *out, network_sweep *sweep, size_t index)
{
    const network_layer *last = network_last(sweep->graph);
    bound_arguments(out, sweep, &index, &(double){1.0}, 1);
    const activation function = network_activation(last, index);
    if (!(out->range.lo > -SWEEP_CEILING && out->range.hi < SWEEP_CEILING)) {
        /* A runtime that overflows may give NaN, which no activation bounds. */
        const bool real = sweep->graph->overflow_share == NULL;
        return (activation_line){.slack = INFINITY,
                                 .range = real ? activation_image(function) : interval_whole()};
    }
    activation_line relaxed = sweep->kernels->relax(function, out->range);
    const double error =
        last->activation_error + last->activation_share * interval_magnitude(relaxed.range);
    relaxed.slack += error;
    relaxed.range = interval_add(relaxed.range, (interval){-error, error});
    return relaxed;
}

/* Replaces `form` by relaxed.slope * form + relaxed.offset, give or take relaxed.slack. */
static void apply_line(affine *form, const network_sweep *sweep, activation_line relaxed)
{
    double size = fabs(form->centre) + form->error;
    for (size_t k = 0; k < form->count; k++) {
        size += fabs(form->term[k]);
        form->term[k] *= relaxed.slope;
    }
    size = fabs(relaxed.slope) * size + fabs(relaxed.offset) + relaxed.slack;
    if (!isfinite(size) || relaxed.range.lo == relaxed.range.hi) {
        affine_constant(form, relaxed.range);
        return;
    }
    form->centre = relaxed.slope * form->centre + relaxed.offset;
    form->error =
        fabs(relaxed.slope) * form->error + relaxed.slack + (sweep->rounding * size + SWEEP_FLOOR);
    form->range = relaxed.range;
    affine_tighten(form);
}

/* Whether the form holds where all symbols are 0, if the set has such a state. Its error also
 * allows for evaluating there. */
static bool holds_at_centre(const affine *out, network_sweep *sweep, size_t index)
{
    double *centre = sweep->factor;
    bool inside = sweep->bounded;
    for (size_t i = 0; inside && i < sweep->graph->input_count; i++) {
        centre[i] = sweep->rows[i] + sweep->form_centre[i];
        inside = sweep->lo[i] <= centre[i] && centre[i] <= sweep->hi[i];
    }
    return !inside || !(fabs(sweep_point(sweep, centre)[index] - out->centre) >
                        2.0 * out->error + sweep->rounding * fabs(out->centre));
}

void sweep_output(affine *out, network_sweep *sweep, size_t index)
{
    if (network_last(sweep->graph)->kind == ACTIVATION_NONE) {
        bound_arguments(out, sweep, &index, &(double){1.0}, 1);
    } else {
        apply_line(out, sweep, relax_output(out, sweep, index));
    }
    if (INVARIANTS_THOROUGH) {
        (void)INVARIANT(holds_at_centre(out, sweep, index));
    }
}

void sweep_difference(affine *out, network_sweep *sweep, size_t first, size_t second)
{
    const size_t outputs[] = {first, second};
    if (first == second) {
        affine_constant(out, interval_point(0.0));
        return;
    }
    if (network_last(sweep->graph)->kind == ACTIVATION_NONE) {
        bound_arguments(out, sweep, outputs, (const double[]){1.0, -1.0}, 2);
        return;
    }
    const activation_line a = relax_output(out, sweep, first);
    const activation_line b = relax_output(out, sweep, second);
    bound_arguments(out, sweep, outputs, (const double[]){a.slope, -b.slope}, 2);
    const double charge = sweep->rounding * (fabs(a.offset) + fabs(b.offset));
    apply_line(out, sweep,
               (activation_line){1.0, a.offset - b.offset, a.slack + b.slack + charge,
                                 interval_sub(a.range, b.range)});
}
