/* Builds a network from linear arithmetic and activations, in the order in which a file lists them.
 *
 * Linear steps are folded into the layer of the next activation. The folding is done on intervals,
 * and the layer records how far its weights may be from the true ones. */
#ifndef SMALTO_POLICY_NETWORK_BUILDER_H
#define SMALTO_POLICY_NETWORK_BUILDER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "policy/budget.h"
#include "policy/network/network.h"

typedef struct {
    interval weight;
    uint32_t neuron;
} linear_term;

/* A constant plus weighted neurons. A zeroed one is 0. */
typedef struct {
    interval constant;
    const linear_term *terms;
    size_t count;
} linear;

/* Zero it, and set `graph` to an empty graph, `budget` and `error`. The caller frees the graph. */
typedef struct {
    network_graph *graph;
    policy_budget *budget;
    smalto_error *error;
    arena pool; /* Holds every `linear`, until builder_free. */
    size_t layer_capacity, weight_count, value_count, work;
    /* The sum in progress. */
    linear_term *terms;
    uint32_t *places; /* For each neuron, 1 + its place in `terms`, or 0. */
    size_t term_count;
    interval constant;
    bool infinite;
} network_builder;

void builder_free(network_builder *builder);

/* Zeroed arrays in the pool. Input error once those made so far are beyond any sensible network. */
smalto_status builder_take(void **memory, network_builder *builder, size_t count, size_t size);
smalto_status builder_values(linear **values, network_builder *builder, size_t count);

/* Call it once, before any sum. */
smalto_status builder_inputs(linear **inputs, network_builder *builder, size_t count);

/* Adds weight * x to the sum in progress. */
void builder_add(network_builder *builder, const linear *x, interval weight);
/* Hands over the sum and starts another. Input error if any part of it was not finite. */
smalto_status builder_sum(linear *sum, network_builder *builder);

/* Makes a layer of `values` and replaces each by its neuron. Neuron i has the activation
 * functions[i * step], and all are of one kind. */
smalto_status builder_layer(linear *values, network_builder *builder, size_t count,
                            const activation *functions, size_t step);

/* Makes `values` the outputs. */
smalto_status builder_outputs(network_builder *builder, const linear *values, size_t count);

/* The error for a weight that is infinite or NaN. */
static inline smalto_status builder_not_finite(network_builder *builder)
{
    return FAIL_INPUT(builder->error,
                      "a weight is not finite, or is too large to compute with. Check "
                      "that training did not diverge, and export again");
}

static inline linear linear_constant(interval value)
{
    return (linear){.constant = value};
}

/* Whether the values are just the neurons from `first` on, in order. */
bool linear_are_neurons(const linear *values, size_t count, size_t first);

#endif
