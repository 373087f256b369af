#include "base/decoder.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/ucnv.h>

#include "base/array.h"
#include "base/count.h"

struct decoder {
    UConverter *from, *to;
    UChar pivot[1024], *pivot_read, *pivot_written;
    UErrorCode status;
    const char *marked; /* The encoding that a mark names, or NULL. */
    bool has_zero;
    bool after_return; /* The text so far ended in "\r". */
};

decoder *decoder_new(void)
{
    return calloc(1, sizeof(decoder));
}

void decoder_free(decoder *self)
{
    if (self != NULL) {
        ucnv_close(self->from);
        ucnv_close(self->to);
        free(self);
    }
}

/* Returns the length of the mark. ICU does nothing once the status is a failure. */
static size_t begin(decoder *self, const char *piece, size_t size)
{
    int32_t mark = 0;
    self->marked = ucnv_detectUnicodeSignature(piece, (int32_t)size, &mark, &self->status);
    self->from = ucnv_open(self->marked != NULL ? self->marked : "UTF-8", &self->status);
    self->to = ucnv_open("UTF-8", &self->status);
    ucnv_setToUCallBack(self->from, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &self->status);
    self->pivot_read = self->pivot_written = self->pivot;
    return (size_t)mark;
}

/* Turns "\r\n" and any other "\r" into "\n", and returns the new length. */
static size_t unify_line_ends(decoder *self, char *text, size_t length)
{
    const char *const end = text + length;
    const char *from = text + (length > 0 && self->after_return && *text == '\n');
    self->after_return = length > 0 ? end[-1] == '\r' : self->after_return;
    char *to = text;
    while (from < end) {
        const char *found = memchr(from, '\r', (size_t)(end - from));
        const size_t kept = (size_t)((found != NULL ? found : end) - from);
        memmove(to, from, kept);
        to += kept;
        if (found == NULL) {
            break;
        }
        from = found + 1 + (found + 1 < end && found[1] == '\n');
        *to++ = '\n';
    }
    return (size_t)(to - text);
}

/* Copies a whole piece, and says whether it is ASCII without a NUL. That is its own UTF-8, and
 * converting it all the same makes a large Markov model a third slower to load. */
static bool copy_ascii(char *restrict text, const char *restrict piece)
{
    unsigned char bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < DECODER_PIECE; i++) {
        text[i] = piece[i];
        bits |= (unsigned char)(piece[i] | (piece[i] - 1));
    }
    return bits < 0x80;
}

/* Returns the length of the text before any fault. */
static size_t convert(decoder *self, char *text, const char *from, const char *stop, bool last)
{
    char *end = text;
    ucnv_convertEx(self->to, self->from, &end, text + DECODER_ROOM, &from, stop, self->pivot,
                   &self->pivot_read, &self->pivot_written, self->pivot + COUNT_OF(self->pivot),
                   false, (UBool)last, &self->status);
    if (U_FAILURE(self->status) && self->to != NULL) {
        /* What came just before the fault is still in the pivot, and tells the line. */
        const UChar *rest = self->pivot_read;
        UErrorCode status = U_ZERO_ERROR;
        ucnv_fromUnicode(self->to, &end, text + DECODER_ROOM, &rest, self->pivot_written, NULL,
                         true, &status);
    }
    const size_t length = strnlen(text, (size_t)(end - text));
    self->has_zero = text + length < end || (U_FAILURE(self->status) && self->marked == NULL &&
                                             memchr(from, '\0', (size_t)(stop - from)) != NULL);
    return length;
}

size_t decoder_read(decoder *self, char text[DECODER_ROOM], const char *piece, size_t size)
{
    const bool last = size < DECODER_PIECE;
    const size_t mark = self->from == NULL ? begin(self, piece, size) : 0;
    const bool plain = !last && ucnv_toUCountPending(self->from, &self->status) == 0 &&
                       ucnv_getType(self->from) == UCNV_UTF8 && copy_ascii(text, piece);
    return unify_line_ends(self, text,
                           plain ? size : convert(self, text, piece + mark, piece + size, last));
}

bool decoder_failed(const decoder *self)
{
    return self->has_zero || U_FAILURE(self->status);
}

smalto_status decoder_explain(const decoder *self, const char *path, size_t line,
                              smalto_error *error)
{
    if (self->status == U_MEMORY_ALLOCATION_ERROR) {
        return FAIL_MEMORY(error);
    }
    if (self->has_zero) {
        return FAIL_INPUT(
            error,
            "%s:%zu: this is not text: it holds a zero byte, as a compressed or binary "
            "file does, or UTF-16 without a byte-order mark; check that it is the "
            "right file, unpack it if need be, and save it as UTF-8",
            path, line);
    }
    if (self->marked != NULL) {
        return FAIL_INPUT(
            error,
            "%s:%zu: the text is not %s, which its byte-order mark declares; save the "
            "file as UTF-8",
            path, line, self->marked);
    }
    return FAIL_INPUT(error,
                      "%s:%zu: the text is not UTF-8, and may be in an older encoding such as "
                      "Windows-1252; save the file as UTF-8",
                      path, line);
}

static smalto_status decode_all(file_content *text, decoder *self, const file_content *content,
                                const char *path, smalto_error *error)
{
    size_t capacity = 0;
    for (size_t done = 0; done <= content->size && !decoder_failed(self); done += DECODER_PIECE) {
        if (!ARRAY_RESERVE(text->bytes, capacity,
                           larger(text->size, content->size) + DECODER_ROOM + 1)) {
            return FAIL_MEMORY(error);
        }
        text->size += decoder_read(self, text->bytes + text->size, content->bytes + done,
                                   smaller(content->size - done, DECODER_PIECE));
        text->bytes[text->size] = '\0';
    }
    if (!decoder_failed(self)) {
        return SMALTO_OK;
    }
    size_t line = 1;
    for (size_t i = 0; i < text->size; i++) {
        line += text->bytes[i] == '\n';
    }
    return decoder_explain(self, path, line, error);
}

smalto_status file_decode_text(file_content *content, const char *path, smalto_error *error)
{
    decoder *self = decoder_new();
    if (self == NULL) {
        return FAIL_MEMORY(error);
    }
    file_content text = {0};
    const smalto_status status = decode_all(&text, self, content, path, error);
    decoder_free(self);
    free(content->bytes);
    *content = text;
    return status;
}
