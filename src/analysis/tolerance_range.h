/* The values of the constant that is varied, and the model at them. */
#ifndef SMALTO_ANALYSIS_TOLERANCE_RANGE_H
#define SMALTO_ANALYSIS_TOLERANCE_RANGE_H

#include "analysis/tolerance.h"

/* The model with the constant at one value, or anywhere from `values.lo` to `values.hi`. */
smalto_status tolerance_load(model **loaded, const model *loop, const tolerance_range *range,
                             interval values, smalto_error *error);

/* The value within `slack` of `value` that has the fewest digits; in a whole range, the nearest
 * whole one. */
double tolerance_round(const tolerance_range *range, double value, double slack);

/* The index-th of `count` evenly spaced values. A single one is the range's middle. */
double tolerance_value(const tolerance_range *range, size_t index, size_t count);

/* How far from its start the range is covered without a gap, by all up to `reached` and by the
 * `count` intervals. NaN, here as for `reached`, if not even the start is. */
double tolerance_extend(const tolerance_range *range, double reached, const interval *covered,
                        size_t count);

#endif
