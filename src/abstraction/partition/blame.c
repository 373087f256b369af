/* Draws the starts of the paths according to the aim. */
#include "abstraction/partition/blame.h"

#include <omp.h>
#include <stdlib.h>

#include "analysis/shield/doubts.h"
#include "base/array.h"
#include "base/invariant.h"

enum {
    LONG_PATH_WORK = 100000, /* Nominal nanoseconds. */
    PATHS_AT_ONCE = 64,
    FEWEST_PATHS = 32,
    WAVES = 16,
    WAVE_STEP = 7, /* It has no factor in common with WAVES. */
    USUAL_PATH_WORK = 20000
};

/* Of a pass. */
static const double WORK_SHARE = 0.15;

typedef struct {
    node_id leaf;
    uint32_t action;
    double weight; /* Its own and that of all before it. */
} origin;

typedef struct {
    origin *items;
    size_t count, capacity;
} origin_list;

static double weight_of(partition *self, node_id leaf, double worst_lower)
{
    const interval bounds = self->space.cells[leaf].bounds;
    const double gap = bounds.hi - bounds.lo;
    const aim target = self->options->aim;
    const bool undecided = verdict_of(self->loop, bounds) == VERDICT_UNDECIDED;
    /* No split can remove what is left by rounding. */
    if (gap <= 1e-12 * bounds.hi || (!undecided && (target == AIM_MAP || target == AIM_VERDICT))) {
        return 0.0;
    }
    tree_full_box(self->box, &self->space, leaf);
    const double share = cells_share(self->loop, self->box);
    switch (target) {
    case AIM_GAP:
        return share * gap;
    case AIM_MAP:
        return share;
    case AIM_WORST: {
        /* Every such cell must go, however small it is. */
        const double excess = greater(bounds.hi - worst_lower, 0.0) / self->tally.worst.hi;
        return sqrt(share) * excess * excess;
    }
    default:
        return sqrt(share * bounds.hi);
    }
}

static bool list_origins(origin_list *list, partition *self, double worst_lower)
{
    double total = 0.0;
    for (size_t state = GAME_ENDS; state < self->rules.state_count; state++) {
        const node_id at = self->node_of[state];
        if (!self->space.cells[at].start || self->space.nodes[at].child != 0) {
            continue;
        }
        const double weight = weight_of(self, at, worst_lower);
        if (weight > 0.0) {
            if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1)) {
                return false;
            }
            total += weight;
            list->items[list->count++] = (origin){at, NO_ACTION, total};
        }
        self->work += 40;
    }
    return true;
}

static bool add_doubts(origin_list *list, partition *self)
{
    doubts *sample = self->doubted;
    if (sample == NULL) {
        return true;
    }
    if (!doubts_review(sample, self) ||
        !ARRAY_RESERVE(list->items, list->capacity, list->count + sample->open + 1)) {
        return false;
    }
    double total = list->count > 0 ? list->items[list->count - 1].weight : 0.0;
    const double all = total > 0.0 ? sample->weight * total : 1.0;
    for (size_t i = 0; i < sample->count && !doubts_settled(sample); i++) {
        const decision *made = &sample->decisions[i];
        if (made->leaf != 0) {
            total += all / (double)sample->open;
            list->items[list->count++] = (origin){made->leaf, made->action, total};
        }
    }
    return true;
}

static origin origin_at(const origin_list *list, double quantile)
{
    const double weight = quantile * list->items[list->count - 1].weight;
    size_t low = 0;
    size_t high = list->count - 1;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (list->items[middle].weight < weight) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return list->items[low];
}

/* The paths cost a fixed part of a pass. */
static size_t count_paths(const pass_costs *costs, uint64_t most_work)
{
    const double work = lesser(WORK_SHARE * pass_work(costs), 0.5 * (double)most_work);
    const double paths = costs->path_work > 0.0 ? work / costs->path_work : 0.0;
    return FEWEST_PATHS + (size_t)lesser(paths, 4.0 * costs->units);
}

/* Follows every `stride`-th of the `count` paths, from number `first`. */
static round_end follow_some(blame *found, partition *self, const origin_list *origins,
                             size_t count, size_t first, size_t stride)
{
    const size_t some = (count - first + stride - 1) / stride;
    const double offset = fmod(0.5 + 0.6180339887 * (double)self->passes, 1.0);
    bool failed = false;
    bool expired = false;
    uint64_t work = 0;
#pragma omp parallel num_threads(self->options->threads) if (some > 4 * (size_t)PATHS_AT_ONCE)    \
    reduction(|| : failed, expired) reduction(+ : work)
    {
        invariant_check_rounding();
        tracer *follower = tracer_new(self, self->workers[omp_get_thread_num()].planner, found);
        failed = follower == NULL;
#pragma omp for schedule(dynamic)
        for (size_t from = 0; from < some; from += PATHS_AT_ONCE) {
            expired = expired || stop_is_due(self->options->stop);
            for (size_t k = from; k < from + PATHS_AT_ONCE && k < some && !failed && !expired;
                 k++) {
                const size_t i = first + k * stride;
                const origin start = origin_at(origins, ((double)i + offset) / (double)count);
                const uint64_t spent =
                    tracer_follow(follower, start.leaf, start.action, (self->passes << 40U) + i);
                work += spent;
                expired = spent > LONG_PATH_WORK && stop_is_due(self->options->stop);
            }
        }
        tracer_free(follower);
    }
    self->work += work;
    return expired ? ROUND_EXPIRED : failed ? ROUND_MEMORY : ROUND_DONE;
}

/* Paths may be far longer than in the last pass. So near the limit they go in waves, each of which
 * is spread over all the origins. */
static round_end follow_paths(blame *found, partition *self, const origin_list *origins,
                              uint64_t most_work)
{
    const size_t count = count_paths(&self->costs, most_work);
    const double expected = (double)count * greater(self->costs.path_work, USUAL_PATH_WORK);
    const size_t waves = WAVES * expected > (double)most_work ? WAVES : 1;
    const uint64_t begun = self->work;
    round_end end = ROUND_DONE;
    size_t done = 0;
    for (; done < waves && end == ROUND_DONE && self->work - begun <= most_work / 2; done++) {
        end = follow_some(found, self, origins, count, done * WAVE_STEP % waves, waves);
    }
    self->costs.path_work = (double)(self->work - begun) * (double)waves / (double)(done * count);
    return end;
}

round_end partition_blame(blame *found, partition *self, const round_budget *budget)
{
    const uint64_t before = self->work;
    origin_list origins = {0};
    *found = (blame){.size = self->space.axes + 1};
    round_end end = ROUND_MEMORY;
    if (list_origins(&origins, self, greater(budget->worst_lower, self->tally.worst.lo)) &&
        add_doubts(&origins, self)) {
        end = ROUND_STALLED;
    }
    if (end == ROUND_STALLED && origins.count > 0) {
        found->shares = calloc(self->rules.state_count * found->size, sizeof(uint64_t));
        end = found->shares == NULL
                  ? ROUND_MEMORY
                  : follow_paths(found, self, &origins, budget_most_work(budget, 0));
    }
    if (end != ROUND_DONE) {
        free(found->shares);
        found->shares = NULL;
    }
    free(origins.items);
    self->costs.blame_work = self->work - before;
    return end;
}
