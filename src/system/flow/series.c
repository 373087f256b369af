/* The higher coefficients of a series, by the recurrences of automatic differentiation. */
#include "system/flow/series.h"

enum {
    WIDE = 512, /* With this many terms in a jet, an order no longer fits the processor's caches. */
    NODES_PER_POLL = 64
};

static const jet ZERO = {0};

static const jet *jets(const series *self, uint32_t node)
{
    return self->of_node + (size_t)node * MAX_ORDER;
}

static bool is_steady(const series *self, uint32_t node)
{
    return self->plant->nodes[node].rule <= RULE_DISCRETE;
}

static const jet *coefficient(const series *self, uint32_t node, size_t k)
{
    return k > 0 && is_steady(self, node) ? &ZERO : &jets(self, node)[k];
}

static uint32_t taken_arm(const series *self, const flow_node *node)
{
    return node->operand[self->value[node->operand[0]]->range.lo != 0.0 ? 1 : 2];
}

/* Whether the node is smooth on the set if the nodes that it needs are. */
static bool is_smooth(const series *self, uint32_t index)
{
    const flow_node *node = &self->plant->nodes[index];
    if (self->defined[index] != DEFINED_EVERYWHERE) {
        return false;
    }
    if (node->rule == RULE_DISCRETE || node->rule == RULE_SELECT) {
        return interval_is_point(
            self->value[node->rule == RULE_SELECT ? node->operand[0] : index]->range);
    }
    if (node->op == EXPR_ATAN2 && node->rule == RULE_CHAIN) {
        const interval y = self->value[node->operand[0]]->range;
        return self->value[node->operand[1]]->range.lo >= 0.0 || y.lo >= 0.0 || y.hi < 0.0;
    }
    return true;
}

static void push(series *self, uint32_t node)
{
    if (node != NO_NODE && !self->marked[node]) {
        self->marked[node] = true;
        self->needed[self->needed_count++] = node;
    }
}

/* Marks the nodes whose series the derivatives need on this set. False unless all are smooth. */
static bool mark_needed(series *self)
{
    const flow *plant = self->plant;
    memset(self->marked, 0, plant->node_count * sizeof(bool));
    self->needed_count = 0;
    for (size_t i = 0; i < plant->count; i++) {
        push(self, plant->rate_nodes[i]);
    }
    while (self->needed_count > 0) {
        const uint32_t index = self->needed[--self->needed_count];
        const flow_node *node = &plant->nodes[index];
        if (!is_smooth(self, index)) {
            return false;
        }
        if (node->rule == RULE_SELECT) {
            push(self, taken_arm(self, node));
        } else if (node->rule > RULE_DISCRETE) {
            for (size_t i = 0; i < 2; i++) {
                push(self, node->operand[i]);
                push(self, node->rule == RULE_CHAIN ? node->partial[i] : NO_NODE);
            }
        }
    }
    return true;
}

/* Room for the terms of the jets of one order. */
typedef struct {
    double *next; /* NULL if they get none. */
    size_t width;
} term_store;

static term_store store_for(const series *self, size_t count, arena *pool)
{
    const bool wanted = pool != NULL && self->width > 0;
    return (term_store){wanted ? arena_take(pool, count * self->width * sizeof(double)) : NULL,
                        self->width};
}

static inline jet finish(series *self, const jet_sum *sum, term_store *store)
{
    const jet result = jet_sum_finish(sum, store->next, store->width);
    if (result.term != NULL) {
        store->next += store->width;
        self->work += store->width >= WIDE ? 4 * store->width : 0;
    }
    self->overflowed |= !(result.size < JET_LIMIT);
    self->work += 8 + 3 * sum->parts + sum->lists * (2 + store->width / 6);
    return result;
}

/* The variables' next coefficients, from their derivatives' last. */
static void integrate(series *self, term_store *store)
{
    const flow *plant = self->plant;
    const size_t k = self->order++;
    for (size_t i = 0; i < plant->count; i++) {
        jet_sum sum;
        jet_sum_start(&sum, store->next != NULL);
        jet_sum_multiply(&sum, 1.0 / (double)(k + 1), coefficient(self, plant->rate_nodes[i], k),
                         jets(self, plant->period_node));
        self->of_state[i * (MAX_ORDER + 1) + k + 1] = finish(self, &sum, store);
    }
}

static void set_first(series *self, uint32_t node)
{
    jet *first = &self->of_node[(size_t)node * MAX_ORDER];
    if (self->plant->nodes[node].rule != RULE_HELD) {
        *first = jet_of(self->value[node], self->width);
        self->work += 6 + self->width / 4;
    }
    self->overflowed |= !(first->size < JET_LIMIT);
}

bool series_begin(series *self, size_t symbols, arena *pool)
{
    if (!mark_needed(self)) {
        return false;
    }
    self->width = jet_width(symbols);
    self->overflowed = false;
    set_first(self, self->plant->period_node);
    for (uint32_t i = 0; i < self->plant->node_count; i++) {
        const flow_node *node = &self->plant->nodes[i];
        if (self->marked[i]) {
            set_first(self, i);
            if (node->rule == RULE_QUOTIENT) {
                set_first(self, node->partial[0]);
            }
            self->needed[self->needed_count] = i;
            self->needed_count += node->rule > RULE_DISCRETE;
        }
    }
    self->order = 0;
    term_store store = store_for(self, self->plant->count, pool);
    integrate(self, &store);
    return true;
}

static inline void add_product(jet_sum *sum, const series *self, const flow_node *node, size_t k)
{
    const jet *a = jets(self, node->operand[0]), *b = jets(self, node->operand[1]);
    if (a == b && !is_steady(self, node->operand[0])) {
        for (size_t j = 0; 2 * j <= k; j++) {
            jet_sum_multiply(sum, 2 * j == k ? 1.0 : 2.0, &a[j], &a[k - j]);
        }
        return;
    }
    const size_t last = is_steady(self, node->operand[0]) ? 0 : k;
    for (size_t j = is_steady(self, node->operand[1]) ? k : 0; j <= last; j++) {
        jet_sum_multiply(sum, 1.0, &a[j], &b[k - j]);
    }
}

static inline void add_chain(jet_sum *sum, const series *self, uint32_t operand, uint32_t partial,
                             size_t k)
{
    if (partial == NO_NODE || is_steady(self, operand)) {
        return;
    }
    const jet *a = jets(self, operand), *slope = jets(self, partial);
    for (size_t j = is_steady(self, partial) ? k : 1; j <= k; j++) {
        jet_sum_multiply(sum, (double)(int)j / (double)(int)k, &a[j], &slope[k - j]);
    }
}

/* Coefficient k of y = a / b is (a[k] - b[1] y[k - 1] - ... - b[k] y[0]) / b[0]. */
static jet quotient(series *self, uint32_t index, size_t k, term_store *store)
{
    const flow_node *node = &self->plant->nodes[index];
    jet rest = *coefficient(self, node->operand[0], k);
    jet_sum sum;
    if (!is_steady(self, node->operand[1])) {
        jet_sum_start(&sum, store->next != NULL);
        jet_sum_add(&sum, 1.0, &rest);
        for (size_t j = 1; j <= k; j++) {
            jet_sum_multiply(&sum, -1.0, &jets(self, node->operand[1])[j],
                             &jets(self, index)[k - j]);
        }
        rest = finish(self, &sum, store);
    }
    jet_sum_start(&sum, store->next != NULL);
    jet_sum_multiply(&sum, 1.0, &rest, jets(self, node->partial[0]));
    return finish(self, &sum, store);
}

static jet next_coefficient(series *self, uint32_t index, size_t k, term_store *store)
{
    const flow_node *node = &self->plant->nodes[index];
    jet_sum sum;
    jet_sum_start(&sum, store->next != NULL);
    switch (node->rule) {
    case RULE_STATE:
        return series_of_state(self, node->index)[k];
    case RULE_PHASE:
        return k == 1 ? (jet){.centre = 1.0, .size = 1.0} : ZERO;
    case RULE_SELECT:
        return *coefficient(self, taken_arm(self, node), k);
    case RULE_QUOTIENT:
        return quotient(self, index, k, store);
    case RULE_PRODUCT:
        add_product(&sum, self, node, k);
        break;
    case RULE_CHAIN:
        add_chain(&sum, self, node->operand[0], node->partial[0], k);
        add_chain(&sum, self, node->operand[1], node->partial[1], k);
        break;
    default:
        if (node->op != EXPR_NEG && is_steady(self, node->operand[1])) {
            return *coefficient(self, node->operand[0], k);
        }
        jet_sum_add(&sum, node->op == EXPR_NEG ? -1.0 : 1.0,
                    coefficient(self, node->operand[0], k));
        if (node->op != EXPR_NEG) {
            jet_sum_add(&sum, node->op == EXPR_SUB ? -1.0 : 1.0, &jets(self, node->operand[1])[k]);
        }
    }
    return finish(self, &sum, store);
}

void series_extend(series *self, arena *pool)
{
    const size_t k = self->order;
    term_store store = store_for(self, 2 * self->needed_count + self->plant->count, pool);
    for (size_t i = 0; i < self->needed_count; i++) {
        if (store.width >= WIDE && store.next != NULL && i % NODES_PER_POLL == 0 &&
            (self->work > self->last_work || stop_is_due(self->stop))) {
            store.next = NULL;
        }
        const uint32_t node = self->needed[i];
        self->of_node[(size_t)node * MAX_ORDER + k] = next_coefficient(self, node, k, &store);
    }
    integrate(self, &store);
}
