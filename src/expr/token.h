/* Cutting an expression's text into tokens. */
#ifndef SMALTO_EXPR_TOKEN_H
#define SMALTO_EXPR_TOKEN_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef enum {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_NAME, /* Perhaps with a module before it, as in np.sin. */
    TOKEN_SYMBOL
} token_kind;

typedef struct {
    token_kind kind;
    const char *start;
    size_t length;
    double nearest; /* A number's value... */
    bool exact;     /* ...and whether that took no rounding. */
} token;

/* The first token at or after `from`, which points into `text`. */
smalto_status token_read(token *next, const char *text, const char *from, smalto_error *error);

bool token_is(const token *word, const char *spelling);

/* The length of as much of the token as a message should quote, for "%.*s". */
int token_quoted_length(const token *word);

/* Puts the column of `place`, which points into `text`, before the message. */
void token_locate(smalto_error *error, const char *text, const char *place);

/* An input error at `place`: `return FAIL_AT(error, text, place, "...");`. */
#define FAIL_AT(error, text, place, ...)                                                           \
    (error_set(error, SMALTO_ERR_INPUT, __VA_ARGS__), token_locate(error, text, place),            \
     SMALTO_ERR_INPUT)

#endif
