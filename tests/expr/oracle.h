/* Random expressions, with their text and their values in many digits. */
#ifndef SMALTO_TESTS_EXPR_ORACLE_H
#define SMALTO_TESTS_EXPR_ORACLE_H

#include <mpfr.h>

#include "support/test.h"

enum {
    ORACLE_BITS = 320,
    ORACLE_TRUSTED_BITS = 160, /* Values are right to within 2 to the minus this. */
    ORACLE_MAX_TERMS = 40,
    ORACLE_MAX_TEXT = 600
};

typedef struct {
    size_t form; /* Its row in the table of forms. */
    size_t operand[3];
    char text[ORACLE_MAX_TEXT];
} oracle_term;

/* The last term is the whole. Terms are used many times over, as `let`s are. */
typedef struct {
    size_t count;
    oracle_term terms[ORACLE_MAX_TERMS];
} oracle_expression;

typedef enum {
    ORACLE_DEFINED,
    ORACLE_UNDEFINED,
    ORACLE_UNSURE /* A rounded value lay on a discontinuity, or a value was huge. */
} oracle_outcome;

/* Draws an expression over the names of fixture.h, and returns its text. */
const char *oracle_draw(oracle_expression *drawn, test_random *random);

oracle_outcome oracle_evaluate(mpfr_t value, const oracle_expression *drawn, const double *slots);

#endif
