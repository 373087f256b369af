/* An operator-precedence parser. Its two stacks are on the heap, so nesting has no limit. */
#include "expr/parse.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "expr/builtin.h"
#include "expr/operator.h"
#include "expr/store.h"

typedef enum {
    PENDING_OPERATOR,
    /* Openings, which only their own closing word removes. */
    PENDING_BRACKET,
    PENDING_CALL,
    PENDING_QUESTION,
    PENDING_IF
} pending_kind;

typedef struct {
    pending_kind kind;
    const char *place;
    const operator_rule *rule;        /* PENDING_OPERATOR. */
    const builtin_function *function; /* PENDING_CALL, with: */
    size_t first_argument;            /* its place among the values... */
    bool digit_comma;                 /* ...whether a comma in it could be a decimal one... */
    bool spaced_comma;                /* ...and whether another has a space after it. */
} pending;

typedef struct {
    expr_graph *graph;
    const expr_scope *scope;
    smalto_error *error;
    const char *text;
    token word;
    bool after_number; /* Whether the word before this one was a number. */
    bool after_value;  /* Whether an operator, rather than an operand, is due. */
    expr_id *values;
    size_t value_count, value_capacity;
    pending *waiting;
    size_t waiting_count, waiting_capacity;
} parser;

#define FAIL_HERE(self, ...) FAIL_AT((self)->error, (self)->text, (self)->word.start, __VA_ARGS__)

static smalto_status advance(parser *self)
{
    self->after_number = self->word.kind == TOKEN_NUMBER && self->word.length > 0;
    return token_read(&self->word, self->text, self->word.start + self->word.length, self->error);
}

static smalto_status push_value(parser *self, expr_id value)
{
    if (value == EXPR_NONE ||
        !ARRAY_RESERVE(self->values, self->value_capacity, self->value_count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    self->values[self->value_count++] = value;
    self->after_value = true;
    return SMALTO_OK;
}

static smalto_status push_pending(parser *self, pending item)
{
    if (!ARRAY_RESERVE(self->waiting, self->waiting_capacity, self->waiting_count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    item.place = self->word.start;
    self->waiting[self->waiting_count++] = item;
    self->after_value = false;
    return SMALTO_OK;
}

static pending *innermost(const parser *self)
{
    return self->waiting_count > 0 ? &self->waiting[self->waiting_count - 1] : NULL;
}

/* Gives the error that is already set a place. */
static smalto_status locate(const parser *self, const char *place)
{
    token_locate(self->error, self->text, place);
    return SMALTO_ERR_INPUT;
}

/* Applies the waiting operators that bind more tightly than `level`. */
static smalto_status reduce(parser *self, binding level)
{
    for (const pending *top = innermost(self);
         top != NULL && top->kind == PENDING_OPERATOR && top->rule->binds > level;
         top = innermost(self)) {
        expr_id node = EXPR_NONE;
        self->value_count -= expr_arity(top->rule->op);
        if (operator_apply(&node, self->graph, top->rule, self->values + self->value_count,
                           self->error) != SMALTO_OK) {
            return locate(self, top->place);
        }
        self->waiting_count--;
        TRY(push_value(self, node));
    }
    return SMALTO_OK;
}

static smalto_status take_name(parser *self)
{
    char name[EXPR_MAX_NAME + 1];
    memcpy(name, self->word.start, self->word.length);
    name[self->word.length] = '\0';
    const operator_rule *prefix = operator_prefix(&self->word);
    token next;
    const char *after = self->word.start + self->word.length;
    if (prefix == NULL && token_read(&next, self->text, after, NULL) == SMALTO_OK &&
        token_is(&next, "(")) {
        const pending call = {PENDING_CALL, .function = builtin_find(name),
                              .first_argument = self->value_count};
        if (call.function == NULL) {
            builtin_explain_unknown_function(self->error, name, self->scope);
            return locate(self, self->word.start);
        }
        TRY(push_pending(self, call));
        self->word = next;
        return SMALTO_OK;
    }
    expr_id value = EXPR_NONE;
    if (self->scope->resolve != NULL && strchr(name, '.') == NULL) {
        TRY(self->scope->resolve(&value, self->scope->context, name, self->error));
    }
    if (value != EXPR_NONE || builtin_constant(&value, self->graph, name)) {
        return push_value(self, value);
    }
    if (prefix != NULL) {
        return push_pending(self, (pending){PENDING_OPERATOR, .rule = prefix});
    }
    builtin_explain_unknown_value(self->error, name, self->scope);
    return locate(self, self->word.start);
}

static smalto_status take_operand(parser *self)
{
    const token *word = &self->word;
    if (word->kind == TOKEN_NUMBER) {
        return push_value(self, store_literal(self->graph, word->start, word->length, word->nearest,
                                              word->exact));
    }
    if (word->kind == TOKEN_NAME) {
        return take_name(self);
    }
    if (token_is(word, "(")) {
        return push_pending(self, (pending){.kind = PENDING_BRACKET});
    }
    const operator_rule *prefix = operator_prefix(word);
    if (prefix != NULL) {
        return push_pending(self, (pending){PENDING_OPERATOR, .rule = prefix});
    }
    if (word->kind != TOKEN_END) {
        return FAIL_HERE(self, "a value is missing before '%.*s'; put a number or a name there",
                         token_quoted_length(word), word->start);
    }
    if (self->waiting_count == 0) {
        return FAIL_HERE(self, "the expression is empty; write a number, a name or a formula");
    }
    return FAIL_HERE(self, "the expression ends where a value is due; complete it");
}

/* Refuses an opening that is still open where it should have been closed. */
static smalto_status fail_unclosed(const parser *self, const pending *open)
{
    const char *message = "this '(' is never closed; add a ')'";
    if (open->kind == PENDING_CALL) {
        message = "this call is never closed; add a ')'";
    } else if (open->kind == PENDING_QUESTION) {
        message = "this '?' has no ':'; write c ? a : b";
    } else if (open->kind == PENDING_IF) {
        message = "this 'if' has no 'else'; write a if c else b";
    }
    return FAIL_AT(self->error, self->text, open->place, "%s", message);
}

static smalto_status finish_call(parser *self, const pending *call)
{
    const builtin_function *function = call->function;
    const expr_id *arguments = self->values + call->first_argument;
    const size_t count = self->value_count - call->first_argument;
    const size_t arity = builtin_arity(function);
    const bool chained = function->shape == CALL_CHAINED;
    if (chained ? count < arity : count != arity) {
        return FAIL_AT(
            self->error, self->text, call->place, "%s takes %zu%s argument%s, not %zu%s",
            function->name, arity, chained ? " or more" : "", arity > 1 ? "s" : "", count,
            count > arity && call->digit_comma ? "; write decimals with a point: 0.5" : "");
    }
    if (count > arity && call->digit_comma && call->spaced_comma) {
        return FAIL_AT(self->error, self->text, call->place,
                       "a comma between digits in this %s may be a decimal one; write a point, as "
                       "in 0.5, or put a space after it",
                       function->name);
    }
    for (size_t i = 0; i < count; i++) {
        if (expr_at(self->graph, arguments[i])->type != EXPR_NUMBER) {
            return FAIL_AT(self->error, self->text, call->place,
                           "argument %zu of %s is a condition, not a number; write (c ? 1 : 0) to "
                           "count one",
                           i + 1, function->name);
        }
    }
    expr_id node = count == 1 ? expr_unary(self->graph, function->op, arguments[0]) : arguments[0];
    for (size_t i = 1; i < count; i++) {
        const expr_op op = function->shape == CALL_CLIP && i == 1 ? EXPR_MAX : function->op;
        node = expr_binary(self->graph, op, node, arguments[i]);
    }
    self->value_count = call->first_argument;
    return push_value(self, node);
}

static smalto_status close_bracket(parser *self)
{
    TRY(reduce(self, BIND_NOTHING));
    const pending *open = innermost(self);
    if (open == NULL) {
        return FAIL_HERE(self, "this ')' closes nothing; remove it or add a '('");
    }
    if (open->kind != PENDING_BRACKET && open->kind != PENDING_CALL) {
        return fail_unclosed(self, open);
    }
    self->waiting_count--;
    return open->kind == PENDING_CALL ? finish_call(self, open) : SMALTO_OK;
}

static smalto_status take_comma(parser *self)
{
    const char *comma = self->word.start;
    const bool between_digits = self->after_number && comma[-1] >= '0' && comma[-1] <= '9' &&
                                comma[1] >= '0' && comma[1] <= '9';
    TRY(reduce(self, BIND_NOTHING));
    pending *open = innermost(self);
    if (open != NULL && open->kind == PENDING_CALL) {
        open->digit_comma |= between_digits;
        open->spaced_comma |= comma[1] == ' ';
        self->after_value = false;
        return SMALTO_OK;
    }
    if (between_digits) {
        return FAIL_HERE(self, "a number cannot hold a comma; write decimals with a point and "
                               "nothing between the thousands: 1234.5");
    }
    if (open != NULL && open->kind != PENDING_BRACKET) {
        return fail_unclosed(self, open);
    }
    return FAIL_HERE(self, "a comma belongs only between a function's arguments; give one value");
}

/* Turns the opening `?` or `if` into an operator that waits for the last operand. */
static smalto_status take_last_arm(parser *self, const operator_rule *rule)
{
    TRY(reduce(self, BIND_NOTHING));
    pending *open = innermost(self);
    if (open == NULL || open->kind != (rule->swapped ? PENDING_IF : PENDING_QUESTION)) {
        return FAIL_HERE(self, "%s",
                         rule->swapped ? "this 'else' has no 'if'; write a if c else b"
                                       : "this ':' has no '?'; write c ? a : b");
    }
    open->kind = PENDING_OPERATOR;
    open->rule = rule;
    self->after_value = false;
    return SMALTO_OK;
}

static bool is_comparison(const operator_rule *rule)
{
    return rule->binds == BIND_COMPARISON;
}

/* Python reads `a < b == c` as `a < b and b == c`, and C as `(a < b) == c`. */
static smalto_status refuse_chain(parser *self)
{
    TRY(reduce(self, BIND_COMPARISON));
    const pending *before = innermost(self);
    if (before == NULL || before->kind != PENDING_OPERATOR || !is_comparison(before->rule)) {
        return SMALTO_OK;
    }
    const char *first = before->rule->spelling;
    const int length = (int)self->word.length;
    return FAIL_HERE(self,
                     "comparisons do not chain; write a %s b && b %.*s c, or put brackets around "
                     "a condition that you compare",
                     first, length, self->word.start);
}

static smalto_status take_operator(parser *self)
{
    const token *word = &self->word;
    const operator_rule *rule = operator_infix(word);
    if (rule != NULL && rule->op == EXPR_SELECT) {
        return take_last_arm(self, rule);
    }
    if (rule != NULL && is_comparison(rule)) {
        TRY(refuse_chain(self));
    }
    if (rule != NULL) {
        /* Only powers group to the right. */
        TRY(reduce(self, rule->binds == BIND_POWER ? BIND_POWER : (binding)(rule->binds - 1)));
        return push_pending(self, (pending){PENDING_OPERATOR, .rule = rule});
    }
    if (token_is(word, ")")) {
        return close_bracket(self);
    }
    if (token_is(word, ",")) {
        return take_comma(self);
    }
    if (token_is(word, "?") || token_is(word, "if")) {
        TRY(reduce(self, BIND_CHOICE));
        return push_pending(self,
                            (pending){.kind = token_is(word, "?") ? PENDING_QUESTION : PENDING_IF});
    }
    return FAIL_HERE(self, "an operator is missing before '%.*s'; to multiply, write *",
                     token_quoted_length(word), word->start);
}

static smalto_status parse_all(expr_id *root, parser *self)
{
    TRY(advance(self));
    while (self->word.kind != TOKEN_END || !self->after_value) {
        TRY(self->after_value ? take_operator(self) : take_operand(self));
        TRY(advance(self));
    }
    TRY(reduce(self, BIND_NOTHING));
    if (self->waiting_count > 0) {
        return fail_unclosed(self, innermost(self));
    }
    *root = self->values[0];
    return SMALTO_OK;
}

smalto_status expr_parse_any(expr_id *root, expr_graph *graph, const char *text,
                             const expr_scope *scope, smalto_error *error)
{
    static const expr_scope no_names = {0};
    if (strnlen(text, (size_t)EXPR_MAX_LENGTH + 1) > EXPR_MAX_LENGTH) {
        return FAIL_AT(error, text, text,
                       "the expression is longer than %d bytes; name its parts under \"let\"",
                       EXPR_MAX_LENGTH);
    }
    if (graph->parses >= EXPR_MAX_RESOLVING) {
        return FAIL_AT(error, text, text,
                       "more than %d names are defined one through another; merge some of them",
                       EXPR_MAX_RESOLVING);
    }
    parser self = {.graph = graph,
                   .scope = scope != NULL ? scope : &no_names,
                   .error = error,
                   .text = text,
                   .word = {.start = text}};
    graph->parses++;
    const smalto_status status = parse_all(root, &self);
    graph->parses--;
    free(self.values);
    free(self.waiting);
    return status;
}

smalto_status expr_parse(expr_id *root, expr_graph *graph, const char *text, expr_type type,
                         const expr_scope *scope, smalto_error *error)
{
    TRY(expr_parse_any(root, graph, text, scope, error));
    if (expr_at(graph, *root)->type == type) {
        return SMALTO_OK;
    }
    return FAIL_AT(error, text, text, "%s",
                   type == EXPR_NUMBER
                       ? "a number is needed, but this is a condition; write c ? 1 : 0 to count it"
                       : "a condition is needed, but this is a number; compare it, as in x > 0");
}
