/* A runtime's rounding in the steps after the scores: Softmax, LogSoftmax, Exp, Log and Cast.
 *
 * A step works on each score's distance g below the highest. Up to a shift that all share, it moves
 * the logarithm of a probability by at most a * (2 + log(n) + g), where there are n scores and `a`
 * is the error of exp and log. */
#ifndef SMALTO_POLICY_HEAD_H
#define SMALTO_POLICY_HEAD_H

#include "numeric/affine.h"
#include "policy/network/format.h"

/* A zeroed one is exact. */
typedef struct {
    double unit; /* The sum of the steps' units. */
    double tiny; /* A probability below this may be 0. */
} head_rounding;

/* A NULL format is exact. `underflows` says that the step's operand or result is a probability. */
void head_add_step(head_rounding *head, const float_format *format, bool underflows);

/* Widens the difference of two of `count` scores. The highest of the rounded outputs, and their
 * shares of their sum, are then those of some scores that the differences allow. */
void head_round_difference(affine *difference, const head_rounding *head, size_t count);

/* Widens one output of a softmax or of its logarithm, whose score lies in `score`. */
void head_round_output(affine *output, const head_rounding *head, size_t count, bool logarithm,
                       interval score);

#endif
