/* Random formulas that can be written into a model file, and evaluated without the product. */
#ifndef SMALTO_TESTS_RANDOM_SYSTEMS_FORMULA_H
#define SMALTO_TESTS_RANDOM_SYSTEMS_FORMULA_H

#include <stdio.h>

#include "support/test.h"

/* Coefficients are multiples of 1/16, so that sums and products of a few are exact in this type. */
typedef long double real;

typedef enum {
    Q_X,
    Q_Y,
    Q_N, /* The integer variable. */
    Q_STEP,
    Q_BIAS,   /* A constant that is varied over a range. */
    Q_RANDOM, /* The noises. */
    Q_WORST,
    Q_Y0,
    Q_Y1,
    Q_Y2,
    Q_ACTION,
    Q_U,
    Q_V,
    Q_STRUCK, /* 1 if the fault that has a name struck. */
    QUANTITIES
} quantity;

#define BIT(index) (1U << (index))

typedef struct {
    double constant, weight[QUANTITIES];
} linear;

typedef enum {
    BEND_NONE,
    /* Exact. */
    BEND_ABS,
    BEND_CLIP,
    BEND_JUMP,
    BEND_SIGN,
    BEND_FLOOR,
    BEND_MOD,
    /* Rounded. */
    BEND_SIN,
    BEND_TANH,
    BEND_TIMES_X,
    BEND_GUARDED_ROOT,
    /* Without a value below 0. */
    BEND_ROOT,
    BEND_LOG,
    BENDS
} bend;

/* outer + gain * bend(inner). */
typedef struct {
    linear outer, inner;
    bend shape;
    double gain;
} formula;

typedef enum {
    JOIN_ABSENT, /* The model has no such condition. */
    JOIN_NONE,   /* Only the first side. */
    JOIN_AND,
    JOIN_OR
} join;

/* Each side is `> 0` or `>= 0`. */
typedef struct {
    join joined;
    formula side[2];
    bool strict[2];
} condition;

/* A multiple of 1/16 from lo to hi. */
double formula_draw_number(test_random *random, double lo, double hi);
/* Gives each quantity in the set `among` a weight of up to `size`, or leaves it out. */
linear formula_draw_linear(test_random *random, unsigned among, double size);
/* Bends it, half of the time, by one of the bends before `beyond`. */
formula formula_draw(test_random *random, linear outer, unsigned among, bend beyond);

void formula_write(FILE *stream, const formula *f);
void condition_write(FILE *stream, const condition *c);

/* Decisions that rounding could have changed. */
typedef struct {
    bool exact;  /* No rounding takes place, so a tie is a true one. */
    bool unsure; /* Set when a decision was too close to call. */
} doubt;

/* The sign of `margin`. */
int doubt_sign(doubt *watch, real margin);

real linear_value(const linear *sum, const real *values);
/* NaN if there is no value. */
real formula_value(const formula *f, const real *values, doubt *watch);

typedef enum {
    ANSWER_NO,
    ANSWER_YES,
    ANSWER_UNDEFINED
} answer;

answer condition_value(const condition *c, const real *values, doubt *watch);

#endif
