/* The survey of the targets, and the choice of the results that deserve a test. */
#include "analysis/audit.h"

#include <omp.h>
#include <stdlib.h>

#include "analysis/audit/hypothesis.h"
#include "base/count.h"

enum {
    LONGEST_ROUND = 1024, /* Runs. */
    MOST_RUNS = 1000000,
    MOST_THREADS = 16,
    SHARED_WORK = 5000000, /* An audit with less has one thread. */
    MOST_TESTS = 4,
    TEST_PART = 5 /* One part in so many of the work is kept for them. */
};

static const double SUSPICIOUS_CHANCE = 0.02;

/* How the runs of one target ended, by sample_end. */
typedef struct {
    uint64_t runs;
    uint64_t count[SAMPLE_OPEN + 1], first[SAMPLE_OPEN + 1];
} score;

typedef struct {
    sample_end end;
    uint64_t work;
} outcome;

typedef struct {
    const audit_options *options;
    audit_targets targets;
    score *scores;
    outcome *round;
    stop_token stop; /* The options', once it applies. */
    sampler tools[MOST_THREADS];
    int threads;
    uint64_t runs, work;
} auditor;

void audit_tour_map(const void *map, cell_visitor visit, void *context)
{
    const cell_map *cells = map;
    for (size_t i = 0; i < cells->count; i++) {
        visit(context, cells->boxes + i * cells->sides, cells->bounds[i]);
    }
}

uint64_t audit_tour_work(const audit_claims *claims)
{
    return claims->cell_count * (10 + 3 * (uint64_t)claims->loop->state_count);
}

static void run_round(auditor *self, size_t count, uint64_t work_each)
{
    const cell_map *cells = &self->targets.cells;
#pragma omp parallel num_threads(self->threads) if (count > 1)
    {
        invariant_check_rounding();
        sampler *tools = &self->tools[omp_get_thread_num()];
#pragma omp for schedule(guided) nowait
        for (size_t i = 0; i < count; i++) {
            const uint64_t seed = self->runs + i;
            sampler own = *tools; /* Threads would share the cache line of their counts. */
            own.work = 0;
            sampler_place(&own, cells->boxes + targets_at(&self->targets, seed) * cells->sides,
                          seed);
            self->round[i].end = sampler_run(&own, seed, work_each);
            self->round[i].work = own.work;
        }
    }
    for (size_t i = 0; i < count; i++, self->runs++) {
        score *kept = &self->scores[targets_at(&self->targets, self->runs)];
        const sample_end end = self->round[i].end;
        kept->runs++;
        kept->first[end] = kept->count[end]++ == 0 ? self->runs : kept->first[end];
        self->work += self->round[i].work;
    }
}

/* Each round leaves its runs room to cost several times the mean, and cannot exceed the work. */
static void survey(auditor *self, uint64_t work)
{
    run_round(self, 1, work);
    while (self->runs < MOST_RUNS && self->work + self->work / self->runs <= work) {
        if (self->work >= AUDIT_LEAST_WORK && self->options->stop != NULL) {
            self->stop = *self->options->stop;
        }
        if (stop_is_due(&self->stop)) {
            return;
        }
        const uint64_t left = work - self->work;
        const uint64_t affordable = 1 + left / (4 * (self->work / self->runs));
        const size_t count = smaller(smaller(affordable, self->runs), LONGEST_ROUND);
        run_round(self, count, left / count);
    }
}

static suspicion most_suspicious(const auditor *self)
{
    suspicion found = {.chance = 1.0};
    for (size_t i = 0; i < self->targets.cells.count; i++) {
        const score *kept = &self->scores[i];
        for (sample_end end = SAMPLE_FAILED; kept->runs > 0 && end < SAMPLE_OPEN; end++) {
            const double chance =
                hypothesis_p_value(kept->count[end], kept->runs,
                                   hypothesis_allowed(self->targets.cells.bounds[i], end));
            if (chance < found.chance) {
                found = (suspicion){i, end, kept->first[end], self->runs, chance};
            }
        }
    }
    return found;
}

static void test_suspects(audit_tally *tally, auditor *self, uint64_t work)
{
    sampler *tools = self->tools;
    for (size_t i = 0; i < MOST_TESTS && invariant_status(NULL) == SMALTO_OK; i++) {
        const suspicion suspect = most_suspicious(self);
        if (suspect.chance > SUSPICIOUS_CHANCE) {
            break;
        }
        /* Runs that seem to refute a bound are examined even when the time is up. */
        self->stop.deadline = suspect.chance < REFUTING_CHANCE ? 0.0 : self->stop.deadline;
        self->stop.cancelled = suspect.chance < REFUTING_CHANCE ? NULL : self->stop.cancelled;
        const uint64_t left = work > tools->work ? work - tools->work : 0;
        hypothesis_test(&tally->runs, tools, &self->targets, &suspect, left - left / 3);
        self->scores[suspect.target].count[suspect.end] = 0;
    }
    tally->work += tools->work;
}

static bool prepare(auditor *self, const audit_claims *claims)
{
    const audit_options *options = self->options;
    bool ready = targets_choose(&self->targets, claims);
    self->scores = calloc(self->targets.cells.count + 1, sizeof *self->scores);
    self->round = calloc(LONGEST_ROUND, sizeof *self->round);
    self->threads =
        options->work < SHARED_WORK ? 1 : (int)smaller((size_t)options->threads, MOST_THREADS);
    for (int i = 0; ready && i < self->threads; i++) {
        ready = sampler_init(&self->tools[i], claims->loop, &self->stop);
    }
    return ready && self->scores != NULL && self->round != NULL;
}

smalto_status audit_run(audit_tally *tally, const audit_claims *claims,
                        const audit_options *options, smalto_error *error)
{
    auditor self = {.options = options};
    const uint64_t touring = audit_tour_work(claims);
    const uint64_t work = options->work - smaller(touring, options->work / 4 * 3);
    const bool ready = prepare(&self, claims);
    if (ready && self.targets.ticket_count > 0) {
        survey(&self, work - work / TEST_PART);
        test_suspects(tally, &self, work > self.work ? work - self.work : 0);
    }
    tally->runs += self.runs;
    tally->work += touring + self.work;
    for (int i = 0; i < self.threads; i++) {
        sampler_free(&self.tools[i]);
    }
    targets_free(&self.targets);
    free(self.scores);
    free(self.round);
    return ready ? invariant_status(error) : FAIL_MEMORY(error);
}

uint64_t audit_work(uint64_t proof)
{
    const uint64_t share = (uint64_t)(AUDIT_SHARE * (double)proof);
    return smaller(larger(share, AUDIT_LEAST_WORK), AUDIT_MOST_WORK);
}

double audit_seconds(double allowed)
{
    return lesser(AUDIT_SHARE * allowed, AUDIT_MOST_WORK * 1e-9);
}

smalto_status audit_result(audit_tally *tally, const model *loop, const portfolio_result *found,
                           audit_options options, double allowed, smalto_error *error)
{
    stop_token own = options.stop != NULL ? *options.stop : (stop_token){0};
    if (own.deadline > 0.0) {
        own.deadline = clock_now() + audit_seconds(allowed);
    }
    options.stop = &own;
    const audit_claims claims = {.loop = loop,
                                 .tour = audit_tour_map,
                                 .source = &found->map,
                                 .cell_count = found->map.count,
                                 .worst = found->tally.worst,
                                 .worst_state = found->worst_state};
    return audit_run(tally, &claims, &options, error);
}
