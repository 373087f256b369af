/* The work of bounding a forest depends on how many of its leaves a set reaches. */
#include "policy/loading.h"
#include "support/test.h"

static uint64_t work_on_cube(test_policy *loaded, double radius)
{
    const double ends[] = {-radius, radius, -radius, radius, -radius, radius, -radius, radius};
    test_bound_box(loaded, ends);
    policy_difference(test_form(loaded), loaded->space, 0, 1);
    return policy_take_work(loaded->space);
}

TEST(work, of_trees_grows_with_the_leaves_that_a_set_reaches)
{
    test_policy loaded = test_load("models/networks/cartpole_tree.onnx");
    const uint64_t wide = work_on_cube(&loaded, 10);
    const uint64_t point = work_on_cube(&loaded, 0);
    CU_ASSERT(point > 0 && wide > 4 * point);
    CU_ASSERT(policy_take_work(loaded.space) == 0);
    test_unload(loaded);
}
