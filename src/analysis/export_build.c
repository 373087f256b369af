/* Nothing but building an export tells its size. So one is built whenever the refinement has grown
 * severalfold, and the last that fits the limits is kept. */
#include "analysis/export_build.h"

#include "analysis/verify_memory.h"
#include "base/array.h"
#include "base/count.h"

/* In nominal nanoseconds. */
enum {
    BUILD_COST = 150, /* For a transition. */
    WRITE_COST = 200,
    PASS_COST = 60, /* To solve it once where no run returns to a state. */
    VISIT_COST = 15,
    SWEEP_COST = 3,
    ENDLESS_VISITS = 100,
    CELL_COST = 1000,
    TRIAL_WORK = 25000000 /* By then both methods have been tried. */
};

/* For a transition, until an export has been built. */
static const size_t USUAL_BUILDING_BYTES = 100;

/* The next export is planned to take this share of what is left, and to be this much larger. */
static const double PLANNED_SHARE = 0.7, LEAST_GROWTH = 1.3, MOST_GROWTH = 4.0;

/* How long the export may go on after an interrupt has ended the refinement. Batch systems kill
 * soon after they ask. */
static const double GRACE_SECONDS = 3.0;

typedef struct {
    export_result *result;
    const analysis_options *asked;
    stop_token outer;
    refinement *session;
    size_t bytes;          /* For the session and the exports together. */
    uint64_t work;         /* All but the session's. */
    double slowness;       /* Seconds for a nominal nanosecond of building. */
    size_t building_bytes; /* For a transition: the graph, the draft and the layout together. */

    bool has_export;
    uint64_t built_at, next_build; /* In the session's work. */
    double finishing;              /* The work of solving and writing the export that is kept. */
    /* Why the refinement is to go no further: STOP_PRECISION while it may, and STOP_CELLS for the
     * limit on transitions. */
    stop_reason ended;
    size_t refused_size, refused_cells;
    bool refused_unrolling;
    smalto_status status; /* Of the latest build. */
    smalto_error failure;
    double grace_end; /* 0 until an interrupt has ended the refinement. */
} builder;

/* An interrupt that ends the refinement must not also cut short the export of what it has found, so
 * the library sees the caller's stop token through this. */
static bool must_stop(const builder *self)
{
    if (self->grace_end > 0.0) {
        return clock_now() >= self->grace_end;
    }
    const double deadline = self->outer.deadline;
    return self->ended != STOP_PRECISION || stop_is_cancelled(&self->outer) ||
           (deadline > 0.0 && clock_now() >= deadline - self->finishing * self->slowness);
}

static bool should_stop(void *context)
{
    return must_stop(context);
}

static double visit_cost(const layout *exported)
{
    const bool sweeps = export_steps(exported) != SOLVE_UNBOUNDED && !export_is_stepwise(exported);
    return sweeps ? SWEEP_COST : VISIT_COST;
}

static double solving_work(const layout *exported)
{
    const uint64_t steps = export_steps(exported);
    const double each = exported->counts_steps     ? PASS_COST
                        : steps == SOLVE_UNBOUNDED ? PASS_COST + VISIT_COST * ENDLESS_VISITS
                                                   : (double)steps * visit_cost(exported);
    return 2.0 * each * (double)exported->process.transition_count;
}

static double writing_work(const layout *exported)
{
    return WRITE_COST * (double)exported->process.transition_count +
           CELL_COST * (double)exported->cell_count;
}

static size_t process_bytes(const mdp *process)
{
    return 20 * process->transition_count + 5 * process->row_count + 4 * process->state_count;
}

static size_t building_bytes(const step_graph *graph, const mdp *process)
{
    return 2 * graph->node_count * sizeof(graph_node) + graph->successor_count * sizeof(graph_id) +
           graph->weight_count * sizeof(interval) + 2 * process_bytes(process) +
           40 * process->state_count;
}

static size_t solving_bytes(const layout *exported)
{
    const mdp *process = &exported->process;
    return export_steps(exported) == SOLVE_UNBOUNDED
               ? solve_bytes(process->state_count, process->row_count, process->transition_count)
               : process_bytes(process) + 64 * process->state_count + 16 * process->row_count;
}

/* What the limits on work and time leave, and the one that leaves less. */
static double work_left(const builder *self, stop_reason *tightest)
{
    const double work = self->result->bounds.options.work * 1e9;
    const uint64_t done = self->work + (self->session != NULL ? refinement_work(self->session) : 0);
    const double counted = work > 0.0 ? work - (double)done : 1e18;
    const double timed =
        self->outer.deadline > 0.0 ? (self->outer.deadline - clock_now()) / self->slowness : 1e18;
    *tightest = timed < counted ? STOP_TIME : STOP_WORK;
    return greater(lesser(counted, timed), 0.0);
}

static size_t bytes_left(const builder *self)
{
    const size_t held = refinement_bytes(self->session) +
                        2 * cell_map_bytes(&self->result->bounds.found.map) +
                        process_bytes(&self->result->exported.process);
    return self->bytes > held ? self->bytes - held : 0;
}

/* Returns STOP_PRECISION if the layout is whole, and otherwise the limit that it passes. */
static stop_reason lay_out(layout *made, builder *self, bool is_tree)
{
    const export_result *result = self->result;
    const model *loop = result->bounds.loop;
    stop_reason tightest = STOP_WORK;
    /* A failure must leave enough to finish the export that is kept, or else to try another. */
    const double left = work_left(self, &tightest);
    const double work = greater(self->has_export ? left - self->finishing : 0.6 * left, 1e5);
    const size_t affordable = (size_t)(work / (BUILD_COST + WRITE_COST));
    const size_t fit = 1 + bytes_left(self) / self->building_bytes;
    const size_t wanted = result->options.most_transitions;
    /* A partition's graph may be larger than its layout. */
    step_graph graph = {.limit = smaller(smaller(affordable, fit), is_tree ? wanted : SIZE_MAX)};
    const uint64_t stepping = refine_graph(&graph, self->session, (uint64_t)work);
    const double rest = greater(work - (double)stepping, 0.0) / (BUILD_COST + WRITE_COST);
    const layout_request request = {.horizon = loop->endless ? SOLVE_UNBOUNDED : loop->horizon,
                                    .flat = result->options.flat,
                                    .is_tree = is_tree,
                                    .most_transitions =
                                        smaller(smaller((size_t)rest, fit), wanted)};
    const bool has_graph = !graph.full && !graph.exhausted;
    self->status = graph.exhausted ? FAIL_MEMORY(&self->failure)
                   : has_graph     ? layout_build(made, &graph, &request, &self->failure)
                                   : SMALTO_OK;
    const size_t size =
        made->estimate > 0 ? request.most_transitions : made->process.transition_count;
    self->work += stepping + BUILD_COST * larger(size, graph.successor_count);
    self->refused_size = graph.full ? graph.offered : made->estimate;
    if (size > 1000 && made->estimate == 0) {
        self->building_bytes = 1 + building_bytes(&graph, &made->process) / size;
    }
    graph_free(&graph);
    if (self->status != SMALTO_OK) {
        return STOP_MEMORY;
    }
    if (has_graph && made->estimate == 0) {
        return STOP_PRECISION;
    }
    return request.most_transitions == wanted ? STOP_CELLS
           : request.most_transitions == fit  ? STOP_MEMORY
                                              : tightest;
}

/* Returns as lay_out does, also counting what is still to be done with the layout. */
static stop_reason judge(const builder *self, const layout *made, const refine_result *found)
{
    stop_reason tightest = STOP_WORK;
    const double left = work_left(self, &tightest);
    if (must_stop(self) && (self->has_export || !stop_is_cancelled(&self->outer)) &&
        found->used == &unroll_method) {
        return stop_is_cancelled(&self->outer) ? STOP_INTERRUPT : STOP_TIME;
    }
    if (solving_bytes(made) + cell_map_bytes(&found->map) > self->bytes) {
        return STOP_MEMORY;
    }
    /* Solving can be cut short, so a first export need only be written. */
    const double finishing = writing_work(made) + (self->has_export ? solving_work(made) : 0.0);
    return finishing > greater(left, 1e6) ? tightest : STOP_PRECISION;
}

/* Plans the next export after one that took `building`, as if all grew with the session's work. */
static void plan_next(builder *self, double building)
{
    const layout *kept = &self->result->exported;
    stop_reason tightest = STOP_WORK;
    const double by_work =
        work_left(self, &tightest) / (building + self->finishing + (double)self->built_at);
    const size_t bytes =
        self->building_bytes * kept->process.transition_count + refinement_bytes(self->session) / 2;
    const double by_memory = lesser((double)bytes_left(self) / (double)bytes,
                                    (double)self->bytes / (double)solving_bytes(kept));
    const double growth = PLANNED_SHARE * lesser(by_work, by_memory);
    /* An export may grow faster than that, so the limits are approached in steps. */
    const double step = lesser(lesser(growth, greater(sqrt(growth), 2.0)), MOST_GROWTH);
    self->next_build = 1 + (uint64_t)(step * (double)self->built_at);
    if (growth < LEAST_GROWTH) {
        self->ended = by_memory < by_work ? STOP_MEMORY : tightest;
    }
}

/* Keeps the session's export if it fits. Returns as lay_out does. */
static stop_reason build(builder *self)
{
    export_result *result = self->result;
    const double started = clock_now();
    const uint64_t before = self->work;
    refine_result found;
    self->status = refine_read(&found, self->session, true, &self->failure);
    if (self->status != SMALTO_OK) {
        return STOP_MEMORY;
    }
    self->refused_cells = found.map.count;
    self->refused_unrolling = found.used == &unroll_method;
    layout made = {0};
    stop_reason misfit = lay_out(&made, self, self->refused_unrolling);
    const double building = (double)(self->work - before);
    if (building > 1e7) {
        self->slowness = greater((clock_now() - started) / building, 1e-9);
    }
    misfit = misfit == STOP_PRECISION ? judge(self, &made, &found) : misfit;
    if (misfit != STOP_PRECISION) {
        refine_result_free(&found);
        mdp_free(&made.process);
        return misfit;
    }
    refine_result_free(&result->bounds.found);
    mdp_free(&result->exported.process);
    result->bounds.found = found;
    result->exported = made;
    self->has_export = true;
    self->built_at = found.work;
    self->finishing = solving_work(&made) + writing_work(&made);
    plan_next(self, building);
    return STOP_PRECISION;
}

static void between_rounds(void *context, const cell_tally *tally)
{
    builder *self = context;
    if (self->asked->progress != NULL) {
        self->asked->progress(self->asked->context, tally);
    }
    if (refinement_work(self->session) < self->next_build || must_stop(self)) {
        return;
    }
    const stop_reason misfit = build(self);
    if (misfit == STOP_CELLS) {
        /* Only the last export is refused for its transitions, since the method may yet change. */
        self->next_build = UINT64_MAX;
    } else if (misfit != STOP_PRECISION) {
        self->ended = misfit;
    }
}

/* Refines with the plan, and sets `ended` to the reason for the export that is kept, or for none.
 */
static smalto_status refine(builder *self, const analysis_options *plan, smalto_error *error)
{
    self->ended = STOP_PRECISION;
    self->built_at = UINT64_MAX;
    TRY(refine_open(&self->session, self->result->bounds.loop, plan, error));
    /* Half of the work is the most that could leave enough for the export. */
    stop_reason stopped =
        refine_continue(self->session, plan->work > 0 ? 1 + options_work(plan) / 2 : 0);
    const bool interrupted = stop_is_cancelled(&self->outer);
    const bool is_built = refinement_work(self->session) == self->built_at;
    if (stopped == STOP_INTERRUPT && !interrupted) {
        stopped = self->ended != STOP_PRECISION ? self->ended : STOP_TIME;
    }
    self->grace_end = interrupted ? clock_now() + GRACE_SECONDS : 0.0;
    const bool tries = self->ended == STOP_PRECISION || interrupted;
    const stop_reason misfit = tries && !is_built ? build(self) : STOP_PRECISION;
    self->ended = misfit != STOP_PRECISION ? misfit : stopped;
    self->has_export = self->has_export && (misfit != STOP_CELLS || interrupted);
    self->work += refinement_work(self->session);
    refine_close(self->session);
    self->session = NULL;
    const bool survives =
        self->status == SMALTO_OK || (self->status == SMALTO_ERR_MEMORY && self->has_export);
    return survives ? SMALTO_OK : FAIL_AS(error, self->status, "%s", self->failure.message);
}

static smalto_status refuse(const builder *self, smalto_error *error)
{
    const char *what = self->refused_unrolling ? "unrolling" : "partition";
    const char *plural = self->refused_cells == 1 ? "" : "s";
    const char *remedy =
        self->refused_unrolling
            ? "a shorter --horizon, with fewer --max-cells or with --method partition"
            : "fewer --max-cells or a shorter --horizon";
    if (self->ended != STOP_CELLS) {
        return FAIL_INPUT(error,
                          "the %s of %zu cell%s is too large to export within the limit on %s. "
                          "Shrink it with %s, or raise --%s",
                          what, self->refused_cells, plural, stop_reason_name(self->ended), remedy,
                          stop_reason_name(self->ended));
    }
    return FAIL_INPUT(
        error,
        "the %s of %zu cell%s is too large to export: about %.2g transitions or more, against a "
        "limit of %zu. Shrink it with %s, or raise --max-transitions",
        what, self->refused_cells, plural, (double)self->refused_size,
        self->result->options.most_transitions, remedy);
}

static void leave_for_solving(export_solving *solving, builder *self)
{
    const layout *exported = &self->result->exported;
    const double work = self->result->bounds.options.work * 1e9;
    const double writing = writing_work(exported);
    const double left = greater(work - (double)self->work - writing, 0.0);
    *solving = (export_solving){work > 0.0 ? 1 + (uint64_t)(left / 2 / visit_cost(exported)) : 0,
                                self->outer};
    if (self->grace_end > 0.0) {
        solving->stop = (stop_token){.deadline = self->grace_end};
    } else if (solving->stop.deadline > 0.0) {
        solving->stop.deadline = greater(self->outer.deadline - writing * self->slowness, DBL_MIN);
    }
    self->result->bounds.found.stopped = self->ended;
    const double solving_counted =
        work > 0.0 ? lesser(solving_work(exported), left) : solving_work(exported);
    self->result->bounds.found.work = self->work + (uint64_t)(writing + solving_counted);
}

smalto_status export_build(export_result *result, export_solving *solving,
                           const analysis_options *refining, smalto_error *error)
{
    const model *loop = result->bounds.loop;
    TRY(verify_check_memory(&result->bounds.options, loop, error));
    analysis_options plan = result->bounds.options;
    verify_divide_memory(&plan, loop);
    builder self = {.result = result,
                    .asked = refining,
                    .outer = refining->stop != NULL ? *refining->stop : (stop_token){0},
                    .bytes = plan.cell_bytes,
                    .slowness = 1.5e-9,
                    .building_bytes = USUAL_BUILDING_BYTES};
    const stop_token stop = {.cancelled = should_stop, .context = &self};
    plan.stop = &stop;
    plan.pool = NULL;
    plan.progress = between_rounds;
    plan.context = &self;
    plan.cell_bytes /= 2;
    const bool is_limited = plan.work > 0 || self.outer.deadline > 0.0 || refining->memory > 0;
    const uint64_t work = options_work(&plan);
    const uint64_t trial = work > 0 ? smaller(TRIAL_WORK, work / 20) : TRIAL_WORK;
    /* If the first export does not fit, that of fewer cells may. A partition's of one cell does. */
    const struct {
        const method *only;
        uint64_t first_build;
    } tries[] = {{NULL, trial}, {&unroll_method, trial / 20}, {&partition_method, 0}};
    const method *asked = plan.method == NULL && loop->endless ? &partition_method : plan.method;
    for (size_t i = 0; i < COUNT_OF(tries) && !self.has_export && self.ended != STOP_CELLS; i++) {
        const bool repeats = i == 1 && self.refused_unrolling && self.refused_cells > 1;
        if (asked != NULL ? asked == tries[i].only : i != 1 || repeats) {
            plan.method = tries[i].only;
            plan.work = 1e-9 * (double)(work > self.work ? work - self.work : work > 0);
            self.next_build =
                is_limited || (i > 0 && asked == NULL) ? tries[i].first_build : UINT64_MAX;
            TRY(refine(&self, &plan, error));
        }
    }
    if (!self.has_export) {
        return refuse(&self, error);
    }
    leave_for_solving(solving, &self);
    return SMALTO_OK;
}
