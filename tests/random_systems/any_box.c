#include "random_systems/any_box.h"

#include <inttypes.h>
#include <stdlib.h>

#include "random_systems/examine.h"
#include "system/run.h"

static interval no_peer(const void *context, const interval *box, size_t steps_left)
{
    (void)context;
    (void)box;
    (void)steps_left;
    return (interval){0.0, 1.0};
}

/* A live run that is where it could have started is like one of a shorter horizon. */
static bool check_one(size_t *told, trial *self, const method *way, const void *handle)
{
    const model *loop = self->loop;
    const size_t steps = loop->timed || loop->reads_horizon
                             ? loop->horizon
                             : 1 + test_below(&self->random, loop->horizon);
    double start[SKETCH_VARIABLES] = {0};
    trial_draw_any_start(start, self);
    double *state = calloc(loop->variable_count, sizeof *state);
    interval *box = calloc(loop->variable_count, sizeof *box);
    runner *machine = runner_new(loop, NULL);
    REQUIRE(state != NULL && box != NULL && machine != NULL);
    const bool alive = run_begin(machine, state, start) == RUN_GOING;
    cells_initial_box(box, loop);
    for (size_t i = 0; i < loop->state_count; i++) {
        const double reach = loop->variables[i].kind == VARIABLE_REAL ? 0.01 : 0.0;
        box[i] = (interval){start[i] - test_uniform(&self->random, 0.0, reach), start[i] + reach};
    }
    const interval found = way->bound(handle, box, steps);
    runner_free(machine);
    free(box);
    free(state);

    demand truth;
    self->system.horizon = steps;
    const bool known = alive && found.hi - found.lo < 1.0 && trial_reference(&truth, self, start);
    self->system.horizon = loop->horizon;
    *told += known;
    return !known ||
           CHECK(found.lo <= truth.lower_at_most + EXAMINE_SUM_ERROR &&
                     found.hi >= truth.upper_at_least - EXAMINE_SUM_ERROR,
                 "seed %" PRIu64 ": [%g, %g] against [%g, %g] at %.17g with %zu steps", self->seed,
                 found.lo, found.hi, truth.lower_at_most, truth.upper_at_least, start[0], steps);
}

size_t any_box_check(const method *way, uint64_t seed)
{
    trial self;
    trial_open(&self, seed);
    const analysis_options options = {.aim = AIM_GAP, .threads = 1};
    void *handle = NULL;
    REQUIRE(way->create(&handle, self.loop, &options, NULL) == SMALTO_OK);
    const method_peers peers = {.bound = no_peer};
    method_state state = {0};
    size_t told = 0;
    bool passed = true;
    const uint64_t most = self.loop->horizon > 0 ? 2000000 : 0;
    for (round_end end = ROUND_DONE; passed && end == ROUND_DONE && state.work < most;) {
        const round_budget budget = {.work = 20000 + state.work / 2,
                                     .left = most - state.work,
                                     .cells = SIZE_MAX,
                                     .bytes = 1U << 28U,
                                     .peers = &peers};
        end = way->refine(handle, &budget);
        way->state(handle, &state);
        passed = check_one(&told, &self, way, handle);
    }
    way->destroy(handle);
    trial_close(&self, passed);
    return told;
}
