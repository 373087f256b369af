#include "numeric/rounding.h"

/* From this size on, the rounding error of a product is itself a double, which fma finds. */
#define EXACT_ERROR_FLOOR 0x1p-960

double mul_up_checked(double a, double b)
{
    if (a == 0.0 || b == 0.0) {
        return 0.0;
    }
    const double product = a * b;
    if (fabs(product) < EXACT_ERROR_FLOOR) {
        return (a < 0.0) == (b < 0.0) ? step_up(product) : lesser(step_up(product), 0.0);
    }
    return step_up_if(product, !(fma(a, b, -product) <= 0.0));
}

double div_up(double a, double b)
{
    if (a == 0.0 || isinf(b)) {
        return 0.0;
    }
    const double quotient = a / b;
    if (!product_may_be_exact(quotient, b) || fabs(a) < EXACT_ERROR_FLOOR) {
        return step_up_if(quotient, quotient != 0.0 || (a < 0.0) == (b < 0.0));
    }
    const double excess = fma(quotient, b, -a);
    return step_up_if(quotient, !(b > 0.0 ? excess >= 0.0 : excess <= 0.0));
}
