/* Draws the starts of the paths according to the aim. */
#include "abstraction/partition/steer/scores.h"

#include <omp.h>
#include <stdlib.h>

#include "abstraction/partition/steer/path.h"
#include "base/array.h"
#include "base/invariant.h"
#include "base/tuning.h"

enum {
    PATHS_AT_ONCE = 64,
    WAVES = 16,
    WAVE_STEP = 7 /* It has no factor in common with WAVES. */
};

typedef struct {
    node_id leaf;
    uint32_t action;
    double weight; /* Its own and that of all before it. */
} origin;

typedef struct {
    origin *items;
    size_t count, capacity;
    uint64_t work; /* Of all the scoring. */
} origin_list;

static double weight_of(const partition *self, node_id leaf, double worst_lower)
{
    const interval bounds = self->space.cells[leaf].bounds;
    const double gap = bounds.hi - bounds.lo;
    const aim target = self->options->aim;
    const bool undecided = verdict_of(self->loop, bounds) == VERDICT_UNDECIDED;
    /* No split can remove what is left by rounding. */
    if (gap <= tuning->partition_least_gap * bounds.hi ||
        (!undecided && (target == AIM_MAP || target == AIM_VERDICT))) {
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

static bool list_origins(origin_list *list, const partition *self, double worst_lower)
{
    double total = 0.0;
    for (size_t state = GAME_ENDS; state < self->game.state_count; state++) {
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
        list->work += tuning->partition_origin_work;
    }
    return true;
}

static bool add_queries(origin_list *list, const partition *self)
{
    action_queries asked = {0};
    if (self->ask != NULL) {
        self->ask(&asked, self->ask_context, self);
    }
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + asked.count + 1)) {
        return false;
    }
    list->work += asked.work;
    double total = list->count > 0 ? list->items[list->count - 1].weight : 0.0;
    const double all = total > 0.0 ? asked.weight * total : 1.0;
    for (size_t i = 0; i < asked.count; i++) {
        const action_query query = asked.items[i];
        if (query.state >= GAME_ENDS && query.state < self->game.state_count) {
            total += all / (double)asked.count;
            list->items[list->count++] = (origin){self->node_of[query.state], query.action, total};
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
    const double work =
        lesser(tuning->partition_scoring_share * pass_work(costs), 0.5 * (double)most_work);
    const double paths = costs->path_work > 0.0 ? work / costs->path_work : 0.0;
    return tuning->partition_paths +
           (size_t)lesser(paths, tuning->partition_paths_per_unit * costs->units);
}

/* Follows every `stride`-th of the `count` paths, from number `first`. */
static round_end follow_some(split_scores *found, const partition *self, origin_list *origins,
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
        path_sampler *follower =
            path_sampler_new(self, self->workers[omp_get_thread_num()].stepper, found);
        failed = follower == NULL;
#pragma omp for schedule(dynamic)
        for (size_t from = 0; from < some; from += PATHS_AT_ONCE) {
            expired = expired || stop_is_due(self->options->stop);
            for (size_t k = from; k < from + PATHS_AT_ONCE && k < some && !failed && !expired;
                 k++) {
                const size_t i = first + k * stride;
                const origin start = origin_at(origins, ((double)i + offset) / (double)count);
                const uint64_t spent =
                    path_sample(follower, start.leaf, start.action, (self->passes << 40U) + i);
                work += spent;
                expired =
                    spent > tuning->partition_sweep_poll_work && stop_is_due(self->options->stop);
            }
        }
        path_sampler_free(follower);
    }
    origins->work += work;
    return expired ? ROUND_EXPIRED : failed ? ROUND_MEMORY : ROUND_DONE;
}

/* Paths may be far longer than in the last pass. So near the limit they go in waves, each of which
 * is spread over all the origins. */
static round_end follow_paths(split_scores *found, pass_costs *costs, const partition *self,
                              origin_list *origins, uint64_t most_work)
{
    const size_t count = count_paths(costs, most_work);
    const double expected = (double)count * greater(costs->path_work, tuning->partition_path_work);
    const size_t waves = WAVES * expected > (double)most_work ? WAVES : 1;
    const uint64_t begun = origins->work;
    round_end end = ROUND_DONE;
    size_t done = 0;
    for (; done < waves && end == ROUND_DONE && origins->work - begun <= most_work / 2; done++) {
        end = follow_some(found, self, origins, count, done * WAVE_STEP % waves, waves);
    }
    costs->path_work = (double)(origins->work - begun) * (double)waves / (double)(done * count);
    return end;
}

round_end partition_score(split_scores *found, pass_costs *costs, const partition *self,
                          const round_budget *budget)
{
    origin_list origins = {0};
    *found = (split_scores){.size = self->space.axes + 1};
    round_end end = ROUND_MEMORY;
    if (list_origins(&origins, self, greater(budget->worst_lower, self->tally.worst.lo)) &&
        add_queries(&origins, self)) {
        end = ROUND_STALLED;
    }
    if (end == ROUND_STALLED && origins.count > 0) {
        found->values = calloc(self->game.state_count * found->size, sizeof(uint64_t));
        end = found->values == NULL
                  ? ROUND_MEMORY
                  : follow_paths(found, costs, self, &origins, budget_most_work(budget, 0));
    }
    free(origins.items);
    costs->scoring_work = origins.work;
    return end;
}
