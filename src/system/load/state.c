/* The state variables: `initial`, `integers` and `domain`. */
#include <math.h>
#include <string.h>

#include "system/load/loader.h"

/* Beyond this, doubles no longer hold every whole number. */
static const double largest_integer = 0x1p53;

smalto_status state_declare(loader *self)
{
    static const char example[] = "{\"x\": [-1, 1], \"v\": 0}";
    model *loop = self->loop;
    const json_value *initial = NULL;
    TRY(loader_require(&initial, self, self->root, "initial", example));
    TRY(loader_expect(self, initial, JSON_OBJECT, example));
    TRY(loader_limit(self, initial, LOAD_MAX_ITEMS));
    if (initial->count == 0) {
        return REFUSE(self, initial, "there is no state variable; list them, as in %s", example);
    }
    /* Leaves room for a held move, and for the memory of each fault's group. */
    const size_t room =
        initial->count + 1 + loop->control_count + json_length(json_find(self->root, "faults"));
    KEEP(self, self->variables, room);
    JSON_EACH (member, initial) {
        self->variables[loop->state_count++] =
            (model_variable){.name = member->key, .domain = interval_whole()};
    }
    loop->variable_count = loop->state_count;
    loop->variables = self->variables;
    return names_declare_keys(self, initial, NAME_STATE);
}

static smalto_status read_integers(loader *self)
{
    const json_value *integers = json_find(self->root, "integers");
    TRY(loader_expect(self, integers, JSON_ARRAY, "[\"mode\"]"));
    JSON_EACH (entry, integers) {
        symbol *variable = NULL;
        TRY(loader_expect(self, entry, JSON_STRING, "\"mode\""));
        TRY(names_need(&variable, self, entry, entry->text, NAME_STATE));
        self->variables[variable->index].kind = VARIABLE_INTEGER;
    }
    return SMALTO_OK;
}

const char *state_range_colon(const char *text)
{
    size_t open = 0;
    for (; *text != '\0'; text++) {
        if (*text == '?') {
            open++;
        } else if (*text == ':' && open-- == 0) {
            return text;
        }
    }
    return NULL;
}

/* Turns the text LO:HI into a list of two. */
static smalto_status split_range(loader *self, json_value *value)
{
    const char *colon = state_range_colon(value->text);
    if (colon == NULL) {
        return SMALTO_OK;
    }
    json_value *ends = NULL;
    char *low = NULL;
    BORROW(self, ends, 2);
    BORROW(self, low, (size_t)(colon - value->text));
    memcpy(low, value->text, (size_t)(colon - value->text));
    ends[0] = (json_value){.type = JSON_STRING, .key = value->key, .text = low, .next = &ends[1]};
    ends[1] = (json_value){.type = JSON_STRING, .key = value->key, .text = colon + 1};
    *value = (json_value){.type = JSON_ARRAY, .key = value->key, .count = 2, .first = ends};
    return SMALTO_OK;
}

static smalto_status apply_overrides(loader *self)
{
    const model_overrides *overrides = &self->source->overrides;
    for (size_t i = 0; i < overrides->initial_count; i++) {
        const char *name = NULL;
        json_value *value = NULL;
        symbol *variable = NULL;
        TRY(loader_assignment(&name, &value, self, "--initial", overrides->initial[i]));
        TRY(names_need(&variable, self, value, name, NAME_STATE));
        TRY(split_range(self, value));
        variable->where = value;
    }
    return SMALTO_OK;
}

static bool is_whole(interval x)
{
    return interval_is_point(x) && x.lo == floor(x.lo) && fabs(x.lo) < largest_integer;
}

static smalto_status read_initial(loader *self, model_variable *variable)
{
    const json_value *value = names_find(self, variable->name)->where;
    scalar ends[2];
    TRY(value_range(ends, self, value));
    variable->low = ends[0].value;
    variable->high = ends[1].value;
    if (variable->kind == VARIABLE_INTEGER &&
        !(is_whole(variable->low) && is_whole(variable->high))) {
        return REFUSE(self, value,
                      "\"%s\" is among the \"integers\", so give it whole numbers below 2^53",
                      variable->name);
    }
    if (!isfinite(variable->high.hi - variable->low.lo)) {
        return REFUSE(self, value, "the range's width overflows; narrow it");
    }
    return SMALTO_OK;
}

static smalto_status read_domain(loader *self)
{
    const json_value *domain = json_find(self->root, "domain");
    TRY(loader_expect(self, domain, JSON_OBJECT, "{\"x\": [-5, 5]}"));
    JSON_EACH (member, domain) {
        symbol *variable = NULL;
        scalar ends[2];
        TRY(names_need(&variable, self, member, member->key, NAME_STATE));
        if (member->type == JSON_NULL) {
            continue;
        }
        TRY(value_range(ends, self, member));
        self->variables[variable->index].domain = interval_hull(ends[0].value, ends[1].value);
    }
    return SMALTO_OK;
}

smalto_status state_read(loader *self)
{
    TRY(read_integers(self));
    TRY(apply_overrides(self));
    for (size_t i = 0; i < self->loop->state_count; i++) {
        TRY(read_initial(self, &self->variables[i]));
    }
    return read_domain(self);
}
