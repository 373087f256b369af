#include "abstraction/unroll/steer/split_scores.h"

static void add_unexplained(split_scores *scores, double loss)
{
    scores->slack += loss;
    scores->unexplained += loss;
}

void split_scores_add_leaf(split_scores *scores, interval bounds, unsigned marks, double weight)
{
    const double loss = weight * (bounds.hi - bounds.lo);
    scores->total += loss;
    scores->unexplained += loss;
    *((marks & MARK_CUT) != 0 ? &scores->cut : &scores->slack) += loss;
}

/* Shares `loss` among the symbols by how far each moves the row across the region. */
static void add_row(split_scores *scores, const constraints *region, const double *row,
                    double slack, double loss)
{
    double reach[CONSTRAINT_SYMBOLS];
    double radius = 0.0;
    for (size_t i = 0; i < region->symbols; i++) {
        reach[i] = 0.5 * fabs(row[1 + i]) * (region->box[i].hi - region->box[i].lo);
        radius += reach[i];
    }
    if (!(radius > 0.0 && radius + slack < INFINITY)) {
        add_unexplained(scores, loss);
        return;
    }
    const double unit = loss / (radius + slack);
    for (size_t i = 0; i < region->symbols; i++) {
        scores->symbol[i] += unit * reach[i];
    }
    add_unexplained(scores, unit * slack);
}

/* Of the branches that some run takes. */
typedef struct {
    size_t count, rows, unguarded;
    double mean_gap; /* Weighted, if they are random. */
} branch_totals;

static branch_totals total_branches(const residual_tree *tree, const fork_node *fork)
{
    branch_totals found = {0};
    double mass = 0.0;
    for (size_t i = fork->first; i < fork->first + fork->count; i++) {
        if (bounds_have_runs(tree->bounds[i])) {
            const double share =
                fork->kind == FORK_RANDOM ? tree->chance[i].lo + tree->chance[i].hi : 1.0;
            found.count++;
            found.rows += tree->contexts[i].row_count;
            found.unguarded += tree->contexts[i].row_count == 0;
            found.mean_gap += share * (tree->bounds[i].hi - tree->bounds[i].lo);
            mass += share;
        }
    }
    found.mean_gap = mass > 0.0 ? found.mean_gap / mass : 0.0;
    return found;
}

void split_scores_add_fork(split_scores *scores, const residual_tree *tree, size_t node,
                           const constraints *region, double weight, const double *driver)
{
    const fork_node *fork = &tree->nodes[node];
    const branch_totals taken = total_branches(tree, fork);
    const double loss = weight * (tree->bounds[node].hi - tree->bounds[node].lo - taken.mean_gap);
    if (!(loss > 0.0)) {
        return;
    }
    scores->total += loss;
    if (driver != NULL) {
        add_row(scores, region, driver, 0.0, loss);
        return;
    }
    /* No smaller cell can rule out a branch that has no guards. */
    const double fixed = loss * (double)taken.unguarded / (double)taken.count;
    for (size_t i = fork->first; i < fork->first + fork->count; i++) {
        for (size_t r = 0; r < tree->contexts[i].row_count; r++) {
            const double *row = residual_row(tree, i, r);
            add_row(scores, region, row, row[tree->symbols + 1],
                    (loss - fixed) / (double)taken.rows);
        }
    }
    add_unexplained(scores, fixed);
}

double split_scores_share(const residual_tree *tree, const model *loop, const fork_node *fork,
                          size_t k, size_t taken)
{
    if (fork->kind == FORK_RANDOM) {
        return interval_middle(tree->chance[fork->first + k]);
    }
    if (fork->kind != FORK_FAULTS) {
        return 1.0 / (double)taken;
    }
    const fork_node *branches = tree->nodes + fork->first;
    if (k > 0) {
        return step_rate(loop, branches[k].label).most.hi;
    }
    double rest = 1.0;
    for (size_t i = 1; i < fork->count; i++) {
        rest -= step_rate(loop, branches[i].label).least.lo;
    }
    return greater(rest, 0.0);
}
