/* Seeded random choices for the files of this folder, which stand in for those of steer/ folders.
 */
#ifndef SMALTO_TESTS_STEERING_DICE_H
#define SMALTO_TESTS_STEERING_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts a sequence of choices, and draws every tuning number from its range. */
void dice_seed(uint64_t seed);

/* Threads may call these at once. */
size_t dice_below(size_t bound);
double dice_uniform(double lo, double hi);
bool dice_chance(double probability);
/* From `least` to `most`, both at least 0: often an end, and otherwise of any magnitude. */
double dice_scale(double least, double most);

#endif
