#include "analysis/shield/best.h"

#include <stdlib.h>

#include "abstraction/partition/starts.h"
#include "analysis/shield/advice.h"
#include "analysis/shield/doubts.h"
#include "base/array.h"
#include "base/count.h"

/* In nominal nanoseconds. */
enum {
    LEAST_ROUND = 1000000,
    LONG_ROUND = 2000000000,
    MOST_SAMPLING = 1000000000,
    LEAST_ADVICE = 200000000
};

/* Of the work, the time and the memory: the rest is for making the shield. */
static const double REFINING_SHARE = 0.75;
/* The weight of the doubts while an aim is open, and once all are met. */
static const double DOUBTS_BESIDE = 0.5, DOUBTS_ALONE = 20.0;
static const double DEFAULT_PRECISION = 1e-3;

typedef struct {
    const analysis_options *options;
    analysis_options current;
    stop_token stop;
    uint64_t work; /* The most for refining. */
    double started;
    partition *cells;
    doubts doubted;
} search;

/* The partition sizes its last pass by this, so a limit on time is turned into work. */
static uint64_t work_left(const search *self)
{
    const uint64_t done = self->cells->work;
    const double now = clock_now();
    if (self->stop.deadline == 0.0 || done < LEAST_ADVICE) {
        return self->work - done;
    }
    const double in_time = (double)done * (self->stop.deadline - now) / (now - self->started);
    return in_time < (double)(self->work - done) ? (uint64_t)greater(in_time, 1.0)
                                                 : self->work - done;
}

static round_end play_round(search *self)
{
    const analysis_options *options = self->options;
    const uint64_t done = self->cells->work;
    const double work = lesser(LEAST_ROUND + (double)done / 4, LONG_ROUND);
    const uint64_t left = work_left(self);
    const round_budget budget = {
        .work = (uint64_t)lesser(work, (double)(self->work - done)),
        .left = left,
        .overdraft = smaller(self->work - done - left, UINT64_MAX / 4) + options->overdraft,
        .scratch = options->scratch_bytes,
        .cells = options->max_cells > 0 ? options->max_cells : SIZE_MAX,
        .bytes = options->cell_bytes > 0 ? (size_t)(REFINING_SHARE * (double)options->cell_bytes)
                                         : SIZE_MAX,
        .worst_lower = self->cells->tally.worst.lo};
    return partition_method.refine(self->cells, &budget);
}

static stop_reason refine_towards(search *self, aim target, bool settles_doubts)
{
    self->doubted.weight = settles_doubts ? DOUBTS_ALONE : DOUBTS_BESIDE;
    const analysis_options *asked = self->options;
    const bool of_means = asked->aim == AIM_GAP || asked->aim == AIM_MAP;
    self->current.aim = target;
    self->current.precision =
        of_means || target == asked->aim ? asked->precision : DEFAULT_PRECISION;
    for (round_end end = ROUND_DONE;; end = play_round(self)) {
        if (self->options->progress != NULL) {
            self->options->progress(self->options->context, &self->cells->tally);
        }
        if (stop_is_due(&self->stop)) {
            return stop_is_cancelled(&self->stop) ? STOP_INTERRUPT : STOP_TIME;
        }
        if (aim_is_met(&self->current, self->cells->loop, &self->cells->tally) &&
            (!settles_doubts || doubts_settled(&self->doubted))) {
            return STOP_PRECISION;
        }
        if (end != ROUND_DONE && end != ROUND_EXPIRED) {
            return end == ROUND_CELLS    ? STOP_CELLS
                   : end == ROUND_MEMORY ? STOP_MEMORY
                   : end == ROUND_WORK   ? STOP_WORK
                                         : STOP_STALLED;
        }
        if (self->cells->work >= self->work) {
            return STOP_WORK;
        }
    }
}

static stop_reason refine_all(search *self)
{
    const aim targets[] = {AIM_GAP, AIM_MAP, self->options->aim, AIM_GAP};
    stop_reason stopped = STOP_PRECISION;
    for (size_t i = 0; i < COUNT_OF(targets) && stopped == STOP_PRECISION; i++) {
        stopped = refine_towards(self, targets[i], i + 1 == COUNT_OF(targets));
    }
    return stopped;
}

typedef struct {
    best_result *result;
    const partition *cells;
    const advice *found;
    size_t described;
} reader;

/* A leaf that is newer than the game has its ancestor's state. */
static void read_start(void *context, node_id leaf)
{
    reader *read = context;
    best_result *result = read->result;
    const size_t index = read->described++;
    const uint32_t state = read->cells->space.cells[leaf].state;
    if (state < GAME_ENDS) {
        return;
    }
    const cell_advice *cell = &read->found->states[state];
    const bool decided = (cell->choices & (cell->choices - 1)) == 0;
    result->starts[index] =
        (best_start){.action = cell->proved ? cell->first : BEST_NO_ACTION,
                     .policy = decided ? (uint8_t)action_set_first(cell->choices) : BEST_NO_ACTION,
                     .touched = cell->overridden != 0};
}

static bool read_map(best_result *result, const partition *cells, const advice *found)
{
    const size_t sides = cells->loop->state_count;
    const size_t count = cells->tally.count;
    result->map = (cell_map){.sides = sides,
                             .boxes = calloc(count, sides * sizeof(interval)),
                             .bounds = calloc(count, sizeof(interval))};
    result->starts = calloc(count, sizeof(best_start));
    if (result->map.boxes == NULL || result->map.bounds == NULL || result->starts == NULL) {
        return false;
    }
    partition_cells(cells, cell_map_append, &result->map);
    for (size_t i = 0; i < count; i++) {
        result->starts[i] = (best_start){BEST_NO_ACTION, BEST_NO_ACTION, false};
    }
    if (found->states != NULL) {
        partition_visit_starts(cells, read_start, &(reader){result, cells, found, 0});
    }
    result->touched = found->touched;
    result->tally = cells->tally;
    result->work = cells->work;
    result->notes = cells->notes;
    return true;
}

smalto_status best_run(best_result *result, const model *loop, const analysis_options *options,
                       const stop_token *grace, smalto_error *error)
{
    *result = (best_result){0};
    search self = {.options = options,
                   .current = *options,
                   .work = options->work > 0
                               ? 1 + (uint64_t)(REFINING_SHARE * (double)options_work(options))
                               : UINT64_MAX,
                   .started = clock_now()};
    self.stop = options->stop != NULL ? *options->stop : (stop_token){0};
    if (self.stop.deadline > self.started) {
        self.stop.deadline = self.started + REFINING_SHARE * (self.stop.deadline - self.started);
    }
    self.current.stop = &self.stop;
    partition *cells = NULL;
    TRY(partition_create(&cells, loop, &self.current, true, error));
    self.cells = cells;
    self.cells->doubted = &self.doubted;
    const bool sampled =
        grace == NULL ||
        doubts_sample(&self.doubted, self.cells,
                      self.work / 4 < MOST_SAMPLING ? self.work / 4 : MOST_SAMPLING);
    result->stopped = sampled ? refine_all(&self) : STOP_MEMORY;
    advice found = {0};
    const bool advises = grace != NULL && result->stopped != STOP_INTERRUPT;
    const bool done =
        (!advises || advice_make(&found, self.cells, LEAST_ADVICE + 2 * self.cells->work, grace)) &&
        read_map(result, self.cells, &found);
    result->regions = found.regions;
    found.regions = (region_list){0};
    advice_free(&found);
    doubts_free(&self.doubted);
    partition_method.destroy(self.cells);
    return done ? SMALTO_OK : FAIL_MEMORY(error);
}

void best_result_free(best_result *result)
{
    cell_map_free(&result->map);
    free(result->starts);
    regions_free(&result->regions);
    *result = (best_result){0};
}
