#include "markov/files/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"

enum {
    READ_SIZE = 1 << 17,
    LONGEST_LINE = 1 << 24,
    QUOTED_LENGTH = 40
};

static smalto_status make_room(line_reader *lines, size_t more)
{
    if (!ARRAY_RESERVE(lines->buffer, lines->capacity, lines->filled + more + LINES_PADDING + 1)) {
        return FAIL_MEMORY(lines->error);
    }
    return SMALTO_OK;
}

static smalto_status read_more(line_reader *lines)
{
    TRY(make_room(lines, READ_SIZE));
    ssize_t count;
    do {
        count = read(lines->descriptor, lines->buffer + lines->filled, READ_SIZE);
    } while (count < 0 && errno == EINTR);
    if (count < 0) {
        return file_fail(lines->error, errno, "read the file", lines->path);
    }
    if (count == 0) {
        close(lines->descriptor);
        lines->descriptor = -1;
    }
    lines->filled += (size_t)count;
    memset(lines->buffer + lines->filled, 0, LINES_PADDING + 1);
    return SMALTO_OK;
}

/* No program writes a large model in UTF-16, so such a file is converted whole. */
static smalto_status decode_whole(line_reader *lines)
{
    while (lines->descriptor >= 0) {
        TRY(read_more(lines));
    }
    file_content content = {lines->buffer, lines->filled};
    const smalto_status status = file_decode_text(&content, lines->path, lines->error);
    lines->buffer = content.bytes;
    lines->filled = content.size;
    lines->capacity = content.size;
    TRY(status);
    TRY(make_room(lines, 0));
    memset(lines->buffer + lines->filled, 0, LINES_PADDING + 1);
    return SMALTO_OK;
}

smalto_status lines_open(line_reader *lines, const char *path, smalto_error *error)
{
    *lines = (line_reader){.path = path, .error = error};
    lines->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (lines->descriptor < 0) {
        return file_fail(error, errno, "read the file", path);
    }
    do {
        TRY(read_more(lines));
    } while (lines->filled < 3 && lines->descriptor >= 0);
    const unsigned char *start = (const unsigned char *)lines->buffer;
    if (start[0] == 0x1f && start[1] == 0x8b) {
        return FAIL_INPUT(error, "%s: the file is compressed; unpack it with gunzip first", path);
    }
    if (lines->filled >= 2 && (start[0] >= 0xfe || (start[0] == 0) != (start[1] == 0))) {
        return decode_whole(lines);
    }
    lines->next = lines->whole = memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return SMALTO_OK;
}

void lines_close(line_reader *lines)
{
    if (lines->descriptor >= 0) {
        close(lines->descriptor);
    }
    free(lines->buffer);
    *lines = (line_reader){.descriptor = -1};
}

/* Turns "\r\n" into " \n" and any other "\r" into "\n", and moves `whole` past the last of them. */
static void find_whole_lines(line_reader *lines, size_t from)
{
    char *const text = lines->buffer;
    /* What follows a final "\r" is not known yet. */
    const size_t end = lines->filled - (lines->descriptor >= 0 && lines->filled > from &&
                                        text[lines->filled - 1] == '\r');
    for (char *at = text + from; (at = memchr(at, '\r', end - (size_t)(at - text))) != NULL; at++) {
        *at = at[1] == '\n' ? ' ' : '\n';
    }
    for (size_t at = end; at > from; at--) {
        if (text[at - 1] == '\n') {
            lines->whole = at;
            return;
        }
    }
}

/* Makes at least one more line whole, unless the file has ended. */
static smalto_status refill(line_reader *lines)
{
    lines->filled -= lines->next;
    memmove(lines->buffer, lines->buffer + lines->next, lines->filled + LINES_PADDING + 1);
    lines->next = lines->whole = 0;
    find_whole_lines(lines, 0);
    while (lines->whole == 0 && lines->descriptor >= 0) {
        if (lines->filled > LONGEST_LINE) {
            lines->number++;
            return FAIL_LINE(lines, "the line is longer than the limit of 16 MiB; is this a text "
                                    "file?");
        }
        const size_t from = lines->filled - (lines->filled > 0);
        TRY(read_more(lines));
        find_whole_lines(lines, from);
    }
    if (lines->whole == 0 && lines->filled > 0) {
        TRY(make_room(lines, 1));
        lines->buffer[lines->filled++] = '\n';
        memset(lines->buffer + lines->filled, 0, LINES_PADDING + 1);
        lines->whole = lines->filled;
    }
    return SMALTO_OK;
}

const char *lines_next_or_comment(line_reader *lines)
{
    for (;;) {
        if (lines->next == lines->whole) {
            lines->status = refill(lines);
            if (lines->status != SMALTO_OK || lines->whole == 0) {
                return NULL;
            }
        }
        const char *line = skip_blanks(lines->buffer + lines->next);
        const char *end = memchr(line, '\n', lines->whole - (size_t)(line - lines->buffer));
        lines->next = (size_t)(end + 1 - lines->buffer);
        lines->number++;
        if (line != end) {
            return line;
        }
    }
}

const char *lines_next(line_reader *lines)
{
    const char *line;
    do {
        line = lines_next_or_comment(lines);
    } while (line != NULL && at_line_end(line));
    return line;
}

void lines_complain(const line_reader *lines, size_t line, const char *format, ...)
{
    char cause[SMALTO_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(lines->error, SMALTO_ERR_INPUT, "%s:%zu: %s", lines->path, line, cause);
}

void lines_expected(const line_reader *lines, const char *at, const char *what)
{
    int length = 0;
    while (length < QUOTED_LENGTH && at[length] != '\n' && at[length] != '\0') {
        length++;
    }
    while (length > 0 && (at[length - 1] == ' ' || (at[length] & 0xc0) == 0x80)) {
        length--;
    }
    if (length > 0) {
        lines_complain(lines, lines->number, "expected %s, but found '%.*s'", what, length, at);
    } else {
        lines_complain(lines, lines->number, "expected %s, but %s", what,
                       *at == '\0' ? "found a NUL byte" : "the line ends");
    }
}
