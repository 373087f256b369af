#include "expr/margins.h"

#include <math.h>
#include <stdlib.h>

#include "expr/code.h"
#include "expr/operation.h"

/* Generous, for the maths library's functions. */
static const double ROUNDING = 0x1p-46;

/* A value and how far off it may be. */
typedef struct {
    double value, slack;
} estimate;

static bool is_exact_and_whole(estimate x)
{
    return x.slack == 0.0 && x.value == floor(x.value) && fabs(x.value) < 0x1p53;
}

static double rounding_of(expr_op op, estimate a, estimate b, double result)
{
    const bool copies = op == EXPR_NEG || op == EXPR_ABS || op == EXPR_MIN || op == EXPR_MAX;
    const bool steps = op == EXPR_LESS || op == EXPR_EQUAL || op == EXPR_NOT || op == EXPR_SIGN ||
                       op == EXPR_FLOOR;
    const bool counts =
        is_exact_and_whole(a) && is_exact_and_whole(b) && is_exact_and_whole((estimate){result, 0});
    return copies || steps || counts ? 0.0 : ROUNDING * fabs(result) + DBL_MIN;
}

/* The most that the result moves as the operands go to the ends of their slack; infinite if it
 * gains or loses a value there. */
static double movement(expr_op op, estimate a, estimate b, double result)
{
    double most = 0.0;
    for (unsigned corner = 0; corner < 4; corner++) {
        const double moved = operation_on_points(op, a.value + (corner & 1U ? a.slack : -a.slack),
                                                 b.value + (corner & 2U ? b.slack : -b.slack));
        if (!isnan(moved) != !isnan(result)) {
            return INFINITY;
        }
        most = greater(fabs(moved - result), most);
    }
    return most;
}

static bool may_jump(expr_op op, estimate a, estimate b, double moved)
{
    switch (op) {
    case EXPR_LESS:
    case EXPR_EQUAL:
        return a.slack + b.slack > 0.0 && fabs(a.value - b.value) <= a.slack + b.slack;
    case EXPR_SIGN:
    case EXPR_FLOOR:
        return moved > 0.0;
    case EXPR_DIV:
        return b.slack > 0.0 && fabs(b.value) <= b.slack;
    case EXPR_POW:
        return b.value < 0.0 && a.slack > 0.0 && fabs(a.value) <= a.slack;
    case EXPR_MOD:
        return moved > 0.5 * fabs(b.value);
    case EXPR_ATAN2:
    case EXPR_TAN:
        return moved > 1.0;
    default:
        return false;
    }
}

/* The slack of an instruction's result; infinite if it may jump. */
static double slack_of(const instruction *in, const double *value, const double *slack)
{
    const expr_op op = in->op == OP_SCALE    ? EXPR_MUL
                       : in->op == OP_SHRINK ? EXPR_DIV
                                             : (expr_op)in->op;
    const estimate a = {value[in->a], slack[in->a]};
    const estimate b = {value[in->b], slack[in->b]};
    const double result = operation_on_points(op, a.value, b.value);
    const double moved = movement(op, a, b, result);
    if (isinf(result) || may_jump(op, a, b, moved)) {
        return INFINITY;
    }
    return isnan(result) ? moved : moved + rounding_of(op, a, b, result);
}

/* Takes the way that the run took, whose values are still in the workspace. */
static bool retrace(const tape *code, tape_workspace *space, double *slack)
{
    const double *value = space->points;
    double *computed = slack + code->first;
    for (uint32_t at = 0;;) {
        const instruction *in = &code->instructions[at];
        if (in->op == OP_STOP || (in->op == EXPR_SELECT && isnan(value[in->a]))) {
            return false;
        }
        if (in->op == OP_RETURN) {
            at = space->visits[in->a].caller;
        } else if (in->op == OP_NEED || in->op == EXPR_SELECT) {
            const uint32_t wanted = in->op == OP_NEED ? in->a : value[in->a] != 0.0 ? in->b : in->c;
            if (!block_enter(&at, wanted, code, space)) {
                computed[at++] = slack[wanted];
            }
        } else {
            computed[at] = slack_of(in, value, slack);
            if (isinf(computed[at++])) {
                return true;
            }
        }
    }
}

bool tape_was_marginal(const tape *code, const double *slack, tape_workspace *space)
{
    double *registers = calloc((size_t)code->first + code->length, sizeof *registers);
    if (registers == NULL) {
        return true;
    }
    for (uint32_t i = 0; i < code->constant_count; i++) {
        registers[i] = code->forms[i]->range.hi - code->forms[i]->range.lo;
    }
    for (uint32_t i = 0; i < code->slot_count; i++) {
        registers[code->constant_count + i] = slack[code->slots[i]];
    }
    space->run++; /* No block has been entered yet. */
    const bool marginal = retrace(code, space, registers);
    free(registers);
    return marginal;
}
