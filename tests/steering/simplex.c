#include "abstraction/steer/simplex.h"

#include "steering/wild.h"

uint64_t simplex_propose(row_multiples *found, const constraints *region, const double *row,
                         double enough)
{
    (void)row;
    (void)enough;
    found->count = dice_chance(0.05) ? SIZE_MAX : dice_below(3);
    for (size_t j = 0; j < CONSTRAINT_SYMBOLS && j < found->count; j++) {
        /* The rows just past the last are those of other branches. */
        found->row[j] = dice_chance(0.05) ? SIZE_MAX / 1024 : dice_below(region->count + 2);
        found->multiplier[j] = wild_number(dice_scale(0.0, 4.0) * (dice_chance(0.3) ? -1 : 1));
    }
    return dice_below(200);
}
