#include "abstraction/cellwise/steer/batches.h"

#include "abstraction/cellwise/job.h"
#include "base/count.h"

enum {
    /* Priorities are ranked in bins, eight for each power of two. */
    BIN_SHIFT = 49,
    BIN_COUNT = 1024 * 8
};

static inline double priority(const cell_terms *terms, const start_cell *cell)
{
    if (cell->task == TASK_NONE || (cell_is_too_costly(terms, cell) && cell->axis == NO_AXIS)) {
        return 0.0;
    }
    const interval bounds = cell->bounds;
    const aim target = terms->options->aim;
    if (target == AIM_GAP || target == AIM_MAP) {
        const double share = double_from_bits((uint64_t)(1023 - cell->depth) << 52U);
        return target == AIM_GAP ? share * (bounds.hi - bounds.lo)
               : verdict_of(terms->loop, bounds) == VERDICT_UNDECIDED ? share
                                                                      : 0.0;
    }
    /* Among equal upper bounds, larger cells go first. */
    const double scale = tuning->cell_priority_depth * tuning->cell_priority_depth;
    const double size = scale / (scale + (double)cell->depth * (double)cell->depth);
    if (target == AIM_WORST) {
        const double excess = bounds.hi - terms->worst_lower;
        return excess > terms->options->precision ? size * excess : 0.0;
    }
    return verdict_of(terms->loop, bounds) != VERDICT_SAFE ? size * bounds.hi : 0.0;
}

double steer_priority(const cell_terms *terms, const start_cell *cell)
{
    return priority(terms, cell);
}

static size_t bin_of(double value)
{
    return (size_t)(double_bits(lesser(value, 1.0)) >> BIN_SHIFT);
}

static double priority_of(size_t bin)
{
    return double_from_bits((uint64_t)bin << BIN_SHIFT);
}

double steer_least_priority(const cell_terms *terms, const job_costs *costs, const cell_tree *tree,
                            uint64_t work)
{
    uint32_t bins[BIN_COUNT] = {0};
    size_t candidates = 0;
    double total = 0.0;
    for (size_t i = 0; i < tree->cell_count; i++) {
        const double value = priority(terms, &tree->cells[i]);
        bins[bin_of(value)] += value > 0.0;
        candidates += value > 0.0;
        total += value;
    }
    const size_t least = tuning->cell_least_jobs;
    const double best = (double)candidates / tuning->cell_pass_parts;
    const double wanted = greater(lesser(best, (double)work / costs->job), (double)least);
    /* After a change of aim, a few large cells can hold nearly all of the gap. */
    const double enough = terms->options->aim == AIM_GAP ? tuning->cell_pass_gap * total : INFINITY;
    size_t bin = BIN_COUNT;
    double gain = 0.0;
    for (size_t found = 0; bin > 0 && (double)found < wanted && found < candidates &&
                           (gain < enough || found < least);) {
        found += bins[--bin];
        gain += bins[bin] * priority_of(bin);
    }
    return candidates > 0 ? greater(priority_of(bin), DBL_TRUE_MIN) : 0.0;
}

double steer_relative_width(const model *loop, const interval *box, size_t side)
{
    const model_variable *variable = &loop->variables[side];
    const double whole = 0.5 * variable->high.hi - 0.5 * variable->low.lo;
    return cells_can_halve(loop, side, box[side])
               ? (0.5 * box[side].hi - 0.5 * box[side].lo) / whole
               : 0.0;
}

size_t steer_widest_side(const model *loop, const interval *box)
{
    size_t best = NO_AXIS;
    double widest = 0.0;
    for (size_t i = 0; i < loop->state_count; i++) {
        const double width = steer_relative_width(loop, box, i);
        best = width > widest ? i : best;
        widest = greater(widest, width);
    }
    return best;
}

double steer_shortfall(const cell_terms *terms, interval bounds)
{
    const double threshold = terms->loop->threshold.lo;
    switch (terms->options->aim) {
    case AIM_GAP:
        return bounds.hi - bounds.lo;
    case AIM_WORST:
        return bounds.hi - greater(terms->worst_lower, bounds.lo);
    default:
        return lesser(bounds.hi - threshold, bounds.lo > 0.0 ? threshold - bounds.lo : 1.0);
    }
}

size_t steer_steps(const model *loop, unsigned effort)
{
    const size_t longest = tuning->cell_longest_path;
    const size_t path = loop->endless ? longest : smaller(loop->horizon, longest);
    return (path + tuning->cell_spare_steps) << effort;
}

static double step_cost(const job_costs *costs)
{
    return ((double)costs->step_work + tuning->cell_first_step_cost) / ((double)costs->steps + 1.0);
}

unsigned steer_most_effort(const model *loop, const job_costs *costs, uint64_t work)
{
    unsigned effort = 0;
    while (effort < CELL_MOST_EFFORT &&
           (double)steer_steps(loop, effort + 1) * step_cost(costs) <= (double)work) {
        effort++;
    }
    return effort;
}

size_t steer_batch_size(const job_costs *costs, uint64_t work)
{
    return larger(1 + (size_t)(tuning->cell_batch_share * (double)work / costs->job),
                  tuning->cell_least_jobs);
}

static size_t data_share(size_t free_bytes)
{
    return free_bytes / tuning->cell_wave_memory_parts;
}

size_t steer_wave_size(const cell_terms *terms, const job_costs *costs, const queued_job *jobs,
                       size_t count, uint64_t work, size_t free_bytes)
{
    const size_t fitting = data_share(free_bytes) / (2 * costs->largest_data + 1);
    const size_t most = smaller(count, larger(fitting, tuning->cell_least_wave));
    const double base =
        (double)steer_steps(terms->loop, 0) * (tuning->cell_step_spread * step_cost(costs));
    const double limit = tuning->cell_job_spread * costs->job;
    double dearest = 0.0;
    for (size_t i = 0; i < most; i++) {
        const start_cell *cell = jobs[i].cells;
        const unsigned more = jobs[i].splits              ? 1
                              : cell->task == TASK_DEEPEN ? tuning->cell_effort_step
                                                          : 0;
        const double cost = base * (double)(UINT64_C(1) << (cell->effort + more));
        dearest = greater(dearest, lesser(cost, limit));
        if ((double)(i + 1) * dearest > (double)work) {
            return i;
        }
    }
    return most;
}

/* Data only saves time, so it leaves room for the cells. */
size_t steer_data_room(const round_budget *budget, size_t held, size_t data_bytes)
{
    const double bytes = (double)budget->bytes;
    return (double)data_bytes < tuning->cell_data_share * bytes &&
                   (double)held < tuning->cell_data_until * bytes
               ? data_share(budget_free_bytes(budget, held))
               : 0;
}

/* Parcels shrink towards the end, so that all finish together. */
size_t steer_parcel(double job_cost, size_t left, size_t workers, size_t queued)
{
    const size_t size = larger(left / (tuning->cell_parcels * (workers + 1)),
                               1 + (size_t)(tuning->cell_least_parcel / job_cost));
    return left > (2 * queued + 1) * size ? size : 0;
}

uint64_t steer_next_round(uint64_t work, uint64_t left)
{
    const uint64_t next = (uint64_t)(tuning->cell_round_growth * (double)work);
    return left > 0 ? smaller(next, left) : next;
}

/* Rank 0 must find as much to do in the batch, in case it is back at once. A wave shows how many
 * answers there is memory for. */
size_t steer_parcel_ahead(double job_cost, uint64_t work, size_t batch, size_t wave, size_t workers)
{
    const size_t size = smaller((size_t)(tuning->cell_ahead_share * (double)work / job_cost),
                                smaller(batch / (workers + 1), 2 * wave / workers));
    return (double)size * job_cost >= tuning->cell_least_parcel ? size : 0;
}
