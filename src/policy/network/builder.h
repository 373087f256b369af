/* Builds a network from linear arithmetic and activations, in the order in which a file lists them.
 *
 * Linear steps are folded into the layer of the next activation. The folding is done on intervals,
 * and the layer records how far its weights may be from the true ones, and how far a runtime's
 * rounding may move its sums. */
#ifndef SMALTO_POLICY_NETWORK_BUILDER_H
#define SMALTO_POLICY_NETWORK_BUILDER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "policy/budget.h"
#include "policy/network/roundoff.h"

enum {
    BUILDER_MAX_WORK = 1 << 26 /* Terms added, over all sums. */
};

/* Zero it, and set `graph` to an empty graph, `budget` and `error`. The caller frees the graph. */
typedef struct {
    network_graph *graph;
    policy_budget *budget;
    smalto_error *error;
    arena pool; /* Holds every `linear`, until builder_free. */
    size_t layer_capacity, weight_count, value_count, work;
    size_t uncounted_layers; /* How many may be made beyond NETWORK_MAX_LAYERS. */
    /* The type in which a runtime takes the next steps; NULL if they are exact. */
    const float_format *format;
    bool real; /* The layers leave rounding out. Constants that it changes are still not exact. */
    double *overflow_share;              /* For each neuron: see network_graph. */
    double fixed_overflow_share;         /* The same for the constants. */
    const float_format *overflow_format; /* The type in which that arose. */
    /* The sum in progress. */
    linear_term *terms;
    uint32_t *places; /* For each neuron, 1 + its place in `terms`, or 0. */
    size_t term_count;
    interval constant;
    roundoff_tally tally;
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
/* The same for a constant that a runtime may have rounded. */
void builder_add_product(network_builder *builder, const linear *x, const linear *factor);
/* The same, where a runtime may mix the additions that made `x` with those of this sum. */
void builder_join(network_builder *builder, const linear *x, const linear *factor);
/* Hands over the sum and starts another. Input error if any part of it was not finite. */
smalto_status builder_sum(linear *sum, network_builder *builder);

/* Rounds `x` to the builder's format. */
smalto_status builder_round(linear *x, network_builder *builder);
/* A function of constants: see roundoff_between. An error of one unit means a correct rounding. */
smalto_status builder_constant(linear *out, network_builder *builder, interval real,
                               interval computed, double units);
/* 1 over a constant other than 0. A runtime may divide, or multiply by this. */
smalto_status builder_reciprocal(linear *out, network_builder *builder, const linear *divisor);

/* Makes a layer of `values` and replaces each by its neuron. Neuron i has the activation
 * functions[i * step], and all are of one kind. */
smalto_status builder_layer(linear *values, network_builder *builder, size_t count,
                            const activation *functions, size_t step);

/* Makes `values` the outputs. Input error if the constants alone may overflow in a runtime. */
smalto_status builder_outputs(network_builder *builder, const linear *values, size_t count);

/* The error for a weight that is infinite or NaN. */
static inline smalto_status builder_not_finite(network_builder *builder)
{
    return FAIL_INPUT(builder->error,
                      "a weight is not finite, or is too large to compute with. Check "
                      "that training did not diverge, and export again");
}

/* Whether the values are the first inputs, in order, and rounded at most once, to the builder's
 * format. */
bool builder_are_inputs(const network_builder *builder, const linear *values, size_t count);

/* For the builder's own files. */

/* The error for a network beyond the limits. */
smalto_status builder_too_large(network_builder *builder);
/* Records a runtime's rounding of a neuron that the layer holds already. */
void builder_round_neuron(network_layer *layer, network_builder *builder, size_t index,
                          const linear *value);
/* Gives the graph its overflow shares, or refuses as builder_outputs does. */
smalto_status builder_keep_overflow_shares(network_builder *builder);

#endif
