/* Steering the stages that follow a map for which the user named no precision. The caller keeps
 * each within the limits. */
#ifndef SMALTO_ANALYSIS_STEER_STAGES_H
#define SMALTO_ANALYSIS_STEER_STAGES_H

#include "abstraction/portfolio.h"

/* The work for settling the verdict, after `done` has gone into the map; 0 for none. */
uint64_t stages_verdict_work(const portfolio *session, const model *loop, uint64_t done);

/* The work for narrowing the leader's mean gap towards *gap; 0 for none. */
uint64_t stages_polish_work(double *gap, const portfolio *session);

#endif
