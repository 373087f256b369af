#include "expr/events.h"

#include <math.h>

#include "expr/code.h"

/* The share of a stretch in which something happens, when nothing does and when it is not known. */
static const interval NOWHERE = {1.0, 0.0};
static const interval ANYWHERE = {0.0, 1.0};

/* How far a function's argument may move in one stretch, in units of the function's own scale. */
static const double widest_sweep = 3.0;
/* The same for one without a scale, such as 1 / x, as the ratio of its largest and least sizes. */
static const double widest_ratio = 1e3;
static const double negligible = 1e-30;

typedef interval event_finder(const affine *result, const affine *a, const affine *b);

static double width(interval x)
{
    return x.hi - x.lo;
}

static interval anywhere_if(bool abrupt)
{
    return abrupt ? ANYWHERE : NOWHERE;
}

/* Where a - times * b may be 0. Merely touching 0 matters at a jump, but not at a corner. */
static interval find_zero(const affine *a, double times, const affine *b, bool jumps)
{
    const interval other = interval_scale(b->range, times);
    const interval gap = interval_sub(a->range, other);
    if (jumps ? gap.lo > 0.0 || gap.hi < 0.0 : gap.lo >= 0.0 || gap.hi <= 0.0) {
        return NOWHERE;
    }
    const double centre = a->centre - times * b->centre;
    const double slope = affine_term(a, 0) - times * affine_term(b, 0);
    const double error = a->error + fabs(times) * b->error;
    const double rounding = 4.0 * DBL_EPSILON * (fabs(a->centre) + fabs(times * b->centre));
    /* The two rest on the border, or move along it together. */
    if (width(gap) <= 8.0 * rounding ||
        (slope == 0.0 && centre == 0.0 && affine_term(a, 0) != 0.0)) {
        return NOWHERE;
    }
    if (fabs(centre) > fabs(slope) + error + rounding) {
        return NOWHERE;
    }
    if (slope == 0.0 || !isfinite(error)) {
        return ANYWHERE;
    }
    const double middle = 0.5 - 0.5 * centre / slope;
    const double reach = 0.5 * (error + rounding) / fabs(slope);
    return isfinite(reach) ? interval_meet((interval){middle - reach, middle + reach}, ANYWHERE)
                           : ANYWHERE;
}

static const affine ONE = {.centre = 1.0, .range = {1.0, 1.0}};

static interval find_jump(const affine *result, const affine *a, const affine *b)
{
    return interval_is_point(result->range) ? NOWHERE : find_zero(a, 1.0, b, true);
}

static interval find_corner(const affine *result, const affine *a, const affine *b)
{
    (void)result;
    return find_zero(a, 1.0, b, false);
}

static interval find_sign_change(const affine *result, const affine *a, const affine *b)
{
    (void)b;
    return interval_is_point(result->range) ? NOWHERE : find_zero(a, 0.0, &ONE, true);
}

static interval find_abs_corner(const affine *result, const affine *a, const affine *b)
{
    (void)result;
    (void)b;
    return find_zero(a, 0.0, &ONE, false);
}

/* Where `a` first passes a multiple of `b`. */
static interval find_wrap(const affine *result, const affine *a, const affine *b)
{
    (void)result;
    const interval turns = interval_floor(interval_div(a->range, b->range));
    if (interval_is_point(turns) || !interval_is_bounded(turns)) {
        return anywhere_if(!interval_is_point(turns));
    }
    const bool rises = (affine_term(a, 0) > 0.0) == (b->centre > 0.0);
    const interval first = find_zero(a, rises ? turns.lo + 1.0 : turns.hi, b, true);
    return first.lo > first.hi && width(turns) > 1.0 ? ANYWHERE : first;
}

static interval find_stair(const affine *result, const affine *a, const affine *b)
{
    (void)b;
    return find_wrap(result, a, &ONE);
}

static interval find_wave(const affine *result, const affine *a, const affine *b)
{
    (void)b;
    return anywhere_if(width(a->range) > widest_sweep || !interval_is_bounded(result->range));
}

/* For a function with one feature, at 0. Further out it is flat, or steep enough to be seen. */
static bool sweeps_origin(interval x)
{
    return width(x) > widest_sweep + interval_abs(x).lo && interval_abs(x).lo < 1e3;
}

static interval find_bend(const affine *result, const affine *a, const affine *b)
{
    (void)result;
    (void)b;
    return anywhere_if(sweeps_origin(a->range));
}

/* For a function that is singular at 0. */
static bool nears_origin(interval x)
{
    const interval size = interval_abs(x);
    return size.hi > widest_ratio * size.lo && size.lo < 1.0 / negligible;
}

static interval find_root(const affine *result, const affine *a, const affine *b)
{
    (void)result;
    (void)b;
    return anywhere_if(nears_origin(a->range));
}

static interval find_pole(const affine *result, const affine *a, const affine *b)
{
    (void)a;
    return anywhere_if(nears_origin(b->range) && interval_magnitude(result->range) > negligible);
}

static interval find_edge(const affine *result, const affine *a, const affine *b)
{
    (void)result;
    (void)b;
    return anywhere_if(interval_magnitude(a->range) > 1.0 && width(a->range) > 1e-12);
}

static interval find_turn(const affine *result, const affine *a, const affine *b)
{
    (void)a;
    (void)b;
    return anywhere_if(width(result->range) > 1.0);
}

static bool is_natural(interval x)
{
    return interval_is_point(x) && x.lo >= 0.0 && x.lo == floor(x.lo);
}

static interval find_steep_power(const affine *result, const affine *a, const affine *b)
{
    const double base = interval_magnitude(a->range);
    const bool steep = interval_magnitude(b->range) * width(a->range) > 8.0 * greater(base, 1.0) &&
                       interval_magnitude(result->range) > negligible;
    const bool exponential =
        base > 0.0 && isfinite(base) && sweeps_origin(interval_scale(b->range, log(base)));
    return anywhere_if(steep || exponential || (!is_natural(b->range) && nears_origin(a->range)));
}

static event_finder *finder_of(const tape *code, const instruction *in)
{
    static event_finder *const finders[OP_STOP + 1] = {
        [EXPR_LESS] = find_jump,   [EXPR_EQUAL] = find_jump,      [EXPR_MIN] = find_corner,
        [EXPR_MAX] = find_corner,  [EXPR_ABS] = find_abs_corner,  [EXPR_SIGN] = find_sign_change,
        [EXPR_FLOOR] = find_stair, [EXPR_MOD] = find_wrap,        [EXPR_SIN] = find_wave,
        [EXPR_COS] = find_wave,    [EXPR_TAN] = find_wave,        [EXPR_EXP] = find_bend,
        [EXPR_TANH] = find_bend,   [EXPR_ATAN] = find_bend,       [EXPR_SINH] = find_bend,
        [EXPR_COSH] = find_bend,   [EXPR_LOG] = find_root,        [EXPR_SQRT] = find_root,
        [EXPR_DIV] = find_pole,    [EXPR_POW] = find_steep_power, [EXPR_ASIN] = find_edge,
        [EXPR_ACOS] = find_edge,   [EXPR_ATAN2] = find_turn,
    };
    const bool low_power = in->op == EXPR_POW && in->b < code->constant_count &&
                           is_natural(code->forms[in->b]->range) && code->nominals[in->b] <= 4.0;
    return low_power ? NULL : finders[in->op];
}

bool tape_is_gentle(const tape *code)
{
    bool gentle = true;
    for (uint32_t at = 0; at < code->length; at++) {
        gentle &= finder_of(code, &code->instructions[at]) == NULL;
    }
    return gentle;
}

const tape *tape_for_events(arena *memory, const tape *code)
{
    /* Only in a tape of one block does every operand come before its user. */
    if (code->instructions[code->length - 1].op != OP_STOP) {
        return code;
    }
    tape *pruned = arena_take(memory, sizeof *pruned);
    instruction *list = arena_array(memory, code->length, sizeof *list);
    bool *needed = arena_array(memory, (size_t)code->first + code->length, sizeof *needed);
    if (pruned == NULL || list == NULL || needed == NULL) {
        return NULL;
    }
    for (uint32_t at = code->length; at-- > 0;) {
        const instruction *in = &code->instructions[at];
        const bool kept = needed[code->first + at] || finder_of(code, in) != NULL;
        /* A run on a set takes a register from itself at no cost. */
        list[at] = kept || in->op == OP_STOP ? *in : (instruction){.op = EXPR_SUB};
        if (kept) {
            needed[in->a] = needed[in->b] = true;
            needed[in->op == EXPR_SELECT ? in->c : in->a] = true;
        }
    }
    *pruned = *code;
    pruned->instructions = list;
    return pruned;
}

tape_outcome tape_scan(const affine **results, const tape *code, const affine *const *slots,
                       tape_workspace *space)
{
    if (!workspace_begin(space, code)) {
        return TAPE_OUT_OF_MEMORY;
    }
    /* An operation that the run does not need stays NULL. */
    for (uint32_t at = 0; at < code->length; at++) {
        space->sets[code->first + at] = NULL;
    }
    return tape_run_set(results, code, slots, NULL, space);
}

bool tape_first_event(tape_event *event, const tape *code, const bool *ignored,
                      const tape_workspace *space)
{
    const affine *const *value = space->sets;
    for (uint32_t at = 0; at < code->length; at++) {
        const instruction *in = &code->instructions[at];
        event_finder *find = finder_of(code, in);
        const affine *result = value[code->first + at];
        if (find == NULL || ignored[at] || result == NULL || value[in->a] == NULL ||
            value[in->b] == NULL) {
            continue;
        }
        *event = (tape_event){at, find(result, value[in->a], value[in->b])};
        if (event->share.lo <= event->share.hi) {
            return true;
        }
    }
    return false;
}
