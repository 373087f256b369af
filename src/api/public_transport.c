/* The caller's messages as a worker pool. */
#include <stdlib.h>

#include "analysis/worker.h"
#include "api/request.h"

struct smalto_transport {
    worker_pool pool;
    smalto_send *send;
    smalto_receive *receive;
    void *context;
};

static void send_packet(void *context, size_t process, packet *message)
{
    const smalto_transport *transport = context;
    /* NULL bytes stand for a broken message, so an empty one needs some. */
    packet_reserve(message, 0);
    if (message->broken) {
        packet_free(message);
    }
    transport->send(transport->context, process, message->bytes, message->size);
    *message = (packet){0};
}

static bool receive_packet(void *context, size_t *process, packet *message, bool wait)
{
    const smalto_transport *transport = context;
    void *bytes = NULL;
    size_t size = 0;
    if (!transport->receive(transport->context, process, &bytes, &size, wait)) {
        return false;
    }
    *message = (packet){.bytes = bytes, .size = size, .capacity = size};
    return true;
}

smalto_status smalto_transport_new(smalto_transport **transport, size_t workers, smalto_send *send,
                                   smalto_receive *receive, void *context, smalto_error *error)
{
    *transport = NULL;
    if (send == NULL || receive == NULL) {
        return FAIL_INPUT(error, "a transport needs functions to send and to receive, not NULL");
    }
    smalto_transport *made = malloc(sizeof *made);
    if (made == NULL) {
        return FAIL_MEMORY(error);
    }
    *made = (smalto_transport){
        {.workers = workers, .send = send_packet, .receive = receive_packet, .context = made},
        send,
        receive,
        context};
    *transport = made;
    return SMALTO_OK;
}

void smalto_transport_free(smalto_transport *transport)
{
    free(transport);
}

void smalto_options_set_transport(smalto_options *options, const smalto_transport *transport)
{
    options->pool = transport != NULL && transport->pool.workers > 0 ? &transport->pool : NULL;
}

void smalto_transport_serve(const smalto_transport *transport, bool (*cancelled)(void *context),
                            void *context)
{
    worker_serve(&transport->pool, &(stop_token){0, cancelled, context});
}

void smalto_transport_dismiss(const smalto_transport *transport)
{
    worker_dismiss(&transport->pool);
}
