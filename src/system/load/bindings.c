/* Inputs and actions are bound to a network by position. Where the network's file has names for
 * them, and the model uses those names in another order, the user cannot have meant that. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/listing.h"
#include "system/load/loader.h"

static bool is_name_byte(char byte)
{
    return (unsigned char)byte >= 0x80 || byte == '_' || isalnum((unsigned char)byte);
}

/* Whether `name`, in any letter case, is a whole word of the expression. */
static bool mentions(const char *text, const char *name)
{
    const size_t length = strlen(name);
    if (isdigit((unsigned char)name[0])) {
        return false;
    }
    while (*text != '\0') {
        size_t word = 0;
        while (is_name_byte(text[word])) {
            word++;
        }
        if (word > 0 && word == length && strncasecmp(text, name, length) == 0) {
            return true;
        }
        text += word > 0 ? word : 1;
    }
    return false;
}

/* The one input of the graph that the expression names, if it does not name its `own`; or NULL. */
static const policy_port *other_port(const policy_names *names, const policy_port *own,
                                     const json_value *input)
{
    const policy_port *found = NULL;
    if (input->type != JSON_STRING || mentions(input->text, own->name)) {
        return NULL;
    }
    for (size_t i = 0; i < names->input_count; i++) {
        if (mentions(input->text, names->inputs[i].name)) {
            if (found != NULL) {
                return NULL;
            }
            found = &names->inputs[i];
        }
    }
    return found;
}

/* Whether the expressions at the port's own place name it. */
static bool is_in_place(const policy_port *port, const json_value *list)
{
    size_t index = 0;
    JSON_EACH (input, list) {
        if (index >= port->first && index < port->first + port->count &&
            (input->type != JSON_STRING || mentions(input->text, port->name))) {
            return true;
        }
        index++;
    }
    return false;
}

static smalto_status refuse_input(loader *self, const json_value *input, const policy_port *own,
                                  size_t network)
{
    const model_controller *controller = &self->loop->controller;
    const policy_names *names = policy_describe_names(controller->networks[network]);
    listing order = {0};
    for (size_t i = 0; i < names->input_count; i++) {
        listing_add(&order, "\"%.100s\"", names->inputs[i].name);
    }
    return REFUSE(self, input,
                  "this would feed \"%.100s\" to the input that %s calls \"%.100s\". List the "
                  "inputs in the file's order: %s. If you do mean this order, give the expressions "
                  "other names under \"let\"",
                  input->text, controller->network_paths[network], own->name, order.text);
}

static smalto_status check_inputs(loader *self, const json_value *list, size_t network)
{
    const policy_names *names = policy_describe_names(self->loop->controller.networks[network]);
    const json_value *input = list->first;
    size_t misplaced = 0;
    for (const policy_port *own = names->inputs; own < names->inputs + names->input_count; own++) {
        for (size_t i = 0; i < own->count; i++, input = input->next) {
            const policy_port *named = other_port(names, own, input);
            /* An exporter's "x" may be a model's "x" by chance, but hardly two such names. */
            if (named != NULL && !is_in_place(named, list) &&
                (++misplaced > 1 || strlen(named->name) > 1)) {
                return refuse_input(self, input, own, network);
            }
        }
    }
    return SMALTO_OK;
}

smalto_status bindings_check_inputs(loader *self, const json_value *list)
{
    const model_controller *controller = &self->loop->controller;
    for (size_t i = 0; i < controller->network_count; i++) {
        if (policy_describe_names(controller->networks[i])->input_count > 1) {
            TRY(check_inputs(self, list, i));
        }
    }
    return SMALTO_OK;
}

smalto_status bindings_keep_inputs(loader *self, const json_value *list)
{
    const char **texts = NULL;
    KEEP(self, texts, list->count);
    self->loop->controller.input_texts = texts;
    JSON_EACH (input, list) {
        *texts++ = input->text;
    }
    return SMALTO_OK;
}

/* The index of the label that is this name in any letter case, or `count`. */
static size_t find_label(const policy_names *names, size_t count, const char *name)
{
    size_t index = 0;
    while (index < count && strcasecmp(names->labels[index], name) != 0) {
        index++;
    }
    return index;
}

static smalto_status check_actions(loader *self, size_t network)
{
    const model *loop = self->loop;
    const policy_names *names = policy_describe_names(loop->controller.networks[network]);
    const size_t count = policy_score_count(loop->controller.networks[network]);
    size_t shared = 0;
    size_t misplaced = SIZE_MAX;
    for (size_t i = 0; i < loop->action_count && i < count; i++) {
        const char *name = loop->actions[i].name;
        if (find_label(names, count, name) < count) {
            shared++;
            misplaced = misplaced > i && strcasecmp(names->labels[i], name) != 0 ? i : misplaced;
        }
    }
    /* The labels 0, 1 and 2 may well stand for the gears "1", "2" and "3". */
    if (misplaced == SIZE_MAX || (!names->text_labels && shared < count)) {
        return SMALTO_OK;
    }
    listing order = {0};
    for (size_t i = 0; i < count; i++) {
        listing_add(&order, "\"%.100s\"", names->labels[i]);
    }
    return REFUSE(self, json_find(self->root, "actions"),
                  "this would run the action \"%.100s\" when %s answers \"%.100s\". List the "
                  "actions in the order of the file's labels: %s",
                  loop->actions[misplaced].name, loop->controller.network_paths[network],
                  names->labels[misplaced], order.text);
}

/* Whether the score with the index i leads to the action with the index i. */
static bool binds_by_position(const loader *self, const policy *network)
{
    const selection select = self->loop->controller.select;
    const policy_names *names = policy_describe_names(network);
    if (names->labels == NULL || select == SELECT_CONTROLS) {
        return false;
    }
    if (select != SELECT_ACTION) {
        return true;
    }
    const json_value *law = json_find(json_find(self->root, "controller"), "action");
    return names->text_labels && policy_describe(network).head == POLICY_HEAD_ARGMAX &&
           law->type == JSON_STRING && strcmp(law->text, "y0") == 0;
}

smalto_status bindings_check_actions(loader *self)
{
    const model_controller *controller = &self->loop->controller;
    for (size_t i = 0; i < controller->network_count; i++) {
        if (binds_by_position(self, controller->networks[i])) {
            TRY(check_actions(self, i));
        }
    }
    return SMALTO_OK;
}

bool model_ignores_inputs(const model *loop)
{
    const model_controller *controller = &loop->controller;
    bool read = controller->select == SELECT_ARGMAX || controller->select == SELECT_SOFTMAX;
    bool varying = false;
    for (size_t i = 0; i < controller->network_count; i++) {
        varying = varying || !policy_ignores_inputs(controller->networks[i]);
    }
    if (controller->network_count == 0) {
        return false;
    }
    for (size_t i = 0; !read && i < policy_output_count(controller->networks[0]); i++) {
        read = tape_reads(controller->law, loop->slots.outputs + i);
    }
    return !varying || !read;
}
