/* Taylor coefficients: affine forms without a range, made for long sums of products. */
#ifndef SMALTO_SYSTEM_FLOW_JET_H
#define SMALTO_SYSTEM_FLOW_JET_H

#include "numeric/line.h"

enum {
    JET_BLOCK = 8, /* Terms come in whole blocks, and all jets in one sum have as many. */
    MAX_ORDER = 16
};

/* Past this size a jet has overflowed: the allowance for underflow would no longer hold. */
#define JET_LIMIT 0x1p400

/* A zeroed jet is exactly 0. */
typedef struct {
    double centre, error;
    double spread;      /* At least the distance of any value from the centre. */
    double size;        /* About |centre| + error + the terms' magnitudes. */
    const double *term; /* NULL if there are none, and then the error is the spread. */
} jet;

static inline size_t jet_width(size_t symbols)
{
    return (symbols + JET_BLOCK - 1) / JET_BLOCK * JET_BLOCK;
}

/* A view of `form`, which has room for `width` terms and is padded with zeros to that many. */
jet jet_of(affine *form, size_t width);

/* A sum of at most 2 * MAX_ORDER + 2 parts. Each weight may be off by one rounding. */
typedef struct {
    double centre, error, size;
    size_t parts, lists;
    bool with_terms; /* Otherwise the parts' terms count as error. */
    double factor[4 * MAX_ORDER + 4];
    const double *term[4 * MAX_ORDER + 4];
} jet_sum;

static inline void jet_sum_start(jet_sum *sum, bool with_terms)
{
    sum->centre = sum->error = sum->size = 0.0;
    sum->parts = sum->lists = 0;
    sum->with_terms = with_terms;
}

/* Adds factor * (a - its centre). */
static inline void jet_sum_vary(jet_sum *sum, double factor, const jet *a)
{
    if (sum->with_terms && a->term != NULL && factor != 0.0) {
        sum->factor[sum->lists] = factor;
        sum->term[sum->lists++] = a->term;
        sum->error += fabs(factor) * a->error;
    } else {
        sum->error += fabs(factor) * a->spread;
    }
}

static inline void jet_sum_add(jet_sum *sum, double weight, const jet *a)
{
    if (a->size != 0.0) {
        sum->parts++;
        sum->centre += weight * a->centre;
        sum->size += fabs(weight) * a->size;
        jet_sum_vary(sum, weight, a);
    }
}

static inline void jet_sum_multiply(jet_sum *sum, double weight, const jet *a, const jet *b)
{
    if (a->size != 0.0 && b->size != 0.0) {
        sum->parts++;
        sum->centre += weight * a->centre * b->centre;
        sum->size += fabs(weight) * a->size * b->size;
        sum->error += fabs(weight) * a->spread * b->spread;
        jet_sum_vary(sum, weight * b->centre, a);
        jet_sum_vary(sum, weight * a->centre, b);
    }
}

/* Writes the `width` terms of the sum, and returns the rounded sum of their magnitudes. */
double jet_sum_terms(double *terms, const jet_sum *sum, size_t width);

/* The sum as a jet, with its terms, if it has any, in `terms`. */
static inline jet jet_sum_finish(const jet_sum *sum, double *terms, size_t width)
{
    if (sum->parts == 0) {
        return (jet){0};
    }
    const double radius = sum->lists == 0 ? 0.0 : jet_sum_terms(terms, sum, width);
    const double rounded = (double)(int)(sum->parts + sum->lists + 4) * ROUNDING_UNIT * sum->size;
    const double error = (sum->error + rounded) * (1.0 + 0x1p-44) + AFFINE_UNDERFLOW;
    const double spread = radius == 0.0 ? error : (radius + error) * terms_inflation(width);
    return (jet){sum->centre, error, spread, fabs(sum->centre) + spread,
                 radius == 0.0 ? NULL : terms};
}

#endif
