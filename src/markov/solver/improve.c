#include "markov/solver/improve.h"

#include <stdlib.h>

#include "base/array.h"
#include "markov/solver/components.h"

/* Well above the rounding of the values, so that no gain that counts is noise. */
static const double LEAST_LEAK = 1024.0 * WIDE_EPSILON;

static bool add_option(improver *self, uint32_t row, uint32_t direct)
{
    if (!ARRAY_RESERVE(self->options, self->option_capacity, self->option_count + 1)) {
        return false;
    }
    self->options[self->option_count++] = (option){row, direct, self->share_count};
    if (row != MDP_NONE) {
        const mdp_row bounds = mdp_row_at(self->run->model, row);
        self->share_count += bounds.flags & ROW_POINT ? 0 : bounds.count;
    }
    return true;
}

static bool add_ways_out(improver *self, uint32_t state, uint32_t r)
{
    const solve_goal *goal = self->run->goal;
    const uint32_t *group = self->ends->group;
    const mdp_row row = mdp_row_at(self->run->model, r);
    if (!goal->strategy_max && !self->ends->stays[r]) {
        return true;
    }
    if (!row_can_stay(row, group, group[state], goal->nature_max ? POSSIBLY : CERTAINLY)) {
        return add_option(self, r, MDP_NONE);
    }
    for (uint32_t i = 0; i < row.count && goal->nature_max; i++) {
        if (row.hi[i] > 0.0 && group[row.target[i]] != group[state] &&
            !add_option(self, MDP_NONE, row.target[i])) {
            return false;
        }
    }
    return true;
}

static bool add_node(improver *self, state_span states, bool merged)
{
    const mdp *model = self->run->model;
    const uint32_t node = self->node_count++;
    for (size_t i = 0; i < states.count; i++) {
        const uint32_t state = states.states[i];
        self->node_of[state] = node;
        for (uint32_t r = model->first_row[state]; r < model->first_row[state + 1]; r++) {
            if (!(merged ? add_ways_out(self, state, r) : add_option(self, r, MDP_NONE))) {
                return false;
            }
        }
    }
    self->first_option[node + 1] = self->option_count;
    self->taken[node] = self->first_option[node];
    self->merged[node] = merged;
    /* Both sides start from the lower bounds, which end components do not mislead. */
    self->value[node] = self->run->lower[states.states[0]];
    self->leak[node] = LEAST_LEAK;
    return self->option_count > self->first_option[node];
}

static bool add_nodes(improver *self)
{
    for (state_span rest = self->ends ? self->ends->members : (state_span){0}; rest.count > 0;) {
        const state_span group = components_first(rest, self->ends->group);
        if (!add_node(self, group, true)) {
            return false;
        }
        rest = span_after(rest, group);
    }
    for (size_t i = 0; i < self->span.count; i++) {
        if (self->node_of[self->span.states[i]] == MDP_NONE &&
            !add_node(self, (state_span){self->span.states + i, 1}, false)) {
            return false;
        }
    }
    return true;
}

wide improver_value(const improver *self, uint32_t state)
{
    if (self->node_of[state] != MDP_NONE) {
        return self->value[self->node_of[state]];
    }
    if (self->side == SIDE_UPPER) {
        return self->run->upper[state];
    }
    /* Less the shift, either is a lower bound. */
    const double lower = self->run->lower[state];
    return lower > LEAK_SHIFT ? lower : LEAK_SHIFT;
}

wide improver_margin(const improver *self, uint32_t node)
{
    return self->leak[node] * (self->side == SIDE_UPPER ? 1 : self->value[node]);
}

static wide share_of(const improver *self, const option *way, mdp_row row, uint32_t i)
{
    return row.flags & ROW_POINT ? row.lo[i] : self->shares[way->first_share + i];
}

/* What one step by this option adds to a node's value. */
static wide gain_of(const improver *self, const option *way, wide here)
{
    if (way->row == MDP_NONE) {
        return improver_value(self, way->direct) - here;
    }
    const mdp_row row = mdp_row_at(self->run->model, way->row);
    wide gain = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        gain += share_of(self, way, row, i) * (improver_value(self, row.target[i]) - here);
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
static void fill_greedily(wide *shares, const improver *self, mdp_row row)
{
    wide spare = 1;
    for (uint32_t i = 0; i < row.count; i++) {
        const wide value = improver_value(self, row.target[i]);
        self->ranking[i] = (ranked_successor){self->run->goal->nature_max ? -value : value, i};
        shares[i] = row.lo[i];
        spare -= row.lo[i];
    }
    qsort(self->ranking, row.count, sizeof *self->ranking, by_value);
    for (uint32_t rank = 0; rank < row.count && spare > 0; rank++) {
        const uint32_t i = self->ranking[rank].position;
        const wide width = (wide)row.hi[i] - row.lo[i];
        shares[i] += width < spare ? width : spare;
        spare -= width;
    }
}

static bool improve_nature(improver *self, uint32_t node, bool afresh)
{
    bool changed = false;
    for (size_t o = self->first_option[node]; o < self->first_option[node + 1]; o++) {
        const option *way = &self->options[o];
        if (way->row == MDP_NONE || (self->run->model->row_flags[way->row] & ROW_POINT)) {
            continue;
        }
        const mdp_row row = mdp_row_at(self->run->model, way->row);
        const option best = {way->row, MDP_NONE, self->share_count};
        fill_greedily(self->shares + best.first_share, self, row);
        const wide here = self->value[node];
        const wide gain = gain_of(self, &best, here) - gain_of(self, way, here);
        if (afresh ||
            8 * (self->run->goal->nature_max ? gain : -gain) > improver_margin(self, node)) {
            for (uint32_t i = 0; i < row.count; i++) {
                self->shares[way->first_share + i] = self->shares[best.first_share + i];
            }
            changed |= o == self->taken[node];
        }
    }
    return changed;
}

static bool improve_choice(improver *self, uint32_t node, bool maximise)
{
    if (self->first_option[node + 1] - self->first_option[node] == 1) {
        return false;
    }
    const wide sign = maximise ? 1 : -1;
    const size_t before = self->taken[node];
    const wide here = self->value[node];
    wide best =
        sign * gain_of(self, &self->options[before], here) + improver_margin(self, node) / 8;
    for (size_t o = self->first_option[node]; o < self->first_option[node + 1]; o++) {
        const wide gain = o == before ? best : sign * gain_of(self, &self->options[o], here);
        if (gain > best) {
            best = gain;
            self->taken[node] = o;
        }
    }
    return self->taken[node] != before;
}

/* A pass over the nodes in wide arithmetic can take a good part of a second. */
static bool is_cut_short(const improver *self, uint32_t node)
{
    reach_run *run = self->run;
    if (node % 1024 == 1023 && run->ended == SOLVE_PRECISE && stop_is_due(run->settings->stop)) {
        run->ended = SOLVE_EXPIRED;
    }
    return run->ended == SOLVE_EXPIRED;
}

/* Lets the maximisers or the minimisers switch, and tells whether the chain changed. */
static bool improve_side(improver *self, bool maximisers)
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

bool improver_create(improver *self, reach_run *run, state_span span, const end_set *ends,
                     uint32_t *node_of)
{
    *self = (improver){.run = run,
                       .span = span,
                       .side = ends != NULL ? SIDE_UPPER : SIDE_LOWER,
                       .ends = ends,
                       .first_option = calloc(span.count + 1, sizeof(size_t)),
                       .taken = calloc(span.count, sizeof(size_t)),
                       .merged = calloc(span.count, sizeof(bool)),
                       .value = calloc(span.count, sizeof(wide)),
                       .leak = calloc(span.count, sizeof(double)),
                       .ranking = malloc(run->model->longest_row * sizeof(ranked_successor))};
    self->node_of = node_of;
    if (self->first_option == NULL || self->taken == NULL || self->merged == NULL ||
        self->value == NULL || self->leak == NULL || self->ranking == NULL || !add_nodes(self)) {
        return false;
    }
    /* One more row's worth holds the distribution that is on trial. */
    self->shares = calloc(self->share_count + run->model->longest_row, sizeof(wide));
    return self->shares != NULL;
}

void improver_free(improver *self)
{
    for (size_t i = 0; i < self->span.count; i++) {
        self->node_of[self->span.states[i]] = MDP_NONE;
    }
    free(self->options);
    free(self->first_option);
    free(self->taken);
    free(self->merged);
    free(self->value);
    free(self->leak);
    free(self->shares);
    free(self->ranking);
    *self = (improver){0};
}

static void add_move(chain *system, const improver *self, uint32_t node, uint32_t target,
                     wide weight)
{
    if (weight > 0 && self->node_of[target] != MDP_NONE) {
        chain_link(system, node, self->node_of[target], weight);
    } else if (weight > 0) {
        chain_exit(system, node, weight, improver_value(self, target));
    }
}

/* With `blindly`, nature aims at the middle of each interval. */
static void add_moves(chain *system, const improver *self, uint32_t node, const option *way,
                      bool blindly)
{
    if (way->row == MDP_NONE) {
        add_move(system, self, node, way->direct, 1);
        return;
    }
    const mdp_row row = mdp_row_at(self->run->model, way->row);
    for (uint32_t i = 0; i < row.count; i++) {
        add_move(system, self, node, row.target[i],
                 blindly ? (row.lo[i] + row.hi[i]) / 2 : share_of(self, way, row, i));
    }
}

/* With `blindly`, each node takes its options at random. */
static bool evaluate(improver *self, bool blindly, uint64_t until)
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
        for (size_t o = self->first_option[node]; o < self->first_option[node + 1]; o++) {
            if (blindly || o == self->taken[node]) {
                add_moves(system, self, node, &self->options[o], blindly);
            }
        }
    }
    double error;
    const bool solved = chain_solve(self->value, &error, system, self->run, until);
    chain_free(system);
    return solved;
}

bool improver_start(improver *self, uint64_t until)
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

bool improver_solve(improver *self, uint64_t until)
{
    const uint64_t round_work = 4 * WIDE_COST * span_transitions(self->run->model, self->span);
    /* The minimisers move only against the maximisers' best reply, so no strategy recurs. */
    do {
        if (!evaluate(self, false, until) || !reach_spend(self->run, round_work)) {
            return false;
        }
    } while (improve_side(self, true) || improve_side(self, false));
    return true;
}
