#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/suggest.h"
#include "expr/fixture.h"
#include "support/test.h"

/* At x = 2, y = 3, z = -0.5, with c true; NaN if there is no value. */
static double value_of(expr_fixture *fixture, const char *text)
{
    const double slots[FIXTURE_SLOTS] = {2.0, 3.0, -0.5, 1.0};
    double value = 0.0;
    const tape *code = fixture_compile(fixture, text);
    return tape_run_point(&value, code, slots, fixture->space) == TAPE_DEFINED ? value : NAN;
}

TEST(expr, operators_and_functions_have_their_values)
{
    const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + x * y", 7},
        {"10 - x - y", 5},
        {"12 / x / y", 2},
        {"-x^2", -4},
        {"x^y^2", 512},
        {"x^-1 * y", 1.5},
        {"x^-x^2", 0.0625},
        {"(-x)^y", -8},
        {"+x - -y", 5},
        {".5 + 1. + 1e1 + 2.5E-1", 11.75},
        {"x < y", 1},
        {"x > 2", 0},
        {"x >= 2", 1},
        {"y <= x", 0},
        {"x == 2", 1},
        {"x != 2", 0},
        {"(x < y) == (y < x)", 0},
        {"c == (not c == false) and x < y", 1},
        {"-2**2 + 2**-1", -3.5},
        {"False and False or True", 1},
        {"c != (x > y)", 1},
        {"c || c && !c", 1},
        {"!c || c", 1},
        {"c ? 1 : c ? 2 : 3", 1},
        {"c ? !c ? 1 : 2 : 3", 2},
        {"x > y || c ? x + 1 : y + 1", 3},
        {"c ? x > y : true", 0},
        {"min(y, x, 7) + max(z, x, y, 1)", 5},
        {"clip(y, z, x) + clip(z, 0, 1)", 2},
        {"sign(z) + 10 * sign(x - 2) + 100 * sign(y)", 99},
        {"floor(z) + abs(z)", -0.5},
        {"mod(-y, x)", 1},
        {"mod(y, -x)", -1},
        {"atan2(-(x - 2), z)", M_PI},
        {"sin(x) + cos(y) + tan(z)", sin(2.0) + cos(3.0) + tan(-0.5)},
        {"asin(z) + 2 * acos(z) + atan(x)", asin(-0.5) + 2 * acos(-0.5) + atan(2.0)},
        {"sinh(x) + cosh(y) + tanh(z)", sinh(2.0) + cosh(3.0) + tanh(-0.5)},
        {"exp(x) + log(y) + sqrt(x)", exp(2.0) + log(3.0) + sqrt(2.0)},
    };
    expr_fixture fixture = fixture_open();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double value = value_of(&fixture, cases[i].text);
        CHECK(fabs(value - cases[i].value) < 1e-14, "%s is %.17g", cases[i].text, value);
    }
    fixture_close(&fixture);
}

TEST(expr, other_spellings_give_the_same_node)
{
    static const char *const pairs[][2] = {
        {"-x**2**y", "-(x^(2^y))"},
        {"not x > 1", "!(x > 1)"},
        {"not(c) and not x == y or c", "((!c) && (x != y)) || c"},
        {"x if c else y if x > 0 else z", "c ? x : (x > 0 ? y : z)"},
        {"1 + x if c or x > y else y + 1", "(c || x > y) ? (1 + x) : (y + 1)"},
        {"np.sin(x) + numpy.cos (y) * math.pi", "sin(x) + cos(y) * pi"},
        {"np.arcsin(x) + np.arccos(x) + np.arctan(x)", "asin(x) + acos(x) + atan(x)"},
        {"np.arctan2(y, x)", "atan2(y, x)"},
        {"np.minimum(x, np.maximum(y, z))", "min(x, max(y, z))"},
        {"np.clip(x, y, z)", "min(max(x, y), z)"},
        {"math.pow(math.fabs(x), math.e)", "abs(x)^exp(1)"},
        {"max(x-1,0,y)", "max(x - 1, 0, y)"},
        {"True and not False", "true"},
        {"θ\u00a0*\tπ\r\n", "x * pi"},
    };
    expr_fixture fixture = fixture_open();
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        CHECK(fixture_parse(&fixture, pairs[i][0]) == fixture_parse(&fixture, pairs[i][1]), "%s",
              pairs[i][0]);
    }
    fixture_close(&fixture);
}

static void check_refusal(expr_fixture *fixture, const char *text, int column, const char *words)
{
    char place[32];
    snprintf(place, sizeof place, "column %d: ", column);
    expr_id root = EXPR_NONE;
    smalto_error error = {0};
    const smalto_status status =
        expr_parse(&root, fixture->graph, text, EXPR_NUMBER, &fixture->scope, &error);
    CHECK(status == SMALTO_ERR_INPUT && strncmp(error.message, place, strlen(place)) == 0 &&
              strstr(error.message, words) != NULL,
          "%.60s: %s", text, error.message);
}

TEST(expr, each_mistake_gets_its_column_and_remedy)
{
    static const struct {
        const char *text;
        int column;
        const char *words;
    } cases[] = {
        {"", 1, "empty"},
        {"x +", 4, "ends where a value is due"},
        {"x + * y", 5, "missing before '*'"},
        {"min(x,)", 7, "missing before ')'"},
        {"2x", 2, "to multiply, write *"},
        {"0x10", 2, "operator is missing"},
        {"(x)(y)", 4, "operator is missing before '('"},
        {"x(y + 1)", 1, "write x * (...)"},
        {"2 * pi(x)", 5, "write pi * (...)"},
        {"1 + (x", 5, "never closed"},
        {"1 + sin(x", 5, "call is never closed"},
        {"x)", 2, "closes nothing"},
        {"c ? x", 3, "has no ':'"},
        {"(c ? x) : y", 4, "has no ':'"},
        {"min(c ? x, y)", 7, "has no ':'"},
        {"x : y", 3, "has no '?'"},
        {"x if c", 3, "has no 'else'"},
        {"c ? x else y", 7, "has no 'if'"},
        {"0,5 * x", 2, "decimals with a point"},
        {"2 * (0,5)", 7, "decimals with a point"},
        {"max(x, 0,5)", 1, "may be a decimal one"},
        {"1 + min(2,5 * x, y)", 5, "may be a decimal one"},
        {"sin(0,5)", 1, "sin takes 1 argument, not 2; write decimals with a point"},
        {"x, y", 2, "only between a function's arguments"},
        {"1.000.000", 6, "nothing between the thousands"},
        {"1_000", 2, "nothing between the thousands"},
        {"1e+", 2, "exponent has no digits"},
        {"1e999", 1, "too large"},
        {"min(x)", 1, "2 or more arguments, not 1"},
        {"clip(x, 1)", 1, "takes 3 arguments"},
        {"max(1, c)", 1, "argument 2 of max is a condition"},
        {"θ + thetta", 5, "did you mean 'theta'?"},
        {"self.x", 1, "did you mean 'x'?"},
        {"PI", 1, "did you mean 'pi'?"},
        {"gravity", 1, "define it under"},
        {"e^x", 1, "exp(1)"},
        {"sin + 1", 1, "write sin(...)"},
        {"sqr(x)", 1, "did you mean 'sqrt'?"},
        {"torch.tanh(x)", 1, "did you mean 'tanh'?"},
        {"np.ceil(x)", 1, "-floor(-x)"},
        {"bessel(x)", 1, "the functions are"},
        {"0 <= x <= 1", 8, "do not chain"},
        {"x == y == z", 8, "do not chain"},
        {"x < y == y < x", 7, "write a < b && b == c"},
        {"c == c != true", 8, "do not chain"},
        {"x > -y**2 + 1 == False", 15, "do not chain"},
        {"(x < y) < 1", 9, "(c ? 1 : 0)"},
        {"np.max(x, 0)", 1, "np.maximum"},
        {"numpy.min(x, 0)", 1, "np.minimum"},
        {"!x > 1", 1, "write !(x > 1)"},
        {"not x", 1, "'not' works on conditions"},
        {"c && x", 3, "'&&' works on conditions"},
        {"1 + c", 3, "(c ? 1 : 0)"},
        {"-c", 1, "'-' works on numbers"},
        {"x ? 1 : 2", 3, "made by a number"},
        {"c ? 1 : c", 3, "make them the same"},
        {"x > 1", 1, "a number is needed"},
        {"x = 1", 3, "write =="},
        {"c & c", 3, "write &&"},
        {"x % 2", 3, "mod(a, b)"},
        {"x // 2", 3, "floor(a / b)"},
        {"y[0]", 2, "group with ("},
        {"θ − 1", 3, "minus sign"},
        {"x²", 2, "write ^2"},
        {"x # note", 3, "'#' is not part"},
        {"x\x1b", 2, "U+001B"},
        {"“x”", 1, "U+201C"},
        {"x + \xe9", 5, "not UTF-8"},
    };
    expr_fixture fixture = fixture_open();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_refusal(&fixture, cases[i].text, cases[i].column, cases[i].words);
    }
    expr_id root = EXPR_NONE;
    smalto_error error = {0};
    CHECK(expr_parse(&root, fixture.graph, "1", EXPR_CONDITION, NULL, &error) == SMALTO_ERR_INPUT &&
              strstr(error.message, "a condition is needed") != NULL,
          "%s", error.message);
    fixture_close(&fixture);
}

/* `before` repeated, then `middle`, then `after` repeated. */
static const char *repeat(expr_fixture *fixture, size_t times, const char *before,
                          const char *middle, const char *after)
{
    char *text =
        arena_take(&fixture->memory, times * (strlen(before) + strlen(after)) + strlen(middle) + 1);
    REQUIRE(text != NULL);
    char *end = text;
    for (size_t i = 0; i < 2 * times + 1; i++) {
        end = stpcpy(end, i < times ? before : i == times ? middle : after);
    }
    return text;
}

TEST(expr, long_and_deep_expressions_run)
{
    static const struct {
        const char *before, *middle, *after;
        double value;
    } cases[] = {
        {"x + ", "y", "", 200003},
        {"(x + ", "y", ")", 200003},
        {"abs(", "z", ")", 0.5},
        {"-", "x", "", 2},
        {"x > y ? z : ", "y", "", 3},
        {"c && (", "x < y", ")", 1},
        {"c ? 1 + (", "0", ") : z", 100000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expr_fixture fixture = fixture_open();
        const tape *code = fixture_compile(
            &fixture, repeat(&fixture, 100000, cases[i].before, cases[i].middle, cases[i].after));
        const double slots[FIXTURE_SLOTS] = {2.0, 3.0, -0.5, 1.0};
        for (size_t slot = 0; slot < FIXTURE_SLOTS; slot++) {
            fixture_set(&fixture, slot, interval_point(slots[slot]));
        }
        double value = 0.0;
        const affine *set = NULL;
        REQUIRE(tape_run_point(&value, code, slots, fixture.space) == TAPE_DEFINED);
        REQUIRE(tape_run_set(&set, code, fixture.sets, NULL, fixture.space) == TAPE_DEFINED);
        CHECK(value == cases[i].value && set->range.lo == value && set->range.hi == value,
              "%s gave %g", cases[i].before, value);
        fixture_close(&fixture);
    }
}

/* Every name is defined through another, for ever. */
static smalto_status resolve_endlessly(expr_id *value, void *context, const char *name,
                                       smalto_error *error)
{
    expr_fixture *fixture = context;
    return expr_parse_any(value, fixture->graph, name, &fixture->scope, error);
}

TEST(expr, limits_are_refused)
{
    expr_fixture fixture = fixture_open();
    check_refusal(&fixture, repeat(&fixture, EXPR_MAX_NAME, "a", "a", ""), 1, "name is longer");
    check_refusal(&fixture, repeat(&fixture, EXPR_MAX_LENGTH / 16, "                ", "1", ""), 1,
                  "expression is longer");
    fixture.scope = (expr_scope){.resolve = resolve_endlessly, .context = &fixture};
    check_refusal(&fixture, "a", 1, "defined one through another");
    CHECK(value_of(&fixture, "1 + 1") == 2.0, "the graph is still of use");
    fixture_close(&fixture);
}

static smalto_status resolve_as_seven(expr_id *value, void *graph, const char *name,
                                      smalto_error *error)
{
    *value = expr_number(graph, 7.0);
    return strcmp(name, "barred") == 0 ? FAIL_INPUT(error, "not here") : SMALTO_OK;
}

TEST(expr, names_of_the_user_come_first)
{
    expr_fixture fixture = fixture_open();
    fixture.scope.resolve = resolve_as_seven;
    CHECK(value_of(&fixture, "pi + true + not + max(max, 1)") == 28.0, "hidden names");
    CHECK(value_of(&fixture, "math.pi") == M_PI, "a module's name is not hidden");
    expr_id root = EXPR_NONE;
    smalto_error error = {0};
    expr_parse_any(&root, fixture.graph, "1 + barred", &fixture.scope, &error);
    CU_ASSERT_STRING_EQUAL(error.message, "not here");
    fixture_close(&fixture);
}

TEST(expr, names_are_letters_of_any_script)
{
    static const char *const good[] = {"x", "_a1", "θ", "ω_dot", "x₁", "速度", "größe", "ẋ", "µ"};
    static const char *const bad[] = {"",   "1x",  "a b",  "a-b",    "a.b",
                                      "x²", "a−b", "\xff", "a\u00a0"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        CHECK(expr_is_name(good[i]), "%s", good[i]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK(!expr_is_name(bad[i]), "%s", bad[i]);
    }
}

TEST(expr, only_near_names_are_suggested)
{
    static const char *const names[] = {"x",           "horizon", "threshold",
                                        "probability", "fail",    "final"};
    static const char *const cases[][2] = {
        {"horizen", "horizon"},
        {"treshhold", "threshold"},
        {"prob", "probability"},
        {"fial", "fail"},
        {"finale", "final"},
        {"X", "x"},
        {"y", NULL},
        {"network", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *found = suggest_nearest(cases[i][0], names, COUNT_OF(names));
        CHECK(found == NULL ? cases[i][1] == NULL
                            : cases[i][1] != NULL && strcmp(found, cases[i][1]) == 0,
              "%s gave %s", cases[i][0], found != NULL ? found : "nothing");
    }
}

TEST(expr, operations_are_counted_as_written)
{
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {{"x", 0},
                 {"((1.5e-3))", 0},
                 {"rate-3", 1},
                 {"--x ** 2 / y", 4},
                 {"np.sin (x) + max(a, min(b, c), d)", 5},
                 {"x <= 1 && !(y != 2 || z == 3) ? 1 : 0", 7},
                 {"order if not(a) and b or c else d", 4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t count = expr_count_operations(cases[i].text);
        CHECK(count == cases[i].count, "%s has %zu", cases[i].text, count);
    }
}
