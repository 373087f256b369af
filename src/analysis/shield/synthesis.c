#include "analysis/shield/synthesis.h"

#include <stdlib.h>

#include "analysis/shield/steer/overrides.h"

/* A state's values, summed over some steps. */
typedef struct {
    double steps;
    double least; /* Of the best action of each step. */
} value_sum;

typedef struct {
    partition *best;
    const model *loop;
    synthesis *found;
    survey choices;
    value_sum *sums;
    interval *values;     /* For each state and action. */
    interval *box, *cell; /* Room for a region's sides, and for a cell's. */
    bool *constant;       /* For each variable: it has one value in all cells, but for rounding. */
    double margin;        /* A gain below this is not worth an override. */
    interval steps;       /* Of the regions being made. */
    uint64_t work;
    const stop_token *stop;
    bool exhausted;
} synthesiser;

static interval *values_of(const synthesiser *self, size_t state)
{
    return self->values + state * self->loop->action_count;
}

static void add_values(void *context, uint32_t state, const interval *values, step_window steps)
{
    synthesiser *self = context;
    const size_t best = best_action(values, self->loop->action_count);
    const double length = (double)(steps.last - steps.first + 1);
    interval *sums = values_of(self, state);
    for (size_t i = 0; i < self->loop->action_count; i++) {
        sums[i].lo += length * values[i].lo;
        sums[i].hi += length * values[i].hi;
    }
    self->sums[state].steps += length;
    self->sums[state].least += length * values[best].hi;
    if (steps.first == 0 && steps.exact) {
        cell_actions *cell = &self->found->states[state];
        const size_t own = action_set_first(cell->choices);
        cell->first = (uint8_t)(values[own].hi <= values[best].hi ? own : best);
        cell->proved = verdict_of(self->loop, values[best]) == VERDICT_SAFE;
    }
}

/* Decides from a state's sums which actions to override, and by which. */
static void judge(synthesiser *self, size_t state)
{
    const override_choice choice = overrides_choose(
        values_of(self, state), self->loop->action_count, self->margin * self->sums[state].steps);
    cell_actions *cell = &self->found->states[state];
    cell->good = choice.good & ~choice.poor & action_set_all(self->loop);
    const action_set poor = cell->good != 0 ? choice.poor : 0;
    if ((poor & cell->choices) != 0) {
        choices_examine(&self->choices, state);
    }
    cell->bad = poor & cell->choices;
}

/* What one region for all of a subtree would have to do. */
typedef struct {
    action_set bad;  /* It must override these... */
    action_set kept; /* ...and none of these... */
    action_set good; /* ...by one of these. */
} demand;

static bool can_meet(demand wish)
{
    return (wish.bad & wish.kept) == 0 && (wish.good & ~wish.bad) != 0;
}

/* Widens self->box by the cells of a subtree that need an override. Returns one of their states. */
static uint32_t gather_cells(synthesiser *self, uint32_t at, uint32_t earlier)
{
    const partition_node node = partition_node_at(self->best, at);
    if (node.state == 0 && node.low != 0) {
        return gather_cells(self, node.low + 1, gather_cells(self, node.low, earlier));
    }
    if (self->found->states[node.state].bad == 0) {
        return earlier;
    }
    partition_box(self->cell, self->best, at);
    for (size_t i = 0; i < self->loop->variable_count; i++) {
        self->box[i] = earlier == 0 ? self->cell[i] : interval_hull(self->box[i], self->cell[i]);
    }
    return node.state;
}

static void add_region(synthesiser *self, uint32_t at, demand wish)
{
    if (wish.bad == 0) {
        return;
    }
    const model *loop = self->loop;
    const uint32_t state = gather_cells(self, at, 0);
    const double step = (double)partition_node_at(self->best, at).step;
    for (size_t i = 0; i < loop->variable_count; i++) {
        self->box[i] = self->constant[i] ? interval_whole() : self->box[i];
    }
    self->box[loop->variable_count] = loop->timed ? interval_point(step) : self->steps;
    const shield_rule rule = {action_set_all(loop) & ~wish.bad,
                              action_set_first(wish.good & ~wish.bad)};
    self->exhausted |= !regions_add(&self->found->regions, loop, self->box, rule, state);
}

static demand leaf_demand(synthesiser *self, uint32_t state)
{
    const action_set all = action_set_all(self->loop);
    const cell_actions *cell = &self->found->states[state];
    return (demand){cell->bad, cell->choices & ~cell->bad, cell->bad != 0 ? cell->good : all};
}

/* Returns what is left for a region of a larger subtree to do. If one region cannot serve both
 * children, each gets its own, and nothing may cover them again. */
static demand cover(synthesiser *self, uint32_t at)
{
    const action_set all = action_set_all(self->loop);
    const partition_node node = partition_node_at(self->best, at);
    if (node.ended) {
        return (demand){0, 0, all};
    }
    if (node.state != 0 || node.low == 0) {
        return leaf_demand(self, node.state);
    }
    const demand low = cover(self, node.low);
    const demand high = cover(self, node.low + 1);
    const demand both = {low.bad | high.bad, low.kept | high.kept, low.good & high.good};
    if (can_meet(both)) {
        return both;
    }
    add_region(self, node.low, low);
    add_region(self, node.low + 1, high);
    return (demand){0, all, all};
}

/* Makes the regions for the steps that have been summed, and starts new sums. */
static bool add_regions(void *context, step_window steps)
{
    synthesiser *self = context;
    for (size_t state = 0; state < partition_state_count(self->best); state++) {
        if (partition_cell_of(self->best, state) != 0) {
            judge(self, state);
        }
        self->sums[state] = (value_sum){0};
        memset(values_of(self, state), 0, self->loop->action_count * sizeof(interval));
    }
    self->steps = (interval){(double)steps.first, (double)steps.last};
    for (size_t i = 0; i < partition_tree_count(self->best); i++) {
        const uint32_t root = partition_root(self->best, i);
        add_region(self, root, cover(self, root));
    }
    regions_join(&self->found->regions, self->loop);
    return !self->exhausted;
}

/* Compares, on the sums over all steps, the best action of each step with the best for all. */
static bool step_matters(synthesiser *self)
{
    const size_t count = self->loop->action_count;
    double gain = 0.0;
    double loss = 0.0;
    for (size_t state = 0; state < partition_state_count(self->best); state++) {
        const interval *values = values_of(self, state);
        const double least = self->sums[state].least;
        double worst = least;
        for (size_t i = 0; i < count; i++) {
            if (values[i].hi > worst && (self->found->states[state].choices & action_bit(i)) != 0) {
                worst = values[i].hi;
            }
        }
        if (worst > least) {
            const double weight =
                partition_volume(self->best, partition_cell_of(self->best, state));
            gain += weight * (worst - least);
            loss += weight * (values[best_action(values, count)].hi - least);
        }
    }
    return overrides_read_step(gain, loss);
}

static void find_constants(synthesiser *self)
{
    const model *loop = self->loop;
    for (size_t i = 0; i < loop->variable_count; i++) {
        self->constant[i] = true;
    }
    for (size_t state = 0; state < partition_state_count(self->best); state++) {
        const uint32_t at = partition_cell_of(self->best, state);
        if (at == 0) {
            continue;
        }
        partition_box(self->box, self->best, at);
        for (size_t i = 0; i < loop->variable_count; i++) {
            const interval start = loop->variables[i].low;
            const interval both = interval_hull(start, self->box[i]);
            self->constant[i] &= both.hi - both.lo <= 0x1p-48 * interval_magnitude(start);
        }
    }
}

static bool make_regions(synthesiser *self)
{
    values_visitor visit = {add_values, NULL, self};
    if (!partition_visit_actions(self->best, &visit, self->work, self->stop)) {
        return false;
    }
    const bool stepwise = !self->loop->timed && step_matters(self) && !stop_is_due(self->stop);
    if (!add_regions(self, (step_window){.last = self->loop->horizon})) {
        return false;
    }
    if (!stepwise) {
        return true;
    }
    regions_free(&self->found->regions);
    visit.window = add_regions;
    return partition_visit_actions(self->best, &visit, self->work, self->stop);
}

/* A side that runs fill, without its ends, where a region that only touches it would be found. */
static interval inside_of(const model *loop, size_t variable, interval side)
{
    const bool has_width =
        loop->variables[variable].kind == VARIABLE_REAL && cells_can_halve(loop, variable, side);
    return has_width ? (interval){nextafter(side.lo, INFINITY), nextafter(side.hi, -INFINITY)}
                     : side;
}

static void mark_start(synthesiser *self, size_t state, const box_index *index)
{
    const model *loop = self->loop;
    partition_box(self->box, self->best, partition_cell_of(self->best, state));
    for (size_t i = 0; i < loop->state_count; i++) {
        self->box[i] = inside_of(loop, i, self->box[i]);
    }
    self->box[loop->variable_count] = loop->timed ? interval_point(0.0) : interval_whole();
    cell_actions *cell = &self->found->states[state];
    uint64_t tests = 0;
    for (size_t i = box_index_next(index, self->box, 0, &tests); i < index->count;
         i = box_index_next(index, self->box, i + 1, &tests)) {
        cell->overridden |= cell->choices & ~self->found->regions.items[i].rule.allowed;
    }
}

/* Goes by the finished regions. Where a variable starts at one value, all the starts may lie on the
 * border of a region that was made for other cells. */
static bool mark_overridden(synthesiser *self)
{
    const region_list *regions = &self->found->regions;
    const size_t sides = self->loop->variable_count + 1;
    arena memory = {0};
    interval *boxes = arena_array(&memory, regions->count + 1, sides * sizeof *boxes);
    for (size_t i = 0; boxes != NULL && i < regions->count; i++) {
        memcpy(boxes + i * sides, regions->items[i].box, sides * sizeof *boxes);
    }
    box_index index;
    const bool done =
        boxes != NULL && box_index_build(&index, &memory, boxes, sides, regions->count);
    for (size_t state = 0; done && state < partition_state_count(self->best); state++) {
        const uint32_t at = partition_cell_of(self->best, state);
        const partition_node node =
            at != 0 ? partition_node_at(self->best, at) : (partition_node){0};
        if (node.start && !node.ended) {
            mark_start(self, state, &index);
        }
    }
    arena_free(&memory);
    return done;
}

/* A table that is too large for a file is made again, of the larger gains only. */
static bool fit_regions(synthesiser *self)
{
    const model *loop = self->loop;
    choices_find(&self->choices);
    find_constants(self);
    self->margin = override_margin(loop);
    while (make_regions(self)) {
        if (self->found->regions.count <= shield_capacity(loop)) {
            const bool marked = mark_overridden(self);
            self->found->touched = choices_overridden(&self->choices);
            return marked;
        }
        regions_free(&self->found->regions);
        self->margin =
            greater(tuning->shield_margin_growth * self->margin, tuning->shield_coarse_margin);
    }
    return false;
}

bool synthesis_run(synthesis *found, partition *best, const model *loop, uint64_t work,
                   const stop_token *stop)
{
    const size_t states = partition_state_count(best);
    *found = (synthesis){0};
    if (states == 0) {
        return true;
    }
    found->states = calloc(states, sizeof(cell_actions));
    synthesiser self = {.best = best,
                        .loop = loop,
                        .found = found,
                        .choices = {.states = found->states,
                                    .best = best,
                                    .loop = loop,
                                    .policy = stepper_new(loop, &(step_options){.stop = stop}),
                                    .stop = stop,
                                    .work = work / tuning->shield_survey_ratio},
                        .sums = calloc(states, sizeof(value_sum)),
                        .values = calloc(states * loop->action_count, sizeof(interval)),
                        .box = calloc(loop->variable_count + 1, sizeof(interval)),
                        .cell = calloc(loop->variable_count, sizeof(interval)),
                        .constant = calloc(loop->variable_count, sizeof(bool)),
                        .work = work,
                        .stop = stop};
    self.choices.box = self.cell;
    const bool done = self.cell != NULL && found->states != NULL && self.sums != NULL &&
                      self.values != NULL && self.box != NULL && self.constant != NULL &&
                      self.choices.policy != NULL && fit_regions(&self);
    stepper_free(self.choices.policy);
    free(self.sums);
    free(self.values);
    free(self.box);
    free(self.cell);
    free(self.constant);
    return done;
}

void synthesis_free(synthesis *found)
{
    free(found->states);
    regions_free(&found->regions);
    *found = (synthesis){0};
}
