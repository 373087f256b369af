/* A state's level is the length of the longest path to it within a step, and the stride is that of
 * the longest step. A run that comes early waits in a chain of states in front of its target. The
 * two ends need no such chain, since a run stays in them.
 *
 * If the horizon can end a run badly, each step gets its own copy of the states that it reaches. */
#include "markov/layout/pad.h"

#include <stdlib.h>

#include "base/array.h"
#include "markov/layout/transitions.h"

/* A state of the layout: `wait` transitions before a state of the unpadded model, in some step. */
typedef struct {
    uint32_t state, wait, step;
} place;

/* The state that was last made for a state of the unpadded model and a wait. Places are made in the
 * order of time, so no earlier one is needed again. */
typedef struct {
    uint32_t made; /* 1 + its number, or 0. */
    uint32_t step;
} slot;

typedef struct {
    layout *result;
    const unpadded_mdp *steps;
    uint64_t horizon;
    uint32_t failed;
    uint32_t *level;    /* For each state of the unpadded model; 0 for a border. */
    size_t *first_slot; /* For each, and one more. */
    slot *slots;
    place *places;
    size_t place_count, place_capacity;
    transition_stack transitions;
} padder;

static bool is_end(const padder *self, uint32_t state)
{
    return state == self->failed || state == self->failed + 1;
}

static bool is_inner(const padder *self, uint32_t state)
{
    return self->steps->at_horizon[state] == WITHIN_STEP && !is_end(self, state);
}

/* Visits each state after all that lead to it within a step. `arrivals` starts zeroed. */
static void find_levels(padder *self, uint32_t *arrivals, uint32_t *queue)
{
    const mdp *process = &self->steps->process;
    for (size_t t = 0; t < process->transition_count; t++) {
        arrivals[process->target[t]]++;
    }
    size_t queued = 0;
    for (uint32_t state = 0; state < process->state_count; state++) {
        if (self->steps->at_horizon[state] != WITHIN_STEP) {
            queue[queued++] = state;
        }
    }
    self->result->stride = 1;
    for (size_t next = 0; next < queued; next++) {
        const uint32_t after = self->level[queue[next]] + 1;
        const uint32_t end = mdp_first_transition(process, queue[next] + 1);
        self->result->stride = after > self->result->stride ? after : self->result->stride;
        for (uint32_t t = mdp_first_transition(process, queue[next]); t < end; t++) {
            const uint32_t target = process->target[t];
            if (is_inner(self, target)) {
                self->level[target] = after > self->level[target] ? after : self->level[target];
                if (--arrivals[target] == 0) {
                    queue[queued++] = target;
                }
            }
        }
    }
}

static uint32_t arrival_level(const padder *self, uint32_t state)
{
    return is_inner(self, state) ? self->level[state] : self->result->stride;
}

static bool make_slots(padder *self)
{
    const size_t states = self->steps->process.state_count;
    uint32_t *scratch = calloc(2 * states, sizeof *scratch);
    self->level = calloc(states, sizeof *self->level);
    self->first_slot = calloc(states + 1, sizeof *self->first_slot);
    if (scratch != NULL && self->level != NULL && self->first_slot != NULL) {
        find_levels(self, scratch, scratch + states);
        for (uint32_t state = 0; state < states; state++) {
            self->first_slot[state + 1] = self->first_slot[state] + arrival_level(self, state);
        }
        self->slots = calloc(self->first_slot[states], sizeof *self->slots);
    }
    free(scratch);
    return self->slots != NULL;
}

/* The place's state, which is made if it is new; MDP_NONE if memory ran out. */
static uint32_t state_at(padder *self, place wanted)
{
    slot *known = &self->slots[self->first_slot[wanted.state] + wanted.wait];
    if (known->made == 0 || known->step != wanted.step) {
        if (!ARRAY_RESERVE(self->places, self->place_capacity, self->place_count + 1)) {
            return MDP_NONE;
        }
        self->places[self->place_count++] = wanted;
        *known = (slot){(uint32_t)self->place_count, wanted.step};
    }
    return known->made - 1;
}

static bool push_place(padder *self, place target, interval weight)
{
    const uint32_t state = state_at(self, target);
    return state != MDP_NONE && transitions_push(&self->transitions, state, weight);
}

static bool push_move(padder *self, place from, uint32_t target, interval weight)
{
    if (is_end(self, target)) {
        return transitions_push(&self->transitions, target, weight);
    }
    const bool counted = self->result->counts_steps && !is_inner(self, target);
    const place to = {target, arrival_level(self, target) - self->level[from.state] - 1,
                      from.step + counted};
    if (counted && to.step == self->horizon) {
        return transitions_push_end(&self->transitions, self->steps->at_horizon[target],
                                    self->failed, weight);
    }
    return push_place(self, to, weight);
}

static bool add_rows(padder *self, place here)
{
    const mdp *source = &self->steps->process;
    mdp *process = &self->result->process;
    const interval certain = {1.0, 1.0};
    if (here.wait > 0) {
        here.wait--;
        return push_place(self, here, certain) && transitions_end_row(&self->transitions, process);
    }
    if (self->horizon == 0 && !is_end(self, here.state)) {
        return transitions_push_end(&self->transitions, self->steps->at_horizon[here.state],
                                    self->failed, certain) &&
               transitions_end_row(&self->transitions, process);
    }
    for (uint32_t r = source->first_row[here.state]; r < source->first_row[here.state + 1]; r++) {
        const mdp_row row = mdp_row_at(source, r);
        for (uint32_t i = 0; i < row.count; i++) {
            if (!push_move(self, here, row.target[i], (interval){row.lo[i], row.hi[i]})) {
                return false;
            }
        }
        if (!transitions_end_row(&self->transitions, process)) {
            return false;
        }
    }
    return true;
}

static bool add_states(padder *self, size_t most_transitions)
{
    mdp *process = &self->result->process;
    for (uint32_t state = 0; state < self->failed + 2; state++) {
        if (state_at(self, (place){state, 0, 0}) == MDP_NONE) {
            return false;
        }
    }
    for (size_t state = 0; state < self->place_count; state++) {
        const place here = self->places[state];
        if (!add_rows(self, here) || !mdp_end_state(process)) {
            return false;
        }
        if (process->transition_count > most_transitions) {
            const double done = self->result->counts_steps && here.step > 0
                                    ? (double)(here.step + 1) / (double)self->horizon
                                    : (double)(state + 1) / (double)self->place_count;
            self->result->estimate = (size_t)((double)process->transition_count / done);
            return false;
        }
    }
    return true;
}

/* Whether some step can end in a border that the horizon may fail. */
static bool horizon_matters(const unpadded_mdp *steps)
{
    for (size_t t = 0; t < steps->process.transition_count; t++) {
        const graph_id end = steps->at_horizon[steps->process.target[t]];
        if (end == GRAPH_FAILED || end == GRAPH_UNKNOWN) {
            return true;
        }
    }
    return false;
}

bool pad_steps(layout *result, const unpadded_mdp *steps, const layout_request *request)
{
    padder self = {.result = result,
                   .steps = steps,
                   .horizon = request->horizon,
                   .failed = (uint32_t)result->cell_count};
    const bool bounded = request->horizon != SOLVE_UNBOUNDED;
    result->counts_steps =
        bounded && (request->is_tree || request->horizon == 0 || horizon_matters(steps));
    const bool built = make_slots(&self) && add_states(&self, request->most_transitions);
    /* Even a run of no steps needs a transition to meet its end. */
    result->step_bound = !bounded                ? SOLVE_UNBOUNDED
                         : request->horizon == 0 ? 1
                                                 : request->horizon * result->stride;
    free(self.level);
    free(self.first_slot);
    free(self.slots);
    free(self.places);
    free(self.transitions.items);
    return built;
}
