#include "analysis/tolerance_pool.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/steer/tolerance_trace.h"
#include "analysis/worker.h"
#include "system/load.h"

enum {
    MOST_AIMS = 4
};

typedef struct {
    tolerance_options options; /* Without its pointers. */
    double value, work, seconds;
    aim aims[MOST_AIMS];
    size_t aim_count;
} value_order;

typedef struct {
    tolerance_point point;
    double unspent; /* Of the order's work; less than 0 after an overrun. */
    double spent;
    size_t verifications;
    audit_tally audit;
    unsigned notes;
} value_answer;

typedef struct {
    prober *probes;
    const worker_pool *pool;
    const aim *aims;
    size_t aim_count;
    allowance given;
    size_t left;   /* The values not yet handed out. */
    size_t open;   /* Those not yet answered. */
    uint8_t *held; /* How many of them each worker has. */
} dealer;

/* The next value's allowance. All the processes use the time at once, but share the work. */
static allowance next_allowance(dealer *deal)
{
    const tolerance_options *options = deal->probes->view.options;
    const size_t processes = deal->pool->workers + 1;
    const bool reuses = prober_varies_rates(deal->probes);
    deal->left--;
    const double share =
        trace_share(reuses && deal->left + processes >= options->values, deal->left);
    const double time_share = trace_share(false, deal->left / processes);
    return (allowance){allowance_share(deal->probes, deal->given, share).work,
                       allowance_share(deal->probes, deal->given, time_share).deadline};
}

static void hand_out(dealer *deal, size_t worker)
{
    prober *probes = deal->probes;
    const allowance own = next_allowance(deal);
    value_order head = {.options = *probes->view.options,
                        .value = probes->finding->curve[deal->left].value,
                        .work = own.work - probes->view.work,
                        .seconds = own.deadline - clock_now(),
                        .aim_count = deal->aim_count};
    memcpy(head.aims, deal->aims, deal->aim_count * sizeof(aim));
    deal->given.work -= isfinite(head.work) ? head.work : 0;
    packet order = pool_message(ORDER_VALUE);
    PACKET_PUT(&order, head);
    packet_put_text(&order, probes->view.options->range.name);
    packet_put_text(&order, method_name(probes->view.options->verify.method));
    deal->pool->send(deal->pool->context, worker, &order);
    deal->held[worker]++;
    deal->open++;
}

static smalto_status take_answer(dealer *deal, packet *answer, size_t worker, smalto_error *error)
{
    prober *probes = deal->probes;
    deal->held[worker]--;
    deal->open--;
    TRY(worker_get_status(answer, worker, error));
    value_answer head;
    PACKET_GET(head, answer);
    double *state = calloc(probes->finding->loop->state_count + 1, sizeof(double));
    if (state == NULL) {
        return FAIL_MEMORY(error);
    }
    packet_get(state, answer, probes->finding->loop->state_count * sizeof(double));
    const smalto_status status =
        prober_conclude(probes, interval_point(head.point.value), &head.point.tally,
                        head.point.judged, state, error);
    free(state);
    probes->view.work += head.spent;
    deal->given.work += isfinite(head.unspent) ? head.spent + head.unspent : 0;
    probes->finding->verifications += head.verifications;
    probes->finding->audit = audit_sum(probes->finding->audit, head.audit);
    probes->notes |= head.notes;
    return status;
}

/* The leader cannot hand out values while it works on one, so each worker gets one in reserve
 * while there are plenty. */
static void hand_round(dealer *deal)
{
    for (size_t depth = 0; depth < 2; depth++) {
        for (size_t worker = 1; worker <= deal->pool->workers; worker++) {
            if (deal->held[worker] == depth && deal->left > 1 + depth * 2 * deal->pool->workers) {
                hand_out(deal, worker);
            }
        }
    }
}

smalto_status tolerance_pool_sweep(prober *probes, const aim *aims, size_t aim_count,
                                   allowance given, smalto_error *error)
{
    const tolerance_options *options = probes->view.options;
    const worker_pool *pool = options->verify.pool;
    TRY(worker_brief(pool, probes->finding->loop, options->verify.threads, error));
    dealer deal = {
        probes, pool, aims, aim_count, given, options->values, 0, calloc(pool->workers + 1, 1)};
    smalto_status status = deal.held != NULL ? SMALTO_OK : FAIL_MEMORY(error);
    while (deal.open > 0 || (deal.left > 0 && status == SMALTO_OK)) {
        if (status != SMALTO_OK || stop_is_due(options->verify.stop)) {
            deal.left = 0;
        }
        hand_round(&deal);
        size_t worker = 0;
        packet answer = {0};
        if (deal.open > 0 && pool->receive(pool->context, &worker, &answer, deal.left == 0)) {
            const smalto_status taken = take_answer(&deal, &answer, worker, error);
            status = taken != SMALTO_OK ? taken : status;
            packet_free(&answer);
        } else if (deal.left > 0) {
            const allowance own = next_allowance(&deal);
            status = trace_value(probes, probes->finding->curve[deal.left].value, aims, aim_count,
                                 own, error);
        }
    }
    free(deal.held);
    return status;
}

void tolerance_hand_free(tolerance_hand *hand)
{
    prober_free(&hand->probes);
    free(hand->finding.unsafe_state);
    *hand = (tolerance_hand){0};
}

/* Makes the hand an analysis whose curve is the order's one value. */
static bool prepare_hand(tolerance_hand *hand, const model *loop, const stop_token *stop,
                         const value_order *asked, packet *names)
{
    double *state = hand->finding.unsafe_state;
    hand->options = asked->options;
    hand->options.range.name = model_find_constant(loop, packet_get_text(names))->name;
    hand->options.verify.method = method_named(packet_get_text(names));
    hand->options.values = 1;
    hand->options.progress = NULL;
    hand->options.verify.stop = stop;
    hand->options.verify.progress = NULL;
    hand->options.verify.pool = NULL;
    hand->options.verify.table = NULL;
    hand->point = tolerance_unknown(asked->value);
    hand->finding = (tolerance_finding){
        .loop = loop,
        .safe_up_to = NAN,
        .unsafe_at = NAN,
        .unsafe_state = state != NULL ? state : calloc(loop->state_count + 1, sizeof(double)),
        .curve = &hand->point};
    if (hand->probes.finding == NULL) {
        prober_init(&hand->probes, &hand->options, &hand->finding, 0);
    }
    hand->probes.view.work = 0;
    hand->probes.view.last_work = asked->work;
    return hand->finding.unsafe_state != NULL;
}

void tolerance_pool_serve(packet *answer, tolerance_hand *hand, const model *loop,
                          const stop_token *stop, packet *order)
{
    value_order asked;
    PACKET_GET(asked, order);
    const allowance given = {asked.work, clock_now() + asked.seconds};
    smalto_error error;
    const smalto_status status =
        prepare_hand(hand, loop, stop, &asked, order)
            ? trace_value(&hand->probes, asked.value, asked.aims, asked.aim_count, given, &error)
            : FAIL_MEMORY(&error);
    worker_put_status(answer, status, &error);
    if (status == SMALTO_OK) {
        const value_answer head = {hand->point,
                                   asked.work - hand->probes.view.work,
                                   hand->probes.view.work,
                                   hand->finding.verifications,
                                   hand->finding.audit,
                                   hand->probes.notes};
        PACKET_PUT(answer, head);
        packet_put(answer, hand->finding.unsafe_state, loop->state_count * sizeof(double));
    }
}
