/* Large model files, written from repeated pieces. */
#ifndef SMALTO_TESTS_CLI_PIECES_H
#define SMALTO_TESTS_CLI_PIECES_H

#include <stddef.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

/* `count` times the text, with its number in place of each @. */
typedef struct {
    const char *text;
    size_t count;
} piece;

/* Single quotes stand for double ones. A piece without text ends the list. Returns the path. */
const char *write_pieces(const char *name, const piece *pieces);

#endif
