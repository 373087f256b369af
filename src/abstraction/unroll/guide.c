#include "abstraction/unroll/guide.h"

const residual_node *guide_past(const residual_node *guide, uint64_t clock)
{
    while (guide != NULL && guide->size > 1 && guide->kind == FORK_CASES && guide->clock <= clock) {
        const residual_node *survivors = NULL;
        for (const residual_node *branch = guide + 1; branch < guide + guide->size;
             branch += branch->size) {
            if (!branch->ended && survivors != NULL) {
                return NULL;
            }
            survivors = branch->ended ? survivors : branch;
        }
        guide = survivors;
    }
    return guide;
}

const residual_node *guide_branch(const residual_node *guide, const step_fork *fork, uint64_t clock,
                                  uint32_t label, size_t *passed)
{
    const fork_kind kind = fork->kind;
    if (guide == NULL || guide->size == 1 || guide->clock > clock) {
        /* If the guide has no fork here, its bounds hold on each side of our uncertainty. */
        return kind == FORK_CASES || kind == FORK_ACTIONS || fork->count == 1 ? guide : NULL;
    }
    if (guide->kind != kind || guide->clock != clock) {
        return NULL;
    }
    const residual_node *branches = guide + 1;
    while (*passed + 1 < guide->size && branches[*passed].label < label) {
        *passed += branches[*passed].size;
    }
    return *passed + 1 < guide->size && branches[*passed].label == label ? &branches[*passed]
                                                                         : NULL;
}

bool guide_copy(residual_builder *builder, const residual_node *guide)
{
    const size_t index = builder->node_count - 1;
    const residual_node branch = builder->nodes[index];
    for (size_t i = 1; i < guide->size; i++) {
        if (!residual_add_branch(builder, 0, guide[i].chance, false)) {
            return false;
        }
        builder->nodes[index + i] = guide[i];
        builder->nodes[index + i].first_row = (uint32_t)builder->row_numbers;
    }
    residual_node *node = &builder->nodes[index];
    *node = *guide;
    node->chance = branch.chance;
    node->label = branch.label;
    node->first_row = branch.first_row;
    node->row_count = branch.row_count;
    node->ended = branch.ended;
    return true;
}
