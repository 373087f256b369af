#include "analysis/avoidable.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"

/* Listed boxes differ by this share of some variable's initial range. */
static const double APART = 0.1;
/* Risks are compared to three digits, so that rounding does not decide. */
static const double RISK_SCALE = 1000.0;

typedef struct {
    avoidable_set *found;
    const model *loop;
    const best_result *best;
    box_index index; /* Of the best controller's cells. */
    interval *inside, *whole;
    size_t box_capacity, bound_capacity, source_capacity;
} overlay;

/* Takes the ends off real sides, so that cells which only touch the box are not found. */
static void find_inside(overlay *job, const interval *box)
{
    for (size_t i = 0; i < job->loop->state_count; i++) {
        const interval inner = {nextafter(box[i].lo, INFINITY), nextafter(box[i].hi, -INFINITY)};
        const bool real = job->loop->variables[i].kind != VARIABLE_INTEGER;
        job->inside[i] = real && inner.lo <= inner.hi ? inner : box[i];
    }
}

static bool add_overlap(overlay *job, const interval *box, interval bounds, size_t source)
{
    avoidable_set *found = job->found;
    cell_map *map = &found->map;
    if (!ARRAY_RESERVE(map->boxes, job->box_capacity, (map->count + 1) * map->sides) ||
        !ARRAY_RESERVE(map->bounds, job->bound_capacity, map->count + 1) ||
        !ARRAY_RESERVE(found->sources, job->source_capacity, map->count + 1)) {
        return false;
    }
    interval *overlap = map->boxes + map->count * map->sides;
    for (size_t i = 0; i < map->sides; i++) {
        overlap[i] = interval_meet(box[i], job->best->map.boxes[source * map->sides + i]);
    }
    const double share = cells_share(job->loop, overlap);
    if (share > 0.0 && cells_hold_a_start(job->loop, overlap)) {
        found->share += share;
        found->sources[map->count] = source;
        map->bounds[map->count++] = bounds;
    }
    return true;
}

static bool add_overlaps(overlay *job, const interval *box, interval bounds)
{
    const cell_map *cells = &job->best->map;
    uint64_t tests = 0;
    find_inside(job, box);
    for (size_t i = box_index_next(&job->index, job->inside, 0, &tests); i < cells->count;
         i = box_index_next(&job->index, job->inside, i + 1, &tests)) {
        if (verdict_of(job->loop, cells->bounds[i]) == VERDICT_SAFE &&
            !add_overlap(job, box, bounds, i)) {
            return false;
        }
    }
    return true;
}

static bool is_apart_from_listed(const overlay *job, size_t candidate)
{
    const avoidable_set *found = job->found;
    const interval *box = avoidable_box(found, candidate);
    for (size_t k = 0; k < found->listed_count; k++) {
        const interval *other = avoidable_box(found, found->listed[k]);
        bool apart = false;
        for (size_t i = 0; i < found->map.sides; i++) {
            const double distance = fabs(interval_middle(box[i]) - interval_middle(other[i]));
            apart |= distance / 2 > APART * (job->whole[i].hi / 2 - job->whole[i].lo / 2);
        }
        if (!apart) {
            return false;
        }
    }
    return true;
}

/* Among equal risks, a box where the very first action is wrong tells most, and then a large one.
 */
static bool comes_before(const overlay *job, size_t first, size_t second)
{
    const avoidable_set *found = job->found;
    const size_t boxes[2] = {first, second};
    double risk[2];
    bool wrong[2];
    for (size_t i = 0; i < 2; i++) {
        const best_start *start = &job->best->starts[found->sources[boxes[i]]];
        risk[i] = round(RISK_SCALE * log(found->map.bounds[boxes[i]].lo));
        wrong[i] =
            start->touched && start->policy != BEST_NO_ACTION && start->policy != start->action;
    }
    if (risk[0] != risk[1]) {
        return risk[0] > risk[1];
    }
    return wrong[0] != wrong[1] ? wrong[0]
                                : cells_share(job->loop, avoidable_box(found, first)) >
                                      cells_share(job->loop, avoidable_box(found, second));
}

static void list_worst(overlay *job)
{
    avoidable_set *found = job->found;
    const size_t count = found->map.count;
    while (found->listed_count < AVOIDABLE_LISTED) {
        size_t worst = count;
        for (size_t i = 0; i < count; i++) {
            if (job->best->starts[found->sources[i]].action != BEST_NO_ACTION &&
                (worst == count || comes_before(job, i, worst)) && is_apart_from_listed(job, i)) {
                worst = i;
            }
        }
        if (worst == count) {
            return;
        }
        found->listed[found->listed_count++] = worst;
    }
}

smalto_status avoidable_find(avoidable_set *found, const model *loop, const cell_map *before,
                             const best_result *best, smalto_error *error)
{
    const size_t sides = loop->state_count;
    *found = (avoidable_set){.map = {.sides = sides}};
    arena memory = {0};
    overlay job = {.found = found,
                   .loop = loop,
                   .best = best,
                   .inside = arena_array(&memory, sides, sizeof(interval)),
                   .whole = arena_array(&memory, loop->variable_count, sizeof(interval))};
    bool done = job.inside != NULL && job.whole != NULL &&
                box_index_build(&job.index, &memory, best->map.boxes, sides, best->map.count);
    for (size_t i = 0; done && i < before->count; i++) {
        done = verdict_of(loop, before->bounds[i]) != VERDICT_UNSAFE ||
               add_overlaps(&job, before->boxes + i * sides, before->bounds[i]);
    }
    if (done) {
        found->share = lesser(found->share, 1.0);
        cells_initial_box(job.whole, loop);
        list_worst(&job);
    }
    arena_free(&memory);
    return done ? SMALTO_OK : FAIL_MEMORY(error);
}

void avoidable_free(avoidable_set *found)
{
    cell_map_free(&found->map);
    free(found->sources);
    *found = (avoidable_set){0};
}
