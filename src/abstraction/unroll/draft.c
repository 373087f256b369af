#include "abstraction/unroll/draft.h"

#include <stdlib.h>

#include "base/array.h"

enum {
    /* Beyond this, finished subtrees are kept only as their bounds. */
    MOST_NODES = 1 << 16
};

bool draft_start(draft *sketch, size_t symbols)
{
    sketch->node_count = sketch->row_numbers = 0;
    sketch->symbols = symbols;
    sketch->can_guide = true;
    sketch->blamed = (blame){0};
    return draft_add_branch(sketch, 0, interval_point(1.0), false);
}

void draft_free(draft *sketch)
{
    free(sketch->nodes);
    free(sketch->rows);
    free(sketch->values);
    free(sketch->rates);
    *sketch = (draft){.loop = sketch->loop};
}

static bool is_full(const draft *sketch)
{
    return sketch->node_count > MOST_NODES ||
           (sketch->most_bytes > 0 && draft_size(sketch) > sketch->most_bytes);
}

bool draft_add_branch(draft *sketch, uint32_t label, interval chance, bool ended)
{
    if (!ARRAY_RESERVE(sketch->nodes, sketch->node_capacity, sketch->node_count + 1)) {
        return false;
    }
    sketch->nodes[sketch->node_count++] = (outline_node){
        .chance = chance,
        .label = label,
        .first_row = (uint32_t)sketch->row_numbers,
        .ended = ended,
        .size = 1,
        .action = NO_ACTION,
        .bounds = {0.0, 1.0},
    };
    return true;
}

void draft_add_row(draft *sketch, const double *row, double slack)
{
    outline_node *node = &sketch->nodes[sketch->node_count - 1];
    const size_t stride = sketch->symbols + 2;
    if (node->row_count == UINT8_MAX ||
        !ARRAY_RESERVE(sketch->rows, sketch->row_capacity, sketch->row_numbers + stride)) {
        return;
    }
    double *kept = sketch->rows + sketch->row_numbers;
    for (size_t i = 0; i + 1 < stride; i++) {
        kept[i] = row[i];
    }
    kept[stride - 1] = slack;
    sketch->row_numbers += stride;
    node->row_count++;
}

void draft_collapse(draft *sketch, size_t index, interval bounds, unsigned marks)
{
    outline_node *node = &sketch->nodes[index];
    node->size = 1;
    node->bounds = bounds;
    node->marks = (uint8_t)(bounds_are_final(bounds) ? marks & MARK_RATED : marks | MARK_OPEN);
    sketch->node_count = index + 1;
    sketch->row_numbers = node->first_row + node->row_count * (sketch->symbols + 2);
}

void draft_leaf(draft *sketch, size_t index, interval bounds, unsigned marks, double weight)
{
    draft_collapse(sketch, index, bounds, marks);
    if (bounds_are_final(bounds)) {
        return;
    }
    const double loss = weight * (bounds.hi - bounds.lo);
    sketch->blamed.total += loss;
    sketch->blamed.unexplained += loss;
    *((marks & MARK_CUT) != 0 ? &sketch->blamed.cut : &sketch->blamed.slack) += loss;
}

/* Shares `loss` among the symbols by how far each moves the row across the region. */
static void blame_row(blame *blamed, const constraints *region, const double *row, double slack,
                      double loss)
{
    double reach[CONSTRAINT_SYMBOLS];
    double radius = 0.0;
    for (size_t i = 0; i < region->symbols; i++) {
        reach[i] = 0.5 * fabs(row[1 + i]) * (region->box[i].hi - region->box[i].lo);
        radius += reach[i];
    }
    if (!(radius > 0.0 && radius + slack < INFINITY)) {
        blamed->slack += loss;
        blamed->unexplained += loss;
        return;
    }
    const double unit = loss / (radius + slack);
    for (size_t i = 0; i < region->symbols; i++) {
        blamed->symbol[i] += unit * reach[i];
    }
    blamed->slack += unit * slack;
    blamed->unexplained += unit * slack;
}

static void blame_guards(draft *sketch, size_t index, const constraints *region, double loss,
                         size_t row_count)
{
    const size_t stride = sketch->symbols + 2;
    for (size_t i = index + 1; i < sketch->node_count; i += sketch->nodes[i].size) {
        const outline_node *branch = &sketch->nodes[i];
        for (size_t r = 0; r < branch->row_count; r++) {
            const double *row = sketch->rows + branch->first_row + r * stride;
            blame_row(&sketch->blamed, region, row, row[stride - 1], loss / (double)row_count);
        }
    }
}

/* What a fork's branches have in common. */
typedef struct {
    size_t count, taken, row_count, unguarded;
    interval hull;
    double best_lower;
    double mean_gap; /* Over the branches that some run takes, weighted if they are random. */
    unsigned marks;
} survey;

/* Also lists the branches' bounds in sketch->values, and then their chances. */
static bool survey_branches(survey *found, draft *sketch, size_t index)
{
    const bool random = sketch->nodes[index].kind == FORK_RANDOM;
    *found = (survey){.hull = NO_RUNS};
    double mass = 0.0;
    for (size_t i = index + 1; i < sketch->node_count; i += sketch->nodes[i].size) {
        const outline_node *branch = &sketch->nodes[i];
        if (!ARRAY_RESERVE(sketch->values, sketch->value_capacity, 2 * found->count + 2)) {
            return false;
        }
        sketch->values[found->count++] = branch->bounds;
        found->marks |= branch->marks | (branch->row_count > 0 ? MARK_OPEN : 0U);
        if (bounds_have_runs(branch->bounds)) {
            const double share = random ? branch->chance.lo + branch->chance.hi : 1.0;
            found->taken++;
            found->row_count += branch->row_count;
            found->unguarded += branch->row_count == 0;
            found->hull = interval_hull(found->hull, branch->bounds);
            found->best_lower = greater(found->best_lower, branch->bounds.lo);
            found->mean_gap += share * (branch->bounds.hi - branch->bounds.lo);
            mass += share;
        }
    }
    found->mean_gap = mass > 0.0 ? found->mean_gap / mass : 0.0;
    return true;
}

static interval random_bounds(const draft *sketch, size_t index, size_t count)
{
    interval *chance = sketch->values + count;
    size_t k = 0;
    for (size_t i = index + 1; i < sketch->node_count; i += sketch->nodes[i].size) {
        chance[k++] = sketch->nodes[i].chance;
    }
    return expect_intervals(sketch->values, chance, count);
}

static interval fault_bounds(draft *sketch, size_t index, const survey *found)
{
    if (!ARRAY_RESERVE(sketch->rates, sketch->rate_capacity, found->count)) {
        return found->hull;
    }
    size_t k = 0;
    const size_t first_fault = index + 1 + sketch->nodes[index + 1].size;
    for (size_t i = first_fault; i < sketch->node_count; i += sketch->nodes[i].size) {
        sketch->rates[k++] = step_rate(sketch->loop, sketch->nodes[i].label - 1);
    }
    return expect_rates(sketch->values, sketch->rates, found->count);
}

static interval fork_bounds(draft *sketch, size_t index, survey *found)
{
    const fork_kind kind = sketch->nodes[index].kind;
    if (kind == FORK_CASES || kind == FORK_ACTIONS) {
        return found->hull;
    }
    /* Every state that meets this fork goes down each branch, so one without runs empties all. */
    if (found->taken < found->count) {
        return NO_RUNS;
    }
    if (kind == FORK_WORST) {
        return (interval){found->best_lower, found->hull.hi};
    }
    if (kind == FORK_RANDOM) {
        return random_bounds(sketch, index, found->count);
    }
    if (bounds_are_final(found->hull)) {
        return found->hull;
    }
    found->marks |= MARK_RATED;
    return fault_bounds(sketch, index, found);
}

void draft_close(draft *sketch, size_t index, const constraints *region, double weight,
                 const double *driver)
{
    survey found;
    if (!survey_branches(&found, sketch, index)) {
        draft_leaf(sketch, index, (interval){0.0, 1.0}, MARK_CUT, weight);
        return;
    }
    const interval bounds = fork_bounds(sketch, index, &found);
    outline_node *node = &sketch->nodes[index];
    const bool uncertain = node->kind == FORK_CASES || node->kind == FORK_ACTIONS;
    const double loss = weight * (bounds.hi - bounds.lo - found.mean_gap);
    if ((uncertain || driver != NULL) && loss > 0.0 && !bounds_are_final(bounds)) {
        sketch->blamed.total += loss;
        if (driver != NULL) {
            blame_row(&sketch->blamed, region, driver, 0.0, loss);
        } else {
            /* No smaller cell can rule out a branch that has no guards. */
            const double fixed = loss * (double)found.unguarded / (double)found.taken;
            blame_guards(sketch, index, region, loss - fixed, found.row_count);
            sketch->blamed.slack += fixed;
            sketch->blamed.unexplained += fixed;
        }
    }
    const bool must_stay = sketch->rates_vary && (found.marks & MARK_RATED) != 0;
    /* Probabilities that depend on the set say nothing new about a smaller one. */
    const bool spent = bounds_are_final(bounds) || driver != NULL;
    if ((spent && !must_stay) || !bounds_have_runs(bounds) || is_full(sketch)) {
        draft_collapse(sketch, index, bounds, found.marks & MARK_RATED);
        return;
    }
    node->bounds = bounds;
    node->size = (uint32_t)(sketch->node_count - index);
    node->marks = (uint8_t)((found.marks & (MARK_RATED | MARK_OPEN)) |
                            (bounds_are_final(bounds) ? 0U : MARK_OPEN));
}
