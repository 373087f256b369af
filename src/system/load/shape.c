/* The loader's messages, and its checks on the shape of JSON values. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "system/load/loader.h"

enum {
    MOST_LISTED = 24
};

void loader_complain(loader *self, const json_value *place, const char *format, ...)
{
    char cause[SMALTO_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(self->error, SMALTO_ERR_INPUT, "%s", cause);
    (void)loader_locate(self, place, SMALTO_ERR_INPUT);
}

smalto_status loader_locate(loader *self, const json_value *place, smalto_status status)
{
    if (status == SMALTO_ERR_INPUT && !self->located) {
        json_locate(self->error, self->source->label, place);
        self->located = true;
    }
    return status;
}

smalto_status loader_unknown(loader *self, const json_value *place, const char *what,
                             const char *word, const char *const *known, size_t count)
{
    const char *nearest = suggest_nearest(word, known, count);
    if (nearest != NULL) {
        return REFUSE(self, place, "unknown %s \"%s\"; did you mean \"%s\"?", what, word, nearest);
    }
    if (count == 0) {
        return REFUSE(self, place, "unknown %s \"%s\"; the model declares none", what, word);
    }
    char list[SMALTO_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
        const size_t length = strlen(list);
        (void)snprintf(list + length, sizeof list - length, "%s%s", i > 0 ? ", " : "", known[i]);
    }
    return REFUSE(self, place, "unknown %s \"%s\"; use one of: %s%s", what, word, list,
                  count > MOST_LISTED ? ", ..." : "");
}

smalto_status loader_expect(loader *self, const json_value *value, json_type type,
                            const char *example)
{
    if (value != NULL && value->type != type) {
        return REFUSE(self, value, "expected %s, such as %s, but found %s", json_type_name(type),
                      example, json_type_name(value->type));
    }
    return SMALTO_OK;
}

smalto_status loader_limit(loader *self, const json_value *container, size_t limit)
{
    if (json_length(container) > limit) {
        return REFUSE(self, container, "it has %zu entries, and the limit is %zu", container->count,
                      limit);
    }
    return SMALTO_OK;
}

smalto_status loader_listed_keys(loader *self, const json_value *object, key_list keys,
                                 const char *example)
{
    TRY(loader_expect(self, object, JSON_OBJECT, example));
    const char *const *known = keys.keys;
    JSON_EACH (member, object) {
        size_t i = 0;
        while (known[i] != NULL && strcmp(known[i], member->key) != 0) {
            i++;
        }
        if (known[i] == NULL) {
            return loader_unknown(self, member, "key", member->key, known, i);
        }
    }
    return SMALTO_OK;
}

smalto_status loader_keys(loader *self, const json_value *object, key_set keys, const char *example)
{
    return loader_listed_keys(self, object, model_keys[keys], example);
}

smalto_status loader_require(const json_value **member, loader *self, const json_value *object,
                             const char *key, const char *example)
{
    *member = json_find(object, key);
    if (*member == NULL) {
        return REFUSE(self, object, "\"%s\" is missing; add it, as in \"%s\": %s", key, key,
                      example);
    }
    return SMALTO_OK;
}

json_value *loader_option(loader *self, const char *option, const char *name, const char *text)
{
    const size_t size = strlen(option) + strlen(name) + 2;
    char *key = arena_take(&self->scratch, size);
    json_value *value = arena_take(&self->scratch, sizeof *value);
    if (key == NULL || value == NULL) {
        return NULL;
    }
    (void)snprintf(key, size, "%s%s%s", option, name[0] == '\0' ? "" : " ", name);
    *value = (json_value){.type = JSON_STRING, .key = key, .text = text};
    return value;
}

smalto_status loader_assignment(const char **name, json_value **value, loader *self,
                                const char *option, const char *argument)
{
    char *copy = arena_text(&self->scratch, argument + strspn(argument, " "));
    if (copy == NULL) {
        return FAIL_MEMORY(self->error);
    }
    char *equals = strchr(copy, '=');
    if (equals == NULL) {
        return FAIL_INPUT(self->error, "%s %s: there is no value; write NAME=VALUE", option,
                          argument);
    }
    char *end = equals;
    while (end > copy && end[-1] == ' ') {
        end--;
    }
    *end = '\0';
    *name = copy;
    *value = loader_option(self, option, copy, equals + 1);
    return *value == NULL ? FAIL_MEMORY(self->error) : SMALTO_OK;
}

const json_value *loader_entry(const loader *self, const char *key, size_t index)
{
    const json_value *entry = json_find(self->root, key)->first;
    for (size_t i = 0; i < index; i++) {
        entry = entry->next;
    }
    return entry;
}

smalto_status value_of_node(scalar *number, loader *self, const json_value *place, expr_id id)
{
    if (id == EXPR_NONE) {
        return FAIL_MEMORY(self->error);
    }
    const expr_node *node = expr_at(self->graph, id);
    if (node->op != EXPR_CONSTANT) {
        return REFUSE(self, place,
                      "this has no finite value; look for a division by zero, an overflow or a "
                      "function outside its domain");
    }
    *number = (scalar){id, node->value, node->nominal};
    return SMALTO_OK;
}
