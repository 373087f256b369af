/* Handing the values of a tolerance curve to whichever process is free. */
#ifndef SMALTO_ANALYSIS_TOLERANCE_POOL_H
#define SMALTO_ANALYSIS_TOLERANCE_POOL_H

#include "analysis/tolerance_prober.h"

/* Pursues the aims at every value, here and on the workers of the options' pool. */
smalto_status tolerance_pool_sweep(prober *probes, const aim *aims, size_t aim_count,
                                   allowance given, smalto_error *error);

/* What a worker keeps from one value to the next. Zero it first, and free it before its model. */
typedef struct {
    tolerance_options options;
    tolerance_finding finding;
    tolerance_point point;
    prober probes;
} tolerance_hand;

void tolerance_hand_free(tolerance_hand *hand);

/* A worker's side: answers an ORDER_VALUE. */
void tolerance_pool_serve(packet *answer, tolerance_hand *hand, const model *loop,
                          const stop_token *stop, packet *order);

#endif
