/* Taking a point or a set through a network.
 *
 * The forward sweep finds an interval for each hidden neuron and, on it, one line that stays near
 * the activation. It writes a neuron as centre + sum of coefficient * generator, give or take an
 * error. The generators are the inputs' distances from their middles, so the products with the
 * weights cost the same for any number of symbols. In deep networks the larger errors become
 * generators too. The backward sweep then substitutes the lines into one output or difference.
 *
 * Rounding. A sum of n products is off by at most about n * 2^-53 times the sum of their
 * magnitudes. `rounding` is twice that for the longest sum, and each neuron is charged `rounding`
 * times its magnitude once. The spare half covers the few other operations on it, the roundings in
 * the error terms themselves, and NETWORK_WEIGHT_TOLERANCE. A magnitude beyond SWEEP_CEILING makes
 * the result unbounded; below it, all that underflow can lose is far less than SWEEP_FLOOR.
 *
 * A runtime's rounding is one more error in each neuron's sum and activation: see network.h. */
#ifndef SMALTO_POLICY_NETWORK_SWEEP_H
#define SMALTO_POLICY_NETWORK_SWEEP_H

#include <stdbool.h>
#include <stdint.h>

#include "numeric/affine.h"
#include "policy/network/network.h"

#define SWEEP_CEILING 0x1p300
#define SWEEP_FLOOR 0x1p-600

typedef struct network_kernels network_kernels;

/* One thread's memory. */
typedef struct {
    const network_graph *graph;
    const network_kernels *kernels;
    double rounding;
    double *memory;

    /* The set: for each input, a form and a box. */
    size_t symbol_count, symbol_stride;
    double *terms;       /* `symbol_stride` for each input. */
    double *form_centre; /* Measured from the box's middle. */
    double *form_error;  /* With a charge for rounding. */
    double *box_radius;  /* About the centre in `rows`. */
    bool correlated;     /* Whether inputs share a symbol. */
    bool bounded;

    /* Row 0 holds each neuron's centre, and each later row its coefficient of one generator. */
    double *rows;
    size_t row_count, row_limit, row_stride;
    size_t input_rows;           /* Row 0 and the inputs' rows. */
    size_t dense_rows;           /* Later rows are still 0 except for a 1 at their owner. */
    uint32_t *owner;             /* For each row, the neuron where its generator arose... */
    double *reach;               /* ...and the generator's largest magnitude. */
    const double **coefficients; /* Each row's values in the current layer, before activation. */
    double *zeros;

    /* For each neuron. */
    double *lo, *hi;
    double *extent; /* The larger magnitude of those two. Before activation: S, less its bias. */
    double *slope;
    double *error;
    double *magnitude; /* At least |centre| + the reach of all its generators + its error. */
    double *intercept; /* The neuron is slope * (weights . sources) + intercept... */
    double *penalty;   /* ...give or take this, which includes the backward sweep's rounding. */
    double *factor;    /* Its weight in the quantity being bounded backward. */
    double *value;     /* Its value at a point. */

    /* The neurons that may not be 0, in order, and the place in that list where each block of
     * NETWORK_BLOCK neurons starts. */
    uint32_t *live, *live_start;
    uint32_t *point_live;
} network_sweep;

/* For sets of up to `symbols` symbols. False if memory ran out; call sweep_free either way. */
bool sweep_init(network_sweep *sweep, const network_graph *graph, size_t symbols);
void sweep_free(network_sweep *sweep);
/* At least what sweep_init allocates. */
size_t sweep_bytes(const network_graph *graph, size_t symbols);

/* Roughly the nanoseconds of sweep_forward and one sweep_output. */
size_t sweep_cost(const network_graph *graph, size_t symbols);

/* The outputs at a point, which last until the next call. It leaves the set as it was. */
const double *sweep_point(network_sweep *sweep, const double *inputs);

void sweep_forward(network_sweep *sweep, const affine *const *inputs);

/* These describe the set last given to sweep_forward. */
void sweep_output(affine *out, network_sweep *sweep, size_t index);
void sweep_difference(affine *out, network_sweep *sweep, size_t first, size_t second);
/* The outputs' approximate values near the set's middle. */
void sweep_estimate(double *outputs, const network_sweep *sweep);

/* For the sweeps' own files. */

enum {
    SWEEP_MAX_INPUT_ROWS = 256,
    SWEEP_MAX_ERROR_ROWS = 256
};

/* How many of the layer's sources may not be 0. */
static inline size_t sweep_live_sources(const network_sweep *sweep, const network_layer *layer)
{
    return sweep->live_start[(layer->source + layer->source_count) / NETWORK_BLOCK] -
           sweep->live_start[layer->source / NETWORK_BLOCK];
}

/* Whether the errors of this layer's neurons are worth carrying as generators. Through one more
 * layer they have nothing to cancel with, and the last layer is bounded backward. */
static inline bool sweep_carries_errors(const network_graph *graph, size_t layer)
{
    return layer + 3 < graph->layer_count;
}

#endif
