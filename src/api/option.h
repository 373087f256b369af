/* Options as tables, for the library and the command line. Help and completion come from them. */
#ifndef SMALTO_API_OPTION_H
#define SMALTO_API_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_FILE,
    OPTION_FOLDER,
    OPTION_CHOICE, /* `value` lists the words, as in "map|gap". */
    OPTION_NUMBER,
    OPTION_WHOLE, /* Such as 1000 or 1e6. */
    OPTION_BYTES  /* Such as 500M or 4G. */
} option_kind;

typedef struct {
    const char *name;     /* Without the dashes. */
    const char *value;    /* What help calls its value, such as "FILE"; NULL for a flag. */
    const char *help;     /* Whole sentences. Help adds the default and the range. */
    const char *fallback; /* The default, as a user would type it. May be NULL. */
    double least, most;   /* A number's range, ends included. A `most` of 0 sets no upper end. */
    option_kind kind;
    bool above;    /* The number must exceed `least`. */
    bool repeats;  /* Every use counts. Otherwise the last does, and a second file is refused. */
    bool required; /* The command is refused without it. */
} option;

/* What the user gave for an option, or else its default, or else zeros. */
typedef struct {
    size_t count;       /* How often it was given: 0 for the default. A flag has only this. */
    const char **texts; /* Each of those, in order. */
    const char *text;   /* The last of them, or the default. */
    double number;      /* OPTION_NUMBER. */
    uint64_t whole;     /* OPTION_WHOLE, OPTION_BYTES, or the index of an OPTION_CHOICE's word. */
} option_value;

/* Adds a use of an option that takes a value, as option_read does, with a copy of the text in
 * `memory`. On failure the value is as it was. */
smalto_status option_add(option_value *value, arena *memory, const option *entry, const char *text,
                         smalto_error *error);

/* Checks `text` against the option's kind and range, and sets `text`, `number` and `whole`. */
smalto_status option_read(option_value *value, const option *entry, const char *text,
                          smalto_error *error);

enum {
    OPTION_RANGE_SIZE = 96
};

/* The option's range in words, such as "from 0 to 1"; empty if it has none. Returns `text`. */
const char *option_range(char text[OPTION_RANGE_SIZE], const option *entry);

#endif
