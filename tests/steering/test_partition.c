/* What the partition tells other methods holds whatever the steering proposes. */
#include "random_systems/any_box.h"
#include "steering/dice.h"

TEST(steering, the_partitions_bound_on_any_box_holds)
{
    uint64_t first = 0;
    const uint64_t end = trial_seeds(&first, 100);
    size_t told = 0;
    for (uint64_t seed = first; seed < end; seed++) {
        dice_seed(seed);
        told += any_box_check(&partition_method, seed + 3000000);
    }
    CHECK(told >= (end - first) / 2, "only %zu bounds could have been wrong", told);
}
