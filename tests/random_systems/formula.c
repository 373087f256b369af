#include "random_systems/formula.h"

#include <math.h>

static const char *const NAMES[QUANTITIES] = {
    "x",  "y",  "n",  "step",   "bias", "gust", "push",
    "y0", "y1", "y2", "action", "u",    "v",    "(hit ? 1 : 0)",
};

/* Each @ stands for the inner sum. */
static const char *const BEND_TEXTS[BENDS] = {
    [BEND_ABS] = "abs(@)",           [BEND_CLIP] = "clip(@, -0.5, 0.25)",
    [BEND_JUMP] = "(@ > 0 ? 1 : @)", [BEND_SIGN] = "sign(@)",
    [BEND_FLOOR] = "floor(2 * (@))", [BEND_MOD] = "mod(@, 1)",
    [BEND_SIN] = "sin(3 * (@))",     [BEND_TANH] = "tanh(@) / 0.3",
    [BEND_TIMES_X] = "x * (@)",      [BEND_GUARDED_ROOT] = "(@ >= 0 ? sqrt(@) : 0)",
    [BEND_ROOT] = "sqrt(@)",         [BEND_LOG] = "log(@)",
};

double formula_draw_number(test_random *random, double lo, double hi)
{
    return round(16.0 * test_uniform(random, lo, hi)) / 16.0 + 0.0;
}

linear formula_draw_linear(test_random *random, unsigned among, double size)
{
    linear sum = {.constant = formula_draw_number(random, -0.5 * size, 0.5 * size)};
    for (unsigned q = 0; q < QUANTITIES; q++) {
        /* These grow with time, and would drown the others. */
        const double most = q == Q_STEP || q == Q_N ? 0.4 * size : size;
        if ((among & BIT(q)) != 0 && test_below(random, 3) > 0) {
            sum.weight[q] = formula_draw_number(random, -most, most);
        }
    }
    return sum;
}

formula formula_draw(test_random *random, linear outer, unsigned among, bend beyond)
{
    formula f = {.outer = outer};
    if (test_below(random, 2) == 0) {
        f.shape = (bend)test_below(random, beyond);
        f.inner = formula_draw_linear(random, among, 1.0);
        f.inner.constant += f.shape >= BEND_ROOT ? 0.75 : 0.0;
        f.gain = formula_draw_number(random, -0.4, 0.4);
    }
    return f;
}

static void linear_write(FILE *stream, const linear *sum)
{
    fprintf(stream, "%.17g", sum->constant);
    for (size_t q = 0; q < QUANTITIES; q++) {
        if (sum->weight[q] != 0.0) {
            fprintf(stream, " %c %.17g * %s", sum->weight[q] < 0.0 ? '-' : '+',
                    fabs(sum->weight[q]), NAMES[q]);
        }
    }
}

void formula_write(FILE *stream, const formula *f)
{
    linear_write(stream, &f->outer);
    if (f->shape == BEND_NONE) {
        return;
    }
    fprintf(stream, " + %.17g * ", f->gain);
    for (const char *at = BEND_TEXTS[f->shape]; *at != '\0'; at++) {
        if (*at == '@') {
            linear_write(stream, &f->inner);
        } else {
            fputc(*at, stream);
        }
    }
}

void condition_write(FILE *stream, const condition *c)
{
    for (size_t i = 0; i < (c->joined == JOIN_NONE ? 1U : 2U); i++) {
        fputs(i == 0 ? "" : c->joined == JOIN_AND ? " && " : " || ", stream);
        formula_write(stream, &c->side[i]);
        fputs(c->strict[i] ? " > 0" : " >= 0", stream);
    }
}

int doubt_sign(doubt *watch, real margin)
{
    watch->unsure |= fabsl(margin) < 1e-11L && (margin != 0.0L || !watch->exact);
    return (margin > 0.0L) - (margin < 0.0L);
}

real linear_value(const linear *sum, const real *values)
{
    real total = sum->constant;
    for (size_t q = 0; q < QUANTITIES; q++) {
        if (sum->weight[q] != 0.0) {
            total += sum->weight[q] * values[q];
        }
    }
    return total;
}

static real careful_floor(doubt *watch, real a)
{
    const real nearest = roundl(a);
    return doubt_sign(watch, a - nearest) < 0 ? nearest - 1.0L : nearest;
}

static real bend_value(bend shape, real a, real x, doubt *watch)
{
    switch (shape) {
    case BEND_ABS:
        return fabsl(a);
    case BEND_CLIP:
        return a < -0.5L ? -0.5L : a > 0.25L ? 0.25L : a;
    case BEND_JUMP:
        return doubt_sign(watch, a) > 0 ? 1.0L : a;
    case BEND_SIGN:
        return doubt_sign(watch, a);
    case BEND_FLOOR:
        return careful_floor(watch, 2.0L * a);
    case BEND_MOD:
        return a - careful_floor(watch, a);
    case BEND_SIN:
        return sin(3.0 * (double)a);
    case BEND_TANH:
        return tanh((double)a) / 0.3L;
    case BEND_TIMES_X:
        return x * a;
    case BEND_GUARDED_ROOT:
        return doubt_sign(watch, a) >= 0 ? sqrtl(a) : 0.0L;
    case BEND_ROOT:
        return doubt_sign(watch, a) >= 0 ? sqrtl(a) : NAN;
    case BEND_LOG:
        return doubt_sign(watch, a) > 0 ? log((double)a) : NAN;
    default:
        return 0.0L;
    }
}

real formula_value(const formula *f, const real *values, doubt *watch)
{
    real total = linear_value(&f->outer, values);
    if (f->shape != BEND_NONE) {
        total +=
            f->gain * bend_value(f->shape, linear_value(&f->inner, values), values[Q_X], watch);
    }
    /* Rounding in a large value would exceed the margin of doubt_sign. */
    watch->unsure |= fabsl(total) > 1e3L;
    return total;
}

static answer side_value(const condition *c, size_t side, const real *values, doubt *watch)
{
    const real value = formula_value(&c->side[side], values, watch);
    if (isnan(value)) {
        return ANSWER_UNDEFINED;
    }
    return doubt_sign(watch, value) >= (c->strict[side] ? 1 : 0) ? ANSWER_YES : ANSWER_NO;
}

answer condition_value(const condition *c, const real *values, doubt *watch)
{
    const answer first = side_value(c, 0, values, watch);
    const bool open = (c->joined == JOIN_AND && first == ANSWER_YES) ||
                      (c->joined == JOIN_OR && first == ANSWER_NO);
    return open ? side_value(c, 1, values, watch) : first;
}
