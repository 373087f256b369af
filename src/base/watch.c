#include "base/watch.h"

#include <stddef.h>
#include <time.h>

double watch_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool watch_cancelled(const watch *limit)
{
    return limit != NULL && limit->cancelled != NULL && limit->cancelled(limit->context);
}

bool watch_expired(const watch *limit)
{
    return watch_cancelled(limit) ||
           (limit != NULL && limit->deadline > 0.0 && watch_now() >= limit->deadline);
}
