/* Tables of regions, and grids. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "model/toy.h"

enum {
    MOST_BOXES = 40,
    SIZE = 8
};

typedef struct {
    double lo[2], hi[2];
} box;

/* The first control at (x, y); NaN if it has none. */
static double control_at(const model *loop, double x, double y)
{
    runner *machine = runner_new(loop, NULL);
    REQUIRE(machine != NULL);
    run_trace trace = {0};
    (void)run_whole(machine, (const double[]){x, y}, 1, &(run_source){0}, &trace);
    const double control = trace.rows[0].controls[0];
    run_trace_free(&trace);
    runner_free(machine);
    return control;
}

/* A model whose control is the index of the box. */
static model *load_table(const box *boxes, size_t count)
{
    char *members = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&members, &size);
    REQUIRE(stream != NULL);
    fputs("'initial': {'x': 0, 'y': 0}, 'next': {'x': 0, 'y': 0}, 'fail': false, /* 'actions': */"
          "'controller': {'regions': [",
          stream);
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "{'box': {'y': [%g, %g], 'x': [%g, %g]}, 'controls': {'u': %zu}},",
                boxes[i].lo[1], boxes[i].hi[1], boxes[i].lo[0], boxes[i].hi[0], i);
    }
    fputs("]}", stream);
    REQUIRE(fclose(stream) == 0);
    model *loop = toy_load(members, NULL);
    free(members);
    return loop;
}

static double look_up(const box *boxes, size_t count, const double point[2])
{
    double top[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < 2 * count; i++) {
        top[i % 2] = fmax(top[i % 2], boxes[i / 2].hi[i % 2]);
    }
    for (size_t i = 0; i < count; i++) {
        bool inside = true;
        for (size_t k = 0; k < 2; k++) {
            inside &=
                point[k] >= boxes[i].lo[k] &&
                (point[k] < boxes[i].hi[k] || (point[k] == top[k] && boxes[i].hi[k] == top[k]));
        }
        if (inside) {
            return (double)i;
        }
    }
    return NAN;
}

TEST(piecewise, regions_agree_with_a_plain_search)
{
    test_random random = {5};
    for (int round = 0; round < 20; round++) {
        box boxes[MOST_BOXES] = {0};
        const size_t count = 1 + test_below(&random, MOST_BOXES);
        for (size_t i = 0; i < 2 * count; i++) {
            boxes[i / 2].lo[i % 2] = (double)test_below(&random, SIZE);
            boxes[i / 2].hi[i % 2] = boxes[i / 2].lo[i % 2] + (test_below(&random, 5) == 0 ? 3 : 1);
        }
        model *loop = load_table(boxes, count);
        for (int i = -1; i <= 2 * SIZE + 5; i++) {
            for (int j = -1; j <= 2 * SIZE + 5; j++) {
                const double wanted = look_up(boxes, count, (const double[]){0.5 * i, 0.5 * j});
                const double got = control_at(loop, 0.5 * i, 0.5 * j);
                CHECK(isnan(wanted) ? isnan(got) : got == wanted, "at (%g, %g): %g, not %g",
                      0.5 * i, 0.5 * j, got, wanted);
            }
        }
        model_free(loop);
    }
}

TEST(piecewise, bundled_example_uses_the_law_of_each_quadrant)
{
    static const double cases[][3] = {{-1.0, -2.0, -0.16610657 + 1.7437580 + 2 * 1.8227874},
                                      {-1.0, 0.0, -0.20400035 + 1.8006037},
                                      {0.0, -1.0, -0.27547930 + 1.9342268},
                                      {1.0, 2.0, -0.29549897 - 1.9022338 - 2 * 1.9436346}};
    model *loop = NULL;
    REQUIRE(model_load(&loop, "models/piecewise.json", NULL, NULL) == SMALTO_OK);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CU_ASSERT(fabs(control_at(loop, cases[i][0], cases[i][1]) - cases[i][2]) < 1e-14);
    }
    model_free(loop);
}

TEST(piecewise, a_network_reads_the_ends_of_the_grid_cell)
{
    /* The network returns its inputs, so the law is lo + hi * x. */
    model *loop = toy_load(
        "'controller': {'grid': {'x': {'range': [-1, 1], 'cells': 4}}, 'network': 'net.nnet', "
        "'inputs': ['x_lo', 'x_hi'], 'controls': {'u': 'y0 + y1 * x'}}, /* 'actions': */ "
        "'fail': false",
        NULL);
    static const double cases[][3] = {{-7.0, -1.0, -0.5}, {-0.5, -0.5, 0.0}, {-0.125, -0.5, 0.0},
                                      {0.25, 0.0, 0.5},   {1.0, 0.5, 1.0},   {9.0, 0.5, 1.0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double x = cases[i][0];
        CHECK(control_at(loop, x, 0.0) == cases[i][1] + cases[i][2] * x, "at %g", x);
    }
    model_free(loop);
}

/* The first control over a box of states, with no cuts. */
static tape_outcome controls_on(interval *range, const model *loop, interval x, interval y)
{
    affine sides[2];
    affine_constant(&sides[0], x);
    affine_constant(&sides[1], y);
    tape_workspace *space = tape_workspace_new();
    REQUIRE(space != NULL);
    const affine *control = NULL;
    const tape_outcome outcome = tape_run_set(
        &control, loop->controller.law, (const affine *const[]){&sides[0], &sides[1]}, NULL, space);
    *range = outcome <= TAPE_PARTIAL ? control->range : interval_point(NAN);
    tape_workspace_free(space);
    return outcome;
}

TEST(piecewise, a_set_across_many_borders_is_in_some_box_unless_it_meets_a_gap)
{
    box boxes[SIZE * SIZE];
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        const size_t row = i / SIZE;
        const double x = (double)(i % SIZE), y = (double)row;
        boxes[i] = (box){{x, y}, {x + 1.0, y + 1.0}};
    }
    boxes[SIZE + 6].hi[0] = 6.5;
    model *loop = load_table(boxes, COUNT_OF(boxes));
    interval range;
    CU_ASSERT(controls_on(&range, loop, (interval){0.0, 5.5}, (interval){0.5, 8.0}) ==
              TAPE_DEFINED);
    CU_ASSERT(range.lo == 0.0 && range.hi == 7.0 * SIZE + 5.0);
    CU_ASSERT(controls_on(&range, loop, (interval){0.0, 7.5}, (interval){0.5, 8.0}) ==
              TAPE_PARTIAL);
    CU_ASSERT(controls_on(&range, loop, (interval){0.0, 5.5}, (interval){0.5, 8.5}) ==
              TAPE_PARTIAL);
    model_free(loop);
}

TEST(regions, an_omitted_axis_is_open_at_both_ends)
{
    static const char *const boxes[] = {"{}", "{'x': null}", "{'x': [null, null]}"};
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        char members[256];
        (void)snprintf(members, sizeof members,
                       "/* 'actions': */ 'controller': {'regions': [{'box': {'x': [0, 1]}, "
                       "'controls': {'u': 0}}, {'box': %s, 'controls': {'u': 1}}]}",
                       boxes[i]);
        model *loop = toy_load(members, NULL);
        CHECK(control_at(loop, 0.5, 0.0) == 0.0 && control_at(loop, 1.0, 0.0) == 1.0, "%s",
              boxes[i]);
        model_free(loop);
    }
}

/* The start is on the first box's upper end, so it has a law only if no box ends above that. */
static interval risk_on_the_end(const char *other_end, const model_overrides *overrides)
{
    char members[512];
    (void)snprintf(members, sizeof members,
                   "'constants': {'k': 1}, 'initial': {'x': 1, 'y': 0}, 'next': {'x': 1, 'y': 0}, "
                   "/* 'actions': */ 'controller': {'regions': ["
                   "{'box': {'x': [0, 1], 'y': [-1, 1]}, 'controls': {'u': 0}}, "
                   "{'box': {'x': [0, %s], 'y': [1, 2]}, 'controls': {'u': 0}}]}",
                   other_end);
    model *loop = toy_load(members, overrides);
    const interval risk = toy_bounds(loop);
    model_free(loop);
    return risk;
}

TEST(regions, only_an_end_that_is_proved_the_highest_is_included)
{
    CU_ASSERT(risk_on_the_end("'k'", NULL).hi == 0.0);
    CU_ASSERT(risk_on_the_end("1.5", NULL).lo == 1.0);
    CU_ASSERT(risk_on_the_end("1.000000000000000000001", NULL).hi == 1.0);
    CU_ASSERT(risk_on_the_end("0.999999999999999999999", NULL).lo == 0.0);
    static const interval ranges[] = {{0.25, 1.125}, {0.875, 2.0}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        const model_overrides varied = {.ranges = &(model_range){"k", ranges[i]}, .range_count = 1};
        const interval risk = risk_on_the_end("'k'", &varied);
        CHECK(risk.lo == 0.0 && risk.hi == 1.0, "range %zu", i);
    }
}

TEST(regions, boxes_that_share_a_long_number_leave_no_gap)
{
    model *loop = toy_load(
        "'initial': {'x': 0, 'y': 0}, 'next': {'x': 0, 'y': 0}, /* 'actions': */ "
        "'controller': {'regions': ["
        "{'box': {'x': [-1, -1.2345678901234567e-05]}, 'controls': {'u': 0}}, "
        "{'box': {'x': [-1.2345678901234567e-05, 1.234567890123456789e-01]}, 'controls': {'u': 1}},"
        "{'box': {'x': [1.234567890123456789e-01, 1]}, 'controls': {'u': 2}}, "
        "{'box': {'x': [1, 1.234567890123456788e+01]}, 'controls': {'u': 3}}, "
        "{'box': {'x': [1.234567890123456789e+01, 20]}, 'controls': {'u': 4}}]}",
        NULL);
    interval range;
    CU_ASSERT(controls_on(&range, loop, (interval){-0.5, 2.0}, interval_point(0.0)) ==
              TAPE_DEFINED);
    CU_ASSERT(range.lo == 0.0 && range.hi == 3.0);
    CU_ASSERT(controls_on(&range, loop, (interval){2.0, 15.0}, interval_point(0.0)) ==
              TAPE_PARTIAL);
    model_free(loop);
}
