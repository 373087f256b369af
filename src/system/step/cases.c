/* Running tapes on a state set, with a branch for each way through their discontinuities. */
#include "base/tuning.h"
#include "system/step/stepper.h"

tape_outcome cases_run(stepper *self, const tape *code, const affine *const *slots,
                       tape_forks *forks, size_t symbols)
{
    const tape_outcome outcome = tape_run_set(self->results, code, slots, forks, self->tapes);
    /* Of a large table, a set runs only the few entries that it meets. */
    const size_t length = tape_length(code);
    const size_t run = tape_latest_length(self->tapes);
    self->work += tuning->cost_tape + (length > run ? length - run : 0) / 4 +
                  run * (tuning->cost_tape_operation + symbols);
    return outcome;
}

bool cases_is_constant(stepper *self, const tape *code)
{
    for (size_t slot = 0; slot < self->loop->slots.count; slot++) {
        if (tape_reads(code, slot)) {
            return false;
        }
    }
    return cases_run(self, code, NULL, NULL, 0) == TAPE_DEFINED;
}

/* The guards of the latest run, copied out of the tape's workspace. Dropping them is sound, so
 * that is what happens without memory. */
static fork_branch guarded_branch(stepper *self, const tape_forks *forks)
{
    const affine **guards = arena_take(&self->scratch, forks->count * sizeof(const affine *));
    fork_branch branch = {.guards = guards};
    while (guards != NULL && branch.guard_count < forks->count) {
        guards[branch.guard_count] = form_copy(self, forks->guard[branch.guard_count], 0);
        if (guards[branch.guard_count] == NULL) {
            break;
        }
        branch.guard_count++;
    }
    return branch;
}

static bool store_results(stepper *self, state_set *runs, const tape *code, size_t first)
{
    const size_t count = tape_result_count(code);
    /* A result may be one of the slots that are about to be overwritten, but never changes. */
    for (size_t i = 0; i < count; i++) {
        const affine *result = self->results[i];
        const bool is_state = i < self->loop->variable_count && result == runs->slot[i];
        runs->slot[first + i] = is_state ? result : form_copy(self, result, 0);
        if (runs->slot[first + i] == NULL) {
            return false;
        }
    }
    return true;
}

/* Adds the branch on which an expression has no value, if there is one. */
static size_t add_undefined(stepper *self, size_t count, const state_set *runs, fork_branch branch,
                            tape_outcome outcome, unsigned cause)
{
    if (outcome == TAPE_DEFINED) {
        return count;
    }
    self->notes |= outcome == TAPE_UNDEFINED ? STEP_NOTE_UNDEFINED : STEP_NOTE_MAYBE_UNDEFINED;
    self->notes |= cause;
    branch.next = state_set_ended(self, runs, FORK_FAILED);
    self->cases[count] = branch;
    return count + 1;
}

bool cases_assign(step_fork *fork, stepper *self, state_set *runs, const tape *code, size_t first)
{
    tape_forks forks;
    forks.limit = tuning->cases_most_forks;
    forks.count = forks.fixed = 0;
    size_t count = 0;
    do {
        const tape_outcome outcome = cases_run(self, code, runs->slot, &forks, runs->symbols);
        if (outcome == TAPE_OUT_OF_MEMORY || (count > 0 && stepper_is_spent(self))) {
            return fork_end(fork, FORK_UNKNOWN);
        }
        if (outcome == TAPE_DEFINED && forks.count == 0) {
            return !store_results(self, runs, code, first) && fork_end(fork, FORK_UNKNOWN);
        }
        fork_branch branch = guarded_branch(self, &forks);
        count = add_undefined(self, count, runs, branch, outcome, tape_latest_causes(self->tapes));
        if (outcome != TAPE_UNDEFINED) {
            branch.next = state_set_copy(self, runs);
            if (branch.next == NULL || !store_results(self, branch.next, code, first)) {
                return fork_end(fork, FORK_UNKNOWN);
            }
            self->cases[count++] = branch;
        }
    } while (tape_forks_advance(&forks));
    return fork_of_cases(fork, self, FORK_CASES, count);
}

/* Applies a side's consequence to a state set of its own. */
static state_set *take_side(const stepper *self, state_set *runs, consequence side, bool truth,
                            size_t slot)
{
    if (runs != NULL && side.ends) {
        runs->ended = true;
        runs->end = side.end;
    } else if (runs != NULL && slot != NO_INDEX) {
        runs->slot[slot] = self->wholes[truth];
    }
    return runs;
}

bool cases_test(step_fork *fork, stepper *self, state_set *runs, const tape *code,
                const consequence sides[2], size_t slot)
{
    tape_forks forks;
    forks.limit = tuning->cases_most_forks - 1;
    forks.count = forks.fixed = 0;
    size_t count = 0;
    size_t going_on[2] = {NO_INDEX, NO_INDEX};
    do {
        const tape_outcome outcome = cases_run(self, code, runs->slot, &forks, runs->symbols);
        if (outcome == TAPE_OUT_OF_MEMORY || (count > 0 && stepper_is_spent(self))) {
            return fork_end(fork, FORK_UNKNOWN);
        }
        const interval truth =
            outcome == TAPE_UNDEFINED ? (interval){1.0, 0.0} : self->results[0]->range;
        if (outcome == TAPE_DEFINED && forks.count == 0 && interval_is_point(truth)) {
            take_side(self, runs, sides[truth.lo != 0.0], truth.lo != 0.0, slot);
            return false;
        }
        fork_branch branch = guarded_branch(self, &forks);
        count = add_undefined(self, count, runs, branch, outcome, tape_latest_causes(self->tapes));
        for (size_t side = 0; side < 2; side++) {
            if (!interval_contains(truth, (double)side)) {
                continue;
            }
            /* Runs that go on alike are one branch, or all that follows would be done twice. */
            if (going_on[side] != NO_INDEX) {
                self->cases[going_on[side]].guard_count = 0;
                continue;
            }
            going_on[side] = sides[side].ends ? NO_INDEX : count;
            branch.next = take_side(self, state_set_copy(self, runs), sides[side], side == 1, slot);
            self->cases[count++] = branch;
        }
    } while (tape_forks_advance(&forks));
    return fork_of_cases(fork, self, FORK_CASES, count);
}

/* The branch on which the slot is `value`. */
static fork_branch whole_branch(stepper *self, const state_set *runs, size_t slot, double value)
{
    const affine *form = runs->slot[slot];
    const affine **guards = arena_take(&self->scratch, 2 * sizeof(const affine *));
    affine *above = form_new(self, form->count);
    affine *below = form_new(self, form->count);
    const affine *whole = form_constant(&self->scratch, interval_point(value));
    state_set *next = state_set_copy(self, runs);
    if (guards == NULL || above == NULL || below == NULL || whole == NULL || next == NULL) {
        return (fork_branch){0};
    }
    affine_sub(above, form, whole);
    affine_neg(below, above);
    guards[0] = above;
    guards[1] = below;
    next->slot[slot] = whole;
    return (fork_branch){.next = next, .guards = guards, .guard_count = 2};
}

bool cases_whole(step_fork *fork, stepper *self, state_set *runs, size_t slot, bool proved)
{
    const interval range = runs->slot[slot]->range;
    const interval values = {ceil(range.lo), floor(range.hi)};
    const model *loop = self->loop;
    const unsigned cause =
        slot < loop->state_count ? loop->variables[slot].cause : loop->controller.action_cause;
    if (values.lo > values.hi) {
        return fork_undefined(fork, self, cause);
    }
    if (interval_is_point(range)) {
        return false;
    }
    if (values.hi - values.lo >= (double)tuning->cases_most_whole_values ||
        interval_magnitude(values) > 0x1p52) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    size_t count = 0;
    for (; values.lo + (double)count <= values.hi; count++) {
        self->cases[count] = whole_branch(self, runs, slot, values.lo + (double)count);
    }
    count = add_undefined(self, count, runs, (fork_branch){0}, proved ? TAPE_DEFINED : TAPE_PARTIAL,
                          cause);
    return fork_of_cases(fork, self, FORK_CASES, count);
}
