#include "analysis/audit/targets.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/simulate.h"

enum {
    MOST_TICKETS = 2048,
    MOST_SIDES = 16384, /* Of all the targets. */
    WORST_SHARE = 16,   /* The worst start gets one ticket in so many. */
    BOLDEST_BITS = 20
};

typedef struct {
    audit_targets *targets;
    const audit_claims *claims;
    bool tests_lower;
    size_t most_tickets;
    double credit; /* Each whole unit buys a ticket. */
} chooser;

/* From 0 for a bound that allows an event always, to 1 for one that all but excludes it. */
static double boldness(double allowed)
{
    if (allowed < 0x1p-20) {
        return 1.0;
    }
    return allowed < 1.0 ? (double)-ilogb(allowed) / BOLDEST_BITS : 0.0;
}

static interval testable(const chooser *job, interval bounds)
{
    return (interval){job->tests_lower ? bounds.lo : 0.0,
                      job->claims->lower_only ? 1.0 : lesser(bounds.hi, job->claims->worst.hi)};
}

/* Writes the next target's box. False if the cell holds no start that a double stands for. */
static bool place_box(const chooser *job, const interval *box)
{
    const model *loop = job->claims->loop;
    const cell_map *cells = &job->targets->cells;
    interval *sides = cells->boxes + cells->count * cells->sides;
    for (size_t i = 0; i < cells->sides; i++) {
        const interval starts = run_start_range(&loop->variables[i]);
        sides[i] = box != NULL ? interval_meet(box[i], starts) : starts;
        if (sides[i].lo > sides[i].hi) {
            return false;
        }
    }
    return true;
}

static void add_target(const chooser *job, interval bounds, size_t tickets)
{
    audit_targets *targets = job->targets;
    while (tickets-- > 0) {
        targets->tickets[targets->ticket_count++] = (uint32_t)targets->cells.count;
    }
    targets->cells.bounds[targets->cells.count++] = bounds;
}

static void consider_cell(void *context, const interval *box, interval proved)
{
    chooser *job = context;
    const interval bounds = testable(job, proved);
    /* A wrong "safe" is the worse fault. */
    const double bold = greater(boldness(bounds.hi), 0.5 * boldness(1.0 - bounds.lo));
    if (bold == 0.0) {
        return;
    }
    const double size = cells_share(job->claims->loop, box) + 1.0 / (double)job->claims->cell_count;
    job->credit += 0.5 * size * bold * (double)job->most_tickets;
    const size_t room = job->most_tickets - job->targets->ticket_count;
    const size_t tickets = (size_t)lesser(job->credit, (double)room);
    if (tickets > 0 && place_box(job, box)) {
        add_target(job, bounds, tickets);
        job->credit -= (double)tickets;
    }
}

static void add_worst_start(const chooser *job)
{
    const cell_map *cells = &job->targets->cells;
    const interval bounds = testable(job, job->claims->worst);
    if (job->claims->worst_state == NULL || (bounds.lo == 0.0 && bounds.hi == 1.0)) {
        return;
    }
    for (size_t i = 0; i < cells->sides; i++) {
        cells->boxes[cells->count * cells->sides + i] = interval_point(job->claims->worst_state[i]);
    }
    add_target(job, bounds, 1 + job->targets->ticket_count / WORST_SHARE);
}

bool targets_choose(audit_targets *targets, const audit_claims *claims)
{
    const size_t sides = claims->loop->state_count;
    const size_t most = MOST_SIDES / sides < MOST_TICKETS ? MOST_SIDES / sides : MOST_TICKETS;
    *targets = (audit_targets){.cells = {.sides = sides,
                                         .boxes = calloc((most + 1) * sides, sizeof(interval)),
                                         .bounds = calloc(most + 1, sizeof(interval))},
                               .tickets = calloc(2 * most + 1, sizeof(uint32_t))};
    if (targets->cells.boxes == NULL || targets->cells.bounds == NULL || targets->tickets == NULL) {
        return false;
    }
    /* The first cell that claims anything has a ticket already. */
    chooser job = {targets, claims, !simulate_misses_worst_case(claims->loop), most, 1.0};
    const interval everywhere = testable(&job, (interval){0.0, 1.0});
    if (claims->tour != NULL) {
        claims->tour(claims->source, consider_cell, &job);
    } else if (everywhere.hi < 1.0 && place_box(&job, NULL)) {
        add_target(&job, everywhere, most);
    }
    add_worst_start(&job);
    return true;
}

void targets_free(audit_targets *targets)
{
    cell_map_free(&targets->cells);
    free(targets->tickets);
}

size_t targets_at(const audit_targets *targets, uint64_t run)
{
    /* Multiples of the golden ratio, modulo 1. */
    const uint64_t place = (run + 1) * 0x9E3779B97F4A7C15U >> 32U;
    return targets->tickets[place * targets->ticket_count >> 32U];
}
