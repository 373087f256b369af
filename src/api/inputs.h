/* The files that a run reads, which none of its outputs may replace. */
#ifndef SMALTO_API_INPUTS_H
#define SMALTO_API_INPUTS_H

#include "system/model.h"

typedef struct {
    char *path;       /* Resolved, so that it outlasts a change of the working folder. */
    const char *role; /* Static: "the model file". */
} input_file;

/* A zeroed one is empty. */
typedef struct {
    input_file *files;
    size_t count, capacity;
} input_list;

/* `path` may be NULL, or name nothing. */
smalto_status inputs_add(input_list *inputs, const char *path, const char *role,
                         smalto_error *error);

smalto_status inputs_add_all(input_list *inputs, const input_list *more, smalto_error *error);

/* Adds the model's file, its networks with their external data, and its shield. */
smalto_status inputs_add_model(input_list *inputs, const model *loop, smalto_error *error);

/* Adds an explicit model's file, and the files of its labels and states. */
smalto_status inputs_add_explicit(input_list *inputs, const char *path, smalto_error *error);

/* The role of the input that `path` is, by whatever name or link; NULL if it is none. */
const char *inputs_role(const input_list *inputs, const char *path);

/* Refuses an output that is an input, and two outputs that are one file. Any path may be NULL. */
smalto_status inputs_check_outputs(const input_list *inputs, const char *const *paths, size_t count,
                                   smalto_error *error);

/* The same, and then finds out whether each can be written. */
smalto_status inputs_check_writable(const input_list *inputs, const char *const *paths,
                                    size_t count, smalto_error *error);

void inputs_free(input_list *inputs);

#endif
