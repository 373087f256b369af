/* Finding where failure was avoidable, making a shield, and verifying the shielded loop. */
#ifndef SMALTO_ANALYSIS_SHIELD_H
#define SMALTO_ANALYSIS_SHIELD_H

#include "analysis/avoidable.h"
#include "analysis/verify.h"

typedef enum {
    SHIELD_BEFORE,
    SHIELD_BEST,
    SHIELD_AFTER
} shield_stage;

typedef struct {
    /* Its limits are shared among the stages, and `will_save` leaves time for shield_save. */
    analysis_options verify;
    const char *path;    /* What the results call the shield's file. */
    shield_stage *stage; /* Follows the analysis, for the progress callback. May be NULL. */
} shield_options;

/* One of the worst avoidable starts. */
typedef struct {
    size_t box;    /* In the avoidable set. */
    double *state; /* A start in that box. */
    /* The shield's first override on the run from there without faults, if there is one. */
    bool overridden;
    size_t step, chosen, taken;
} shield_example;

typedef struct {
    const model *loop;        /* Borrowed. */
    analysis_options options; /* As in a verify_result. */
    verify_result before;
    best_result best;
    audit_tally best_audit;
    avoidable_set avoidable;
    shield_example examples[AVOIDABLE_LISTED]; /* As many as the avoidable set lists. */
    /* If an interrupt came before the shield was made, these three are empty. */
    file_content file;
    model *shielded; /* The loop with the shield, as read back from `file`. */
    verify_result after;
    size_t decisions, overrides; /* In sampled runs of the shielded loop. */
    double seconds;
} shield_result;

/* Refuses a model for which no shield can be made. */
smalto_status shield_check(const model *loop, smalto_error *error);

/* The model has no shield. Every stop leaves sound bounds and is a success. Free the result with
 * shield_result_free; after a failure there is nothing to free. */
smalto_status shield_run(shield_result *result, const model *loop, const shield_options *options,
                         smalto_error *error);
void shield_result_free(shield_result *result);

#endif
