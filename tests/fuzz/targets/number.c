/* Decodes any bytes as text, and holds each number in it against the C library. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns how far to move on. */
static size_t check_number(char *text)
{
    double value = 0;
    bool exact = false;
    const size_t length = number_parse(&value, &exact, text);
    if (length == 0) {
        return 1;
    }
    const char after = text[length];
    text[length] = '\0';
    char again[NUMBER_TEXT_SIZE];
    number_format(again, value);
    if (strtod(text, NULL) != value || strtod(again, NULL) != value ||
        (exact && (!isfinite(value) || strtold(text, NULL) != value))) {
        abort();
    }
    text[length] = after;
    return length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    file_content content = {calloc(size + 1, 1), size};
    if (content.bytes == NULL) {
        return 0;
    }
    memcpy(content.bytes, data, size);
    if (file_decode_text(&content, "input", NULL) == SMALTO_OK) {
        if (strlen(content.bytes) != content.size || strchr(content.bytes, '\r') != NULL) {
            abort();
        }
        for (size_t at = 0; at < content.size;) {
            at += check_number(content.bytes + at);
        }
    }
    free(content.bytes);
    return 0;
}
