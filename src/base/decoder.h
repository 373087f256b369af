/* The one place where bytes become text. ICU reads any byte-order mark and converts; without a mark
 * the bytes must be UTF-8. The text is UTF-8, has no mark and no NUL, and ends its lines in "\n".
 */
#ifndef SMALTO_BASE_DECODER_H
#define SMALTO_BASE_DECODER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/file.h"

/* For a file that is read piece by piece; file_decode_text does a whole one. */
typedef struct decoder decoder;

enum {
    DECODER_PIECE = 1 << 16,
    DECODER_ROOM = 4 * DECODER_PIECE + 16 /* Holds the text of any piece. */
};

/* NULL if memory ran out. */
decoder *decoder_new(void);
void decoder_free(decoder *self);

/* Decodes the next piece, and returns the length of its text. A piece of fewer than DECODER_PIECE
 * bytes is the last. At a fault, the text stops short and no more may be asked for. */
size_t decoder_read(decoder *self, char text[DECODER_ROOM], const char *piece, size_t size);

bool decoder_failed(const decoder *self);

/* Describes the fault, which the caller has found to lie on `line`, and returns its status. */
smalto_status decoder_explain(const decoder *self, const char *path, size_t line,
                              smalto_error *error);

#endif
