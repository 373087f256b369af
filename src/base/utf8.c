#include "base/utf8.h"

#include <unicode/utf8.h>

size_t utf8_decode(uint32_t *code, const char *text)
{
    int32_t length = 0;
    UChar32 found = 0;
    U8_NEXT((const uint8_t *)text, length, -1, found);
    *code = (uint32_t)found;
    return found >= 0 ? (size_t)length : 0;
}

bool utf8_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void utf8_write_plain(FILE *stream, const char *text)
{
    const char *run = text;
    while (*text != '\0') {
        uint32_t code = 0;
        const size_t length = utf8_decode(&code, text);
        if (length > 0 && !utf8_is_control(code)) {
            text += length;
            continue;
        }
        fwrite(run, 1, (size_t)(text - run), stream);
        if (length > 1) {
            fprintf(stream, "\\u%04x", (unsigned)code);
            text += length;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*text++);
        }
        run = text;
    }
    fputs(run, stream);
}
