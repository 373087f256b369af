#include "system/run/events.h"

#include <math.h>
#include <string.h>

#include "expr/events.h"
#include "system/flow.h"

enum {
    /* An operation is given up once it is found this often within one part of a period. */
    MOST_DETECTIONS = 1000,
    PERIOD_PARTS = 16
};

/* A tape, and for each of its operations how it has behaved in this period. */
typedef struct {
    const tape *code; /* NULL if there is nothing to find. */
    uint16_t *detections;
    bool *ignored;
} watched_tape;

struct event_detector {
    runner *owner;
    watched_tape subjects[WATCH_SUBJECTS];
    affine **forms; /* For each slot, with room for one symbol. */
    const affine **results;
    double origin;  /* The value of `t` at the start of the period. */
    double recount; /* The time in the period at which the detections are counted afresh. */
    bool detected, gave_up;
};

static bool watch_tape(watched_tape *subject, arena *memory, const tape *code)
{
    if (code == NULL || tape_is_gentle(code)) {
        return true;
    }
    *subject = (watched_tape){code, arena_array(memory, tape_length(code), sizeof(uint16_t)),
                              arena_array(memory, tape_length(code), sizeof(bool))};
    return subject->detections != NULL && subject->ignored != NULL;
}

event_detector *detector_new(runner *owner)
{
    const model *loop = owner->loop;
    arena *memory = &owner->memory;
    event_detector *self = arena_array(memory, 1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    self->owner = owner;
    self->forms = arena_array(memory, loop->slots.count, sizeof(affine *));
    self->results = arena_array(memory, flow_count(loop->ode), sizeof(const affine *));
    const tape *rates = tape_for_events(memory, flow_rates(loop->ode));
    bool made = rates != NULL && self->forms != NULL && self->results != NULL &&
                watch_tape(&self->subjects[WATCH_RATES], memory, rates) &&
                watch_tape(&self->subjects[WATCH_FAIL], memory, loop->fail_between);
    for (size_t i = 0; made && i < loop->slots.count; i++) {
        self->forms[i] = arena_array(memory, 1, affine_size(1));
        made = self->forms[i] != NULL;
    }
    return made ? self : NULL;
}

static void forget_detections(event_detector *self, double time, bool forgive)
{
    for (size_t i = 0; self->detected && i < WATCH_SUBJECTS; i++) {
        const watched_tape *subject = &self->subjects[i];
        for (size_t k = 0; subject->code != NULL && k < tape_length(subject->code); k++) {
            subject->detections[k] = 0;
            subject->ignored[k] &= !forgive;
        }
    }
    self->recount = time + self->owner->period / PERIOD_PARTS;
}

void detector_begin(event_detector *self)
{
    const runner *owner = self->owner;
    self->origin = owner->slots[owner->loop->slots.time];
    forget_detections(self, 0.0, true);
    self->detected = self->gave_up = false;
    for (size_t i = 0; i < owner->loop->slots.count; i++) {
        self->forms[i]->term[0] = 0.0;
        affine_constant(self->forms[i],
                        interval_point(lesser(greater(owner->slots[i], -DBL_MAX), DBL_MAX)));
    }
}

/* A path from `a` to `b` along symbol 0, whose slopes would make it rise by some amount in `rises`.
 * A cubic strays from its chord by a quarter of the mismatch at most; the path may do twice that.
 */
static void make_chord(affine *form, double a, double b, interval rises)
{
    form->centre = 0.5 * a + 0.5 * b;
    form->term[0] = 0.5 * b - 0.5 * a;
    form->count = 1;
    form->error = 0.5 * greater(rises.hi - (b - a), (b - a) - rises.lo);
    const double overshoot = rises.lo >= 0.0 || rises.hi <= 0.0 ? 0.0 : form->error;
    form->range = (interval){lesser(a, b) - overshoot, greater(a, b) + overshoot};
    if (!isfinite(form->error) || !interval_is_bounded(form->range)) {
        form->range = interval_whole();
    }
    if (interval_is_point(form->range) || !interval_is_bounded(form->range)) {
        form->term[0] = 0.0;
        affine_constant(form, form->range);
    }
}

void detector_follow(event_detector *self, const runge_kutta *method, const moment *from,
                     const moment *to)
{
    const model *loop = self->owner->loop;
    const size_t *variables = flow_variables(loop->ode);
    const double span = to->time - from->time;
    if (from->time >= self->recount) {
        forget_detections(self, from->time, false);
    }
    for (size_t i = 0; i < method->count; i++) {
        interval slopes = interval_point(to->slope[i]);
        for (size_t stage = 0; stage < RUNGE_KUTTA_STAGES; stage++) {
            slopes =
                interval_hull(slopes, interval_point(method->stages[stage * method->count + i]));
        }
        make_chord(self->forms[variables[i]], from->value[i], to->value[i],
                   (interval){span * slopes.lo, span * slopes.hi});
    }
    const double start = self->origin + from->time;
    const double end = self->origin + to->time;
    make_chord(self->forms[loop->slots.time], start, end, interval_point(end - start));
}

run_end detector_scan(detection *seen, event_detector *self, watch_subject subject)
{
    const watched_tape *watched = &self->subjects[subject];
    runner *owner = self->owner;
    seen->found = false;
    if (watched->code == NULL) {
        return RUN_GOING;
    }
    owner->work += 40 + 25 * tape_length(watched->code);
    const tape_outcome outcome =
        tape_scan(self->results, watched->code, (const affine *const *)self->forms, owner->tapes);
    if (outcome == TAPE_OUT_OF_MEMORY) {
        return RUN_NO_MEMORY;
    }
    const bool safe =
        subject == WATCH_FAIL && outcome == TAPE_DEFINED && self->results[0]->range.hi == 0.0;
    tape_event event;
    if (!safe && tape_first_event(&event, watched->code, watched->ignored, owner->tapes)) {
        *seen = (detection){true, event.share};
        self->detected = true;
        if (++watched->detections[event.operation] == MOST_DETECTIONS) {
            watched->ignored[event.operation] = self->gave_up = true;
        }
    }
    return RUN_GOING;
}

bool detector_gave_up(const event_detector *self)
{
    return self->gave_up;
}
