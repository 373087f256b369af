/* Exact arithmetic on small fractions, which keeps constants such as 3 * 0.1 exact. */
#ifndef SMALTO_EXPR_FRACTION_H
#define SMALTO_EXPR_FRACTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "expr/graph.h"

/* In lowest terms, with a positive denominator and a numerator above INT64_MIN. A denominator of 0
 * means that there is no such fraction: every function returns that when the exact result does not
 * exist or does not fit, and when an operand is already so. */
typedef struct {
    int64_t numerator, denominator;
} fraction;

static inline bool fraction_exists(fraction a)
{
    return a.denominator != 0;
}

fraction fraction_of_double(double value);
/* `text` holds a decimal number without a sign, such as 1.5e-3. */
fraction fraction_of_text(const char *text, size_t length);
/* `b` is ignored if `op` has one operand. A comparison gives 0 or 1. */
fraction fraction_apply(expr_op op, fraction a, fraction b);

/* Enclosures of the parts and the value of a fraction that exists. */
interval fraction_numerator(fraction a);
interval fraction_denominator(fraction a);
interval fraction_enclosure(fraction a);

#endif
