/* Proposals that whole runs seldom meet where they would do harm, so their checks are tried alone.
 */
#include <stdlib.h>

#include "abstraction/unroll/builder.h"
#include "steering/dice.h"
#include "support/test.h"

enum {
    SYMBOLS = 2
};

/* A row that has about this value at the point. */
static void draw_row(double *row, const double *point, double value)
{
    row[0] = value;
    for (size_t i = 0; i < SYMBOLS; i++) {
        row[1 + i] = dice_uniform(-1.0, 1.0);
        row[0] -= row[1 + i] * point[i];
    }
}

TEST(steering, no_multipliers_lose_a_point_that_meets_every_guard)
{
    affine *form = calloc(1, affine_size(SYMBOLS));
    REQUIRE(form != NULL);
    size_t lost = 0;
    size_t narrowed = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        dice_seed(seed);
        const double point[SYMBOLS] = {dice_uniform(-1.0, 1.0), dice_uniform(-1.0, 1.0)};
        constraints region = {0};
        constraints_start(&region, SYMBOLS);
        double row[1 + SYMBOLS];
        for (size_t k = 0; k < 3; k++) {
            draw_row(row, point, dice_uniform(1e-9, 0.5));
            lost += constraints_add(&region, row) == ROW_EXCLUDES;
        }
        /* The guard of a branch that has been left. */
        const size_t count = region.count;
        draw_row(row, point, -0.5);
        constraints_assume(&region, row);
        region.count = count;

        draw_row(row, point, 0.0);
        const double reach = fabs(row[1]) + fabs(row[2]);
        *form = (affine){.centre = row[0], .range = interval_whole(), .count = SYMBOLS};
        memcpy(form->term, row + 1, SYMBOLS * sizeof *row);
        const interval range = constraints_range(&region, form);
        lost += range.lo > 1e-12 || range.hi < -1e-12;
        narrowed += range.hi < row[0] + reach - 1e-6;
    }
    CHECK(lost == 0 && narrowed > 30, "%zu points lost, %zu bounds narrowed", lost, narrowed);
    free(form);
}

TEST(steering, a_fork_too_wide_for_its_node_is_never_kept)
{
    const size_t count = (size_t)UINT16_MAX + 1;
    residual_builder builder = {0};
    for (uint64_t seed = 0; seed < 4; seed++) {
        dice_seed(seed);
        REQUIRE(residual_start(&builder, 0));
        const size_t first = residual_fork(&builder, 0, FORK_WORST, count, NO_POSITION);
        REQUIRE(first > 0);
        for (size_t i = 0; i < count; i++) {
            residual_open(&builder, first + i, (uint32_t)i, interval_point(1.0), true);
            residual_collapse(&builder, first + i, (interval){0.0, i + 1 == count}, 0);
        }
        residual_close(&builder, 0, count, NULL, 0.0, NULL);
        CHECK(builder.tree.node_count == 1 && residual_bounds(&builder).hi == 1.0,
              "the last branch was lost");
    }
    residual_builder_free(&builder);
}
