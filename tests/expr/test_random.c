/* Random expressions against MPFR. */
#include <math.h>

#include "expr/fixture.h"
#include "expr/oracle.h"

enum {
    EXPRESSIONS = 8000,
    SAMPLES = 10
};

typedef struct {
    double slots[FIXTURE_SLOTS];
    mpfr_t value;
    oracle_outcome outcome;
    bool covered;
} sample;

/* Whole numbers, where the discontinuities are, come up often. */
static double draw_number(test_random *random, interval range)
{
    const double x = test_uniform(random, range.lo, range.hi);
    const double choices[] = {range.lo, range.hi, round(x), round(2.0 * x) / 2.0, x, x};
    return fmin(fmax(choices[test_below(random, 6)], range.lo), range.hi);
}

static void draw_box(expr_fixture *fixture, test_random *random)
{
    for (size_t slot = 0; slot < FIXTURE_NUMBERS; slot++) {
        const double widths[] = {0.0, 1e-9, 0.01, 0.5, 1.0, 2.0, 5.0};
        const double lo = draw_number(random, (interval){-3.0, 2.0});
        fixture_set(fixture, slot, (interval){lo, lo + widths[test_below(random, 7)]});
    }
    const size_t truth = test_below(random, 5);
    fixture_set(fixture, FIXTURE_NUMBERS, (interval){truth < 2, truth < 3});
}

/* `value` minus the form's linear part at the sample. */
static void find_excess(mpfr_t excess, mpfr_srcptr value, const affine *form,
                        const expr_fixture *fixture, const sample *at)
{
    MPFR_DECL_INIT(part, ORACLE_BITS);
    mpfr_sub_d(excess, value, form->centre, MPFR_RNDN);
    for (size_t i = 0; i < form->count; i++) {
        if (fixture->sets[i]->count > 0) {
            mpfr_set_d(part, at->slots[i], MPFR_RNDN);
            mpfr_sub_d(part, part, fixture->sets[i]->centre, MPFR_RNDN);
            mpfr_div_d(part, part, fixture->sets[i]->term[i], MPFR_RNDN);
            mpfr_mul_d(part, part, form->term[i], MPFR_RNDN);
            mpfr_sub(excess, excess, part, MPFR_RNDN);
        }
    }
}

static bool lies_within(mpfr_srcptr value, double lo, double hi)
{
    MPFR_DECL_INIT(above, ORACLE_BITS);
    MPFR_DECL_INIT(below, ORACLE_BITS);
    mpfr_add_d(above, value, ldexp(1.0, -ORACLE_TRUSTED_BITS), MPFR_RNDN);
    mpfr_sub_d(below, value, ldexp(1.0, -ORACLE_TRUSTED_BITS), MPFR_RNDN);
    return !isnan(lo) && !isnan(hi) && mpfr_cmp_d(above, lo) >= 0 && mpfr_cmp_d(below, hi) <= 0;
}

static bool run_covers(const expr_fixture *fixture, const sample *at, const tape_forks *forks,
                       tape_outcome outcome, const affine *result)
{
    MPFR_DECL_INIT(excess, ORACLE_BITS);
    MPFR_DECL_INIT(zero, ORACLE_BITS);
    mpfr_set_zero(zero, 1);
    for (size_t i = 0; i < forks->count; i++) {
        find_excess(excess, zero, forks->guard[i], fixture, at);
        if (forks->guard[i]->range.hi < 0.0 ||
            !lies_within(excess, -INFINITY, forks->guard[i]->error)) {
            return false;
        }
    }
    if (at->outcome == ORACLE_UNDEFINED || outcome == TAPE_UNDEFINED) {
        return at->outcome == ORACLE_UNDEFINED && outcome != TAPE_DEFINED;
    }
    find_excess(excess, at->value, result, fixture, at);
    return lies_within(at->value, result->range.lo, result->range.hi) &&
           lies_within(excess, -result->error, result->error);
}

/* Marks the samples that some run covers, and returns the number of runs. */
static size_t cover(sample *samples, expr_fixture *fixture, const tape *code, size_t limit)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        samples[i].covered = samples[i].outcome == ORACLE_UNSURE;
    }
    size_t runs = 0;
    tape_forks forks = {.limit = limit};
    do {
        const affine *result = NULL;
        const tape_outcome outcome =
            tape_run_set(&result, code, fixture->sets, &forks, fixture->space);
        REQUIRE(outcome != TAPE_OUT_OF_MEMORY && forks.count <= limit);
        for (size_t i = 0; i < SAMPLES; i++) {
            samples[i].covered =
                samples[i].covered || run_covers(fixture, &samples[i], &forks, outcome, result);
        }
        runs++;
    } while (tape_forks_advance(&forks));
    return runs;
}

static void draw_sample(sample *at, const expr_fixture *fixture, const oracle_expression *drawn,
                        test_random *random)
{
    for (size_t slot = 0; slot < FIXTURE_SLOTS; slot++) {
        at->slots[slot] = draw_number(random, fixture->sets[slot]->range);
    }
    at->slots[FIXTURE_NUMBERS] = round(at->slots[FIXTURE_NUMBERS]);
    at->outcome = oracle_evaluate(at->value, drawn, at->slots);
}

TEST(expr, every_point_follows_a_run_that_contains_its_value)
{
    static oracle_expression drawn;
    test_random random = {1};
    sample samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        mpfr_init2(samples[i].value, ORACLE_BITS);
    }
    size_t outcomes[3] = {0};
    size_t forked = 0;
    for (size_t trial = 0; trial < EXPRESSIONS; trial++) {
        expr_fixture fixture = fixture_open();
        const char *text = oracle_draw(&drawn, &random);
        const tape *code = fixture_compile(&fixture, text);
        draw_box(&fixture, &random);
        for (size_t i = 0; i < SAMPLES; i++) {
            draw_sample(&samples[i], &fixture, &drawn, &random);
            outcomes[samples[i].outcome]++;
        }
        const size_t limits[] = {0, 1 + trial % 3, TAPE_MAX_FORKS};
        for (size_t k = 0; k < 3; k++) {
            forked += cover(samples, &fixture, code, limits[k]) > 1;
            for (const sample *at = samples; at < samples + SAMPLES; at++) {
                CHECK(at->covered, "trial %zu, %zu forks: %s at %.17g, %.17g, %.17g, %g", trial,
                      limits[k], text, at->slots[0], at->slots[1], at->slots[2], at->slots[3]);
            }
        }
        fixture_close(&fixture);
    }
    CHECK(outcomes[ORACLE_DEFINED] > EXPRESSIONS * SAMPLES / 2 &&
              outcomes[ORACLE_UNDEFINED] > EXPRESSIONS && forked > EXPRESSIONS / 10,
          "%zu defined, %zu undefined, %zu forked", outcomes[0], outcomes[1], forked);
    for (size_t i = 0; i < SAMPLES; i++) {
        mpfr_clear(samples[i].value);
    }
}

TEST(expr, points_and_small_sets_come_close_to_the_value)
{
    static oracle_expression drawn;
    test_random random = {2};
    MPFR_DECL_INIT(exact, ORACLE_BITS);
    size_t sure = 0;
    size_t wide = 0;
    for (size_t trial = 0; trial < EXPRESSIONS; trial++) {
        expr_fixture fixture = fixture_open();
        const char *text = oracle_draw(&drawn, &random);
        const tape *code = fixture_compile(&fixture, text);
        double slots[FIXTURE_SLOTS] = {[FIXTURE_NUMBERS] = (double)(trial % 2)};
        fixture_set(&fixture, FIXTURE_NUMBERS, interval_point(slots[FIXTURE_NUMBERS]));
        for (size_t slot = 0; slot < FIXTURE_NUMBERS; slot++) {
            slots[slot] = test_uniform(&random, -2.0, 3.0);
            fixture_set(&fixture, slot, (interval){slots[slot] - 1e-7, slots[slot] + 1e-7});
        }
        const oracle_outcome truth = oracle_evaluate(exact, &drawn, slots);
        const double expected = mpfr_get_d(exact, MPFR_RNDN);
        double value = NAN;
        const affine *set = NULL;
        const tape_outcome on_point = tape_run_point(&value, code, slots, fixture.space);
        const tape_outcome on_set = tape_run_set(&set, code, fixture.sets, NULL, fixture.space);
        if (truth == ORACLE_UNDEFINED) {
            CHECK(on_point == TAPE_UNDEFINED, "%s gave %g", text, value);
            wide += on_set != TAPE_UNDEFINED;
        } else if (truth == ORACLE_DEFINED) {
            const double scale = 1.0 + fabs(expected);
            CHECK(fabs(value - expected) < 1e-7 * scale, "%s is %.17g, not %.17g", text, expected,
                  value);
            /* Only an error of the second order is this small. */
            wide += on_set != TAPE_DEFINED || set->error > 1e-9 * scale;
        }
        sure += truth != ORACLE_UNSURE;
        fixture_close(&fixture);
    }
    CHECK(sure > EXPRESSIONS * 9 / 10 && wide < sure / 100, "%zu of %zu were wide", wide, sure);
}
