/* Every operation three times over: in MPFR, on intervals and on affine forms. */
#ifndef SMALTO_TESTS_NUMERIC_ORACLE_H
#define SMALTO_TESTS_NUMERIC_ORACLE_H

#include <stdio.h>

#include <mpfr.h>

#include "numeric/affine.h"
#include "support/test.h"

enum {
    ORACLE_EXACT_BITS = 2300, /* Holds any sum of doubles. */
    ORACLE_SYMBOLS = 24
};

/* Those with one operand ignore the second. */
typedef struct {
    const char *name;
    void (*exact)(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b); /* NaN if there is no value. */
    definedness (*on_intervals)(interval *out, interval a, interval b);
    definedness (*on_forms)(affine *out, const affine *a, const affine *b);
    bool algebraic;  /* Its result may be exact, so the oracle's must be. */
    interval smooth; /* Operands on which it is smooth and tame; a point if there are none. */
} oracle_operation;

extern const oracle_operation ORACLE_OPERATIONS[];
extern const size_t ORACLE_OPERATION_COUNT;

const oracle_operation *oracle_find(const char *name);

/* Sets the precision of `out`, then its value. */
void oracle_apply(mpfr_ptr out, const oracle_operation *operation, mpfr_srcptr a, mpfr_srcptr b);

/* The operation on doubles, rounded to nearest. */
double oracle_nearest(const oracle_operation *operation, double a, double b);

bool oracle_inside(mpfr_srcptr value, interval range);

/* A finite double: ordinary, whole, near a special angle, huge, tiny or subnormal. */
double oracle_awkward_number(test_random *random);

/* An interval with such ends, or a point, or a narrow or an unbounded one. */
interval oracle_awkward_interval(test_random *random);

/* A form with room for ORACLE_SYMBOLS, for the caller to free. */
affine *oracle_new_form(void);

/* centre + the terms at the symbols `e`, exactly. */
void oracle_linear_part(mpfr_ptr out, const affine *form, const double *e);

/* Whether the form is well made, and allows `value` at the symbols `e`. */
bool oracle_form_allows(const affine *form, const double *e, mpfr_srcptr value);

#endif
