#include "abstraction/partition/partition.h"

#include <stdlib.h>
#include <string.h>

#include "abstraction/partition/link.h"
#include "abstraction/partition/split.h"
#include "abstraction/partition/starts.h"

enum {
    FEWEST_SKETCHES = 16,
    SKETCH_BYTES = 64 << 20, /* A small game keeps more sketches, up to this much. */
    START_BYTES = 1024,      /* About what one mode of the initial box needs. */
    POLL_WORK = 100000,
    MOST_STALLS = 3
};

/* By how much of the game a pass may make it grow. */
#define LEAST_GROWTH 0.25
#define MOST_GROWTH 0.5

static void dismiss_workers(partition *self)
{
    for (int i = 0; self->workers != NULL && i < self->settings.threads; i++) {
        planner_free(self->workers[i].planner);
    }
    free(self->workers);
    self->workers = NULL;
}

static void destroy(void *handle)
{
    partition *self = handle;
    if (self == NULL) {
        return;
    }
    dismiss_workers(self);
    game_solver_free(&self->solver);
    game_free(&self->rules);
    tree_free(&self->space);
    free(self->node_of);
    free(self->box);
    free(self);
}

static bool hire_workers(partition *self)
{
    const size_t bytes = (size_t)self->settings.threads * sizeof(partition_worker);
    self->workers = aligned_alloc(_Alignof(partition_worker), bytes);
    if (self->workers == NULL) {
        return false;
    }
    bool hired = true;
    for (int i = 0; i < self->settings.threads; i++) {
        self->workers[i] = (partition_worker){.planner = planner_new(&self->space, &self->stepping),
                                              .drafter = {.space = &self->space}};
        hired = hired && self->workers[i].planner != NULL;
    }
    if (!hired) {
        dismiss_workers(self);
    }
    return hired;
}

smalto_status partition_create(partition **created, const model *loop,
                               const method_settings *settings, bool free_action,
                               smalto_error *error)
{
    *created = NULL;
    partition *self = calloc(1, sizeof(partition));
    if (self == NULL) {
        return FAIL_MEMORY(error);
    }
    self->loop = loop;
    self->settings = *settings;
    self->stepping = (step_options){.free_action = free_action, .limit = settings->limit};
    self->box = calloc(loop->variable_count + 1, sizeof(interval));
    if (self->box == NULL || !tree_create(&self->space, loop) || !hire_workers(self)) {
        destroy(self);
        return FAIL_MEMORY(error);
    }
    partition_count(self);
    *created = self;
    return SMALTO_OK;
}

static smalto_status create(void **handle, const model *loop, const method_settings *settings,
                            smalto_error *error)
{
    partition *self = NULL;
    const smalto_status status = partition_create(&self, loop, settings, false, error);
    *handle = self;
    return status;
}

/* What stays between passes, without the solver. */
static size_t held_bytes(const partition *self)
{
    return tree_bytes(&self->space) + self->plan_bytes + game_bytes(&self->rules) +
           self->rules.state_count * sizeof(node_id);
}

static round_end plant(partition *self, const round_budget *budget)
{
    const double count = tree_count_starts(self->loop);
    const double nodes = count * (double)(1 + 4 * self->space.axes);
    if (count > (double)budget->cells) {
        return ROUND_CELLS;
    }
    if (nodes > UINT32_MAX / 2 || count * START_BYTES + nodes * 100.0 > (double)budget->bytes ||
        self->space.mode_count > 0 || !tree_plant(&self->space)) {
        return ROUND_MEMORY;
    }
    self->work += 200 * self->space.node_count;
    self->stage = STAGE_LINK;
    return ROUND_DONE;
}

static size_t sketch_count(const partition *self)
{
    const size_t count = self->sketch_bytes / (self->rules.state_count * sizeof(game_sketch));
    return count > FEWEST_SKETCHES ? count : FEWEST_SKETCHES;
}

static void set_rates(partition *self)
{
    for (size_t i = 0; i < self->rules.rate_count; i++) {
        game_set_rate(&self->rules, i, step_rate(self->loop, (uint32_t)i));
    }
}

static round_end start_solving(partition *self)
{
    set_rates(self);
    game_solver_free(&self->solver);
    if (!game_solver_create(&self->solver, &self->rules, partition_horizon(self),
                            sketch_count(self), self->settings.threads)) {
        game_solver_free(&self->solver);
        self->stage = STAGE_LINK;
        return ROUND_MEMORY;
    }
    const size_t blaming = self->rules.state_count * (self->space.axes + 3) * sizeof(uint64_t);
    const size_t solving = game_solver_bytes(&self->solver) + blaming;
    const size_t linking = self->costs.link_bytes;
    self->costs.peak_bytes = held_bytes(self) + (solving > linking ? solving : linking);
    self->work += self->solver.work;
    self->stage = STAGE_SOLVE;
    return ROUND_DONE;
}

/* Sweeps until the solver is done or the work reaches `pause`. */
static round_end solve(partition *self, uint64_t pause)
{
    game_solver *solver = &self->solver;
    uint64_t poll = 0;
    while (!game_solver_done(solver)) {
        if (self->work >= pause) {
            return ROUND_DONE;
        }
        if (self->work >= poll) {
            if (watch_expired(self->settings.limit)) {
                return ROUND_EXPIRED;
            }
            poll = self->work + POLL_WORK;
        }
        const uint64_t before = solver->work;
        game_solver_sweep(solver);
        self->work += solver->work - before;
    }
    partition_publish(self);
    partition_count(self);
    self->costs.solve_work = solver->work;
    self->passes++;
    self->stage = STAGE_SOLVED;
    return ROUND_DONE;
}

/* The growth, as a share of the game, of a pass that takes this much work. Both halves of a cell
 * are stepped, and all else grows in proportion. */
static double affordable_growth(const pass_costs *costs, double work)
{
    const double fixed = (double)(costs->link_work + costs->solve_work);
    return (work - fixed - (double)costs->blame_work) /
           (fixed + 2.0 * costs->units * costs->step_work + 1.0);
}

static round_end grow(partition *self, const round_budget *budget, double growth)
{
    const double room = (double)budget->bytes / (double)(self->costs.peak_bytes + 1) - 1.0;
    if (room < 0.03) {
        return ROUND_MEMORY;
    }
    const double units = self->costs.units;
    const double wanted = units * lesser(greater(growth, LEAST_GROWTH), MOST_GROWTH) + 100.0;
    blame found;
    round_end end = partition_blame(&found, self, budget->worst_lower);
    if (end != ROUND_DONE) {
        return end;
    }
    end = partition_split(self, &found, lesser(wanted, 0.8 * room * units), budget->cells);
    free(found.shares);
    if (end == ROUND_STALLED && self->unexplored) {
        end = self->space.leaf_count >= budget->cells ? ROUND_CELLS
              : 2 * held_bytes(self) > budget->bytes  ? ROUND_MEMORY
                                                      : ROUND_DONE;
    }
    if (end == ROUND_DONE || end == ROUND_MEMORY) {
        game_solver_free(&self->solver);
        self->stage = STAGE_LINK;
        self->stalls = 0;
    } else if (end == ROUND_STALLED && ++self->stalls < MOST_STALLS) {
        /* The paths are a sample, and others may find something. */
        self->passes++;
        end = ROUND_DONE;
    }
    return end;
}

static round_end refine(void *handle, const round_budget *budget)
{
    partition *self = handle;
    const uint64_t begun = self->work;
    const uint64_t allowed = budget->work < UINT64_MAX / 4 ? budget->work : UINT64_MAX / 4;
    const uint64_t pause = begun + allowed + allowed / 12 + 1;
    round_end end = self->workers != NULL || hire_workers(self) ? ROUND_DONE : ROUND_MEMORY;
    self->sketch_bytes = budget->bytes / 8 < SKETCH_BYTES ? budget->bytes / 8 : SKETCH_BYTES;
    while (end == ROUND_DONE && self->work < pause) {
        const double left = (double)allowed - (double)(self->work - begun);
        const double growth = affordable_growth(&self->costs, left);
        if (self->stage == STAGE_SEED) {
            end = plant(self, budget);
        } else if (self->stage == STAGE_LINK) {
            end = partition_link(self, budget);
            end = end == ROUND_DONE ? start_solving(self) : end;
        } else if (self->stage == STAGE_SOLVE) {
            end = solve(self, pause);
        } else if (self->work == begun || growth >= LEAST_GROWTH) {
            end = grow(self, budget, growth);
        } else {
            break;
        }
    }
    if (self->stage != STAGE_SOLVED) {
        partition_count(self);
    }
    return end;
}

/* Plans name their rates by identity, so only the values change. */
static void rebind(void *handle, const model *loop)
{
    partition *self = handle;
    dismiss_workers(self);
    self->loop = self->space.loop = loop;
    self->stalls = 0;
    for (size_t at = GAME_ENDS; at < self->space.node_count; at++) {
        self->space.cells[at].bounds = (interval){0.0, 1.0};
    }
    set_rates(self);
    if (self->stage >= STAGE_SOLVE && start_solving(self) == ROUND_DONE) {
        solve(self, UINT64_MAX);
    }
    if (self->stage != STAGE_SOLVED) {
        partition_count(self);
    }
}

static void report_state(const void *handle, method_state *state)
{
    const partition *self = handle;
    *state = (method_state){.tally = self->tally,
                            .work = self->work,
                            .cells = self->space.leaf_count > 0 ? self->space.leaf_count : 1,
                            .bytes = held_bytes(self) + game_solver_bytes(&self->solver),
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
                                 .graph = partition_graph};
