/* A feed-forward network, as layers over one numbered list of neurons that starts with the inputs.
 * A layer reads a stretch of earlier neurons, so skip connections need nothing special. */
#ifndef SMALTO_POLICY_NETWORK_NETWORK_H
#define SMALTO_POLICY_NETWORK_NETWORK_H

#include <stdbool.h>
#include <stddef.h>

#include "policy/network/activation.h"

enum {
    NETWORK_BLOCK = 8, /* Layers are padded to a multiple of this, and aligned to as many. */
    NETWORK_MAX_INPUTS = 4096,
    NETWORK_MAX_LAYERS = 1024,
    NETWORK_MAX_NEURONS = 1 << 16,
    NETWORK_MAX_WEIGHTS = 1 << 24
};

/* A stored weight may differ from the true one by this share of itself; `weight_error` holds any
 * larger difference. */
#define NETWORK_WEIGHT_TOLERANCE 0x1p-49

typedef struct {
    size_t first, width, padded; /* Its own neurons. */
    size_t source, source_count; /* Those it reads; both are multiples of NETWORK_BLOCK. */
    activation_kind kind;
    double *by_source; /* The weights, as `source_count` rows of `padded`. Owns all the arrays. */
    double *by_neuron; /* The same, transposed. */
    /* The rest hold one value for each neuron. */
    double *bias;
    double *bias_error;   /* At least the distance from the true bias. */
    double *weight_error; /* At least the summed distances from the true weights. */
    double *weight_size;  /* The sum of the weights' magnitudes. */
    double *low, *high;   /* The activation's parameters. */

    /* A runtime's rounding. Let S be `bias_size` plus `sizes` times the sources' magnitudes, and M
     * the larger of S's positive and negative parts. A sum is off by at most share * S, plus
     * addition_share * M for each of its `additions` that is between two sources other than 0. */
    bool rounds;  /* False if all that is 0. */
    bool cancels; /* False if `sizes` is `by_source`, whose signs then do not count. */
    double *sizes;
    double *share, *addition_share, *additions, *bias_size; /* For each neuron. */
    /* An activation is off by at most this error, plus this share of its value. */
    double activation_error, activation_share;
} network_layer;

/* The last layer gives the outputs. */
typedef struct {
    size_t input_count;
    size_t neuron_count; /* With inputs and padding. */
    network_layer *layers;
    size_t layer_count;
    /* Nothing overflows in a runtime while the neurons' magnitudes times these add up to less than
     * 1. NULL if no runtime is covered. */
    double *overflow_share;
} network_graph;

static inline size_t network_padded(size_t count)
{
    return (count + NETWORK_BLOCK - 1) / NETWORK_BLOCK * NETWORK_BLOCK;
}

static inline const network_layer *network_last(const network_graph *graph)
{
    return &graph->layers[graph->layer_count - 1];
}

static inline activation network_activation(const network_layer *layer, size_t index)
{
    return (activation){layer->kind, layer->low[index], layer->high[index]};
}

/* At least the memory that the layer holds. */
static inline size_t network_layer_bytes(const network_layer *layer)
{
    return 2 * sizeof *layer +
           ((layer->cancels ? 3 : 2) * layer->source_count + 16) * layer->padded * sizeof(double);
}

/* Zeros, aligned for the kernels, to be given to free. NULL if memory ran out. */
double *network_doubles(size_t count);

/* Frees all but the first `count` layers. */
void network_truncate(network_graph *graph, size_t count);

/* Frees the layers and leaves the graph empty. */
void network_free(network_graph *graph);

#endif
