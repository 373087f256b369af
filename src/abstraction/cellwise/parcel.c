#include "abstraction/cellwise/parcel.h"

#include "abstraction/cellwise/cellwise.h"

/* What stands for a cell's data in a message. */
typedef enum {
    DATA_NONE,
    DATA_KNOWN, /* In an order, that of the job before; in an answer, the job's own. */
    DATA_FOLLOWS
} data_tag;

static void put_cell(packet *message, const cell_client *client, const start_cell *cell,
                     const cell_data *known)
{
    const uint8_t tag = cell->data == NULL    ? DATA_NONE
                        : cell->data == known ? DATA_KNOWN
                                              : DATA_FOLLOWS;
    PACKET_PUT(message, *cell);
    PACKET_PUT(message, tag);
    if (tag == DATA_FOLLOWS) {
        client->pack(message, cell->data);
    }
}

/* Returns the bytes of new data. Data that does not fit in memory is left out. */
static size_t get_cell(start_cell *cell, const cell_client *client, packet *message,
                       cell_data *known)
{
    uint8_t tag = DATA_NONE;
    PACKET_GET(*cell, message);
    PACKET_GET(tag, message);
    cell->data = tag == DATA_FOLLOWS ? client->unpack(message)
                 : tag == DATA_KNOWN ? cell_data_share(known)
                                     : NULL;
    return tag == DATA_FOLLOWS && cell->data != NULL ? cell->data->bytes : 0;
}

static size_t cells_of(const queued_job *job)
{
    return job->splits && !job->skipped ? 2 : 1;
}

parcel_terms parcel_terms_of(const cellwise *self)
{
    const analysis_options *options = self->options;
    const bool timed = options->stop != NULL && options->stop->deadline > 0.0;
    return (parcel_terms){self->terms,
                          options->aim,
                          options->rates_vary,
                          options->precision,
                          timed ? options->stop->deadline - clock_now() : INFINITY,
                          self->costs.job};
}

static void put_jobs(packet *order, const cellwise *self, const uint16_t *list, size_t count)
{
    const size_t sides = self->tree.loop->variable_count;
    size_t bytes = count * (sides * sizeof(interval) + sizeof(start_cell) + 1);
    const cell_data *known = NULL;
    for (size_t i = 0; i < count; i++) {
        const cell_data *data = self->jobs[list[i]].cells->data;
        bytes += data != NULL && data != known ? data->bytes : 0;
        known = data;
    }
    packet_reserve(order, bytes);
    for (size_t i = 0; i < count; i++) {
        packet_put(order, self->boxes + list[i] * sides, sides * sizeof(interval));
        put_cell(order, self->client, self->jobs[list[i]].cells,
                 i > 0 ? self->jobs[list[i - 1]].cells->data : NULL);
    }
}

void parcel_send(const cellwise *self, size_t worker, parcel_order kind, const uint16_t *list,
                 size_t first, size_t count)
{
    const worker_pool *pool = self->options->pool;
    packet order = method_order(self->client->row);
    PACKET_PUT(&order, kind);
    if (kind != PARCEL_START) {
        const parcel_answer head = {first, count};
        const parcel_terms terms = parcel_terms_of(self);
        PACKET_PUT(&order, head);
        PACKET_PUT(&order, terms);
        put_jobs(&order, self, list + first, count);
    }
    pool->send(pool->context, worker, &order);
}

parcel_answer parcel_open(packet *answer)
{
    parcel_answer head;
    PACKET_GET(head, answer);
    invariant_unpack(answer);
    return head;
}

void parcel_take(queued_job *job, const cell_client *client, packet *answer)
{
    parcel_result result;
    PACKET_GET(result, answer);
    job->skipped = result.skipped;
    job->counts = result.counts;
    /* It is this process's memory that counts. */
    job->counts.data_bytes = 0;
    cell_data *old = job->cells[0].data;
    for (size_t half = 0; half < cells_of(job); half++) {
        job->counts.data_bytes += get_cell(&job->cells[half], client, answer, old);
    }
    job->counts.data_bytes -= cell_data_release(old);
}

static void take_terms(cellwise *self, analysis_options *options, stop_token *stop, packet *order)
{
    parcel_terms asked;
    PACKET_GET(asked, order);
    options->aim = asked.target;
    options->precision = asked.precision;
    options->rates_vary = asked.rates_vary;
    /* This clock may read less than the leader's overrun, and 0 or less would mean no deadline. */
    stop->deadline =
        isfinite(asked.seconds_left) ? clock_now() + greater(asked.seconds_left, 0.0) : 0.0;
    self->terms = asked.terms;
    self->terms.loop = self->tree.loop;
    self->terms.options = options;
    self->costs.job = asked.job_cost;
}

/* Gives up the job's cells. */
static void put_result(packet *answer, const cell_client *client, const queued_job *job,
                       const cell_data *given)
{
    parcel_result result = {.counts = job->counts, .skipped = job->skipped};
    const size_t start = answer->size;
    PACKET_PUT(answer, result);
    for (size_t half = 0; half < cells_of(job); half++) {
        put_cell(answer, client, &job->cells[half], given);
        cell_data_release(job->cells[half].data);
    }
    if (!answer->broken) {
        result.bytes = answer->size - start - sizeof result;
        memcpy(answer->bytes + start, &result, sizeof result);
    }
}

static void run_parcel(packet *answer, cellwise *self, parcel_answer head, packet *order)
{
    const size_t sides = self->tree.loop->variable_count;
    uint16_t list[MOST_JOBS];
    /* A second hold on each job's data keeps its address from being used again for new data. */
    cell_data *given[MOST_JOBS];
    for (size_t i = 0; i < head.count; i++) {
        queued_job *job = &self->jobs[i];
        packet_get(self->boxes + i * sides, order, sides * sizeof(interval));
        get_cell(job->cells, self->client, order, i > 0 ? given[i - 1] : NULL);
        job->splits = cell_splits(&self->terms, job->cells);
        job->counts = (cell_counts){0};
        given[i] = cell_data_share(job->cells->data);
        list[i] = (uint16_t)i;
    }
    frame_run(self, list, head.count);
    PACKET_PUT(answer, head);
    invariant_pack(answer);
    for (size_t i = 0; i < head.count; i++) {
        put_result(answer, self->client, &self->jobs[i], given[i]);
        cell_data_release(given[i]);
    }
}

void cellwise_serve(packet *answer, void *state, analysis_options *options, stop_token *stop,
                    packet *order)
{
    cellwise *self = state;
    parcel_order kind = PARCEL_RUN;
    PACKET_GET(kind, order);
    if (kind == PARCEL_HOLD) {
        self->held = *order;
        *order = (packet){0};
        PACKET_PUT(answer, kind);
        return;
    }
    packet *parcel = kind == PARCEL_START ? &self->held : order;
    parcel_answer head;
    PACKET_GET(head, parcel);
    take_terms(self, options, stop, parcel);
    run_parcel(answer, self, head, parcel);
    packet_free(&self->held);
}
