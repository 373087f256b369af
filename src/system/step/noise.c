/* Noise on sets: each law as a fork. */
#include <gsl/gsl_cdf.h>

#include "system/step/stepper.h"

typedef struct {
    bool continuous, worst;
} law_traits;

static const law_traits laws[] = {
    [NOISE_NORMAL] = {.continuous = true},
    [NOISE_UNIFORM] = {.continuous = true},
    [NOISE_DISCRETE] = {0},
    [NOISE_WORST_RANGE] = {.continuous = true, .worst = true},
    [NOISE_WORST_VALUES] = {.worst = true},
};

static bool reads(const tape *code, size_t slot)
{
    return code != NULL && tape_reads(code, slot);
}

static bool controller_reads(const model *loop, size_t slot)
{
    return reads(loop->controller.inputs, slot) || reads(loop->controller.law, slot);
}

static bool actuators_read(const model *loop, size_t slot)
{
    bool found = loop->ode != NULL || reads(loop->next, slot);
    for (size_t i = 0; i < loop->action_count; i++) {
        found = found || reads(loop->actions[i].controls, slot);
    }
    for (size_t i = 0; i < loop->fault_count; i++) {
        found = found || reads(loop->faults[i].when, slot) || reads(loop->faults[i].effect, slot);
    }
    return found;
}

/* Noise may change places with the controller only if the worst case then knows no more and no
 * less when it chooses. */
static bool may_reorder(const model *loop)
{
    if (loop->group_count > 0 && loop->groups[0].sensor) {
        return false;
    }
    for (size_t i = 0; i < loop->noise_count; i++) {
        const bool is_seen = controller_reads(loop, loop->slots.noise + i);
        if (laws[loop->noises[i].law].worst &&
            (is_seen || loop->controller.select == SELECT_SOFTMAX)) {
            return false;
        }
    }
    return true;
}

static bool has_one_value(const model_noise *noise)
{
    return (noise->law == NOISE_NORMAL && noise->b.hi == 0.0) ||
           interval_is_point(noise_support(noise));
}

void noise_prepare(stepper *self)
{
    const model *loop = self->loop;
    const bool reorder = may_reorder(loop);
    const bool may_sum_out = loop->controller.select == SELECT_ARGMAX && !self->options.free_action;
    for (size_t i = 0; i < loop->noise_count; i++) {
        const size_t slot = loop->slots.noise + i;
        self->timing[i] = NOISE_EARLY;
        if (reorder && !controller_reads(loop, slot)) {
            self->timing[i] = NOISE_LATE;
        } else if (reorder && may_sum_out && laws[loop->noises[i].law].continuous &&
                   !has_one_value(&loop->noises[i]) && !actuators_read(loop, slot)) {
            self->timing[i] = NOISE_SUMMED_OUT;
        }
    }
}

/* The normal mass between two edges, from the nearer tail so that small masses stay accurate. */
static interval normal_mass(double from, double to)
{
    const double sign = from >= 0.0 ? -1.0 : 1.0;
    const interval mass = interval_sub(interval_normal_cdf(interval_point(sign * to)),
                                       interval_normal_cdf(interval_point(sign * from)));
    return interval_meet(interval_scale(mass, sign), (interval){0.0, 1.0});
}

/* The edges are the quantiles of a normal law of three times the variance. That keeps the mean
 * width of a slice near its least, and has slices far enough out to resolve rare events. */
static void cut_normal(interval *edges, interval *probability, size_t count, unsigned detail)
{
    const double reach = 4.0 + 0.5 * (double)detail;
    const double wider = sqrt(3.0);
    const double outside = gsl_cdf_ugaussian_P(-reach / wider);
    for (size_t k = 0; 2 * k <= count; k++) {
        const double share = outside + (1.0 - 2.0 * outside) * (double)k / (double)count;
        const double edge = 2 * k == count ? 0.0 : wider * gsl_cdf_ugaussian_Pinv(share);
        edges[k] = interval_point(edge);
        edges[count - k] = interval_neg(edges[k]);
    }
    for (size_t k = 0; k < count; k++) {
        probability[k] = normal_mass(edges[k].lo, edges[k + 1].lo);
    }
    probability[count] = interval_scale(interval_normal_cdf(edges[0]), 2.0);
}

static const slicing *noise_slicing(stepper *self, size_t index, unsigned detail)
{
    detail = detail < MOST_DETAIL ? detail : MOST_DETAIL;
    slicing *cut = &self->slicings[index][detail];
    if (cut->count > 0) {
        return cut;
    }
    const size_t count = (size_t)1 << detail;
    interval *edges = arena_array(&self->lasting, count + 1, sizeof *edges);
    interval *probability = arena_array(&self->lasting, count + 1, sizeof *probability);
    if (edges == NULL || probability == NULL) {
        return NULL;
    }
    const bool normal = self->loop->noises[index].law == NOISE_NORMAL;
    if (normal) {
        cut_normal(edges, probability, count, detail);
    } else {
        for (size_t k = 0; k < count; k++) {
            edges[k + 1] = interval_point((double)(k + 1) / (double)count);
            probability[k] = interval_point(1.0 / (double)count);
        }
    }
    *cut = (slicing){count, edges, probability, normal};
    return cut;
}

static interval value_at(const model_noise *noise, interval edge)
{
    if (noise->law == NOISE_NORMAL) {
        return interval_add(noise->a, interval_mul(noise->b, edge));
    }
    const interval rest = interval_sub(interval_point(1.0), edge);
    return interval_add(interval_mul(noise->a, rest), interval_mul(noise->b, edge));
}

interval noise_values(const model_noise *noise, interval span)
{
    return interval_hull(value_at(noise, interval_point(span.lo)),
                         value_at(noise, interval_point(span.hi)));
}

interval noise_mass(const model_noise *noise, interval span)
{
    return noise->law == NOISE_NORMAL
               ? normal_mass(span.lo, span.hi)
               : interval_sub(interval_point(span.hi), interval_point(span.lo));
}

void noise_subdivide(subslice parts[SUBSLICES], const model_noise *noise, interval span)
{
    const midrad along = midrad_of(noise_values(noise, span));
    const interval whole = noise_mass(noise, span);
    const bool normal = noise->law == NOISE_NORMAL;
    const double from = normal ? gsl_cdf_ugaussian_P(span.lo / sqrt(3.0)) : span.lo;
    const double to = normal ? gsl_cdf_ugaussian_P(span.hi / sqrt(3.0)) : span.hi;
    interval part = interval_point(span.lo);
    for (size_t k = 1; k <= SUBSLICES; k++) {
        const double share = from + (to - from) * (double)k / SUBSLICES;
        const double edge = normal ? sqrt(3.0) * gsl_cdf_ugaussian_Pinv(share) : share;
        part.lo = part.hi;
        part.hi = k < SUBSLICES ? lesser(greater(edge, part.lo), span.hi) : span.hi;
        const interval offset =
            interval_sub(noise_values(noise, part), interval_point(along.centre));
        parts[k - 1] = (subslice){
            interval_meet(interval_div(offset, interval_point(along.radius)),
                          (interval){-1.0, 1.0}),
            interval_meet(interval_div(noise_mass(noise, part), whole), (interval){0.0, 1.0})};
    }
}

interval noise_support(const model_noise *noise)
{
    if (noise->law == NOISE_NORMAL) {
        return noise->b.hi == 0.0 ? noise->a : interval_whole();
    }
    if (laws[noise->law].continuous) {
        return interval_hull(noise->a, noise->b);
    }
    interval support = noise->values[0];
    for (size_t i = 1; i < noise->count; i++) {
        support = interval_hull(support, noise->values[i]);
    }
    return support;
}

static bool set_noise(stepper *self, state_set *runs, size_t index, interval value)
{
    affine *form = form_new(self, runs->symbols + 1);
    if (form == NULL) {
        return false;
    }
    /* Without a limit on symbols, those of a long-lived set would pile up. */
    if (self->options.long_lived && self->symbol_limit == 0) {
        affine_constant(form, value);
    } else {
        affine_symbol(form, value, runs->symbols++);
    }
    runs->slot[self->loop->slots.noise + index] = form;
    self->work += 30;
    return true;
}

static bool draw_values(step_fork *fork, stepper *self, const state_set *runs, size_t index)
{
    const model_noise *noise = &self->loop->noises[index];
    const bool worst = laws[noise->law].worst;
    bool made = fork_open(fork, self, runs, worst ? FORK_WORST : FORK_RANDOM, noise->count);
    for (size_t i = 0; made && i < noise->count; i++) {
        made = set_noise(self, fork->branches[i].next, index, noise->values[i]);
    }
    fork->probability = noise->probabilities;
    return made;
}

/* A slice's lower bound holds for each value in it, so the worst case may take it. The worst value
 * is often an end of the range, so the two ends follow the slices as branches of their own. */
static bool draw_slices(step_fork *fork, stepper *self, const state_set *runs, size_t index)
{
    const model_noise *noise = &self->loop->noises[index];
    const slicing *cut = noise_slicing(self, index, runs->detail);
    if (cut == NULL) {
        return false;
    }
    const bool worst = laws[noise->law].worst;
    const bool ends = worst && runs->detail > 0;
    const size_t count = cut->count + (ends ? 2 : 0) + (cut->has_tails ? 1 : 0);
    bool made = fork_open(fork, self, runs, worst ? FORK_WORST : FORK_RANDOM, count);
    for (size_t i = 0; made && i < count; i++) {
        state_set *next = fork->branches[i].next;
        if (i < cut->count) {
            const interval span = {cut->edges[i].lo, cut->edges[i + 1].hi};
            made = set_noise(self, next, index, noise_values(noise, span));
        } else if (ends) {
            made = set_noise(self, next, index, i == cut->count ? noise->a : noise->b);
        } else {
            next->ended = true;
            next->end = FORK_UNKNOWN;
        }
    }
    fork->probability = worst ? NULL : cut->probability;
    fork->sliced = runs->detail < MOST_DETAIL;
    fork->noise = worst || self->options.long_lived ? NULL : noise;
    fork->edges = cut->edges;
    fork->symbol = runs->symbols;
    return made;
}

static interval leaning_value(const model_noise *noise, int worst_end)
{
    if (laws[noise->law].continuous) {
        return worst_end < 0 ? noise->a : noise->b;
    }
    interval value = noise->values[0];
    for (size_t i = 1; i < noise->count; i++) {
        if ((noise->values[i].lo < value.lo) == (worst_end < 0)) {
            value = noise->values[i];
        }
    }
    return value;
}

bool noise_draw(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    const model_noise *noise = &self->loop->noises[at->index];
    const bool leans = laws[noise->law].worst && self->options.worst_end != 0;
    const interval value =
        leans ? leaning_value(noise, self->options.worst_end) : noise_support(noise);
    if (leans || has_one_value(noise)) {
        return !set_noise(self, runs, at->index, value) && fork_end(fork, FORK_UNKNOWN);
    }
    const bool made = laws[noise->law].continuous ? draw_slices(fork, self, runs, at->index)
                                                  : draw_values(fork, self, runs, at->index);
    return made || fork_end(fork, FORK_UNKNOWN);
}
