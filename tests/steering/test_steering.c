/* The bounds hold whatever the steering proposes, and at any tuning numbers. */
#include <inttypes.h>

#include "analysis/verify.h"
#include "random_systems/examine.h"
#include "steering/dice.h"

TEST(steering, each_default_is_within_its_range)
{
#define TUNE(type, name, value, least, most, meaning)                                              \
    CHECK((double)(least) <= (double)(value) && (double)(value) <= (double)(most), #name);
#include "base/tuning.def"
#undef TUNE
}

TEST(steering, random_choices_leave_the_bounds_sound)
{
    uint64_t first = 0;
    const uint64_t end = trial_seeds(&first, 300);
    uint64_t informative = 0;
    for (uint64_t seed = first; seed < end; seed++) {
        dice_seed(seed);
        trial self;
        /* Other tests have the first seeds. */
        (seed % 4 == 3 ? trial_open_wide : trial_open)(&self, seed + 2000000);
        self.seed = seed;
        const size_t row = dice_below(method_count() + 1);
        const analysis_options options = {.method = row < method_count() ? method_at(row) : NULL,
                                          .aim = (aim)dice_below(AIM_VERDICT + 1),
                                          .work = dice_scale(0.001, 0.02),
                                          .threads = 1};
        verify_result result;
        smalto_error error = {0};
        const smalto_status status = verify_run(&result, self.loop, &options, &error);
        bool passed = CHECK(status == SMALTO_OK, "seed %" PRIu64 ": %s", seed, error.message);
        if (passed) {
            passed = examine_results(&self, &result.found, 1);
            const cell_tally *tally = &result.found.tally;
            informative += tally->count > 1 && tally->mean.hi - tally->mean.lo < 0.5;
            verify_result_free(&result);
        }
        trial_close(&self, passed);
    }
    CHECK(informative >= (end - first) / 5, "only %" PRIu64 " results could have been wrong",
          informative);
}
