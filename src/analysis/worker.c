#include "analysis/worker.h"

#include <stdlib.h>
#include <string.h>

#include "abstraction/methods.h"
#include "analysis/tolerance_worker.h"
#include "smalto/version.h"
#include "system/identity.h"
#include "system/load.h"

/* Messages hold structures as they lie in memory, so all ranks must run the same program. */
static const char PROGRAM[] = SMALTO_VERSION " " __VERSION__;

typedef struct {
    model *loop;
    stop_token stop;
    analysis_options options;
    void **abstractions; /* One for each method; NULL for those that this model never asks for. */
    tolerance_worker tolerance;
} workplace;

void worker_put_status(packet *answer, smalto_status status, const smalto_error *error)
{
    PACKET_PUT(answer, status);
    packet_put_text(answer, status != SMALTO_OK ? error->message : "");
}

smalto_status worker_get_status(packet *answer, size_t worker, smalto_error *error)
{
    smalto_status status = SMALTO_OK;
    PACKET_GET(status, answer);
    const char *message = packet_get_text(answer);
    if (status != SMALTO_OK) {
        error_set(error, status, "rank %zu: %s", worker, message != NULL ? message : "failed");
    }
    return status;
}

smalto_status worker_brief(const worker_pool *pool, const model *loop, int threads,
                           smalto_error *error)
{
    for (size_t worker = 1; worker <= pool->workers; worker++) {
        packet order = pool_message(ORDER_MODEL);
        packet_put_text(&order, PROGRAM);
        PACKET_PUT(&order, threads);
        identity_pack(&order, loop);
        pool->send(pool->context, worker, &order);
    }
    smalto_status status = SMALTO_OK;
    for (size_t heard = 0; heard < pool->workers; heard++) {
        size_t worker = 0;
        packet answer = {0};
        pool->receive(pool->context, &worker, &answer, true);
        status = status == SMALTO_OK ? worker_get_status(&answer, worker, error) : status;
        packet_free(&answer);
    }
    return status;
}

void worker_dismiss(const worker_pool *pool)
{
    for (size_t worker = 1; worker <= pool->workers; worker++) {
        packet order = pool_message(ORDER_LEAVE);
        pool->send(pool->context, worker, &order);
    }
}

static void clear(workplace *place)
{
    tolerance_worker_free(&place->tolerance);
    for (size_t i = 0; place->abstractions != NULL && i < method_count(); i++) {
        if (place->abstractions[i] != NULL) {
            method_at(i)->destroy(place->abstractions[i]);
        }
    }
    free(place->abstractions);
    model_free(place->loop);
    place->abstractions = NULL;
    place->loop = NULL;
}

static smalto_status take_model(workplace *place, packet *order, smalto_error *error)
{
    clear(place);
    TRY(invariant_begin(error));
    const char *program = packet_get_text(order);
    if (program == NULL || strcmp(program, PROGRAM) != 0) {
        return FAIL_INPUT(error, "this is another build of smalto; run the same one on every rank");
    }
    place->options = (analysis_options){.stop = &place->stop};
    PACKET_GET(place->options.threads, order);
    TRY(identity_load(&place->loop, order, error));
    place->abstractions = calloc(method_count(), sizeof *place->abstractions);
    if (place->abstractions == NULL) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < method_count(); i++) {
        const method *row = method_at(i);
        const char *reason = NULL;
        if (row->serve != NULL &&
            (row->fit == NULL || row->fit(place->loop, &reason) != METHOD_REFUSES)) {
            TRY(row->create(&place->abstractions[i], place->loop, &place->options, error));
        }
    }
    return SMALTO_OK;
}

static void serve_method(packet *answer, workplace *place, packet *order)
{
    const method *row = method_named(packet_get_text(order));
    for (size_t i = 0; place->abstractions != NULL && i < method_count(); i++) {
        if (method_at(i) == row && place->abstractions[i] != NULL) {
            row->serve(answer, place->abstractions[i], &place->options, &place->stop, order);
            return;
        }
    }
    answer->broken = true;
}

static void serve_value(packet *answer, workplace *place, const stop_token *stop, packet *order)
{
    smalto_error error;
    const smalto_status status =
        tolerance_worker_run(&place->tolerance, place->loop, stop, order, &error);
    worker_put_status(answer, status, &error);
    if (status == SMALTO_OK) {
        tolerance_worker_answer(answer, &place->tolerance);
    }
}

void worker_serve(const worker_pool *pool, const stop_token *stop)
{
    workplace place = {.stop = *stop};
    for (pool_order kind = ORDER_MODEL; kind != ORDER_LEAVE;) {
        size_t leader = 0;
        packet order = {0};
        packet answer = {0};
        pool->receive(pool->context, &leader, &order, true);
        PACKET_GET(kind, &order);
        if (kind == ORDER_MODEL) {
            smalto_error error;
            worker_put_status(&answer, take_model(&place, &order, &error), &error);
        } else if (kind == ORDER_METHOD) {
            serve_method(&answer, &place, &order);
        } else if (kind == ORDER_VALUE) {
            serve_value(&answer, &place, stop, &order);
        }
        if (kind != ORDER_LEAVE) {
            pool->send(pool->context, leader, &answer);
        }
        packet_free(&order);
    }
    clear(&place);
}
