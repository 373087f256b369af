/* The groups of faults, and what the faults do together. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "system/fault_kind.h"
#include "system/load/loader.h"

/* Lets rounded figures, such as 0.6666666666666667 and 0.3333333333333334, count as 1. */
static const double sum_slack = 2 * DBL_EPSILON;

static bool is_sensor(const loader *self, size_t fault)
{
    return fault_is_sensor(&self->faults[fault]);
}

/* Whether two faults have one label, or have none and are of one sort. */
static bool same_family(const loader *self, const json_value *const *labels, size_t a, size_t b)
{
    if (labels[a] == NULL || labels[b] == NULL) {
        return labels[a] == labels[b] && is_sensor(self, a) == is_sensor(self, b);
    }
    return labels[a]->type == labels[b]->type &&
           (labels[a]->type == JSON_STRING ? strcmp(labels[a]->text, labels[b]->text) == 0
                                           : labels[a]->number == labels[b]->number);
}

/* MOSAIC's faults, each of which says what becomes of one step's action. */
static bool is_alternative(const model_fault *fault)
{
    return !fault->persists && fault->kind->exclusive;
}

static bool same_group(const loader *self, const json_value *const *labels, size_t a, size_t b)
{
    return same_family(self, labels, a, b) &&
           (labels[a] != NULL || a == b ||
            (is_alternative(&self->faults[a]) && is_alternative(&self->faults[b])));
}

/* `turn` counts the earlier groups of its family that have a memory. */
static smalto_status add_memory(model_group *group, loader *self, size_t family, size_t turn)
{
    enum {
        NAME_SIZE = 48
    };
    char *name = NULL;
    KEEP(self, name, NAME_SIZE);
    /* With a precision of 0, the number 0 has no digits. */
    (void)snprintf(name, NAME_SIZE, "burst %zu%s%.0zu", family, turn > 0 ? "." : "", turn);
    group->follows_kin = turn > 0;
    group->memory = self->loop->variable_count++;
    self->variables[group->memory] =
        (model_variable){.name = name, .kind = VARIABLE_INTEGER, .domain = interval_whole()};
    return SMALTO_OK;
}

/* Shield files know these variables by name, and their names count families, not groups. */
static smalto_status add_memories(model_group *groups, loader *self,
                                  const json_value *const *labels)
{
    const size_t count = self->loop->group_count;
    bool *counted = NULL;
    BORROW(self, counted, count);
    size_t family = 0;
    for (size_t first = 0; first < count; first++) {
        if (counted[first]) {
            continue;
        }
        for (size_t g = first, turn = 0; g < count; g++) {
            const bool kin =
                same_family(self, labels, groups[first].faults[0], groups[g].faults[0]);
            counted[g] |= kin;
            if (kin && groups[g].remembers) {
                TRY(add_memory(&groups[g], self, family, turn++));
            }
        }
        family++;
    }
    return SMALTO_OK;
}

/* Gathers into `members` the group of the fault `first`. */
static smalto_status gather(model_group *group, size_t *members, bool *placed, loader *self,
                            const json_value *const *labels, size_t first)
{
    *group = (model_group){.sensor = is_sensor(self, first), .faults = members};
    for (size_t i = 0; i < self->loop->fault_count; i++) {
        if (!same_group(self, labels, first, i)) {
            continue;
        }
        if (is_sensor(self, i) != group->sensor) {
            return REFUSE(self, labels[i],
                          "this group mixes sensor faults, which strike before the controller's "
                          "choice, with faults that strike after it; give them separate groups");
        }
        members[group->count++] = i;
        placed[i] = true;
        group->remembers |= self->faults[i].persists;
    }
    return SMALTO_OK;
}

smalto_status groups_form(loader *self)
{
    model *loop = self->loop;
    const json_value **labels = NULL;
    bool *placed = NULL;
    model_group *groups = NULL;
    size_t *members = NULL;
    BORROW(self, labels, loop->fault_count);
    BORROW(self, placed, loop->fault_count);
    KEEP(self, groups, loop->fault_count);
    KEEP(self, members, loop->fault_count);
    loop->groups = groups;
    const json_value **label = labels;
    JSON_EACH (entry, json_find(self->root, "faults")) {
        *label = json_find(entry, "group");
        if (*label != NULL && (*label)->type != JSON_NUMBER) {
            TRY(loader_expect(self, *label, JSON_STRING, "\"motor\""));
        }
        label++;
    }
    /* Sensor groups come first. */
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < loop->fault_count; i++) {
            if (!placed[i] && is_sensor(self, i) == (pass == 0)) {
                TRY(gather(&groups[loop->group_count], members, placed, self, labels, i));
                members += groups[loop->group_count++].count;
            }
        }
    }
    return add_memories(groups, self, labels);
}

static smalto_status check_sum(loader *self, const model_group *group, const scalar *largest)
{
    /* Summing in the graph is exact for decimals, so ten times 0.1 is 1. */
    expr_id sum = expr_number(self->graph, 0.0);
    for (size_t i = 0; i < group->count; i++) {
        sum = expr_binary(self->graph, EXPR_ADD, sum, largest[group->faults[i]].id);
    }
    const json_value *last =
        json_find(loader_entry(self, "faults", group->faults[group->count - 1]), "probability");
    scalar total;
    TRY(value_of_node(&total, self, last, sum));
    if (total.nominal > 1.0 + sum_slack) {
        char text[NUMBER_TEXT_SIZE];
        (void)number_format(text, total.nominal);
        return REFUSE(self, last,
                      "the probabilities in this fault's group sum to %s, but at most one of a "
                      "group strikes in a step; lower them, or give independent faults each a "
                      "\"group\"",
                      text);
    }
    return SMALTO_OK;
}

smalto_status groups_check(loader *self, const scalar *largest)
{
    model *loop = self->loop;
    loop->most_moves = 1;
    for (size_t g = 0; g < loop->group_count; g++) {
        const model_group *group = &loop->groups[g];
        const size_t before = loop->most_moves;
        TRY(check_sum(self, group, largest));
        for (size_t i = 0; i < group->count; i++) {
            const size_t index = group->faults[i];
            const model_fault *fault = &loop->faults[index];
            const size_t after =
                fault->kind->most_moves != NULL ? fault->kind->most_moves(fault, before) : before;
            if (after > LOAD_MAX_MOVES) {
                return REFUSE(self, loader_entry(self, "faults", index),
                              "with this fault a step can make %zu moves, and the limit is %d",
                              after, LOAD_MAX_MOVES);
            }
            if (self->time_reader != NULL &&
                !fault_has(fault, FAULT_NEVER_SKIPS | FAULT_NEVER_ADDS)) {
                return REFUSE(self, self->time_reader,
                              "this uses \"t\", but faults[%zu] changes the number of moves in a "
                              "step; use \"step\", or a state variable whose derivative is 1",
                              index);
            }
            loop->most_moves = after > loop->most_moves ? after : loop->most_moves;
        }
    }
    return SMALTO_OK;
}
