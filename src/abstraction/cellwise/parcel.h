/* Jobs in messages between ranks. A job carries all that it depends on, so where it is done changes
 * no result. */
#ifndef SMALTO_ABSTRACTION_CELLWISE_PARCEL_H
#define SMALTO_ABSTRACTION_CELLWISE_PARCEL_H

#include "abstraction/cellwise/frame.h"

typedef enum {
    PARCEL_RUN,
    PARCEL_HOLD, /* The worker answers at once that it has the parcel, and runs it... */
    PARCEL_START /* ...on this order, which holds nothing else. */
} parcel_order;

/* What the jobs of a parcel share. */
typedef struct {
    cell_terms terms; /* Without its pointers. */
    aim target;
    bool rates_vary;
    double precision, seconds_left, job_cost;
} parcel_terms;

parcel_terms parcel_terms_of(const cellwise *self);

/* Sends `count` jobs, from list[first] on. */
void parcel_send(const cellwise *self, size_t worker, parcel_order kind, const uint16_t *list,
                 size_t first, size_t count);

/* The answer to a parcel that was run is this, then a parcel_result for each job. */
typedef struct {
    size_t first, count;
} parcel_answer;

typedef struct {
    cell_counts counts;
    size_t bytes; /* Of the cells, which follow. */
    bool skipped;
} parcel_result;

parcel_answer parcel_open(packet *answer);
/* Reads the next result into its job, which has not changed since it was sent. */
void parcel_take(queued_job *job, const cell_client *client, packet *answer);

#endif
