/* The faults, one by one. */
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "system/load/loader.h"

static smalto_status read_replace(model_fault *fault, loader *self, const json_value *with)
{
    const model *loop = self->loop;
    if (loop->action_count == 0 && (with->type != JSON_ARRAY || with->count > 0)) {
        return REFUSE(self, with,
                      "the model has no \"actions\" to run; change continuous controls with the "
                      "kind \"distort\"");
    }
    fault->random = with->type == JSON_STRING && strcasecmp(with->text, "random") == 0;
    for (size_t i = 0; i < loop->action_count; i++) {
        /* The user's name hides the built-in one. */
        fault->random = fault->random && strcmp(loop->actions[i].name, with->text) != 0;
    }
    if (fault->random) {
        return SMALTO_OK;
    }
    size_t *actions = NULL;
    TRY(loader_limit(self, with, LOAD_MAX_MOVES));
    KEEP(self, actions, with->count + 1);
    fault->with = actions;
    if (with->type != JSON_ARRAY) {
        return controller_find_action(&actions[fault->with_count++], self, with);
    }
    JSON_EACH (name, with) {
        TRY(controller_find_action(&actions[fault->with_count++], self, name));
    }
    return SMALTO_OK;
}

static smalto_status read_distort(model_fault *fault, loader *self, const json_value *set)
{
    expr_id *roots = NULL;
    BORROW(self, roots, self->loop->control_count);
    TRY(value_controls(roots, self, set, SEE_ACTUATORS, true));
    TRY(last_move_note(self, roots));
    return value_tape(&fault->effect, self, roots, self->loop->control_count);
}

static smalto_status read_hold(model_fault *fault, loader *self, const json_value *first)
{
    const model *loop = self->loop;
    expr_id *roots = NULL;
    BORROW(self, roots, 1 + loop->control_count);
    if (first->type == JSON_OBJECT) {
        const json_value *wrapped = json_find(first, "set");
        const bool unwrap = first->count == 1 && wrapped != NULL && wrapped->type == JSON_OBJECT;
        roots[0] = loop->action_count > 0 ? expr_slot(self->graph, loop->slots.action, EXPR_NUMBER)
                                          : expr_number(self->graph, 0.0);
        TRY(value_controls(roots + 1, self, unwrap ? wrapped : first, SEE_ACTUATORS, false));
    } else if (loop->action_count == 0) {
        return loader_expect(self, first, JSON_OBJECT, "{\"u\": 0}");
    } else {
        size_t action = 0;
        TRY(controller_find_action(&action, self, first));
        roots[0] = expr_number(self->graph, (double)action);
        TRY(controller_action_roots(roots + 1, self, action));
    }
    TRY(last_move_note(self, roots + 1));
    return value_tape(&fault->effect, self, roots, 1 + loop->control_count);
}

static const struct {
    const char *name;
    const char *key, *example; /* What this kind alone has; NULL for nothing. */
    smalto_status (*read)(model_fault *fault, loader *self, const json_value *value);
} kinds[] = {
    [FAULT_TWICE] = {"twice", NULL, NULL, NULL},
    [FAULT_REPLACE] = {"replace", "with", "\"left\"", read_replace},
    [FAULT_DISTORT] = {"distort", "set", "{\"u\": \"0.5 * u\"}", read_distort},
    [FAULT_HOLD] = {"hold", "first", "{\"u\": 0}, which stands in at step 0", read_hold},
    [FAULT_SENSOR] = {"sensor", "inputs", "[\"x\", \"0\"]", NULL},
};

const char *model_fault_kind_name(fault_kind kind)
{
    return kinds[kind].name;
}

static smalto_status read_kind(model_fault *fault, loader *self, const json_value *entry)
{
    const json_value *kind = NULL;
    TRY(loader_require(&kind, self, entry, "kind", "\"twice\""));
    TRY(loader_expect(self, kind, JSON_STRING, "\"twice\""));
    const char *names[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        names[i] = kinds[i].name;
        if (strcasecmp(kind->text, names[i]) == 0) {
            fault->kind = (fault_kind)i;
            return SMALTO_OK;
        }
    }
    if (strcasecmp(kind->text, "sticky") == 0) {
        return REFUSE(self, kind,
                      "\"sticky\" has two meanings; write \"twice\" to apply the chosen action "
                      "twice (MOSAIC), or \"hold\" to repeat the previous one (Atari)");
    }
    return loader_unknown(self, kind, "kind", kind->text, names, COUNT_OF(kinds));
}

static smalto_status declare_fault(loader *self, size_t index, const json_value *entry)
{
    model_fault *fault = &self->faults[index];
    TRY(loader_keys(self, entry, KEYS_FAULT, "{\"kind\": \"twice\", \"probability\": 0.1}"));
    TRY(read_kind(fault, self, entry));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const json_value *stray = kinds[i].key == NULL ? NULL : json_find(entry, kinds[i].key);
        if (stray != NULL && i != fault->kind) {
            return REFUSE(
                self, stray,
                "this belongs to the kind \"%s\", not \"%s\"; remove it or change the kind",
                kinds[i].name, kinds[fault->kind].name);
        }
    }
    fault->persists = json_find(entry, "persist") != NULL;
    self->loop->keeps_last_move |= fault->kind == FAULT_HOLD;
    const json_value *name = json_find(entry, "name");
    if (name == NULL) {
        return SMALTO_OK;
    }
    TRY(loader_expect(self, name, JSON_STRING, "\"dropped\""));
    fault->name = name->text;
    return names_declare(self, name->text, NAME_FAULT, index, name);
}

const json_value *faults_entry(const loader *self, size_t index)
{
    const json_value *entry = json_find(self->root, "faults")->first;
    for (size_t i = 0; i < index; i++) {
        entry = entry->next;
    }
    return entry;
}

smalto_status faults_declare(loader *self)
{
    model *loop = self->loop;
    const json_value *faults = json_find(self->root, "faults");
    TRY(loader_expect(self, faults, JSON_ARRAY, "[{\"kind\": \"twice\", \"probability\": 0.1}]"));
    TRY(loader_limit(self, faults, LOAD_MAX_ITEMS));
    KEEP(self, self->faults, json_length(faults));
    loop->faults = self->faults;
    JSON_EACH (entry, faults) {
        TRY(declare_fault(self, loop->fault_count++, entry));
    }
    TRY(last_move_declare(self));
    return groups_form(self);
}

static smalto_status read_rate(rate *range, bool *has_choice, scalar *largest, loader *self,
                               const json_value *value)
{
    const bool is_range = value->type == JSON_ARRAY;
    scalar ends[2];
    self->in_rate = true;
    TRY(value_range(ends, self, value));
    TRY(value_probability(&ends[0], self, is_range ? value->first : value));
    TRY(value_probability(&ends[1], self, is_range ? value->first->next : value));
    self->in_rate = false;
    *range = (rate){ends[0].value, ends[1].value};
    *has_choice = is_range && !interval_is_point(interval_hull(range->least, range->most));
    *largest = ends[1];
    return SMALTO_OK;
}

static smalto_status read_fault(model_fault *fault, scalar *largest, loader *self,
                                const json_value *entry)
{
    const json_value *member = NULL;
    TRY(loader_require(&member, self, entry, "probability", "0.1"));
    TRY(read_rate(&fault->probability, &fault->probability_is_range, largest, self, member));
    if (fault->persists) {
        scalar unused;
        TRY(read_rate(&fault->persist, &fault->persist_is_range, &unused, self,
                      json_find(entry, "persist")));
    }
    TRY(value_single(&fault->when, self, json_find(entry, "when"), EXPR_CONDITION,
                     fault->kind == FAULT_SENSOR ? SEE_SENSORS : SEE_ACTUATORS));
    if (kinds[fault->kind].key == NULL) {
        return SMALTO_OK;
    }
    TRY(loader_require(&member, self, entry, kinds[fault->kind].key, kinds[fault->kind].example));
    return kinds[fault->kind].read != NULL ? kinds[fault->kind].read(fault, self, member)
                                           : SMALTO_OK;
}

smalto_status faults_read(loader *self)
{
    scalar *largest = NULL;
    BORROW(self, largest, self->loop->fault_count);
    size_t index = 0;
    JSON_EACH (entry, json_find(self->root, "faults")) {
        TRY(read_fault(&self->faults[index], &largest[index], self, entry));
        index++;
    }
    TRY(groups_check(self, largest));
    TRY(sensors_read(self));
    return last_move_classify(self);
}
