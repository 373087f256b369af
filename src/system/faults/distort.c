/* The fault's `effect` gives every control of each move, from that move's controls. */
#include "system/fault_kind.h"
#include "system/load/loader.h"
#include "system/run/runner.h"
#include "system/step/stepper.h"

static smalto_status read_distort(model_fault *fault, loader *self, const json_value *entry)
{
    const json_value *set = NULL;
    TRY(loader_require(&set, self, entry, "set", "{\"u\": \"0.5 * u\"}"));
    expr_id *roots = NULL;
    BORROW(self, roots, self->loop->control_count);
    TRY(value_controls(roots, self, set, SEE_ACTUATORS, true));
    TRY(last_move_note(self, roots));
    return value_tape(&fault->effect, self, roots, self->loop->control_count);
}

static run_end on_point(runner *self, size_t index)
{
    for (size_t move = 0; move < self->move_count; move++) {
        run_show_move(self, move);
        CARRY_ON(run_tape(self, self->moves + move * self->move_size + 1,
                          self->loop->faults[index].effect));
    }
    return RUN_GOING;
}

static bool on_set_move(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault,
                        size_t move)
{
    plant_show_move(self, runs, move);
    return cases_assign(fork, self, runs, fault->effect,
                        self->slots.moves + move * self->move_size + 1);
}

const fault_kind distort_kind = {
    .name = "distort",
    .description = "the controls are distorted",
    .keys = {"set"},
    .traits = FAULT_ONLY_CONTROL | FAULT_NEVER_SKIPS | FAULT_NEVER_ADDS,
    .read = read_distort,
    .on_point = on_point,
    .on_set_move = on_set_move,
};
