/* The worst start found so far. Steering proposes starts, and unrolling a single state proves a
 * lower bound on the largest probability of failure. */
#ifndef SMALTO_ABSTRACTION_WITNESS_H
#define SMALTO_ABSTRACTION_WITNESS_H

#include "abstraction/method.h"
#include "system/run.h"

typedef struct witness witness;

/* NULL if memory ran out. The model and the stop token, which may be NULL, outlive it. */
witness *witness_new(const model *loop, const stop_token *stop);
void witness_free(witness *self);

/* From now on it does at most this much work, and its walks hold at most this much memory. A new
 * one has no limits. */
void witness_allow(witness *self, uint64_t work, size_t bytes);

/* Bounds the probability of failure from `start` within about `work` nominal nanoseconds. It has
 * state_count values; one that is not strictly inside its initial range is moved into it. */
interval witness_bound(witness *self, const double *start, uint64_t work);

/* Tries more starts, the corners first, for about `work`. */
void witness_explore(witness *self, uint64_t work);

/* Tries starts in the cells that look worst. */
void witness_follow(witness *self, const method *way, const void *abstraction, uint64_t work);

/* As `rebind` in method.h. It tries the best start so far again. */
void witness_rebind(witness *self, const model *loop, uint64_t work);

/* The best lower bound so far, its start, and all the work done. */
double witness_lower(const witness *self);
const double *witness_start(const witness *self);
uint64_t witness_work(const witness *self);

void witness_save(record_writer *writer, const witness *self);
void witness_restore(witness *self, packet *record, saved_format format);

/* Moves any value, even NaN, to one at which the variable may start. */
static inline double witness_clamp(const model_variable *variable, double value)
{
    const interval range = run_start_range(variable);
    return lesser(greater(variable->kind == VARIABLE_INTEGER ? floor(value) : value, range.lo),
                  range.hi);
}

/* Writes a start near the middle of a cell, inside the true initial box. */
void witness_inside(double *start, const model *loop, const interval *box);

#endif
