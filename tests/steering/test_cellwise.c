/* The frame's bounds hold whatever is proposed, also with threads and workers. */
#include <inttypes.h>

#include "analysis/verify.h"
#include "random_systems/examine.h"
#include "steering/dice.h"
#include "support/mock_pool.h"

TEST(cellwise, any_parcels_leave_the_bounds_sound)
{
    uint64_t first = 0;
    const uint64_t end = trial_seeds(&first, 60);
    size_t answers = 0;
    for (uint64_t seed = first; seed < end; seed++) {
        dice_seed(seed);
        trial self;
        trial_open(&self, seed + 3000000);
        self.seed = seed;
        const analysis_options options = {.method = &unroll_method,
                                          .aim = AIM_GAP,
                                          .has_precision = true,
                                          .work = 0.01,
                                          .threads = 1 + (int)(seed % 2),
                                          .pool =
                                              mock_pool_open(1 + seed % 3, mock_pool_serve, NULL)};
        verify_result result;
        smalto_error error = {0};
        const smalto_status status = verify_run(&result, self.loop, &options, &error);
        answers += mock_pool_close(options.pool);
        const bool ran = CHECK(status == SMALTO_OK, "seed %" PRIu64 ": %s", seed, error.message);
        const bool passed = ran && examine_results(&self, &result.found, 1);
        if (ran) {
            verify_result_free(&result);
        }
        trial_close(&self, passed);
    }
    CHECK(answers >= 10 * (end - first), "only %zu answers", answers);
}
