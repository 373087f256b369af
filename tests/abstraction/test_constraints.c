/* Bounds under guards, against sampled points and against the vertices of polygons. */
#include <stdlib.h>

#include "abstraction/constraints.h"
#include "support/test.h"

static long double row_at(const double *row, const long double *point, size_t symbols)
{
    long double value = row[0];
    for (size_t i = 0; i < symbols; i++) {
        value += row[1 + i] * point[i];
    }
    return value;
}

static void random_row(double *row, size_t symbols, test_random *random)
{
    const double scale = pow(10.0, test_uniform(random, -6.0, 6.0));
    for (size_t i = 0; i <= symbols; i++) {
        row[i] = test_below(random, 8) == 0 ? 0.0 : scale * test_uniform(random, -1.0, 1.0);
    }
}

static affine *form_of(const double *row, size_t symbols)
{
    affine *form = calloc(1, affine_size(symbols));
    REQUIRE(form != NULL);
    *form = (affine){.centre = row[0], .range = interval_whole(), .count = symbols};
    memcpy(form->term, row + 1, symbols * sizeof *row);
    return form;
}

TEST(constraints, a_point_that_meets_every_guard_is_never_lost)
{
    test_random random = {21};
    for (int trial = 0; trial < 2000; trial++) {
        const size_t symbols = 1 + test_below(&random, 8);
        long double point[CONSTRAINT_SYMBOLS] = {0};
        for (size_t i = 0; i < symbols; i++) {
            point[i] = test_below(&random, 4) == 0 ? 1.0 : test_uniform(&random, -1.0, 1.0);
        }
        constraints region;
        constraints_start(&region, symbols);
        double row[1 + CONSTRAINT_SYMBOLS];
        for (size_t k = test_below(&random, 60); k > 0; k--) {
            /* Each guard passes within a rounding of the point. */
            random_row(row, symbols, &random);
            row[0] = 0.0;
            row[0] = step_up((double)-row_at(row, point, symbols));
            REQUIRE(constraints_add(&region, row) != ROW_EXCLUDES);
        }
        random_row(row, symbols, &random);
        affine *form = form_of(row, symbols);
        const interval range = constraints_range(&region, form);
        const long double value = row_at(row, point, symbols);
        CHECK(range.lo <= value && value <= range.hi, "%Lg is outside [%g, %g]", value, range.lo,
              range.hi);
        free(form);
    }
}

enum {
    SIDES = 9
};

/* The largest value of `goal` at a corner of the polygon; -infinity if it has none. */
static long double best_corner(double rows[SIDES][3], const double *goal)
{
    long double best = -INFINITY;
    for (size_t i = 0; i < SIDES; i++) {
        for (size_t j = 0; j < i; j++) {
            const double *a = rows[i];
            const double *b = rows[j];
            const long double cross = (long double)a[1] * b[2] - (long double)a[2] * b[1];
            const long double point[] = {(a[2] * b[0] - a[0] * b[2]) / cross,
                                         (a[0] * b[1] - a[1] * b[0]) / cross};
            bool inside = cross != 0.0L;
            for (size_t k = 0; k < SIDES; k++) {
                inside = inside && row_at(rows[k], point, 2) > -1e-10L;
            }
            best = inside ? fmaxl(best, row_at(goal, point, 2)) : best;
        }
    }
    return best;
}

TEST(constraints, bounds_on_polygons_are_those_of_their_corners)
{
    test_random random = {22};
    for (int trial = 0; trial < 2000; trial++) {
        double rows[SIDES][3] = {{1, 1, 0}, {1, -1, 0}, {1, 0, 1}, {1, 0, -1}};
        constraints region;
        constraints_start(&region, 2);
        bool empty = false;
        for (size_t k = 4; k < SIDES; k++) {
            rows[k][0] = test_uniform(&random, -0.3, 1.0);
            rows[k][1] = test_uniform(&random, -1.0, 1.0);
            rows[k][2] = test_uniform(&random, -1.0, 1.0);
            empty = empty || constraints_add(&region, rows[k]) == ROW_EXCLUDES;
        }
        const double goal[] = {0.0, test_uniform(&random, -1, 1), test_uniform(&random, -1, 1)};
        const long double best = best_corner(rows, goal);
        CHECK(empty == (best == -INFINITY), "trial %d: emptiness is misjudged", trial);
        affine *form = form_of(goal, 2);
        const double most = constraints_range(&region, form).hi;
        CHECK(empty || fabsl(most - best) < 1e-8L, "%g is not %Lg", most, best);
        free(form);
    }
}

TEST(constraints, overflow_excludes_nothing)
{
    constraints region;
    constraints_start(&region, 2);
    const double rows[][3] = {
        {0.0, 1.0, 1.0}, {-1e308, 1e308, 1e308}, {INFINITY, 0.0, 0.0}, {0.0, 1e-320, -1e-320}};
    for (size_t i = 0; i < 4; i++) {
        CHECK(constraints_add(&region, rows[i]) != ROW_EXCLUDES, "row %zu lost (1, 1)", i);
    }
}
