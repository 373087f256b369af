/* The inner loops of the sweeps, compiled once for each kind of processor.
 *
 * Arrays of doubles are aligned to NETWORK_BLOCK values, and their counts are multiples of it. */
#ifndef SMALTO_POLICY_NETWORK_KERNEL_H
#define SMALTO_POLICY_NETWORK_KERNEL_H

#include "policy/network/sweep.h"

/* For each row r: out[r] = the sum, over the picked j, of in[r][j] * matrix[j - matrix_first]. */
typedef struct {
    double *out;
    const double *in;
    const double *start; /* Added to row 0, unless it is NULL. It may be `out`. */
    size_t rows, stride; /* Of `in` and `out`. */
    const double *matrix;
    size_t matrix_first, matrix_stride, width;
    const uint32_t *picked;
    size_t picked_count;
} kernel_product;

typedef struct {
    double centre, error;
} kernel_sum;

struct network_kernels {
    const char *name;
    bool (*available)(void);

    void (*multiply)(const kernel_product *product);
    /* Row 0 only, with the magnitudes of the matrix's entries. */
    void (*multiply_magnitudes)(const kernel_product *product);
    /* Lists the indices from `first` on whose values are not 0, and returns how many there are.
     * `list` has room for all `count`. */
    size_t (*list_nonzero)(uint32_t *list, const double *values, size_t first, size_t count);

    void (*apply_relu)(double *values, size_t count);
    void (*apply_tanh)(double *values, size_t count);
    void (*apply_sigmoid)(double *values, size_t count);
    /* For any activation, on an interval within SWEEP_CEILING. The line holds up to the rounding
     * that the sweeps charge for. */
    activation_line (*relax)(activation function, interval x);

    /* Copies the inputs' terms, sets `correlated`, and leaves their radii in `form_error`. */
    void (*take_terms)(network_sweep *sweep, const affine *const *inputs);
    /* Completes a hidden layer from its `coefficients` and inherited errors. False on overflow. */
    bool (*activate)(network_sweep *sweep, const network_layer *layer);
    /* Sets the last layer's centres and penalties, before its activation. False if a runtime may
     * overflow anywhere in the network. */
    bool (*finish_outputs)(network_sweep *sweep, const network_layer *layer);

    /* The sum of the layer's sources times their factors, from their intervals. */
    kernel_sum (*sum_intervals)(const network_sweep *sweep, const network_layer *layer);
    /* Moves the factors of all hidden neurons back to the inputs, and returns what is left over. */
    kernel_sum (*substitute_lines)(network_sweep *sweep);
    /* Sets the terms to the inputs' times their factors, and returns their rounded radius. */
    double (*combine_terms)(affine *out, const network_sweep *sweep);
};

/* Adds the layer's weights, times the factors of the picked neurons, to its sources' factors. */
static inline kernel_product sweep_backward_product(network_sweep *sweep,
                                                    const network_layer *layer,
                                                    const uint32_t *picked, size_t count)
{
    return (kernel_product){.out = sweep->factor + layer->source,
                            .in = sweep->factor,
                            .start = sweep->factor + layer->source,
                            .rows = 1,
                            .matrix = layer->by_neuron,
                            .matrix_first = layer->first,
                            .matrix_stride = layer->source_count,
                            .width = layer->source_count,
                            .picked = picked,
                            .picked_count = count};
}

/* The fastest that this processor runs, unless a test has chosen others. */
const network_kernels *kernels_best(void);

/* For tests: every sweep made from here on uses these, or with NULL the fastest. Call it while no
 * other thread runs. */
void kernels_choose(const network_kernels *kernels);

/* Those that this processor runs, the fastest first; NULL past the last. */
const network_kernels *kernels_at(size_t index);

extern const network_kernels kernels_portable;
#if defined(__x86_64__)
extern const network_kernels kernels_avx2, kernels_avx512;
#endif

#endif
