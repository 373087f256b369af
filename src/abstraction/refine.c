#include <stdlib.h>

#include "abstraction/refinement.h"
#include "base/count.h"
#include "base/machine.h"

/* In nominal nanoseconds. */
enum {
    LEAST_ROUND = 1000000,
    /* Rounds stay short enough for a live progress line, unless the cells are too many for that. */
    LONG_ROUND = 2000000000,
    ROUND_PER_CELL = 1500,
    FIRST_SEARCH = 2000000
};

static const size_t THRIFTY_CELLS = 10000;

/* Seconds that ending a round and reading the map take for each cell. */
static const double READING_TIME = 3e-7;

const char *stop_reason_name(stop_reason reason)
{
    static const char *const names[] = {"precision", "work",    "time",     "memory",
                                        "cells",     "stalled", "interrupt"};
    return names[reason];
}

static contest_goal refinement_goal(const refinement *self)
{
    contest_goal goal = {.loop = self->loop,
                         .target = self->options.aim,
                         .precision = self->options.precision,
                         .worst_lower = witness_lower(self->search)};
    for (size_t i = 0; i < self->player_count; i++) {
        goal.worst_lower = greater(goal.worst_lower, self->players[i].state.tally.worst.lo);
    }
    return goal;
}

const contestant *refinement_leader(const refinement *self)
{
    const contest_goal goal = refinement_goal(self);
    return &self->players[contest_leader(self->players, self->player_count, &goal)];
}

uint64_t refinement_work(const refinement *self)
{
    uint64_t work = witness_work(self->search);
    for (size_t i = 0; i < self->player_count; i++) {
        work += self->players[i].state.work;
    }
    return work;
}

size_t refinement_bytes(const refinement *self)
{
    size_t bytes = 0;
    for (size_t i = 0; i < self->player_count; i++) {
        bytes += self->players[i].state.bytes;
    }
    return bytes;
}

void refinement_tighten(cell_tally *tally, const refinement *self)
{
    static const char worst[] = "the worst start's probability of failure";
    tally->worst = bounds_meet(tally->worst, (interval){witness_lower(self->search), 1.0}, worst);
    for (size_t i = 0; i < self->player_count; i++) {
        tally->worst = bounds_meet(tally->worst, self->players[i].state.tally.worst, worst);
        tally->mean = bounds_meet(tally->mean, self->players[i].state.tally.mean,
                                  "the mean probability of failure");
    }
}

static void follow_stop_token(refinement *self)
{
    const stop_token *stop = self->outer;
    self->stop = stop != NULL ? *stop : (stop_token){0};
    const double per_cell = READING_TIME + self->options.spare_seconds_per_cell;
    double spare = self->options.spare_seconds;
    for (size_t i = 0; i < self->player_count; i++) {
        spare += per_cell * (double)self->players[i].state.tally.count;
    }
    if (self->stop.deadline > 0.0) {
        self->stop.deadline = greater(self->stop.deadline - spare, DBL_MIN);
    }
}

/* Lets every method compete afresh. */
static void restart_contest(refinement *self)
{
    for (size_t i = 0; i < self->player_count; i++) {
        contestant *player = &self->players[i];
        player->way->state(player->abstraction, &player->state);
    }
    const contest_goal goal = refinement_goal(self);
    for (size_t i = 0; i < self->player_count; i++) {
        self->players[i].end = ROUND_DONE;
        self->players[i].rounds = 0;
        contest_record(&self->players[i], &goal);
    }
}

smalto_status refine_open(refinement **self, const model *loop, const analysis_options *options,
                          smalto_error *error)
{
    refinement *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    *made = (refinement){
        .loop = loop, .options = *options, .outer = options->stop, .stopped = STOP_WORK};
    made->options.stop = &made->stop;
    follow_stop_token(made);
    made->search = witness_new(loop, &made->stop);
    smalto_status status = made->search != NULL ? SMALTO_OK : FAIL_MEMORY(error);
    const method *const ways[] = {&unroll_method, &partition_method};
    for (size_t i = 0; i < 2 && status == SMALTO_OK; i++) {
        /* No unrolling gets to the end of an endless run. */
        const bool suits = !loop->endless || ways[i] != &unroll_method;
        if (options->method == NULL ? suits : options->method == ways[i]) {
            contestant *player = &made->players[made->player_count];
            player->way = ways[i];
            status = ways[i]->create(&player->abstraction, loop, &made->options, error);
            made->player_count += status == SMALTO_OK;
        }
    }
    if (status != SMALTO_OK) {
        refine_close(made);
        return status;
    }
    restart_contest(made);
    *self = made;
    return SMALTO_OK;
}

void refine_close(refinement *self)
{
    if (self == NULL) {
        return;
    }
    const bool is_large =
        self->options.cell_bytes > 0 && refinement_bytes(self) > self->options.cell_bytes / 8;
    for (size_t i = 0; i < self->player_count; i++) {
        self->players[i].way->destroy(self->players[i].abstraction);
    }
    witness_free(self->search);
    free(self);
    if (is_large) {
        machine_release_memory();
    }
}

double refine_precision(const refinement *self)
{
    const size_t times = refinement_leader(self)->state.tally.count / THRIFTY_CELLS;
    const bool relaxed = self->options.thrifty && self->options.aim == AIM_MAP && times > 1;
    /* Dividing gives 0.009 where multiplying would give 0.009000000000000001. */
    return relaxed ? lesser((double)times / (1.0 / self->options.precision), 1.0)
                   : self->options.precision;
}

/* The memory for stepping between rounds. */
static size_t free_scratch(const refinement *self)
{
    const round_budget budget = {.bytes = self->options.cell_bytes > 0 ? self->options.cell_bytes
                                                                       : SIZE_MAX,
                                 .scratch = self->options.scratch_bytes};
    return budget_scratch(&budget, refinement_bytes(self));
}

/* Gives the search for the worst start its share of the work, if it has fallen behind. */
static bool search_starts(refinement *self, uint64_t left)
{
    const aim target = self->options.aim;
    const contestant *leader = refinement_leader(self);
    const contest_goal goal = refinement_goal(self);
    const uint64_t done = witness_work(self->search);
    const uint64_t share = target == AIM_WORST || target == AIM_VERDICT ? 12 : 60;
    const uint64_t due = FIRST_SEARCH + (refinement_work(self) - done) / share;
    if (2 * due < 3 * done ||
        leader->state.tally.worst.hi - goal.worst_lower <= 1e-9 * goal.worst_lower) {
        return false;
    }
    const uint64_t work = smaller(due - done, left / 2 + 1);
    witness_allow(self->search, left / 2 + 1 + self->options.overdraft, free_scratch(self));
    witness_explore(self->search, work / 2 + 1);
    if (leader->state.tally.count > 1) {
        witness_follow(self->search, leader->way, leader->abstraction, work / 2);
    }
    return true;
}

/* False if what the method would do next takes more than `left`. */
static bool play_round(refinement *self, size_t index, uint64_t left)
{
    contestant *player = &self->players[index];
    const size_t held = self->player_count > 1 ? self->players[1 - index].state.bytes : 0;
    const size_t bytes = self->options.cell_bytes > 0 ? self->options.cell_bytes : SIZE_MAX;
    const uint64_t longest = LONG_ROUND + (uint64_t)ROUND_PER_CELL * player->state.cells;
    const round_budget budget = {
        .work = smaller(smaller(LEAST_ROUND + player->state.work / 4, longest), left),
        .left = left,
        .overdraft = self->options.overdraft,
        .scratch = self->options.scratch_bytes,
        .cells = self->options.max_cells > 0 ? self->options.max_cells : SIZE_MAX,
        .bytes = bytes > held ? bytes - held : 0,
        .worst_lower = refinement_goal(self).worst_lower,
    };
    player->end = player->way->refine(player->abstraction, &budget);
    const bool affordable = player->end != ROUND_WORK;
    if (player->end == ROUND_EXPIRED || !affordable) {
        player->end = ROUND_DONE;
    }
    const contest_goal goal = refinement_goal(self);
    contest_record(player, &goal);
    return affordable;
}

/* Why no method can go on: the leader's reason, or else the other's. */
static stop_reason reason_for_retiring(const refinement *self)
{
    round_end end = refinement_leader(self)->end;
    for (size_t i = 0; i < self->player_count; i++) {
        const round_end other = self->players[i].end;
        end = end != ROUND_CELLS && end != ROUND_MEMORY && other != ROUND_DONE ? other : end;
    }
    return end == ROUND_CELLS ? STOP_CELLS : end == ROUND_MEMORY ? STOP_MEMORY : STOP_STALLED;
}

static stop_reason run_rounds(refinement *self, uint64_t work_end)
{
    for (bool searched = false, starved = false;;) {
        follow_stop_token(self);
        cell_tally tally = refinement_leader(self)->state.tally;
        refinement_tighten(&tally, self);
        if (invariant_status(NULL) != SMALTO_OK) {
            return STOP_STALLED; /* refine_read will say why. */
        }
        if (self->options.progress != NULL) {
            self->options.progress(self->options.context, &tally);
        }
        /* A round that the stop token cut short depends on timing, and must not pass for a whole
         * one. */
        if (stop_is_due(&self->stop)) {
            return stop_is_cancelled(&self->stop) ? STOP_INTERRUPT : STOP_TIME;
        }
        const analysis_options wanted = {.aim = self->options.aim,
                                         .precision = refine_precision(self)};
        if (aim_is_met(&wanted, self->loop, &tally)) {
            return STOP_PRECISION;
        }
        const uint64_t work = refinement_work(self);
        if (work >= work_end || starved) {
            return STOP_WORK;
        }
        searched = !searched && search_starts(self, work_end - work);
        if (searched) {
            continue;
        }
        contest_goal goal = refinement_goal(self);
        goal.left = work_end - work;
        const size_t next = contest_next(self->players, self->player_count, &goal);
        if (next == self->player_count) {
            return reason_for_retiring(self);
        }
        starved = !play_round(self, next, work_end - work);
    }
}

stop_reason refine_continue(refinement *self, uint64_t work)
{
    const uint64_t done = refinement_work(self);
    self->stopped =
        run_rounds(self, work > 0 && work < UINT64_MAX - done ? done + work : UINT64_MAX);
    return self->stopped;
}

void refine_polish(refinement *self, double gap, uint64_t work)
{
    const size_t index = (size_t)(refinement_leader(self) - self->players);
    const contestant *player = &self->players[index];
    const analysis_options before = self->options;
    const uint64_t end = player->state.work + work;
    refine_aim(self, AIM_GAP, gap);
    /* A partition's cells are each other's successors, so they are never left so coarse. */
    while (player->way == &unroll_method && player->end == ROUND_DONE && player->state.work < end &&
           !aim_is_met(&self->options, self->loop, &player->state.tally) &&
           !stop_is_due(&self->stop)) {
        play_round(self, index, end - player->state.work);
    }
    refine_aim(self, before.aim, before.precision);
}

void refine_aim(refinement *self, aim target, double precision)
{
    self->options.aim = target;
    self->options.precision = precision;
    restart_contest(self);
}

void refine_rebind(refinement *self, const model *loop)
{
    follow_stop_token(self);
    self->loop = loop;
    for (size_t i = 0; i < self->player_count; i++) {
        self->players[i].way->rebind(self->players[i].abstraction, loop);
    }
    const uint64_t most = FIRST_SEARCH + self->options.overdraft;
    witness_allow(self->search, self->options.work > 0 ? most : UINT64_MAX, free_scratch(self));
    witness_rebind(self->search, loop, FIRST_SEARCH);
    restart_contest(self);
}

uint64_t refine_graph(step_graph *graph, const refinement *self, uint64_t work)
{
    const contestant *leader = refinement_leader(self);
    const round_budget budget = {.work = work, .scratch = free_scratch(self)};
    return leader->way->graph(leader->abstraction, graph, &budget);
}

smalto_status refine_run(refine_result *result, const model *loop, const analysis_options *options,
                         smalto_error *error)
{
    refinement *self = NULL;
    TRY(refine_open(&self, loop, options, error));
    refine_continue(self, options_work(options));
    const smalto_status status = refine_read(result, self, true, error);
    refine_close(self);
    return status;
}
