#include "base/array.h"
#include "numeric/libm.h"
#include "numeric/oracle.h"

static double point_in(test_random *random, interval a)
{
    const interval finite = interval_meet(a, (interval){-DBL_MAX, DBL_MAX});
    const double share = test_uniform(random, 0.0, 1.0);
    const double inner = (1.0 - share) * finite.lo + share * finite.hi;
    const double choices[] = {finite.lo,    finite.hi, inner,
                              round(inner), 0.0,       M_PI_2 * round(inner / M_PI_2)};
    return lesser(greater(choices[test_below(random, COUNT_OF(choices))], finite.lo), finite.hi);
}

static bool holds_at(const oracle_operation *operation, double a, double b, interval result,
                     definedness defined)
{
    mpfr_t x, y, value;
    mpfr_inits2(53, x, y, value, (mpfr_ptr)NULL);
    mpfr_set_d(x, a, MPFR_RNDN);
    mpfr_set_d(y, b, MPFR_RNDN);
    oracle_apply(value, operation, x, y);
    const bool holds = mpfr_nan_p(value)
                           ? defined != DEFINED_EVERYWHERE
                           : defined != DEFINED_NOWHERE && oracle_inside(value, result);
    mpfr_clears(x, y, value, (mpfr_ptr)NULL);
    return holds;
}

TEST(interval, contains_every_value)
{
    test_random random = {1};
    for (size_t i = 0; i < ORACLE_OPERATION_COUNT; i++) {
        const oracle_operation *operation = &ORACLE_OPERATIONS[i];
        bool good = true;
        for (int trial = 0; trial < 2000 && good; trial++) {
            const interval a = oracle_awkward_interval(&random);
            const interval b = oracle_awkward_interval(&random);
            interval result;
            const definedness defined = operation->on_intervals(&result, a, b);
            for (int sample = 0; sample < 4 && good; sample++) {
                const double x = point_in(&random, a), y = point_in(&random, b);
                good = CHECK(holds_at(operation, x, y, result, defined),
                             "%s([%a, %a], [%a, %a]) = [%a, %a] at %a, %a", operation->name, a.lo,
                             a.hi, b.lo, b.hi, result.lo, result.hi, x, y);
            }
        }
    }
}

TEST(interval, is_no_wider_than_the_range)
{
    enum {
        GRID = 12
    };
    test_random random = {2};
    for (size_t i = 0; i < ORACLE_OPERATION_COUNT; i++) {
        const oracle_operation *operation = &ORACLE_OPERATIONS[i];
        for (int trial = 0; trial < 20 && !interval_is_point(operation->smooth); trial++) {
            const double width = trial % 2 == 0 ? 0.0 : 0.5;
            const double a =
                test_uniform(&random, operation->smooth.lo, operation->smooth.hi - 0.5);
            const double b =
                test_uniform(&random, operation->smooth.lo, operation->smooth.hi - 0.5);
            interval seen = {INFINITY, -INFINITY}, result;
            for (int k = 0; k <= 2 * GRID + 1; k++) {
                const int column = k / 2, row = k % 2;
                const double value =
                    oracle_nearest(operation, a + width * column / GRID, b + width * row);
                seen = interval_hull(seen, interval_point(value));
            }
            const definedness defined = operation->on_intervals(&result, (interval){a, a + width},
                                                                (interval){b, b + width});
            const double slack = 1e-3 * width + 6e-15 * interval_magnitude(seen);
            CHECK(defined == DEFINED_EVERYWHERE && result.lo >= seen.lo - slack &&
                      result.hi <= seen.hi + slack,
                  "%s at %g, %g: [%.17g, %.17g]", operation->name, a, b, result.lo, result.hi);
        }
    }
}

TEST(interval, exact_results_stay_exact)
{
    static const struct {
        const char *name;
        interval a, b, result;
    } cases[] = {
        {"add", {1, 2}, {0x1p52, 0x1p52}, {0x1p52 + 1, 0x1p52 + 2}},
        {"sub", {0.1, 0.1}, {0.1, 0.1}, {0, 0}},
        {"mul", {-3, 5}, {7, 11}, {-33, 55}},
        {"mul", {0, 0}, {-INFINITY, INFINITY}, {0, 0}},
        {"mul", {0.1, 0.3}, {2, 2}, {0.2, 0.6}},
        {"mul", {94906265, 94906265}, {94906263, 94906263}, {9007198946437695, 9007198946437695}},
        {"div", {6, 9}, {-3, -3}, {-3, -2}},
        {"div", {1, 2}, {0, 4}, {0.25, INFINITY}},
        {"square", {-3, 2}, {0, 0}, {0, 9}},
        {"sqrt", {4, 6.25}, {0, 0}, {2, 2.5}},
        {"pow", {2, 2}, {3, 3}, {8, 8}},
        {"pow", {-2, 3}, {3, 3}, {-8, 27}},
        {"pow", {2, 4}, {-2, -2}, {0.0625, 0.25}},
        {"pow", {0, 0}, {0, 0}, {1, 1}},
        {"pow", {0, 1}, {0.3, 7}, {0, 1}},
        {"pow", {9, 9}, {0.5, 0.5}, {3, 3}},
        {"mod", {-7, -7}, {3, 3}, {2, 2}},
        {"mod", {7, 7}, {-3, -3}, {-2, -2}},
        {"mod", {6, 8}, {3, 3}, {0, 2}},
        {"sin", {0, 0}, {0, 0}, {0, 0}},
        {"sin", {0, 2}, {0, 0}, {0, 1}},
        {"cos", {0, 0}, {0, 0}, {1, 1}},
        {"exp", {-INFINITY, 0}, {0, 0}, {0, 1}},
        {"log", {1, 1}, {0, 0}, {0, 0}},
        {"acos", {1, 1}, {0, 0}, {0, 0}},
        {"atan2", {0, 0}, {0, 5}, {0, 0}},
        {"sigmoid", {0, 0}, {0, 0}, {0.5, 0.5}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        interval result;
        (void)oracle_find(cases[i].name)->on_intervals(&result, cases[i].a, cases[i].b);
        CHECK(result.lo == cases[i].result.lo && result.hi == cases[i].result.hi,
              "case %zu, %s: [%.17g, %.17g]", i, cases[i].name, result.lo, result.hi);
    }
}

TEST(interval, says_where_there_is_no_value)
{
    static const struct {
        const char *name;
        interval a, b;
        definedness defined;
    } cases[] = {
        {"div", {1, 1}, {0, 0}, DEFINED_NOWHERE},
        {"div", {0, 0}, {0, 1}, DEFINED_SOMEWHERE},
        {"mod", {1, 1}, {0, 0}, DEFINED_NOWHERE},
        {"log", {-1, 0}, {0, 0}, DEFINED_NOWHERE},
        {"sqrt", {0, 1}, {0, 0}, DEFINED_EVERYWHERE},
        {"sqrt", {-2, -1}, {0, 0}, DEFINED_NOWHERE},
        {"asin", {-1, 1}, {0, 0}, DEFINED_EVERYWHERE},
        {"acos", {2, 3}, {0, 0}, DEFINED_NOWHERE},
        {"tan", {1, 2}, {0, 0}, DEFINED_SOMEWHERE},
        {"tan", {2, 4}, {0, 0}, DEFINED_EVERYWHERE},
        {"pow", {-2, -1}, {0.2, 0.8}, DEFINED_NOWHERE},
        {"pow", {0, 0}, {-1.5, -1.5}, DEFINED_NOWHERE},
        {"pow", {-2, -1}, {-3, -3}, DEFINED_EVERYWHERE},
        {"pow", {0, 1}, {0, 1.5}, DEFINED_EVERYWHERE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        interval result;
        CHECK(oracle_find(cases[i].name)->on_intervals(&result, cases[i].a, cases[i].b) ==
                  cases[i].defined,
              "case %zu, %s", i, cases[i].name);
    }
}

TEST(interval, steps_and_middles)
{
    test_random random = {3};
    for (int trial = 0; trial < 2000; trial++) {
        const interval a = oracle_awkward_interval(&random);
        const double middle = interval_middle(a);
        CHECK(isfinite(middle) && interval_contains(a, middle), "[%a, %a]", a.lo, a.hi);
        CHECK(step_up(a.lo) == nextafter(a.lo, INFINITY) &&
                  step_down(a.hi) == nextafter(a.hi, -INFINITY),
              "[%a, %a]", a.lo, a.hi);
    }
    mpfr_t pi;
    mpfr_init2(pi, 100);
    mpfr_const_pi(pi, MPFR_RNDN);
    CHECK(oracle_inside(pi, interval_pi()) && step_up(interval_pi().lo) == interval_pi().hi, "pi");
    mpfr_clear(pi);
}

static void exact_normal_cdf(mpfr_ptr out, double x)
{
    mpfr_sqrt_ui(out, 2, MPFR_RNDN);
    mpfr_d_div(out, -x, out, MPFR_RNDN);
    mpfr_erfc(out, out, MPFR_RNDN);
    mpfr_div_ui(out, out, 2, MPFR_RNDN);
}

TEST(interval, normal_cdf_is_accurate_in_the_tail)
{
    test_random random = {4};
    mpfr_t exact;
    mpfr_init2(exact, 100);
    for (int trial = 0; trial < 1500; trial++) {
        const double x = test_uniform(&random, trial % 2 == 0 ? -40.0 : -6.0, 9.0);
        const interval result = interval_normal_cdf(interval_point(x));
        exact_normal_cdf(exact, x);
        CHECK(oracle_inside(exact, result) && result.lo >= 0.0 && result.hi <= 1.0, "at %a", x);
        CHECK(result.hi - result.lo <= 2e-12 * greater(result.lo, 1e-290), "width at %g", x);
    }
    mpfr_clear(exact);
    const interval half = interval_normal_cdf((interval){-INFINITY, 0.0});
    CHECK(half.lo == 0.0 && half.hi == 0.5, "[%a, %a]", half.lo, half.hi);
    CHECK(interval_normal_cdf(interval_whole()).hi == 1.0, "the whole line");
}

/* Half the margin is left unused, for the arguments that this test does not try. */
TEST(interval, the_c_library_is_within_its_margin)
{
    static const struct {
        double (*library)(double);
        int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
        double reach;
    } functions[] = {{sin, mpfr_sin, 1e9},   {cos, mpfr_cos, 1e9},   {tan, mpfr_tan, 1e9},
                     {asin, mpfr_asin, 1},   {acos, mpfr_acos, 1},   {atan, mpfr_atan, 1e3},
                     {sinh, mpfr_sinh, 700}, {cosh, mpfr_cosh, 700}, {tanh, mpfr_tanh, 20},
                     {exp, mpfr_exp, 700},   {log, mpfr_log, 1e9},   {erfc, mpfr_erfc, 26}};
    test_random random = {5};
    mpfr_t exact;
    mpfr_init2(exact, 90);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        double worst = 0.0;
        for (int trial = 0; trial < 3000; trial++) {
            const double reach = pow(functions[i].reach, test_uniform(&random, 0.0, 1.0));
            const double x = test_uniform(&random, -reach, reach), y = functions[i].library(x);
            mpfr_set_d(exact, x, MPFR_RNDN);
            functions[i].exact(exact, exact, MPFR_RNDN);
            mpfr_sub_d(exact, exact, y, MPFR_RNDN);
            worst = greater(fabs(mpfr_get_d(exact, MPFR_RNDN) / y), worst);
        }
        CHECK(worst > 0.0 && worst <= 0.5 * LIBM_MARGIN, "function %zu is off by %g", i, worst);
    }
    mpfr_clear(exact);
}
