/* Runs the partition method round by round. */
#ifndef SMALTO_TESTS_PARTITION_RIG_H
#define SMALTO_TESTS_PARTITION_RIG_H

#include "abstraction/method.h"
#include "system/load.h"

typedef struct {
    model *loop;
    analysis_options options;
    round_budget budget; /* Its `work` is set for each round. */
    void *handle;
    method_state state;
} rig;

/* `source` is a path, or JSON with ' for ". The aim is the gap, and there are no limits. */
void rig_open(rig *self, const char *source, const model_overrides *overrides, int threads);
void rig_close(rig *self);

round_end rig_round(rig *self, uint64_t work);

/* Plays growing rounds until the work reaches `work`, the mean gap `gap`, or a round ends it. */
round_end rig_run(rig *self, double work, double gap);

double rig_gap(const rig *self);

/* Checks that the cells tile the initial box, and that their bounds and those of `lookup` hold at
 * the middle and near the corners of each. */
void rig_check(const rig *self, double (*truth)(const double *start));

#endif
