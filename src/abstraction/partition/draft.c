#include "abstraction/partition/draft.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum {
    /* Beyond this many successors of one landing, subtrees are taken whole. */
    MOST_SUCCESSORS = 512
};

/* A subtree is one successor if it sticks out of the landing by at most this share of its width. */
static const double OVERHANG = 0.125;

static inline uint32_t *extend(drafter *self, size_t words)
{
    if (!ARRAY_RESERVE(self->words, self->capacity, self->count + words)) {
        self->failed = true;
        return NULL;
    }
    self->count += words;
    return self->words + self->count - words;
}

static inline void put(drafter *self, uint32_t word)
{
    uint32_t *place = extend(self, 1);
    if (place != NULL) {
        *place = word;
    }
}

/* The lowest node that covers the landing. Bounds hold on closed cells, so a child that the landing
 * only touches is not needed. */
static node_id narrow(drafter *self, node_id at, const interval *landing)
{
    const tree_node *nodes = self->space->nodes;
    uint64_t levels = 0;
    for (; nodes[at].child != 0; levels++) {
        const tree_node *node = &nodes[at];
        const interval side = landing[node->axis];
        if (side.lo < node->cut) {
            if (side.hi > node->cut) {
                break;
            }
            at = node->child;
        } else {
            at = node->child + (side.hi > node->cut || node->ties_high);
        }
    }
    self->work += 5 * levels;
    return at;
}

/* A descent to the successors of one landing. */
typedef struct {
    const interval *landing, *margin; /* The margin is the landing with its overhang. */
    size_t last;                      /* The most words. */
} descent;

static void descend(drafter *self, const descent *aim, const tree_node *node, size_t excess);

/* `excess` counts the ends of the node's box that lie outside the margin. */
static inline void enter(drafter *self, const descent *aim, node_id at, size_t excess)
{
    const tree_node *node = &self->space->nodes[at];
    if (node->child != 0 && excess > 0 && self->count < aim->last) {
        descend(self, aim, node, excess);
    } else if (!node->over) {
        put(self, at);
    }
}

static void descend(drafter *self, const descent *aim, const tree_node *node, size_t excess)
{
    interval *side = &self->box[node->axis];
    const interval whole = *side;
    const interval margin = aim->margin[node->axis];
    const interval part = interval_meet(aim->landing[node->axis], whole);
    const bool tie = part.lo >= node->cut && part.hi <= node->cut;
    self->work += 16;
    if (part.lo < node->cut || (tie && !node->ties_high)) {
        *side = (interval){whole.lo, node->cut};
        enter(self, aim, node->child, excess - ((whole.hi > margin.hi) & (node->cut <= margin.hi)));
    }
    if (part.hi > node->cut || (tie && node->ties_high)) {
        *side = (interval){node->cut, whole.hi};
        enter(self, aim, node->child + 1,
              excess - ((whole.lo < margin.lo) & (node->cut >= margin.lo)));
    }
    *side = whole;
}

static void list_successors(drafter *self, plan_node *node, const interval *landing)
{
    const size_t axes = self->space->axes;
    interval *margin = self->box + axes;
    node->first = narrow(self, node->first, landing);
    const interval *cover = tree_box(self->space, node->first);
    size_t excess = 0;
    for (size_t i = 0; i < axes; i++) {
        const double width = landing[i].hi - landing[i].lo;
        const double overhang = width < INFINITY ? OVERHANG * width : 0.0;
        self->box[i] = cover[i];
        margin[i] = (interval){landing[i].lo - overhang, landing[i].hi + overhang};
        excess += (size_t)(self->box[i].lo < margin[i].lo) + (self->box[i].hi > margin[i].hi);
    }
    const descent aim = {landing, margin, self->count + MOST_SUCCESSORS};
    enter(self, &aim, node->first, excess);
    self->work += 25;
}

/* Completes the set whose head is at this word. */
static void close_set(drafter *self, size_t head)
{
    if (self->failed || self->words == NULL) {
        return;
    }
    const size_t count = self->count - head - 1;
    self->words[head] = game_head(GAME_SET, count);
    for (size_t i = count; i < game_padded(count); i++) {
        put(self, self->words[head + count]);
    }
}

static void write_set(drafter *self, const plan *step, plan_node *node)
{
    const size_t head = self->count;
    put(self, 0);
    if (node->kind == FORK_LANDED) {
        list_successors(self, node, plan_intervals(step, node));
    } else if (node->kind != FORK_CASES) {
        put(self, node->kind == FORK_FAILED ? GAME_FAILED
                  : node->kind == FORK_SAFE ? GAME_SAFE
                                            : GAME_UNKNOWN);
    }
    close_set(self, head);
}

static void write_piece(drafter *self, const glide_cover *cover, uint32_t bit)
{
    const size_t head = self->count;
    uint32_t *words = extend(self, 1 + cover->count);
    size_t count = 1;
    for (size_t i = 0; words != NULL && i < cover->count; i++) {
        words[count] = cover->nodes[i];
        count += (cover->masks[i] & bit) != 0;
    }
    self->count = words != NULL ? head + count : head;
    self->work += 10 + cover->count;
    close_set(self, head);
}

/* Writes the pieces of a glide, and keeps its fork for later, with the number of pieces written so
 * far in place of the first child. A fork without branches stands for a plain landing. */
static size_t write_pieces(drafter *self, const plan *step, plan_node *node, size_t written)
{
    self->glider = self->glider != NULL ? self->glider : glider_new(self->space);
    const size_t most = self->fork_count + game_node_words(game_head(GAME_MIX, SUBSLICES));
    if (self->glider == NULL || !ARRAY_RESERVE(self->forks, self->fork_capacity, most)) {
        self->failed = true;
        return written;
    }
    const interval *landing = plan_intervals(step, node);
    node->first = narrow(self, node->first, landing);
    const glide_cover *cover =
        glider_cover(self->glider, plan_glide(step, self->space, node), landing, node->first);
    const size_t count = cover != NULL && cover->piece_count > 1 ? cover->piece_count : 0;
    self->work += cover != NULL ? cover->work : 50 * (uint64_t)MOST_GLIDE_NODES;
    for (size_t i = count; i-- > 0;) {
        write_piece(self, cover, cover->bits[i]);
    }
    uint32_t *fork = self->forks + self->fork_count;
    fork[0] = game_head(GAME_MIX, 0);
    fork[1] = (uint32_t)(written + count);
    if (count > 0) {
        fork[0] =
            game_head(game_is_tight(cover->probability, count) ? GAME_MIX : GAME_RANDOM, count);
        memcpy(fork + 2, cover->probability, count * sizeof(interval));
    }
    self->fork_count += game_node_words(fork[0]);
    return written + count;
}

static void write_glide(drafter *self, const uint32_t *fork, size_t nodes)
{
    uint32_t *words = extend(self, game_node_words(fork[0]));
    if (words != NULL) {
        memcpy(words, fork, game_node_words(fork[0]) * sizeof(uint32_t));
        words[1] = (uint32_t)nodes - fork[1];
    }
}

static game_kind kind_in_game(const plan *step, const plan_node *node)
{
    switch ((fork_kind)node->kind) {
    case FORK_WORST:
        return GAME_WORST;
    case FORK_BEST:
        return GAME_BEST;
    case FORK_RANDOM:
        return game_is_tight(plan_intervals(step, node), node->count) ? GAME_MIX : GAME_RANDOM;
    case FORK_FAULTS:
        return GAME_RATES;
    default:
        return GAME_CASES;
    }
}

static void write_fork(drafter *self, const plan *step, const plan_node *node)
{
    const uint32_t head = game_head(kind_in_game(step, node), node->count);
    uint32_t *words = extend(self, game_node_words(head));
    if (words == NULL) {
        return;
    }
    words[0] = head;
    words[1] = node->first;
    if (node->kind == FORK_RANDOM) {
        memcpy(words + 2, plan_intervals(step, node), node->count * sizeof(interval));
    }
    for (size_t i = 1; node->kind == FORK_FAULTS && i < node->count; i++) {
        words[1 + i] = step->nodes[node->first + i].label;
    }
}

const uint32_t *drafter_write(drafter *self, plan *step)
{
    self->count = 0;
    self->failed = !ARRAY_RESERVE(self->box, self->box_capacity, 2 * self->space->axes + 8);
    put(self, 0);
    self->fork_count = 0;
    size_t pieces = 0;
    for (size_t i = step->pieces > 0 ? step->node_count : 0; i-- > 0 && !self->failed;) {
        pieces = step->nodes[i].glides ? write_pieces(self, step, &step->nodes[i], pieces) : pieces;
    }
    const size_t nodes = step->node_count + pieces;
    for (size_t i = step->node_count, next = 0; i-- > 0 && !self->failed;) {
        const uint32_t *fork = step->nodes[i].glides ? self->forks + next : NULL;
        next += fork != NULL ? game_node_words(*fork) : 0;
        if (fork != NULL && game_head_count(*fork) > 0) {
            write_glide(self, fork, nodes);
        } else if (step->nodes[i].count == 0) {
            write_set(self, step, &step->nodes[i]);
        } else {
            write_fork(self, step, &step->nodes[i]);
        }
    }
    const size_t bytes = (1 + self->count) * sizeof(uint32_t);
    uint32_t *draft = self->failed ? NULL : arena_take(&self->kept, bytes);
    if (draft != NULL) {
        draft[0] = (uint32_t)self->count;
        self->words[0] = (uint32_t)nodes;
        memcpy(draft + 1, self->words, self->count * sizeof(uint32_t));
        self->bytes += bytes + ARENA_ALIGNMENT / 2;
        self->work += 60 + self->count;
    }
    return draft;
}

void drafter_clear(drafter *self)
{
    arena_free(&self->kept);
    free(self->words);
    free(self->box);
    free(self->glider);
    free(self->forks);
    *self = (drafter){.space = self->space};
}
