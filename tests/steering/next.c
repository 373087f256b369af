/* Stands in for abstraction/unroll/steer/next.c. */
#include "abstraction/unroll/steer/next.h"

#include "steering/wild.h"

double steer_negligible_gap(const cell_terms *terms, const start_cell *cell)
{
    (void)terms, (void)cell;
    return wild_number(dice_scale(1e-9, 10));
}

bool steer_is_impatient(const start_cell *cell)
{
    (void)cell;
    return dice_chance(0.5);
}

/* Half are splits, so that there are cells to get wrong. */
static cell_proposal any_proposal(const model *loop)
{
    static const size_t odd[] = {NO_AXIS, ANY_AXIS, NO_AXIS + 1, SIZE_MAX};
    const size_t task = dice_chance(0.5) ? TASK_SPLIT : dice_below(TASK_SPLIT + 2);
    return (cell_proposal){(cell_task)(dice_chance(0.02) ? 256 + task : task),
                           dice_chance(0.1) ? odd[dice_below(4)]
                                            : dice_below(loop->variable_count + dice_below(2)),
                           (uint8_t)dice_below(256)};
}

cell_proposal steer_after_walk(const cell_terms *terms, const start_cell *cell, const interval *box,
                               const walk_outcome *outcome)
{
    (void)cell, (void)box, (void)outcome;
    return any_proposal(terms->loop);
}

cell_proposal steer_after_reuse(const cell_terms *terms, const start_cell *cell,
                                const interval *box, const split_scores *scores,
                                const symbol_map *symbols)
{
    (void)cell, (void)box, (void)scores, (void)symbols;
    return any_proposal(terms->loop);
}

bool steer_replaces(cell_task next, size_t before, size_t after)
{
    (void)next, (void)before, (void)after;
    return dice_chance(0.5);
}
