#include "analysis/shield/choices.h"

#include "system/choices.h"

/* A part is no smaller than this fraction of its cell... */
static const double LEAST_FRACTION = 0x1p-10;
/* ...nor than this share of the initial box, or outside it of a mode's core. */
static const double SMALLEST_PART = 0x1p-18;

static bool is_open(action_set choices)
{
    return (choices & (choices - 1)) != 0;
}

/* Those of `choices` that remain in the partition's `box`, which is part of the node. */
static action_set narrow(survey *self, node_id at, action_set choices)
{
    partition *best = self->best;
    if (stop_is_due(self->stop)) {
        return choices;
    }
    const size_t step = best->space.modes[best->space.cells[at].mode].step;
    const action_set left = choices & step_choices(self->policy, best->box, step);
    best->work += stepper_take_work(self->policy);
    return left != 0 ? left : choices;
}

static action_set narrow_part(survey *self, node_id at, action_set choices)
{
    const uint64_t before = self->best->work;
    const action_set left = narrow(self, at, choices);
    const uint64_t spent = self->best->work - before;
    self->work -= spent < self->work ? spent : self->work;
    return left;
}

/* The side of the partition's `box` that is widest for the node's mode. */
static interval *widest_side(const partition *best, node_id at)
{
    const tree *space = &best->space;
    const interval *core = tree_core(space, space->cells[at].mode);
    interval *widest = NULL;
    double most = 0.0;
    for (size_t i = 0; i < space->axes; i++) {
        interval *side = &best->box[space->variables[i]];
        const double width = (side->hi - side->lo) / (core[i].hi - core[i].lo);
        if (width > most) {
            most = width;
            widest = side;
        }
    }
    return widest;
}

/* Adds to `found` the choices in the halves of the partition's `box`, where `choices` hold. */
static action_set halve(survey *self, node_id at, action_set choices, action_set found,
                        double smallest)
{
    interval *side = widest_side(self->best, at);
    if (!is_open(choices) || smallest > 0.5 || side == NULL || self->work == 0) {
        return found | choices;
    }
    const interval whole = *side;
    const double middle = interval_middle(whole);
    for (int half = 0; half < 2 && (choices & ~found) != 0; half++) {
        *side = half == 0 ? (interval){whole.lo, middle} : (interval){middle, whole.hi};
        found = halve(self, at, narrow_part(self, at, choices), found, 2.0 * smallest);
    }
    *side = whole;
    return found;
}

static void survey_below(survey *self, node_id at, action_set choices)
{
    const tree *space = &self->best->space;
    if (is_open(choices) && !space->nodes[at].over && isfinite(cell_weight(space, at))) {
        tree_full_box(self->best->box, space, at);
        choices = narrow(self, at, choices);
    }
    const uint32_t state = leaf_state(self->best, at);
    if (state != 0) {
        self->states[state].choices = choices;
    } else if (space->nodes[at].child != 0) {
        survey_below(self, space->nodes[at].child, choices);
        survey_below(self, space->nodes[at].child + 1, choices);
    }
}

void choices_find(survey *self)
{
    const partition *best = self->best;
    const action_set all = action_set_all(best->loop);
    const bool draws = best->loop->controller.select == SELECT_SOFTMAX;
    for (size_t state = 0; state < best->rules.state_count; state++) {
        self->states[state].choices = all;
        self->states[state].examined = draws;
    }
    for (size_t i = 0; i < best->space.mode_count && !draws; i++) {
        survey_below(self, best->space.modes[i].root, all);
    }
}

void choices_examine(survey *self, size_t state)
{
    cell_advice *cell = &self->states[state];
    if (cell->examined || !is_open(cell->choices)) {
        return;
    }
    const node_id at = self->best->node_of[state];
    const tree *space = &self->best->space;
    tree_full_box(self->best->box, space, at);
    const double weight =
        space->cells[at].start ? cells_share(space->loop, self->best->box) : cell_weight(space, at);
    cell->choices =
        halve(self, at, cell->choices, 0, greater(SMALLEST_PART / weight, LEAST_FRACTION));
    cell->examined = true;
}

/* At least the fraction of the partition's `box` where the policy chooses one of `actions`. */
static double fraction_choosing(survey *self, node_id at, action_set choices, action_set actions,
                                double smallest)
{
    interval *side = widest_side(self->best, at);
    if ((choices & actions) == 0 || (choices & ~actions) == 0 || smallest > 0.5 || side == NULL ||
        self->work == 0) {
        return (choices & actions) != 0;
    }
    const interval whole = *side;
    const double middle = interval_middle(whole);
    double fraction = 0.0;
    for (int half = 0; half < 2; half++) {
        *side = half == 0 ? (interval){whole.lo, middle} : (interval){middle, whole.hi};
        fraction += 0.5 * fraction_choosing(self, at, narrow_part(self, at, choices), actions,
                                            2.0 * smallest);
    }
    *side = whole;
    return fraction;
}

double choices_overridden(survey *self)
{
    partition *best = self->best;
    double total = 0.0;
    self->work = best->loop->controller.select == SELECT_SOFTMAX ? 0 : self->work;
    for (size_t state = GAME_ENDS; state < best->rules.state_count; state++) {
        const cell_advice *cell = &self->states[state];
        const node_id at = best->node_of[state];
        if (cell->overridden != 0 && best->space.cells[at].start) {
            tree_full_box(best->box, &best->space, at);
            const double share = cells_share(best->loop, best->box);
            total += share * fraction_choosing(self, at, cell->choices, cell->overridden,
                                               greater(SMALLEST_PART / share, LEAST_FRACTION));
        }
    }
    return lesser(total, 1.0);
}
