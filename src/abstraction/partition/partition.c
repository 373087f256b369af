#include "abstraction/partition/partition.h"

#include <stdlib.h>

#include "abstraction/partition/link.h"
#include "abstraction/partition/pace.h"
#include "abstraction/partition/save.h"
#include "abstraction/partition/split.h"
#include "abstraction/partition/starts.h"
#include "abstraction/partition/values.h"
#include "base/count.h"

enum {
    SKETCH_BYTES = 64 << 20, /* A small game keeps more sketches, up to this much. */
    START_BYTES = 1024,      /* About what one mode of the initial box needs. */
    MOST_STALLS = 3
};

static void free_planners(partition *self)
{
    for (int i = 0; self->workers != NULL && i < self->options->threads; i++) {
        planner_free(self->workers[i].planner);
        self->workers[i].planner = NULL;
    }
}

static bool make_planners(partition *self)
{
    for (int i = 0; i < self->options->threads; i++) {
        planner **slot = &self->workers[i].planner;
        if (*slot == NULL) {
            *slot = planner_new(&self->space, &self->stepping, self->options->rates_vary);
        }
        if (*slot == NULL) {
            return false;
        }
    }
    return true;
}

static void destroy(void *handle)
{
    partition *self = handle;
    if (self == NULL) {
        return;
    }
    partition_drop_link(self);
    free_planners(self);
    game_solver_free(&self->solver);
    game_free(&self->rules);
    tree_free(&self->space);
    free(self->workers);
    free(self->node_of);
    free(self->box);
    free(self);
}

static bool hire_workers(partition *self)
{
    const size_t count = (size_t)self->options->threads;
    self->workers = aligned_alloc(_Alignof(partition_worker), count * sizeof(partition_worker));
    for (size_t i = 0; self->workers != NULL && i < count; i++) {
        self->workers[i] = (partition_worker){.drafter = {.space = &self->space}};
    }
    return self->workers != NULL;
}

smalto_status partition_create(partition **created, const model *loop,
                               const analysis_options *options, bool free_action,
                               smalto_error *error)
{
    *created = NULL;
    partition *self = calloc(1, sizeof(partition));
    if (self == NULL) {
        return FAIL_MEMORY(error);
    }
    self->loop = loop;
    self->options = options;
    self->stepping =
        (step_options){.free_action = free_action, .stop = options->stop, .room = &self->room};
    self->room = QUOTA_UNLIMITED;
    self->box = calloc(loop->variable_count + 1, sizeof(interval));
    if (self->box == NULL || !tree_create(&self->space, loop) || !hire_workers(self)) {
        destroy(self);
        return FAIL_MEMORY(error);
    }
    partition_count(self);
    *created = self;
    return SMALTO_OK;
}

static smalto_status create(void **handle, const model *loop, const analysis_options *options,
                            smalto_error *error)
{
    partition *self = NULL;
    const smalto_status status = partition_create(&self, loop, options, false, error);
    *handle = self;
    return status;
}

static round_end plant(partition *self, const round_budget *budget)
{
    const double count = tree_count_starts(self->loop);
    const double nodes = count * (double)(1 + 4 * self->space.axes);
    if (count > (double)budget->cells) {
        return ROUND_CELLS;
    }
    if (nodes > UINT32_MAX / 2 ||
        count * START_BYTES + nodes * (double)tree_node_bytes(&self->space) >
            (double)budget->bytes ||
        self->space.mode_count > 0 || !tree_plant(&self->space)) {
        return ROUND_MEMORY;
    }
    self->work += (200 + tree_box_work(&self->space)) * self->space.node_count;
    self->stage = STAGE_LINK;
    return ROUND_DONE;
}

/* Why a pass that refined nothing should be the last; ROUND_DONE if it should not. */
static round_end judge_stall(partition *self, const round_budget *budget)
{
    if (!self->unexplored) {
        /* The paths are a sample, and others may find something. */
        return ++self->stalls < MOST_STALLS ? ROUND_DONE : ROUND_STALLED;
    }
    if (self->space.leaf_count >= budget->cells) {
        return ROUND_CELLS;
    }
    if (2 * partition_bytes(self) > budget->bytes) {
        return ROUND_MEMORY;
    }
    self->stage = STAGE_LINK;
    return ROUND_DONE;
}

static round_end grow(partition *self, const round_budget *budget)
{
    const double units = partition_pace(self, budget);
    if (units == 0.0) {
        return ROUND_MEMORY;
    }
    self->passes++;
    blame found;
    round_end end = partition_blame(&found, self, budget);
    if (end != ROUND_DONE) {
        return end;
    }
    end = partition_split(self, &found, units, budget);
    free(found.shares);
    if (end == ROUND_STALLED) {
        end = judge_stall(self, budget);
    } else if (end != ROUND_CELLS) {
        self->stage = STAGE_LINK;
        self->stalls = 0;
    }
    if (self->stage == STAGE_LINK) {
        game_solver_free(&self->solver);
    }
    return end;
}

static round_end advance(partition *self, const round_budget *budget, uint64_t pause)
{
    /* Cutting a cell out of an unbounded one makes four nodes for each axis. */
    const uint64_t carving = 4 * self->space.axes * tree_box_work(&self->space);
    if ((self->stage == STAGE_SEED || self->stage == STAGE_SOLVED) &&
        carving > budget_most_work(budget, 0)) {
        return ROUND_WORK;
    }
    switch (self->stage) {
    case STAGE_SEED:
        return plant(self, budget);
    case STAGE_LINK:
        return partition_link(self, budget, pause);
    case STAGE_SOLVE:
        return partition_solve(self, budget, pause);
    default:
        return grow(self, budget);
    }
}

static round_end refine(void *handle, const round_budget *budget)
{
    partition *self = handle;
    const uint64_t begun = self->work;
    const uint64_t pause = budget->work < UINT64_MAX - begun ? begun + budget->work : UINT64_MAX;
    const size_t nodes = self->space.node_count;
    self->last_bytes = budget->bytes;
    self->sketch_bytes = budget->bytes / 8 < SKETCH_BYTES ? budget->bytes / 8 : SKETCH_BYTES;
    round_end end = make_planners(self) ? ROUND_DONE : ROUND_MEMORY;
    for (bool going = end == ROUND_DONE; going;) {
        const uint64_t spent = self->work - begun;
        round_budget rest = *budget;
        rest.left = budget->left > spent ? budget->left - spent : budget->left > 0;
        rest.overdraft =
            budget_most_work(budget, spent) - smaller(rest.left, budget_most_work(budget, spent));
        const size_t held = partition_bytes(self) + game_solver_bytes(&self->solver);
        quota_set(&self->room, budget_scratch(budget, held), self->options->threads);
        end = advance(self, &rest, pause);
        /* New bounds may meet the aim, so they end a round that could not hold another pass. */
        const double pass = self->stage == STAGE_SOLVED ? 2.0 * pass_work(&self->costs) : 0.0;
        going = end == ROUND_DONE && (double)self->work + pass < (double)pause;
    }
    for (int i = 0; i < self->options->threads && self->workers[i].planner != NULL; i++) {
        planner_release(self->workers[i].planner);
    }
    if (self->stage != STAGE_SOLVED && self->space.node_count != nodes) {
        partition_count(self);
    }
    return end;
}

/* Plans name their rates by identity, so only the values change. */
static void rebind(void *handle, const model *loop)
{
    partition *self = handle;
    free_planners(self);
    self->loop = self->space.loop = loop;
    self->stalls = 0;
    for (size_t at = GAME_ENDS; at < self->space.node_count; at++) {
        self->space.cells[at].bounds = (interval){0.0, 1.0};
        self->space.cells[at].immortal = false;
    }
    partition_reset_values(self);
    if (self->stage == STAGE_SOLVED) {
        self->stage = STAGE_SOLVE;
    }
    const round_budget budget = {.bytes = self->last_bytes > 0 ? self->last_bytes : SIZE_MAX};
    /* While a link is due, the older game serves: it covers the newer cells. */
    if (self->rules.state_count == 0 || partition_solve(self, &budget, UINT64_MAX) != ROUND_DONE) {
        partition_count(self);
    }
    if (self->stage == STAGE_LINK) {
        game_solver_free(&self->solver);
    }
}

static void report_state(const void *handle, method_state *state)
{
    const partition *self = handle;
    *state = (method_state){.tally = self->tally,
                            .work = self->work,
                            .cells = self->space.leaf_count > 0 ? self->space.leaf_count : 1,
                            .bytes = partition_bytes(self) + game_solver_bytes(&self->solver) +
                                     partition_link_bytes(self),
                            .notes = self->notes};
}

const method partition_method = {.name = "partition",
                                 .create = create,
                                 .destroy = destroy,
                                 .refine = refine,
                                 .state = report_state,
                                 .cells = partition_cells,
                                 .lookup = partition_lookup,
                                 .rebind = rebind,
                                 .graph = partition_graph,
                                 .invariant = partition_invariant,
                                 .save = partition_save,
                                 .restore = partition_restore};
