/* How much work each round of refining the best controller gets. */
#ifndef SMALTO_ANALYSIS_SHIELD_STEER_ROUNDS_H
#define SMALTO_ANALYSIS_SHIELD_STEER_ROUNDS_H

#include <stdint.h>

typedef struct {
    uint64_t work; /* For the round. */
    uint64_t left; /* For all rounds: the partition sizes its last pass by this. */
} round_work;

/* After `done` work since the time `started`, with `left` to go. A `deadline` of 0 is none. */
round_work rounds_next(uint64_t done, uint64_t left, double started, double deadline);

#endif
