/* The clock and the caller's wish to stop, which long computations poll. */
#ifndef SMALTO_BASE_STOP_TOKEN_H
#define SMALTO_BASE_STOP_TOKEN_H

#include <stdbool.h>

/* Seconds on a monotonic clock. */
double clock_now(void);

/* A zeroed stop token never expires. */
typedef struct {
    double deadline;                  /* On clock_now's clock; 0 for none. */
    bool (*cancelled)(void *context); /* May be NULL. Called from any thread. */
    void *context;
} stop_token;

/* Whether the caller asked to stop. `stop` may be NULL. */
bool stop_is_cancelled(const stop_token *stop);

/* Whether the caller asked to stop or the deadline has passed. It reads the clock, so poll it
 * about once in 100 microseconds of work. `stop` may be NULL. */
bool stop_is_due(const stop_token *stop);

#endif
