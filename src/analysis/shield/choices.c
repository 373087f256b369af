#include "analysis/shield/choices.h"

#include "base/count.h"
#include "base/tuning.h"

static bool is_open(action_set choices)
{
    return (choices & (choices - 1)) != 0;
}

/* Those of `choices` that remain in `box`, which is part of the node. Unless it is the whole, that
 * uses up some of `work`. */
static action_set narrow(survey *self, uint32_t at, action_set choices, bool whole)
{
    if (stop_is_due(self->stop)) {
        return choices;
    }
    const size_t step = partition_node_at(self->best, at).step;
    const action_set left = choices & step_choices(self->policy, self->box, step);
    const uint64_t spent = stepper_take_work(self->policy);
    partition_charge(self->best, spent);
    self->work -= whole ? 0 : smaller(spent, self->work);
    return left != 0 ? left : choices;
}

/* The smallest part to look at, as a fraction of a cell with this volume. */
static double smallest_part(double volume)
{
    return greater(tuning->shield_least_volume / volume, tuning->shield_least_fraction);
}

/* Adds to `found` the choices in the halves of `box`, where `choices` hold. */
static action_set halve(survey *self, uint32_t at, action_set choices, action_set found,
                        double smallest)
{
    interval *side = partition_widest_side(self->box, self->best, at);
    if (!is_open(choices) || smallest > 0.5 || side == NULL || self->work == 0) {
        return found | choices;
    }
    const interval whole = *side;
    const double middle = interval_middle(whole);
    for (int half = 0; half < 2 && (choices & ~found) != 0; half++) {
        *side = half == 0 ? (interval){whole.lo, middle} : (interval){middle, whole.hi};
        found = halve(self, at, narrow(self, at, choices, false), found, 2.0 * smallest);
    }
    *side = whole;
    return found;
}

static void survey_below(survey *self, uint32_t at, action_set choices)
{
    const partition_node node = partition_node_at(self->best, at);
    if (is_open(choices) && !node.ended && isfinite(partition_volume(self->best, at))) {
        partition_box(self->box, self->best, at);
        choices = narrow(self, at, choices, true);
    }
    if (node.state != 0) {
        self->states[node.state].choices = choices;
    } else if (node.low != 0) {
        survey_below(self, node.low, choices);
        survey_below(self, node.low + 1, choices);
    }
}

void choices_find(survey *self)
{
    const action_set all = action_set_all(self->loop);
    const bool draws = self->loop->controller.select == SELECT_SOFTMAX;
    for (size_t state = 0; state < partition_state_count(self->best); state++) {
        self->states[state].choices = all;
        self->states[state].examined = draws;
    }
    for (size_t i = 0; i < partition_tree_count(self->best) && !draws; i++) {
        survey_below(self, partition_root(self->best, i), all);
    }
}

void choices_examine(survey *self, size_t state)
{
    cell_actions *cell = &self->states[state];
    if (cell->examined || !is_open(cell->choices)) {
        return;
    }
    const uint32_t at = partition_cell_of(self->best, state);
    partition_box(self->box, self->best, at);
    const double volume = partition_node_at(self->best, at).start
                              ? cells_share(self->loop, self->box)
                              : partition_volume(self->best, at);
    cell->choices = halve(self, at, cell->choices, 0, smallest_part(volume));
    cell->examined = true;
}

/* At least the fraction of `box` where the policy chooses one of `actions`. */
static double fraction_choosing(survey *self, uint32_t at, action_set choices, action_set actions,
                                double smallest)
{
    interval *side = partition_widest_side(self->box, self->best, at);
    if ((choices & actions) == 0 || (choices & ~actions) == 0 || smallest > 0.5 || side == NULL ||
        self->work == 0) {
        return (choices & actions) != 0;
    }
    const interval whole = *side;
    const double middle = interval_middle(whole);
    double fraction = 0.0;
    for (int half = 0; half < 2; half++) {
        *side = half == 0 ? (interval){whole.lo, middle} : (interval){middle, whole.hi};
        fraction += 0.5 * fraction_choosing(self, at, narrow(self, at, choices, false), actions,
                                            2.0 * smallest);
    }
    *side = whole;
    return fraction;
}

double choices_overridden(survey *self)
{
    double total = 0.0;
    self->work = self->loop->controller.select == SELECT_SOFTMAX ? 0 : self->work;
    for (size_t state = 0; state < partition_state_count(self->best); state++) {
        const cell_actions *cell = &self->states[state];
        if (cell->overridden != 0) {
            const uint32_t at = partition_cell_of(self->best, state);
            partition_box(self->box, self->best, at);
            const double share = cells_share(self->loop, self->box);
            total += share * fraction_choosing(self, at, cell->choices, cell->overridden,
                                               smallest_part(share));
        }
    }
    return lesser(total, 1.0);
}
