/* The step's moves are made twice. */
#include <string.h>

#include "system/fault_kind.h"
#include "system/run/runner.h"
#include "system/step/stepper.h"

static size_t most_moves(const model_fault *fault, size_t moves)
{
    (void)fault;
    return 2 * moves;
}

static run_end on_point(runner *self, size_t index)
{
    (void)index;
    const size_t size = self->move_count * self->move_size;
    memcpy(self->moves + size, self->moves, size * sizeof(double));
    self->move_count *= 2;
    return RUN_GOING;
}

static bool on_set(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault)
{
    (void)fork;
    (void)fault;
    const size_t size = runs->move_count * self->move_size;
    for (size_t i = 0; i < size; i++) {
        runs->slot[self->slots.moves + size + i] = runs->slot[self->slots.moves + i];
    }
    runs->move_count *= 2;
    return false;
}

const fault_kind twice_kind = {
    .name = "twice",
    .description = "the action is applied twice",
    .traits = FAULT_ONLY_CONTROL | FAULT_LISTED_MOVES | FAULT_NEVER_SKIPS | FAULT_KEEPS_FIRST_MOVE,
    .exclusive = true,
    .most_moves = most_moves,
    .on_point = on_point,
    .on_set = on_set,
};
