/* Faults on sets: drawing one from each group. */
#include "system/fault_kind.h"
#include "system/step/stepper.h"

rate step_rate(const model *loop, uint32_t id)
{
    const model_fault *fault = &loop->faults[id / 2];
    return id % 2 == 0 ? fault->probability : fault->persist;
}

bool step_rate_is_range(const model *loop, uint32_t id)
{
    const model_fault *fault = &loop->faults[id / 2];
    return id % 2 == 0 ? fault->probability_is_range : fault->persist_is_range;
}

bool fault_when(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    static const consequence sides[2] = {{0}, {0}};
    if (runs->move_count > 0) {
        plant_show_move(self, runs, 0);
    }
    return cases_test(fork, self, runs, self->loop->faults[at->index].when, sides,
                      self->slots.eligible + at->index);
}

static bool is_eligible(const stepper *self, const state_set *runs, size_t fault)
{
    return self->loop->faults[fault].when == NULL ||
           runs->slot[self->slots.eligible + fault]->range.lo != 0.0;
}

/* The group's fault that struck in the previous step and may persist, or NO_INDEX. */
static size_t lingering(const state_set *runs, const model_group *group)
{
    const double remembered = group->remembers ? runs->slot[group->memory]->range.lo : 0.0;
    return remembered >= 1.0 ? (size_t)remembered - 1 : NO_INDEX;
}

/* A fork among no fault and those whose rates have these identities. */
static bool fork_faults(step_fork *fork, stepper *self, const state_set *runs, const uint32_t *ids,
                        size_t count)
{
    rate *rates = arena_take(&self->scratch, count * sizeof *rates);
    if (rates == NULL || !fork_open(fork, self, runs, FORK_FAULTS, count + 1)) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    for (size_t i = 0; i < count; i++) {
        rates[i] = step_rate(self->loop, ids[i]);
        fork->branches[i + 1].next->striking = ids[i] / 2;
        fork->branches[i + 1].label = 1 + ids[i] / 2;
    }
    fork->rates = rates;
    fork->rate_ids = ids;
    return true;
}

bool fault_persist(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    runs->striking = NO_INDEX;
    const size_t fault = lingering(runs, &self->loop->groups[at->index]);
    if (fault >= self->loop->fault_count || !is_eligible(self, runs, fault)) {
        return false;
    }
    uint32_t *id = arena_take(&self->scratch, sizeof *id);
    if (id == NULL) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    *id = 2 * (uint32_t)fault + 1;
    return fork_faults(fork, self, runs, id, 1);
}

bool fault_draw(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    const model_group *group = &self->loop->groups[at->index];
    if (!group->remembers) {
        runs->striking = NO_INDEX;
    } else if (runs->striking != NO_INDEX) {
        return false;
    }
    uint32_t *ids = arena_take(&self->scratch, group->count * sizeof *ids);
    if (ids == NULL) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const size_t fault = group->faults[i];
        if (fault != lingering(runs, group) && is_eligible(self, runs, fault)) {
            ids[count++] = 2 * (uint32_t)fault;
        }
    }
    return count > 0 && fork_faults(fork, self, runs, ids, count);
}

bool fault_strike(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    const model_group *group = &self->loop->groups[at->index];
    const model_fault *fault =
        runs->striking != NO_INDEX ? &self->loop->faults[runs->striking] : NULL;
    if (group->remembers) {
        const bool lingers = fault != NULL && fault->persists;
        runs->slot[group->memory] = self->wholes[lingers ? runs->striking + 1 : 0];
    }
    if (fault == NULL) {
        return false;
    }
    if (runs->move_count > 0) {
        plant_show_move(self, runs, 0);
    }
    runs->slot[self->loop->slots.struck + runs->striking] = self->wholes[1];
    return fault->kind->on_set != NULL && fault->kind->on_set(fork, self, runs, fault);
}

bool fault_group_rewrites(const model *loop, const model_group *group)
{
    bool rewrites = false;
    for (size_t i = 0; i < group->count; i++) {
        rewrites = rewrites || loop->faults[group->faults[i]].kind->on_set_move != NULL;
    }
    return rewrites;
}

bool fault_rewrite(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    if (runs->striking == NO_INDEX || at->move >= runs->move_count) {
        return false;
    }
    const model_fault *fault = &self->loop->faults[runs->striking];
    return fault->kind->on_set_move != NULL &&
           fault->kind->on_set_move(fork, self, runs, fault, at->move);
}
