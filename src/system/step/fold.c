/* Sensor noise that only an argmax reads, summed into the probabilities of the actions. The noise
 * is halved only where the action is still open, so fine slices cost few bounds on the network. */
#include "system/step/stage.h"

enum {
    EXTRA_DETAIL = 5,
    LEAST_BOUNDS = 24
};

/* Some neighbouring slices of one noise. */
typedef struct {
    const slicing *cut;
    size_t first, end;
    interval mass;
} stretch;

typedef struct {
    stepper *self;
    frame *runs;
    stretch *stretches; /* One for each noise; those not folded have no `cut`. */
    /* One for each action, then for failure by an expression with no value, then for the tails. */
    interval *probability;
    bool *possible;
    affine *driver;
    double driver_mass;
} folding;

/* The outcomes that are possible on the current stretches, and their number. */
typedef struct {
    size_t count;
    bool noise_matters; /* Narrower stretches could leave fewer. */
} prospects;

static bool show_stretches(folding *fold)
{
    const model *loop = fold->self->loop;
    for (size_t i = 0; i < loop->noise_count; i++) {
        const stretch *part = &fold->stretches[i];
        if (part->cut != NULL) {
            const interval span = noise_span(&loop->noises[i], part->cut, part->first, part->end);
            fold->runs->slot[loop->slots.noise + i] = form_constant(&fold->self->scratch, span);
            if (fold->runs->slot[loop->slots.noise + i] == NULL) {
                return false;
            }
        }
    }
    return true;
}

static prospects rank_actions(folding *fold, policy_workspace *space, double mass)
{
    const size_t favourite = policy_favourite(space);
    prospects found = {0};
    bool beaten = false;
    for (size_t action = 0; action < fold->self->loop->action_count; action++) {
        if (action == favourite) {
            continue;
        }
        const affine *lead = control_difference(fold->self, space, favourite, action);
        fold->possible[action] =
            (lead == NULL || lead->range.lo <= 0.0) && !policy_rules_out(space, action);
        found.count += fold->possible[action];
        if (lead == NULL || !fold->possible[action]) {
            continue;
        }
        beaten = beaten || lead->range.hi < 0.0;
        found.noise_matters = found.noise_matters || lead->error > 0.1 * affine_radius(lead);
        if (lead->count > 0 && (fold->driver_mass == 0.0 || mass < fold->driver_mass)) {
            affine_copy(fold->driver, lead);
            fold->driver_mass = mass;
        }
    }
    fold->possible[favourite] = !beaten;
    found.count += !beaten;
    return found;
}

static prospects look(folding *fold, double mass)
{
    stepper *self = fold->self;
    const size_t actions = self->loop->action_count;
    const tape_outcome outcome =
        show_stretches(fold)
            ? cases_run(self, fold->runs->inputs, fold->runs->slot, NULL, fold->runs->symbols)
            : TAPE_OUT_OF_MEMORY;
    const bool unknown = outcome == TAPE_OUT_OF_MEMORY;
    policy_workspace *space = unknown || outcome == TAPE_UNDEFINED
                                  ? NULL
                                  : control_bound(self, fold->runs, self->results);
    for (size_t i = 0; i <= actions; i++) {
        fold->possible[i] = unknown;
    }
    if (unknown) {
        return (prospects){.count = actions + 1};
    }
    prospects found = space != NULL ? rank_actions(fold, space, mass) : (prospects){0};
    if (space == NULL || outcome == TAPE_PARTIAL) {
        self->notes |= space == NULL ? STEP_NOTE_UNDEFINED : STEP_NOTE_MAYBE_UNDEFINED;
        fold->possible[actions] = true;
        found.count++;
        found.noise_matters = true;
    }
    return found;
}

static stretch stretch_of(const slicing *cut, size_t first, size_t end)
{
    return (stretch){cut, first, end, noise_mass(cut, first, end)};
}

/* Sums over the current stretches with at most about `allowance` bounds on the network, and
 * returns how many it used. */
static size_t sum_stretches(folding *fold, size_t allowance)
{
    const model *loop = fold->self->loop;
    interval mass = interval_point(1.0);
    stretch *longest = NULL;
    for (size_t i = 0; i < loop->noise_count; i++) {
        stretch *part = &fold->stretches[i];
        if (part->cut != NULL) {
            mass = interval_mul(mass, part->mass);
            if (longest == NULL || part->end - part->first > longest->end - longest->first) {
                longest = part;
            }
        }
    }
    const arena_mark mark = arena_here(&fold->self->scratch);
    const prospects found = look(fold, mass.hi);
    arena_rewind(&fold->self->scratch, mark);
    if (found.count > 1 && found.noise_matters && allowance > 2 && longest != NULL &&
        longest->end - longest->first > 1) {
        const stretch whole = *longest;
        const size_t middle = (whole.first + whole.end) / 2;
        *longest = stretch_of(whole.cut, whole.first, middle);
        const size_t used = 1 + sum_stretches(fold, allowance / 2);
        *longest = stretch_of(whole.cut, middle, whole.end);
        const size_t total = used + sum_stretches(fold, allowance - used);
        *longest = whole;
        return total;
    }
    const interval share = {found.count == 1 ? mass.lo : 0.0, mass.hi};
    for (size_t i = 0; i <= loop->action_count; i++) {
        if (fold->possible[i]) {
            fold->probability[i] = interval_add(fold->probability[i], share);
        }
    }
    return 1;
}

/* Starts with all the slices of each folded noise, and charges the tails. */
static bool open_stretches(folding *fold)
{
    stepper *self = fold->self;
    interval inside = interval_point(1.0);
    interval *tails = &fold->probability[self->loop->action_count + 1];
    for (size_t i = 0; i < self->loop->noise_count; i++) {
        if (self->timing[i] != NOISE_FOLDED) {
            continue;
        }
        const slicing *cut = noise_slicing(self, i, fold->runs->detail + EXTRA_DETAIL);
        if (cut == NULL) {
            return false;
        }
        fold->stretches[i] = stretch_of(cut, 0, cut->count);
        *tails = interval_add(*tails, interval_mul(inside, cut->probability[cut->count]));
        inside = interval_mul(inside, fold->stretches[i].mass);
    }
    return true;
}

bool fold_argmax(step_fork *fork, stepper *self, frame *runs, const stage *at)
{
    (void)at;
    const size_t actions = self->loop->action_count;
    folding fold = {
        .self = self,
        .runs = frame_copy(self, runs),
        .stretches = arena_array(&self->scratch, self->loop->noise_count, sizeof(stretch)),
        .probability = arena_array(&self->scratch, actions + 2, sizeof(interval)),
        .possible = arena_array(&self->scratch, actions + 1, sizeof(bool)),
        .driver = form_new(self, self->most_symbols),
    };
    if (fold.runs == NULL || fold.stretches == NULL || fold.probability == NULL ||
        fold.possible == NULL || fold.driver == NULL || !open_stretches(&fold) ||
        !fork_open(fork, self, runs, FORK_RANDOM, actions + 2)) {
        return fork_end(fork, FORK_UNKNOWN);
    }
    affine_constant(fold.driver, interval_point(0.0));
    sum_stretches(&fold, (size_t)LEAST_BOUNDS << (runs->detail < 8 ? runs->detail + 1 : 9));
    fork->count = 0;
    for (size_t i = 0; i < actions + 2; i++) {
        if (fold.probability[i].hi == 0.0) {
            continue;
        }
        frame *next = fork->branches[i].next;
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
    fork->sliced = runs->detail + EXTRA_DETAIL < MOST_DETAIL;
    return true;
}
