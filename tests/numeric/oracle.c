#include "numeric/oracle.h"

#include <stdlib.h>

#include "base/array.h"

#define NEAREST MPFR_RNDN

static int exact_sign(mpfr_ptr out, mpfr_srcptr a, mpfr_rnd_t mode)
{
    return mpfr_set_si(out, (mpfr_cmp_si(a, 0) > 0) - (mpfr_cmp_si(a, 0) < 0), mode);
}

static int exact_sigmoid(mpfr_ptr out, mpfr_srcptr a, mpfr_rnd_t mode)
{
    mpfr_neg(out, a, mode);
    mpfr_exp(out, out, mode);
    mpfr_add_ui(out, out, 1, mode);
    return mpfr_ui_div(out, 1, out, mode);
}

static int exact_log(mpfr_ptr out, mpfr_srcptr a, mpfr_rnd_t mode)
{
    return mpfr_zero_p(a) ? mpfr_set_d(out, NAN, mode) : mpfr_log(out, a, mode);
}

static int exact_div(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode)
{
    return mpfr_zero_p(b) ? mpfr_set_d(out, NAN, mode) : mpfr_div(out, a, b, mode);
}

static int exact_pow(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode)
{
    const bool pole = mpfr_zero_p(a) && mpfr_cmp_si(b, 0) < 0;
    return pole ? mpfr_set_d(out, NAN, mode) : mpfr_pow(out, a, b, mode);
}

static int exact_mod(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode)
{
    mpfr_fmod(out, a, b, mode);
    const bool wraps = mpfr_regular_p(out) && mpfr_signbit(out) != mpfr_signbit(b);
    return wraps ? mpfr_add(out, out, b, mode) : 0;
}

static int exact_atan2(mpfr_ptr out, mpfr_srcptr y, mpfr_srcptr x, mpfr_rnd_t mode)
{
    if (!mpfr_zero_p(y)) {
        return mpfr_atan2(out, y, x, mode);
    }
    return mpfr_cmp_si(x, 0) < 0 ? mpfr_const_pi(out, mode) : mpfr_set_si(out, 0, mode);
}

/* Defines the three functions of an operation from three expressions. */
#define OPERATION(name, exact, on_intervals, on_forms)                                             \
    static void name##_exact(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b)                           \
    {                                                                                              \
        (void)b;                                                                                   \
        (void)(exact);                                                                             \
    }                                                                                              \
    static definedness name##_on_intervals(interval *out, interval a, interval b)                  \
    {                                                                                              \
        (void)b;                                                                                   \
        return on_intervals;                                                                       \
    }                                                                                              \
    static definedness name##_on_forms(affine *out, const affine *a, const affine *b)              \
    {                                                                                              \
        (void)b;                                                                                   \
        return on_forms;                                                                           \
    }

#define TOTAL(call) ((call), DEFINED_EVERYWHERE)
#define UNARY(name, exact)                                                                         \
    OPERATION(name, exact(out, a, NEAREST), TOTAL(*out = interval_##name(a)),                      \
              TOTAL(affine_##name(out, a)))
#define PARTIAL(name, exact)                                                                       \
    OPERATION(name, exact(out, a, NEAREST), interval_##name(out, a), affine_##name(out, a))
#define BINARY(name, exact)                                                                        \
    OPERATION(name, exact(out, a, b, NEAREST), TOTAL(*out = interval_##name(a, b)),                \
              TOTAL(affine_##name(out, a, b)))

// clang-format off
BINARY(add, mpfr_add)
BINARY(sub, mpfr_sub)
BINARY(mul, mpfr_mul)
BINARY(min, mpfr_min)
BINARY(max, mpfr_max)
BINARY(atan2, exact_atan2)
UNARY(neg, mpfr_neg)
UNARY(square, mpfr_sqr)
UNARY(abs, mpfr_abs)
UNARY(sign, exact_sign)
UNARY(floor, mpfr_rint_floor)
UNARY(sin, mpfr_sin)
UNARY(cos, mpfr_cos)
UNARY(atan, mpfr_atan)
UNARY(sinh, mpfr_sinh)
UNARY(cosh, mpfr_cosh)
UNARY(tanh, mpfr_tanh)
UNARY(exp, mpfr_exp)
UNARY(sigmoid, exact_sigmoid)
PARTIAL(tan, mpfr_tan)
PARTIAL(asin, mpfr_asin)
PARTIAL(acos, mpfr_acos)
PARTIAL(log, exact_log)
PARTIAL(sqrt, mpfr_sqrt)
OPERATION(div, exact_div(out, a, b, NEAREST), interval_quotient(out, a, b), affine_div(out, a, b))
OPERATION(mod, exact_mod(out, a, b, NEAREST), interval_mod(out, a, b), affine_mod(out, a, b))
OPERATION(pow, exact_pow(out, a, b, NEAREST), interval_pow(out, a, b), affine_pow(out, a, b))
OPERATION(cube, mpfr_pow_ui(out, a, 3, NEAREST), interval_pow_int(out, a, 3),
          affine_pow_int(out, a, 3))
OPERATION(sixth, mpfr_pow_ui(out, a, 6, NEAREST), interval_pow_int(out, a, 6),
          affine_pow_int(out, a, 6))

#define ROW(name, algebraic, lo, hi) \
    {#name, name##_exact, name##_on_intervals, name##_on_forms, algebraic, {lo, hi}}

const oracle_operation ORACLE_OPERATIONS[] = {
    ROW(add, true, -3, 3),
    ROW(sub, true, -3, 3),
    ROW(mul, true, -3, 3),
    ROW(min, true, 0, 0),
    ROW(max, true, 0, 0),
    ROW(atan2, false, 0.5, 3),
    ROW(neg, true, -3, 3),
    ROW(square, true, -3, 3),
    ROW(abs, true, 0, 0),
    ROW(sign, true, 0, 0),
    ROW(floor, true, 0, 0),
    ROW(sin, false, -4, 4),
    ROW(cos, false, -4, 4),
    ROW(atan, false, -4, 4),
    ROW(sinh, false, -4, 4),
    ROW(cosh, false, -4, 4),
    ROW(tanh, false, -4, 4),
    ROW(exp, false, -4, 4),
    ROW(sigmoid, false, -4, 4),
    ROW(tan, false, -1.3, 1.3),
    ROW(asin, false, -0.9, 0.9),
    ROW(acos, false, -0.9, 0.9),
    ROW(log, false, 0.2, 4),
    ROW(sqrt, false, 0.2, 4),
    ROW(div, true, 0.5, 3),
    ROW(mod, true, 0, 0),
    ROW(pow, false, 0.5, 3),
    ROW(cube, true, -3, 3),
    ROW(sixth, true, -2, 2),
};
// clang-format on

const size_t ORACLE_OPERATION_COUNT = COUNT_OF(ORACLE_OPERATIONS);

const oracle_operation *oracle_find(const char *name)
{
    size_t i = 0;
    while (strcmp(ORACLE_OPERATIONS[i].name, name) != 0) {
        i++;
        REQUIRE(i < ORACLE_OPERATION_COUNT);
    }
    return &ORACLE_OPERATIONS[i];
}

void oracle_apply(mpfr_ptr out, const oracle_operation *operation, mpfr_srcptr a, mpfr_srcptr b)
{
    const bool first_power = operation->exact == pow_exact && mpfr_cmp_si(b, 1) == 0;
    mpfr_set_prec(out, operation->algebraic || first_power ? ORACLE_EXACT_BITS : 128);
    operation->exact(out, a, b);
}

double oracle_nearest(const oracle_operation *operation, double a, double b)
{
    mpfr_t x, y, value;
    mpfr_inits2(80, x, y, value, (mpfr_ptr)NULL);
    mpfr_set_d(x, a, NEAREST);
    mpfr_set_d(y, b, NEAREST);
    operation->exact(value, x, y);
    const double nearest = mpfr_get_d(value, NEAREST);
    mpfr_clears(x, y, value, (mpfr_ptr)NULL);
    return nearest;
}

bool oracle_inside(mpfr_srcptr value, interval range)
{
    return range.lo <= range.hi && range.lo < INFINITY && range.hi > -INFINITY &&
           mpfr_cmp_d(value, range.lo) >= 0 && mpfr_cmp_d(value, range.hi) <= 0;
}

double oracle_awkward_number(test_random *random)
{
    static const double special[] = {0.0,   0.0,    1.0,     1.0,     0.5,          2.0,
                                     M_PI,  M_PI_2, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, 709.8,
                                     745.0, 0x1p53, 1e154,   1e-154};
    const double sign = test_below(random, 2) == 0 ? 1.0 : -1.0;
    switch (test_below(random, 8)) {
    case 0:
        return sign * special[test_below(random, COUNT_OF(special))];
    case 1:
        return sign * (double)test_below(random, 9);
    case 2:
        return sign * ldexp(test_uniform(random, 1.0, 2.0), (int)test_below(random, 2090) - 1070);
    case 3:
        return sign * ldexp(test_uniform(random, 1.0, 2.0), (int)test_below(random, 120) - 60);
    case 4:
        return sign * M_PI_2 * (double)test_below(random, 1000);
    default:
        return sign * test_uniform(random, 0.0, 3.0);
    }
}

interval oracle_awkward_interval(test_random *random)
{
    const double a = oracle_awkward_number(random), b = oracle_awkward_number(random);
    switch (test_below(random, 12)) {
    case 0:
    case 1:
        return interval_point(a);
    case 2:
        return test_below(random, 2) == 0 ? (interval){a, INFINITY} : (interval){-INFINITY, a};
    case 3:
        return (interval){a, step_up(a)};
    case 4:
    case 5:
    case 6:
        return (interval){a, a + ldexp(test_uniform(random, 0, 2), -(int)test_below(random, 30))};
    default:
        return (interval){lesser(a, b), greater(a, b)};
    }
}

affine *oracle_new_form(void)
{
    affine *form = malloc(affine_size(ORACLE_SYMBOLS));
    REQUIRE(form != NULL);
    /* NaNs, so that reading a term that was never written shows. */
    memset(form, 0xff, affine_size(ORACLE_SYMBOLS));
    return form;
}

void oracle_linear_part(mpfr_ptr out, const affine *form, const double *e)
{
    mpfr_t product;
    mpfr_init2(product, 106);
    mpfr_set_d(out, form->centre, NEAREST);
    for (size_t i = 0; i < form->count; i++) {
        mpfr_set_d(product, form->term[i], NEAREST);
        mpfr_mul_d(product, product, e[i], NEAREST);
        mpfr_add(out, out, product, NEAREST);
    }
    mpfr_clear(product);
}

static bool is_well_made(const affine *form)
{
    bool good =
        isfinite(form->centre) && form->error >= 0.0 && (form->count == 0 || isfinite(form->error));
    for (size_t i = 0; i < affine_padded(form->count); i++) {
        good = good && (i < form->count ? isfinite(form->term[i]) : form->term[i] == 0.0);
    }
    return good;
}

bool oracle_form_allows(const affine *form, const double *e, mpfr_srcptr value)
{
    if (!is_well_made(form) || !oracle_inside(value, form->range)) {
        return false;
    }
    mpfr_t distance;
    mpfr_init2(distance, ORACLE_EXACT_BITS);
    oracle_linear_part(distance, form, e);
    mpfr_sub(distance, value, distance, NEAREST);
    const bool near = oracle_inside(distance, (interval){-form->error, form->error});
    mpfr_clear(distance);
    return near;
}
