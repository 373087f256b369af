#include "markov/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/invariant.h"
#include "base/suggest.h"
#include "numeric/rounding.h"

enum {
    WORD_BITS = 64,
    LISTED_LABELS = 8
};

/* Below this width, rounding decides more than further iteration does. */
static const double FINEST_PRECISION = 1e-13;

static smalto_status refuse_label(const mdp *model, const char *name, smalto_error *error)
{
    const name_table *labels = &model->labels;
    const char *nearest = suggest_nearest(name, (const char *const *)labels->names, labels->count);
    if (nearest != NULL) {
        return FAIL_INPUT(error, "the model has no label \"%.80s\"; did you mean \"%.80s\"?", name,
                          nearest);
    }
    error_set(error, SMALTO_ERR_INPUT, "%s", labels->count > LISTED_LABELS ? " and more" : "");
    for (size_t i = labels->count < LISTED_LABELS ? labels->count : LISTED_LABELS; i-- > 0;) {
        error_prefix(error, "%s \"%.80s\"", i > 0 ? "," : "", labels->names[i]);
    }
    error_prefix(error, "the model has no label \"%.80s\"; it has", name);
    return SMALTO_ERR_INPUT;
}

static smalto_status validate(const mdp *model, const property_list *list, const property *asked,
                              smalto_error *error)
{
    for (size_t i = 0; i < asked->term_count; i++) {
        if (asked->terms[i].kind == TERM_LABEL &&
            mdp_labelled(model, list->labels.names[asked->terms[i].label]) == NULL) {
            return refuse_label(model, list->labels.names[asked->terms[i].label], error);
        }
    }
    if (!asked->directed && (model->has_choices || model->has_intervals)) {
        return FAIL_INPUT(error, "an %s has no single probability; write Pmin or Pmax for P",
                          mdp_kind_name(model));
    }
    return SMALTO_OK;
}

smalto_status check_validate(const mdp *model, const property_list *list, size_t index,
                             smalto_error *error)
{
    const smalto_status status = validate(model, list, &list->items[index], error);
    if (status != SMALTO_OK) {
        error_prefix(error, "in the property %.200s: ", list->items[index].text);
    }
    return status;
}

const char *check_answer_name(check_answer answer)
{
    static const char *const NAMES[] = {
        [ANSWER_TRUE] = "true", [ANSWER_FALSE] = "false", [ANSWER_UNDECIDED] = "undecided"};
    return NAMES[answer];
}

uint64_t check_default_work(const mdp *model, const property *asked)
{
    const uint64_t sweeps = asked->steps <= 100000 ? 100000 : 2000;
    return UINT64_C(5000000000) + 2 * sweeps * model->transition_count;
}

/* By how many sets a term changes the height of the stack. */
static int effect_of(term_kind kind)
{
    return kind == TERM_NOT ? 0 : kind < TERM_NOT ? 1 : -1;
}

static uint64_t combine(term_kind kind, uint64_t a, uint64_t b)
{
    switch (kind) {
    case TERM_AND:
        return a & b;
    case TERM_OR:
        return a | b;
    case TERM_IFF:
        return ~(a ^ b);
    case TERM_IMPLIES:
        return ~a | b;
    default:
        return ~a;
    }
}

/* Leaves the property's two conditions at the bottom of `stack`, as bit sets of `words` each. */
static void evaluate(uint64_t *stack, size_t words, const mdp *model, const property_list *list,
                     const property *asked)
{
    ptrdiff_t height = 0;
    for (size_t i = 0; i < asked->term_count; i++) {
        const condition_term term = asked->terms[i];
        height += effect_of(term.kind);
        uint64_t *top = stack + (size_t)(height - 1) * words;
        if (term.kind == TERM_TRUE) {
            memset(top, 0xff, words * sizeof *top);
        } else if (term.kind == TERM_LABEL) {
            const state_list *marked = mdp_labelled(model, list->labels.names[term.label]);
            memset(top, 0, words * sizeof *top);
            for (size_t j = 0; j < marked->count; j++) {
                top[marked->states[j] / WORD_BITS] |= UINT64_C(1) << marked->states[j] % WORD_BITS;
            }
        } else {
            for (size_t j = 0; j < words; j++) {
                top[j] = combine(term.kind, top[j], top[words + j]);
            }
        }
    }
}

/* Each state's role, from malloc; NULL if memory ran out. */
static uint8_t *find_roles(const mdp *model, const property_list *list, const property *asked)
{
    ptrdiff_t height = 0;
    ptrdiff_t highest = 0;
    for (size_t i = 0; i < asked->term_count; i++) {
        height += effect_of(asked->terms[i].kind);
        highest = height > highest ? height : highest;
    }
    const size_t words = model->state_count / WORD_BITS + 1;
    uint64_t *stack = calloc((size_t)(highest + 1) * words, sizeof *stack);
    uint8_t *role = stack != NULL ? malloc(model->state_count) : NULL;
    if (role != NULL) {
        evaluate(stack, words, model, list, asked);
        const uint8_t goal = asked->path == PATH_NEXT ? ROLE_COUNTS : ROLE_TARGET;
        for (size_t state = 0; state < model->state_count; state++) {
            const uint64_t bit = UINT64_C(1) << state % WORD_BITS;
            const uint8_t other = stack[state / WORD_BITS] & bit ? ROLE_OPEN : ROLE_AVOID;
            role[state] = stack[words + state / WORD_BITS] & bit ? goal : other;
        }
    }
    free(stack);
    return role;
}

static void complement(solve_result *states, size_t count)
{
    for (size_t state = 0; state < count; state++) {
        const double lower = add_down(1.0, -states->upper[state]);
        states->upper[state] = add_up(1.0, -states->lower[state]);
        states->lower[state] = lower;
    }
}

static check_answer judge(const property *asked, interval value)
{
    const bool strict = asked->compare == RELATION_LESS || asked->compare == RELATION_GREATER;
    const bool below = asked->compare <= RELATION_AT_MOST;
    const interval small = below ? value : asked->threshold;
    const interval large = below ? asked->threshold : value;
    if (strict ? small.hi < large.lo : small.hi <= large.lo) {
        return ANSWER_TRUE;
    }
    return (strict ? small.lo >= large.hi : small.lo > large.hi) ? ANSWER_FALSE : ANSWER_UNDECIDED;
}

/* Whether the bound is 0 or 1, and the graph has told which states have that value. */
static bool graph_decides(const solve_result *states, const mdp *model, const property *asked)
{
    const interval bound = asked->threshold;
    return asked->compare != RELATION_QUERY && bound.lo == bound.hi &&
           (bound.lo == 0.0 || bound.lo == 1.0) && states->graph_searched &&
           mdp_has_exact_graph(model);
}

/* Sums up the initial states, and tells whether each one's value has three sure digits. */
static bool summarise(check_result *result, const mdp *model, const property *asked)
{
    const state_list *initial = mdp_labelled(model, "init");
    const bool by_graph = graph_decides(&result->states, model, asked);
    const interval between = {0.5, 0.5}; /* Compares with 0 and 1 as any other value does. */
    bool significant = true;
    result->initial = (interval){1.0, 0.0};
    result->answer = asked->compare == RELATION_QUERY ? ANSWER_NONE : ANSWER_TRUE;
    for (size_t i = 0; i < initial->count; i++) {
        const interval value = {result->states.lower[initial->states[i]],
                                result->states.upper[initial->states[i]]};
        result->initial.lo = lesser(result->initial.lo, value.lo);
        result->initial.hi = greater(result->initial.hi, value.hi);
        significant &= value.hi - value.lo <= 1e-3 * value.hi;
        if (result->answer != ANSWER_NONE && result->answer != ANSWER_FALSE) {
            const check_answer here =
                judge(asked, by_graph && value.lo < value.hi ? between : value);
            result->answer = here == ANSWER_TRUE ? result->answer : here;
        }
    }
    return significant;
}

/* Changes the settings for another try, if one may help. */
static bool try_harder(solve_settings *settings, const check_result *result, const property *asked,
                       bool significant)
{
    const bool undecided = result->answer == ANSWER_UNDECIDED;
    if (result->states.ended != SOLVE_PRECISE) {
        return false;
    }
    if (asked->steps != SOLVE_UNBOUNDED) {
        const bool worthwhile = !settings->stepwise && (undecided || !significant);
        settings->stepwise = true;
        return worthwhile;
    }
    const bool worthwhile = undecided && settings->precision > FINEST_PRECISION;
    settings->precision = greater(settings->precision * 1e-4, FINEST_PRECISION);
    return worthwhile;
}

/* Takes a later try's bounds if it met the precision, as the earlier one did. */
static void keep_better(solve_result *kept, solve_result *later, size_t count, double precision)
{
    bool precise = true;
    for (size_t state = 0; state < count; state++) {
        precise &= later->upper[state] - later->lower[state] <= precision;
        (void)INVARIANT(kept->lower == NULL || (kept->lower[state] <= later->upper[state] &&
                                                later->lower[state] <= kept->upper[state]));
    }
    if (precise || kept->lower == NULL) {
        solve_result_free(kept);
        *kept = *later;
    } else {
        kept->ended = later->ended;
        solve_result_free(later);
    }
}

smalto_status check_property(check_result *result, const mdp *model, const property_list *list,
                             size_t index, const solve_settings *settings, smalto_error *error)
{
    const property *asked = &list->items[index];
    const bool flipped = asked->path == PATH_GLOBALLY;
    *result = (check_result){0};
    uint8_t *role = find_roles(model, list, asked);
    if (role == NULL) {
        return FAIL_MEMORY(error);
    }
    const solve_goal goal = {role, asked->steps, asked->strategy_max != flipped,
                             asked->nature_max != flipped};
    solve_settings effort = *settings;
    smalto_status status;
    do {
        solve_result states;
        status = solve_reach(&states, model, &goal, &effort, error);
        if (status != SMALTO_OK) {
            break;
        }
        if (flipped) {
            complement(&states, model->state_count);
        }
        keep_better(&result->states, &states, model->state_count, settings->precision);
        status = invariant_status(error);
    } while (status == SMALTO_OK &&
             try_harder(&effort, result, asked, summarise(result, model, asked)));
    if (status != SMALTO_OK) {
        solve_result_free(&result->states);
    }
    free(role);
    return status;
}
