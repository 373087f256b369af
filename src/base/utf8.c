#include "base/utf8.h"

size_t utf8_decode(uint32_t *code, const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint32_t first = (unsigned char)text[0];
    *code = first;
    if (first < 0x80) {
        return 1;
    }
    if (first < 0xC0 || first >= 0xF8) {
        return 0;
    }
    const size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    uint32_t sum = first & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        const uint32_t byte = (unsigned char)text[i];
        if ((byte & 0xC0U) != 0x80U) {
            return 0;
        }
        sum = sum << 6 | (byte & 0x3FU);
    }
    *code = sum;
    const bool surrogate = sum >= 0xD800 && sum < 0xE000;
    return sum < least[length] || sum > 0x10FFFF || surrogate ? 0 : length;
}

size_t utf8_encode(char *text, uint32_t code)
{
    static const uint32_t marks[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--) {
        text[i] = (char)(0x80U | (code & 0x3FU));
        code >>= 6;
    }
    text[0] = (char)(marks[length] | code);
    return length;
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
