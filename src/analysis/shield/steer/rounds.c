#include "analysis/shield/steer/rounds.h"

#include "base/stop_token.h"
#include "base/tuning.h"
#include "numeric/interval.h"

round_work rounds_next(uint64_t done, uint64_t left, double started, double deadline)
{
    const double work = tuning->shield_least_round + tuning->shield_round_share * (double)done;
    round_work next = {(uint64_t)lesser(work, tuning->shield_long_round), left};
    /* Once the speed is known, a limit on time is turned into work. */
    if (deadline != 0.0 && done >= tuning->shield_synthesis_work) {
        const double now = clock_now();
        const double in_time = (double)done * (deadline - now) / (now - started);
        next.left = in_time < (double)left ? (uint64_t)greater(in_time, 1.0) : left;
    }
    return next;
}
