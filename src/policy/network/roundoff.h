/* Accounting for a runtime's rounding while a network is built: see linear.h. */
#ifndef SMALTO_POLICY_NETWORK_ROUNDOFF_H
#define SMALTO_POLICY_NETWORK_ROUNDOFF_H

#include "policy/network/format.h"
#include "policy/network/linear.h"
#include "policy/network/network.h"

/* One sum in progress. A zeroed one is empty. */
typedef struct {
    size_t summands;
    size_t varying;   /* The summands that depend on a neuron... */
    size_t lone;      /* ...and those that are a multiple of one that no earlier summand has. */
    bool multiplies;  /* Whether some factor is other than 1 and -1. */
    bool flushes;     /* Whether some constant is tiny. */
    double nested;    /* The largest share of a varying summand. */
    double joined;    /* The summed shares of those whose own additions may mix with this sum's. */
    double fixed;     /* The largest share of a summand's constant factors. */
    double per_term;  /* Of the last varying summand. */
    double size;      /* Of the products without a neuron. */
    double floor;     /* Inherited from the summands. */
    double underflow; /* How many times this sum's own steps may lose the format's tiny number. */
    double largest;   /* Of the constants that it reads. */
} roundoff_tally;

/* With the true `size`, and all 0 but for that if `x` is not rounded. */
linear_roundoff roundoff_of(const linear *x);

/* In what follows, a NULL format is exact arithmetic. */

/* Counts the summand factor * x, where the factor is a constant. Returns the factor's size. */
double roundoff_count(roundoff_tally *tally, const float_format *format, const linear *x,
                      const linear *factor, bool joins);

/* The units of the sum's own roundings. */
double roundoff_own(const roundoff_tally *tally, const float_format *format);

/* Its share is 0 if nothing was rounded. */
linear_roundoff roundoff_total(const roundoff_tally *tally, const float_format *format);

/* For a constant that lies in `real`, and that runtimes make by rounding a value in `computed`
 * with an error of `units`. */
linear_roundoff roundoff_between(const float_format *format, interval real, interval computed,
                                 double units);

/* Encloses a constant, in real arithmetic and in every runtime. */
interval roundoff_values(const linear *constant);

/* The same, as a step in `format` reads it: a tiny number may count as 0. */
interval roundoff_operand(const linear *constant, const float_format *format);

/* Whether some term's size exceeds its weight. */
bool roundoff_cancels(const linear *values, size_t count);

/* Records the rounding of one neuron, whose weights the layer holds already. Its activation is
 * computed in `format`. */
void roundoff_fill_neuron(network_layer *layer, size_t index, const linear *value,
                          const float_format *format);

#endif
