/* Text files in the encodings and with the line ends that editors save. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/utf8.h"

/* A byte that UTF-8 never uses: it marks a broken character, so that one check finds its line. */
#define BROKEN '\xFF'

static bool is_utf16(bool *big_endian, const file_content *content)
{
    if (content->size < 2) {
        return false;
    }
    const unsigned first = (unsigned char)content->bytes[0];
    const unsigned second = (unsigned char)content->bytes[1];
    *big_endian = first == 0xFE || first == 0;
    const bool marked = (first == 0xFF && second == 0xFE) || (first == 0xFE && second == 0xFF);
    /* Without a mark, the first character is ASCII in all our formats: one of its bytes is 0. */
    return marked || (first == 0) != (second == 0);
}

static uint32_t unit_at(const char *bytes, bool big_endian)
{
    const uint32_t first = (unsigned char)bytes[0];
    const uint32_t second = (unsigned char)bytes[1];
    return big_endian ? first << 8 | second : second << 8 | first;
}

static bool convert_utf16(file_content *content, bool big_endian)
{
    char *text = malloc(content->size / 2 * 3 + 2);
    if (text == NULL) {
        return false;
    }
    size_t length = 0;
    for (size_t i = 0; i + 1 < content->size; i += 2) {
        uint32_t code = unit_at(content->bytes + i, big_endian);
        if (code >> 10 == 0xD800 >> 10 && i + 3 < content->size) {
            const uint32_t low = unit_at(content->bytes + i + 2, big_endian);
            if (low >> 10 == 0xDC00 >> 10) {
                code = 0x10000 + ((code & 0x3FFU) << 10 | (low & 0x3FFU));
                i += 2;
            }
        }
        /* Half a surrogate pair becomes bytes that utf8_decode refuses. */
        length += utf8_encode(text + length, code);
    }
    if (content->size % 2 != 0) {
        text[length++] = BROKEN;
    }
    text[length] = '\0';
    free(content->bytes);
    *content = (file_content){text, length};
    return true;
}

/* The length of the leading run that needs no attention: ASCII but for NUL and carriage return. */
static size_t plain_length(const char *text, size_t size)
{
    const uint64_t ones = UINT64_MAX / 255;
    size_t length = 0;
    for (; length + 8 <= size; length += 8) {
        uint64_t word = 0;
        memcpy(&word, text + length, sizeof word);
        if (((word | (word - ones) | ((word ^ ones * '\r') - ones)) & ones * 0x80) != 0) {
            break;
        }
    }
    while (length < size && (signed char)text[length] > 0 && text[length] != '\r') {
        length++;
    }
    return length;
}

static smalto_status refuse(const char *path, const char *text, size_t length, bool binary,
                            smalto_error *error)
{
    size_t line = 1;
    for (size_t i = 0; i < length; i++) {
        line += text[i] == '\n';
    }
    return FAIL_INPUT(error, "%s:%zu: %s", path, line,
                      binary ? "this is not text: it holds a zero byte; check that it is the right "
                               "file, and save it as UTF-8"
                             : "the text is neither UTF-8 nor UTF-16; save the file as UTF-8");
}

smalto_status file_decode_text(file_content *content, const char *path, smalto_error *error)
{
    bool big_endian = false;
    if (is_utf16(&big_endian, content) && !convert_utf16(content, big_endian)) {
        return FAIL_MEMORY(error);
    }
    char *text = content->bytes;
    size_t from = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    size_t to = 0;
    while (from < content->size) {
        if (text[from] == '\r') {
            from += text[from + 1] == '\n' ? 2 : 1;
            text[to++] = '\n';
            continue;
        }
        size_t length = plain_length(text + from, content->size - from);
        if (length == 0) {
            uint32_t code = 0;
            length = utf8_decode(&code, text + from);
            if (length == 0 || code == 0) {
                const bool binary = memchr(text + from, '\0', content->size - from) != NULL;
                return refuse(path, text, to, binary, error);
            }
        }
        if (to != from) {
            memmove(text + to, text + from, length);
        }
        from += length;
        to += length;
    }
    text[to] = '\0';
    content->size = to;
    return SMALTO_OK;
}
