/* ReLU, tanh and sigmoid: their values, and the lines that stay near them. */
#ifndef SMALTO_POLICY_KERNEL_ACTIVATIONS_H
#define SMALTO_POLICY_KERNEL_ACTIVATIONS_H

#include "policy/kernel/vector.h"

/* At least eight times the error of vector_tanh, or of the largest gap found from its inverse. */
#define TANH_MARGIN 0x1p-47
/* Adding this to a small number leaves the nearest integer in the low bits. */
#define INTEGER_SHIFT 0x1.8p52
#define SQRT2 0x1.6a09e667f3bcdp0
#define LN2 0x1.62e42fefa39efp-1

/* exp(x) - 1 for x in [0, 700], as 2^k * (exp(r) - 1) + (2^k - 1) with |r| <= ln(2) / 2. The Taylor
 * series stops where its remainder is below 2^-56 of the sum. */
INLINE vector vector_expm1(vector x)
{
    static const double inverse_factorials[] = {
        1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
        1.0 / 5040,       1.0 / 720,       1.0 / 120,      1.0 / 24,      1.0 / 6,      1.0 / 2};
    const vector shifted = x * (1.0 / LN2) + INTEGER_SHIFT;
    const vector k = shifted - INTEGER_SHIFT;
    /* The first part of ln(2) is short enough for its product with k to be exact. */
    const vector r = multiply_add(k, splat(-0x1.a39ef35793c76p-33),
                                  multiply_add(k, splat(-0x1.62e42fee00000p-1), x));
    const vector square = r * r;
    vector odd = splat(inverse_factorials[0]);
    vector even = splat(inverse_factorials[1]);
    UNROLLED
    for (int i = 2; i < 12; i += 2) {
        odd = multiply_add(odd, square, splat(inverse_factorials[i]));
        even = multiply_add(even, square, splat(inverse_factorials[i + 1]));
    }
    const vector series = multiply_add(multiply_add(odd, r, even), square, r);
    const vector power = (vector)(((vector_bits)shifted + 1023) << 52);
    return multiply_add(power, series, power - 1.0);
}

INLINE vector vector_tanh(vector x)
{
    const vector size = magnitude(x);
    const vector grown = vector_expm1(2.0 * smaller(splat(20.0), size));
    const vector_bits sign = (vector_bits)x ^ (vector_bits)size;
    return (vector)((vector_bits)(grown / (grown + 2.0)) | sign);
}

/* log(a / b) for positive normal numbers with a >= b, as k * ln(2) + 2 * atanh(z) with |z| < 0.18.
 * The series stops where its remainder is below 2^-56. */
INLINE vector vector_log_ratio(vector a, vector b)
{
    const vector_bits k = ((vector_bits)(a * SQRT2) - (vector_bits)b) >> 52;
    const vector near = (vector)((vector_bits)b + (k << 52));
    const vector z = (a - near) / (a + near);
    const vector square = z * z;
    vector series = splat(2.0 / 21);
    UNROLLED
    for (int n = 19; n > 0; n -= 2) {
        series = multiply_add(series, square, splat(2.0 / n));
    }
    const vector whole = (vector)((vector_bits)splat(INTEGER_SHIFT) + k) - INTEGER_SHIFT;
    return multiply_add(whole, splat(LN2), z * series);
}

TARGET static void apply_relu(double *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        store(values + i, larger(splat(0.0), load(values + i)));
    }
}

TARGET static void apply_sigmoid(double *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        const vector x = load(values + i);
        const vector small = 1.0 / (vector_expm1(smaller(splat(700.0), magnitude(x))) + 2.0);
        store(values + i, choose(x < 0.0, small, 1.0 - small));
    }
}

TARGET static void apply_tanh(double *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        store(values + i, vector_tanh(load(values + i)));
    }
}

/* An activation_line in each lane. */
typedef struct {
    vector slope, offset, slack, lo, hi;
} vector_line;

/* A neuron that is surely on or surely off gets exactly the slope 1 or 0, and no slack. */
INLINE vector_line relax_relu(vector lo, vector hi)
{
    const vector zero = splat(0.0);
    const vector above = larger(hi, zero);
    const vector below = larger(-lo, zero);
    const vector slope = above / larger(above + below, splat(SWEEP_FLOOR));
    const vector offset = 0.5 * larger(slope * below, (1.0 - slope) * above);
    const vector underflow = smaller(smaller(above, below), splat(SWEEP_FLOOR));
    return (vector_line){slope, offset, offset + underflow, larger(lo, zero), above};
}

/* For scale * tanh(scale * x) + shift, with a power of two as the scale. The line has the chord's
 * slope. Its gap from tanh is extreme at the ends, or at +-turn, where tanh has that slope too. */
INLINE vector_line relax_tanh(vector from, vector to, double scale, double shift)
{
    const vector one = splat(1.0);
    const vector lo = scale * from;
    const vector hi = scale * to;
    const vector at_lo = vector_tanh(lo);
    const vector at_hi = vector_tanh(hi);
    const vector chord = (at_hi - at_lo) / larger(hi - lo, splat(SWEEP_FLOOR));
    const vector slope = smaller(larger(chord, splat(0.0)), one);

    const vector at_turn = square_root(1.0 - slope);
    const vector turn = 0.5 * vector_log_ratio((1.0 + at_turn) * (1.0 + at_turn),
                                               larger(slope, splat(SWEEP_FLOOR)));
    const vector peak = at_turn - slope * turn;
    const vector gap_lo = at_lo - slope * lo;
    const vector gap_hi = at_hi - slope * hi;
    const vector most =
        larger(larger(gap_lo, gap_hi), choose((lo <= turn) & (turn <= hi), peak, gap_lo));
    const vector least =
        smaller(smaller(gap_lo, gap_hi), choose((lo <= -turn) & (-turn <= hi), -peak, gap_lo));
    const vector margin = TANH_MARGIN * (1.0 + slope * larger(-lo, hi));

    return (vector_line){.slope = scale * scale * slope,
                         .offset = scale * 0.5 * (most + least) + shift,
                         .slack = scale * (0.5 * (most - least) + margin),
                         .lo = scale * larger(at_lo - TANH_MARGIN, -one) + shift,
                         .hi = scale * smaller(at_hi + TANH_MARGIN, one) + shift};
}

/* The lines of the layer's neurons from `index` on. */
INLINE vector_line relax_lanes(activation_kind kind, const network_layer *layer, size_t index,
                               vector lo, vector hi)
{
    if (kind == ACTIVATION_RELU) {
        return relax_relu(lo, hi);
    }
    if (kind == ACTIVATION_TANH || kind == ACTIVATION_SIGMOID) {
        const bool sigmoid = kind == ACTIVATION_SIGMOID;
        return relax_tanh(lo, hi, sigmoid ? 0.5 : 1.0, sigmoid ? 0.5 : 0.0);
    }
    vector_line line = {.slope = splat(1.0), .lo = lo, .hi = hi};
    for (size_t i = 0; kind != ACTIVATION_NONE && i < LANES && index + i < layer->width; i++) {
        const activation_line one =
            activation_relax(network_activation(layer, index + i), (interval){lo[i], hi[i]});
        line.slope[i] = one.slope;
        line.offset[i] = one.offset;
        line.slack[i] = one.slack;
        line.lo[i] = one.range.lo;
        line.hi[i] = one.range.hi;
    }
    return line;
}

TARGET static activation_line relax(activation function, interval x)
{
    if (function.kind > ACTIVATION_SIGMOID) {
        return activation_relax(function, x);
    }
    const vector_line line =
        relax_lanes(function.kind, &(network_layer){.width = 0}, 0, splat(x.lo), splat(x.hi));
    return (activation_line){
        line.slope[0], line.offset[0], line.slack[0], {line.lo[0], line.hi[0]}};
}

#endif
