/* A shield analysis claims nothing false, whatever the steering proposes. */
#include "shield/plants.h"
#include "steering/dice.h"

TEST(steering, the_claims_of_a_shield_analysis_hold)
{
    test_random random = {4};
    size_t with_regions = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        dice_seed(seed);
        with_regions += plant_check_claims(&plants[seed % PLANTS], 0.03, &random) > 0;
    }
    CHECK(with_regions >= 10, "only %zu shields override anything", with_regions);
}
