/* The regions of a shield in the making. */
#ifndef SMALTO_ANALYSIS_SHIELD_REGIONS_H
#define SMALTO_ANALYSIS_SHIELD_REGIONS_H

#include "system/shield.h"

typedef struct {
    interval *box; /* A side for each of the model's variables, then one for the step. */
    shield_rule rule;
    size_t place; /* Regions that are near in space are near in this order. */
    size_t sides, joining;
} shield_region;

/* A zeroed one is empty. Two regions may share a border, where the rule of either is right. */
typedef struct {
    shield_region *items;
    size_t count, capacity;
    arena memory;
} region_list;

/* Copies the box. False if memory ran out. */
bool regions_add(region_list *list, const model *loop, const interval *box, shield_rule rule,
                 size_t place);

/* Joins regions with one rule whose union is a box. */
void regions_join(region_list *list, const model *loop);

/* Makes a table for shield_write, which reads only what some region restricts. It lasts as long as
 * the list. False if memory ran out. */
bool regions_to_table(shield *table, region_list *list, const model *loop);

void regions_free(region_list *list);

#endif
