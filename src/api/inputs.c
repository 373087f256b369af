#include "api/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/output.h"
#include "system/shield.h"

smalto_status inputs_add(input_list *inputs, const char *path, const char *role,
                         smalto_error *error)
{
    if (path == NULL) {
        return SMALTO_OK;
    }
    if (!ARRAY_RESERVE(inputs->files, inputs->capacity, inputs->count + 1)) {
        return FAIL_MEMORY(error);
    }
    char *resolved = realpath(path, NULL);
    if (resolved == NULL) {
        return errno == ENOMEM ? FAIL_MEMORY(error) : SMALTO_OK;
    }
    inputs->files[inputs->count++] = (input_file){resolved, role};
    return SMALTO_OK;
}

smalto_status inputs_add_all(input_list *inputs, const input_list *more, smalto_error *error)
{
    for (size_t i = 0; i < more->count; i++) {
        TRY(inputs_add(inputs, more->files[i].path, more->files[i].role, error));
    }
    return SMALTO_OK;
}

smalto_status inputs_add_model(input_list *inputs, const model *loop, smalto_error *error)
{
    TRY(inputs_add(inputs, loop->path, "the model file", error));
    for (size_t i = 0; i < loop->controller.network_count; i++) {
        TRY(inputs_add(inputs, loop->controller.network_paths[i], "a network", error));
        const policy *network = loop->controller.networks[i];
        for (size_t k = 0; policy_data_path(network, k) != NULL; k++) {
            TRY(inputs_add(inputs, policy_data_path(network, k), "a network's data", error));
        }
    }
    return inputs_add(inputs, loop->shield != NULL ? loop->shield->path : NULL, "the shield",
                      error);
}

smalto_status inputs_add_explicit(input_list *inputs, const char *path, smalto_error *error)
{
    static const char *const extensions[] = {".lab", ".LAB", ".sta", ".STA"};
    const char *dot = strrchr(file_name(path), '.');
    const size_t stem = dot != NULL ? (size_t)(dot - path) : strlen(path);
    char *beside = malloc(stem + sizeof ".lab");
    if (beside == NULL) {
        return FAIL_MEMORY(error);
    }
    smalto_status status = inputs_add(inputs, path, "the model file", error);
    for (size_t i = 0; status == SMALTO_OK && i < COUNT_OF(extensions); i++) {
        stpcpy(stpncpy(beside, path, stem), extensions[i]);
        status = inputs_add(inputs, beside, "a part of the model", error);
    }
    free(beside);
    return status;
}

const char *inputs_role(const input_list *inputs, const char *path)
{
    struct stat asked;
    if (stat(path, &asked) != 0 || !S_ISREG(asked.st_mode)) {
        return NULL;
    }
    for (size_t i = 0; i < inputs->count; i++) {
        struct stat input;
        if (stat(inputs->files[i].path, &input) == 0 && file_is_same(&asked, &input)) {
            return inputs->files[i].role;
        }
    }
    return NULL;
}

/* Whether two paths that lead to nothing yet have one last part, in one folder. */
static bool would_be_same(const char *first, const char *second)
{
    char *ends[] = {file_follow(first), file_follow(second)};
    struct stat folders[2];
    bool same =
        ends[0] != NULL && ends[1] != NULL && strcmp(file_name(ends[0]), file_name(ends[1])) == 0;
    for (size_t i = 0; i < 2; i++) {
        char *folder = same ? file_beside(ends[i], ".") : NULL;
        same = folder != NULL && stat(folder, &folders[i]) == 0;
        free(folder);
        free(ends[i]);
    }
    return same && file_is_same(&folders[0], &folders[1]);
}

/* Any number of outputs may go to a terminal or to /dev/null. */
static bool collide(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    if (stat(first, &one) != 0) {
        return would_be_same(first, second);
    }
    return !S_ISCHR(one.st_mode) && stat(second, &other) == 0 && file_is_same(&one, &other);
}

smalto_status inputs_check_outputs(const input_list *inputs, const char *const *paths, size_t count,
                                   smalto_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (paths[i] == NULL) {
            continue;
        }
        const char *role = inputs_role(inputs, paths[i]);
        if (role != NULL) {
            return FAIL_INPUT(error,
                              "%s: this is %s, an input of this run, and an output would replace "
                              "it; write the output elsewhere",
                              paths[i], role);
        }
        for (size_t k = 0; k < i; k++) {
            if (paths[k] != NULL && collide(paths[k], paths[i])) {
                return FAIL_INPUT(error, "%s and %s are one file; give each output its own file",
                                  paths[k], paths[i]);
            }
        }
    }
    return SMALTO_OK;
}

smalto_status inputs_check_writable(const input_list *inputs, const char *const *paths,
                                    size_t count, smalto_error *error)
{
    TRY(inputs_check_outputs(inputs, paths, count, error));
    for (size_t i = 0; i < count; i++) {
        TRY(paths[i] != NULL ? output_check(NULL, paths[i], error) : SMALTO_OK);
    }
    return SMALTO_OK;
}

void inputs_free(input_list *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->files[i].path);
    }
    free(inputs->files);
    *inputs = (input_list){0};
}
