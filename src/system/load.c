#include "system/load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "system/load/loader.h"

static const model_overrides no_overrides = {0};

/* Copies `text`, which may be NULL; false without memory. */
static bool copy_text(const char **copy, arena *memory, const char *text)
{
    *copy = text == NULL ? NULL : arena_text(memory, text);
    return text == NULL || *copy != NULL;
}

/* Copies of the `more` texts, after the *count that *list has already. */
static bool append_texts(const char *const **list, size_t *count, arena *memory,
                         const char *const *more, size_t more_count)
{
    const char **joined = arena_array(memory, *count + more_count + 1, sizeof(const char *));
    bool copied = joined != NULL;
    for (size_t i = 0; copied && i < *count + more_count; i++) {
        copied = copy_text(&joined[i], memory, i < *count ? (*list)[i] : more[i - *count]);
    }
    *list = joined;
    *count += more_count;
    return copied;
}

static bool append_ranges(model_overrides *all, arena *memory, const model_overrides *more)
{
    const size_t count = all->range_count + more->range_count;
    model_range *joined = arena_array(memory, count + 1, sizeof *joined);
    bool copied = joined != NULL;
    for (size_t i = 0; copied && i < count; i++) {
        joined[i] = i < all->range_count ? all->ranges[i] : more->ranges[i - all->range_count];
        copied = copy_text(&joined[i].name, memory, joined[i].name);
    }
    all->ranges = joined;
    all->range_count = count;
    return copied;
}

/* Lays `more` over `all`, leaving the networks and the shield alone. False without memory. */
static bool add_overrides(model_overrides *all, arena *memory, const model_overrides *more)
{
    return (more->horizon == NULL || copy_text(&all->horizon, memory, more->horizon)) &&
           (more->threshold == NULL || copy_text(&all->threshold, memory, more->threshold)) &&
           append_texts(&all->set, &all->set_count, memory, more->set, more->set_count) &&
           append_texts(&all->initial, &all->initial_count, memory, more->initial,
                        more->initial_count) &&
           append_ranges(all, memory, more);
}

/* An empty model with an empty source; NULL without memory. */
static model *model_new(void)
{
    model *loop = calloc(1, sizeof *loop);
    if (loop == NULL) {
        return NULL;
    }
    loop->description = "";
    loop->source = arena_array(&loop->memory, 1, sizeof *loop->source);
    if (loop->source == NULL) {
        model_free(loop);
        return NULL;
    }
    return loop;
}

void model_free(model *loop)
{
    if (loop == NULL) {
        return;
    }
    if (loop->source != NULL && loop->source->owns_networks) {
        for (size_t i = 0; i < loop->controller.network_count; i++) {
            policy_free(loop->controller.networks[i]);
        }
    }
    arena_free(&loop->memory);
    free(loop);
}

/* Sets *loaded even on failure, for the caller to free. */
static smalto_status compile_again(model **loaded, const model *original,
                                   const model_overrides *overrides, double share,
                                   smalto_error *error)
{
    model *loop = *loaded = model_new();
    if (loop == NULL) {
        return FAIL_MEMORY(error);
    }
    loop->name = original->name;
    loop->path = original->path;
    loop->text = original->text;
    memcpy(loop->hash, original->hash, sizeof loop->hash);
    *loop->source = *original->source;
    loop->source->owns_networks = false;
    if (!add_overrides(&loop->source->overrides, &loop->memory, overrides)) {
        return FAIL_MEMORY(error);
    }
    return loader_compile(loop, original, share, error);
}

/* Checks the ends of the varied constants' ranges, whose middles `loop` was checked at. */
static smalto_status check_range_ends(const model *loop, smalto_error *error)
{
    const model_overrides *overrides = &loop->source->overrides;
    bool wide = false;
    for (size_t i = 0; i < overrides->range_count; i++) {
        wide |= !interval_is_point(overrides->ranges[i].range);
    }
    smalto_status status = SMALTO_OK;
    for (int end = 0; wide && end <= 1 && status == SMALTO_OK; end++) {
        model *trial = NULL;
        status = compile_again(&trial, loop, &no_overrides, end, error);
        model_free(trial);
    }
    return status;
}

/* Hands the model over if all went well, and otherwise frees it. */
static smalto_status deliver(model **loaded, model *loop, smalto_status status, smalto_error *error)
{
    if (status == SMALTO_OK) {
        status = check_range_ends(loop, error);
    }
    *loaded = status == SMALTO_OK ? loop : NULL;
    if (status != SMALTO_OK) {
        model_free(loop);
    }
    return status;
}

/* The file's name without its folder and extension; NULL without memory. */
static const char *default_name(arena *memory, const char *path)
{
    const char *slash = strrchr(path, '/');
    char *name = arena_text(memory, slash == NULL ? path : slash + 1);
    char *dot = name == NULL ? NULL : strrchr(name, '.');
    if (dot != NULL && dot != name) {
        *dot = '\0';
    }
    return name;
}

/* Compiles the bytes of a file into a model whose source has its `label` and `beside`. */
static smalto_status compile_content(model *loop, file_content *content,
                                     const model_overrides *overrides, smalto_error *error)
{
    model_source *source = loop->source;
    arena *memory = &loop->memory;
    overrides = overrides == NULL ? &no_overrides : overrides;
    source->owns_networks = true;
    source->overrides.unshielded = overrides->unshielded;
    source->overrides.most_bytes = overrides->most_bytes;
    file_hash(loop->hash, content->bytes, content->size);
    TRY(file_decode_text(content, source->label, error));
    loop->name = default_name(memory, source->label);
    if (loop->name == NULL || !copy_text(&loop->text, memory, content->bytes) ||
        !add_overrides(&source->overrides, memory, overrides) ||
        !copy_text(&source->overrides.network, memory, overrides->network) ||
        !copy_text(&source->overrides.shield, memory, overrides->shield) ||
        !copy_text(&source->overrides.network_dir, memory, overrides->network_dir)) {
        return FAIL_MEMORY(error);
    }
    TRY(json_parse(&source->root, memory, loop->text, source->label, error));
    return loader_compile(loop, NULL, 0.5, error);
}

static bool names_a_network(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension != NULL &&
           (strcasecmp(extension, ".onnx") == 0 || strcasecmp(extension, ".nnet") == 0);
}

static smalto_status load_file(model *loop, file_content *content, const char *path,
                               const model_overrides *overrides, smalto_error *error)
{
    if (loop == NULL || !copy_text(&loop->path, &loop->memory, path)) {
        return FAIL_MEMORY(error);
    }
    if (names_a_network(path)) {
        return FAIL_INPUT(error,
                          "%s: this names a network, not a model file; write a JSON model of the "
                          "plant, and give the network under its \"controller\"",
                          path);
    }
    loop->source->label = loop->path;
    loop->source->beside = loop->path;
    TRY(file_read(content, path, LOAD_MAX_BYTES, error));
    return compile_content(loop, content, overrides, error);
}

smalto_status model_load(model **loaded, const char *path, const model_overrides *overrides,
                         smalto_error *error)
{
    model *loop = model_new();
    file_content content = {0};
    const smalto_status status = load_file(loop, &content, path, overrides, error);
    free(content.bytes);
    return deliver(loaded, loop, status, error);
}

static smalto_status load_text(model *loop, file_content *content, const char *text,
                               const char *folder, const model_overrides *overrides,
                               smalto_error *error)
{
    if (strlen(text) > LOAD_MAX_BYTES) {
        return FAIL_INPUT(error, "model: the text is longer than the limit of %d bytes",
                          LOAD_MAX_BYTES);
    }
    *content = (file_content){strdup(text), strlen(text)};
    const size_t size = strlen(folder) + sizeof "/model";
    char *beside = loop == NULL ? NULL : arena_take(&loop->memory, size);
    if (beside == NULL || content->bytes == NULL) {
        return FAIL_MEMORY(error);
    }
    (void)snprintf(beside, size, "%s%smodel", folder, folder[0] == '\0' ? "" : "/");
    loop->source->label = "model";
    loop->source->beside = beside;
    return compile_content(loop, content, overrides, error);
}

smalto_status model_load_text(model **loaded, const char *text, const char *folder,
                              const model_overrides *overrides, smalto_error *error)
{
    model *loop = model_new();
    file_content content = {0};
    const smalto_status status =
        load_text(loop, &content, text, folder == NULL ? "" : folder, overrides, error);
    free(content.bytes);
    return deliver(loaded, loop, status, error);
}

smalto_status model_reload(model **loaded, const model *original, const model_overrides *overrides,
                           smalto_error *error)
{
    model *loop = NULL;
    const smalto_status status =
        compile_again(&loop, original, overrides == NULL ? &no_overrides : overrides, 0.5, error);
    return deliver(loaded, loop, status, error);
}
