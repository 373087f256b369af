#include "abstraction/unroll/steer/split_scores.h"

#include "steering/wild.h"

static void draw_scores(split_scores *scores)
{
    double *const numbers[] = {&scores->total, &scores->slack, &scores->unexplained, &scores->cut,
                               &scores->symbol[dice_below(CONSTRAINT_SYMBOLS)]};
    *numbers[dice_below(COUNT_OF(numbers))] = wild_number(dice_uniform(0.0, 1.0));
}

void split_scores_add_leaf(split_scores *scores, interval bounds, unsigned marks, double weight)
{
    (void)bounds;
    (void)marks;
    (void)weight;
    draw_scores(scores);
}

void split_scores_add_fork(split_scores *scores, const residual_tree *tree, size_t node,
                           const constraints *region, double weight, const double *driver)
{
    (void)tree;
    (void)node;
    (void)region;
    (void)weight;
    (void)driver;
    draw_scores(scores);
}

double split_scores_share(const residual_tree *tree, const model *loop, const fork_node *fork,
                          size_t k, size_t taken)
{
    (void)tree;
    (void)loop;
    (void)fork;
    (void)k;
    (void)taken;
    return wild_number(dice_uniform(0.0, 1.0));
}
