#include "analysis/audit/sampler.h"

#include <math.h>
#include <stdlib.h>

enum {
    ENDLESS_STEPS = 1000,
    STEPS_PER_POLL = 256,
    SETUP_WORK = 100
};

/* A nudge is this share of what counts as marginal, so it matters only where the loop amplifies it
 * or has a border outside the expressions, as a shield and a tree do. */
static const double NUDGE = 0.01;
static const double NEARBY = 1e-3;

/* A hashed counter. GSL's generators are slow to seed, or alike for neighbouring seeds, and the
 * audit's test needs independent runs. */
static unsigned long next_bits(void *state)
{
    uint64_t *counter = state;
    return (unsigned long)(run_scramble(*counter += 0x9E3779B97F4A7C15U) >> 32U);
}

static double next_share(void *state)
{
    return (double)next_bits(state) * 0x1p-32;
}

static const gsl_rng_type HASHED = {.name = "hashed",
                                    .max = UINT32_MAX,
                                    .size = sizeof(uint64_t),
                                    .get = next_bits,
                                    .get_double = next_share};

/* Each seed has a stream for each purpose. */
enum {
    STREAM_START = 1,
    STREAM_DRAWS,
    STREAM_NUDGES
};

static uint64_t stream(uint64_t seed, unsigned purpose)
{
    return run_scramble(4 * seed + purpose);
}

bool sampler_init(sampler *self, const model *loop, const stop_token *stop)
{
    *self = (sampler){.loop = loop,
                      .stop = stop,
                      .machine = runner_new(loop, stop),
                      .start = calloc(loop->state_count, sizeof(double)),
                      .state = calloc(loop->variable_count, sizeof(double)),
                      .ended = calloc(loop->state_count, sizeof(double))};
    return self->machine != NULL && self->start != NULL && self->state != NULL &&
           self->ended != NULL;
}

void sampler_free(sampler *self)
{
    runner_free(self->machine);
    free(self->start);
    free(self->state);
    free(self->ended);
}

void sampler_place(sampler *self, const interval *box, uint64_t seed)
{
    uint64_t counter = stream(seed, STREAM_START);
    /* A bound that is only a little wrong is wrong near a corner. */
    const bool cornered = next_bits(&counter) % 4 == 0;
    for (size_t i = 0; i < self->loop->state_count; i++) {
        const interval side = box[i];
        const double drawn = next_share(&counter);
        const double share = cornered ? round(drawn) + (0.5 - drawn) / 128 : drawn;
        const double value = self->loop->variables[i].kind == VARIABLE_INTEGER
                                 ? side.lo + floor(share * (side.hi - side.lo + 1.0))
                                 : (1.0 - share) * side.lo + share * side.hi;
        self->start[i] = lesser(greater(value, side.lo), side.hi);
    }
}

static void nudge_state(const sampler *self, uint64_t *counter, int direction)
{
    const model *loop = self->loop;
    for (size_t i = 0; i < loop->state_count; i++) {
        const int sign = next_bits(counter) % 2 == 0 ? direction : -direction;
        if (loop->variables[i].kind == VARIABLE_REAL) {
            self->state[i] += sign * NUDGE * run_slack(loop, self->state[i]);
        }
    }
}

/* RUN_GOING if it was cut short. Unless `direction` is 0, the state is nudged before each step. */
static run_end follow(sampler *self, uint64_t seed, int direction, uint64_t work)
{
    const model *loop = self->loop;
    uint64_t draws = stream(seed, STREAM_DRAWS);
    uint64_t nudges = stream(seed, STREAM_NUDGES);
    gsl_rng generator = {&HASHED, &draws};
    const run_source source = run_random_source(&generator);
    const uint64_t usual = run_step_work(loop);
    const uint64_t work_end = self->work + work;
    const size_t steps = loop->endless ? ENDLESS_STEPS : loop->horizon;
    run_end end = run_begin(self->machine, self->state, self->start);
    self->work += SETUP_WORK + 10 * loop->state_count;
    for (self->steps = 0; end == RUN_GOING && self->steps < steps; self->steps++) {
        const size_t step = self->steps;
        if ((step > 0 && self->work + usual > work_end) ||
            (step % STEPS_PER_POLL == STEPS_PER_POLL - 1 && stop_is_due(self->stop))) {
            return RUN_GOING;
        }
        if (direction != 0) {
            nudge_state(self, &nudges, direction);
        }
        end = run_step(self->machine, self->state, step, &source);
        const uint64_t counted = run_take_work(self->machine);
        self->work += counted > usual ? counted : usual;
    }
    return end == RUN_GOING && !loop->endless ? run_finish(self->machine, self->state, steps) : end;
}

static sample_end judge(const model *loop, run_end end)
{
    if (end == RUN_SURVIVED || end == RUN_REACHED) {
        return SAMPLE_SAFE;
    }
    /* An integrator can overshoot the domain of a derivative. */
    const bool doubtful = end == RUN_UNDEFINED && loop->ode != NULL;
    return run_is_failure(end) && !doubtful ? SAMPLE_FAILED : SAMPLE_OPEN;
}

sample_end sampler_run(sampler *self, uint64_t seed, uint64_t work)
{
    return judge(self->loop, follow(self, seed, 0, work));
}

/* Whether the latest run stopped near `ended`. If not, the loop amplifies rounding. */
static bool stopped_nearby(const sampler *self)
{
    bool near = true;
    for (size_t i = 0; i < self->loop->state_count; i++) {
        near &= fabs(self->state[i] - self->ended[i]) <= NEARBY * (fabs(self->ended[i]) + NEARBY);
    }
    return near;
}

bool sampler_is_evidence(sampler *self, uint64_t seed, sample_end end, uint64_t work)
{
    static const struct {
        int direction;
        bool fine;
    } repeats[] = {{0, false}, {1, false}, {-1, false}, {0, true}};
    const size_t count = self->loop->ode != NULL ? 4 : 3;
    const size_t steps = self->steps;
    memcpy(self->ended, self->state, self->loop->state_count * sizeof(double));
    bool alike = true;
    for (size_t i = 0; i < count && alike; i++) {
        run_check_margins(self->machine, end == SAMPLE_FAILED ? SUSPECT_FAILURE : SUSPECT_SAFETY);
        run_set_fine(self->machine, repeats[i].fine);
        const run_end ending = follow(self, seed, repeats[i].direction, work);
        /* Within a period, a run stops wherever a step of the integrator does. */
        const bool between = ending == RUN_FAILED && self->loop->ode != NULL;
        alike = judge(self->loop, ending) == end && !run_was_marginal(self->machine) &&
                self->steps == steps && (between || stopped_nearby(self));
    }
    run_check_margins(self->machine, SUSPECT_NOTHING);
    run_set_fine(self->machine, false);
    return alike;
}
