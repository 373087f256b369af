/* Sensor noise that only an argmax reads, summed into the probabilities of the actions. Each noise
 * gets a symbol, so one bound on the network shows at which ends of its range the action is
 * certain. Only what lies between is bounded again, or halved. */
#include "system/step/stepper.h"

enum {
    LEAST_BOUNDS = 48,
    LEAST_HALVINGS = 10 /* Of a noise's unit, down to the narrowest stretch that is looked at. */
};

/* A normal law is followed for this many deviations, and half a deviation more for each detail. */
static const double LEAST_REACH = 6.5;
/* A cut stays this far from a tie, as a share of the stretch. */
static const double CLEARANCE = 0x1p-30;

/* Some values of one noise, in the units of its law. */
typedef struct {
    const model_noise *noise;
    interval span, mass;
    midrad along; /* How the latest bound laid the noise along its symbol. */
} stretch;

typedef struct {
    stepper *self;
    state_set *runs;
    size_t symbols; /* The runs' own. One for each stretch follows. */
    size_t count;
    stretch *stretches;
    /* One for each action, then for failure by an expression with no value, then for the tails. */
    interval *probability;
    affine *driver;
    double driver_mass;
} folding;

/* What one bound on the network shows. */
typedef struct {
    bool *possible; /* For each action, then for an expression with no value. */
    size_t count;
    /* How far each score is below the favourite's; NULL unless all are known and defined. */
    const affine **leads;
    const affine *closest; /* The lead that is most in doubt, or NULL. */
} survey;

static void set_span(stretch *part, interval span)
{
    part->span = span;
    part->mass = part->noise->law->mass(part->noise, span);
}

static interval box_mass(const folding *fold)
{
    interval mass = fold->stretches[0].mass;
    for (size_t i = 1; i < fold->count; i++) {
        mass = interval_mul(mass, fold->stretches[i].mass);
    }
    return mass;
}

static bool show_stretches(folding *fold)
{
    const model *loop = fold->self->loop;
    for (size_t i = 0; i < fold->count; i++) {
        stretch *part = &fold->stretches[i];
        affine *form = form_new(fold->self, fold->symbols + i + 1);
        if (form == NULL) {
            return false;
        }
        part->along = midrad_of(part->span);
        affine_symbol(form, part->span, fold->symbols + i);
        const model_noise *noise = part->noise;
        affine_scale(form, form, noise->scale);
        affine_shift(form, form, noise->location);
        form->range = interval_meet(form->range, noise_values(noise, part->span));
        fold->runs->slot[loop->slots.noise + (size_t)(noise - loop->noises)] = form;
    }
    return true;
}

static void rank_actions(survey *seen, stepper *self, policy_workspace *space)
{
    const size_t actions = self->loop->action_count;
    const size_t favourite = policy_favourite(space);
    seen->leads = control_leads(self, space, favourite);
    for (size_t i = 0; i < actions; i++) {
        seen->possible[i] = true;
    }
    for (size_t i = 0; i < actions && seen->leads != NULL; i++) {
        const affine *lead = seen->leads[i];
        if (i == favourite) {
            continue;
        }
        seen->possible[i] = lead->range.lo <= 0.0 && !policy_rules_out(space, i);
        seen->possible[favourite] = seen->possible[favourite] && lead->range.hi >= 0.0;
        if (seen->possible[i] &&
            (seen->closest == NULL || lead->range.lo < seen->closest->range.lo)) {
            seen->closest = lead;
        }
    }
}

/* False if memory ran out. */
static bool look(survey *seen, folding *fold)
{
    stepper *self = fold->self;
    const size_t actions = self->loop->action_count;
    *seen = (survey){.possible = arena_array(&self->scratch, actions + 1, sizeof(bool))};
    if (seen->possible == NULL || !show_stretches(fold)) {
        return false;
    }
    const tape_outcome outcome =
        cases_run(self, self->loop->controller.inputs, fold->runs->slot, NULL, fold->runs->symbols);
    if (outcome == TAPE_OUT_OF_MEMORY) {
        return false;
    }
    policy_workspace *space =
        outcome == TAPE_UNDEFINED ? NULL : control_bound(self, fold->runs, self->results);
    if (space != NULL) {
        rank_actions(seen, self, space);
    }
    if (space == NULL || outcome == TAPE_PARTIAL) {
        self->notes |= space == NULL ? STEP_NOTE_UNDEFINED : STEP_NOTE_MAYBE_UNDEFINED;
        self->notes |= outcome == TAPE_DEFINED ? self->loop->controller.mode_cause
                                               : tape_latest_causes(self->tapes);
        seen->possible[actions] = true;
        seen->leads = NULL;
    }
    for (size_t i = 0; i <= actions; i++) {
        seen->count += seen->possible[i];
    }
    return true;
}

/* Encloses what the symbol of stretch `index` adds to the form where that noise is in `span`. */
static interval noise_part(const folding *fold, const affine *form, size_t index, interval span)
{
    const double term = affine_term(form, fold->symbols + index);
    if (term == 0.0) {
        return interval_point(0.0);
    }
    const midrad along = fold->stretches[index].along;
    const interval offset = interval_sub(span, interval_point(along.centre));
    return interval_scale(interval_div(offset, interval_point(along.radius)), term);
}

/* At most the form on the current stretches, without what stretch `index` adds. */
static double least_without(const folding *fold, const affine *form, size_t index)
{
    double least = add_down(form->centre, -form->error);
    for (size_t i = 0; i < fold->symbols; i++) {
        least = add_down(least, -fabs(affine_term(form, i)));
    }
    for (size_t i = 0; i < fold->count; i++) {
        if (i != index) {
            least = add_down(least, noise_part(fold, form, i, fold->stretches[i].span).lo);
        }
    }
    return least;
}

/* How far from `end` towards `limit` the noise can go while the margin stays positive. The answer
 * is `end` if that is proved nowhere. */
static double last_positive(const folding *fold, const affine *margin, size_t index, double end,
                            double limit)
{
    if (margin->range.lo > 0.0) {
        return limit;
    }
    const double term = affine_term(margin, fold->symbols + index);
    if (!isfinite(margin->error)) {
        return end;
    }
    const double rest = least_without(fold, margin, index);
    const double toward = limit > end ? 1.0 : -1.0;
    const midrad along = fold->stretches[index].along;
    double cut = limit;
    if (term * toward < 0.0) {
        const double tie = along.centre - along.radius * (rest / term + toward * CLEARANCE);
        cut = lesser(greater(tie, lesser(end, limit)), greater(end, limit));
    }
    const interval span = {lesser(end, cut), greater(end, cut)};
    return add_down(rest, noise_part(fold, margin, index, span).lo) > 0.0 ? cut : end;
}

/* The action that seems best where noise `index` is at `end`. */
static size_t likely_action(const folding *fold, const survey *seen, size_t index, double end)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t action = 0; action < fold->self->loop->action_count; action++) {
        const affine *lead = seen->leads[action];
        double value = lead->centre;
        for (size_t i = 0; i < fold->count; i++) {
            const interval span = i == index ? interval_point(end) : fold->stretches[i].span;
            value += interval_middle(noise_part(fold, lead, i, span));
        }
        if (seen->possible[action] && value < least) {
            best = action;
            least = value;
        }
    }
    return best;
}

/* Takes the values at which one action is certain off one end of a stretch. */
static void trim(folding *fold, const survey *seen, size_t index, bool high)
{
    stepper *self = fold->self;
    stretch *part = &fold->stretches[index];
    const interval whole = part->span;
    const double end = high ? whole.hi : whole.lo;
    const size_t action = likely_action(fold, seen, index, end);
    affine *margin = form_new(self, self->most_symbols);
    if (margin == NULL) {
        return;
    }
    double cut = high ? whole.lo : whole.hi;
    for (size_t rival = 0; rival < self->loop->action_count && cut != end; rival++) {
        if (rival != action && seen->possible[rival]) {
            affine_sub(margin, seen->leads[rival], seen->leads[action]);
            cut = last_positive(fold, margin, index, end, cut);
        }
    }
    self->work += 60 * self->loop->action_count * fold->count;
    if (cut != end) {
        set_span(part, (interval){lesser(end, cut), greater(end, cut)});
        fold->probability[action] = interval_add(fold->probability[action], box_mass(fold));
        set_span(part, high ? (interval){whole.lo, cut} : (interval){cut, whole.hi});
        self->work += 300;
    }
}

/* Drops the actions that won only on what was trimmed. */
static void drop_beaten(survey *seen, folding *fold)
{
    stepper *self = fold->self;
    const size_t best = likely_action(fold, seen, 0, interval_middle(fold->stretches[0].span));
    affine *margin = form_new(self, self->most_symbols);
    for (size_t action = 0; margin != NULL && action < self->loop->action_count; action++) {
        if (action == best || !seen->possible[action]) {
            continue;
        }
        affine_sub(margin, seen->leads[action], seen->leads[best]);
        if (isfinite(margin->error) && least_without(fold, margin, NO_INDEX) > 0.0) {
            seen->possible[action] = false;
            seen->count--;
        }
    }
}

/* A scale on which equal lengths deserve equal care, and its inverse. */
static double eased(const stretch *part, double value)
{
    return noise_has_tails(part->noise) ? 0.5 * value / (1.0 + fabs(value)) : value;
}

static double uneased(const stretch *part, double value)
{
    return noise_has_tails(part->noise) ? 2.0 * value / (1.0 - 2.0 * fabs(value)) : value;
}

/* Why the action is open on the current stretches, as parts of the closest lead's width. */
typedef struct {
    double state;    /* What the runs' own spread adds, which no cut of the noise removes. */
    double loose;    /* What narrower stretches could remove. */
    double kept;     /* The share of the stretches that the trimming left. */
    stretch *widest; /* The one to halve; NULL if all are narrow. */
} doubt;

static doubt weigh(const folding *fold, const survey *seen)
{
    const affine *lead = seen->leads != NULL ? seen->closest : NULL;
    const double error = lead != NULL ? lesser(lead->error, 1e300) : 1.0;
    const double narrow = ldexp(1.0, -LEAST_HALVINGS - 2 * (int)lesser(fold->runs->detail, 15));
    doubt found = {.loose = error, .kept = 1.0};
    for (size_t i = 0; lead != NULL && i < fold->symbols; i++) {
        found.state += fabs(affine_term(lead, i));
    }
    double largest = 0.0;
    double best = -1.0;
    for (size_t i = 0; i < fold->count; i++) {
        stretch *part = &fold->stretches[i];
        const double share = 0.5 * (part->span.hi - part->span.lo) / part->along.radius;
        const double own = lead != NULL ? share * fabs(affine_term(lead, fold->symbols + i)) : 0.0;
        const double length = eased(part, part->span.hi) - eased(part, part->span.lo);
        found.kept *= share;
        found.loose += lesser(own, largest);
        largest = greater(own, largest);
        if (part->span.hi - part->span.lo > narrow && own + error * length > best) {
            best = own + error * length;
            found.widest = part;
        }
    }
    /* More noise than one border explains: some action is certain between the two ends. */
    found.loose += greater(largest - found.state - found.loose, 0.0);
    return found;
}

/* Shares the current stretches among the outcomes that are possible on them. */
static void settle(folding *fold, const survey *seen)
{
    const interval mass = box_mass(fold);
    const interval share = {seen->count == 1 ? mass.lo : 0.0, mass.hi};
    for (size_t i = 0; i <= fold->self->loop->action_count; i++) {
        if (seen->possible == NULL || seen->possible[i]) {
            fold->probability[i] = interval_add(fold->probability[i], share);
        }
    }
    if (seen->count > 1 && seen->closest != NULL && mass.hi > fold->driver_mass) {
        affine_copy(fold->driver, seen->closest);
        for (size_t i = fold->symbols; i < fold->driver->count; i++) {
            fold->driver->term[i] = 0.0;
        }
        fold->driver_mass = mass.hi;
    }
}

static size_t sum_stretches(folding *fold, size_t allowance, double loose_before);

static size_t sum_halves(folding *fold, stretch *part, size_t allowance, double loose)
{
    const interval whole = part->span;
    const double middle = uneased(part, 0.5 * (eased(part, whole.lo) + eased(part, whole.hi)));
    const double cut = lesser(greater(middle, whole.lo), whole.hi);
    set_span(part, (interval){whole.lo, cut});
    const size_t used = sum_stretches(fold, allowance / 2, loose);
    set_span(part, (interval){cut, whole.hi});
    return used + sum_stretches(fold, allowance - used, loose);
}

static size_t sum_surveyed(folding *fold, survey *seen, size_t allowance, double loose_before)
{
    for (size_t i = 0; i < 2 * fold->count && seen->leads != NULL; i++) {
        trim(fold, seen, i / 2, i % 2 == 1);
        if (interval_is_point(fold->stretches[i / 2].span)) {
            return 0;
        }
    }
    if (seen->count > 2 && seen->leads != NULL) {
        drop_beaten(seen, fold);
    }
    const doubt open = weigh(fold, seen);
    /* An error that the last cut left much as it was comes from the runs' own spread. */
    const double tolerated = open.state * (open.loose > 0.7 * loose_before ? 1.0 : 0.1);
    if (seen->count == 1 || allowance < 2 || open.widest == NULL || open.loose <= tolerated) {
        settle(fold, seen);
        return 0;
    }
    return open.kept < 0.6 ? sum_stretches(fold, allowance, open.loose)
                           : sum_halves(fold, open.widest, allowance, open.loose);
}

/* Sums over the current stretches with at most `allowance` bounds on the network, which is at least
 * 1, and returns how many it used. The stretches end as they began. */
static size_t sum_stretches(folding *fold, size_t allowance, double loose_before)
{
    arena *pool = &fold->self->scratch;
    const arena_mark mark = arena_here(pool);
    stretch *const given = fold->stretches;
    stretch *own = arena_take(pool, fold->count * sizeof *own);
    size_t used = 1;
    survey seen;
    fold->stretches = own != NULL ? memcpy(own, given, fold->count * sizeof *own) : given;
    if (own == NULL || !look(&seen, fold)) {
        settle(fold, &(survey){0});
    } else if (seen.count == 1) {
        settle(fold, &seen);
    } else {
        used += sum_surveyed(fold, &seen, allowance - 1, loose_before);
    }
    fold->stretches = given;
    arena_rewind(pool, mark);
    return used;
}

/* Starts with the whole of each folded noise, and charges the tails. */
static void open_stretches(folding *fold)
{
    const model *loop = fold->self->loop;
    const double reach = LEAST_REACH + 0.5 * lesser(fold->runs->detail, MOST_DETAIL);
    interval inside = interval_point(1.0);
    interval *tails = &fold->probability[loop->action_count + 1];
    for (size_t i = 0; i < loop->noise_count; i++) {
        if (fold->self->timing[i] != NOISE_SUMMED_OUT) {
            continue;
        }
        stretch *part = &fold->stretches[fold->count++];
        part->noise = &loop->noises[i];
        set_span(part, noise_body(part->noise, reach));
        if (noise_has_tails(part->noise)) {
            *tails =
                interval_add(*tails, interval_mul(inside, noise_tails(part->noise, part->span)));
        }
        inside = interval_mul(inside, part->mass);
    }
    fold->runs->symbols += (uint32_t)fold->count;
}

bool sum_out_argmax(step_fork *fork, stepper *self, state_set *runs, const stage *at)
{
    (void)at;
    const size_t actions = self->loop->action_count;
    folding fold = {
        .self = self,
        .runs = state_set_copy(self, runs),
        .symbols = runs->symbols,
        .stretches = arena_array(&self->scratch, self->loop->noise_count, sizeof(stretch)),
        .probability = arena_array(&self->scratch, actions + 2, sizeof(interval)),
        .driver = form_new(self, self->most_symbols),
    };
    if (fold.runs == NULL || fold.stretches == NULL || fold.probability == NULL ||
        fold.driver == NULL || !fork_open(fork, self, runs, FORK_RANDOM, actions + 2)) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    affine_constant(fold.driver, interval_point(0.0));
    open_stretches(&fold);
    sum_stretches(&fold, (size_t)LEAST_BOUNDS << (runs->detail < 8 ? runs->detail : 8), INFINITY);
    fork->count = 0;
    for (size_t i = 0; i < actions + 2; i++) {
        if (fold.probability[i].hi == 0.0) {
            continue;
        }
        state_set *next = fork->branches[i].next;
        if (i < actions) {
            next->slot[self->loop->slots.action] = self->wholes[i];
        } else {
            next->ended = true;
            next->end = i == actions ? FORK_FAILED : FORK_UNKNOWN;
        }
        fork->branches[fork->count] = fork->branches[i];
        fold.probability[fork->count++] = interval_meet(fold.probability[i], (interval){0.0, 1.0});
    }
    fork->probability = fold.probability;
    fork->driver = fold.driver;
    fork->reads_set = true;
    fork->sliced = runs->detail < MOST_DETAIL;
    return true;
}
