#include "base/quota.h"

void quota_set(quota *shared, size_t bytes, int threads)
{
    shared->most = bytes / 3 * 2;
    shared->own = bytes / 3 / (size_t)threads;
}

bool quota_admit(quota_claim *claim, size_t more)
{
    if (claim->shared != NULL && !claim->has_turn && claim->held + more > claim->shared->own) {
        pthread_mutex_lock(&claim->shared->turn);
        claim->has_turn = true;
    }
    return claim->has_turn;
}

void quota_yield(quota_claim *claim)
{
    if (claim->has_turn) {
        claim->has_turn = false;
        pthread_mutex_unlock(&claim->shared->turn);
    }
}
