/* The controller's choice, and the actions that it chooses among. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "system/load/loader.h"

static const char actions_example[] = "[{\"name\": \"left\", \"set\": {\"u\": -1}}]";

/* The one member that says how the controller decides. */
static smalto_status find_law(const json_value **law, loader *self, const json_value *controller)
{
    static const char *const keys[] = {"select", "action", "controls", "regions"};
    *law = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_value *member = json_find(controller, keys[i]);
        if (member != NULL && *law != NULL) {
            return REFUSE(self, member, "the controller also has \"%s\"; keep one of the two",
                          (*law)->key);
        }
        *law = member != NULL ? member : *law;
    }
    if (*law == NULL) {
        return REFUSE(self, controller,
                      "it does not say how it decides; add \"select\": \"argmax\", or \"action\", "
                      "\"controls\" or \"regions\"");
    }
    return SMALTO_OK;
}

static smalto_status read_selection(loader *self, const json_value *law)
{
    static const char *const words[] = {[SELECT_ARGMAX] = "argmax", [SELECT_SOFTMAX] = "softmax"};
    selection *select = &self->loop->controller.select;
    if (strcmp(law->key, "select") != 0) {
        *select = strcmp(law->key, "action") == 0 ? SELECT_ACTION : SELECT_CONTROLS;
        return SMALTO_OK;
    }
    TRY(loader_expect(self, law, JSON_STRING, "\"argmax\""));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(law->text, words[i]) == 0) {
            *select = (selection)i;
            return SMALTO_OK;
        }
    }
    return loader_unknown(self, law, "selection", law->text, words, COUNT_OF(words));
}

/* Declares the keys of `object`, which may be NULL, as the controls. */
static smalto_status declare_controls(loader *self, const json_value *object)
{
    model *loop = self->loop;
    TRY(loader_expect(self, object, JSON_OBJECT, "{\"u\": 1}"));
    TRY(loader_limit(self, object, LOAD_MAX_ITEMS));
    KEEP(self, loop->control_names, json_length(object));
    JSON_EACH (member, object) {
        loop->control_names[loop->control_count++] = member->key;
    }
    return names_declare_keys(self, object, NAME_CONTROL);
}

static smalto_status declare_actions(loader *self)
{
    const json_value *actions = NULL;
    TRY(loader_require(&actions, self, self->root, "actions", actions_example));
    TRY(loader_expect(self, actions, JSON_ARRAY, actions_example));
    TRY(loader_limit(self, actions, LOAD_MAX_ITEMS));
    if (actions->count == 0) {
        return REFUSE(self, actions, "the list is empty; fill it, as in %s", actions_example);
    }
    JSON_EACH (action, actions) {
        TRY(loader_keys(self, action, KEYS_ACTION, "{\"name\": \"left\", \"set\": {\"u\": -1}}"));
    }
    self->loop->action_count = actions->count;
    return declare_controls(self, json_find(actions->first, "set"));
}

static smalto_status declare_regions(loader *self, const json_value *regions)
{
    static const char example[] = "{\"box\": {\"x\": [0, 1]}, \"controls\": {\"u\": \"-2 * x\"}}";
    TRY(loader_expect(self, regions, JSON_ARRAY, "[{\"box\": ..., \"controls\": ...}]"));
    if (regions->count == 0) {
        return REFUSE(self, regions, "the list is empty; add a region, such as %s", example);
    }
    JSON_EACH (region, regions) {
        const json_value *member = NULL;
        TRY(loader_keys(self, region, KEYS_REGION, example));
        TRY(loader_require(&member, self, region, "box", "{\"x\": [0, 1]}"));
        TRY(loader_expect(self, member, JSON_OBJECT, "{\"x\": [0, 1]}"));
        TRY(loader_require(&member, self, region, "controls", "{\"u\": \"-2 * x\"}"));
    }
    return declare_controls(self, json_find(regions->first, "controls"));
}

smalto_status controller_declare(loader *self)
{
    const json_value *controller = json_find(self->root, "controller");
    const json_value *law = NULL;
    self->loop->controller.select = SELECT_CONTROLS;
    if (controller != NULL) {
        TRY(loader_keys(self, controller, KEYS_CONTROLLER, "{\"controls\": {\"u\": \"-x\"}}"));
        TRY(find_law(&law, self, controller));
        TRY(read_selection(self, law));
        TRY(grid_declare(self, json_find(controller, "grid")));
    }
    if (self->loop->controller.select != SELECT_CONTROLS) {
        return declare_actions(self);
    }
    const json_value *actions = json_find(self->root, "actions");
    if (actions != NULL) {
        return REFUSE(self, actions,
                      "nothing chooses among them; give the controller \"select\" or \"action\", "
                      "or remove them");
    }
    return law != NULL && strcmp(law->key, "regions") == 0 ? declare_regions(self, law)
                                                           : declare_controls(self, law);
}

smalto_status controller_find_action(size_t *action, loader *self, const json_value *name)
{
    const model *loop = self->loop;
    TRY(loader_expect(self, name, JSON_STRING, "an action's name"));
    for (*action = 0; *action < loop->action_count; ++*action) {
        if (strcmp(loop->actions[*action].name, name->text) == 0) {
            return SMALTO_OK;
        }
    }
    const char **names = NULL;
    BORROW(self, names, loop->action_count);
    for (size_t i = 0; i < loop->action_count; i++) {
        names[i] = loop->actions[i].name;
    }
    return loader_unknown(self, name, "action", name->text, names, loop->action_count);
}

smalto_status controller_action_roots(expr_id *roots, loader *self, size_t action)
{
    const json_value *entry = loader_entry(self, "actions", action);
    const json_value *set = json_find(entry, "set");
    if (set == NULL && self->loop->control_count > 0) {
        return REFUSE(self, entry, "\"set\" is missing; every action must set every control");
    }
    return value_controls(roots, self, set, SEE_SENSORS, false);
}

static smalto_status name_action(model_action *actions, size_t index, loader *self,
                                 const json_value *entry)
{
    const json_value *name = NULL;
    TRY(loader_require(&name, self, entry, "name", "\"left\""));
    TRY(loader_expect(self, name, JSON_STRING, "\"left\""));
    for (size_t i = 0; i < index; i++) {
        if (strcmp(actions[i].name, name->text) == 0) {
            return REFUSE(self, name, "actions[%zu] is also called \"%s\"; rename one of them", i,
                          name->text);
        }
    }
    actions[index].name = name->text;
    return SMALTO_OK;
}

static smalto_status read_actions(loader *self, expr_id *roots)
{
    model *loop = self->loop;
    model_action *actions = NULL;
    KEEP(self, actions, loop->action_count);
    loop->actions = actions;
    size_t index = 0;
    JSON_EACH (entry, json_find(self->root, "actions")) {
        TRY(name_action(actions, index, self, entry));
        TRY(controller_action_roots(roots, self, index));
        TRY(last_move_note(self, roots));
        TRY(value_tape(&actions[index++].controls, self, roots, loop->control_count));
    }
    return SMALTO_OK;
}

/* Whether the networks' scores give the chances with which "softmax" draws. */
static smalto_status check_chances(loader *self)
{
    const model_controller *controller = &self->loop->controller;
    const json_value *select = json_find(json_find(self->root, "controller"), "select");
    for (size_t i = 0; i < controller->network_count; i++) {
        const policy_scale scale = policy_scale_of(controller->networks[i]);
        if (scale == POLICY_RANKS) {
            return REFUSE(self, select,
                          "the scores of %s rank its classes, but give no probabilities to draw "
                          "with; use \"argmax\", or export the classifier with its probabilities",
                          controller->network_paths[i]);
        }
        if (scale != policy_scale_of(controller->networks[0])) {
            return REFUSE(self, select,
                          "of %s and %s, one gives probabilities and the other logits; all must "
                          "be alike",
                          controller->network_paths[0], controller->network_paths[i]);
        }
    }
    return SMALTO_OK;
}

static smalto_status check_scores(loader *self)
{
    const model *loop = self->loop;
    const size_t scores = policy_score_count(loop->controller.networks[0]);
    if (scores != loop->action_count) {
        return REFUSE(self, json_find(self->root, "actions"),
                      "it lists %zu, but %s gives %zu score%s; list an action for each, or use "
                      "the controller's \"action\" or \"controls\" in place of \"select\"",
                      loop->action_count, loop->controller.network_paths[0], scores,
                      scores == 1 ? "" : "s");
    }
    return loop->controller.select == SELECT_SOFTMAX ? check_chances(self) : SMALTO_OK;
}

static smalto_status read_index(loader *self, const json_value *law)
{
    model *loop = self->loop;
    expr_id root = EXPR_NONE;
    TRY(resolve_value(&root, self, law, EXPR_NUMBER, SEE_OUTPUTS));
    const expr_node *node = expr_at(self->graph, root);
    if (node->op == EXPR_CONSTANT && interval_is_point(node->value) &&
        (node->nominal != floor(node->nominal) || node->nominal < 0.0 ||
         node->nominal >= (double)loop->action_count)) {
        return REFUSE(self, law, "it is no action's index; they count from 0 to %zu",
                      loop->action_count - 1);
    }
    TRY(causes_add(&loop->controller.action_cause, self, law, "no action's index"));
    return value_tape(&loop->controller.law, self, &root, 1);
}

smalto_status controller_read(loader *self)
{
    model *loop = self->loop;
    const json_value *controller = json_find(self->root, "controller");
    expr_id *roots = NULL;
    BORROW(self, roots, loop->control_count);
    TRY(network_read(self));
    TRY(read_actions(self, roots));
    TRY(bindings_check_actions(self));
    if (loop->controller.select == SELECT_ACTION) {
        return read_index(self, json_find(controller, "action"));
    }
    if (loop->controller.select != SELECT_CONTROLS) {
        return check_scores(self);
    }
    const json_value *regions = json_find(controller, "regions");
    TRY(regions != NULL
            ? regions_lower(roots, self, regions)
            : value_controls(roots, self, json_find(controller, "controls"), SEE_OUTPUTS, false));
    TRY(last_move_note(self, roots));
    return value_tape(&loop->controller.law, self, roots, loop->control_count);
}
