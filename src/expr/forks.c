#include "expr/forks.h"

#include "base/tuning.h"

#include <math.h>

/* No register: a side of a fork that the run made for itself. */
#define NO_REGISTER UINT32_MAX

static const interval ZERO = {0.0, 0.0};

bool tape_forks_advance(tape_forks *forks)
{
    size_t count = forks->count;
    while (count > 0 && forks->taken[count - 1]) {
        count--;
    }
    forks->fixed = count;
    if (count > 0) {
        forks->taken[count - 1] = true;
    }
    return count > 0;
}

/* Forks, and tells which way this run goes. The caller fills in *guard. */
static bool take_fork(affine **guard, set_run *run)
{
    tape_forks *forks = run->forks;
    const size_t index = forks->count++;
    run->forks_left--;
    if (index >= forks->fixed) {
        forks->taken[index] = false;
    }
    *guard = run_new_form(run);
    forks->guard[index] = *guard;
    return forks->taken[index];
}

/* The instruction that gives a register, or NULL for a constant or a slot. */
static const instruction *source_of(const set_run *run, uint32_t target)
{
    const tape *code = run->code;
    return target >= code->first ? &code->instructions[target - code->first] : NULL;
}

/* Cuts a form's range. If nothing would be left, no point takes this way and any range is sound. */
static void restrict_form(affine *form, interval allowed)
{
    const interval range = interval_meet(form->range, allowed);
    if (interval_is_point(range)) {
        affine_constant(form, range);
    } else if (range.lo < range.hi) {
        form->range = range;
    }
}

static void restrict_register(set_run *run, uint32_t target, interval allowed)
{
    if (target >= run->code->constant_count &&
        !interval_covers(allowed, run->value[target]->range)) {
        affine *form = run_new_form(run);
        affine_copy(form, run->value[target]);
        restrict_form(form, allowed);
        run->value[target] = form;
    }
}

/* Makes the rest of the run see a register, and the x of abs(x), only within `allowed`. */
static void narrow(set_run *run, uint32_t target, interval allowed)
{
    if (target == NO_REGISTER) {
        return;
    }
    restrict_register(run, target, allowed);
    const instruction *source = source_of(run, target);
    if (source != NULL && source->op == EXPR_ABS) {
        const interval size = run->value[target]->range;
        const interval x = run->value[source->a]->range;
        restrict_register(
            run, source->a,
            (interval){x.lo > -size.lo ? size.lo : -size.hi, x.hi < size.lo ? -size.lo : size.hi});
    }
}

/* Forks on a < b, where a and b are the values of the two registers. */
static bool fork_on_less(set_run *run, const affine *a, uint32_t a_register, const affine *b,
                         uint32_t b_register)
{
    affine *guard = NULL;
    const bool less = take_fork(&guard, run);
    const affine *low = less ? a : b;
    const affine *high = less ? b : a;
    affine_sub(guard, high, low);
    narrow(run, less ? a_register : b_register, (interval){-INFINITY, high->range.hi});
    narrow(run, less ? b_register : a_register, (interval){low->range.lo, INFINITY});
    return less;
}

static bool fork_on_equal(set_run *run, const instruction *in)
{
    const affine *a = run->value[in->a];
    const affine *b = run->value[in->b];
    affine *guard = NULL;
    if (!take_fork(&guard, run)) {
        affine_constant(guard, ZERO);
        return false;
    }
    /* Both differences are 0 here. The one that is negative at the centre rules out more. */
    affine_sub(guard, a->centre < b->centre ? a : b, a->centre < b->centre ? b : a);
    narrow(run, in->a, b->range);
    narrow(run, in->b, a->range);
    return true;
}

static sign_set mirrored(sign_set signs)
{
    return (signs & SIGN_ZERO) | (signs & SIGN_NEGATIVE ? SIGN_POSITIVE : 0U) |
           (signs & SIGN_POSITIVE ? SIGN_NEGATIVE : 0U);
}

/* The signs of the difference of two registers that the forks so far allow. */
static sign_set recalled_signs(const set_run *run, uint32_t a, uint32_t b)
{
    sign_set signs = a == b ? SIGN_ZERO : SIGN_ANY;
    for (size_t i = 0; i < run->fact_count; i++) {
        const fork_fact *fact = &run->facts[i];
        if (fact->a == a && fact->b == b) {
            signs &= fact->signs;
        } else if (fact->a == b && fact->b == a) {
            signs &= mirrored(fact->signs);
        }
    }
    return signs;
}

/* Gives a RANGE_ONLY value the terms that a guard needs. */
static void restore_terms(set_run *run, uint32_t target)
{
    const instruction *source = source_of(run, target);
    if (source != NULL && source->op == EXPR_ABS && source->c == RANGE_ONLY) {
        affine *form = run_new_form(run);
        affine_abs(form, run->value[source->a]);
        restrict_form(form, run->value[target]->range);
        run->value[target] = form;
    }
}

sign_set fork_comparison(set_run *run, const instruction *in)
{
    const affine *a = run->value[in->a];
    const affine *b = run->value[in->b];
    const sign_set wanted = signs_that_satisfy((expr_op)in->op);
    sign_set signs = signs_between(a->range, b->range) & recalled_signs(run, in->a, in->b);
    if (a->count > 0 && b->count > 0) {
        signs &= signs_between(affine_difference(a, b), ZERO);
    }
    if (signs == wanted || (signs & wanted) == 0 || run->forks_left == 0) {
        return signs;
    }
    restore_terms(run, in->a);
    restore_terms(run, in->b);
    const bool holds = in->op == EXPR_LESS
                           ? fork_on_less(run, run->value[in->a], in->a, run->value[in->b], in->b)
                           : fork_on_equal(run, in);
    signs &= holds ? wanted : ~wanted;
    run->facts[run->fact_count++] = (fork_fact){in->a, in->b, signs};
    return signs;
}

/* A register that is 0 exactly where `target` is. */
static uint32_t zero_cause(const set_run *run, uint32_t target)
{
    for (size_t peeled = 0; peeled < tuning->cases_most_peeled; peeled++) {
        const instruction *in = source_of(run, target);
        if (in == NULL) {
            break;
        }
        const bool keeps_zeros =
            in->op == EXPR_NEG || in->op == EXPR_ABS || in->op == EXPR_SQRT ||
            in->op == OP_SHRINK || (in->op == EXPR_MUL && in->a == in->b) ||
            (in->op == OP_SCALE && !interval_contains(run->value[in->b]->range, 0.0)) ||
            (in->op == EXPR_POW && run->value[in->b]->range.lo > 0.0);
        if (!keeps_zeros) {
            break;
        }
        target = in->a;
    }
    return target;
}

/* What it implies for the signs of `target` that `side` minus `other` has one of `signs`. */
static sign_set implied_signs(const set_run *run, uint32_t target, uint32_t side, uint32_t other,
                              sign_set signs)
{
    const interval bound = run->value[other]->range;
    const bool nonzero = !interval_contains(run->value[side]->range, 0.0) ||
                         (signs == SIGN_POSITIVE && bound.lo >= 0.0) ||
                         (signs == SIGN_NEGATIVE && bound.hi <= 0.0) ||
                         ((signs & SIGN_ZERO) == 0 && interval_covers(ZERO, bound));
    const bool linked = zero_cause(run, side) == zero_cause(run, target);
    return nonzero && linked ? SIGN_NEGATIVE | SIGN_POSITIVE : SIGN_ANY;
}

/* The signs that a register can have on this way through; none if no point takes it. */
static sign_set known_signs(const set_run *run, uint32_t target)
{
    sign_set signs = signs_between(run->value[target]->range, ZERO);
    const uint32_t cause = zero_cause(run, target);
    const instruction *source = source_of(run, cause);
    if (source != NULL && source->op == EXPR_SUB) {
        const sign_set recalled = recalled_signs(run, source->a, source->b);
        signs &= cause == target ? recalled : recalled | SIGN_NEGATIVE | SIGN_POSITIVE;
    }
    for (size_t i = 0; i < run->fact_count; i++) {
        const fork_fact *fact = &run->facts[i];
        signs &= implied_signs(run, target, fact->a, fact->b, fact->signs) &
                 implied_signs(run, target, fact->b, fact->a, mirrored(fact->signs));
    }
    return signs;
}

bool fork_proves_defined(const set_run *run, const instruction *in)
{
    const interval exponent = run->value[in->b]->range;
    sign_set barred = SIGN_NEGATIVE | SIGN_ZERO;
    switch (in->op) {
    case EXPR_DIV:
    case EXPR_MOD:
        return (known_signs(run, in->b) & SIGN_ZERO) == 0;
    case EXPR_SQRT:
        barred = SIGN_NEGATIVE;
        break;
    case EXPR_POW:
        if (interval_is_point(exponent) && floor(exponent.lo) == exponent.lo) {
            barred = SIGN_ZERO;
        } else if (exponent.lo >= 0.0) {
            barred = SIGN_NEGATIVE;
        }
        break;
    case EXPR_LOG:
        break;
    default:
        return false;
    }
    return (known_signs(run, in->a) & barred) == 0;
}

void fork_sign(affine *out, set_run *run, const instruction *in)
{
    affine zero;
    affine_constant(&zero, ZERO);
    sign_set signs = known_signs(run, in->a);
    if ((signs & SIGN_POSITIVE) != 0 && signs != SIGN_POSITIVE && run->forks_left > 0) {
        const bool positive = fork_on_less(run, &zero, NO_REGISTER, run->value[in->a], in->a);
        signs = positive ? SIGN_POSITIVE : signs & ~(sign_set)SIGN_POSITIVE;
    }
    if (signs == (SIGN_NEGATIVE | SIGN_ZERO) && run->forks_left > 0) {
        const bool negative = fork_on_less(run, run->value[in->a], in->a, &zero, NO_REGISTER);
        signs = negative ? SIGN_NEGATIVE : SIGN_ZERO;
    }
    if (signs == SIGN_NEGATIVE || signs == SIGN_ZERO || signs == SIGN_POSITIVE) {
        affine_constant(out, interval_point((signs == SIGN_POSITIVE) - (signs == SIGN_NEGATIVE)));
    } else {
        affine_sign(out, run->value[in->a]);
    }
}

/* Whether there are several whole numbers in `wholes`, and the run can fork into all of them. */
static bool can_tell_apart(const set_run *run, interval wholes)
{
    const double count = wholes.hi - wholes.lo + 1.0;
    return interval_magnitude(wholes) < 0x1p52 && count > 1.0 &&
           count <= (double)tuning->cases_most_pieces &&
           count <= (double)((size_t)1 << run->forks_left);
}

/* The floor of x, the value of `target`, found by halving the whole numbers that it may be. */
static double fork_on_floor(set_run *run, const affine *x, uint32_t target, interval wholes)
{
    while (wholes.lo < wholes.hi) {
        const double border = wholes.lo + ceil(0.5 * (wholes.hi - wholes.lo));
        affine bound;
        affine_constant(&bound, interval_point(border));
        if (fork_on_less(run, x, target, &bound, NO_REGISTER)) {
            wholes.hi = border - 1.0;
        } else {
            wholes.lo = border;
        }
    }
    return wholes.lo;
}

void fork_floor(affine *out, set_run *run, const instruction *in)
{
    const affine *x = run->value[in->a];
    const interval wholes = interval_floor(x->range);
    if (can_tell_apart(run, wholes)) {
        affine_constant(out, interval_point(fork_on_floor(run, x, in->a, wholes)));
    } else {
        affine_floor(out, x);
    }
}

definedness fork_mod(affine *out, set_run *run, const instruction *in)
{
    const affine *a = run->value[in->a];
    const affine *b = run->value[in->b];
    const interval wholes = interval_floor(interval_div(a->range, b->range));
    const bool points = interval_is_point(a->range) && interval_is_point(b->range);
    if (points || interval_contains(b->range, 0.0) || !can_tell_apart(run, wholes)) {
        return affine_mod(out, a, b);
    }
    affine_div(out, a, b);
    const double turns = fork_on_floor(run, out, NO_REGISTER, wholes);
    affine_combine(out, 1.0, a, -turns, b);
    restrict_form(out, interval_hull(b->range, ZERO));
    return DEFINED_EVERYWHERE;
}
