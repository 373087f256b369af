/* Random systems around networks of every size. */
#include <inttypes.h>
#include <math.h>

#include "random_systems/examine.h"

TEST(random_systems, bounds_contain_the_reference_with_wide_networks)
{
    uint64_t first = 0;
    const uint64_t end = trial_seeds(&first, 150);
    double gaps = 0.0;
    for (uint64_t seed = first; seed < end; seed++) {
        trial self;
        trial_open_wide(&self, seed);
        refine_result results[2];
        for (size_t way = 0; way < 2; way++) {
            results[way] = trial_run(self.loop, trial_options(way, 3000000));
        }
        const bool passed = examine_results(&self, results, 2);
        const interval mean = interval_meet(results[0].tally.mean, results[1].tally.mean);
        gaps += mean.hi - mean.lo;
        refine_result_free(&results[0]);
        refine_result_free(&results[1]);
        trial_close(&self, passed);
    }
    CHECK(end - first < 100 || gaps < 0.1 * (double)(end - first), "the mean gap is %g",
          gaps / (double)(end - first));
}
