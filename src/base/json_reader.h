/* Reading JSON as people write it, keeping each value's line for messages. cJSON keeps no lines,
 * follows the locale and writes to a global as it parses, so it cannot serve here. */
#ifndef SMALTO_BASE_JSON_READER_H
#define SMALTO_BASE_JSON_READER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"

enum {
    JSON_MAX_DEPTH = 64,
    JSON_PATH_SIZE = 512 /* As much of a path as a message shows. */
};

typedef enum {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
} json_type;

typedef struct json_value json_value;
struct json_value {
    json_type type;
    unsigned line;            /* From 1; that of the key, if it has one. */
    const char *key;          /* NULL unless its parent is an object. */
    const char *text;         /* A string's, or a number as it is written. */
    double number;            /* The nearest double, which is finite. 0 or 1 for a boolean. */
    size_t count;             /* Of the children of an array or an object. */
    const json_value *first;  /* The first child... */
    const json_value *next;   /* ...and the next sibling, in the order of the text. */
    const json_value *parent; /* NULL for the root. */
};

/* A loop over the children of `container`, which may be NULL. */
#define JSON_EACH(child, container)                                                                \
    for (const json_value *(child) = json_first(container); (child) != NULL;                       \
         (child) = (child)->next)

static inline const json_value *json_first(const json_value *container)
{
    return container == NULL ? NULL : container->first;
}

/* The number of children; 0 for NULL. */
static inline size_t json_length(const json_value *container)
{
    return container == NULL ? 0 : container->count;
}

/* Parses text as file_decode_text leaves it. Comments (C's, C++'s and Python's), trailing commas
 * and Python's True, False and None are accepted; duplicate keys are not. The values live in
 * `memory`. Messages start with "NAME:LINE: ". */
smalto_status json_parse(const json_value **root, arena *memory, const char *text, const char *name,
                         smalto_error *error);

/* The member with this key. NULL if there is none or its value is null, or if `object` is NULL or
 * no object. */
const json_value *json_find(const json_value *object, const char *key);

/* Reads a number, which may be in quotes. False for anything else. */
bool json_get_number(double *number, const json_value *value);

/* "a number", "a list" and so on. */
const char *json_type_name(json_type type);

/* Writes as much as fits of the way to the value, as in "faults[0].kind". */
void json_path(char *text, size_t size, const json_value *value);

/* Puts "NAME:LINE: faults[0].kind: " before the error's message. A value whose line is 0 stands for
 * something outside the file, and is known by its key alone. */
void json_locate(smalto_error *error, const char *name, const json_value *value);

#endif
