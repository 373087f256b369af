#include "abstraction/unroll/steer/next.h"

#include "abstraction/cellwise/steer/batches.h"
#include "base/tuning.h"

static bool seeks_worst(const cell_terms *terms)
{
    return terms->options->aim == AIM_WORST || terms->options->aim == AIM_VERDICT;
}

double steer_negligible_gap(const cell_terms *terms, const start_cell *cell)
{
    const aim target = terms->options->aim;
    const double scale = target == AIM_GAP || target == AIM_WORST ? terms->options->precision
                                                                  : terms->loop->threshold.lo;
    return lesser(scale, tuning->unroll_cutoff_shortfall * steer_shortfall(terms, cell->bounds));
}

/* A set that is all error may still be safe, so some sizes of cell are followed through. */
bool steer_is_impatient(const start_cell *cell)
{
    return cell->depth % tuning->unroll_patient_depths != 0 && cell->axis != NO_AXIS;
}

/* Integers go first, since a walk takes their values one by one. Otherwise the side with the
 * highest score; what no guard explains is shared by the sides' influence, or else by their widths.
 */
static size_t choose_axis(const cell_terms *terms, const interval *box, const split_scores *scores,
                          const symbol_map *symbols, const double *influence)
{
    const model *loop = terms->loop;
    double total = 0.0;
    double widest = DBL_MIN;
    for (size_t i = 0; i < loop->state_count; i++) {
        total += influence != NULL ? influence[i] : 0.0;
        widest = seeks_worst(terms) ? greater(widest, steer_relative_width(loop, box, i)) : widest;
    }
    size_t best = NO_AXIS;
    double most = -1.0;
    size_t symbol = 0;
    for (size_t i = 0; i < loop->state_count; i++) {
        const bool has_symbol = symbol < symbols->count && symbols->side[symbol] == i;
        double score = has_symbol ? scores->symbol[symbol++] : 0.0;
        const double width = steer_relative_width(loop, box, i);
        if (width == 0.0) {
            continue;
        }
        if (loop->variables[i].kind == VARIABLE_INTEGER) {
            return i;
        }
        score += scores->unexplained * (influence != NULL && total > 0.0 && has_symbol
                                            ? influence[i] / total
                                            : width / (double)loop->state_count);
        score += tuning->unroll_width_score * scores->total * width;
        /* A guard's score stays however thin the cells along its border get. That shrinks their
         * volume but not their upper bound, so there the other sides must get their turn. */
        if (seeks_worst(terms)) {
            score *= sqrt(lesser(tuning->unroll_thin_aspect * width / widest, 1.0));
        }
        if (score > most) {
            most = score;
            best = i;
        }
    }
    return best;
}

/* Halving a cell saves about a fifth of the branches that our uncertainty adds in each step. That
 * pays once they multiply the cost of a whole path severalfold. */
static bool is_too_wide(const model *loop, const walker *walked)
{
    const double extra =
        (double)walked->summary.extra_branches / (double)(walked->summary.landings + 1);
    return loop->endless || (double)loop->horizon * extra > tuning->unroll_wide_branches;
}

static bool may_slice(const model *loop, const start_cell *cell, const walker *walked)
{
    const size_t bits = (size_t)(cell->detail + 1) * loop->noise_count * loop->horizon;
    return walked->summary.sliced && !loop->endless && bits <= tuning->unroll_slice_bits;
}

static cell_task task_after_walk(const cell_terms *terms, const start_cell *cell,
                                 const walker *walked, bool ran_out, bool may_split)
{
    const model *loop = terms->loop;
    const split_scores *scores = &walked->builder.scores;
    const bool may_deepen =
        scores->cut > 0.0 && cell->effort + tuning->cell_effort_step < CELL_MOST_EFFORT;
    const double needed = tuning->unroll_deepen_shortfall * steer_shortfall(terms, cell->bounds);
    if (may_deepen && scores->cut > tuning->unroll_deepen_share * lesser(scores->total, needed) &&
        !(may_split && ran_out && is_too_wide(loop, walked))) {
        return TASK_DEEPEN;
    }
    /* Noise is sliced in step with the cell's sides. */
    if (may_slice(loop, cell, walked) &&
        (!may_split || (scores->slack > tuning->unroll_slice_share * scores->total &&
                        cell->depth >= cell->detail * walked->symbols.count / 2))) {
        return TASK_SLICE;
    }
    return may_split ? TASK_SPLIT : may_deepen ? TASK_DEEPEN : TASK_NONE;
}

cell_proposal steer_after_walk(const cell_terms *terms, const start_cell *cell, const interval *box,
                               const walker *walked, size_t steps)
{
    const size_t axis = cell->depth < CELL_MOST_DEPTH
                            ? choose_axis(terms, box, &walked->builder.scores, &walked->symbols,
                                          walked->summary.influence)
                            : NO_AXIS;
    const bool ran_out = (double)walked->summary.steps > tuning->unroll_spent_share * (double)steps;
    return (cell_proposal){task_after_walk(terms, cell, walked, ran_out, axis != NO_AXIS), axis};
}

/* Whether splitting the cell again would gain more than walking it. A residual tree sorts the
 * volume well, but the largest bound in it hangs on slack, however little, that only a walk
 * removes. */
static bool has_more_to_say(const cell_terms *terms, const split_scores *scores)
{
    return !seeks_worst(terms) &&
           scores->slack + scores->cut < tuning->unroll_walk_share * scores->total;
}

cell_proposal steer_after_reuse(const cell_terms *terms, const start_cell *cell,
                                const interval *box, const split_scores *scores,
                                const symbol_map *symbols)
{
    if (bounds_are_final(cell->bounds)) {
        return (cell_proposal){TASK_NONE, cell->axis};
    }
    if (!has_more_to_say(terms, scores) || cell->depth >= CELL_MOST_DEPTH) {
        return (cell_proposal){TASK_BOUND, cell->axis};
    }
    const size_t axis = choose_axis(terms, box, scores, symbols, NULL);
    return (cell_proposal){axis != NO_AXIS ? TASK_SPLIT : TASK_BOUND, axis};
}

bool steer_replaces(cell_task next, size_t before, size_t after)
{
    return next != TASK_BOUND && before >= tuning->unroll_least_replaced &&
           tuning->unroll_replace_ratio * (double)after <= (double)before;
}
