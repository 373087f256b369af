#include "report/made_up.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void made_up_range(made_up *subject, size_t variable, variable_kind kind, double lo, double hi)
{
    subject->variables[variable].kind = kind;
    subject->variables[variable].low = (interval){lo, lo};
    subject->variables[variable].high = (interval){hi, hi};
}

void made_up_model(made_up *subject, size_t sides)
{
    static const char *const names[MADE_UP_SIDES] = {"a", "b", "c", "d", "e", "f"};
    *subject = (made_up){.loop = {.name = "made up",
                                  .state_count = sides,
                                  .variable_count = sides,
                                  .variables = subject->variables,
                                  .horizon = 7,
                                  .threshold = {0.25, 0.25}}};
    for (size_t i = 0; i < sides; i++) {
        subject->variables[i].name = names[i];
        made_up_range(subject, i, VARIABLE_REAL, 0, 1);
    }
}

static void cut_one(made_up *subject, bool halves, test_random *random)
{
    cell_map *map = &subject->result.map;
    interval *box = &map->boxes[test_below(random, map->count) * map->sides];
    const size_t side = test_below(random, map->sides);
    const bool whole = subject->variables[side].kind == VARIABLE_INTEGER;
    const double part = halves ? 0.5 : test_uniform(random, 0.1, 0.9);
    const double cut = box[side].lo + part * (box[side].hi - box[side].lo);
    if (cut > box[side].lo && cut < box[side].hi) {
        interval *other = &map->boxes[map->count++ * map->sides];
        memcpy(other, box, map->sides * sizeof *box);
        box[side].hi = whole ? floor(cut) : cut;
        other[side].lo = whole ? floor(cut) + 1 : cut;
    }
}

void made_up_cells(made_up *subject, size_t count, bool halves, made_up_bounds bounds_of)
{
    const size_t sides = subject->loop.state_count;
    portfolio_result *result = &subject->result;
    result->map = (cell_map){sides, 1, calloc(count * sides, sizeof(interval)),
                             calloc(count, sizeof(interval))};
    REQUIRE(result->map.boxes != NULL && result->map.bounds != NULL);
    cells_initial_box(result->map.boxes, &subject->loop);
    test_random random = {count};
    while (result->map.count < count) {
        cut_one(subject, halves, &random);
    }
    for (size_t i = 0; i < count; i++) {
        const interval *box = &result->map.boxes[i * sides];
        result->map.bounds[i] = bounds_of(box);
        cell_tally_add(&result->tally, &subject->loop, box, result->map.bounds[i]);
    }
    cell_tally_close(&result->tally, &subject->loop);
    result->judged = verdict_of(&subject->loop, result->tally.worst);
}

interval made_up_noise(const interval *box)
{
    test_random random = {(uint64_t)(1e9 * fabs(box[0].lo + 3 * box[0].hi + 7 * box[1].hi))};
    const double lo = test_uniform(&random, 0, 0.5);
    return (interval){lo, lo + test_uniform(&random, 0, 0.1)};
}
