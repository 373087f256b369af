#include "abstraction/unroll/builder.h"

#include <stdlib.h>

#include "base/array.h"

enum {
    /* Beyond this, finished subtrees are kept only as their bounds. */
    MOST_NODES = 1 << 16
};

bool residual_start(residual_builder *builder, size_t symbols)
{
    builder->node_count = builder->row_numbers = 0;
    builder->symbols = symbols;
    builder->can_guide = true;
    builder->scores = (split_scores){0};
    return residual_add_branch(builder, 0, interval_point(1.0), false);
}

void residual_builder_free(residual_builder *builder)
{
    free(builder->nodes);
    free(builder->rows);
    free(builder->values);
    free(builder->rates);
    *builder = (residual_builder){.loop = builder->loop};
}

static bool is_full(const residual_builder *builder)
{
    return builder->node_count > MOST_NODES ||
           (builder->most_bytes > 0 && residual_builder_size(builder) > builder->most_bytes);
}

bool residual_add_branch(residual_builder *builder, uint32_t label, interval chance, bool ended)
{
    if (!ARRAY_RESERVE(builder->nodes, builder->node_capacity, builder->node_count + 1)) {
        return false;
    }
    builder->nodes[builder->node_count++] = (residual_node){
        .chance = chance,
        .label = label,
        .first_row = (uint32_t)builder->row_numbers,
        .ended = ended,
        .size = 1,
        .action = NO_ACTION,
        .bounds = {0.0, 1.0},
    };
    return true;
}

void residual_add_row(residual_builder *builder, const double *row, double slack)
{
    residual_node *node = &builder->nodes[builder->node_count - 1];
    const size_t stride = builder->symbols + 2;
    if (node->row_count == UINT8_MAX ||
        !ARRAY_RESERVE(builder->rows, builder->row_capacity, builder->row_numbers + stride)) {
        return;
    }
    double *kept = builder->rows + builder->row_numbers;
    for (size_t i = 0; i + 1 < stride; i++) {
        kept[i] = row[i];
    }
    kept[stride - 1] = slack;
    builder->row_numbers += stride;
    node->row_count++;
}

void residual_collapse(residual_builder *builder, size_t index, interval bounds, unsigned marks)
{
    residual_node *node = &builder->nodes[index];
    node->size = 1;
    node->bounds = bounds;
    node->marks = (uint8_t)(bounds_are_final(bounds) ? marks & MARK_RATED : marks | MARK_OPEN);
    builder->node_count = index + 1;
    builder->row_numbers = node->first_row + node->row_count * (builder->symbols + 2);
}

void residual_leaf(residual_builder *builder, size_t index, interval bounds, unsigned marks,
                   double weight)
{
    residual_collapse(builder, index, bounds, marks);
    if (bounds_are_final(bounds)) {
        return;
    }
    const double loss = weight * (bounds.hi - bounds.lo);
    builder->scores.total += loss;
    builder->scores.unexplained += loss;
    *((marks & MARK_CUT) != 0 ? &builder->scores.cut : &builder->scores.slack) += loss;
}

/* Shares `loss` among the symbols by how far each moves the row across the region. */
static void blame_row(split_scores *scores, const constraints *region, const double *row,
                      double slack, double loss)
{
    double reach[CONSTRAINT_SYMBOLS];
    double radius = 0.0;
    for (size_t i = 0; i < region->symbols; i++) {
        reach[i] = 0.5 * fabs(row[1 + i]) * (region->box[i].hi - region->box[i].lo);
        radius += reach[i];
    }
    if (!(radius > 0.0 && radius + slack < INFINITY)) {
        scores->slack += loss;
        scores->unexplained += loss;
        return;
    }
    const double unit = loss / (radius + slack);
    for (size_t i = 0; i < region->symbols; i++) {
        scores->symbol[i] += unit * reach[i];
    }
    scores->slack += unit * slack;
    scores->unexplained += unit * slack;
}

static void blame_guards(residual_builder *builder, size_t index, const constraints *region,
                         double loss, size_t row_count)
{
    const size_t stride = builder->symbols + 2;
    for (size_t i = index + 1; i < builder->node_count; i += builder->nodes[i].size) {
        const residual_node *branch = &builder->nodes[i];
        for (size_t r = 0; r < branch->row_count; r++) {
            const double *row = builder->rows + branch->first_row + r * stride;
            blame_row(&builder->scores, region, row, row[stride - 1], loss / (double)row_count);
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
static bool survey_branches(survey *found, residual_builder *builder, size_t index)
{
    const bool random = builder->nodes[index].kind == FORK_RANDOM;
    *found = (survey){.hull = NO_RUNS};
    double mass = 0.0;
    for (size_t i = index + 1; i < builder->node_count; i += builder->nodes[i].size) {
        const residual_node *branch = &builder->nodes[i];
        if (!ARRAY_RESERVE(builder->values, builder->value_capacity, 2 * found->count + 2)) {
            return false;
        }
        builder->values[found->count++] = branch->bounds;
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

static interval random_bounds(const residual_builder *builder, size_t index, size_t count)
{
    interval *chance = builder->values + count;
    size_t k = 0;
    for (size_t i = index + 1; i < builder->node_count; i += builder->nodes[i].size) {
        chance[k++] = builder->nodes[i].chance;
    }
    return expect_intervals(builder->values, chance, count);
}

static interval fault_bounds(residual_builder *builder, size_t index, const survey *found)
{
    if (!ARRAY_RESERVE(builder->rates, builder->rate_capacity, found->count)) {
        return found->hull;
    }
    size_t k = 0;
    const size_t first_fault = index + 1 + builder->nodes[index + 1].size;
    for (size_t i = first_fault; i < builder->node_count; i += builder->nodes[i].size) {
        builder->rates[k++] = step_rate(builder->loop, builder->nodes[i].label - 1);
    }
    return expect_rates(builder->values, builder->rates, found->count);
}

static interval node_bounds(residual_builder *builder, size_t index, survey *found)
{
    const fork_kind kind = builder->nodes[index].kind;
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
        return random_bounds(builder, index, found->count);
    }
    if (bounds_are_final(found->hull)) {
        return found->hull;
    }
    found->marks |= MARK_RATED;
    return fault_bounds(builder, index, found);
}

void residual_close(residual_builder *builder, size_t index, const constraints *region,
                    double weight, const double *driver)
{
    survey found;
    if (!survey_branches(&found, builder, index)) {
        residual_leaf(builder, index, (interval){0.0, 1.0}, MARK_CUT, weight);
        return;
    }
    const interval bounds = node_bounds(builder, index, &found);
    residual_node *node = &builder->nodes[index];
    const bool uncertain = node->kind == FORK_CASES || node->kind == FORK_ACTIONS;
    const double loss = weight * (bounds.hi - bounds.lo - found.mean_gap);
    if ((uncertain || driver != NULL) && loss > 0.0 && !bounds_are_final(bounds)) {
        builder->scores.total += loss;
        if (driver != NULL) {
            blame_row(&builder->scores, region, driver, 0.0, loss);
        } else {
            /* No smaller cell can rule out a branch that has no guards. */
            const double fixed = loss * (double)found.unguarded / (double)found.taken;
            blame_guards(builder, index, region, loss - fixed, found.row_count);
            builder->scores.slack += fixed;
            builder->scores.unexplained += fixed;
        }
    }
    const bool must_stay = builder->rates_vary && (found.marks & MARK_RATED) != 0;
    /* Probabilities that depend on the set say nothing new about a smaller one. */
    const bool spent = bounds_are_final(bounds) || driver != NULL;
    if ((spent && !must_stay) || !bounds_have_runs(bounds) || is_full(builder)) {
        residual_collapse(builder, index, bounds, found.marks & MARK_RATED);
        return;
    }
    node->bounds = bounds;
    node->size = (uint32_t)(builder->node_count - index);
    node->marks = (uint8_t)((found.marks & (MARK_RATED | MARK_OPEN)) |
                            (bounds_are_final(bounds) ? 0U : MARK_OPEN));
}
