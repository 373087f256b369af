#include "abstraction/unroll/builder.h"

#include <stdlib.h>

#include "abstraction/unroll/steer/pruning.h"
#include "base/array.h"
#include "base/count.h"

static bool grow_nodes(residual_builder *builder, size_t count)
{
    residual_tree *tree = &builder->tree;
    const size_t before = builder->node_capacity;
    size_t room[] = {before, before, before};
    return count <= UINT32_MAX / 2 && ARRAY_RESERVE(tree->bounds, room[0], count) &&
           ARRAY_RESERVE(tree->chance, room[1], count) &&
           ARRAY_RESERVE(tree->contexts, room[2], count) &&
           ARRAY_RESERVE(tree->nodes, builder->node_capacity, count);
}

bool residual_start(residual_builder *builder, size_t symbols)
{
    if (builder->node_capacity == 0 && !grow_nodes(builder, 1)) {
        return false;
    }
    builder->tree.node_count = builder->unopened = 1;
    builder->tree.row_numbers = 0;
    builder->tree.symbols = symbols;
    builder->scores = (split_scores){0};
    residual_open(builder, 0, 0, interval_point(1.0), false);
    return true;
}

void residual_builder_free(residual_builder *builder)
{
    free(builder->tree.nodes);
    free(builder->tree.bounds);
    free(builder->tree.chance);
    free(builder->tree.contexts);
    free(builder->tree.rows);
    free(builder->rates);
    *builder = (residual_builder){.loop = builder->loop};
}

size_t residual_fork(residual_builder *builder, size_t node, fork_kind kind, size_t count,
                     fork_position position)
{
    residual_tree *tree = &builder->tree;
    const size_t first = tree->node_count;
    if (first + count > builder->node_capacity && !grow_nodes(builder, first + count)) {
        return 0;
    }
    tree->nodes[node].kind = (uint8_t)kind;
    tree->nodes[node].count = (uint16_t)smaller(count, UINT16_MAX);
    tree->nodes[node].first = (uint32_t)first;
    tree->contexts[node].position = position;
    tree->node_count += count;
    builder->unopened += count;
    return first;
}

void residual_add_row(residual_builder *builder, size_t node, const double *row, double slack)
{
    residual_tree *tree = &builder->tree;
    const size_t size = residual_row_size(tree);
    const size_t end = tree->row_numbers + size;
    if (tree->contexts[node].row_count == UINT8_MAX || end > UINT32_MAX ||
        !ARRAY_RESERVE(tree->rows, builder->row_capacity, end)) {
        return;
    }
    double *kept = tree->rows + tree->row_numbers;
    for (size_t i = 0; i + 1 < size; i++) {
        kept[i] = row[i];
    }
    kept[size - 1] = slack;
    tree->row_numbers = end;
    tree->contexts[node].row_count++;
}

void residual_collapse(residual_builder *builder, size_t node, interval bounds, unsigned marks)
{
    residual_tree *tree = &builder->tree;
    fork_node *fork = &tree->nodes[node];
    if (fork->count > 0) {
        const residual_context *context = &tree->contexts[node];
        tree->node_count = fork->first;
        tree->row_numbers = context->first_row + context->row_count * residual_row_size(tree);
        fork->kind = FORK_UNKNOWN;
        fork->count = 0;
    }
    fork->flags = (uint8_t)(bounds_are_final(bounds) ? marks & MARK_RATED : marks | MARK_OPEN);
    tree->bounds[node] = bounds;
}

void residual_leaf(residual_builder *builder, size_t node, interval bounds, unsigned marks,
                   double weight)
{
    residual_collapse(builder, node, bounds, marks);
    if ((builder->tree.nodes[node].flags & MARK_OPEN) != 0) {
        split_scores_add_leaf(&builder->scores, bounds, marks, weight);
    }
}

/* Adds MARK_RATED to the marks if it reads the rates. */
static interval fault_bounds(residual_builder *builder, const fork_node *fork, size_t count,
                             unsigned *marks)
{
    const residual_tree *tree = &builder->tree;
    const interval *values = tree->bounds + fork->first;
    interval hull = NO_RUNS;
    for (size_t i = 0; i < count; i++) {
        if (!bounds_have_runs(values[i])) {
            return NO_RUNS;
        }
        hull = interval_hull(hull, values[i]);
    }
    /* The hull holds at any rates, so a narrow one need never be bounded again. */
    if (bounds_are_final(hull) || !ARRAY_RESERVE(builder->rates, builder->rate_capacity, count)) {
        return hull;
    }
    *marks |= MARK_RATED;
    for (size_t i = 1; i < count; i++) {
        builder->rates[i - 1] = step_rate(builder->loop, tree->nodes[fork->first + i].label);
    }
    return fork_bounds(FORK_FAULTS, values, count, NULL, builder->rates);
}

void residual_close(residual_builder *builder, size_t node, size_t count, const constraints *region,
                    double weight, const double *driver)
{
    residual_tree *tree = &builder->tree;
    fork_node *fork = &tree->nodes[node];
    const size_t first = fork->first;
    unsigned marks = 0;
    for (size_t i = first; i < first + count; i++) {
        marks |= tree->nodes[i].flags | (tree->contexts[i].row_count > 0 ? MARK_OPEN : 0U);
    }
    const interval bounds =
        fork->kind == FORK_FAULTS
            ? fault_bounds(builder, fork, count, &marks)
            : fork_bounds(fork->kind, tree->bounds + first, count, tree->chance + first, NULL);
    const bool is_final = bounds_are_final(bounds);
    tree->bounds[node] = bounds;
    fork->flags = (uint8_t)((marks & (MARK_RATED | MARK_OPEN)) | (is_final ? 0U : MARK_OPEN));
    if (!is_final && (fork_has_guards(fork->kind) || driver != NULL)) {
        split_scores_add_fork(&builder->scores, tree, node, region, weight, driver);
    }
    if (count > fork->count || !pruning_keeps_fork(builder, node, driver != NULL)) {
        residual_collapse(builder, node, bounds, marks & MARK_RATED);
    }
}
