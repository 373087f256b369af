/* A table of boxes, each with a law, lowered to a tree of `?:`. A set then meets only the borders
 * that cross it, and is cut at each. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "system/load/loader.h"

enum {
    MAX_AXES = 64,
    MAX_DEPTH = 48 /* Below this the regions are tried in turn, which keeps the cost linear. */
};

/* An open end has an infinite `nominal`. */
typedef struct {
    scalar low, high;
} side;

static const side WHOLE_AXIS = {{.nominal = -INFINITY}, {.nominal = INFINITY}};

typedef struct {
    size_t order; /* The first in the file wins where boxes overlap. */
    side *sides;  /* One for each axis. */
    expr_id *controls;
    double key; /* What it is being sorted by. */
} region;

typedef struct {
    loader *self;
    expr_id no_value; /* What a state in no box gets. */
    size_t axis_count;
    const char *names[MAX_AXES];
    expr_id positions[MAX_AXES];
    scalar tops[MAX_AXES];  /* The highest end on each axis: the one that belongs to its boxes. */
    side reached[MAX_AXES]; /* What the cuts above the part being built leave of each axis. */
} table;

static size_t find_axis(const table *all, const char *name)
{
    size_t axis = 0;
    while (axis < all->axis_count && strcmp(all->names[axis], name) != 0) {
        axis++;
    }
    return axis;
}

static smalto_status list_axes(table *all, const json_value *regions)
{
    JSON_EACH (entry, regions) {
        JSON_EACH (member, json_find(entry, "box")) {
            const size_t axis = find_axis(all, member->key);
            if (axis == MAX_AXES) {
                return REFUSE(all->self, member, "the boxes have more than the limit of %d axes",
                              MAX_AXES);
            }
            if (axis == all->axis_count) {
                TRY(resolve_key(&all->positions[axis], all->self, member, SEE_OUTPUTS));
                all->names[axis] = member->key;
                all->reached[axis] = WHOLE_AXIS;
                all->tops[all->axis_count++] = WHOLE_AXIS.low;
            }
        }
    }
    return SMALTO_OK;
}

static smalto_status read_side(side *range, loader *self, const json_value *value)
{
    TRY(value_expect_pair(self, value, "[0, 1] or [0, null]"));
    if (value->first->type != JSON_NULL) {
        TRY(value_number(&range->low, self, value->first));
    }
    if (value->first->next->type != JSON_NULL) {
        TRY(value_number(&range->high, self, value->first->next));
    }
    if (range->low.nominal >= range->high.nominal) {
        return REFUSE(self, value, "the box is empty; give [lo, hi] with lo below hi");
    }
    return SMALTO_OK;
}

/* Whether `a` is certainly at most `b`, however a varied constant falls. */
static bool precedes(const scalar *a, const scalar *b)
{
    return isfinite(a->nominal) && isfinite(b->nominal) &&
           (a->id == b->id || a->value.hi <= b->value.lo);
}

static smalto_status raise_top(scalar *top, loader *self, const scalar *end, const json_value *box)
{
    if (top->nominal == INFINITY || precedes(end, top)) {
        return SMALTO_OK;
    }
    if (top->nominal == -INFINITY || end->nominal == INFINITY || precedes(top, end)) {
        *top = *end;
        return SMALTO_OK;
    }
    return value_of_node(top, self, box, expr_binary(self->graph, EXPR_MAX, top->id, end->id));
}

static smalto_status read_region(region *box, table *all, const json_value *entry)
{
    loader *self = all->self;
    BORROW(self, box->sides, all->axis_count);
    BORROW(self, box->controls, self->loop->control_count);
    for (size_t axis = 0; axis < all->axis_count; axis++) {
        box->sides[axis] = WHOLE_AXIS;
    }
    JSON_EACH (member, json_find(entry, "box")) {
        if (member->type != JSON_NULL) {
            TRY(read_side(&box->sides[find_axis(all, member->key)], self, member));
        }
    }
    for (size_t axis = 0; axis < all->axis_count; axis++) {
        TRY(raise_top(&all->tops[axis], self, &box->sides[axis].high, entry));
    }
    return value_controls(box->controls, self, json_find(entry, "controls"), SEE_OUTPUTS, false);
}

/* That `x` is below a box's upper `end`, or on it if that is the axis's `top`. Rounding or a varied
 * constant may leave open whether it is. */
static expr_id under_end(expr_graph *graph, expr_id x, const scalar *end, const scalar *top)
{
    const expr_id is_lower = isfinite(top->nominal)
                                 ? expr_binary(graph, EXPR_LESS, end->id, top->id)
                                 : expr_truth(graph, true);
    return expr_select(graph, is_lower, expr_binary(graph, EXPR_LESS, x, end->id),
                       expr_unary(graph, EXPR_NOT, expr_binary(graph, EXPR_LESS, end->id, x)));
}

/* It leaves out what the cuts imply: a set that crosses too many borders to be cut at them all
 * would seem to reach outside every box. */
static expr_id inside(const table *all, const region *box)
{
    expr_graph *graph = all->self->graph;
    expr_id holds = expr_truth(graph, true);
    for (size_t axis = 0; axis < all->axis_count; axis++) {
        const side *range = &box->sides[axis];
        const expr_id x = all->positions[axis];
        if (isfinite(range->low.nominal) && !precedes(&range->low, &all->reached[axis].low)) {
            const expr_id below = expr_binary(graph, EXPR_LESS, x, range->low.id);
            holds = expr_binary(graph, EXPR_AND, holds, expr_unary(graph, EXPR_NOT, below));
        }
        if (isfinite(range->high.nominal) && !precedes(&all->reached[axis].high, &range->high)) {
            const expr_id within = under_end(graph, x, &range->high, &all->tops[axis]);
            holds = expr_binary(graph, EXPR_AND, holds, within);
        }
    }
    return holds;
}

static int compare_regions(const void *left, const void *right)
{
    const region *a = left;
    const region *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->order > b->order) - (a->order < b->order);
}

/* Sorts by the lower end on `axis`, or into the file's order if there is no such axis. */
static void sort_regions(const table *all, region *boxes, size_t count, size_t axis)
{
    for (size_t i = 0; i < count; i++) {
        boxes[i].key = axis < all->axis_count ? boxes[i].sides[axis].low.nominal : 0.0;
    }
    qsort(boxes, count, sizeof *boxes, compare_regions);
}

static size_t smaller_part(size_t left, size_t count)
{
    return left < count - left ? left : count - left;
}

/* Whether the first `left` of the sorted boxes lie below the next one's lower end, and the others
 * above it. */
static bool separates(const region *boxes, size_t count, size_t axis, size_t left)
{
    const scalar *border = &boxes[left].sides[axis].low;
    for (size_t i = 0; i < count; i++) {
        const side *range = &boxes[i].sides[axis];
        if (!(i < left ? precedes(&range->high, border) : precedes(border, &range->low))) {
            return false;
        }
    }
    return true;
}

/* How many of the sorted boxes lie below the most central border that crosses none; 0 if none. */
static size_t find_cut(const region *boxes, size_t count, size_t axis)
{
    size_t best = 0;
    double reach = -INFINITY;
    for (size_t left = 1; left < count; left++) {
        reach = greater(reach, boxes[left - 1].sides[axis].high.nominal);
        if (reach <= boxes[left].key && smaller_part(left, count) > smaller_part(best, count)) {
            best = left;
        }
    }
    return best > 0 && separates(boxes, count, axis, best) ? best : 0;
}

static void chain(expr_id *roots, const table *all, region *boxes, size_t count)
{
    expr_graph *graph = all->self->graph;
    const size_t controls = all->self->loop->control_count;
    sort_regions(all, boxes, count, all->axis_count);
    for (size_t c = 0; c < controls; c++) {
        roots[c] = all->no_value;
    }
    for (size_t i = count; i-- > 0;) {
        const expr_id holds = inside(all, &boxes[i]);
        for (size_t c = 0; c < controls; c++) {
            roots[c] = expr_select(graph, holds, boxes[i].controls[c], roots[c]);
        }
    }
}

static smalto_status build(expr_id *roots, table *all, region *boxes, size_t count, size_t depth)
{
    loader *self = all->self;
    size_t best_axis = 0;
    size_t left = 0;
    for (size_t axis = 0; axis < all->axis_count && depth < MAX_DEPTH; axis++) {
        sort_regions(all, boxes, count, axis);
        const size_t cut = find_cut(boxes, count, axis);
        if (smaller_part(cut, count) > smaller_part(left, count)) {
            left = cut;
            best_axis = axis;
        }
    }
    if (left == 0) {
        chain(roots, all, boxes, count);
        return SMALTO_OK;
    }
    sort_regions(all, boxes, count, best_axis);
    const scalar border = boxes[left].sides[best_axis].low;
    const expr_id below = expr_binary(self->graph, EXPR_LESS, all->positions[best_axis], border.id);
    expr_id *upper = NULL;
    BORROW(self, upper, self->loop->control_count);
    const side whole = all->reached[best_axis];
    all->reached[best_axis] = (side){whole.low, border};
    TRY(build(roots, all, boxes, left, depth + 1));
    all->reached[best_axis] = (side){border, whole.high};
    TRY(build(upper, all, boxes + left, count - left, depth + 1));
    all->reached[best_axis] = whole;
    for (size_t c = 0; c < self->loop->control_count; c++) {
        roots[c] = expr_select(self->graph, below, roots[c], upper[c]);
    }
    return SMALTO_OK;
}

smalto_status regions_lower(expr_id *roots, loader *self, const json_value *regions)
{
    table all = {.self = self,
                 .no_value = expr_unary(self->graph, EXPR_LOG, expr_number(self->graph, -1.0))};
    if (all.no_value == EXPR_NONE) {
        return FAIL_MEMORY(self->error);
    }
    unsigned cause = 0;
    TRY(causes_add(&cause, self, regions, "a state in no box"));
    expr_set_causes(self->graph, all.no_value, cause | expr_at(self->graph, all.no_value)->causes);
    region *boxes = NULL;
    BORROW(self, boxes, regions->count);
    TRY(list_axes(&all, regions));
    size_t count = 0;
    JSON_EACH (entry, regions) {
        boxes[count].order = count;
        TRY(read_region(&boxes[count++], &all, entry));
    }
    return build(roots, &all, boxes, count, 0);
}
