/* Having other processes improve cells. A job carries all that it depends on, so where it is done
 * changes no result. */
#ifndef SMALTO_ABSTRACTION_UNROLL_REMOTE_H
#define SMALTO_ABSTRACTION_UNROLL_REMOTE_H

#include "abstraction/unroll/batch.h"

/* Does some queued jobs here and on the pool's workers, which hold the same model, handing each
 * more as it finishes. False, with nothing done, if memory ran out. */
bool remote_improve(unrolling *self, const worker_pool *pool, size_t first, size_t end);

/* A worker's side: answers an ORDER_CELLS. `abstraction` is an unrolling of the model that is used
 * for nothing else, and `options` and `stop` are those that it was made with. */
void remote_serve(packet *answer, void *abstraction, analysis_options *options, stop_token *stop,
                  packet *order);

#endif
