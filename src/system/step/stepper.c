/* Setting a stepper up, and driving frames through its program. */
#include <stdlib.h>

#include "base/count.h"
#include "markov/bounds.h"
#include "system/step/stage.h"

static void plan_slots(stepper *self)
{
    const model *loop = self->loop;
    const tape *inputs = loop->controller.inputs;
    self->move_size = 1 + loop->control_count;
    self->slots.plan = loop->slots.count;
    self->slots.inputs = self->slots.plan + loop->most_moves * self->move_size;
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

stepper *stepper_new(const model *loop, const step_options *options)
{
    stepper *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->loop = loop;
    self->options = *options;
    plan_slots(self);
    symbols_plan(self);
    if (make_workspaces(self) && make_wholes(self) && make_set_controls(self)) {
        noise_plan(self);
        if (program_build(self) && outlook_plan(self)) {
            self->work = 0;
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
    free(self->program);
    arena_free(&self->scratch);
    arena_free(&self->lasting);
    free(self);
}

arena *stepper_arena(stepper *self)
{
    return &self->scratch;
}

uint64_t stepper_take_work(stepper *self)
{
    const uint64_t work = self->work;
    self->work = 0;
    return work;
}

unsigned stepper_take_notes(stepper *self)
{
    const unsigned notes = self->notes;
    self->notes = 0;
    return notes;
}

static const affine *start_form(stepper *self, frame *runs, variable_kind kind, interval side)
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
    const spread along = spread_of(side);
    if (isfinite(along.radius)) {
        memset(form->term, 0, affine_padded(symbol + 1) * sizeof(double));
        form->centre = along.centre;
        form->term[symbol] = along.radius;
        form->count = symbol + 1;
        form->error = 0.0;
    }
    return form;
}

frame *step_start(stepper *self, const interval *box, size_t step, unsigned detail)
{
    const model *loop = self->loop;
    frame *runs = arena_array(&self->scratch, 1, frame_size(self));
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
    return frame_show_step(self, runs, step) ? runs : NULL;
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
static void check_fork(const step_fork *fork, const stepper *self, const frame *runs)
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

step_fork step_advance(stepper *self, frame *runs)
{
    step_fork fork;
    while (!runs->ended) {
        /* The test at the horizon is the last thing that happens to a run. */
        const size_t place = runs->position == HORIZON_TEST ? self->stage_count : runs->position;
        runs->clock = (uint64_t)runs->step * (self->stage_count + 1) + place;
        const stage *at = &self->program[runs->position++];
        self->work += 5;
        if (at->run(&fork, self, runs, at)) {
            check_fork(&fork, self, runs);
            return fork;
        }
    }
    return (step_fork){.kind = runs->end};
}

void step_test_start(frame *runs)
{
    runs->position = START_TEST;
}

void step_test_horizon(frame *runs)
{
    runs->position = HORIZON_TEST;
}

void step_assume_action(frame *runs, uint32_t action)
{
    runs->assumed = action;
}

void step_lower_detail(frame *runs, unsigned by)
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
