/* Defines KERNELS in portable C, for any number of lanes. */
#ifndef SMALTO_POLICY_KERNEL_PLAIN_H
#define SMALTO_POLICY_KERNEL_PLAIN_H

#include <math.h>

#include "policy/kernel/vector.h"

static bool available(void)
{
    return true;
}

INLINE vector multiply_add(vector a, vector b, vector c)
{
    return a * b + c;
}

INLINE vector larger(vector a, vector b)
{
    return choose(a > b, a, b);
}

INLINE vector smaller(vector a, vector b)
{
    return choose(a < b, a, b);
}

INLINE vector square_root(vector a)
{
    for (size_t i = 0; i < LANES; i++) {
        a[i] = sqrt(a[i]);
    }
    return a;
}

INLINE double lane_sum(vector a)
{
    double sum = a[0];
    for (size_t i = 1; i < LANES; i++) {
        sum += a[i];
    }
    return sum;
}

INLINE double lane_largest(vector a)
{
    double largest = a[0];
    for (size_t i = 1; i < LANES; i++) {
        largest = greater(largest, a[i]);
    }
    return largest;
}

INLINE size_t list_block(uint32_t *list, const double *values, size_t first)
{
    return list_block_by_value(list, values, first);
}

#include "policy/kernel/table.h"

#endif
