#include "markov/files/collect.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* A count of states that exceeds the rows by more than this is taken for a mistake. */
static const size_t MOST_DEADLOCKS = 10000000;

smalto_status collect_refuse_growth(const collector *self)
{
    if (self->model->transition_count >= MDP_MOST || self->model->row_count >= MDP_MOST) {
        return FAIL_LINE(self->lines, "the model passes the limit of %u transitions", MDP_MOST);
    }
    return FAIL_MEMORY(self->lines->error);
}

/* Writes down the keys that the order of the blocks has implied so far. */
static bool start_keys(collector *self)
{
    const mdp *model = self->model;
    if (!ARRAY_RESERVE(self->keys, self->key_capacity, self->block_count + 1)) {
        return false;
    }
    block_key key = {0};
    for (; key.row < self->block_count; key.row++, key.choice++) {
        if (key.state < model->state_count && key.row == model->first_row[key.state + 1]) {
            key.state++;
            key.choice = 0;
        }
        self->keys[key.row] = key;
    }
    return true;
}

static bool add_block(collector *self, uint32_t state, uint32_t choice)
{
    const size_t block = self->block_count;
    const bool next_state = block > 0 && state == self->state + 1 && choice == 0;
    const bool in_order =
        next_state || (state == self->state && choice == self->choice + (block > 0));
    if ((block > 0 && !mdp_end_row(self->model)) ||
        (self->keys == NULL && !in_order && !start_keys(self)) ||
        (self->keys == NULL && next_state && !mdp_end_state(self->model)) ||
        (self->keys != NULL && !ARRAY_RESERVE(self->keys, self->key_capacity, block + 1)) ||
        (self->model->action != NULL &&
         !ARRAY_RESERVE(self->model->action, self->action_capacity, block + 1)) ||
        !ARRAY_RESERVE(self->grids, self->grid_capacity, block + 1) ||
        !ARRAY_RESERVE(self->first_lines, self->line_capacity, block + 1)) {
        return false;
    }
    if (self->keys != NULL) {
        self->keys[block] = (block_key){state, choice, (uint32_t)block};
    }
    if (self->model->action != NULL) {
        self->model->action[block] = NAME_NONE;
    }
    self->grids[block] = 1;
    self->first_lines[block] = (uint32_t)self->lines->number;
    self->state = state;
    self->choice = choice;
    self->block_count++;
    return true;
}

smalto_status collect_block(collector *self, uint32_t state, uint32_t choice)
{
    return add_block(self, state, choice) ? SMALTO_OK : collect_refuse_growth(self);
}

static smalto_status join_action(uint32_t *action, uint32_t other, const collector *self,
                                 size_t line)
{
    if (*action != NAME_NONE && other != NAME_NONE && other != *action) {
        lines_complain(self->lines, line,
                       "the action is '%.60s' here but '%.60s' on another line of the same choice; "
                       "give each action its own choice number",
                       self->model->actions.names[other], self->model->actions.names[*action]);
        return SMALTO_ERR_INPUT;
    }
    *action = other != NAME_NONE ? other : *action;
    return SMALTO_OK;
}

smalto_status collect_action(collector *self, const char *name, size_t length)
{
    mdp *model = self->model;
    if (model->action == NULL) {
        if (!ARRAY_RESERVE(model->action, self->action_capacity, self->block_count + 1)) {
            return FAIL_MEMORY(self->lines->error);
        }
        memset(model->action, 0xff, self->block_count * sizeof *model->action);
    }
    const uint32_t action = name_table_add(&model->actions, name, length);
    if (action == NAME_NONE) {
        return FAIL_MEMORY(self->lines->error);
    }
    return join_action(&model->action[self->block_count - 1], action, self, self->lines->number);
}

static smalto_status settle(const collector *self, mdp *model, size_t row, block_key key,
                            uint64_t grid)
{
    smalto_error cause;
    if (mdp_settle_row(model, row, grid != 0, &cause) != SMALTO_OK) {
        lines_complain(self->lines, self->first_lines[key.row], "in choice %u of state %u, %s",
                       key.choice, key.state, cause.message);
        return SMALTO_ERR_INPUT;
    }
    return SMALTO_OK;
}

static smalto_status settle_in_place(const collector *self)
{
    mdp *model = self->model;
    for (uint32_t state = 0; state < model->state_count; state++) {
        for (uint32_t row = model->first_row[state]; row < model->first_row[state + 1]; row++) {
            const block_key key = {state, row - model->first_row[state], row};
            TRY(settle(self, model, row, key, self->grids[row]));
        }
    }
    return SMALTO_OK;
}

static int by_key(const void *left, const void *right)
{
    const block_key *a = left;
    const block_key *b = right;
    if (a->state != b->state) {
        return a->state < b->state ? -1 : 1;
    }
    if (a->choice != b->choice) {
        return a->choice < b->choice ? -1 : 1;
    }
    return a->row < b->row ? -1 : 1;
}

/* Copies the blocks from `*next` on that share its key into one row of `sorted`. */
static smalto_status copy_row(mdp *sorted, const collector *self, size_t *next)
{
    const block_key key = self->keys[*next];
    uint64_t grid = 1;
    uint32_t action = NAME_NONE;
    for (; *next < self->block_count && self->keys[*next].state == key.state &&
           self->keys[*next].choice == key.choice;
         ++*next) {
        const uint32_t block = self->keys[*next].row;
        const mdp_row part = mdp_row_at(self->model, block);
        for (uint32_t i = 0; i < part.count; i++) {
            if (!mdp_add_transition(sorted, part.target[i], part.lo[i], part.hi[i])) {
                return collect_refuse_growth(self);
            }
        }
        grid = grid_join(grid, self->grids[block]);
        if (self->model->action != NULL) {
            TRY(join_action(&action, self->model->action[block], self, self->first_lines[block]));
        }
    }
    if (sorted->action != NULL) {
        sorted->action[sorted->row_count] = action;
    }
    if (!mdp_end_row(sorted)) {
        return collect_refuse_growth(self);
    }
    return settle(self, sorted, sorted->row_count - 1, key, grid);
}

static smalto_status add_deadlock(mdp *sorted, collector *self, uint32_t state)
{
    const uint32_t label = mdp_add_label(self->model, "deadlock", strlen("deadlock"));
    if (sorted->action != NULL) {
        sorted->action[sorted->row_count] = NAME_NONE;
    }
    if (label == NAME_NONE || !mdp_mark(self->model, label, state) ||
        !mdp_add_transition(sorted, state, 1.0, 1.0) || !mdp_end_row(sorted)) {
        return collect_refuse_growth(self);
    }
    self->deadlocks++;
    return mdp_settle_row(sorted, sorted->row_count - 1, true, self->lines->error);
}

static smalto_status copy_sorted(mdp *sorted, collector *self)
{
    size_t next = 0;
    for (uint32_t state = 0; state < self->state_count; state++) {
        uint32_t choice = 0;
        for (; next < self->block_count && self->keys[next].state == state; choice++) {
            if (self->keys[next].choice != choice) {
                lines_complain(self->lines, self->first_lines[self->keys[next].row],
                               "state %u has a choice %u but no choice %u; number each state's "
                               "choices from 0, without gaps",
                               state, self->keys[next].choice, choice);
                return SMALTO_ERR_INPUT;
            }
            TRY(copy_row(sorted, self, &next));
        }
        if (choice == 0) {
            TRY(add_deadlock(sorted, self, state));
        }
        if (!mdp_end_state(sorted)) {
            return collect_refuse_growth(self);
        }
    }
    return SMALTO_OK;
}

static smalto_status rebuild(collector *self)
{
    mdp *model = self->model;
    mdp sorted = {0};
    if (model->action != NULL) {
        sorted.action = malloc((self->block_count + self->state_count) * sizeof *sorted.action);
        if (sorted.action == NULL) {
            return FAIL_MEMORY(self->lines->error);
        }
    }
    qsort(self->keys, self->block_count, sizeof *self->keys, by_key);
    const smalto_status status = copy_sorted(&sorted, self);
    mdp_move_names(&sorted, model);
    mdp_free(model);
    *model = sorted;
    return status;
}

smalto_status collect_check_count(const collector *self, size_t line, const char *what,
                                  size_t declared, size_t found)
{
    if (declared != found) {
        lines_complain(self->lines, line,
                       "%zu %s are declared, but the file has %zu; correct the count%s", declared,
                       what, found, found < declared ? ", or see if the file was cut short" : "");
        return SMALTO_ERR_INPUT;
    }
    return SMALTO_OK;
}

smalto_status collect_finish(collector *self, size_t count_line)
{
    if (self->state_count > self->block_count + MOST_DEADLOCKS) {
        lines_complain(self->lines, count_line,
                       "%zu states are declared, but at most %zu have transitions; correct the "
                       "count",
                       self->state_count, self->block_count);
        return SMALTO_ERR_INPUT;
    }
    const bool complete =
        self->keys == NULL && self->block_count > 0 && self->state + 1 == self->state_count;
    if ((self->block_count > 0 && !mdp_end_row(self->model)) ||
        (complete ? !mdp_end_state(self->model) : self->keys == NULL && !start_keys(self))) {
        return collect_refuse_growth(self);
    }
    return complete ? settle_in_place(self) : rebuild(self);
}

void collect_free(collector *self)
{
    free(self->grids);
    free(self->first_lines);
    free(self->keys);
    *self = (collector){0};
}
