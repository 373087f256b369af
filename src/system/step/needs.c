/* An estimate of a stepper's memory. No bound rests on it. */
#include "base/array.h"
#include "base/count.h"
#include "system/step/stepper.h"

static size_t longest_tape(const model *loop)
{
    const tape *const tapes[] = {loop->next,  loop->fail,           loop->reach,
                                 loop->final, loop->controller.law, loop->controller.inputs};
    size_t longest = 0;
    for (size_t i = 0; i < COUNT_OF(tapes) + loop->fault_count; i++) {
        const tape *code =
            i < COUNT_OF(tapes) ? tapes[i] : loop->faults[i - COUNT_OF(tapes)].effect;
        longest = larger(longest, code != NULL ? tape_length(code) : 0);
    }
    return longest;
}

/* The branches of the forks along one way through a step. Each holds a state set. */
static size_t usual_branches(const model *loop)
{
    size_t count = 8 + loop->action_count + loop->fault_count + 2 * loop->group_count;
    for (size_t i = 0; i < loop->noise_count; i++) {
        count += larger(loop->noises[i].count, 4);
    }
    return count;
}

step_needs step_needs_of(const model *loop, bool long_lived)
{
    stepper layout = {.loop = loop, .options.long_lived = long_lived};
    stepper_lay_out(&layout);
    const size_t flowing = loop->ode != NULL ? flow_new_symbols(loop->ode) : 0;
    const size_t form = affine_size(layout.most_symbols + loop->control_count + flowing);
    step_needs needs = {
        .lasting = longest_tape(loop) * (form + 3 * sizeof(affine *)),
        .step = usual_branches(loop) * (state_set_size(&layout) + sizeof(fork_branch)) +
                (4 * loop->variable_count + 2 * loop->control_count) * form +
                (loop->ode != NULL ? flow_least_bytes(loop->ode, layout.most_symbols) : 0)};
    needs.step = needs.step / STEP_SHARE * 4;
    for (size_t i = 0; i < loop->controller.network_count; i++) {
        needs.lasting += policy_workspace_bytes(loop->controller.networks[i], layout.most_symbols);
    }
    return needs;
}
