/* Reading an option's value. */
#ifndef SMALTO_API_OPTION_H
#define SMALTO_API_OPTION_H

#include "base/arena.h"
#include "base/error.h"
#include "smalto/options.h"

/* What the user gave for an option, or else its default, or else zeros. */
typedef struct {
    size_t count;       /* How often it was given: 0 for the default. */
    const char **texts; /* Each of those, in order. */
    const char *text;   /* The last of them, or the default. */
    double number;      /* A number. */
    uint64_t whole;     /* A whole number, a size, or the index of a choice's word. */
} option_value;

/* Adds a use of an option that takes a value, as option_read does, with a copy of the text in
 * `memory`. On failure the value is as it was. */
smalto_status option_add(option_value *value, arena *memory, const smalto_option *entry,
                         const char *text, smalto_error *error);

/* Checks `text` against the option's kind and range, and sets `text`, `number` and `whole`. */
smalto_status option_read(option_value *value, const smalto_option *entry, const char *text,
                          smalto_error *error);

enum {
    OPTION_RANGE_SIZE = 96
};

/* The option's range in words, such as "from 0 to 1"; empty if it has none. Returns `text`. */
const char *option_range(char text[OPTION_RANGE_SIZE], const smalto_option *entry);

#endif
