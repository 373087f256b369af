/* A worker pool whose workers are threads of this process. */
#ifndef SMALTO_TESTS_SUPPORT_MOCK_POOL_H
#define SMALTO_TESTS_SUPPORT_MOCK_POOL_H

#include "base/worker_pool.h"

/* A worker's life, given its own end of the pool. It returns on ORDER_LEAVE. */
typedef void mock_worker(const worker_pool *pool, const void *context);

/* Serves as the program's workers do. */
void mock_pool_serve(const worker_pool *pool, const void *context);

/* The leader's end of a pool of at most seven workers. */
const worker_pool *mock_pool_open(size_t workers, mock_worker *work, const void *context);
/* Dismisses the workers, checks that every answer was read, and returns how many there were. */
size_t mock_pool_close(const worker_pool *pool);

#endif
