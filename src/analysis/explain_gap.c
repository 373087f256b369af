#include "analysis/explain_gap.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/explain_start.h"
#include "system/load.h"

enum {
    PROBED_CELLS = 12,
    CORNERS = 4
};

static double weight_of(const model *loop, const cell_map *map, size_t cell)
{
    const double gap = map->bounds[cell].hi - map->bounds[cell].lo;
    return gap > 0 ? gap * cells_share(loop, &map->boxes[cell * map->sides]) : 0;
}

static void classify(gap_account *account, const model *loop, const cell_map *map)
{
    *account = (gap_account){.classes = {{.least = 0.5}, {.least = 0.1}, {.least = 0.01}}};
    for (size_t cell = 0; cell < map->count; cell++) {
        const double gap = map->bounds[cell].hi - map->bounds[cell].lo;
        const double share = cells_share(loop, &map->boxes[cell * map->sides]);
        gap_class *group = account->classes;
        while (gap < group->least && group->least > 0) {
            group++;
        }
        group->cells++;
        group->volume += share;
        group->gap += share * gap;
        account->total += share * gap;
    }
}

/* The model that starts at a corner of the box. Corners 0 and 1 are opposite, as are 2 and 3. */
static smalto_status load_corner(model **loaded, const model *loop, const interval *box,
                                 size_t corner, smalto_error *error)
{
    double *start = calloc(loop->state_count + 1, sizeof *start);
    if (start == NULL) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < loop->state_count; i++) {
        const double end = (corner + corner / 2 * i) % 2 == 0 ? box[i].lo : box[i].hi;
        /* A little inside, since a border that the cells follow exactly is a tie. */
        const bool whole = loop->variables[i].kind == VARIABLE_INTEGER;
        start[i] = whole ? end : end + (interval_middle(box[i]) - end) / 64;
    }
    const smalto_status status = explain_load_start(loaded, loop, start, error);
    free(start);
    return status;
}

static smalto_status probe_cell(gap_account *account, const model *loop, const interval *box,
                                interval bounds, const refine_options *options, smalto_error *error)
{
    const double gap = bounds.hi - bounds.lo;
    refine_options brief = *options;
    brief.work = 1 + options->work / ((uint64_t)PROBED_CELLS * CORNERS);
    brief.settings.target = AIM_GAP;
    brief.settings.precision = gap / 50;
    double parts[CAUSE_COUNT] = {0};
    interval certain = bounds; /* Some corner is at least `lo`, and some at most `hi`. */
    for (size_t corner = 0; corner < CORNERS; corner++) {
        model *single = NULL;
        TRY(load_corner(&single, loop, box, corner, error));
        refine_result found;
        const smalto_status status = refine_run(&found, single, &brief, error);
        model_free(single);
        TRY(status);
        const interval at = interval_meet(found.tally.worst, bounds);
        if (found.stopped != STOP_PRECISION) {
            parts[found.stopped == STOP_STALLED ? CAUSE_OPEN : CAUSE_BRANCHING] +=
                fmax(at.hi - at.lo, 0) / gap / CORNERS;
        }
        certain = (interval){fmax(certain.lo, at.lo), fmin(certain.hi, at.hi)};
        refine_result_free(&found);
    }
    if (watch_expired(options->settings.limit)) {
        return SMALTO_OK;
    }
    const double rest = fmax(1 - parts[CAUSE_OPEN] - parts[CAUSE_BRANCHING], 0);
    parts[CAUSE_VARIATION] = fmin(fmax(certain.lo - certain.hi, 0) / gap, rest);
    parts[CAUSE_WIDTH] = rest - parts[CAUSE_VARIATION];
    account->probed++;
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        account->causes[i] += (parts[i] - account->causes[i]) / (double)account->probed;
    }
    return SMALTO_OK;
}

smalto_status explain_gap(gap_account *account, const model *loop, const cell_map *map,
                          const refine_options *options, smalto_error *error)
{
    classify(account, loop, map);
    double passed = 0;
    size_t drawn = 0;
    for (size_t cell = 0; account->total > GAP_NEGLIGIBLE && cell < map->count; cell++) {
        passed += weight_of(loop, map, cell) / account->total * PROBED_CELLS;
        for (; (double)drawn + 0.5 < passed; drawn++) {
            if (watch_expired(options->settings.limit)) {
                return SMALTO_OK;
            }
            TRY(probe_cell(account, loop, &map->boxes[cell * map->sides], map->bounds[cell],
                           options, error));
        }
    }
    return SMALTO_OK;
}
