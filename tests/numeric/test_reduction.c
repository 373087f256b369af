/* This also runs with the random proposals of tests/steering. */
#include "numeric/zonotopes.h"

TEST(zonotope, reducing_keeps_every_state)
{
    static const double unit[FORMS] = {1.0, 1.0, 1.0};
    static const double spreads[] = {0.0, 3e-15, 1e-9, 0.01, 10.0};
    zonotope before, after;
    open_zonotope(&before);
    open_zonotope(&after);
    test_random random = {21};
    for (uint64_t seed = 0; seed < 500; seed++) {
        const size_t kept = test_below(&random, 4), limit = kept + FORMS + test_below(&random, 8);
        fill_zonotope(&before, seed, 22, spreads[seed % 5], unit);
        fill_zonotope(&after, seed, 22, spreads[seed % 5], unit);
        const size_t left = zonotope_reduce(after.form, FORMS, 22, kept, limit,
                                            (zonotope_means){&after.scratch, seed % 7 == 0, NULL});
        CHECK(left <= limit && after.form[0]->count <= left, "seed %d", (int)seed);
        for (int trial = 0; trial < 30; trial++) {
            double direction[FORMS] = {test_uniform(&random, -1, 1), test_uniform(&random, -1, 1)};
            /* Every other direction lies across the long axis, where the set is thin. */
            direction[2] =
                trial % 2 == 0 ? -direction[0] - direction[1] : test_uniform(&random, -1, 1);
            CHECK(zonotope_support(&after, direction, kept) >=
                      zonotope_support(&before, direction, kept) - 1e-17,
                  "seed %d", (int)seed);
        }
    }
    close_zonotope(&before);
    close_zonotope(&after);
}
