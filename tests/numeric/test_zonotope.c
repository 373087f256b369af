#include "numeric/zonotopes.h"

TEST(zonotope, reducing_keeps_a_thin_set_thin_in_any_units)
{
    static const double plain[FORMS] = {1.0, 1.0, 1.0}, odd[FORMS] = {0x1p40, 1.0, 0x1p-30};
    zonotope first, second;
    open_zonotope(&first);
    open_zonotope(&second);
    for (uint64_t seed = 0; seed < 50; seed++) {
        fill_zonotope(&first, seed, 22, 1e-3, plain);
        fill_zonotope(&second, seed, 22, 1e-3, odd);
        const double across[FORMS] = {1.0, -1.0, 0.0}, scaled[FORMS] = {0x1p-40, -1.0, 0.0};
        const long double before = zonotope_support(&first, across, 0);
        (void)zonotope_reduce(first.form, FORMS, 22, 0, 8,
                              (zonotope_means){.scratch = &first.scratch});
        (void)zonotope_reduce(second.form, FORMS, 22, 0, 8,
                              (zonotope_means){.scratch = &second.scratch});
        const long double after = zonotope_support(&first, across, 0);
        CHECK(after < 3.0 * before, "seed %d: %Lg became %Lg", (int)seed, before, after);
        CHECK(fabsl(zonotope_support(&second, scaled, 0) - after) <= 1e-9 * after, "seed %d",
              (int)seed);
    }
    close_zonotope(&first);
    close_zonotope(&second);
}

/* Boxing the errors at each step would widen this set by 1e30. */
TEST(zonotope, a_rotation_with_noise_hardly_wraps)
{
    zonotope set;
    open_zonotope(&set);
    affine *x = set.form[0], *y = set.form[1], *spare = set.form[2];
    affine_constant(x, interval_point(1.0));
    affine_constant(y, interval_point(0.0));
    size_t symbols = 0;
    const double c = 0.99 * cos(0.3), s = 0.99 * sin(0.3);
    for (int step = 0; step < 300; step++) {
        affine_combine(spare, c, x, -s, y);
        affine_combine(y, s, x, c, y);
        affine_shift(x, spare, (interval){-0.01, 0.01});
        symbols = zonotope_promote(set.form, 2, symbols);
        CHECK(x->error == 0.0 && y->error == 0.0, "step %d", step);
        symbols =
            zonotope_reduce(set.form, 2, symbols, 0, 20, (zonotope_means){.scratch = &set.scratch});
    }
    double exact = 0.0;
    for (int step = 0; step < 300; step++) {
        exact += 0.01 * pow(0.99, step) * fabs(cos(0.3 * step));
    }
    CHECK(affine_radius(x) >= exact && affine_radius(x) < 1.2 * exact, "%g against %g",
          affine_radius(x), exact);
    close_zonotope(&set);
}

static bool stops_at_zero(void *context)
{
    return --*(int *)context < 0;
}

TEST(zonotope, a_reduction_that_is_stopped_at_any_time_keeps_every_state)
{
    enum {
        COUNT = 40,
        SYMBOLS = 300
    };
    arena pool = {0};
    test_random random = {5};
    /* It asks once for each side of the turned box, and then once for each form. */
    for (int polls = 0; polls < 2 * COUNT + 10; polls += 11) {
        affine *forms[COUNT];
        double direction[COUNT], along[SYMBOLS] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            forms[i] = arena_array(&pool, 1, affine_size(SYMBOLS));
            REQUIRE(forms[i] != NULL);
            *forms[i] = (affine){.range = {-1e3, 1e3}, .count = SYMBOLS};
            /* The set is thin across the diagonal, and so is this direction. */
            direction[i] = i % 2 == 0 ? test_uniform(&random, -1, 1) : -direction[i - 1];
            for (size_t g = 0; g < SYMBOLS; g++) {
                forms[i]->term[g] = sin((double)g) + test_uniform(&random, -1e-3, 1e-3);
                along[g] += direction[i] * forms[i]->term[g];
            }
        }
        const stop_token stop = {0, stops_at_zero, &(int){polls}};
        const size_t left =
            zonotope_reduce(forms, COUNT, SYMBOLS, 0, 100, (zonotope_means){&pool, false, &stop});
        double before = 0, after = 0;
        for (size_t g = 0; g < SYMBOLS; g++) {
            double sum = 0;
            for (size_t i = 0; i < COUNT; i++) {
                sum += direction[i] * affine_term(forms[i], g);
                after += g == 0 ? fabs(direction[i]) * forms[i]->error : 0;
                CHECK(g > 0 || forms[i]->count <= left, "%d polls", polls);
            }
            before += fabs(along[g]);
            after += fabs(sum);
        }
        CHECK(left <= 100 && after >= before && (polls < 2 * COUNT || after < 20 * before),
              "%d polls: %g became %g", polls, before, after);
    }
    arena_free(&pool);
}
