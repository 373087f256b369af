#include "expr/oracle.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"

typedef int (*unary_function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
typedef int (*binary_function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

static int exact_sign(mpfr_ptr out, mpfr_srcptr a, mpfr_rnd_t rounding)
{
    return mpfr_set_si(out, mpfr_cmp_d(a, 0.0) > 0 ? 1 : mpfr_zero_p(a) ? 0 : -1, rounding);
}

static int exact_mod(mpfr_ptr out, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding)
{
    const int rounded = mpfr_fmod(out, a, b, rounding);
    const bool wrong_side = mpfr_regular_p(out) && mpfr_signbit(out) != mpfr_signbit(b);
    return wrong_side ? mpfr_add(out, out, b, rounding) | rounded : rounded;
}

/* In `pattern`, N stands for a number and C for a condition. A comparison holds when the sign of
 * the difference is in `signs`; a lazy form takes operand `arms[0]` if its first holds and else
 * `arms[1]`. */
static const struct {
    const char *pattern;
    bool condition, smooth;
    unary_function unary;
    binary_function binary;
    const char *signs, *arms;
} FORMS[] = {
    {.pattern = "x"},
    {.pattern = "y"},
    {.pattern = "z"},
    {.pattern = "c", .condition = true},
    {.pattern = "0"},
    {.pattern = "1"},
    {.pattern = "2"},
    {.pattern = "3"},
    {.pattern = "0.5"},
    {.pattern = "0.1"},
    {.pattern = "0.3"},
    {.pattern = "1.1"},
    {"(N + N)", .smooth = true, .binary = mpfr_add},
    {"(N - N)", .smooth = true, .binary = mpfr_sub},
    {"(N - N)", .smooth = true, .binary = mpfr_sub},
    {"(N * N)", .smooth = true, .binary = mpfr_mul},
    {"(N * N)", .smooth = true, .binary = mpfr_mul},
    {"(N / N)", .binary = mpfr_div},
    {"(N / N)", .binary = mpfr_div},
    {"(N ^ N)", .binary = mpfr_pow},
    {"atan2(N, N)", .binary = mpfr_atan2},
    {"min(N, N)", .smooth = true, .binary = mpfr_min},
    {"max(N, N)", .smooth = true, .binary = mpfr_max},
    {"mod(N, N)", .binary = exact_mod},
    {"(-N)", .smooth = true, .unary = mpfr_neg},
    {"sin(N)", .smooth = true, .unary = mpfr_sin},
    {"cos(N)", .smooth = true, .unary = mpfr_cos},
    {"tan(N)", .smooth = true, .unary = mpfr_tan},
    {"asin(N)", .unary = mpfr_asin},
    {"acos(N)", .unary = mpfr_acos},
    {"atan(N)", .smooth = true, .unary = mpfr_atan},
    {"sinh(N)", .smooth = true, .unary = mpfr_sinh},
    {"cosh(N)", .smooth = true, .unary = mpfr_cosh},
    {"tanh(N)", .smooth = true, .unary = mpfr_tanh},
    {"exp(N)", .smooth = true, .unary = mpfr_exp},
    {"log(N)", .unary = mpfr_log},
    {"sqrt(N)", .unary = mpfr_sqrt},
    {"abs(N)", .smooth = true, .unary = mpfr_abs},
    {"abs(N)", .smooth = true, .unary = mpfr_abs},
    {"sign(N)", .unary = exact_sign},
    {"floor(N)", .unary = mpfr_rint_floor},
    {"(N < N)", true, .signs = "-"},
    {"(N <= N)", true, .signs = "-0"},
    {"(N > N)", true, .signs = "+"},
    {"(N >= N)", true, .signs = "+0"},
    {"(N == N)", true, .signs = "0"},
    {"(N != N)", true, .signs = "-+"},
    {"(C && C)", true, .arms = "10"},
    {"(C || C)", true, .arms = "01"},
    {"(C ? C : C)", true, .arms = "12"},
    {"(C ? N : N)", .arms = "12"},
    {"(C ? N : N)", .arms = "12"},
    {"(C ? N : N)", .arms = "12"},
    {"(C ? N : N)", .arms = "12"},
    {"(C ? N : N)", .arms = "12"},
};

enum {
    SLOT_FORMS = 4,
    LEAF_FORMS = 12
};

/* An earlier term of this type: most often a recent one or a variable. */
static size_t pick_operand(const oracle_expression *drawn, bool condition, test_random *random)
{
    for (;;) {
        const size_t habit = test_below(random, 4);
        const size_t term = habit == 0   ? test_below(random, SLOT_FORMS)
                            : habit == 1 ? test_below(random, drawn->count)
                                         : drawn->count - 1 - test_below(random, 3);
        if (FORMS[drawn->terms[term].form].condition == condition) {
            return term;
        }
    }
}

/* Leaves the expression as it is if the text would be too long. */
static void add_term(oracle_expression *drawn, size_t form, test_random *random)
{
    oracle_term *term = &drawn->terms[drawn->count];
    term->form = form;
    size_t length = 0;
    size_t operands = 0;
    for (const char *at = FORMS[form].pattern; *at != '\0'; at++) {
        const char letter[] = {*at, '\0'};
        const char *piece = letter;
        if (*at == 'N' || *at == 'C') {
            term->operand[operands] = pick_operand(drawn, *at == 'C', random);
            piece = drawn->terms[term->operand[operands++]].text;
        }
        if (length + strlen(piece) >= ORACLE_MAX_TEXT) {
            return;
        }
        length = (size_t)(stpcpy(term->text + length, piece) - term->text);
    }
    drawn->count++;
}

const char *oracle_draw(oracle_expression *drawn, test_random *random)
{
    drawn->count = 0;
    for (size_t form = 0; form < LEAF_FORMS; form++) {
        add_term(drawn, form, random);
    }
    for (size_t left = 1 + test_below(random, 14); left > 0; left--) {
        add_term(drawn, LEAF_FORMS + test_below(random, COUNT_OF(FORMS) - LEAF_FORMS), random);
    }
    return drawn->terms[drawn->count - 1].text;
}

typedef struct {
    const oracle_expression *drawn;
    const double *slots;
    bool unsure;
} evaluation;

/* Whether `a` is too near a whole number to tell on which side it lies. Every discontinuity and
 * every edge of a domain is at one. */
static bool is_borderline(mpfr_srcptr a)
{
    MPFR_DECL_INIT(rest, ORACLE_BITS);
    mpfr_round(rest, a);
    mpfr_sub(rest, rest, a, MPFR_RNDN);
    return mpfr_zero_p(rest) || mpfr_get_exp(rest) < -ORACLE_TRUSTED_BITS;
}

/* Each of these leaves NaN for no value, and returns whether any rounding went into the value. */
static bool evaluate(mpfr_ptr out, evaluation *self, size_t index);

static bool evaluate_strict(mpfr_ptr out, evaluation *self, const oracle_term *term)
{
    MPFR_DECL_INIT(a, ORACLE_BITS);
    MPFR_DECL_INIT(b, ORACLE_BITS);
    const unary_function unary = FORMS[term->form].unary;
    const binary_function binary = FORMS[term->form].binary;
    const char *signs = FORMS[term->form].signs;
    const bool a_rounded = evaluate(a, self, term->operand[0]);
    const bool b_rounded = evaluate(b, self, term->operand[unary != NULL ? 0 : 1]);
    if (mpfr_nan_p(a) || mpfr_nan_p(b)) {
        mpfr_set_nan(out);
        return false;
    }
    if (signs != NULL) {
        mpfr_sub(out, a, b, MPFR_RNDN);
        self->unsure |= (a_rounded || b_rounded) && is_borderline(out);
        const int sign = mpfr_zero_p(out) ? '0' : mpfr_signbit(out) ? '-' : '+';
        return mpfr_set_si(out, strchr(signs, sign) != NULL, MPFR_RNDN) != 0;
    }
    if (!FORMS[term->form].smooth) {
        self->unsure |= (a_rounded && is_borderline(a)) || (b_rounded && is_borderline(b));
    }
    if (binary == exact_mod && (a_rounded || b_rounded) && !mpfr_zero_p(b)) {
        mpfr_div(out, a, b, MPFR_RNDN);
        self->unsure |= is_borderline(out);
    }
    mpfr_clear_flags();
    const int rounded = unary != NULL ? unary(out, a, MPFR_RNDN) : binary(out, a, b, MPFR_RNDN);
    self->unsure |= mpfr_overflow_p() || (mpfr_regular_p(out) && mpfr_get_exp(out) > 16);
    if (mpfr_inf_p(out) || self->unsure) {
        mpfr_set_nan(out);
    }
    if (mpfr_zero_p(out)) {
        mpfr_set_zero(out, 1);
    }
    const bool whole = unary == exact_sign || unary == mpfr_rint_floor;
    return !whole && (rounded != 0 || a_rounded || b_rounded);
}

static bool evaluate(mpfr_ptr out, evaluation *self, size_t index)
{
    const oracle_term *term = &self->drawn->terms[index];
    if (term->form < SLOT_FORMS) {
        return mpfr_set_d(out, self->slots[term->form] + 0.0, MPFR_RNDN) != 0;
    }
    if (term->form < LEAF_FORMS) {
        return mpfr_strtofr(out, term->text, NULL, 10, MPFR_RNDN) != 0;
    }
    const char *arms = FORMS[term->form].arms;
    if (arms == NULL) {
        return evaluate_strict(out, self, term);
    }
    evaluate(out, self, term->operand[0]);
    return !mpfr_nan_p(out) && evaluate(out, self, term->operand[arms[mpfr_zero_p(out)] - '0']);
}

oracle_outcome oracle_evaluate(mpfr_t value, const oracle_expression *drawn, const double *slots)
{
    evaluation self = {drawn, slots, false};
    evaluate(value, &self, drawn->count - 1);
    if (self.unsure) {
        return ORACLE_UNSURE;
    }
    return mpfr_nan_p(value) ? ORACLE_UNDEFINED : ORACLE_DEFINED;
}
