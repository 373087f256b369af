/* Scratch memory that threads share. Each may hold a little, and one at a time may hold much. So
 * what a task may use does not depend on the number of threads; only its waiting does. */
#ifndef SMALTO_BASE_QUOTA_H
#define SMALTO_BASE_QUOTA_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t most; /* For one task. It is the task that keeps within this. */
    size_t own;  /* What a thread may hold without the turn. */
    pthread_mutex_t turn;
} quota;

#define QUOTA_UNLIMITED ((quota){SIZE_MAX / 2, SIZE_MAX / 2, PTHREAD_MUTEX_INITIALIZER})

/* Lets the threads hold `bytes` together. No task may be under way. */
void quota_set(quota *shared, size_t bytes, int threads);

/* One thread's part. With a NULL `shared` it never waits. */
typedef struct {
    quota *shared;
    size_t held;
    bool has_turn;
} quota_claim;

/* Waits until the thread may hold `held` and this much more. True if it has the turn: then it must
 * free its scratch memory and call quota_yield before it waits for any other thread. */
bool quota_admit(quota_claim *claim, size_t more);
void quota_yield(quota_claim *claim);

#endif
