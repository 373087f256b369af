/* What the sensor faults make of the network's inputs. */
#include <string.h>

#include "system/load/loader.h"

/* A number with over 19 digits may be a new node each time that it is read. */
static bool same_text(const json_value *a, const json_value *b)
{
    return a->text != NULL && b->text != NULL && strcmp(a->text, b->text) == 0;
}

/* Makes each of `roots` that the fault changes a choice on whether it struck. `sound` lists the
 * controller's own inputs. */
static smalto_status overlay(expr_id *roots, loader *self, const json_value *sound,
                             const expr_id *sound_roots, size_t fault)
{
    const json_value *list = json_find(faults_entry(self, fault), "inputs");
    if (self->loop->controller.network_count == 0) {
        return REFUSE(self, list,
                      "a sensor fault changes a network's inputs, and the controller has no "
                      "\"network\"; let the controller read a noise instead");
    }
    TRY(loader_expect(self, list, JSON_ARRAY, "[null, \"0\"]"));
    if (list->count != sound->count) {
        return REFUSE(self, list,
                      "it lists %zu, but the network takes %zu input%s; give one for each, with "
                      "null for one that the fault leaves alone",
                      list->count, sound->count, sound->count == 1 ? "" : "s");
    }
    TRY(bindings_check_inputs(self, list));
    const expr_id struck = expr_slot(self->graph, self->loop->slots.struck + fault, EXPR_CONDITION);
    const json_value *own = sound->first;
    size_t index = 0;
    JSON_EACH (input, list) {
        expr_id faulty = sound_roots[index];
        if (input->type != JSON_NULL && !same_text(input, own)) {
            TRY(resolve_value(&faulty, self, input, EXPR_NUMBER, SEE_SENSORS));
        }
        if (faulty != sound_roots[index]) {
            roots[index] = expr_select(self->graph, struck, faulty, roots[index]);
        }
        own = own->next;
        index++;
    }
    return SMALTO_OK;
}

smalto_status sensors_read(loader *self)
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
            TRY(overlay(roots, self, sound, sound_roots, loop->groups[g].faults[i]));
        }
    }
    return value_tape(&loop->controller.inputs, self, roots, count);
}
