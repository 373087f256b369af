/* The network reads other inputs. Their one tape asks whether the fault struck, on points and on
 * sets alike. */
#include <string.h>

#include "system/fault_kind.h"
#include "system/load/loader.h"

/* A number with over 19 digits may be a new node each time that it is read. */
static bool same_text(const json_value *a, const json_value *b)
{
    return a->text != NULL && b->text != NULL && strcmp(a->text, b->text) == 0;
}

static smalto_status change_inputs(expr_id *roots, loader *self, const expr_id *sound_roots,
                                   size_t fault)
{
    const json_value *sound = json_find(json_find(self->root, "controller"), "inputs");
    const json_value *list = NULL;
    TRY(loader_require(&list, self, loader_entry(self, "faults", fault), "inputs",
                       "[\"x\", \"0\"]"));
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

const fault_kind sensor_kind = {
    .name = "sensor",
    .description = "the network reads faulty inputs",
    .keys = {"inputs"},
    .traits = FAULT_ONLY_CONTROL | FAULT_LISTED_MOVES | FAULT_NEVER_SKIPS | FAULT_NEVER_ADDS,
    .change_inputs = change_inputs,
};
