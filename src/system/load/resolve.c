/* Expressions: what each name in them stands for, and where it is visible. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "expr/parse.h"
#include "system/load/loader.h"

/* One expression that is being parsed. */
typedef struct {
    loader *self;
    const json_value *place;
    visibility visible;
    symbol *owner; /* The name that it defines, or NULL. */
} reading;

static smalto_status define(loader *self, symbol *name);

static size_t first_slot(const model *loop, name_kind kind)
{
    const model_slots *slots = &loop->slots;
    const size_t first[SLOT_KINDS] = {
        [NAME_STEP] = slots->step,     [NAME_TIME] = slots->time,
        [NAME_NOISE] = slots->noise,   [NAME_OUTPUT] = slots->outputs,
        [NAME_ACTION] = slots->action, [NAME_CONTROL] = slots->action + 1,
        [NAME_FAULT] = slots->struck};
    return first[kind];
}

static smalto_status refuse_hidden(const reading *in, const symbol *used, name_kind kind)
{
    static const char *const places[SLOT_KINDS] = {
        [NAME_NOISE] = "the controller, faults, next and ode",
        [NAME_OUTPUT] = "the controller's action and controls",
        [NAME_ACTION] = "actuator faults, next and ode",
        [NAME_CONTROL] = "actuator faults, next and ode",
        [NAME_FAULT] = "next and ode"};
    const bool direct = (int)used->kind < SLOT_KINDS;
    const char *link = direct ? "" : "\" uses \"";
    const char *culprit = direct ? "" : used->reads[kind];
    if (in->visible == SEE_CONSTANTS) {
        return REFUSE(in->self, in->place,
                      "\"%s%s%s\"%s varies during a run; only constants can be used here",
                      used->name, link, culprit, direct ? "" : ", which");
    }
    return REFUSE(in->self, in->place,
                  "\"%s%s%s\"%s is not visible here: a %s is visible only in %s; to use it "
                  "later, keep it in a state variable",
                  used->name, link, culprit, direct ? "" : ", which", names_kind(kind),
                  places[kind]);
}

/* Checks that the expression may read all that `used` does, and records that it does. */
static smalto_status note_reads(const reading *in, const symbol *used)
{
    loader *self = in->self;
    for (unsigned kind = 0; kind < SLOT_KINDS; kind++) {
        if (used->reads[kind] == NULL) {
            continue;
        }
        if (((unsigned)in->visible >> kind & 1U) == 0) {
            return refuse_hidden(in, used, (name_kind)kind);
        }
        if (in->owner != NULL) {
            in->owner->reads[kind] = used->reads[kind];
        } else if (kind == NAME_STEP || kind == NAME_TIME) {
            self->loop->timed = true;
            self->time_reader = kind == NAME_TIME ? in->place : self->time_reader;
        }
    }
    return SMALTO_OK;
}

static smalto_status use_slot(expr_id *value, const reading *in, const char *name, name_kind kind,
                              size_t index)
{
    loader *self = in->self;
    symbol slot = {.name = arena_text(&self->scratch, name), .kind = kind};
    slot.reads[kind] = slot.name;
    *value = expr_slot(self->graph, first_slot(self->loop, kind) + index,
                       kind == NAME_FAULT ? EXPR_CONDITION : EXPR_NUMBER);
    if (slot.name == NULL || *value == EXPR_NONE) {
        return FAIL_MEMORY(self->error);
    }
    return note_reads(in, &slot);
}

static smalto_status use_definition(expr_id *value, const reading *in, symbol *used)
{
    loader *self = in->self;
    if (used->parsing) {
        return REFUSE(self, in->place, "\"%s\" depends on itself%s%s%s; break the cycle",
                      used->name, in->owner == used ? "" : " through \"",
                      in->owner == used ? "" : in->owner->name, in->owner == used ? "" : "\"");
    }
    TRY(define(self, used));
    *value = used->value;
    if (in->owner == NULL) {
        used->beyond_rates |= !self->in_rate;
    } else if (ARRAY_RESERVE(self->dependencies, self->dependency_capacity,
                             self->dependency_count + 1)) {
        self->dependencies[self->dependency_count++] = (dependency){in->owner, used};
    } else {
        return FAIL_MEMORY(self->error);
    }
    return note_reads(in, used);
}

static bool is_output_name(const char *name)
{
    const size_t digits = strspn(name + 1, "0123456789");
    return name[0] == 'y' && digits > 0 && name[1 + digits] == '\0' &&
           (name[1] != '0' || digits == 1);
}

static smalto_status use_output(expr_id *value, const reading *in, const char *name)
{
    const model_slots *slots = &in->self->loop->slots;
    const size_t count = slots->action - slots->outputs;
    const unsigned long index = strtoul(name + 1, NULL, 10);
    if (count == 0) {
        return REFUSE(in->self, in->place,
                      "\"%s\" would be a network's output, but the controller has no \"network\"",
                      name);
    }
    if (index >= count) {
        return REFUSE(
            in->self, in->place,
            "there is no \"%s\": the network's outputs count from y0, and the last is y%zu", name,
            count - 1);
    }
    return use_slot(value, in, name, NAME_OUTPUT, index);
}

static smalto_status use_built_in(expr_id *value, const reading *in, const char *name)
{
    loader *self = in->self;
    if (strcmp(name, "horizon") == 0) {
        self->loop->reads_horizon = true;
        return self->loop->endless
                   ? REFUSE(self, in->place,
                            "\"horizon\" has no value when it is infinite; use a constant")
                   : use_definition(value, in, &self->horizon);
    }
    if (strcmp(name, "step") == 0) {
        return use_slot(value, in, name, NAME_STEP, 0);
    }
    if (strcmp(name, "t") == 0) {
        return json_find(self->root, "ode") == NULL
                   ? REFUSE(self, in->place,
                            "\"t\" is the time of a model with \"ode\"; here, use \"step\"")
                   : use_slot(value, in, name, NAME_TIME, 0);
    }
    if (strcmp(name, "action") == 0) {
        return self->loop->action_count == 0
                   ? REFUSE(self, in->place,
                            "the model has no \"actions\", so there is no \"action\"; use the "
                            "controls")
                   : use_slot(value, in, name, NAME_ACTION, 0);
    }
    return is_output_name(name) ? use_output(value, in, name) : SMALTO_OK;
}

static smalto_status resolve(expr_id *value, void *context, const char *name, smalto_error *error)
{
    (void)error; /* It is the loader's own. */
    const reading *in = context;
    symbol *used = names_find(in->self, name);
    if (used == NULL) {
        return use_built_in(value, in, name);
    }
    return (int)used->kind < SLOT_KINDS ? use_slot(value, in, name, used->kind, used->index)
                                        : use_definition(value, in, used);
}

/* `type` is NULL if either will do. */
static smalto_status parse(expr_id *root, reading *in, const char *text, const expr_type *type)
{
    loader *self = in->self;
    const expr_scope scope = {resolve, in, self->suggestions, self->suggestion_count};
    const size_t first = expr_graph_size(self->graph);
    TRY(loader_locate(self, in->place,
                      type == NULL
                          ? expr_parse_any(root, self->graph, text, &scope, self->error)
                          : expr_parse(root, self->graph, text, *type, &scope, self->error)));
    return causes_collect(self, in->place, first);
}

static smalto_status read_value(expr_id *root, reading *in, const expr_type *type)
{
    loader *self = in->self;
    const json_value *value = in->place;
    if (value->type == JSON_STRING) {
        return parse(root, in, value->text, type);
    }
    const bool condition = type == NULL ? value->type == JSON_BOOLEAN : *type == EXPR_CONDITION;
    if (value->type != (condition ? JSON_BOOLEAN : JSON_NUMBER)) {
        return REFUSE(self, value, "expected %s, but found %s",
                      condition ? "a condition, such as \"x > 1\""
                                : "a number, or an expression in quotes",
                      json_type_name(value->type));
    }
    /* Python writes the largest double so. Other digits that round to it may lie above it. */
    if (fabs(value->number) == DBL_MAX && strstr(value->text, "1.7976931348623157e") == NULL) {
        return REFUSE(self, value, "this number is too large; the limit is 1.79e308");
    }
    *root = condition ? expr_truth(self->graph, value->number != 0.0)
                      : expr_decimal(self->graph, value->text);
    return *root == EXPR_NONE ? FAIL_MEMORY(self->error) : SMALTO_OK;
}

smalto_status resolve_value(expr_id *root, loader *self, const json_value *value, expr_type type,
                            visibility visible)
{
    reading in = {self, value, visible, NULL};
    return read_value(root, &in, &type);
}

smalto_status resolve_key(expr_id *root, loader *self, const json_value *member, visibility visible)
{
    const expr_type type = EXPR_NUMBER;
    reading in = {self, member, visible, NULL};
    return parse(root, &in, member->key, &type);
}

static smalto_status read_definition(expr_id *root, loader *self, symbol *name)
{
    const expr_type number = EXPR_NUMBER;
    reading in = {self, name->where, name->kind == NAME_CONSTANT ? SEE_CONSTANTS : SEE_ALL, name};
    if (name->derive != NULL) {
        expr_id key = EXPR_NONE;
        TRY(parse(&key, &in, name->where->key, &number));
        return name->derive(root, self, name, key);
    }
    if (name->range != NULL) {
        const interval range = *name->range;
        const double nominal = (1.0 - self->share) * range.lo + self->share * range.hi;
        *root = interval_is_point(range)
                    ? expr_number(self->graph, range.lo)
                    : expr_range(self->graph, range, lesser(greater(nominal, range.lo), range.hi));
    } else {
        TRY(read_value(root, &in, name == &self->horizon ? &number : NULL));
    }
    scalar unused;
    return name->kind == NAME_CONSTANT ? value_of_node(&unused, self, name->where, *root)
                                       : SMALTO_OK;
}

static smalto_status define(loader *self, symbol *name)
{
    if (name->value != EXPR_NONE) {
        return SMALTO_OK;
    }
    name->parsing = true;
    TRY(read_definition(&name->value, self, name));
    name->parsing = false;
    return SMALTO_OK;
}

static bool in_word(char c)
{
    return (unsigned char)c >= 0x80 || c == '_' || (c >= '0' && c <= '9') ||
           (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* The next word at *cursor that is a definition not yet visited, or NULL. */
static symbol *next_mention(const loader *self, const char **cursor)
{
    while (**cursor != '\0') {
        size_t length = 0;
        while (in_word((*cursor)[length])) {
            length++;
        }
        char word[EXPR_MAX_NAME + 1];
        const size_t kept = length <= EXPR_MAX_NAME ? length : 0;
        memcpy(word, *cursor, kept);
        word[kept] = '\0';
        *cursor += length > 0 ? length : 1;
        symbol *found = kept > 0 ? names_find(self, word) : NULL;
        if (found != NULL && (int)found->kind >= SLOT_KINDS && !found->visited) {
            return found;
        }
    }
    return NULL;
}

typedef struct {
    symbol *name;
    const char *cursor;
} pending;

static pending visit(symbol *name)
{
    name->visited = true;
    return (pending){name, name->where->type == JSON_STRING ? name->where->text : ""};
}

/* Defines what `first` mentions before `first` itself, so that a chain of any length and order
 * needs no recursion. The order is only a hint: the parse finds what a text really uses. */
static smalto_status define_in_order(loader *self, pending *stack, symbol *first)
{
    size_t depth = 0;
    stack[depth++] = visit(first);
    while (depth > 0) {
        symbol *mentioned = next_mention(self, &stack[depth - 1].cursor);
        if (mentioned != NULL) {
            stack[depth++] = visit(mentioned);
        } else {
            TRY(define(self, stack[--depth].name));
        }
    }
    return SMALTO_OK;
}

smalto_status resolve_definitions(loader *self)
{
    pending *stack = NULL;
    BORROW(self, stack, self->symbol_count);
    for (size_t i = 0; i < self->symbol_count; i++) {
        symbol *name = &self->symbols[i];
        if ((int)name->kind >= SLOT_KINDS && !name->visited) {
            TRY(define_in_order(self, stack, name));
        }
    }
    return SMALTO_OK;
}

smalto_status resolve_constants(loader *self)
{
    for (size_t i = self->dependency_count; i-- > 0;) {
        self->dependencies[i].used->beyond_rates |= self->dependencies[i].user->beyond_rates;
    }
    model_constant *constants = NULL;
    self->loop->constant_count = json_length(json_find(self->root, "constants"));
    KEEP(self, constants, self->loop->constant_count);
    for (size_t i = 0; i < self->symbol_count; i++) {
        const symbol *name = &self->symbols[i];
        if (name->kind == NAME_CONSTANT) {
            constants[name->index] = (model_constant){
                name->name, expr_at(self->graph, name->value)->value, !name->beyond_rates};
        }
    }
    self->loop->constants = constants;
    return SMALTO_OK;
}
