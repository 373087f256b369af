#include "analysis/shield/regions.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

bool regions_add(region_list *list, const model *loop, const interval *box, shield_rule rule,
                 size_t place)
{
    const size_t sides = loop->variable_count + 1;
    interval *copy = arena_take(&list->memory, sides * sizeof *copy);
    if (copy == NULL || !ARRAY_RESERVE(list->items, list->capacity, list->count + 1)) {
        return false;
    }
    memcpy(copy, box, sides * sizeof *copy);
    list->items[list->count++] = (shield_region){copy, rule, place, sides, 0};
    return true;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_sides(interval a, interval b)
{
    return a.lo != b.lo ? ORDER(a.lo, b.lo) : ORDER(a.hi, b.hi);
}

/* Compares all but the side that is being joined. */
static int compare_rest(const shield_region *a, const shield_region *b)
{
    int order = a->rule.allowed != b->rule.allowed ? ORDER(a->rule.allowed, b->rule.allowed)
                                                   : ORDER(a->rule.fallback, b->rule.fallback);
    for (size_t i = 0; i < a->sides && order == 0; i++) {
        order = i == a->joining ? 0 : compare_sides(a->box[i], b->box[i]);
    }
    return order;
}

static int compare_for_joining(const void *first, const void *second)
{
    const shield_region *a = first;
    const shield_region *b = second;
    const int order = compare_rest(a, b);
    return order != 0 ? order : compare_sides(a->box[a->joining], b->box[a->joining]);
}

static int compare_places(const void *first, const void *second)
{
    const shield_region *a = first;
    const shield_region *b = second;
    return a->place != b->place ? ORDER(a->place, b->place) : compare_for_joining(a, b);
}

/* Sides that are no further apart than `reach` have nothing between them. */
static void join_along(region_list *list, size_t side, double reach)
{
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].joining = side;
    }
    qsort(list->items, list->count, sizeof *list->items, compare_for_joining);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        shield_region *last = &list->items[kept - 1];
        const shield_region *next = &list->items[i];
        if (compare_rest(last, next) == 0 && next->box[side].lo <= last->box[side].hi + reach) {
            last->box[side] = interval_hull(last->box[side], next->box[side]);
            last->place = next->place < last->place ? next->place : last->place;
        } else {
            list->items[kept++] = *next;
        }
    }
    list->count = kept;
}

void regions_join(region_list *list, const model *loop)
{
    if (list->count == 0) {
        return;
    }
    join_along(list, loop->variable_count, 1.0);
    for (size_t i = loop->variable_count; i-- > 0;) {
        join_along(list, i, loop->variables[i].kind == VARIABLE_INTEGER ? 1.0 : 0.0);
    }
    qsort(list->items, list->count, sizeof *list->items, compare_places);
}

static bool restricts(const region_list *list, size_t side)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].box[side].lo > -INFINITY || list->items[i].box[side].hi < INFINITY) {
            return true;
        }
    }
    return false;
}

/* A region that lasts from the first step to the horizon does not read the step. */
static void open_steps(region_list *list, const model *loop)
{
    for (size_t i = 0; i < list->count; i++) {
        interval *steps = &list->items[i].box[loop->variable_count];
        if (steps->lo <= 0.0 && steps->hi + 1.0 >= (double)loop->horizon) {
            *steps = interval_whole();
        }
    }
}

bool regions_to_table(shield *table, region_list *list, const model *loop)
{
    const size_t step = loop->variable_count;
    size_t *inputs = arena_array(&list->memory, step + 1, sizeof *inputs);
    interval *boxes = arena_array(&list->memory, list->count * (step + 1) + 1, sizeof *boxes);
    shield_rule *rules = arena_array(&list->memory, list->count + 1, sizeof *rules);
    if (inputs == NULL || boxes == NULL || rules == NULL) {
        return false;
    }
    open_steps(list, loop);
    *table = (shield){.inputs = inputs,
                      .timed = restricts(list, step),
                      .count = list->count,
                      .boxes = boxes,
                      .rules = rules};
    for (size_t i = 0; i < step; i++) {
        if (restricts(list, i)) {
            inputs[table->input_count++] = i;
        }
    }
    inputs[table->input_count] = step;
    for (size_t i = 0; i < list->count; i++) {
        rules[i] = list->items[i].rule;
        for (size_t k = 0; k <= table->input_count; k++) {
            *boxes++ = list->items[i].box[inputs[k]];
        }
    }
    return true;
}

void regions_free(region_list *list)
{
    free(list->items);
    arena_free(&list->memory);
    *list = (region_list){0};
}
