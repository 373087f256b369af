/* Stands in for analysis/steer/stages.c. */
#include "analysis/steer/stages.h"

#include <math.h>

#include "steering/dice.h"

uint64_t stages_verdict_work(const portfolio *session, const model *loop, uint64_t done)
{
    (void)session;
    (void)loop;
    return dice_chance(0.1) ? UINT64_MAX : (uint64_t)dice_scale(0.0, (double)done + 1e6);
}

uint64_t stages_polish_work(double *gap, const portfolio *session)
{
    *gap = dice_chance(0.1) ? NAN : dice_uniform(-0.1, 0.1);
    return dice_chance(0.1) ? UINT64_MAX
                            : (uint64_t)dice_scale(0.0, (double)portfolio_work(session) + 1e6);
}
