#include "markov/solver/eliminate.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/tuning.h"

typedef struct {
    wide weight;
    uint32_t to;
} link;

typedef struct {
    wide exit, gain; /* The weight of the exits, and the sum of their weights times values. */
    link *links;
    uint32_t *sources; /* The nodes that link to it, eliminated ones included. */
    size_t link_count, link_capacity, source_count, source_capacity;
    uint32_t live_sources;
    uint32_t slot;  /* While a node's links are being changed, 1 + the position of this one's. */
    uint32_t place; /* In the heap. */
    bool eliminated;
} node;

struct chain {
    node *nodes;
    /* The first `pending` items form a heap with the cheapest node first. The eliminated nodes
     * follow, the latest first. */
    uint32_t *heap;
    uint64_t *costs; /* For each node, as the heap knows it. */
    uint32_t count, pending;
    uint32_t open; /* The node whose links the slots describe, or MDP_NONE. */
    size_t links;
    uint64_t operations;
    bool exhausted, underflow;
};

chain *chain_new(uint32_t count)
{
    chain *self = malloc(sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    *self = (chain){.nodes = calloc(count, sizeof(node)),
                    .heap = calloc(count, sizeof(uint32_t)),
                    .costs = calloc(count, sizeof(uint64_t)),
                    .count = count,
                    .open = MDP_NONE};
    if (self->nodes == NULL || self->heap == NULL || self->costs == NULL) {
        chain_free(self);
        return NULL;
    }
    return self;
}

void chain_free(chain *self)
{
    if (self == NULL) {
        return;
    }
    for (uint32_t i = 0; self->nodes != NULL && i < self->count; i++) {
        free(self->nodes[i].links);
        free(self->nodes[i].sources);
    }
    free(self->nodes);
    free(self->heap);
    free(self->costs);
    free(self);
}

static wide product(chain *self, wide a, wide b)
{
    const wide result = a * b;
    self->underflow |= result < (wide)(LDBL_MIN * 0x1p200L) && a != 0 && b != 0;
    self->operations++;
    return result;
}

static void set_slots(chain *self, uint32_t from, bool set)
{
    const node *source = &self->nodes[from];
    for (size_t i = 0; i < source->link_count; i++) {
        self->nodes[source->links[i].to].slot = set ? (uint32_t)i + 1 : 0;
    }
}

static void open_node(chain *self, uint32_t from)
{
    if (self->open != from) {
        if (self->open != MDP_NONE) {
            set_slots(self, self->open, false);
        }
        set_slots(self, from, true);
        self->open = from;
    }
}

void chain_link(chain *self, uint32_t from, uint32_t to, wide weight)
{
    /* A loop only delays the run. */
    if (from == to) {
        return;
    }
    open_node(self, from);
    node *source = &self->nodes[from];
    node *target = &self->nodes[to];
    self->operations++;
    if (target->slot != 0) {
        source->links[target->slot - 1].weight += weight;
    } else if (ARRAY_RESERVE(source->links, source->link_capacity, source->link_count + 1) &&
               ARRAY_RESERVE(target->sources, target->source_capacity, target->source_count + 1)) {
        source->links[source->link_count++] = (link){weight, to};
        target->sources[target->source_count++] = from;
        target->live_sources++;
        target->slot = (uint32_t)source->link_count;
        self->links++;
    } else {
        self->exhausted = true;
    }
}

void chain_exit(chain *self, uint32_t from, wide weight, wide value)
{
    self->nodes[from].exit += weight;
    self->nodes[from].gain += product(self, weight, value);
}

static void put(chain *self, uint32_t place, uint32_t index)
{
    self->heap[place] = index;
    self->nodes[index].place = place;
}

/* Moves a node to where its present cost, the links that eliminating it may make, belongs. */
static void reorder(chain *self, uint32_t index)
{
    const uint64_t cost = self->nodes[index].link_count * self->nodes[index].live_sources;
    uint32_t place = self->nodes[index].place;
    self->costs[index] = cost;
    for (; place > 0 && self->costs[self->heap[(place - 1) / 2]] > cost; place = (place - 1) / 2) {
        put(self, place, self->heap[(place - 1) / 2]);
    }
    for (uint32_t child; (child = 2 * place + 1) < self->pending; place = child) {
        child += child + 1 < self->pending &&
                 self->costs[self->heap[child + 1]] < self->costs[self->heap[child]];
        if (self->costs[self->heap[child]] >= cost) {
            break;
        }
        put(self, place, self->heap[child]);
    }
    put(self, place, index);
}

static uint32_t take_cheapest(chain *self)
{
    const uint32_t index = self->heap[0];
    if (--self->pending > 0) {
        put(self, 0, self->heap[self->pending]);
        reorder(self, self->heap[0]);
    }
    self->heap[self->pending] = index;
    self->nodes[index].eliminated = true;
    return index;
}

/* Turns the weights into probabilities. */
static bool normalise(chain *self, node *pivot)
{
    wide total = pivot->exit;
    for (size_t i = 0; i < pivot->link_count; i++) {
        total += pivot->links[i].weight;
    }
    if (!(total > (wide)LDBL_MIN)) {
        return false;
    }
    const wide scale = 1 / total;
    pivot->exit = product(self, pivot->exit, scale);
    pivot->gain = product(self, pivot->gain, scale);
    for (size_t i = 0; i < pivot->link_count; i++) {
        pivot->links[i].weight = product(self, pivot->links[i].weight, scale);
    }
    return true;
}

/* Replaces the link from `from` to `index` by links to where that leads. */
static void bypass(chain *self, uint32_t from, uint32_t index)
{
    node *source = &self->nodes[from];
    node *pivot = &self->nodes[index];
    open_node(self, from);
    link *gone = &source->links[pivot->slot - 1];
    const wide weight = gone->weight;
    *gone = source->links[--source->link_count];
    self->nodes[gone->to].slot = pivot->slot;
    pivot->slot = 0;
    self->links--;
    source->exit += product(self, weight, pivot->exit);
    source->gain += product(self, weight, pivot->gain);
    for (size_t i = 0; i < pivot->link_count; i++) {
        chain_link(self, from, pivot->links[i].to, product(self, weight, pivot->links[i].weight));
    }
}

/* Returns the work that it took beyond the arithmetic. */
static uint64_t eliminate(chain *self, uint32_t index)
{
    const node *pivot = &self->nodes[index];
    uint64_t scanned = 0;
    for (size_t i = 0; i < pivot->source_count; i++) {
        const uint32_t from = pivot->sources[i];
        if (!self->nodes[from].eliminated) {
            scanned += self->open != from ? self->nodes[from].link_count : 0;
            bypass(self, from, index);
            reorder(self, from);
        }
    }
    for (size_t i = 0; i < pivot->link_count; i++) {
        self->nodes[pivot->links[i].to].live_sources--;
        reorder(self, pivot->links[i].to);
    }
    return scanned / 4 + 16;
}

bool chain_solve(wide *value, double *error, chain *self, reach_run *run, uint64_t until)
{
    const size_t most_links = 2 * self->links + 8000000;
    for (uint32_t index = 0; index < self->count; index++) {
        put(self, self->pending++, index);
        reorder(self, index);
    }
    for (uint64_t charged = 0; self->pending > 0;) {
        const uint32_t index = take_cheapest(self);
        if (self->exhausted || self->links + self->costs[index] > most_links ||
            !normalise(self, &self->nodes[index])) {
            return false;
        }
        const uint64_t work = eliminate(self, index);
        if (!reach_spend(run, work + tuning->solver_wide_cost * (self->operations - charged)) ||
            run->work > until) {
            return false;
        }
        charged = self->operations;
    }
    for (uint32_t i = 0; i < self->count; i++) {
        const node *solved = &self->nodes[self->heap[i]];
        wide sum = solved->gain;
        for (size_t j = 0; j < solved->link_count; j++) {
            sum += product(self, solved->links[j].weight, value[solved->links[j].to]);
        }
        value[self->heap[i]] = sum;
    }
    /* Each value is a ratio of polynomials with positive coefficients that are linear in each
     * node's weights. So a relative change of e in one node's weights changes it by about 2e at
     * most, and each counted operation answers for no more than four roundings. */
    *error = self->underflow ? INFINITY : 10.0 * WIDE_EPSILON * (double)self->operations;
    return !self->exhausted;
}
