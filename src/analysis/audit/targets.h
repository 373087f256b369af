/* The cells at which an audit aims its runs. */
#ifndef SMALTO_ANALYSIS_AUDIT_TARGETS_H
#define SMALTO_ANALYSIS_AUDIT_TARGETS_H

#include "analysis/audit.h"

/* A target has a run for each of its tickets, on average. Its box lies within the true starts. */
typedef struct {
    cell_map cells;
    uint32_t *tickets; /* Each is an index of `cells`. */
    size_t ticket_count;
} audit_targets;

/* Chooses cells by their volume and their number, and the more often the bolder their bounds are.
 * Lower bounds that simulation cannot test become 0. False if memory ran out; free the targets
 * either way. */
bool targets_choose(audit_targets *targets, const audit_claims *claims);
void targets_free(audit_targets *targets);

/* The target of the run with this index. Any number of runs spreads evenly over the tickets. */
size_t targets_at(const audit_targets *targets, uint64_t run);

#endif
