/* The starts from which the policy is proved unsafe and another controller is proved safe. */
#ifndef SMALTO_ANALYSIS_AVOIDABLE_H
#define SMALTO_ANALYSIS_AVOIDABLE_H

#include "analysis/shield/best.h"

enum {
    AVOIDABLE_LISTED = 10
};

typedef struct {
    cell_map map;    /* Boxes whose insides are disjoint, with the policy's bounds. */
    size_t *sources; /* For each: the best controller's cell that holds it. */
    double share;    /* Of the initial box, to a few roundings. */
    /* The boxes with the highest risk, from the worst down. They lie apart, and each has a proved
     * first action. */
    size_t listed[AVOIDABLE_LISTED], listed_count;
} avoidable_set;

/* Lays the policy's cells over the best controller's. Free the set either way. */
smalto_status avoidable_find(avoidable_set *found, const model *loop, const cell_map *before,
                             const best_result *best, smalto_error *error);
void avoidable_free(avoidable_set *found);

static inline const interval *avoidable_box(const avoidable_set *found, size_t index)
{
    return found->map.boxes + index * found->map.sides;
}

#endif
