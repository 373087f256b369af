#include "base/stop_token.h"

#include <stddef.h>
#include <time.h>

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool stop_is_cancelled(const stop_token *limit)
{
    return limit != NULL && limit->cancelled != NULL && limit->cancelled(limit->context);
}

bool stop_is_due(const stop_token *limit)
{
    return stop_is_cancelled(limit) ||
           (limit != NULL && limit->deadline > 0.0 && clock_now() >= limit->deadline);
}
