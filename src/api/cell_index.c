#include "api/cell_index.h"

#include <math.h>
#include <stdlib.h>

enum {
    FAN = 8
};

smalto_status cell_index_build(cell_index *index, const cell_map *map, smalto_error *error)
{
    *index = (cell_index){.map = map, .counts = {map->count}, .boxes = {map->boxes}};
    const size_t sides = map->sides;
    while (index->counts[index->top] > FAN) {
        const interval *below = index->boxes[index->top];
        const size_t below_count = index->counts[index->top];
        const size_t count = (below_count + FAN - 1) / FAN;
        interval *hulls = calloc(count, sides * sizeof *hulls);
        if (hulls == NULL) {
            return FAIL_MEMORY(error);
        }
        for (size_t i = 0; i < below_count; i++) {
            for (size_t j = 0; j < sides; j++) {
                interval *hull = &hulls[i / FAN * sides + j];
                const interval side = below[i * sides + j];
                *hull = i % FAN == 0 ? side : interval_hull(*hull, side);
            }
        }
        index->top++;
        index->boxes[index->top] = hulls;
        index->counts[index->top] = count;
    }
    return SMALTO_OK;
}

void cell_index_free(cell_index *index)
{
    for (; index->top > 0; index->top--) {
        free(index->boxes[index->top]);
    }
}

static bool holds(const interval *box, const double *state, size_t sides)
{
    for (size_t i = 0; i < sides; i++) {
        if (!(box[i].lo <= state[i] && state[i] <= box[i].hi)) {
            return false;
        }
    }
    return true;
}

static bool search(interval *bounds, const cell_index *index, size_t level, size_t first,
                   const double *state)
{
    const size_t sides = index->map->sides;
    bool found = false;
    for (size_t i = first; i < first + FAN && i < index->counts[level]; i++) {
        if (!holds(&index->boxes[level][i * sides], state, sides)) {
            continue;
        }
        if (level > 0) {
            found |= search(bounds, index, level - 1, i * FAN, state);
        } else {
            const interval own = index->map->bounds[i];
            *bounds = (interval){fmax(bounds->lo, own.lo), fmin(bounds->hi, own.hi)};
            found = true;
        }
    }
    return found;
}

bool cell_index_find(interval *bounds, const cell_index *index, const double *state)
{
    *bounds = (interval){0, 1};
    return search(bounds, index, index->top, 0, state);
}
