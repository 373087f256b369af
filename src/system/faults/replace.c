/* The step's moves become the actions `with`, or one that is drawn uniformly. */
#include <string.h>
#include <strings.h>

#include "system/fault_kind.h"
#include "system/load/loader.h"
#include "system/run/runner.h"
#include "system/step/stepper.h"

static smalto_status read_replace(model_fault *fault, loader *self, const json_value *entry)
{
    const json_value *with = NULL;
    TRY(loader_require(&with, self, entry, "with", "\"left\""));
    const model *loop = self->loop;
    if (loop->action_count == 0 && (with->type != JSON_ARRAY || with->count > 0)) {
        return REFUSE(self, with,
                      "the model has no \"actions\" to run; change continuous controls with the "
                      "kind \"distort\"");
    }
    fault->random = with->type == JSON_STRING && strcasecmp(with->text, "random") == 0;
    for (size_t i = 0; i < loop->action_count; i++) {
        /* The user's name hides the built-in one. */
        fault->random = fault->random && strcmp(loop->actions[i].name, with->text) != 0;
    }
    const size_t moves = with->type == JSON_ARRAY ? with->count : 1;
    fault->traits |= (moves >= 1 ? FAULT_NEVER_SKIPS : 0U) | (moves <= 1 ? FAULT_NEVER_ADDS : 0U);
    if (fault->random) {
        return SMALTO_OK;
    }
    size_t *actions = NULL;
    TRY(loader_limit(self, with, LOAD_MAX_MOVES));
    KEEP(self, actions, with->count + 1);
    fault->with = actions;
    if (with->type != JSON_ARRAY) {
        return controller_find_action(&actions[fault->with_count++], self, with);
    }
    JSON_EACH (name, with) {
        TRY(controller_find_action(&actions[fault->with_count++], self, name));
    }
    return SMALTO_OK;
}

static size_t most_moves(const model_fault *fault, size_t moves)
{
    (void)moves;
    return fault->random ? 1 : fault->with_count;
}

static size_t draw_replacement(runner *self, size_t index)
{
    const size_t count = self->loop->action_count;
    for (size_t i = 0; i < count; i++) {
        self->chance[i] = 1.0 / (double)count;
    }
    run_draw draw = {.kind = DRAW_REPLACEMENT,
                     .index = index,
                     .count = count,
                     .chance = self->chance,
                     .most = self->chance};
    const size_t action = run_pick(self, &draw);
    if (self->row != NULL) {
        self->row->replacement[index] = action;
    }
    return action;
}

static run_end on_point(runner *self, size_t index)
{
    const model_fault *fault = &self->loop->faults[index];
    self->move_count = fault->random ? 1 : fault->with_count;
    for (size_t move = 0; move < self->move_count; move++) {
        CARRY_ON(run_set_move(self, move,
                              fault->random ? draw_replacement(self, index) : fault->with[move]));
    }
    return RUN_GOING;
}

static bool on_set(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault)
{
    runs->move_count = fault->random ? 1 : (uint32_t)fault->with_count;
    if (!fault->random) {
        return false;
    }
    const size_t count = self->loop->action_count;
    interval *probability = arena_take(&self->scratch, count * sizeof *probability);
    if (probability == NULL || !fork_open(fork, self, runs, FORK_RANDOM, count)) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    for (size_t i = 0; i < count; i++) {
        probability[i] = interval_div(interval_point(1.0), interval_point((double)count));
        fork->branches[i].next->slot[self->slots.moves] = self->wholes[i];
    }
    fork->probability = probability;
    return true;
}

static bool on_set_move(step_fork *fork, stepper *self, state_set *runs, const model_fault *fault,
                        size_t move)
{
    const size_t action =
        fault->random ? (size_t)runs->slot[self->slots.moves]->range.lo : fault->with[move];
    return control_set_move(fork, self, runs, action, move);
}

const fault_kind replace_kind = {
    .name = "replace",
    .description = "the action is replaced",
    .keys = {"with"},
    .traits = FAULT_ONLY_CONTROL | FAULT_LISTED_MOVES,
    .exclusive = true,
    .read = read_replace,
    .most_moves = most_moves,
    .on_point = on_point,
    .on_set = on_set,
    .on_set_move = on_set_move,
};
