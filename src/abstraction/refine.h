/* Refining one abstraction, or both, until an aim or a limit is met. */
#ifndef SMALTO_ABSTRACTION_REFINE_H
#define SMALTO_ABSTRACTION_REFINE_H

#include "abstraction/method.h"

typedef enum {
    STOP_PRECISION,
    STOP_WORK,
    STOP_TIME,
    STOP_MEMORY,
    STOP_CELLS,
    STOP_STALLED,
    STOP_INTERRUPT
} stop_reason;

/* The word for it in summaries: "precision", "work" and so on. */
const char *stop_reason_name(stop_reason reason);

typedef struct {
    const method *only; /* NULL: try both, and favour the one that does better. */
    method_settings settings;
    uint64_t work; /* The limits; 0 for none. */
    size_t cells, bytes;
    /* Called between rounds, on the caller's thread. May be NULL. */
    void (*progress)(void *context, const cell_tally *tally);
    void *context;
} refine_options;

typedef struct {
    cell_map map;
    cell_tally tally; /* `worst.lo` may exceed every cell's lower bound: a point attains it. */
    verdict judged;
    double *worst_state; /* state_count values: the start that attains tally.worst.lo. */
    stop_reason stopped;
    const method *used; /* The method whose cells these are. */
    uint64_t work;
    unsigned notes; /* STEP_NOTE bits. */
} refine_result;

/* Every stop leaves sound bounds and is a success. Free the result with refine_result_free. */
smalto_status refine_run(refine_result *result, const model *loop, const refine_options *options,
                         smalto_error *error);
void refine_result_free(refine_result *result);

#endif
