#include "markov/solver/steer/strategy_iteration.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/tuning.h"
#include "markov/solver/components.h"
#include "numeric/rounding.h"

/* Well above the rounding of the values, so that no gain that counts is noise. */
static const double LEAST_LEAK = 1024.0 * WIDE_EPSILON;

/* A row, or for an end component a transition by which nature lets a run out. */
typedef struct {
    uint32_t row, direct; /* One is MDP_NONE. */
    size_t first_weight;  /* Where the row's distribution starts in `weights`. */
} alternative;

typedef struct {
    wide value;
    uint32_t position;
} ranked_successor;

struct strategy_iteration {
    reach_run *run;
    state_span span;
    bound_side side;
    const end_set *ends; /* NULL for the lower side. */
    const uint32_t *position_of;
    uint32_t *node_at; /* For each state of the span. */
    uint32_t node_count;
    alternative *alternatives;
    size_t alternative_count, alternative_capacity;
    size_t *first_alternative; /* For each node, and one more. */
    size_t *taken;             /* For each node, its alternative. */
    bool *merged;              /* For each node: whether it is an end component. */
    wide *value;               /* For each node. On the lower side it includes LEAK_SHIFT. */
    double *leak;              /* For each node, twice over. */
    wide *weights;
    size_t weight_count;
    ranked_successor *ranking;
};

static uint32_t node_of(const strategy_iteration *self, uint32_t state)
{
    const uint32_t position = self->position_of[state];
    return position != MDP_NONE ? self->node_at[position] : MDP_NONE;
}

static bool add_alternative(strategy_iteration *self, uint32_t row, uint32_t direct)
{
    if (!ARRAY_RESERVE(self->alternatives, self->alternative_capacity,
                       self->alternative_count + 1)) {
        return false;
    }
    self->alternatives[self->alternative_count++] = (alternative){row, direct, self->weight_count};
    if (row != MDP_NONE) {
        const mdp_row bounds = mdp_row_at(self->run->model, row);
        self->weight_count += bounds.flags & ROW_POINT ? 0 : bounds.count;
    }
    return true;
}

static bool add_ways_out(strategy_iteration *self, uint32_t state, uint32_t r)
{
    const solve_goal *goal = self->run->goal;
    const uint32_t *group = self->ends->group;
    const mdp_row row = mdp_row_at(self->run->model, r);
    if (!goal->strategy_max && !self->ends->stays[r]) {
        return true;
    }
    if (!row_can_stay(row, group, group[state], goal->nature_max ? POSSIBLY : CERTAINLY)) {
        return add_alternative(self, r, MDP_NONE);
    }
    for (uint32_t i = 0; i < row.count && goal->nature_max; i++) {
        if (row.hi[i] > 0.0 && group[row.target[i]] != group[state] &&
            !add_alternative(self, MDP_NONE, row.target[i])) {
            return false;
        }
    }
    return true;
}

static bool add_node(strategy_iteration *self, state_span states, bool merged)
{
    const mdp *model = self->run->model;
    const uint32_t node = self->node_count++;
    for (size_t i = 0; i < states.count; i++) {
        const uint32_t state = states.states[i];
        self->node_at[self->position_of[state]] = node;
        for (uint32_t r = model->first_row[state]; r < model->first_row[state + 1]; r++) {
            if (!(merged ? add_ways_out(self, state, r) : add_alternative(self, r, MDP_NONE))) {
                return false;
            }
        }
    }
    self->first_alternative[node + 1] = self->alternative_count;
    self->taken[node] = self->first_alternative[node];
    self->merged[node] = merged;
    /* Both sides start from the lower bounds, which end components do not mislead. */
    self->value[node] = self->run->lower[states.states[0]];
    self->leak[node] = LEAST_LEAK;
    return self->alternative_count > self->first_alternative[node];
}

static bool add_nodes(strategy_iteration *self)
{
    for (state_span rest = self->ends ? self->ends->members : (state_span){0}; rest.count > 0;) {
        const state_span group = components_first(rest, self->ends->group);
        if (!add_node(self, group, true)) {
            return false;
        }
        rest = span_after(rest, group);
    }
    for (size_t i = 0; i < self->span.count; i++) {
        if (self->node_at[i] == MDP_NONE &&
            !add_node(self, (state_span){self->span.states + i, 1}, false)) {
            return false;
        }
    }
    return true;
}

static wide value_of(const strategy_iteration *self, uint32_t state)
{
    const uint32_t node = node_of(self, state);
    return node != MDP_NONE ? self->value[node] : reach_shifted_bound(self->run, self->side, state);
}

/* By about how much the solution at a node should miss being a fixed point. */
static wide margin_of(const strategy_iteration *self, uint32_t node)
{
    return self->leak[node] * (self->side == SIDE_UPPER ? 1 : self->value[node]);
}

static wide weight_of(const strategy_iteration *self, const alternative *way, mdp_row row,
                      uint32_t i)
{
    return row.flags & ROW_POINT ? row.lo[i] : self->weights[way->first_weight + i];
}

/* What one step by this alternative adds to a node's value. */
static wide gain_of(const strategy_iteration *self, const alternative *way, wide here)
{
    if (way->row == MDP_NONE) {
        return value_of(self, way->direct) - here;
    }
    const mdp_row row = mdp_row_at(self->run->model, way->row);
    wide gain = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        gain += weight_of(self, way, row, i) * (value_of(self, row.target[i]) - here);
    }
    return gain;
}

static int by_value(const void *left, const void *right)
{
    const ranked_successor *a = left;
    const ranked_successor *b = right;
    if (a->value != b->value) {
        return a->value < b->value ? -1 : 1;
    }
    return a->position < b->position ? -1 : 1;
}

/* Writes the distribution that is best for nature. */
static void fill_greedily(wide *weights, const strategy_iteration *self, mdp_row row)
{
    wide spare = 1;
    for (uint32_t i = 0; i < row.count; i++) {
        const wide value = value_of(self, row.target[i]);
        self->ranking[i] = (ranked_successor){self->run->goal->nature_max ? -value : value, i};
        weights[i] = row.lo[i];
        spare -= row.lo[i];
    }
    qsort(self->ranking, row.count, sizeof *self->ranking, by_value);
    for (uint32_t rank = 0; rank < row.count && spare > 0; rank++) {
        const uint32_t i = self->ranking[rank].position;
        const wide width = (wide)row.hi[i] - row.lo[i];
        weights[i] += width < spare ? width : spare;
        spare -= width;
    }
}

static bool improve_nature(strategy_iteration *self, uint32_t node, bool afresh)
{
    bool changed = false;
    for (size_t o = self->first_alternative[node]; o < self->first_alternative[node + 1]; o++) {
        const alternative *way = &self->alternatives[o];
        if (way->row == MDP_NONE || (self->run->model->row_flags[way->row] & ROW_POINT)) {
            continue;
        }
        const mdp_row row = mdp_row_at(self->run->model, way->row);
        const alternative best = {way->row, MDP_NONE, self->weight_count};
        fill_greedily(self->weights + best.first_weight, self, row);
        const wide here = self->value[node];
        const wide gain = gain_of(self, &best, here) - gain_of(self, way, here);
        if (afresh || 8 * (self->run->goal->nature_max ? gain : -gain) > margin_of(self, node)) {
            for (uint32_t i = 0; i < row.count; i++) {
                self->weights[way->first_weight + i] = self->weights[best.first_weight + i];
            }
            changed |= o == self->taken[node];
        }
    }
    return changed;
}

static bool improve_choice(strategy_iteration *self, uint32_t node, bool maximise)
{
    if (self->first_alternative[node + 1] - self->first_alternative[node] == 1) {
        return false;
    }
    const wide sign = maximise ? 1 : -1;
    const size_t before = self->taken[node];
    const wide here = self->value[node];
    wide best = sign * gain_of(self, &self->alternatives[before], here) + margin_of(self, node) / 8;
    for (size_t o = self->first_alternative[node]; o < self->first_alternative[node + 1]; o++) {
        const wide gain = o == before ? best : sign * gain_of(self, &self->alternatives[o], here);
        if (gain > best) {
            best = gain;
            self->taken[node] = o;
        }
    }
    return self->taken[node] != before;
}

/* A pass over the nodes in wide arithmetic can take a good part of a second. */
static bool is_cut_short(const strategy_iteration *self, uint32_t node)
{
    reach_run *run = self->run;
    if (node % 1024 == 1023 && run->ended == SOLVE_PRECISE && stop_is_due(run->settings->stop)) {
        run->ended = SOLVE_EXPIRED;
    }
    return run->ended == SOLVE_EXPIRED;
}

/* Lets the maximisers or the minimisers switch, and tells whether the chain changed. */
static bool improve_side(strategy_iteration *self, bool maximisers)
{
    const solve_goal *goal = self->run->goal;
    bool changed = false;
    for (uint32_t node = 0; node < self->node_count; node++) {
        if (is_cut_short(self, node)) {
            return true; /* The next evaluation fails. */
        }
        if (goal->nature_max == maximisers) {
            changed |= improve_nature(self, node, false);
        }
        if ((goal->strategy_max || self->merged[node]) == maximisers) {
            changed |= improve_choice(self, node, maximisers);
        }
    }
    return changed;
}

static void add_move(chain *system, const strategy_iteration *self, uint32_t node, uint32_t target,
                     wide weight)
{
    if (weight > 0 && node_of(self, target) != MDP_NONE) {
        chain_link(system, node, node_of(self, target), weight);
    } else if (weight > 0) {
        chain_exit(system, node, weight, value_of(self, target));
    }
}

/* With `blindly`, nature aims at the middle of each interval. */
static void add_moves(chain *system, const strategy_iteration *self, uint32_t node,
                      const alternative *way, bool blindly)
{
    if (way->row == MDP_NONE) {
        add_move(system, self, node, way->direct, 1);
        return;
    }
    const mdp_row row = mdp_row_at(self->run->model, way->row);
    for (uint32_t i = 0; i < row.count; i++) {
        add_move(system, self, node, row.target[i],
                 blindly ? (row.lo[i] + row.hi[i]) / 2 : weight_of(self, way, row, i));
    }
}

/* With `blindly`, each node takes its alternatives at random. */
static bool evaluate(strategy_iteration *self, bool blindly, uint64_t until)
{
    chain *system = chain_new(self->node_count);
    if (system == NULL) {
        return false;
    }
    for (uint32_t node = 0; node < self->node_count; node++) {
        if (is_cut_short(self, node)) {
            chain_free(system);
            return false;
        }
        chain_exit(system, node, self->leak[node], self->side == SIDE_UPPER ? 2 : 0);
        for (size_t o = self->first_alternative[node]; o < self->first_alternative[node + 1]; o++) {
            if (blindly || o == self->taken[node]) {
                add_moves(system, self, node, &self->alternatives[o], blindly);
            }
        }
    }
    double error;
    const bool solved = chain_solve(self->value, &error, system, self->run, until);
    chain_free(system);
    return solved;
}

static bool start(strategy_iteration *self, uint64_t until)
{
    /* Where the bounds show no way to the target, strategies would find it one state per round. */
    bool lost = false;
    for (uint32_t node = 0; node < self->node_count; node++) {
        lost |= self->value[node] <= LEAK_SHIFT;
    }
    if (lost && self->side == SIDE_LOWER && !evaluate(self, true, until)) {
        return false;
    }
    for (uint32_t node = 0; node < self->node_count; node++) {
        if (is_cut_short(self, node)) {
            return false;
        }
        improve_nature(self, node, true);
        improve_choice(self, node, self->run->goal->strategy_max || self->merged[node]);
    }
    return true;
}

void iteration_free(strategy_iteration *self)
{
    if (self != NULL) {
        free(self->node_at);
        free(self->alternatives);
        free(self->first_alternative);
        free(self->taken);
        free(self->merged);
        free(self->value);
        free(self->leak);
        free(self->weights);
        free(self->ranking);
        free(self);
    }
}

strategy_iteration *iteration_new(reach_run *run, state_span span, const end_set *ends,
                                  const uint32_t *position_of, uint64_t until)
{
    strategy_iteration *self = malloc(sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    *self =
        (strategy_iteration){.run = run,
                             .span = span,
                             .side = ends != NULL ? SIDE_UPPER : SIDE_LOWER,
                             .ends = ends,
                             .position_of = position_of,
                             .node_at = malloc(span.count * sizeof(uint32_t)),
                             .first_alternative = calloc(span.count + 1, sizeof(size_t)),
                             .taken = calloc(span.count, sizeof(size_t)),
                             .merged = calloc(span.count, sizeof(bool)),
                             .value = calloc(span.count, sizeof(wide)),
                             .leak = calloc(2 * span.count, sizeof(double)),
                             .ranking = malloc(run->model->longest_row * sizeof(ranked_successor))};
    if (self->node_at != NULL && self->first_alternative != NULL && self->taken != NULL &&
        self->merged != NULL && self->value != NULL && self->leak != NULL &&
        self->ranking != NULL) {
        memset(self->node_at, 0xff, span.count * sizeof(uint32_t));
        if (add_nodes(self)) {
            /* One more row's worth holds the distribution that is on trial. */
            self->weights = calloc(self->weight_count + run->model->longest_row, sizeof(wide));
        }
    }
    if (self->weights == NULL || !start(self, until)) {
        iteration_free(self);
        return NULL;
    }
    return self;
}

bool iteration_propose(wide *value, uint32_t *choice, strategy_iteration *self, uint64_t until)
{
    const uint64_t round_work =
        4 * tuning->solver_wide_cost * span_transitions(self->run->model, self->span);
    /* The minimisers move only against the maximisers' best reply, so no strategy recurs. */
    do {
        if (!evaluate(self, false, until) || !reach_spend(self->run, round_work)) {
            return false;
        }
    } while (improve_side(self, true) || improve_side(self, false));
    for (size_t i = 0; i < self->span.count; i++) {
        const uint32_t node = self->node_at[i];
        value[i] = self->value[node];
        choice[i] = self->alternatives[self->taken[node]].row -
                    self->run->model->first_row[self->span.states[i]];
    }
    return true;
}

void iteration_learn(strategy_iteration *self, const double *margin)
{
    double *needed = self->leak + self->span.count;
    memcpy(needed, self->leak, self->node_count * sizeof(double));
    for (size_t i = 0; i < self->span.count; i++) {
        const uint32_t node = self->node_at[i];
        const double meant = (double)margin_of(self, node);
        if (margin[i] < meant / 2.0) {
            const double leak = self->leak[node] * 4.0 * (1.0 - margin[i] / meant);
            needed[node] = greater(needed[node], lesser(leak, 1.0));
        }
    }
    memcpy(self->leak, needed, self->node_count * sizeof(double));
}
