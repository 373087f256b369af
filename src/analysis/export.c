#include "analysis/export.h"

#include <stdlib.h>

#include "abstraction/witness.h"
#include "markov/check.h"

/* Other checkers must find the same bounds to 1e-9. */
static const double PRECISION = 5e-10;

/* Up to this many transitions times steps, the slow way that keeps tiny bounds tight is quick. */
static const double STEPWISE_WORK = 2e7;

/* How long the export may go on after an interrupt has ended the refinement. Batch systems kill
 * soon after they ask. */
static const double GRACE_SECONDS = 3.0;

/* A stop that ends the refinement must not also cut short the export of what it has found, so the
 * library sees the caller's watch through this. */
typedef struct {
    const watch *outer;
    bool refining;
    bool interrupted; /* While refining... */
    double finish_by; /* ...which leaves until then. */
} export_watch;

static bool should_stop(void *context)
{
    const export_watch *self = context;
    if (self->refining) {
        return watch_expired(self->outer);
    }
    return self->interrupted ? watch_now() >= self->finish_by : watch_cancelled(self->outer);
}

static smalto_status refuse_size(const export_result *result, size_t size, smalto_error *error)
{
    const verify_result *bounds = &result->bounds;
    const bool unrolled = bounds->found.used == &unroll_method;
    const size_t cells = bounds->found.map.count;
    return FAIL_INPUT(
        error,
        "the %s of %zu cell%s is too large to export: about %.2g transitions or more, against a "
        "limit of %zu. Shrink it with %s, or raise --max-transitions",
        unrolled ? "unrolling" : "partition", cells, cells == 1 ? "" : "s", (double)size,
        result->options.most_transitions,
        unrolled ? "a shorter --horizon, with fewer --max-cells or with --method partition"
                 : "fewer --max-cells or a shorter --horizon");
}

static smalto_status abstract(export_result *result, step_graph *graph, const refine_options *plan,
                              export_watch *stop, smalto_error *error)
{
    refine_result *found = &result->bounds.found;
    refinement *session = NULL;
    TRY(refine_open(&session, result->bounds.loop, plan, error));
    const stop_reason stopped = refine_continue(session, plan->work);
    stop->refining = false;
    stop->interrupted = watch_cancelled(stop->outer);
    stop->finish_by = watch_now() + GRACE_SECONDS;
    const smalto_status status = refine_read(found, session, true, error);
    if (status == SMALTO_OK) {
        found->stopped = stopped == STOP_INTERRUPT && !stop->interrupted ? STOP_TIME : stopped;
        /* A partition's graph is no larger than the partition, which is already in memory. */
        graph->limit = found->used == &unroll_method ? result->options.most_transitions : 0;
        refine_graph(graph, session);
    }
    refine_close(session);
    return status;
}

static smalto_status lay_out(export_result *result, const step_graph *graph, smalto_error *error)
{
    const model *loop = result->bounds.loop;
    if (graph->exhausted) {
        return FAIL_MEMORY(error);
    }
    if (graph->full) {
        return refuse_size(result, graph->offered, error);
    }
    const layout_request request = {.horizon = loop->endless ? SOLVE_UNBOUNDED : loop->horizon,
                                    .flat = result->options.flat,
                                    .is_tree = result->bounds.found.used == &unroll_method,
                                    .most_transitions = result->options.most_transitions};
    TRY(layout_build(&result->exported, graph, &request, error));
    const size_t estimate = result->exported.estimate;
    return estimate > 0 ? refuse_size(result, estimate, error) : SMALTO_OK;
}

/* Replaces one end of each cell's bounds by the exported model's extreme probability. */
static smalto_status solve_extreme(export_result *result, const uint8_t *role, bool largest,
                                   const watch *limit, smalto_error *error)
{
    const layout *exported = &result->exported;
    /* Where steps are counted the bound changes nothing, and without it one pass is enough. */
    const uint64_t steps = exported->counts_steps ? SOLVE_UNBOUNDED : exported->step_bound;
    const solve_goal goal = {role, steps, largest, largest};
    const solve_settings settings = {
        .precision = PRECISION,
        .threads = result->bounds.options.threads,
        .limit = limit,
        .work = steps == SOLVE_UNBOUNDED
                    ? check_default_work(&exported->process, &(property){.steps = steps})
                    : 0,
        .stepwise = (double)steps * (double)exported->process.transition_count <= STEPWISE_WORK};
    solve_result solved;
    TRY(solve_reach(&solved, &exported->process, &goal, &settings, error));
    interval *bounds = result->bounds.found.map.bounds;
    /* An export that was cut short must not lose what the refinement proved. */
    const bool cut = watch_cancelled(limit);
    for (size_t cell = 0; cell < exported->cell_count; cell++) {
        const interval kept = cut ? bounds[cell] : (interval){0.0, 1.0};
        /* The exported model is another proof about the same cell. */
        (void)INVARIANT(largest ? solved.upper[cell] >= bounds[cell].lo
                                : solved.lower[cell] <= bounds[cell].hi);
        if (largest) {
            bounds[cell].hi = lesser(solved.upper[cell], kept.hi);
        } else {
            bounds[cell].lo = greater(solved.lower[cell], kept.lo);
        }
    }
    solve_result_free(&solved);
    return SMALTO_OK;
}

static void count_again(refine_result *found, const model *loop)
{
    const cell_map *map = &found->map;
    found->tally = (cell_tally){0};
    for (size_t cell = 0; cell < map->count; cell++) {
        const double before = found->tally.worst.lo;
        cell_tally_add(&found->tally, loop, map->boxes + cell * map->sides, map->bounds[cell]);
        if (found->tally.worst.lo > before) {
            witness_inside(found->worst_state, loop, map->boxes + cell * map->sides);
        }
    }
    cell_tally_close(&found->tally, loop);
    found->judged = verdict_of(loop, found->tally.worst);
    cell_map_free(&found->invariant);
}

static smalto_status solve_exported(export_result *result, const watch *limit, smalto_error *error)
{
    uint8_t *role = calloc(result->exported.process.state_count, 1);
    if (role == NULL) {
        return FAIL_MEMORY(error);
    }
    role[result->exported.cell_count] = ROLE_TARGET;
    role[result->exported.cell_count + 1] = ROLE_AVOID;
    smalto_status status = solve_extreme(result, role, true, limit, error);
    if (status == SMALTO_OK) {
        status = solve_extreme(result, role, false, limit, error);
    }
    free(role);
    count_again(&result->bounds.found, result->bounds.loop);
    return status == SMALTO_OK ? invariant_status(error) : status;
}

smalto_status export_run(export_result *result, const model *loop, const verify_options *refining,
                         const export_options *options, smalto_error *error)
{
    const double started = watch_now();
    *result = (export_result){.bounds = {.loop = loop, .options = verify_resolve(refining)},
                              .options = *options};
    if (options->most_transitions == 0) {
        result->options.most_transitions = EXPORT_DEFAULT_TRANSITIONS;
    }
    export_watch stop = {.outer = refining->limit, .refining = true};
    const watch limit = {.cancelled = should_stop, .context = &stop};
    refine_options plan = verify_plan(&result->bounds.options);
    plan.settings.limit = &limit;
    result->bounds.options.limit = NULL;
    result->bounds.options.progress = NULL;
    result->bounds.options.context = NULL;

    step_graph graph = {0};
    smalto_status status = abstract(result, &graph, &plan, &stop, error);
    if (status == SMALTO_OK) {
        status = lay_out(result, &graph, error);
    }
    graph_free(&graph);
    if (status == SMALTO_OK) {
        status = solve_exported(result, &limit, error);
    }
    if (watch_cancelled(stop.outer)) {
        result->bounds.found.stopped = STOP_INTERRUPT;
    }
    result->bounds.seconds = watch_now() - started;
    if (status != SMALTO_OK) {
        export_result_free(result);
    }
    return status;
}

void export_result_free(export_result *result)
{
    verify_result_free(&result->bounds);
    mdp_free(&result->exported.process);
}
