#include "expr/operation.h"

#include <math.h>

static double point_power(double base, double exponent)
{
    if (exponent == 2.0) {
        return base * base;
    }
    return base == 0.0 && exponent < 0.0 ? NAN : pow(base, exponent);
}

static double point_mod(double a, double b)
{
    const double rest = fmod(a, b);
    return rest != 0.0 && (rest < 0.0) != (b < 0.0) ? rest + b : rest;
}

double operation_on_points(expr_op op, double a, double b)
{
    if (isnan(a) || (op >= EXPR_ADD && isnan(b))) {
        return NAN;
    }
    switch (op) {
    case EXPR_NEG:
        return -a;
    case EXPR_SIN:
        return sin(a);
    case EXPR_COS:
        return cos(a);
    case EXPR_TAN:
        return tan(a);
    case EXPR_ASIN:
        return asin(a);
    case EXPR_ACOS:
        return acos(a);
    case EXPR_ATAN:
        return atan(a);
    case EXPR_SINH:
        return sinh(a);
    case EXPR_COSH:
        return cosh(a);
    case EXPR_TANH:
        return tanh(a);
    case EXPR_EXP:
        return exp(a);
    case EXPR_LOG:
        return a > 0.0 ? log(a) : NAN;
    case EXPR_SQRT:
        return sqrt(a);
    case EXPR_ABS:
        return fabs(a);
    case EXPR_SIGN:
        return (a > 0.0) - (a < 0.0);
    case EXPR_FLOOR:
        return floor(a);
    case EXPR_NOT:
        return 1.0 - a;
    case EXPR_ADD:
        return a + b;
    case EXPR_SUB:
        return a - b;
    case EXPR_MUL:
        return a * b;
    case EXPR_DIV:
        return b != 0.0 ? a / b : NAN;
    case EXPR_POW:
        return point_power(a, b);
    case EXPR_ATAN2:
        return atan2(a + 0.0, b + 0.0); /* A real zero has no sign. */
    case EXPR_MIN:
        return lesser(a, b);
    case EXPR_MAX:
        return greater(a, b);
    case EXPR_MOD:
        return point_mod(a, b);
    case EXPR_LESS:
        return a < b;
    case EXPR_EQUAL:
        return a == b;
    default:
        return NAN;
    }
}

static definedness set_power(affine *out, const affine *base, const affine *exponent)
{
    const double power = exponent->range.lo;
    if (interval_is_point(exponent->range) && fabs(power) <= 0x1p30 && (int)power == power) {
        return affine_pow_int(out, base, (int)power);
    }
    return affine_pow(out, base, exponent);
}

definedness operation_on_sets(affine *out, expr_op op, const affine *a, const affine *b)
{
    static void (*const unary[EXPR_SELECT])(affine *, const affine *) = {
        [EXPR_NEG] = affine_neg,     [EXPR_SIN] = affine_sin,   [EXPR_COS] = affine_cos,
        [EXPR_ATAN] = affine_atan,   [EXPR_SINH] = affine_sinh, [EXPR_COSH] = affine_cosh,
        [EXPR_TANH] = affine_tanh,   [EXPR_EXP] = affine_exp,   [EXPR_ABS] = affine_abs,
        [EXPR_FLOOR] = affine_floor, [EXPR_SIGN] = affine_sign,
    };
    static void (*const binary[EXPR_SELECT])(affine *, const affine *, const affine *) = {
        [EXPR_ADD] = affine_add,     [EXPR_SUB] = affine_sub, [EXPR_MUL] = affine_mul,
        [EXPR_ATAN2] = affine_atan2, [EXPR_MIN] = affine_min, [EXPR_MAX] = affine_max,
    };
    switch (op) {
    case EXPR_TAN:
        return affine_tan(out, a);
    case EXPR_ASIN:
        return affine_asin(out, a);
    case EXPR_ACOS:
        return affine_acos(out, a);
    case EXPR_LOG:
        return affine_log(out, a);
    case EXPR_SQRT:
        return affine_sqrt(out, a);
    case EXPR_DIV:
        return affine_div(out, a, b);
    case EXPR_POW:
        return set_power(out, a, b);
    case EXPR_MOD:
        return affine_mod(out, a, b);
    default:
        if (op < EXPR_ADD) {
            unary[op](out, a);
        } else {
            binary[op](out, a, b);
        }
        return DEFINED_EVERYWHERE;
    }
}
