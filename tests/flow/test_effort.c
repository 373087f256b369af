/* The limit on work, where a period costs a thousand times the usual but can still be solved. */
#include "random_systems/trial.h"
#include "support/test.h"

TEST(flow, a_long_stiff_run_keeps_to_the_limit_on_work)
{
    const uint64_t work = 200000000;
    model *loop = trial_load_text("{'initial': {'x': [0, 1]}, 'ode': {'x': '2e4 * (cos(t) - x)'}, "
                                  "'period': 1, 'fail': 'x > 2', 'horizon': 100000}",
                                  NULL);
    for (size_t way = 0; way < TRIAL_WAYS; way++) {
        portfolio_result result = trial_run(loop, trial_options(way, work));
        CHECK(result.stopped == STOP_WORK && result.work < 3 * work, "%s took %g",
              trial_way_name(way), (double)result.work);
        CU_ASSERT(result.tally.worst.lo == 0.0);
        portfolio_result_free(&result);
    }
    model_free(loop);
}
