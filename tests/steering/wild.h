/* Numbers that no sensible steering would propose. */
#ifndef SMALTO_TESTS_STEERING_WILD_H
#define SMALTO_TESTS_STEERING_WILD_H

#include <float.h>
#include <math.h>

#include "base/array.h"
#include "steering/dice.h"

/* Mostly `usual`. */
static inline double wild_number(double usual)
{
    const double wild[] = {NAN, INFINITY, -INFINITY, DBL_MAX, DBL_TRUE_MIN, 0.0, -usual};
    return dice_chance(0.9) ? usual : wild[dice_below(COUNT_OF(wild))];
}

#endif
