/* Collecting a strategy that depends on the step, as the places where it changes. */
#ifndef SMALTO_MARKOV_SOLVER_SCHEDULE_H
#define SMALTO_MARKOV_SOLVER_SCHEDULE_H

#include "markov/solve.h"

/* A zeroed schedule is off: it records and gives nothing. */
typedef struct {
    uint32_t *choice; /* The caller writes each state's choice here; all start as 0. */
    uint32_t *later;  /* The choices at the step that was recorded last. */
    size_t state_count;
    strategy_entry *entries;
    size_t count, capacity;
    bool started;
    bool exhausted; /* Memory ran out. */
} schedule;

/* False if memory ran out; the schedule then stays off. */
bool schedule_start(schedule *self, size_t state_count);

/* Takes `choice` as the choices at `step`. Steps come one by one, from the last. */
void schedule_record(schedule *self, uint64_t step);

/* Lets `choice` hold from step 0, hands the strategy to `result` and frees the rest. False if
 * memory ran out at any time. */
bool schedule_finish(schedule *self, solve_result *result);

#endif
