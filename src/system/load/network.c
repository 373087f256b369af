/* The controller's networks and their inputs. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "system/load/loader.h"

static const json_value *controller_member(const loader *self, const char *key)
{
    return json_find(json_find(self->root, "controller"), key);
}

/* The path of the file that the model calls `name`, in the model's arena; NULL without memory. */
static const char *find_path(loader *self, const char *name)
{
    const model_overrides *overrides = &self->source->overrides;
    arena *memory = &self->loop->memory;
    if (overrides->network != NULL) {
        return arena_text(memory, overrides->network);
    }
    if (overrides->network_dir != NULL) {
        const char *slash = strrchr(name, '/');
        const char *file = slash == NULL ? name : slash + 1;
        const char *folder = overrides->network_dir[0] == '\0' ? "." : overrides->network_dir;
        const size_t size = strlen(folder) + strlen(file) + 2;
        char *path = arena_take(memory, size);
        if (path != NULL) {
            (void)snprintf(path, size, "%s%s%s", folder,
                           folder[strlen(folder) - 1] == '/' ? "" : "/", file);
        }
        return path;
    }
    char *beside = file_beside(self->source->beside, name);
    const char *path = beside == NULL ? NULL : arena_text(memory, beside);
    free(beside);
    return path;
}

static smalto_status check_alike(loader *self, const json_value *file, const policy *network)
{
    const policy *first = self->loop->controller.networks[0];
    if (policy_input_count(network) != policy_input_count(first) ||
        policy_output_count(network) != policy_output_count(first) ||
        policy_score_count(network) != policy_score_count(first)) {
        return REFUSE(self, file,
                      "it has %zu inputs, %zu outputs and %zu scores, and the first network has "
                      "%zu, %zu and %zu; all must be alike",
                      policy_input_count(network), policy_output_count(network),
                      policy_score_count(network), policy_input_count(first),
                      policy_output_count(first), policy_score_count(first));
    }
    return SMALTO_OK;
}

static smalto_status read_arithmetic(policy_arithmetic *arithmetic, loader *self)
{
    static const char *const words[] = {[ARITHMETIC_DECLARED] = "declared",
                                        [ARITHMETIC_REAL] = "real",
                                        [ARITHMETIC_FLOAT32] = "float32"};
    const json_value *given = controller_member(self, "arithmetic");
    *arithmetic = ARITHMETIC_DECLARED;
    if (given == NULL) {
        return SMALTO_OK;
    }
    TRY(loader_expect(self, given, JSON_STRING, "\"real\""));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(given->text, words[i]) == 0) {
            *arithmetic = (policy_arithmetic)i;
            return SMALTO_OK;
        }
    }
    /* To suggest the nearest word would answer "float16" with "float32", which does not cover it.
     */
    return REFUSE(self, given,
                  "unknown arithmetic \"%.100s\"; write \"declared\", \"real\" or, for a .nnet "
                  "file, \"float32\". To cover another type, export the network in it",
                  given->text);
}

static smalto_status read_outputs(policy_options *options, loader *self)
{
    const json_value *given = controller_member(self, "output");
    if (given == NULL) {
        return SMALTO_OK;
    }
    const bool list = given->type == JSON_ARRAY;
    TRY(loader_limit(self, given, LOAD_MAX_ITEMS));
    if (list && given->count == 0) {
        return REFUSE(self, given, "the list is empty; name an output of the network");
    }
    const char **names = NULL;
    BORROW(self, names, given->count + 1);
    for (const json_value *name = list ? given->first : given; name != NULL;
         name = list ? name->next : NULL) {
        TRY(loader_expect(self, name, JSON_STRING, "\"action\""));
        names[options->output_count++] = name->text;
    }
    options->outputs = names;
    return SMALTO_OK;
}

/* What the limit leaves beside all that is loaded; 0 if there is no limit. */
static size_t bytes_left(const loader *self)
{
    const size_t most = self->source->overrides.most_bytes;
    const size_t held = model_bytes(self->loop);
    return most > held ? most - held : most > 0;
}

static smalto_status load_one(loader *self, const json_value *file)
{
    model_controller *controller = &self->loop->controller;
    TRY(loader_expect(self, file, JSON_STRING, "\"policy.onnx\""));
    const char *path = find_path(self, file->text);
    const json_value *place =
        self->source->overrides.network == NULL ? file : loader_option(self, "--network", "", path);
    if (path == NULL || place == NULL) {
        return FAIL_MEMORY(self->error);
    }
    /* JSON has already turned the \n of "models\net.onnx" into a line break. */
    if (place == file && strpbrk(file->text, "\\\b\f\n\r\t") != NULL && access(path, F_OK) != 0) {
        return REFUSE(self, file, "this path has a backslash in it; write / between folders");
    }
    const json_value *scaling = controller_member(self, "scaling");
    policy_options options = {.ignore_scaling = scaling != NULL && scaling->number == 0.0};
    options.most_bytes = bytes_left(self);
    TRY(read_arithmetic(&options.arithmetic, self));
    TRY(read_outputs(&options, self));
    policy *network = NULL;
    if (place == file && self->source->overrides.network_dir == NULL && access(path, F_OK) != 0 &&
        errno == ENOENT) {
        return REFUSE(
            self, file,
            "there is no file %s; check the path, or name the networks' folder with --network-dir",
            path);
    }
    TRY(loader_locate(self, place, policy_load(&network, path, &options, self->error)));
    controller->network_paths[controller->network_count] = path;
    controller->networks[controller->network_count++] = network;
    return check_alike(self, file, network);
}

static smalto_status load_by_mode(loader *self, const json_value *network)
{
    static const char example[] = "[\"a.onnx\", \"b.onnx\"]";
    const json_value *files = NULL;
    TRY(loader_keys(self, network, KEYS_NETWORKS, "{}"));
    TRY(loader_require(&files, self, network, "files", example));
    TRY(loader_expect(self, files, JSON_ARRAY, example));
    TRY(loader_limit(self, files, LOAD_MAX_ITEMS));
    if (files->count == 0) {
        return REFUSE(self, files, "the list is empty; give a file for each mode");
    }
    if (self->source->overrides.network != NULL) {
        return REFUSE(self, network,
                      "--network replaces one network, and this is a list; use --network-dir");
    }
    KEEP(self, self->loop->controller.networks, files->count);
    KEEP(self, self->loop->controller.network_paths, files->count);
    JSON_EACH (file, files) {
        TRY(load_one(self, file));
    }
    return SMALTO_OK;
}

static smalto_status check_without_network(loader *self)
{
    static const char *const needy[] = {"inputs",  "select",     "output_error",
                                        "scaling", "arithmetic", "output"};
    for (size_t i = 0; i < sizeof needy / sizeof needy[0]; i++) {
        const json_value *member = controller_member(self, needy[i]);
        if (member != NULL) {
            return REFUSE(self, member, "this needs a \"network\"; add one to the controller");
        }
    }
    if (self->source->overrides.network != NULL) {
        return FAIL_INPUT(self->error, "--network: the controller of %s has no network to replace",
                          self->source->label);
    }
    return SMALTO_OK;
}

smalto_status network_load(loader *self, const model *original)
{
    model_controller *controller = &self->loop->controller;
    if (original != NULL) {
        controller->network_count = original->controller.network_count;
        controller->networks = original->controller.networks;
        controller->network_paths = original->controller.network_paths;
        return SMALTO_OK;
    }
    const json_value *network = controller_member(self, "network");
    if (network == NULL) {
        return check_without_network(self);
    }
    TRY(loader_expect(self, controller_member(self, "scaling"), JSON_BOOLEAN, "false"));
    if (network->type == JSON_OBJECT) {
        return load_by_mode(self, network);
    }
    KEEP(self, controller->networks, 1);
    KEEP(self, controller->network_paths, 1);
    return load_one(self, network);
}

static smalto_status read_inputs(const tape **code, loader *self, const json_value *list)
{
    const model_controller *controller = &self->loop->controller;
    TRY(loader_expect(self, list, JSON_ARRAY, "[\"x\", \"v\"]"));
    const size_t count = policy_input_count(controller->networks[0]);
    if (list->count != count) {
        return REFUSE(self, list, "it lists %zu, but %s takes %zu input%s; give one for each",
                      list->count, controller->network_paths[0], count, count == 1 ? "" : "s");
    }
    TRY(bindings_check_inputs(self, list));
    expr_id *roots = NULL;
    BORROW(self, roots, count);
    expr_id *root = roots;
    JSON_EACH (input, list) {
        TRY(resolve_value(root++, self, input, EXPR_NUMBER, SEE_SENSORS));
    }
    return value_tape(code, self, roots, count);
}

static smalto_status read_mode(loader *self, const json_value *network)
{
    model_controller *controller = &self->loop->controller;
    const json_value *by = NULL;
    symbol *mode = NULL;
    TRY(loader_require(&by, self, network, "by", "\"mode\""));
    TRY(loader_expect(self, by, JSON_STRING, "\"mode\""));
    TRY(names_need(&mode, self, by, by->text, NAME_STATE));
    const model_variable *variable = &self->variables[mode->index];
    if (variable->kind != VARIABLE_INTEGER) {
        return REFUSE(self, by, "\"%s\" picks a network, so list it under \"integers\"", by->text);
    }
    if (variable->low.lo < 0.0 || variable->high.hi >= (double)controller->network_count) {
        return REFUSE(self, mode->where,
                      "\"%s\" picks one of %zu networks, so it must start from 0 to %zu", by->text,
                      controller->network_count, controller->network_count - 1);
    }
    controller->by_mode = true;
    controller->mode = mode->index;
    return causes_add(&controller->mode_cause, self, by, "no network's index");
}

smalto_status network_read(loader *self)
{
    model_controller *controller = &self->loop->controller;
    const json_value *network = controller_member(self, "network");
    if (network == NULL) {
        return SMALTO_OK;
    }
    if (network->type == JSON_OBJECT) {
        TRY(read_mode(self, network));
    }
    const json_value *widening = controller_member(self, "output_error");
    if (widening != NULL) {
        scalar width;
        TRY(value_number(&width, self, widening));
        if (width.nominal < 0.0) {
            return REFUSE(self, widening, "it is negative; give the size of the error");
        }
        controller->output_error = width.value.hi;
    }
    const json_value *inputs = NULL;
    TRY(loader_require(&inputs, self, network->parent, "inputs", "[\"x\", \"v\"]"));
    TRY(read_inputs(&controller->inputs, self, inputs));
    return bindings_keep_inputs(self, inputs);
}
