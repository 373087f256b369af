/* Bounds on single operations, made in round-to-nearest by stepping outward. */
#ifndef SMALTO_NUMERIC_ROUNDING_H
#define SMALTO_NUMERIC_ROUNDING_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||     \
    __FINITE_MATH_ONLY__
#error "the bounds would not hold with unsafe maths flags, such as -Ofast or -ffast-math"
#endif

_Static_assert(sizeof 0.1 == sizeof(double), "constants must be doubles");
_Static_assert(FLT_EVAL_METHOD == 0, "each operation must round once, to a double");

/* The largest relative error of one rounding. */
#define ROUNDING_UNIT 0x1p-53

static inline uint64_t double_bits(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double double_from_bits(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Unlike fmin and fmax these are one instruction. Each gives `b` if either is NaN. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* The next double above `x` if `move` holds and there is one, without a branch on `move`. */
static inline double step_up_if(double x, bool move)
{
    const uint64_t bits = double_bits(x + 0.0); /* Turns -0 into +0. */
    const uint64_t direction = 1 - 2 * (bits >> 63);
    return double_from_bits(bits + (direction & -(uint64_t)(move & (x < INFINITY))));
}

/* The neighbouring doubles. Those of 0 are subnormal, which makes later arithmetic slow. */
static inline double step_up(double x)
{
    return step_up_if(x, true);
}

static inline double step_down(double x)
{
    return -step_up(-x);
}

/* Exactly (a + b) - sum, where `sum` is the rounded a + b; NaN if anything is infinite. */
static inline double sum_error(double a, double b, double sum)
{
    const double part = sum - a;
    return (a - (sum - part)) + (b - part);
}

/* The *_up and *_down functions bound the exact result, lie within two doubles of it, and equal it
 * if it is a double that is not tiny (below 1e-289). An infinite operand stands for a finite
 * number without a bound, so 0 times infinity is 0. */
static inline double add_up(double a, double b)
{
    const double sum = a + b;
    return step_up_if(sum, !(sum_error(a, b, sum) <= 0.0));
}

static inline double add_down(double a, double b)
{
    return 0.0 - add_up(-a, -b);
}

/* False only if the significands together are too long for their product to be a double. */
static inline bool product_may_be_exact(double a, double b)
{
    const uint64_t leading = UINT64_C(1) << 52;
    const int zeros_a = __builtin_ctzll(double_bits(a) | leading);
    const int zeros_b = __builtin_ctzll(double_bits(b) | leading);
    return zeros_a + zeros_b >= 52;
}

/* The slow path of mul_up. */
double mul_up_checked(double a, double b);

static inline double mul_up(double a, double b)
{
    return product_may_be_exact(a, b) ? mul_up_checked(a, b) : step_up(a * b);
}

static inline double mul_down(double a, double b)
{
    return 0.0 - mul_up(-a, b);
}

/* `b` is not 0, and at most one operand is infinite. */
double div_up(double a, double b);

static inline double div_down(double a, double b)
{
    return 0.0 - div_up(-a, b);
}

#endif
