#include "numeric/steer/generators.h"

#include <math.h>

#include "steering/dice.h"

static double any_number(void)
{
    return dice_chance(0.002) ? (dice_chance(0.5) ? NAN : INFINITY) : dice_uniform(-1.0, 1.0);
}

bool generators_choose(order_reduction *choice, const affine *const *forms, size_t count,
                       size_t first, size_t total, size_t room, zonotope_means means)
{
    *choice =
        (order_reduction){.dropped = arena_array(means.scratch, total, sizeof(bool)),
                          .rank = dice_chance(0.5) ? 0 : dice_below(count + 2),
                          .coordinate = arena_array(means.scratch, count + 1, sizeof(double *)),
                          .side = arena_array(means.scratch, count * count + 1, sizeof(double))};
    double *coordinates = arena_array(means.scratch, count * total + 1, sizeof(double));
    if (choice->dropped == NULL || choice->coordinate == NULL || choice->side == NULL ||
        coordinates == NULL || dice_chance(0.05)) {
        return false;
    }
    const double kept = dice_uniform(0.0, 1.2) * (double)(room - count + 1) / (double)total;
    for (size_t g = 0; g < total; g++) {
        choice->dropped[g] = !dice_chance(kept);
    }
    for (size_t k = 0; k < count; k++) {
        choice->coordinate[k] = coordinates + k * total;
        for (size_t g = 0; g < total; g++) {
            choice->coordinate[k][g] = any_number() * affine_term(forms[k], first + g);
        }
        for (size_t i = 0; i < count; i++) {
            choice->side[i * count + k] = any_number();
        }
    }
    return true;
}
