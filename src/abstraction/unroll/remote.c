#include "abstraction/unroll/remote.h"

#include <stdlib.h>

#include "base/count.h"

enum {
    /* Nominal nanoseconds: the least that is worth a message, and what the leader does between two
     * looks at its messages. */
    LEAST_PARCEL = 150000,
    LOCAL_PARCEL = 60000,
    /* A worker has its next parcel at hand when it finishes one. */
    MOST_IN_FLIGHT = 2
};

/* What stands for a cell's residual tree in a message. */
typedef enum {
    SHAPE_NONE,
    SHAPE_KNOWN, /* In an order, that of the job before; in an answer, the job's own. */
    SHAPE_FOLLOWS
} shape_tag;

typedef struct {
    size_t first, count;
    improve_terms terms; /* Without its pointers. */
    aim target;
    double precision, seconds_left;
} order_head;

typedef struct {
    size_t first, count;
    batch_counts counts;
} answer_head;

static void put_cell(packet *message, const unroll_cell *cell, const residual_tree *known)
{
    const uint8_t tag = cell->shape == NULL    ? SHAPE_NONE
                        : cell->shape == known ? SHAPE_KNOWN
                                               : SHAPE_FOLLOWS;
    PACKET_PUT(message, *cell);
    PACKET_PUT(message, tag);
    if (tag == SHAPE_FOLLOWS) {
        residual_pack(message, cell->shape);
    }
}

/* Returns the bytes of a new residual tree. One that does not fit in memory is left out. */
static size_t get_cell(unroll_cell *cell, packet *message, residual_tree *known)
{
    uint8_t tag = SHAPE_NONE;
    PACKET_GET(*cell, message);
    PACKET_GET(tag, message);
    cell->shape = tag == SHAPE_FOLLOWS ? residual_unpack(message)
                  : tag == SHAPE_KNOWN ? residual_share(known)
                                       : NULL;
    return tag == SHAPE_FOLLOWS && cell->shape != NULL ? cell->shape->bytes : 0;
}

/* At least the bytes that an order for these jobs takes. */
static size_t order_bytes(const unrolling *self, size_t first, size_t count)
{
    const size_t box = self->tree.loop->variable_count * sizeof(interval);
    size_t bytes = sizeof(order_head) + count * (box + sizeof(unroll_cell) + 1);
    const residual_tree *known = NULL;
    for (size_t i = first; i < first + count; i++) {
        const residual_tree *shape = self->jobs[i].cells->shape;
        bytes += shape != NULL && shape != known ? shape->bytes : 0;
        known = shape;
    }
    return bytes;
}

static void send_parcel(const unrolling *self, const worker_pool *pool, size_t worker, size_t first,
                        size_t count)
{
    const size_t sides = self->tree.loop->variable_count;
    const stop_token *stop = self->options->stop;
    const bool timed = stop != NULL && stop->deadline > 0.0;
    const order_head head = {first,
                             count,
                             self->terms,
                             self->options->aim,
                             self->options->precision,
                             timed ? stop->deadline - clock_now() : INFINITY};
    packet order = pool_message(ORDER_CELLS);
    packet_reserve(&order, order_bytes(self, first, count));
    PACKET_PUT(&order, head);
    packet_put(&order, self->boxes + first * sides, count * sides * sizeof(interval));
    for (size_t i = first; i < first + count; i++) {
        put_cell(&order, self->jobs[i].cells, i > first ? self->jobs[i - 1].cells->shape : NULL);
    }
    pool->send(pool->context, worker, &order);
}

static void take_answer(unrolling *self, packet *answer)
{
    answer_head head;
    PACKET_GET(head, answer);
    invariant_unpack(answer);
    for (batch_job *job = self->jobs + head.first; job < self->jobs + head.first + head.count;
         job++) {
        residual_tree *old = job->cells[0].shape;
        PACKET_GET(job->skipped, answer);
        for (size_t half = 0; half < (job->splits && !job->skipped ? 2U : 1U); half++) {
            self->residual_bytes += get_cell(&job->cells[half], answer, old);
        }
        self->residual_bytes -= residual_release(old);
    }
    self->elsewhere.work += head.counts.work;
    self->elsewhere.walk_work += head.counts.walk_work;
    self->elsewhere.steps += head.counts.steps;
    self->elsewhere.largest_residual =
        larger(self->elsewhere.largest_residual, head.counts.largest_residual);
    self->elsewhere.notes |= head.counts.notes;
}

static size_t jobs_worth(const unrolling *self, double work, size_t left)
{
    const double jobs = ceil(work * self->options->threads / self->job_cost);
    return jobs < (double)left ? (size_t)jobs : left;
}

bool remote_improve(unrolling *self, const worker_pool *pool, size_t first, size_t end)
{
    uint8_t *in_flight = calloc(pool->workers + 1, 1);
    if (in_flight == NULL) {
        return false;
    }
    const size_t least = jobs_worth(self, LEAST_PARCEL, end - first);
    size_t next = first;
    size_t open = 0;
    while (next < end || open > 0) {
        /* Parcels shrink towards the end, so that all finish together. */
        for (size_t depth = 0; depth < MOST_IN_FLIGHT; depth++) {
            for (size_t worker = 1; worker <= pool->workers; worker++) {
                const size_t fair = (end - next) / (6 * (pool->workers + 1));
                const size_t size = fair > least ? fair : least;
                if (in_flight[worker] == depth && end - next > (2 * depth + 1) * size) {
                    send_parcel(self, pool, worker, next, size);
                    next += size;
                    in_flight[worker]++;
                    open++;
                }
            }
        }
        size_t worker = 0;
        packet answer = {0};
        if (open > 0 && pool->receive(pool->context, &worker, &answer, next == end)) {
            take_answer(self, &answer);
            packet_free(&answer);
            in_flight[worker]--;
            open--;
        } else {
            const size_t size = jobs_worth(self, LOCAL_PARCEL, end - next);
            batch_run(self, next, next + size);
            next += size;
        }
    }
    free(in_flight);
    return true;
}

/* Queues the order's jobs, each with a second hold on its residual tree in `given`. */
static void read_jobs(unrolling *self, residual_tree **given, packet *order, size_t count)
{
    packet_get(self->boxes, order, count * self->tree.loop->variable_count * sizeof(interval));
    for (size_t i = 0; i < count; i++) {
        batch_job *job = &self->jobs[i];
        get_cell(job->cells, order, i > 0 ? given[i - 1] : NULL);
        job->splits = improve_splits(&self->terms, job->cells);
        given[i] = residual_share(job->cells->shape);
    }
}

void remote_serve(packet *answer, void *abstraction, analysis_options *options, stop_token *stop,
                  packet *order)
{
    unrolling *self = abstraction;
    order_head asked;
    PACKET_GET(asked, order);
    options->aim = asked.target;
    options->precision = asked.precision;
    /* This clock may read less than the leader's overrun, and 0 or less would mean no deadline. */
    stop->deadline =
        isfinite(asked.seconds_left) ? clock_now() + greater(asked.seconds_left, 0.0) : 0.0;
    self->terms = asked.terms;
    self->terms.loop = self->tree.loop;
    self->terms.options = options;
    self->job_cost = LOCAL_PARCEL;
    residual_tree *given[MOST_JOBS];
    read_jobs(self, given, order, asked.count);
    batch_run(self, 0, asked.count);
    const answer_head head = {asked.first, asked.count, batch_take_counts(self)};
    PACKET_PUT(answer, head);
    invariant_pack(answer);
    for (size_t i = 0; i < asked.count; i++) {
        const batch_job *job = &self->jobs[i];
        PACKET_PUT(answer, job->skipped);
        for (size_t half = 0; half < (job->splits && !job->skipped ? 2U : 1U); half++) {
            put_cell(answer, &job->cells[half], given[i]);
            residual_release(job->cells[half].shape);
        }
        residual_release(given[i]);
    }
}
