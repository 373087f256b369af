/* Sharing jobs with the workers of a pool. */
#ifndef SMALTO_ABSTRACTION_CELLWISE_REMOTE_H
#define SMALTO_ABSTRACTION_CELLWISE_REMOTE_H

#include "abstraction/cellwise/frame.h"

/* False if memory ran out. Closing is due either way. */
bool remote_open(cellwise *self);
void remote_close(cellwise *self);

/* Whether there are workers that can do the jobs. */
bool remote_helps(const cellwise *self);

/* Improves the cells of some queued jobs, here and on any workers that can help. */
void remote_run(cellwise *self, size_t first, size_t end);

/* Has the workers start on some of the queued jobs, which are a guess at those of a round of this
 * work, with the terms of a first wave of this size. It changes no cell: remote_run uses an answer
 * if that very job comes up, and would give the same. */
void remote_send_ahead(cellwise *self, size_t wave, uint64_t work);

#endif
