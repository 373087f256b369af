/* Other processes that take on work. Process 0 leads, and the workers are numbered from 1. */
#ifndef SMALTO_BASE_WORKER_POOL_H
#define SMALTO_BASE_WORKER_POOL_H

#include "base/packet.h"

/* What a message from the leader starts with. Each but the last gets one answer. */
typedef enum {
    ORDER_MODEL,
    ORDER_METHOD,
    ORDER_VALUE,
    ORDER_LEAVE
} pool_order;

/* Only the thread that started the analysis calls these. They do not fail: whoever provides them
 * ends all the processes if a message is broken or cannot be passed. */
typedef struct {
    size_t workers;
    /* Takes the message's bytes over, leaves it empty, and does not wait. */
    void (*send)(void *context, size_t process, packet *message);
    /* Fills in an empty packet; false if none has come and `wait` is false. One process's messages
     * come in order. */
    bool (*receive)(void *context, size_t *process, packet *message, bool wait);
    void *context;
} worker_pool;

/* A message that starts with the order. */
static inline packet pool_message(pool_order order)
{
    packet message = {0};
    PACKET_PUT(&message, order);
    return message;
}

#endif
