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
    /* Adds the terms' magnitudes to `sizes` and returns their sum. Sets *shared if any of them is
     * added to something other than 0. */
    double (*tally)(double *sizes, bool *shared, const double *terms, size_t count);

    void (*apply_relu)(double *values, size_t count);
    void (*apply_tanh)(double *values, size_t count);

    /* The steps of the forward sweep through a layer, after the products. Those that return a bool
     * give false on overflow, except `relax`, which does so for activations that it leaves to
     * activation_relax. */
    void (*charge)(network_sweep *sweep, const network_layer *layer);
    bool (*enclose)(network_sweep *sweep, const network_layer *layer);
    bool (*relax)(const sweep_lines *lines, const network_layer *layer);
    bool (*apply_lines)(network_sweep *sweep, const network_layer *layer);

    /* The sum of the layer's sources times their factors, from their intervals. */
    kernel_sum (*sum_intervals)(const network_sweep *sweep, const network_layer *layer);
    /* Multiplies the layer's factors by its slopes, and returns what the lines add besides. */
    kernel_sum (*substitute_lines)(network_sweep *sweep, const network_layer *layer);
};

/* The fastest that this processor runs. */
const network_kernels *kernels_best(void);

/* Those that this processor runs, the fastest first; NULL past the last. */
const network_kernels *kernels_at(size_t index);

extern const network_kernels kernels_portable;
#if defined(__x86_64__)
extern const network_kernels kernels_avx2, kernels_avx512;
#endif

#endif
