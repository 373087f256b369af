/* The probability of failure at a point, by following every path. It is written from the
 * documented meaning of a model file, and shares no code with the product. */
#ifndef SMALTO_TESTS_RANDOM_SYSTEMS_REFERENCE_H
#define SMALTO_TESTS_RANDOM_SYSTEMS_REFERENCE_H

#include "random_systems/sketch.h"

/* What sound bounds must do. The two are equal where the probability is known. Tied scores, a
 * varied constant, `output_error` and float32 rounding put `lower_at_most` below `upper_at_least`;
 * the error of summing over a continuous noise puts it above. */
typedef struct {
    double lower_at_most, upper_at_least;
} demand;

/* `start` holds x, y and n. False if rounding could have changed a decision on some path. */
bool reference_at(demand *result, const sketch *system, const double *start);

#endif
