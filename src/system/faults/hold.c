/* The step's moves become the last one that the plant made in an earlier step. If there is none,
 * the fault's `effect` gives the action's index, then every control. */
#include <string.h>

#include "system/fault_kind.h"
#include "system/load/loader.h"
#include "system/run/runner.h"
#include "system/step/stepper.h"

static smalto_status read_hold(model_fault *fault, loader *self, const json_value *entry)
{
    const json_value *first = NULL;
    TRY(loader_require(&first, self, entry, "first", "{\"u\": 0}, which stands in at step 0"));
    const model *loop = self->loop;
    expr_id *roots = NULL;
    BORROW(self, roots, 1 + loop->control_count);
    if (first->type == JSON_OBJECT) {
        const json_value *wrapped = json_find(first, "set");
        const bool unwrap = first->count == 1 && wrapped != NULL && wrapped->type == JSON_OBJECT;
        roots[0] = loop->action_count > 0 ? expr_slot(self->graph, loop->slots.action, EXPR_NUMBER)
                                          : expr_number(self->graph, 0.0);
        TRY(value_controls(roots + 1, self, unwrap ? wrapped : first, SEE_ACTUATORS, false));
    } else if (loop->action_count == 0) {
        return loader_expect(self, first, JSON_OBJECT, "{\"u\": 0}");
    } else {
        size_t action = 0;
        TRY(controller_find_action(&action, self, first));
        roots[0] = expr_number(self->graph, (double)action);
        TRY(controller_action_roots(roots + 1, self, action));
    }
    TRY(last_move_note(self, roots + 1));
    return value_tape(&fault->effect, self, roots, 1 + loop->control_count);
}

static run_end on_point(runner *self, size_t index)
{
    const double *held = self->slots + self->loop->last_move;
    self->move_count = 1;
    if (held[0] < 0.0) {
        return run_tape(self, self->moves, self->loop->faults[index].effect);
    }
    memcpy(self->moves, held, self->move_size * sizeof(double));
    return RUN_GOING;
}

static bool on_set(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault)
{
    const affine *const *held = runs->slot + self->loop->last_move;
    runs->move_count = 1;
    if (held[0]->range.lo < 0.0) {
        return cases_assign(fork, self, runs, fault->effect, self->slots.moves);
    }
    for (size_t i = 0; i < self->move_size; i++) {
        runs->slot[self->slots.moves + i] = held[i];
    }
    return false;
}

const fault_kind hold_kind = {
    .name = "hold",
    .description = "the previous step's controls are applied again",
    .keys = {"first"},
    .traits = FAULT_ONLY_CONTROL | FAULT_LISTED_MOVES | FAULT_NEVER_SKIPS | FAULT_NEVER_ADDS,
    .exclusive = true,
    .reads_last_move = true,
    .read = read_hold,
    .on_point = on_point,
    .on_set = on_set,
};
