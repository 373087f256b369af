#include "system/step/steer/joining.h"

#include "steering/dice.h"

bool joining_pays(const model *loop, size_t steps, size_t safe_moves)
{
    (void)loop, (void)steps, (void)safe_moves;
    return dice_chance(0.3);
}
