/* Sharing an analysis among processes: what a worker does, and how the leader starts and ends it.
 */
#ifndef SMALTO_ANALYSIS_WORKER_H
#define SMALTO_ANALYSIS_WORKER_H

#include "base/stop_token.h"
#include "base/worker_pool.h"
#include "system/model.h"

/* Carries out the leader's orders until it is dismissed. `stop` tells of interrupts. */
void worker_serve(const worker_pool *pool, const stop_token *stop);

/* Has every worker load the model, to work on with this many threads. It fails if one cannot. */
smalto_status worker_brief(const worker_pool *pool, const model *loop, int threads,
                           smalto_error *error);

void worker_dismiss(const worker_pool *pool);

/* The start of an answer that may tell of a failure. Reading it names the worker in the error. */
void worker_put_status(packet *answer, smalto_status status, const smalto_error *error);
smalto_status worker_get_status(packet *answer, size_t worker, smalto_error *error);

#endif
