/* One period of an ODE, by GSL's Prince-Dormand (8, 9) steps, watching `fail` all the way. */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <math.h>
#include <string.h>

#include "system/flow.h"
#include "system/run/runner.h"

enum {
    /* A run that chatters along a jump in its derivative never meets the tolerance. After this many
     * tries in a period it goes on in short steps, which may be as far off as the jump allows. */
    EXACTING_TRIES = 1000,
    SHORT_STEPS = 4096,
    MOST_TRIES = 20000,
    TRIES_PER_POLL = 64,
    MOST_HALVINGS = 40, /* Of a step, in search of a moment at which `fail` holds... */
    MOST_PROBES = 256,  /* ...and the most moments that one step's search may look at. */
    PLOT_POINTS = 8     /* In a period, at least. */
};

static const double tolerance = 1e-12;
static const double loose_tolerance = 1e-7;
static const double chatter_tolerance = 1e-3;

/* The variables that move, and their derivatives, at a time from the start of the period. */
typedef struct {
    double time;
    double *value, *slope;
} moment;

struct integrator {
    runner *owner;
    size_t count;
    const size_t *variables;
    gsl_odeiv2_step *method;
    gsl_odeiv2_system system;
    double origin;   /* The value of `t` at the start of the period. */
    run_end trouble; /* Why the derivatives could not be computed. */
    double *errors;
    double *steepest; /* Each derivative's largest size in the period's exacting steps. */
    moment ends[2];
    moment middles[MOST_HALVINGS + 1];
    size_t probes;
    affine **forms; /* One for each slot that `fail` can read, with room for one symbol. */
};

static void show(const integrator *self, double time, const double *value)
{
    double *slots = self->owner->slots;
    for (size_t i = 0; i < self->count; i++) {
        slots[self->variables[i]] = value[i];
    }
    slots[self->owner->loop->slots.time] = self->origin + time;
}

static bool all_finite(const double *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++) {
        finite &= isfinite(values[i]) != 0;
    }
    return finite;
}

static int derive(double time, const double value[], double slope[], void *context)
{
    integrator *self = context;
    const tape *rates = flow_rates(self->owner->loop->ode);
    self->owner->work += 20 + 5 * (self->count + tape_length(rates));
    self->trouble = RUN_UNSOLVED;
    if (all_finite(value, self->count)) {
        show(self, time, value);
        self->trouble = run_tape(self->owner, slope, rates);
    }
    if (self->trouble == RUN_GOING && !all_finite(slope, self->count)) {
        self->trouble = RUN_UNSOLVED;
    }
    return self->trouble == RUN_GOING ? GSL_SUCCESS : GSL_EBADFUNC;
}

static bool make_moment(moment *made, arena *memory, size_t count)
{
    made->value = arena_array(memory, count, sizeof(double));
    made->slope = arena_array(memory, count, sizeof(double));
    return made->value != NULL && made->slope != NULL;
}

integrator *integrator_new(runner *owner)
{
    const model *loop = owner->loop;
    arena *memory = &owner->memory;
    const size_t count = flow_count(loop->ode);
    integrator *self = arena_array(memory, 1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    *self = (integrator){.owner = owner,
                         .count = count,
                         .variables = flow_variables(loop->ode),
                         .system = {derive, NULL, count, self},
                         .errors = arena_array(memory, count, sizeof(double)),
                         .steepest = arena_array(memory, count, sizeof(double)),
                         .forms = arena_array(memory, loop->slots.count, sizeof(affine *))};
    bool made = self->errors != NULL && self->steepest != NULL && self->forms != NULL &&
                make_moment(&self->ends[0], memory, count) &&
                make_moment(&self->ends[1], memory, count);
    for (size_t i = 0; made && i <= MOST_HALVINGS; i++) {
        made = make_moment(&self->middles[i], memory, count);
    }
    for (size_t i = 0; made && i < loop->slots.noise; i++) {
        self->forms[i] = arena_array(memory, 1, affine_size(1));
        made = self->forms[i] != NULL;
    }
    self->method = made ? gsl_odeiv2_step_alloc(gsl_odeiv2_step_rk8pd, count) : NULL;
    return self->method != NULL ? self : NULL;
}

void integrator_free(integrator *self)
{
    if (self != NULL) {
        gsl_odeiv2_step_free(self->method);
    }
}

/* One step of the method, whose error estimates it leaves in self->errors. */
static run_end advance(moment *to, integrator *self, const moment *from, double time)
{
    to->time = time;
    memcpy(to->value, from->value, self->count * sizeof(double));
    const int status = gsl_odeiv2_step_apply(self->method, from->time, time - from->time, to->value,
                                             self->errors, from->slope, to->slope, &self->system);
    if (status == GSL_SUCCESS) {
        return RUN_GOING;
    }
    (void)gsl_odeiv2_step_reset(self->method);
    return self->trouble;
}

/* The chord from `a` to `b` along symbol 0, give or take `error`. */
static void make_chord(affine *form, double a, double b, double error)
{
    form->centre = 0.5 * a + 0.5 * b;
    form->term[0] = 0.5 * b - 0.5 * a;
    form->count = 1;
    form->error = error;
    form->range = (interval){lesser(a, b) - error, greater(a, b) + error};
    if (interval_is_point(form->range) || !interval_is_bounded(form->range)) {
        form->term[0] = 0.0;
        affine_constant(form, form->range);
    }
}

/* Whether `fail` may hold between two moments. A cubic with their values and slopes strays from its
 * chord by a quarter of the larger mismatch of slopes at most; the path is allowed twice that. */
static bool may_fail_between(const integrator *self, const moment *from, const moment *to)
{
    const runner *owner = self->owner;
    const double span = to->time - from->time;
    for (size_t i = 0; i < self->count; i++) {
        const double rise = to->value[i] - from->value[i];
        const double mismatch =
            greater(fabs(span * from->slope[i] - rise), fabs(span * to->slope[i] - rise));
        make_chord(self->forms[self->variables[i]], from->value[i], to->value[i], 0.5 * mismatch);
    }
    make_chord(self->forms[owner->loop->slots.time], self->origin + from->time,
               self->origin + to->time, 0.0);
    const affine *truth = NULL;
    return tape_run_set(&truth, owner->loop->fail_between, (const affine *const *)self->forms, NULL,
                        owner->tapes) != TAPE_DEFINED ||
           truth->range.hi > 0.0;
}

/* Leaves the slots at the moment, and its time in *elapsed. */
static run_end visit(double *elapsed, integrator *self, const moment *at)
{
    const tape *fail = self->owner->loop->fail_between;
    bool holds = false;
    *elapsed = at->time;
    show(self, at->time, at->value);
    if (fail != NULL) {
        CARRY_ON(run_test(&holds, self->owner, fail));
    }
    return holds ? RUN_FAILED : RUN_GOING;
}

/* Looks for a failure strictly between two moments at which there is none. */
static run_end search(double *elapsed, integrator *self, const moment *from, const moment *to,
                      size_t depth)
{
    if (depth > MOST_HALVINGS || self->probes >= MOST_PROBES || !may_fail_between(self, from, to)) {
        return RUN_GOING;
    }
    self->probes++;
    moment *middle = &self->middles[depth];
    CARRY_ON(advance(middle, self, from, 0.5 * (from->time + to->time)));
    CARRY_ON(visit(elapsed, self, middle));
    CARRY_ON(search(elapsed, self, from, middle, depth + 1));
    return search(elapsed, self, middle, to, depth + 1);
}

/* Adds to the trace points along an accepted step, but not the period's end. */
static run_end plot(integrator *self, const moment *from, const moment *to)
{
    runner *owner = self->owner;
    const double gap = owner->period / PLOT_POINTS;
    for (size_t k = 1; k < PLOT_POINTS; k++) {
        const double time = (double)k * gap;
        if (time <= from->time || time > to->time) {
            continue;
        }
        CARRY_ON(advance(&self->middles[0], self, from, time));
        show(self, time, self->middles[0].value);
        if (!trace_add_sample(owner, owner->time + time)) {
            return RUN_NO_MEMORY;
        }
    }
    return RUN_GOING;
}

/* Tests an accepted step, and leaves the slots at its end or at the failure. */
static run_end accept(double *elapsed, integrator *self, const moment *from, const moment *to)
{
    CARRY_ON(visit(elapsed, self, to));
    if (self->owner->loop->fail_between != NULL) {
        self->probes = 0;
        CARRY_ON(search(elapsed, self, from, to, 0));
    }
    if (self->owner->trace != NULL) {
        CARRY_ON(plot(self, from, to));
    }
    *elapsed = to->time;
    show(self, to->time, to->value);
    return RUN_GOING;
}

/* The largest error estimate as a multiple of what is allowed. */
static double error_ratio(integrator *self, const moment *from, const moment *to, bool exacting)
{
    double ratio = 0.0;
    for (size_t i = 0; i < self->count; i++) {
        const double size = greater(fabs(from->value[i]), fabs(to->value[i]));
        double allowed = exacting ? tolerance * (1e-3 + size) : loose_tolerance * (1.0 + size);
        if (exacting) {
            self->steepest[i] = greater(self->steepest[i], fabs(from->slope[i]));
        }
        /* A jump in the derivative is crossed once its time is known this well. */
        const double doubt = exacting ? tolerance * self->owner->period : to->time - from->time;
        allowed += lesser(4.0 * self->steepest[i] * doubt, chatter_tolerance * (1.0 + size));
        ratio = greater(ratio, fabs(self->errors[i]) / allowed);
    }
    return ratio;
}

static run_end begin(integrator *self, moment *start)
{
    const runner *owner = self->owner;
    self->origin = owner->slots[owner->loop->slots.time];
    for (size_t i = 0; owner->loop->fail_between != NULL && i < owner->loop->slots.noise; i++) {
        self->forms[i]->term[0] = 0.0;
        affine_constant(self->forms[i], interval_point(owner->slots[i]));
    }
    start->time = 0.0;
    for (size_t i = 0; i < self->count; i++) {
        start->value[i] = owner->slots[self->variables[i]];
        self->steepest[i] = 0.0;
    }
    (void)derive(0.0, start->value, start->slope, self);
    return self->trouble;
}

run_end integrator_run(double *elapsed, integrator *self)
{
    const double period = self->owner->period;
    moment *from = &self->ends[0];
    moment *to = &self->ends[1];
    CARRY_ON(begin(self, from));
    double length = 0.5 * period;
    run_end end = RUN_UNSOLVED;
    for (size_t tries = 1; tries <= MOST_TRIES && length > 0x1p-46 * period; tries++) {
        if (tries % TRIES_PER_POLL == 0 && watch_expired(self->owner->limit)) {
            end = RUN_CANCELLED;
            break;
        }
        const double goal = from->time + 1.01 * length < period ? from->time + length : period;
        const run_end trouble = advance(to, self, from, goal);
        const bool exacting = tries <= EXACTING_TRIES;
        /* A derivative without a value may only be a long step's overshoot. */
        const double ratio = trouble == RUN_GOING ? error_ratio(self, from, to, exacting) : 1e9;
        end = trouble == RUN_GOING ? RUN_UNSOLVED : trouble;
        const double factor = lesser(greater(0.9 * pow(ratio, -0.125), 0.2), 5.0);
        /* Half a period follows a cubic closely enough for the search for a failure. */
        length = lesser(factor * (goal - from->time),
                        period / (tries < EXACTING_TRIES ? 2 : SHORT_STEPS));
        if (ratio <= 1.0) {
            CARRY_ON(accept(elapsed, self, from, to));
            if (goal == period) {
                return RUN_GOING;
            }
            moment *spare = from;
            from = to;
            to = spare;
        }
    }
    show(self, from->time, from->value);
    return end;
}
