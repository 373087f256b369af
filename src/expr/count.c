/* The size of an expression, from one pass over its bytes. */
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "expr/parse.h"

static bool in_word(char c)
{
    return is_digit(c) || c == '.' || c == '_' || (unsigned char)((c | 0x20) - 'a') < 26;
}

/* Of a name, or of a number with its exponent. */
static size_t word_length(const char *at)
{
    const bool number = is_digit(*at) || *at == '.';
    size_t length = 1;
    while (in_word(at[length]) ||
           (number && (at[length - 1] | 0x20) == 'e' && (at[length] == '-' || at[length] == '+'))) {
        length++;
    }
    return length;
}

static bool is_operator_word(const char *word, size_t length)
{
    static const char *const words[] = {"and", "or", "not", "if"};
    for (size_t i = 0; length > 1 && i < COUNT_OF(words); i++) {
        if (strlen(words[i]) == length && memcmp(words[i], word, length) == 0) {
            return true;
        }
    }
    return false;
}

/* A call with n arguments makes n - 1 operations, or one if n is 1. So its name counts, and each
 * comma but the first. */
size_t expr_count_operations(const char *text)
{
    size_t count = 0;
    uint64_t commas = 0; /* A bit for each of the innermost brackets: whether it has had one. */
    for (const char *at = text; *at != '\0';) {
        const char c = *at;
        if (in_word(c)) {
            const size_t length = word_length(at);
            count += is_operator_word(at, length) || at[length + strspn(at + length, " ")] == '(';
            at += length;
            continue;
        }
        at++;
        if (c == '(' || c == ')') {
            commas = c == '(' ? commas << 1 : commas >> 1;
        } else if (c == ',') {
            count += commas & 1U;
            commas |= 1U;
        } else if (strchr("+-*/^?<>=!&|", c) != NULL) {
            count++;
            at += *at == '=' || (*at == c && strchr("*&|", c) != NULL);
        }
    }
    return count;
}
