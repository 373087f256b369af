/* The lines that stand for activations, against MPFR. */
#include <mpfr.h>

#include "base/array.h"
#include "policy/network/kernel.h"
#include "support/test.h"

static void activate_exactly(mpfr_t y, activation function, double x)
{
    mpfr_set_d(y, x, MPFR_RNDN);
    if (function.kind == ACTIVATION_TANH) {
        mpfr_tanh(y, y, MPFR_RNDN);
    } else if (function.kind == ACTIVATION_SIGMOID) {
        mpfr_neg(y, y, MPFR_RNDN);
        mpfr_exp(y, y, MPFR_RNDN);
        mpfr_add_ui(y, y, 1, MPFR_RNDN);
        mpfr_ui_div(y, 1, y, MPFR_RNDN);
    } else if (function.kind == ACTIVATION_CLIP) {
        mpfr_set_d(y, fmin(fmax(x, function.low), function.high), MPFR_RNDN);
    } else if (x < 0.0) {
        if (function.kind == ACTIVATION_ELU) {
            mpfr_expm1(y, y, MPFR_RNDN);
        }
        mpfr_mul_d(y, y, function.low, MPFR_RNDN);
    }
}

/* Checks the line at `x`, and returns the function's signed distance from it. */
static double check_line_at(const activation_line *line, activation function, double x)
{
    MPFR_DECL_INIT(value, 200);
    MPFR_DECL_INIT(gap, 200);
    activate_exactly(value, function, x);
    mpfr_set_d(gap, x, MPFR_RNDN);
    mpfr_mul_d(gap, gap, line->slope, MPFR_RNDN);
    mpfr_sub(gap, value, gap, MPFR_RNDN);
    mpfr_sub_d(gap, gap, line->offset, MPFR_RNDN);
    const double distance = mpfr_get_d(gap, MPFR_RNDA);
    /* A ReLU's line leaves its own few roundings and underflows to the sweep. */
    CHECK(fabs(distance) <= line->slack * (1 + 0x1p-50) + DBL_MIN &&
              mpfr_cmp_d(value, line->range.lo) >= 0 && mpfr_cmp_d(value, line->range.hi) <= 0,
          "%s at %a is %g from its line, whose slack is %g", activation_name(function.kind), x,
          distance, line->slack);
    return distance;
}

static void check_line(const network_kernels *kernels, activation function, interval x)
{
    enum {
        SAMPLES = 16
    };
    const activation_line line = kernels->relax(function, x);
    const double scale = function.kind == ACTIVATION_SIGMOID ? 2.0 : 1.0;
    const double turn = scale * acosh(1.0 / (scale * sqrt(line.slope)));
    const double special[] = {0.0,          turn,          -turn,
                              function.low, function.high, log(line.slope / function.low)};
    interval seen = interval_point(check_line_at(&line, function, x.hi));
    for (size_t i = 0; i < SAMPLES + COUNT_OF(special); i++) {
        const double at =
            i < SAMPLES ? x.lo + (x.hi - x.lo) * (double)i / SAMPLES : special[i - SAMPLES];
        if (interval_contains(x, at)) {
            seen = interval_hull(seen, interval_point(check_line_at(&line, function, at)));
        }
    }
    CHECK(2 * line.slack <= 1.001 * (seen.hi - seen.lo) + 1e-13 * (1 + interval_magnitude(x)),
          "%s on [%a, %a] has the slack %g for a spread of %g", activation_name(function.kind),
          x.lo, x.hi, line.slack, seen.hi - seen.lo);
}

TEST(network_lines, hold_and_touch_on_any_interval)
{
    static const activation functions[] = {
        {ACTIVATION_RELU, 0, 0},        {ACTIVATION_TANH, 0, 0},
        {ACTIVATION_SIGMOID, 0, 0},     {ACTIVATION_LEAKY_RELU, 0.01, 0},
        {ACTIVATION_LEAKY_RELU, -1, 0}, {ACTIVATION_ELU, 1, 0},
        {ACTIVATION_ELU, 3, 0},         {ACTIVATION_ELU, -0.5, 0},
        {ACTIVATION_CLIP, -0.25, 2},    {ACTIVATION_CLIP, -INFINITY, 1}};
    static const double sizes[] = {0, 1e-310, 1e-17, 1e-9, 1e-4, 0.1, 1, 1, 4, 25, 1e3, 1e80};
    test_random random = {3};
    for (size_t k = 0; kernels_at(k) != NULL; k++) {
        for (size_t i = 0; i < COUNT_OF(functions) * COUNT_OF(sizes) * COUNT_OF(sizes); i++) {
            const size_t pick = i / COUNT_OF(functions);
            const double middle = test_uniform(&random, -1, 1) * sizes[pick % COUNT_OF(sizes)];
            const double radius = test_uniform(&random, 0, 1) * sizes[pick / COUNT_OF(sizes)];
            check_line(kernels_at(k), functions[i % COUNT_OF(functions)],
                       (interval){middle - radius, middle + radius});
        }
    }
}

/* The margin in the lines of tanh and sigmoid is 64 units of 2^-53. */
TEST(network_lines, vector_functions_are_accurate)
{
    MPFR_DECL_INIT(exact, 100);
    test_random random = {4};
    for (size_t k = 0; kernels_at(k) != NULL; k++) {
        for (int round = 0; round < 1000; round++) {
            const bool sigmoid = round % 2 != 0;
            _Alignas(64) double values[NETWORK_BLOCK];
            double arguments[NETWORK_BLOCK];
            for (size_t i = 0; i < NETWORK_BLOCK; i++) {
                values[i] = arguments[i] =
                    test_uniform(&random, -1, 1) * exp(test_uniform(&random, -8, 5));
            }
            (sigmoid ? kernels_at(k)->apply_sigmoid : kernels_at(k)->apply_tanh)(values,
                                                                                 NETWORK_BLOCK);
            for (size_t i = 0; i < NETWORK_BLOCK; i++) {
                activate_exactly(
                    exact, (activation){.kind = sigmoid ? ACTIVATION_SIGMOID : ACTIVATION_TANH},
                    arguments[i]);
                mpfr_sub_d(exact, exact, values[i], MPFR_RNDN);
                CHECK(fabs(mpfr_get_d(exact, MPFR_RNDA)) <= 8 * 0x1p-53 * fabs(values[i]),
                      "%s at %a", kernels_at(k)->name, arguments[i]);
            }
        }
    }
}
