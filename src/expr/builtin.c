#include "expr/builtin.h"

#include <string.h>

#include "base/array.h"
#include "base/suggest.h"

static const builtin_function FUNCTIONS[] = {
    {"sin", EXPR_SIN, CALL_PLAIN},
    {"cos", EXPR_COS, CALL_PLAIN},
    {"tan", EXPR_TAN, CALL_PLAIN},
    {"asin", EXPR_ASIN, CALL_PLAIN},
    {"acos", EXPR_ACOS, CALL_PLAIN},
    {"atan", EXPR_ATAN, CALL_PLAIN},
    {"atan2", EXPR_ATAN2, CALL_PLAIN},
    {"sinh", EXPR_SINH, CALL_PLAIN},
    {"cosh", EXPR_COSH, CALL_PLAIN},
    {"tanh", EXPR_TANH, CALL_PLAIN},
    {"exp", EXPR_EXP, CALL_PLAIN},
    {"log", EXPR_LOG, CALL_PLAIN},
    {"sqrt", EXPR_SQRT, CALL_PLAIN},
    {"abs", EXPR_ABS, CALL_PLAIN},
    {"min", EXPR_MIN, CALL_CHAINED},
    {"max", EXPR_MAX, CALL_CHAINED},
    {"clip", EXPR_MIN, CALL_CLIP},
    {"sign", EXPR_SIGN, CALL_PLAIN},
    {"floor", EXPR_FLOOR, CALL_PLAIN},
    {"mod", EXPR_MOD, CALL_PLAIN},
    /* Python's spellings. */
    {"arcsin", EXPR_ASIN, CALL_PLAIN},
    {"arccos", EXPR_ACOS, CALL_PLAIN},
    {"arctan", EXPR_ATAN, CALL_PLAIN},
    {"arctan2", EXPR_ATAN2, CALL_PLAIN},
    {"minimum", EXPR_MIN, CALL_PLAIN},
    {"maximum", EXPR_MAX, CALL_PLAIN},
    {"fabs", EXPR_ABS, CALL_PLAIN},
    {"absolute", EXPR_ABS, CALL_PLAIN},
    {"pow", EXPR_POW, CALL_PLAIN},
    {"power", EXPR_POW, CALL_PLAIN},
};

/* Functions of other languages, and what stands for them here. */
static const struct {
    const char *name, *formula;
} FORMULAS[] = {
    {"ln", "log(x)"},
    {"log10", "log(x) / log(10)"},
    {"log2", "log(x) / log(2)"},
    {"ceil", "-floor(-x)"},
    {"round", "floor(x + 0.5)"},
    {"fmod", "mod(a, b), which takes the sign of b"},
    {"hypot", "sqrt(x^2 + y^2)"},
    {"square", "x^2"},
    {"sgn", "sign(x)"},
    {"min", "np.minimum(a, b), as NumPy's min takes an axis second"},
    {"max", "np.maximum(a, b), as NumPy's max takes an axis second"},
    {"clamp", "clip(x, lo, hi)"},
    {"relu", "max(x, 0)"},
    {"sigmoid", "1 / (1 + exp(-x))"},
    {"where", "c ? a : b"},
    {"radians", "x * pi/180"},
    {"deg2rad", "x * pi/180"},
};

static const char *without_module(const char *name)
{
    static const char *const modules[] = {"np.", "numpy.", "math."};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (strncmp(name, modules[i], strlen(modules[i])) == 0) {
            return name + strlen(modules[i]);
        }
    }
    return name;
}

const builtin_function *builtin_find(const char *name)
{
    const char *bare = without_module(name);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        if (strcmp(bare, FUNCTIONS[i].name) == 0) {
            /* In Python, np.max(x, 0) is x. */
            const bool takes_axis = bare != name && FUNCTIONS[i].shape == CALL_CHAINED;
            return takes_axis ? NULL : &FUNCTIONS[i];
        }
    }
    return NULL;
}

bool builtin_constant(expr_id *value, expr_graph *graph, const char *name)
{
    const char *bare = without_module(name);
    if (strcmp(bare, "pi") == 0 || strcmp(name, "π") == 0) {
        *value = expr_pi(graph);
    } else if (bare != name && strcmp(bare, "e") == 0) {
        *value = expr_unary(graph, EXPR_EXP, expr_number(graph, 1.0));
    } else if (strcmp(name, "true") == 0 || strcmp(name, "True") == 0) {
        *value = expr_truth(graph, true);
    } else if (strcmp(name, "false") == 0 || strcmp(name, "False") == 0) {
        *value = expr_truth(graph, false);
    } else {
        return false;
    }
    return true;
}

size_t builtin_arity(const builtin_function *function)
{
    return function->shape == CALL_CLIP ? 3 : expr_arity(function->op);
}

/* The name after any module or object, as in torch.sin or self.x. */
static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL ? dot + 1 : name;
}

void builtin_explain_unknown_function(smalto_error *error, const char *name,
                                      const expr_scope *scope)
{
    for (size_t i = 0; i <= scope->name_count; i++) {
        const char *value = i < scope->name_count ? scope->names[i] : "pi";
        if (value != NULL && strcmp(name, value) == 0) {
            error_set(error, SMALTO_ERR_INPUT,
                      "'%s' is not a function; to multiply, write %s * (...)", name, name);
            return;
        }
    }
    suggestion nearest = {.word = last_part(name)};
    for (size_t i = 0; i < COUNT_OF(FORMULAS); i++) {
        if (strcmp(nearest.word, FORMULAS[i].name) == 0) {
            error_set(error, SMALTO_ERR_INPUT, "unknown function '%s'; write %s", name,
                      FORMULAS[i].formula);
            return;
        }
    }
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        suggest_offer(&nearest, FUNCTIONS[i].name);
    }
    if (nearest.best != NULL) {
        error_set(error, SMALTO_ERR_INPUT, "unknown function '%s'; did you mean '%s'?", name,
                  nearest.best);
    } else {
        error_set(error, SMALTO_ERR_INPUT,
                  "unknown function '%s'; the functions are sin cos tan asin acos atan atan2 sinh "
                  "cosh tanh exp log sqrt abs min max clip sign floor mod",
                  name);
    }
}

void builtin_explain_unknown_value(smalto_error *error, const char *name, const expr_scope *scope)
{
    if (builtin_find(name) != NULL) {
        error_set(error, SMALTO_ERR_INPUT, "'%s' is a function; write %s(...)", name, name);
        return;
    }
    suggestion nearest = {.word = last_part(name)};
    for (size_t i = 0; i < scope->name_count; i++) {
        suggest_offer(&nearest, scope->names[i]);
    }
    suggest_offer(&nearest, "pi");
    suggest_offer(&nearest, "true");
    suggest_offer(&nearest, "false");
    if (nearest.best != NULL) {
        error_set(error, SMALTO_ERR_INPUT, "unknown name '%s'; did you mean '%s'?", name,
                  nearest.best);
    } else {
        error_set(error, SMALTO_ERR_INPUT, "unknown name '%s'; %s", name,
                  strcmp(name, "e") == 0 ? "write exp(1) for Euler's number"
                                         : "define it under \"constants\" or \"let\"");
    }
}
