#include "support/mock_pool.h"

#include <pthread.h>
#include <stdlib.h>

#include "analysis/worker.h"
#include "support/test.h"

enum {
    MOST_PROCESSES = 8,
    MOST_LETTERS = 64
};

typedef struct post post;

typedef struct {
    worker_pool pool;
    post *office;
    size_t number;
    pthread_t thread;
    /* Its mailbox. */
    packet letters[MOST_LETTERS];
    size_t senders[MOST_LETTERS];
    size_t received, read;
} process;

struct post {
    process processes[MOST_PROCESSES];
    pthread_mutex_t lock;
    pthread_cond_t delivered;
    mock_worker *work;
    const void *context;
};

static void send_letter(void *context, size_t number, packet *message)
{
    const process *self = context;
    process *other = &self->office->processes[number];
    pthread_mutex_lock(&self->office->lock);
    if (message->broken || other->received - other->read == MOST_LETTERS) {
        abort();
    }
    other->letters[other->received % MOST_LETTERS] = *message;
    other->senders[other->received++ % MOST_LETTERS] = self->number;
    *message = (packet){0};
    pthread_cond_broadcast(&self->office->delivered);
    pthread_mutex_unlock(&self->office->lock);
}

static bool receive_letter(void *context, size_t *number, packet *message, bool wait)
{
    process *self = context;
    pthread_mutex_lock(&self->office->lock);
    while (wait && self->read == self->received) {
        pthread_cond_wait(&self->office->delivered, &self->office->lock);
    }
    const bool found = self->read < self->received;
    if (found) {
        *message = self->letters[self->read % MOST_LETTERS];
        *number = self->senders[self->read++ % MOST_LETTERS];
    }
    pthread_mutex_unlock(&self->office->lock);
    return found;
}

static void *live(void *context)
{
    const process *self = context;
    self->office->work(&self->pool, self->office->context);
    return NULL;
}

void mock_pool_serve(const worker_pool *pool, const void *context)
{
    (void)context;
    worker_serve(pool, &(stop_token){0});
}

const worker_pool *mock_pool_open(size_t workers, mock_worker *work, const void *context)
{
    post *office = calloc(1, sizeof *office);
    REQUIRE(office != NULL && workers < MOST_PROCESSES);
    pthread_mutex_init(&office->lock, NULL);
    pthread_cond_init(&office->delivered, NULL);
    office->work = work;
    office->context = context;
    for (size_t i = 0; i <= workers; i++) {
        process *self = &office->processes[i];
        self->pool = (worker_pool){
            .workers = workers, .send = send_letter, .receive = receive_letter, .context = self};
        self->office = office;
        self->number = i;
        REQUIRE(i == 0 || pthread_create(&self->thread, NULL, live, self) == 0);
    }
    return &office->processes[0].pool;
}

size_t mock_pool_close(const worker_pool *pool)
{
    const process *leader = pool->context;
    post *office = leader->office;
    worker_dismiss(pool);
    for (size_t i = 1; i <= pool->workers; i++) {
        pthread_join(office->processes[i].thread, NULL);
    }
    const size_t answers = leader->received;
    CHECK(leader->read == answers, "%zu answers were never read", answers - leader->read);
    pthread_cond_destroy(&office->delivered);
    pthread_mutex_destroy(&office->lock);
    free(office);
    return answers;
}
