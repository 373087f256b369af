#include <fenv.h>
#include <stdlib.h>

#include "base/array.h"
#include "numeric/oracle.h"
#include "numeric/terms.h"

/* A form that spreads over about `x`, with up to `symbols` terms and perhaps an error. */
static void random_form(affine *out, test_random *random, interval x, size_t symbols)
{
    affine_constant(out, x);
    const double radius = out->error;
    if (symbols == 0 || radius == 0.0 || !(radius < DBL_MAX / 4)) {
        return;
    }
    if (symbols == 1) {
        affine_symbol(out, x, 0);
        return;
    }
    out->count = symbols;
    for (size_t i = 0; i < affine_padded(symbols); i++) {
        out->term[i] = i < symbols ? test_uniform(random, -1, 1) * (radius / (double)symbols) : 0.0;
    }
    out->error = test_below(random, 2) == 0 ? 0.0 : radius * test_uniform(random, 0.0, 0.3);
    out->range = test_below(random, 4) == 0 ? (interval){out->centre, INFINITY} : interval_whole();
    affine_tighten(out);
}

static void awkward_form(affine *out, test_random *random)
{
    static const size_t counts[] = {0, 1, 1, 2, 3, 5, 9, ORACLE_SYMBOLS - 1};
    random_form(out, random, oracle_awkward_interval(random), counts[test_below(random, 8)]);
}

/* Corners, where errors are greatest, or inner points. */
static void random_symbols(double *e, test_random *random, const affine *lead)
{
    const size_t kind = test_below(random, 5);
    for (size_t i = 0; i < ORACLE_SYMBOLS; i++) {
        const double with_lead = i < lead->count ? copysign(1.0, lead->term[i]) : 1.0;
        const double inner = test_uniform(random, -1.0, 1.0);
        const double choices[] = {with_lead, -with_lead, copysign(1.0, inner), inner, 0.0};
        e[i] = choices[kind];
    }
}

/* One of the values that the form allows at `e`; false if the one drawn is out of its range. */
static bool draw_value(mpfr_ptr value, test_random *random, const affine *form, const double *e)
{
    oracle_linear_part(value, form, e);
    if (isfinite(form->error)) {
        mpfr_add_d(value, value, ((double)test_below(random, 3) - 1.0) * form->error, MPFR_RNDN);
    }
    return oracle_inside(value, form->range);
}

typedef struct {
    affine *a, *b, *c, *out;
    mpfr_t x, y, z, value;
    double e[ORACLE_SYMBOLS];
    test_random random;
} bench;

static void bench_open(bench *self, uint64_t seed)
{
    self->a = oracle_new_form();
    self->b = oracle_new_form();
    self->c = oracle_new_form();
    self->out = oracle_new_form();
    mpfr_inits2(ORACLE_EXACT_BITS, self->x, self->y, self->z, self->value, (mpfr_ptr)NULL);
    self->random = (test_random){seed};
}

static void bench_close(bench *self)
{
    free(self->a);
    free(self->b);
    free(self->c);
    free(self->out);
    mpfr_clears(self->x, self->y, self->z, self->value, (mpfr_ptr)NULL);
}

static bool bench_draw(bench *self)
{
    random_symbols(self->e, &self->random, test_below(&self->random, 2) == 0 ? self->a : self->b);
    return draw_value(self->x, &self->random, self->a, self->e) &&
           draw_value(self->y, &self->random, self->b, self->e);
}

/* Runs the operation with the result apart from the operands or in the place of either. */
static definedness run_aliased(bench *self, const oracle_operation *operation, int way)
{
    affine_copy(self->out, way == 1 ? self->a : self->b);
    return operation->on_forms(self->out, way == 1 ? self->out : self->a,
                               way == 2 ? self->out : self->b);
}

static bool result_holds(bench *self, const oracle_operation *operation, definedness defined)
{
    oracle_apply(self->value, operation, self->x, self->y);
    if (mpfr_nan_p(self->value)) {
        return defined != DEFINED_EVERYWHERE;
    }
    return defined != DEFINED_NOWHERE && oracle_form_allows(self->out, self->e, self->value);
}

TEST(affine, holds_at_the_same_symbols)
{
    bench self;
    bench_open(&self, 11);
    for (size_t i = 0; i < ORACLE_OPERATION_COUNT; i++) {
        const oracle_operation *operation = &ORACLE_OPERATIONS[i];
        bool good = true;
        for (int trial = 0; trial < 1500 && good; trial++) {
            awkward_form(self.a, &self.random);
            awkward_form(self.b, &self.random);
            const definedness defined = run_aliased(&self, operation, trial % 3);
            for (int sample = 0; sample < 5 && good; sample++) {
                good = !bench_draw(&self) ||
                       CHECK(result_holds(&self, operation, defined), "%s on [%a, %a], [%a, %a]",
                             operation->name, self.a->range.lo, self.a->range.hi, self.b->range.lo,
                             self.b->range.hi);
            }
        }
    }
    bench_close(&self);
}

static void check_other_operations(bench *self, int trial)
{
    const double p = oracle_awkward_number(&self->random), q = oracle_awkward_number(&self->random);
    affine_hull(self->out, self->a, self->b);
    CHECK(oracle_form_allows(self->out, self->e, self->x) &&
              oracle_form_allows(self->out, self->e, self->y),
          "hull, trial %d", trial);

    mpfr_sub(self->value, self->x, self->y, MPFR_RNDN);
    CHECK(oracle_inside(self->value, affine_difference(self->a, self->b)), "trial %d", trial);

    affine_max(self->out, self->a, self->b);
    affine_min(self->out, self->out, self->c);
    mpfr_max(self->value, self->x, self->y, MPFR_RNDN);
    mpfr_min(self->value, self->value, self->z, MPFR_RNDN);
    CHECK(oracle_form_allows(self->out, self->e, self->value), "clip, trial %d", trial);

    affine_combine(self->out, p, self->a, q, self->b);
    mpfr_mul_d(self->value, self->x, p, MPFR_RNDN);
    mpfr_mul_d(self->z, self->y, q, MPFR_RNDN);
    mpfr_add(self->value, self->value, self->z, MPFR_RNDN);
    CHECK(oracle_form_allows(self->out, self->e, self->value), "combine, trial %d", trial);

    affine_shift(self->out, self->a, self->b->range);
    mpfr_add(self->value, self->x, self->y, MPFR_RNDN);
    CHECK(oracle_form_allows(self->out, self->e, self->value), "shift, trial %d", trial);

    affine_copy(self->out, self->a);
    affine_truncate(self->out, 2);
    CHECK(self->out->count <= 2 && oracle_form_allows(self->out, self->e, self->x),
          "truncate, trial %d", trial);
}

TEST(affine, other_operations_hold)
{
    bench self;
    bench_open(&self, 12);
    for (int trial = 0; trial < 10000; trial++) {
        awkward_form(self.a, &self.random);
        awkward_form(self.b, &self.random);
        awkward_form(self.c, &self.random);
        if (bench_draw(&self) && draw_value(self.z, &self.random, self.c, self.e)) {
            check_other_operations(&self, trial);
        }
    }
    bench_close(&self);
}

/* Half the spread, on a grid, of the operation's distance from the plane through three corners. For
 * a function that bends one way no plane does better. */
static double chord_error(const oracle_operation *operation, interval a, interval b)
{
    enum {
        GRID = 16
    };
    const double origin = oracle_nearest(operation, a.lo, b.lo);
    const double by_a = oracle_nearest(operation, a.hi, b.lo) - origin;
    const double by_b = oracle_nearest(operation, a.lo, b.hi) - origin;
    interval distance = interval_point(0.0);
    for (int i = 0; i <= GRID; i++) {
        for (int j = 0; j <= 2; j++) {
            const double s = (double)i / GRID, t = j / 2.0;
            const double value =
                oracle_nearest(operation, a.lo + s * (a.hi - a.lo), b.lo + t * (b.hi - b.lo));
            distance =
                interval_hull(distance, interval_point(value - origin - s * by_a - t * by_b));
        }
    }
    return 0.5 * (distance.hi - distance.lo);
}

TEST(affine, errors_are_near_the_best)
{
    bench self;
    bench_open(&self, 13);
    for (size_t i = 0; i < ORACLE_OPERATION_COUNT; i++) {
        const oracle_operation *operation = &ORACLE_OPERATIONS[i];
        const interval room = operation->smooth;
        /* These two have no best plane in closed form, and are only of the right order. */
        const bool rough = operation == oracle_find("pow") || operation == oracle_find("atan2");
        for (int trial = 0; trial < 24 && !interval_is_point(room); trial++) {
            const double width = ldexp(0.8, -2 * (trial % 6));
            const double a = test_uniform(&self.random, room.lo, room.hi - width);
            const double b = test_uniform(&self.random, room.lo, room.hi - width);
            affine_symbol(self.a, (interval){a, a + width}, 0);
            affine_symbol(self.b, (interval){b, b + width}, 1);
            (void)operation->on_forms(self.out, self.a, self.b);
            const double best = chord_error(operation, self.a->range, self.b->range);
            const double size = 1.0 + interval_magnitude(self.out->range);
            CHECK(self.out->error <=
                      (rough ? 5.0 : 1.25) * best + size * (0.05 * pow(width, 3) + 1e-14),
                  "%s at %g, %g, width %g: %g against %g", operation->name, a, b, width,
                  self.out->error, best);
        }
    }
    bench_close(&self);
}

static bool same_form(const affine *a, const affine *b)
{
    bool same = a->centre == b->centre && a->error == b->error && a->count == b->count &&
                a->range.lo == b->range.lo && a->range.hi == b->range.hi;
    for (size_t i = 0; same && i < a->count; i++) {
        same = a->term[i] == b->term[i];
    }
    return same;
}

static bool is_constant(const affine *a, double value)
{
    return a->count == 0 && a->error == 0.0 && a->centre == value && interval_is_point(a->range);
}

TEST(affine, exact_results_stay_exact)
{
    static const struct {
        const char *name;
        double operand;
    } identities[] = {{"add", 0}, {"sub", 0},   {"mul", 1},   {"div", 1}, {"pow", 1},
                      {"abs", 0}, {"min", 0.7}, {"max", 0.1}, {"mod", 1}};
    bench self;
    bench_open(&self, 14);
    affine_symbol(self.a, (interval){0.1, 0.7}, 2);
    for (size_t i = 0; i < COUNT_OF(identities); i++) {
        affine_constant(self.b, interval_point(identities[i].operand));
        (void)oracle_find(identities[i].name)->on_forms(self.out, self.a, self.b);
        CHECK(same_form(self.out, self.a), "%s", identities[i].name);
    }
    affine_scale(self.out, self.a, interval_point(0.0));
    CHECK(is_constant(self.out, 0.0), "0 * x");
    affine_cos(self.out, self.out);
    CHECK(is_constant(self.out, 1.0), "cos(0)");
    affine_max(self.out, self.a, self.out);
    CHECK(is_constant(self.out, 1.0), "max(x, 1)");
    affine_floor(self.out, self.a);
    CHECK(is_constant(self.out, 0.0), "floor(x)");
    affine_sub(self.out, self.a, self.a);
    CHECK(is_constant(self.out, 0.0), "x - x");
    bench_close(&self);
}

TEST(affine, keeps_correlations)
{
    bench self;
    bench_open(&self, 15);
    affine_symbol(self.a, (interval){-1.0, 1.0}, 0);
    affine_symbol(self.b, (interval){-1.0, 1.0}, 1);
    affine_add(self.a, self.a, self.b);
    affine_scale(self.b, self.a, interval_point(3.0));
    affine_mul(self.out, self.a, self.b);
    CHECK(self.out->range.lo > -1e-12 && self.out->range.hi < 12.0 + 1e-12, "x * 3x");
    affine_shift(self.b, self.a, interval_point(0.25));
    affine_hull(self.out, self.a, self.b);
    CHECK(self.out->error < 0.125 + 1e-14 && fabs(self.out->term[0] - 1.0) < 1e-15, "hull");
    affine_max(self.out, self.a, self.b);
    CHECK(same_form(self.out, self.b), "max(x, x + 0.25)");
    affine_abs(self.out, self.b);
    CHECK(self.out->error < 0.985, "|x| has the error %g", self.out->error);
    bench_close(&self);
}

TEST(affine, ordinary_work_makes_no_subnormals)
{
    bench self;
    bench_open(&self, 16);
    affine_symbol(self.a, (interval){0.0, 0.5}, 0);
    affine_symbol(self.b, (interval){1.0, 2.0}, 1);
    for (size_t i = 0; i < ORACLE_OPERATION_COUNT; i++) {
        feclearexcept(FE_UNDERFLOW);
        (void)ORACLE_OPERATIONS[i].on_forms(self.out, self.a, self.b);
        affine_mul(self.c, self.out, self.a);
        affine_square(self.c, self.c);
        CHECK(fetestexcept(FE_UNDERFLOW) == 0, "%s", ORACLE_OPERATIONS[i].name);
    }
    bench_close(&self);
}

TEST(affine, every_processor_gives_the_same_bits)
{
    bench self;
    bench_open(&self, 17);
    for (size_t shorter = 2; shorter < ORACLE_SYMBOLS; shorter++) {
        random_form(self.a, &self.random, (interval){-1.0, 2.0}, ORACLE_SYMBOLS - 1);
        random_form(self.b, &self.random, (interval){-3.0, 1.0}, shorter);
        const term_list a = terms_of(0.3, self.a), b = terms_of(-1.7, self.b);
        const term_sums chosen = terms_add(self.out->term, a, b);
        const term_sums portable = terms_add_portable(self.c->term, a, b);
        CHECK(chosen.radius == portable.radius && chosen.parts == portable.parts, "%zu", shorter);
        for (size_t i = 0; i < a.count; i++) {
            CHECK(self.out->term[i] == self.c->term[i], "term %zu", i);
        }
    }
    bench_close(&self);
}
