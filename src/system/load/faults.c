/* The faults, each by the row of its kind. */
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "system/fault_kind.h"
#include "system/load/loader.h"

key_list keys_of_fault(key_room *room)
{
    static const char *const common[] = {"kind", "probability", "name", "when", "persist", "group"};
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        key_room_add(room, common[i]);
    }
    for (size_t i = 0; i < fault_kind_count(); i++) {
        for (size_t k = 0; k < FAULT_MOST_KEYS; k++) {
            key_room_add(room, fault_kind_at(i)->keys[k]);
        }
    }
    return (key_list){"fault", room->keys};
}

static bool has_key(const fault_kind *kind, const char *key)
{
    bool found = false;
    for (size_t i = 0; i < FAULT_MOST_KEYS && kind->keys[i] != NULL; i++) {
        found |= strcmp(kind->keys[i], key) == 0;
    }
    return found;
}

static smalto_status check_own_keys(loader *self, const json_value *entry, const fault_kind *kind)
{
    JSON_EACH (member, entry) {
        for (size_t i = 0; i < fault_kind_count() && member->type != JSON_NULL; i++) {
            if (has_key(fault_kind_at(i), member->key) && !has_key(kind, member->key)) {
                return REFUSE(
                    self, member,
                    "this belongs to the kind \"%s\", not \"%s\"; remove it or change the kind",
                    fault_kind_at(i)->name, kind->name);
            }
        }
    }
    return SMALTO_OK;
}

static smalto_status read_kind(model_fault *fault, loader *self, const json_value *entry)
{
    const json_value *kind = NULL;
    TRY(loader_require(&kind, self, entry, "kind", "\"twice\""));
    TRY(loader_expect(self, kind, JSON_STRING, "\"twice\""));
    const char **names = NULL;
    BORROW(self, names, fault_kind_count());
    for (size_t i = 0; i < fault_kind_count(); i++) {
        names[i] = fault_kind_at(i)->name;
        if (strcasecmp(kind->text, names[i]) == 0) {
            fault->kind = fault_kind_at(i);
            return SMALTO_OK;
        }
    }
    if (strcasecmp(kind->text, "sticky") == 0) {
        return REFUSE(self, kind,
                      "\"sticky\" has two meanings; write \"twice\" to apply the chosen action "
                      "twice (MOSAIC), or \"hold\" to repeat the previous one (Atari)");
    }
    return loader_unknown(self, kind, "kind", kind->text, names, fault_kind_count());
}

static smalto_status declare_fault(loader *self, size_t index, const json_value *entry)
{
    model_fault *fault = &self->faults[index];
    TRY(loader_listed_keys(self, entry, keys_of_fault(&(key_room){0}),
                           "{\"kind\": \"twice\", \"probability\": 0.1}"));
    TRY(read_kind(fault, self, entry));
    TRY(check_own_keys(self, entry, fault->kind));
    fault->traits = fault->kind->traits;
    fault->persists = json_find(entry, "persist") != NULL;
    self->loop->keeps_last_move |= fault->kind->reads_last_move;
    const json_value *name = json_find(entry, "name");
    if (name == NULL) {
        return SMALTO_OK;
    }
    TRY(loader_expect(self, name, JSON_STRING, "\"dropped\""));
    fault->name = name->text;
    return names_declare(self, name->text, NAME_FAULT, index, name);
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
                     fault_is_sensor(fault) ? SEE_SENSORS : SEE_ACTUATORS));
    const size_t noted = self->control_value_count;
    TRY(fault->kind->read != NULL ? fault->kind->read(fault, self, entry) : SMALTO_OK);
    self->has_unnoted_controls |=
        self->control_value_count == noted && !fault_has(fault, FAULT_LISTED_MOVES);
    return SMALTO_OK;
}

/* Compiles the controller's inputs again, as the sensor faults change them. */
static smalto_status read_sensors(loader *self)
{
    model *loop = self->loop;
    if (loop->group_count == 0 || !loop->groups[0].sensor) {
        return SMALTO_OK;
    }
    const json_value *sound = json_find(json_find(self->root, "controller"), "inputs");
    expr_id *sound_roots = NULL;
    expr_id *roots = NULL;
    BORROW(self, sound_roots, json_length(sound));
    BORROW(self, roots, json_length(sound));
    size_t count = 0;
    JSON_EACH (input, sound) {
        TRY(resolve_value(&sound_roots[count], self, input, EXPR_NUMBER, SEE_SENSORS));
        roots[count] = sound_roots[count];
        count++;
    }
    for (size_t g = 0; g < loop->group_count && loop->groups[g].sensor; g++) {
        for (size_t i = 0; i < loop->groups[g].count; i++) {
            const size_t fault = loop->groups[g].faults[i];
            TRY(loop->faults[fault].kind->change_inputs(roots, self, sound_roots, fault));
        }
    }
    return value_tape(&loop->controller.inputs, self, roots, count);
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
    TRY(read_sensors(self));
    return last_move_classify(self);
}
