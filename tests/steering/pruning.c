#include "abstraction/unroll/steer/pruning.h"

#include "steering/wild.h"

static void draw_share(path_share *share)
{
    share->weight = wild_number(dice_uniform(0.0, 1.0));
    share->most = wild_number(dice_uniform(0.0, 1.0));
}

path_share pruning_start(pruning *self)
{
    /* All paths have one allowance, which is what makes the walk end. */
    const double most = 8.0 * (double)self->request->steps;
    path_share share = {.allowance = (size_t)(dice_chance(0.7) ? most : dice_scale(0.0, most))};
    draw_share(&share);
    return share;
}

void pruning_finish(pruning *self)
{
    walk_summary *summary = self->summary;
    summary->steps = dice_below(self->spent + 2);
    summary->landings = dice_below(self->spent + 2);
    summary->extra_branches = dice_below(self->spent + 2);
    for (size_t i = 0; i < self->walking->builder.loop->state_count; i++) {
        summary->influence[i] = wild_number(dice_uniform(0.0, 1.0));
    }
}

double pruning_lookahead(const pruning *self, path_share *share)
{
    (void)self;
    share->safe_moves = dice_chance(0.3) ? SIZE_MAX - dice_below(3) : dice_below(20);
    return wild_number(dice_scale(0.0, 1.0));
}

bool pruning_takes_step(const pruning *self, path_share *share, const state_set *runs,
                        interval known)
{
    (void)runs;
    draw_share(share);
    /* Giving up tests most where something is known. */
    return self->spent < share->allowance && dice_chance(known.hi - known.lo < 1.0 ? 0.7 : 0.997);
}

bool pruning_enter_step(pruning *self, const path_share *share, const state_set *runs)
{
    (void)share;
    (void)runs;
    self->spent++;
    return dice_chance(0.999);
}

bool pruning_takes_fork(const pruning *self, const path_share *share)
{
    return self->spent < share->allowance && dice_chance(0.997);
}

fork_shares pruning_share_fork(pruning *self, const step_fork *fork)
{
    self->spent += fork->count;
    return (fork_shares){NAN, NAN};
}

void pruning_share_branch(const pruning *self, path_share *share, fork_shares *shares,
                          const step_fork *fork, size_t i)
{
    (void)self;
    (void)shares;
    (void)fork;
    (void)i;
    draw_share(share);
}

bool pruning_keeps_fork(const residual_builder *builder, size_t node, bool reads_set)
{
    (void)builder;
    (void)node;
    (void)reads_set;
    return dice_chance(0.8);
}

bool pruning_prefers_leaf(const residual_tree *tree, size_t node, interval bounds)
{
    (void)tree;
    (void)node;
    (void)bounds;
    return dice_chance(0.1);
}
