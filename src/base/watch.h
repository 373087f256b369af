/* The clock and the caller's wish to stop, which long computations poll. */
#ifndef SMALTO_BASE_WATCH_H
#define SMALTO_BASE_WATCH_H

#include <stdbool.h>

/* Seconds on a monotonic clock. */
double watch_now(void);

/* A zeroed watch never expires. */
typedef struct {
    double deadline;                  /* On watch_now's clock; 0 for none. */
    bool (*cancelled)(void *context); /* May be NULL. Called from any thread. */
    void *context;
} watch;

/* Whether the caller asked to stop. `limit` may be NULL. */
bool watch_cancelled(const watch *limit);

/* Whether the caller asked to stop or the deadline has passed. It reads the clock, so poll it
 * about once in 100 microseconds of work. `limit` may be NULL. */
bool watch_expired(const watch *limit);

#endif
