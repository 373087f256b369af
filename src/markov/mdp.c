#include "markov/mdp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "markov/mass.h"

static bool resize(void *address, size_t count, size_t item_size)
{
    void *items;
    memcpy(&items, address, sizeof items);
    items = realloc(items, count * item_size);
    if (items != NULL) {
        memcpy(address, &items, sizeof items);
    }
    return items != NULL;
}

static size_t larger_capacity(size_t capacity)
{
    const size_t doubled = capacity > 0 ? 2 * capacity : 64;
    return doubled < MDP_MOST ? doubled : MDP_MOST;
}

static bool grow_transitions(mdp *self)
{
    const size_t capacity = larger_capacity(self->transition_capacity);
    const bool shared = self->hi == self->lo;
    if (capacity == self->transition_capacity ||
        !resize(&self->target, capacity, sizeof *self->target) ||
        !resize(&self->lo, capacity, sizeof *self->lo)) {
        return false;
    }
    if (shared) {
        self->hi = self->lo;
    } else if (!resize(&self->hi, capacity, sizeof *self->hi)) {
        return false;
    }
    self->transition_capacity = capacity;
    return true;
}

bool mdp_make_room(mdp *self, bool for_interval)
{
    if (self->transition_count == self->transition_capacity && !grow_transitions(self)) {
        return false;
    }
    if (for_interval && self->hi == self->lo) {
        double *hi = malloc(self->transition_capacity * sizeof *hi);
        if (hi == NULL) {
            return false;
        }
        self->hi = memcpy(hi, self->lo, self->transition_count * sizeof *hi);
    }
    return true;
}

bool mdp_end_row(mdp *self)
{
    if (self->row_count == self->row_capacity) {
        const size_t capacity = larger_capacity(self->row_capacity);
        if (capacity == self->row_capacity ||
            !resize(&self->first_transition, capacity + 1, sizeof *self->first_transition) ||
            !resize(&self->row_flags, capacity, sizeof *self->row_flags)) {
            return false;
        }
        self->row_capacity = capacity;
        self->first_transition[0] = 0;
    }
    self->row_flags[self->row_count++] = 0;
    self->first_transition[self->row_count] = (uint32_t)self->transition_count;
    return true;
}

bool mdp_end_state(mdp *self)
{
    if (!ARRAY_RESERVE(self->first_row, self->state_capacity, self->state_count + 2)) {
        return false;
    }
    self->first_row[0] = 0;
    self->has_choices |= self->row_count > self->first_row[self->state_count] + 1;
    self->first_row[++self->state_count] = (uint32_t)self->row_count;
    return true;
}

/* Makes the row the one distribution that is proportional to `bounds`. */
static void pin_row(mdp *self, size_t row, const double *bounds, mass total)
{
    const double sum = total.sum + total.error;
    for (size_t i = self->first_transition[row]; i < self->first_transition[row + 1]; i++) {
        const double share = bounds[i] / sum;
        self->lo[i] = share;
        self->hi[i] = share;
    }
    self->row_flags[row] = ROW_POINT;
}

static smalto_status refuse_sum(const char *what, mass total, const char *fault,
                                smalto_error *error)
{
    char text[NUMBER_TEXT_SIZE];
    number_format(text, round(total.sum * 1e12) / 1e12);
    return FAIL_INPUT(error, "%s sum to %s, %s", what, text, fault);
}

smalto_status mdp_settle_row(mdp *self, size_t row, bool on_grid, smalto_error *error)
{
    const mdp_row bounds = mdp_row_at(self, row);
    mass least = {0};
    mass most = {0};
    bool point = true;
    for (uint32_t i = 0; i < bounds.count; i++) {
        mass_add(&least, bounds.lo[i]);
        mass_add(&most, bounds.hi[i]);
        point &= bounds.lo[i] == bounds.hi[i];
    }
    if (point && fabs(mass_excess(least)) > MDP_SUM_TOLERANCE) {
        return refuse_sum("the probabilities", least, "but must sum to 1 (within 1e-9)", error);
    }
    if (mass_excess(least) > MDP_SUM_TOLERANCE) {
        return refuse_sum("the lower bounds", least, "but must sum to at most 1", error);
    }
    if (mass_excess(most) < -MDP_SUM_TOLERANCE) {
        return refuse_sum("the upper bounds", most, "but must sum to at least 1", error);
    }
    if (point || mass_above_one(least) || (on_grid && !mass_below_one(least))) {
        pin_row(self, row, self->lo, least);
    } else if (mass_below_one(most) || (on_grid && !mass_above_one(most))) {
        pin_row(self, row, self->hi, most);
    } else {
        self->row_flags[row] =
            (uint8_t)((mass_below_one(least) ? ROW_ROOMY : 0) | (on_grid ? ROW_GRID : 0));
        self->has_intervals = true;
    }
    self->longest_row = bounds.count > self->longest_row ? bounds.count : self->longest_row;
    self->largest_mass = greater(self->largest_mass, most.sum);
    return SMALTO_OK;
}

static bool on_binary_grid(mdp_row row)
{
    const double grid = 0x1p49;
    for (uint32_t i = 0; i < row.count; i++) {
        const double lo = row.lo[i] * grid;
        const double hi = row.hi[i] * grid;
        if (lo != (double)(int64_t)lo || hi != (double)(int64_t)hi) {
            return false;
        }
    }
    return true;
}

smalto_status mdp_settle(mdp *self, smalto_error *error)
{
    for (size_t row = 0; row < self->row_count; row++) {
        if (mdp_settle_row(self, row, on_binary_grid(mdp_row_at(self, row)), error) != SMALTO_OK) {
            error_prefix(error, "row %zu of the Markov model: ", row);
            return SMALTO_ERR_INPUT;
        }
    }
    return SMALTO_OK;
}

uint32_t mdp_add_label(mdp *self, const char *name, size_t length)
{
    const size_t count = self->labels.count;
    if (!ARRAY_RESERVE(self->labelled, self->labelled_capacity, count + 1)) {
        return NAME_NONE;
    }
    self->labelled[count] = (state_list){0};
    return name_table_add(&self->labels, name, length);
}

bool mdp_mark(mdp *self, uint32_t label, uint32_t state)
{
    state_list *list = &self->labelled[label];
    if (list->count > 0 && list->states[list->count - 1] == state) {
        return true;
    }
    if (!ARRAY_RESERVE(list->states, list->capacity, list->count + 1)) {
        return false;
    }
    list->states[list->count++] = state;
    return true;
}

const state_list *mdp_labelled(const mdp *self, const char *name)
{
    const uint32_t label = name_table_find(&self->labels, name, strlen(name));
    return label != NAME_NONE ? &self->labelled[label] : NULL;
}

void mdp_move_names(mdp *to, mdp *from)
{
    to->labels = from->labels;
    to->labelled = from->labelled;
    to->labelled_capacity = from->labelled_capacity;
    to->actions = from->actions;
    from->labels = from->actions = (name_table){0};
    from->labelled = NULL;
    from->labelled_capacity = 0;
}

bool mdp_has_exact_graph(const mdp *self)
{
    for (size_t row = 0; row < self->row_count; row++) {
        if (!(self->row_flags[row] & (ROW_POINT | ROW_GRID))) {
            return false;
        }
    }
    return true;
}

const char *mdp_kind_name(const mdp *self)
{
    if (self->has_intervals) {
        return self->has_choices ? "interval MDP" : "interval DTMC";
    }
    return self->has_choices ? "MDP" : "DTMC";
}

void mdp_free(mdp *self)
{
    for (size_t i = 0; i < self->labels.count; i++) {
        free(self->labelled[i].states);
    }
    if (self->hi != self->lo) {
        free(self->hi);
    }
    free(self->lo);
    free(self->target);
    free(self->row_flags);
    free(self->first_transition);
    free(self->first_row);
    free(self->labelled);
    free(self->action);
    name_table_free(&self->labels);
    name_table_free(&self->actions);
    *self = (mdp){0};
}
