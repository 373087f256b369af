#include "base/stop_token.h"

#include <stddef.h>
#include <time.h>

double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool stop_is_cancelled(const stop_token *stop)
{
    return stop != NULL && stop->cancelled != NULL && stop->cancelled(stop->context);
}

bool stop_is_due(const stop_token *stop)
{
    return stop_is_cancelled(stop) ||
           (stop != NULL && stop->deadline > 0.0 && clock_now() >= stop->deadline);
}
