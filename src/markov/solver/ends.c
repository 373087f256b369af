#include "markov/solver/ends.h"

#include <stdlib.h>
#include <string.h>

#include "markov/solver/components.h"
#include "markov/solver/row.h"
#include "numeric/rounding.h"

bool ends_create(end_set *ends, const mdp *model)
{
    const size_t states = model->state_count;
    *ends = (end_set){.members.states = calloc(states, sizeof(uint32_t)),
                      .group = malloc(states * sizeof(uint32_t)),
                      .live = calloc(model->transition_count, 1),
                      .stays = calloc(model->row_count, 1),
                      .outgoing = calloc(states, sizeof(uint32_t)),
                      .room = calloc(model->row_count, sizeof(double)),
                      .way_out = calloc(states, sizeof(uint32_t)),
                      .queue = calloc(states, sizeof(uint32_t))};
    if (ends->members.states == NULL || ends->group == NULL || ends->live == NULL ||
        ends->stays == NULL || ends->outgoing == NULL || ends->room == NULL ||
        ends->way_out == NULL || ends->queue == NULL) {
        return false;
    }
    memset(ends->group, 0xff, states * sizeof(uint32_t));
    return true;
}

void ends_free(end_set *ends)
{
    free(ends->members.states);
    free(ends->group);
    free(ends->live);
    free(ends->stays);
    free(ends->outgoing);
    free(ends->room);
    free(ends->way_out);
    free(ends->queue);
    *ends = (end_set){0};
}

/* The largest value that a minimising nature gives more than its lower bound. */
static double spare_mass_limit(const reach_run *run, uint32_t r)
{
    const mdp_row row = mdp_row_at(run->model, r);
    uint32_t *pivot = &run->pivots[SIDE_LOWER][r];
    row_bound(row, run->lower, false, SIDE_LOWER, pivot);
    return run->lower[row.target[*pivot]];
}

static void open_row(end_set *ends, const reach_run *run, uint32_t r)
{
    const mdp *model = run->model;
    const uint32_t state = run->reverse.owner[r];
    const bool fixed = !run->goal->nature_max && !(model->row_flags[r] & ROW_POINT);
    const double limit = fixed ? spare_mass_limit(run, r) : 1.0;
    ends->stays[r] = 1;
    ends->room[r] = 0.0;
    for (uint32_t t = model->first_transition[r]; t < model->first_transition[r + 1]; t++) {
        const uint32_t target = model->target[t];
        if (model->lo[t] > 0.0 || (model->hi[t] > 0.0 && run->lower[target] <= limit)) {
            ends->live[t] = 1;
            ends->room[r] += model->hi[t];
            ends->outgoing[state] += target != state;
        }
    }
}

static void open_state(end_set *ends, const reach_run *run, uint32_t state)
{
    const mdp *model = run->model;
    uint32_t choice = 0;
    if (!run->goal->strategy_max) {
        state_bound(model, run->goal, state, run->lower, SIDE_LOWER, run->pivots[SIDE_LOWER],
                    &choice);
    }
    ends->group[state] = state;
    ends->outgoing[state] = 0;
    for (uint32_t r = model->first_row[state]; r < model->first_row[state + 1]; r++) {
        ends->stays[r] = 0;
        if (run->goal->strategy_max || r == model->first_row[state] + choice) {
            open_row(ends, run, r);
        }
    }
}

static void drop_transition(end_set *ends, const mdp *model, uint32_t state, uint32_t t)
{
    if (ends->live[t] && model->target[t] != state && --ends->outgoing[state] == 0) {
        ends->queue[ends->queued++] = state;
    }
    ends->live[t] = 0;
}

/* Forbids a live transition, and its whole row if that cannot do without it. */
static void cut(end_set *ends, const reach_run *run, arrival edge)
{
    const mdp *model = run->model;
    const uint32_t state = run->reverse.owner[edge.row];
    drop_transition(ends, model, state, edge.transition);
    ends->room[edge.row] -= model->hi[edge.transition];
    if (!run->goal->nature_max || model->lo[edge.transition] > 0.0 ||
        ends->room[edge.row] < 1.0 - 1e-12) {
        ends->stays[edge.row] = 0;
        const uint32_t end = model->first_transition[edge.row + 1];
        for (uint32_t t = model->first_transition[edge.row]; t < end; t++) {
            drop_transition(ends, model, state, t);
        }
    }
}

/* No other state shares an end component with one that leads nowhere else. Following that up at
 * once spares a search for components per state of a long chain. */
static void cut_off_queued(end_set *ends, const reach_run *run)
{
    const reverse_index *reverse = &run->reverse;
    while (ends->queued > 0) {
        const uint32_t state = ends->queue[--ends->queued];
        for (uint32_t a = reverse->first[state]; a < reverse->first[state + 1]; a++) {
            const arrival edge = reverse->arrivals[a];
            if (ends->live[edge.transition] && reverse->owner[edge.row] != state) {
                cut(ends, run, edge);
            }
        }
    }
}

/* Cuts the transitions that leave the members or, if `between`, their groups. */
static bool cut_crossings(end_set *ends, const reach_run *run, bool between)
{
    const mdp *model = run->model;
    bool any = false;
    for (size_t i = 0; i < ends->members.count; i++) {
        const uint32_t state = ends->members.states[i];
        for (uint32_t r = model->first_row[state]; r < model->first_row[state + 1]; r++) {
            for (uint32_t t = model->first_transition[r]; t < model->first_transition[r + 1]; t++) {
                const uint32_t there = ends->group[model->target[t]];
                if (ends->live[t] && (between ? there != ends->group[state] : there == MDP_NONE)) {
                    cut(ends, run, (arrival){r, t});
                    any = true;
                }
            }
        }
    }
    cut_off_queued(ends, run);
    return any;
}

static void keep_states_that_stay(end_set *ends, const mdp *model)
{
    size_t kept = 0;
    for (size_t i = 0; i < ends->members.count; i++) {
        const uint32_t state = ends->members.states[i];
        const uint32_t first = model->first_row[state];
        if (memchr(ends->stays + first, 1, model->first_row[state + 1] - first) != NULL) {
            ends->members.states[kept++] = state;
        } else {
            ends->group[state] = MDP_NONE;
        }
    }
    ends->members.count = kept;
}

static void forget(end_set *ends, const mdp *model)
{
    for (size_t i = 0; i < ends->members.count; i++) {
        const uint32_t state = ends->members.states[i];
        const uint32_t first = mdp_first_transition(model, state);
        memset(ends->live + first, 0, mdp_first_transition(model, state + 1) - first);
        ends->group[state] = MDP_NONE;
    }
    ends->members.count = 0;
}

bool ends_find(end_set *ends, reach_run *run, state_span span)
{
    forget(ends, run->model);
    for (size_t i = 0; i < span.count; i++) {
        ends->members.states[ends->members.count++] = span.states[i];
        open_state(ends, run, span.states[i]);
    }
    cut_crossings(ends, run, false);
    do {
        if (!reach_spend(run, span_transitions(run->model, ends->members))) {
            forget(ends, run->model);
            return true;
        }
        if (!components_find(ends->members, ends->group, run->model, ends->live)) {
            return false;
        }
    } while (cut_crossings(ends, run, true));
    keep_states_that_stay(ends, run->model);
    return true;
}

/* A bound on what the row is worth to a run that gains nothing by staying in the group. */
static double worth_of_leaving(const end_set *ends, const reach_run *run, uint32_t r,
                               uint32_t group)
{
    const mdp_row row = mdp_row_at(run->model, r);
    const bool nature_max = run->goal->nature_max;
    if (!row_can_stay(row, ends->group, group, nature_max ? POSSIBLY : CERTAINLY)) {
        return row_bound(row, run->upper, nature_max, SIDE_UPPER, &run->pivots[SIDE_UPPER][r]);
    }
    double best = 0.0;
    for (uint32_t i = 0; i < row.count && nature_max; i++) {
        if (row.hi[i] > 0.0 && ends->group[row.target[i]] != group) {
            best = greater(best, run->upper[row.target[i]]);
        }
    }
    return best;
}

/* The same for the best of a state's rows, whose number goes to `choice`. */
static double best_way_out(const end_set *ends, const reach_run *run, uint32_t state,
                           uint32_t *choice)
{
    const uint32_t first = run->model->first_row[state];
    double best = 0.0;
    for (uint32_t r = first; r < run->model->first_row[state + 1]; r++) {
        const double worth = worth_of_leaving(ends, run, r, ends->group[state]);
        if (r == first || (run->goal->strategy_max ? worth > best : worth < best)) {
            best = worth;
            *choice = r - first;
        }
    }
    return best;
}

/* This is sound for any set without a target: capping the true values there at the best way out
 * gives a vector that no step raises, and the true values are the least such vector. */
static bool deflate_group(const end_set *ends, const reach_run *run, state_span span)
{
    double cap = 0.0;
    for (size_t i = 0; i < span.count; i++) {
        cap = greater(cap, best_way_out(ends, run, span.states[i], &ends->way_out[i]));
    }
    bool changed = false;
    for (size_t i = 0; i < span.count; i++) {
        const uint32_t state = span.states[i];
        if (cap < run->upper[state]) {
            run->upper[state] = cap;
            changed = true;
            if (reach_followed_side(run) == SIDE_UPPER) {
                run->choice[state] = ends->way_out[i];
            }
        }
    }
    return changed;
}

bool ends_deflate(const end_set *ends, const reach_run *run)
{
    bool changed = false;
    for (state_span rest = ends->members; rest.count > 0;) {
        const state_span group = components_first(rest, ends->group);
        changed |= deflate_group(ends, run, group);
        rest = span_after(rest, group);
    }
    return changed;
}
