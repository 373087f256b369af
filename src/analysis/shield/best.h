/* The best controller: its bounds, and the shield that its action values suggest.
 *
 * It picks an action from the true state, the step and the faults' memory, before the step's noise
 * and faults are drawn. */
#ifndef SMALTO_ANALYSIS_SHIELD_BEST_H
#define SMALTO_ANALYSIS_SHIELD_BEST_H

#include "abstraction/portfolio.h"
#include "analysis/shield/regions.h"

#define BEST_NO_ACTION UINT8_MAX

/* What is known of the first step in a cell of the initial box. */
typedef struct {
    uint8_t action; /* A safe controller begins with it; BEST_NO_ACTION if that is not proved. */
    uint8_t policy; /* The policy's; BEST_NO_ACTION if it may choose several. */
    bool touched;   /* The shield may override in the cell, at some step. */
} best_start;

typedef struct {
    cell_map map;
    cell_tally tally;
    best_start *starts; /* One for each cell. */
    region_list regions;
    double touched; /* At least the share of the initial box where it does. */
    uint64_t work;
    stop_reason stopped;
    unsigned notes;
} best_result;

/* Refines the mean gap, then the map, then any other aim that the options name; their method plays
 * no part. Making the shield may go on until `grace` expires; if that is NULL, the shield is empty.
 * The model has a finite horizon, passes shield_check_model and has no shield. Free the result
 * either way. */
smalto_status best_run(best_result *result, const model *loop, const analysis_options *options,
                       const stop_token *grace, smalto_error *error);
void best_result_free(best_result *result);

#endif
