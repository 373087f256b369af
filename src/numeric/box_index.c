#include "numeric/box_index.h"

enum {
    BUCKET = 8
};

static void widen(interval *hull, const interval *box, size_t sides)
{
    for (size_t i = 0; i < sides; i++) {
        hull[i] = (interval){lesser(hull[i].lo, box[i].lo), greater(hull[i].hi, box[i].hi)};
    }
}

bool box_index_build(box_index *index, arena *memory, const interval *boxes, size_t sides,
                     size_t count)
{
    size_t buckets = 1;
    while (buckets * BUCKET < count) {
        buckets *= 2;
    }
    interval *hulls = arena_array(memory, 2 * buckets * sides + 1, sizeof *hulls);
    if (hulls == NULL) {
        return false;
    }
    for (size_t i = 0; i < 2 * buckets * sides; i++) {
        hulls[i] = (interval){INFINITY, -INFINITY};
    }
    for (size_t i = 0; i < count; i++) {
        widen(hulls + (buckets + i / BUCKET) * sides, boxes + i * sides, sides);
    }
    for (size_t node = 2 * buckets - 1; node > 1; node--) {
        widen(hulls + node / 2 * sides, hulls + node * sides, sides);
    }
    *index = (box_index){boxes, sides, count, buckets, hulls};
    return true;
}

static bool meet(const interval *a, const interval *b, size_t sides)
{
    for (size_t i = 0; i < sides; i++) {
        if (!(a[i].lo <= b[i].hi && b[i].lo <= a[i].hi)) {
            return false;
        }
    }
    return true;
}

typedef struct {
    const box_index *index;
    const interval *box;
    size_t from;
    uint64_t tests;
} search;

/* The node stands for the `size` boxes from `first`. */
static size_t look_below(search *query, size_t node, size_t first, size_t size)
{
    const box_index *index = query->index;
    query->tests++;
    if (first + size <= query->from ||
        !meet(index->hulls + node * index->sides, query->box, index->sides)) {
        return index->count;
    }
    if (size > BUCKET) {
        const size_t found = look_below(query, 2 * node, first, size / 2);
        return found < index->count ? found
                                    : look_below(query, 2 * node + 1, first + size / 2, size / 2);
    }
    for (size_t i = first > query->from ? first : query->from; i < first + size && i < index->count;
         i++) {
        query->tests++;
        if (meet(index->boxes + i * index->sides, query->box, index->sides)) {
            return i;
        }
    }
    return index->count;
}

size_t box_index_next(const box_index *index, const interval *box, size_t from, uint64_t *tests)
{
    search query = {index, box, from, 0};
    const size_t found = look_below(&query, 1, 0, index->buckets * BUCKET);
    *tests += query.tests;
    return found;
}
