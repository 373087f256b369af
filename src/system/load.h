/* Reading a model file; docs/model-file.md describes the format. */
#ifndef SMALTO_SYSTEM_LOAD_H
#define SMALTO_SYSTEM_LOAD_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/listing.h"
#include "system/model.h"

/* A constant that is only known to lie in `range`, whose ends are taken as the doubles they are.
 * The model must be valid at both ends and in the middle. */
typedef struct {
    const char *name;
    interval range;
} model_range;

/* What replaces parts of the file. A zeroed one replaces nothing. Texts are as the user typed
 * them, and each value may be an expression over constants. Where a name is given twice, the last
 * counts, and `ranges` comes after `set`. */
typedef struct {
    const char *horizon; /* "inf" asks for an endless one. */
    const char *threshold;
    const char *const *set; /* "NAME=VALUE". */
    size_t set_count;
    const model_range *ranges;
    size_t range_count;
    const char *const *initial; /* "NAME=LO:HI" or "NAME=VALUE". */
    size_t initial_count;
    const char *network;     /* Stands in for the controller's one network. */
    const char *network_dir; /* Where to find each network, by the last part of its path. */
    const char *shield;      /* Stands in for the file's `shield`... */
    bool unshielded;         /* ...or this leaves it unread. */
    size_t most_bytes; /* A network that takes the model beyond this is refused; 0 for no limit. */
} model_overrides;

/* Reads, checks and compiles a model, with its networks. `overrides` may be NULL and is not kept.
 * On failure *loaded is NULL. Any number of threads may load at once. */
smalto_status model_load(model **loaded, const char *path, const model_overrides *overrides,
                         smalto_error *error);

/* The same from a file's text. Networks are found from `folder`, or from the working folder if
 * that is NULL. */
smalto_status model_load_text(model **loaded, const char *text, const char *folder,
                              const model_overrides *overrides, smalto_error *error);

/* Compiles `original` again without reading any file. `overrides` applies on top of those that
 * `original` was loaded with, and it changes no network and no shield. The new model
 * borrows those, so `original` must outlive it. Threads may share `original`. */
smalto_status model_reload(model **loaded, const model *original, const model_overrides *overrides,
                           smalto_error *error);

/* Gives a model that has no shield the one in the bytes of the file `path`, as its `shield` key
 * would. The content is decoded in place, and stays the caller's. */
smalto_status model_add_shield(model *loop, file_content *content, const char *path,
                               smalto_error *error);

/* `loop` may be NULL. */
void model_free(model *loop);

/* The memory that it holds, with its networks. */
size_t model_bytes(const model *loop);

/* The constant of that name, or NULL. */
const model_constant *model_find_constant(const model *loop, const char *name);

/* All the overrides that the model was loaded with. They last as long as it does. */
const model_overrides *model_overrides_used(const model *loop);

/* Lists the causes that the bits among `notes` point to, as in "next.x (sqrt)". */
listing model_list_causes(const model *loop, unsigned notes);

/* Whether the controller has a network, and yet nothing leads from its inputs to the choice. */
bool model_ignores_inputs(const model *loop);

#endif
