#include "analysis/audit/hypothesis.h"

#include <inttypes.h>
#include <math.h>

#include "base/listing.h"

enum {
    EXAMINING_WORK = 2000000000,
    /* Runs that prove to be no evidence, beyond the number that are, before a test ends. */
    PATIENCE = 8,
    /* New runs after which one that has not got more suspicious is dropped. */
    FIRST_LOOK = 16
};

/* Far beyond the seeds of a survey. */
static const uint64_t FIRST_NEW_SEED = (uint64_t)1 << 48U;

/* Chernoff's bound. */
double hypothesis_p_value(uint64_t hits, uint64_t runs, double allowed)
{
    const double misses = (double)(runs - hits);
    const double share = (double)hits / (double)runs;
    if (hits == 0 || share <= allowed) {
        return 1.0;
    }
    if (allowed <= 0.0) {
        return 0.0;
    }
    return exp((double)hits * log(allowed / share) +
               (hits < runs ? misses * (log1p(-allowed) - log1p(-share)) : 0.0));
}

double hypothesis_allowed(interval bounds, sample_end end)
{
    return end == SAMPLE_FAILED ? bounds.hi : add_up(1.0, -bounds.lo);
}

typedef struct {
    sampler *tools;
    const suspicion *suspect;
    interval bounds;
    uint64_t runs, hits, dismissed;
    uint64_t work_end;
} sequential_test;

static bool is_refuted(const sequential_test *self)
{
    return self->hits > 0 &&
           hypothesis_p_value(self->hits, self->runs,
                              hypothesis_allowed(self->bounds, self->suspect->end)) <
               REFUTING_CHANCE;
}

static bool goes_on(const sequential_test *self)
{
    return self->tools->work < self->work_end && self->dismissed < self->hits + PATIENCE &&
           !is_refuted(self) && !stop_is_due(self->tools->stop);
}

static void take_run(sequential_test *self, uint64_t seed, bool examining)
{
    const sample_end end = self->suspect->end;
    const uint64_t left = self->work_end - self->tools->work;
    self->runs++;
    if (sampler_run(self->tools, seed, left) == end) {
        const bool counts = !examining || sampler_is_evidence(self->tools, seed, end, left);
        self->hits += counts;
        self->dismissed += !counts;
    }
}

static void begin(sequential_test *self, uint64_t work)
{
    self->runs = self->hits = self->dismissed = 0;
    self->work_end = self->tools->work + work;
}

/* The latest run was one of the hits. */
static void report(const sequential_test *self)
{
    const model *loop = self->tools->loop;
    const bool failed = self->suspect->end == SAMPLE_FAILED;
    listing start = {.most = 16};
    for (size_t i = 0; i < loop->state_count; i++) {
        listing_add(&start, "%.30s = %.17g", loop->variables[i].name, self->tools->start[i]);
    }
    invariant_breach("%" PRIu64 " of %" PRIu64 " simulated runs %s where it had proved a "
                     "probability of failure of %s %.17g. One of them started at %s",
                     self->hits, self->runs, failed ? "failed" : "did not fail",
                     failed ? "at most" : "at least", failed ? self->bounds.hi : self->bounds.lo,
                     start.text);
}

/* Takes the survey's runs of the target again. */
static void examine_survey(sequential_test *self, const audit_targets *targets, const interval *box)
{
    const suspicion *suspect = self->suspect;
    begin(self, EXAMINING_WORK);
    for (uint64_t seed = 0; seed < suspect->surveyed; seed++) {
        if (targets_at(targets, seed) != suspect->target) {
            continue;
        }
        if (!goes_on(self)) {
            return;
        }
        if (seed < suspect->first) {
            self->runs++;
        } else {
            sampler_place(self->tools, box, seed);
            take_run(self, seed, true);
        }
    }
}

static void take_new_runs(sequential_test *self, uint64_t work, uint64_t most, bool examining)
{
    const double allowed = hypothesis_allowed(self->bounds, self->suspect->end);
    begin(self, work);
    while (self->runs < most && goes_on(self)) {
        take_run(self, FIRST_NEW_SEED + self->runs, examining);
        if (self->runs >= FIRST_LOOK && (double)self->hits + 1.0 < allowed * (double)self->runs) {
            return;
        }
    }
}

void hypothesis_test(uint64_t *runs, sampler *tools, const audit_targets *targets,
                     const suspicion *suspect, uint64_t work)
{
    const interval *box = targets->cells.boxes + suspect->target * targets->cells.sides;
    sequential_test self = {tools, suspect, targets->cells.bounds[suspect->target], 0, 0, 0, 0};
    if (suspect->chance < REFUTING_CHANCE) {
        examine_survey(&self, targets, box);
    } else {
        /* A bound may be far off at one start, and only a little over its whole cell. */
        sampler_place(tools, box, suspect->first);
        take_new_runs(&self, work, UINT64_MAX, false);
        *runs += self.runs;
        if (is_refuted(&self)) {
            take_new_runs(&self, EXAMINING_WORK, 2 * self.runs, true);
        }
    }
    if (is_refuted(&self)) {
        report(&self);
    }
}
