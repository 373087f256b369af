/* Two doubles in one register, through the vector types of GCC and Clang, on any processor. */
#ifndef SMALTO_NUMERIC_PAIR_H
#define SMALTO_NUMERIC_PAIR_H

#include "numeric/rounding.h"

typedef double pair __attribute__((vector_size(16)));
typedef uint64_t pair_bits __attribute__((vector_size(16)));

static inline pair pair_load(const double *from)
{
    pair value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void pair_store(double *to, pair value)
{
    memcpy(to, &value, sizeof value);
}

static inline pair pair_abs(pair x)
{
    return (pair)((pair_bits)x & (UINT64_MAX >> 1));
}

static inline pair pair_max(pair a, pair b)
{
#ifdef __SSE2__
    return __builtin_ia32_maxpd(a, b);
#else
    return (pair){greater(a[0], b[0]), greater(a[1], b[1])};
#endif
}

/* add_up, twice. */
static inline pair pair_add_up(pair a, pair b)
{
    const pair sum = a + b;
    const pair part = sum - a;
    const pair error = (a - (sum - part)) + (b - part);
    const pair_bits move = ~(pair_bits)(error <= 0.0) & (pair_bits)(sum <= DBL_MAX);
    return (pair)((pair_bits)sum + (((pair_bits)(sum < 0.0) | 1) & move));
}

#endif
