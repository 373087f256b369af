/* The unrolling method: rounds that work on the cells with the most to gain. */
#include <stdlib.h>

#include "abstraction/unroll/batch.h"
#include "abstraction/unroll/export.h"
#include "abstraction/unroll/save.h"

enum {
    /* Priorities are ranked in bins, eight for each power of two. */
    BIN_SHIFT = 49,
    BIN_COUNT = 1024 * 8,
    LEAST_JOBS = 4,
    /* Nominal nanoseconds. */
    RANK_COST = 8,
    TOUR_COST = 25,
    TALLY_COST = 40
};

static bool add_to_tally(void *context, tree_place place, const interval *box)
{
    unrolling *self = context;
    cell_tally_add(&self->tally, self->tree.loop, box, self->tree.cells[place.cell].bounds);
    return true;
}

static void take_tally(unrolling *self)
{
    self->tally = (cell_tally){0};
    cell_tree_tour(&self->tree, NULL, add_to_tally, self);
    cell_tally_close(&self->tally, self->tree.loop);
    self->work += TALLY_COST * self->tree.cell_count;
}

static void unroll_destroy(void *state)
{
    unrolling *self = state;
    if (self == NULL) {
        return;
    }
    for (int i = 0; self->threads != NULL && i < self->options->threads; i++) {
        walker_free(&self->threads[i].walking);
        residual_builder_free(&self->threads[i].guide);
    }
    cell_tree_free(&self->tree);
    free(self->threads);
    free(self->jobs);
    free(self->boxes);
    free(self);
}

static smalto_status unroll_create(void **state, const model *loop, const analysis_options *options,
                                   smalto_error *error)
{
    unrolling *self = calloc(1, sizeof *self);
    if (self == NULL) {
        return FAIL_MEMORY(error);
    }
    self->options = options;
    self->terms = (improve_terms){.loop = loop, .options = options};
    self->job_cost = 1e6;
    self->room = QUOTA_UNLIMITED;
    self->threads = calloc((size_t)options->threads, sizeof *self->threads);
    self->jobs = calloc(MOST_JOBS, sizeof *self->jobs);
    self->boxes = calloc(MOST_JOBS * loop->variable_count, sizeof *self->boxes);
    bool made = self->threads != NULL && self->jobs != NULL && self->boxes != NULL &&
                cell_tree_init(&self->tree, loop, improve_first_cell());
    for (int i = 0; made && i < options->threads; i++) {
        made = walker_init(&self->threads[i].walking, loop, options->stop, &self->room);
    }
    if (!made) {
        unroll_destroy(self);
        return FAIL_MEMORY(error);
    }
    take_tally(self);
    *state = self;
    return SMALTO_OK;
}

/* One pass over the cells whose priority is at least `least`. */
typedef struct {
    unrolling *self;
    const round_budget *budget;
    uint64_t begun, work_end;
    double least;
    size_t splits; /* Among the queued jobs. */
    round_end end;
} pass;

static size_t bin_of(double priority)
{
    return (size_t)(double_bits(lesser(priority, 1.0)) >> BIN_SHIFT);
}

static double priority_of(size_t bin)
{
    return double_from_bits((uint64_t)bin << BIN_SHIFT);
}

/* The least priority among the best third of the cells, or among as many as the round can pay for;
 * 0 if no cell has anything to gain. */
static double least_priority(unrolling *self, uint64_t work)
{
    uint32_t bins[BIN_COUNT] = {0};
    size_t candidates = 0;
    double total = 0.0;
    for (size_t i = 0; i < self->tree.cell_count; i++) {
        const double priority = improve_priority(&self->terms, &self->tree.cells[i]);
        bins[bin_of(priority)] += priority > 0.0;
        candidates += priority > 0.0;
        total += priority;
    }
    self->work += RANK_COST * self->tree.cell_count + BIN_COUNT;
    const double wanted =
        greater(lesser((double)candidates / 3.0, (double)work / self->job_cost), LEAST_JOBS);
    /* After a change of aim, a few large cells can hold nearly all of the gap. */
    const double enough = self->options->aim == AIM_GAP ? 0.7 * total : INFINITY;
    size_t bin = BIN_COUNT;
    double gain = 0.0;
    for (size_t found = 0; bin > 0 && (double)found < wanted && found < candidates &&
                           (gain < enough || found < LEAST_JOBS);) {
        found += bins[--bin];
        gain += bins[bin] * priority_of(bin);
    }
    return candidates > 0 ? greater(priority_of(bin), DBL_TRUE_MIN) : 0.0;
}

static bool run_queue(pass *sweep)
{
    unrolling *self = sweep->self;
    const size_t count = self->job_count;
    if (!batch_improve(self, sweep->budget, sweep->begun)) {
        sweep->end = ROUND_MEMORY;
        return false;
    }
    sweep->splits = 0;
    for (size_t i = 0; i < count; i++) {
        const batch_job *job = &self->jobs[i];
        const double lower = greater(job->cells[0].bounds.lo, job->cells[1].bounds.lo);
        self->terms.worst_lower = greater(self->terms.worst_lower, lower);
    }
    if (stop_is_due(self->options->stop)) {
        sweep->end = ROUND_EXPIRED;
    }
    return sweep->end != ROUND_EXPIRED && self->work < sweep->work_end;
}

static bool queue_cell(void *context, tree_place place, const interval *box)
{
    pass *sweep = context;
    unrolling *self = sweep->self;
    const unroll_cell *cell = &self->tree.cells[place.cell];
    self->work += TOUR_COST;
    if (improve_priority(&self->terms, cell) < sweep->least) {
        return true;
    }
    if (improve_splits(&self->terms, cell)) {
        sweep->splits++;
        if (self->tree.cell_count + sweep->splits > sweep->budget->cells) {
            sweep->end = ROUND_CELLS;
            return false;
        }
        const size_t more = sweep->splits * batch_cell_bytes(self->tree.loop);
        if (batch_bytes(self) + more > sweep->budget->bytes) {
            sweep->end = ROUND_MEMORY;
            return false;
        }
    }
    batch_add(self, place, box);
    const double queued = (double)self->job_count * self->job_cost;
    const bool is_full =
        self->job_count == MOST_JOBS ||
        (self->job_count >= LEAST_JOBS && queued > 0.5 * (double)sweep->budget->work);
    return !is_full || run_queue(sweep);
}

/* The effort of a walk that costs about as much as the round. */
static unsigned affordable_effort(const unrolling *self, uint64_t work)
{
    const double step_cost = batch_step_cost(self);
    unsigned effort = 0;
    while (effort < MOST_EFFORT + 2 &&
           (double)improve_allowance(self->tree.loop, effort + 1) * step_cost <= (double)work) {
        effort++;
    }
    return effort;
}

/* Whether a cell waits for a round with more work to spend. */
static bool is_waiting(unrolling *self)
{
    improve_terms unlimited = self->terms;
    unlimited.most_effort = MOST_EFFORT + 2;
    for (size_t i = 0; i < self->tree.cell_count; i++) {
        if (improve_priority(&unlimited, &self->tree.cells[i]) > 0.0) {
            return true;
        }
    }
    return false;
}

/* The other method's rounds need the memory. */
static void release_threads(unrolling *self)
{
    for (int i = 0; i < self->options->threads; i++) {
        improver_release(&self->threads[i]);
    }
}

static round_end unroll_refine(void *state, const round_budget *budget)
{
    unrolling *self = state;
    self->terms.worst_lower = greater(self->tally.worst.lo, budget->worst_lower);
    pass sweep = {
        .self = self, .budget = budget, .begun = self->work, .work_end = self->work + budget->work};
    const bool seeks_verdict = self->options->aim == AIM_VERDICT;
    do {
        self->terms.most_effort = affordable_effort(self, budget->work);
        sweep.least = least_priority(self, sweep.work_end - self->work);
        if (sweep.least == 0.0) {
            sweep.end = is_waiting(self) ? ROUND_DONE : ROUND_STALLED;
            self->work = sweep.end == ROUND_DONE ? sweep.work_end : self->work;
            break;
        }
        cell_tree_tour(&self->tree, NULL, queue_cell, &sweep);
        run_queue(&sweep);
    } while (sweep.end == ROUND_DONE && self->work < sweep.work_end &&
             !(seeks_verdict && self->terms.worst_lower > self->tree.loop->threshold.hi));
    release_threads(self);
    take_tally(self);
    return sweep.end;
}

static void unroll_state(const void *state, method_state *found)
{
    const unrolling *self = state;
    *found = (method_state){self->tally,       self->work,  self->tree.cell_count,
                            batch_bytes(self), self->notes, 0};
}

typedef struct {
    const unroll_cell *cells;
    cell_visitor visit;
    void *context;
} listing;

static bool list_cell(void *context, tree_place place, const interval *box)
{
    const listing *list = context;
    list->visit(list->context, box, list->cells[place.cell].bounds);
    return true;
}

static void unroll_cells(const void *state, cell_visitor visit, void *context)
{
    const unrolling *self = state;
    listing list = {self->tree.cells, visit, context};
    cell_tree_tour(&self->tree, NULL, list_cell, &list);
}

typedef struct {
    const unroll_cell *cells;
    interval hull;
} gathering;

static bool gather_cell(void *context, tree_place place, const interval *box)
{
    (void)box;
    gathering *found = context;
    found->hull = interval_hull(found->hull, found->cells[place.cell].bounds);
    return found->hull.lo > 0.0 || found->hull.hi < 1.0;
}

static interval unroll_lookup(const void *state, const interval *box)
{
    const unrolling *self = state;
    gathering found = {self->tree.cells, NO_RUNS};
    cell_tree_tour(&self->tree, box, gather_cell, &found);
    return found.hull;
}

static bool queue_rated(void *context, tree_place place, const interval *box)
{
    unrolling *self = context;
    if (self->tree.cells[place.cell].rated) {
        batch_add(self, place, box);
    }
    if (self->job_count == MOST_JOBS) {
        batch_rebind(self);
    }
    return true;
}

static void unroll_rebind(void *state, const model *loop)
{
    unrolling *self = state;
    self->tree.loop = self->terms.loop = loop;
    self->terms.epoch++;
    self->terms.most_kept = 0;
    for (int i = 0; i < self->options->threads; i++) {
        /* Without memory for a stepper its walks fail, which leaves their cells as they are. */
        walker_rebind(&self->threads[i].walking, loop, 0);
    }
    cell_tree_tour(&self->tree, NULL, queue_rated, self);
    batch_rebind(self);
    release_threads(self);
    take_tally(self);
}

static uint64_t unroll_graph(const void *state, step_graph *graph, const round_budget *budget)
{
    const unrolling *self = state;
    return export_unrolling(graph, &self->tree, self->options->stop, budget);
}

static bool unroll_restore(void *state, packet *record, saved_format format)
{
    const bool restored = unrolling_restore(state, record, format);
    take_tally(state);
    return restored;
}

static method_fit unroll_fit(const model *loop, const char **reason)
{
    *reason = "no unrolling gets to the end of an endless run";
    return loop->endless ? METHOD_IF_NAMED : METHOD_SUITS;
}

const method unroll_method = {
    .name = "unroll",
    .suits = "short horizons in many dimensions",
    .noun = "unrolling",
    .independent_cells = true,
    .graph_is_tree = true,
    .fit = unroll_fit,
    .create = unroll_create,
    .destroy = unroll_destroy,
    .refine = unroll_refine,
    .state = unroll_state,
    .cells = unroll_cells,
    .lookup = unroll_lookup,
    .rebind = unroll_rebind,
    .graph = unroll_graph,
    .save = unrolling_save,
    .restore = unroll_restore,
};
