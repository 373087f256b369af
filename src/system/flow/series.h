/* The Taylor series, in the phase, of the solutions that start in a set. */
#ifndef SMALTO_SYSTEM_FLOW_SERIES_H
#define SMALTO_SYSTEM_FLOW_SERIES_H

#include "system/flow/jet.h"
#include "system/flow/nodes.h"

typedef struct {
    const flow *plant;
    size_t capacity; /* The symbols that each value has room for. */
    size_t width;    /* The terms of each jet. */
    uint64_t work;
    /* Wide coefficients get no terms once `work` has passed this, or the stop token has expired. */
    uint64_t last_work;
    const stop_token *stop; /* May be NULL. */

    affine **value; /* By node. */
    definedness *defined;
    uint32_t *needed; /* The nodes that have higher coefficients and count, in order. */
    size_t needed_count;
    bool *marked;

    size_t order;  /* Of the variables' last coefficient so far. It may be lowered again. */
    jet *of_node;  /* MAX_ORDER for each node. */
    jet *of_state; /* MAX_ORDER + 1 for each variable; the first of them is not used. */
    bool overflowed;
} series;

/* A series for sets over at most `capacity` symbols, a whole number of JET_BLOCKs, in `pool`. False
 * if memory ran out. */
bool series_init(series *self, const flow *plant, size_t capacity, arena *pool);

/* Evaluates what is held through the period. Errors that matter get fresh symbols, numbered from
 * `symbols` and below `limit`, since they too stay the same. Returns the new number of symbols. */
size_t series_hold(series *self, const affine *const *slots, size_t symbols, size_t limit);

/* Takes the ranges of what is held from `other`. */
void series_hold_ranges(series *self, const series *other);

/* Evaluates the derivatives on a set, and says where they all have a value. */
definedness series_evaluate(series *self, const affine *const *state, const affine *phase);

/* After that: the range of a variable's derivative by the phase. */
interval series_rate(const series *self, size_t variable);

/* After that: starts the series, to order 1, with its terms in `pool`. False if the derivatives may
 * not be smooth on the set. Without memory, coefficients merely lose their terms. */
bool series_begin(series *self, size_t symbols, arena *pool);

/* Adds one order, below MAX_ORDER. With a NULL `pool` its coefficients have no terms. */
void series_extend(series *self, arena *pool);

static inline const jet *series_of_state(const series *self, size_t variable)
{
    return self->of_state + variable * (MAX_ORDER + 1);
}

#endif
