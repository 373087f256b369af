/* Setting a stepper up, and driving state sets through its stages. */
#include <stdlib.h>

#include "base/array.h"
#include "base/count.h"
#include "markov/bounds.h"
#include "system/step/stepper.h"

enum {
    POLL_WORK = 1000000
};

static void lay_out_slots(stepper *self)
{
    const model *loop = self->loop;
    const tape *inputs = loop->controller.inputs;
    self->move_size = 1 + loop->control_count;
    self->slots.moves = loop->slots.count;
    self->slots.inputs = self->slots.moves + loop->most_moves * self->move_size;
    self->slots.eligible = self->slots.inputs + (inputs != NULL ? tape_result_count(inputs) : 0);
    self->slots.pending = self->slots.eligible;
    for (size_t i = 0; i < loop->fault_count; i++) {
        if (loop->faults[i].when != NULL) {
            self->slots.pending = self->slots.eligible + i + 1;
        }
    }
    self->slots.count = self->slots.pending + loop->state_count;
}

static bool make_wholes(stepper *self)
{
    const size_t count = larger(self->loop->action_count, self->loop->fault_count) + 2;
    self->wholes = arena_array(&self->lasting, count, sizeof(const affine *));
    for (size_t i = 0; self->wholes != NULL && i < count; i++) {
        self->wholes[i] = form_constant(&self->lasting, interval_point((double)i));
        if (self->wholes[i] == NULL) {
            return false;
        }
    }
    return self->wholes != NULL;
}

static bool make_set_controls(stepper *self)
{
    const model *loop = self->loop;
    self->set_controls =
        arena_array(&self->lasting, loop->action_count, sizeof *self->set_controls);
    for (size_t a = 0; self->set_controls != NULL && a < loop->action_count; a++) {
        if (!cases_is_constant(self, loop->actions[a].controls)) {
            continue;
        }
        const affine **controls =
            arena_array(&self->lasting, loop->control_count, sizeof(const affine *));
        for (size_t i = 0; controls != NULL && i < loop->control_count; i++) {
            controls[i] = form_constant(&self->lasting, self->results[i]->range);
            if (controls[i] == NULL) {
                return false;
            }
        }
        self->set_controls[a] = controls;
    }
    return self->set_controls != NULL;
}

static bool make_workspaces(stepper *self)
{
    const model *loop = self->loop;
    self->tapes = tape_workspace_new();
    self->flows = flow_workspace_new();
    self->results = arena_array(&self->lasting, self->slots.count, sizeof(const affine *));
    self->timing = arena_array(&self->lasting, loop->noise_count, sizeof *self->timing);
    self->slicings = arena_array(&self->lasting, loop->noise_count, sizeof *self->slicings);
    self->networks =
        arena_array(&self->lasting, loop->controller.network_count, sizeof(policy_workspace *));
    for (size_t i = 0; self->networks != NULL && i < loop->controller.network_count; i++) {
        self->networks[i] = policy_workspace_new(loop->controller.networks[i], self->most_symbols);
        if (self->networks[i] == NULL) {
            return false;
        }
    }
    return self->tapes != NULL && self->flows != NULL && self->results != NULL &&
           self->timing != NULL && self->slicings != NULL && self->networks != NULL;
}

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
    lay_out_slots(&layout);
    symbols_prepare(&layout);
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

stepper *stepper_new(const model *loop, const step_options *options)
{
    stepper *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->loop = loop;
    self->options = *options;
    self->last_work = UINT64_MAX;
    self->claim.shared = options->room;
    lay_out_slots(self);
    symbols_prepare(self);
    if (make_workspaces(self) && make_wholes(self) && make_set_controls(self)) {
        noise_prepare(self);
        if (stages_build(self) && lookahead_prepare(self)) {
            self->work = 0;
            arena_free(&self->scratch);
            self->scratch.claim = flow_workspace_arena(self->flows)->claim = &self->claim;
            return self;
        }
    }
    stepper_free(self);
    return NULL;
}

void stepper_free(stepper *self)
{
    if (self == NULL) {
        return;
    }
    for (size_t i = 0; self->networks != NULL && i < self->loop->controller.network_count; i++) {
        policy_workspace_free(self->networks[i]);
    }
    tape_workspace_free(self->tapes);
    flow_workspace_free(self->flows);
    free(self->stages);
    arena_free(&self->scratch);
    arena_free(&self->lasting);
    quota_yield(&self->claim);
    free(self);
}

arena *stepper_arena(stepper *self)
{
    return &self->scratch;
}

uint64_t stepper_take_work(stepper *self)
{
    const uint64_t work = self->work;
    self->last_work = stepper_work_left(self);
    self->work = 0;
    return work;
}

void stepper_allow(stepper *self, uint64_t work)
{
    self->last_work = self->work + smaller(work, UINT64_MAX - self->work);
}

bool stepper_is_spent(const stepper *self)
{
    return self->work >= self->last_work;
}

bool stepper_admit(stepper *self, size_t beside)
{
    return quota_admit(&self->claim, beside);
}

void stepper_release(stepper *self)
{
    arena_free(&self->scratch);
    arena_free(flow_workspace_arena(self->flows));
    quota_yield(&self->claim);
}

unsigned stepper_take_notes(stepper *self)
{
    const unsigned notes = self->notes;
    self->notes = 0;
    return notes;
}

static const affine *start_form(stepper *self, state_set *runs, variable_kind kind, interval side)
{
    affine *form = form_new(self, runs->symbols + 1);
    if (form == NULL) {
        return NULL;
    }
    affine_constant(form, side);
    if (kind == VARIABLE_EXACT || interval_is_point(side)) {
        return form;
    }
    const size_t symbol = runs->symbols++;
    const midrad along = midrad_of(side);
    if (isfinite(along.radius)) {
        memset(form->term, 0, affine_padded(symbol + 1) * sizeof(double));
        form->centre = along.centre;
        form->term[symbol] = along.radius;
        form->count = symbol + 1;
        form->error = 0.0;
    }
    return form;
}

state_set *step_start(stepper *self, const interval *box, size_t step, unsigned detail)
{
    const model *loop = self->loop;
    if (self->options.room != NULL) {
        self->scratch.most = 1 + self->options.room->most / 4 * STEP_SHARE;
    }
    state_set *runs = arena_array(&self->scratch, 1, state_set_size(self));
    if (runs == NULL) {
        return NULL;
    }
    runs->step = step;
    runs->position = self->step_entry;
    runs->detail = detail;
    runs->assumed = NO_INDEX;
    for (size_t i = 0; i < loop->variable_count; i++) {
        runs->slot[i] = start_form(self, runs, loop->variables[i].kind, box[i]);
        if (runs->slot[i] == NULL) {
            return NULL;
        }
    }
    runs->kept = runs->symbols;
    self->work += 20 + 15 * loop->variable_count;
    return state_set_show_step(self, runs, step) ? runs : NULL;
}

/* Some distribution lies within the intervals. */
static bool is_distribution(const interval *probability, size_t count)
{
    const double rounding = (double)count * 0x1p-50;
    interval total = {0.0, 0.0};
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        valid &= bounds_are_valid(probability[i]);
        total = (interval){total.lo + probability[i].lo, total.hi + probability[i].hi};
    }
    return valid && total.lo <= 1.0 + rounding && total.hi >= 1.0 - rounding;
}

static bool is_set(const affine *form)
{
    return form->range.lo <= form->range.hi && form->error >= 0.0 && !isnan(form->centre);
}

/* What both methods' inductions take for granted of a fork. */
static void check_fork(const step_fork *fork, const stepper *self, const state_set *runs)
{
    if (fork->kind == FORK_LANDED) {
        for (size_t i = 0; i < self->loop->variable_count; i++) {
            (void)INVARIANT(is_set(runs->slot[i]));
        }
    } else if (fork->kind == FORK_RANDOM) {
        (void)INVARIANT(is_distribution(fork->probability, fork->count));
    } else if (fork->kind == FORK_FAULTS) {
        for (size_t i = 0; i + 1 < fork->count; i++) {
            (void)INVARIANT(
                bounds_are_valid((interval){fork->rates[i].least.lo, fork->rates[i].most.hi}));
        }
    }
    for (size_t i = 0; INVARIANTS_THOROUGH && fork->kind >= FORK_CASES && i < fork->count; i++) {
        for (size_t k = 0; k < fork->branches[i].guard_count; k++) {
            (void)INVARIANT(is_set(fork->branches[i].guards[k]));
        }
    }
}

step_fork step_advance(stepper *self, state_set *runs)
{
    step_fork fork;
    uint64_t poll = self->work + POLL_WORK;
    while (!runs->ended) {
        if (self->work > poll) {
            poll = self->work + POLL_WORK;
            self->last_work = stop_is_due(self->options.stop) ? 0 : self->last_work;
        }
        if (stepper_is_spent(self)) {
            return (step_fork){.kind = FORK_UNKNOWN};
        }
        /* The test at the horizon is the last thing that happens to a run. */
        const size_t place = runs->position == HORIZON_TEST ? self->stage_count : runs->position;
        runs->clock = (uint64_t)runs->step * (self->stage_count + 1) + place;
        const stage *at = &self->stages[runs->position++];
        const size_t used = self->scratch.used;
        const bool forks = at->run(&fork, self, runs, at);
        self->work += 5 + arena_filling_work(self->scratch.used - used);
        if (forks) {
            stepper_charge_policy(self);
            check_fork(&fork, self, runs);
            return fork;
        }
    }
    return (step_fork){.kind = runs->end};
}

void step_test_start(state_set *runs)
{
    runs->position = START_TEST;
}

void step_test_horizon(state_set *runs)
{
    runs->position = HORIZON_TEST;
}

void step_assume_action(state_set *runs, uint32_t action)
{
    runs->assumed = action;
}

void step_lower_detail(state_set *runs, unsigned by)
{
    runs->detail -= by < runs->detail ? by : runs->detail;
}

bool step_choice_is_plain(const model *loop)
{
    bool plain = loop->controller.select == SELECT_ARGMAX &&
                 (loop->group_count == 0 || !loop->groups[0].sensor);
    for (size_t i = 0; plain && i < loop->noise_count; i++) {
        plain = !tape_reads(loop->controller.inputs, loop->slots.noise + i);
    }
    return plain;
}
