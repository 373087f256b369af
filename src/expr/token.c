#include "expr/token.h"

#include <float.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/number.h"
#include "base/utf8.h"
#include "expr/parse.h"

enum {
    LONGEST_QUOTE = 40
};

typedef struct {
    uint32_t first, last;
} code_range;

/* The blocks of Unicode that hold punctuation, spaces and symbols. The rest count as letters. */
static const code_range NOT_LETTERS[] = {
    {0x80, 0xb4},     {0xb6, 0xbf},     {0xd7, 0xd7},       {0xf7, 0xf7},     {0x2000, 0x207f},
    {0x20a0, 0x20cf}, {0x2190, 0x2205}, {0x2207, 0x2bff},   {0x2e00, 0x2e7f}, {0x3000, 0x3004},
    {0x3008, 0x3020}, {0xe000, 0xf8ff}, {0xfe00, 0xfe6f},   {0xfeff, 0xff20}, {0xff3b, 0xff40},
    {0xff5b, 0xff65}, {0xffe0, 0xffff}, {0x1f000, 0x1faff},
};

/* Text pasted from a document brings no-break, thin and zero-width spaces. */
static const code_range SPACES[] = {
    {'\t', '\r'},     {' ', ' '},       {0xa0, 0xa0},     {0x2000, 0x200b},
    {0x202f, 0x202f}, {0x3000, 0x3000}, {0xfeff, 0xfeff},
};

/* Longer spellings come before those that begin them. One with a remedy is not in the language. */
static const struct {
    const char *spelling, *remedy;
} SYMBOLS[] = {
    {"(", NULL},
    {")", NULL},
    {"+", NULL},
    {"-", NULL},
    {"**", NULL},
    {"*", NULL},
    {"//", "write floor(a / b) to divide and round down"},
    {"/", NULL},
    {"^", NULL},
    {",", NULL},
    {"?", NULL},
    {":", NULL},
    {"<=", NULL},
    {"<>", "write !="},
    {"<", NULL},
    {">=", NULL},
    {">", NULL},
    {"==", NULL},
    {"=<", "write <="},
    {"=>", "write >="},
    {"=", "write == to compare"},
    {"!=", NULL},
    {"!", NULL},
    {"&&", NULL},
    {"&", "write &&"},
    {"||", NULL},
    {"|", "write || for 'or', and abs(x) for a magnitude"},
    {"~=", "write !="},
    {"~", "write ! for 'not'"},
    {"%", "write mod(a, b) for a remainder, and 0.05 for five per cent"},
    {"[", "group with ( and ), and give each variable a name of its own"},
    {"{", "group with ( and )"},
    {";", "give one expression, and name its parts under \"let\""},
    {"−", "write the minus sign of the keyboard, -"},
    {"–", "write the minus sign of the keyboard, -"},
    {"×", "write *"},
    {"·", "write *"},
    {"⋅", "write *"},
    {"÷", "write /"},
    {"≤", "write <="},
    {"≥", "write >="},
    {"≠", "write !="},
    {"²", "write ^2"},
    {"³", "write ^3"},
    {"√", "write sqrt(x)"},
    {"°", "angles are in radians, so write * pi/180"},
};

static bool is_among(uint32_t code, const code_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code >= ranges[i].first; i++) {
        if (code <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

/* The length of the letter at `at`, or 0 if there is none. */
static size_t letter_length(const char *at)
{
    uint32_t code = 0;
    const size_t length = utf8_decode(&code, at);
    if (length == 1) {
        return (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z') || code == '_';
    }
    return is_among(code, NOT_LETTERS, COUNT_OF(NOT_LETTERS)) || utf8_is_control(code) ? 0 : length;
}

static size_t name_length(const char *at)
{
    size_t length = 0;
    for (size_t more = letter_length(at); more > 0;) {
        length += more;
        more = is_digit(at[length]) ? 1 : letter_length(at + length);
    }
    return length;
}

bool expr_is_name(const char *text)
{
    const size_t length = name_length(text);
    return length > 0 && length <= EXPR_MAX_NAME && text[length] == '\0';
}

static smalto_status read_name(token *next, const char *text, smalto_error *error)
{
    next->kind = TOKEN_NAME;
    next->length = name_length(next->start);
    while (next->start[next->length] == '.' && letter_length(next->start + next->length + 1) > 0) {
        next->length += 1 + name_length(next->start + next->length + 1);
    }
    if (next->length > EXPR_MAX_NAME) {
        return FAIL_AT(error, text, next->start, "this name is longer than %d bytes; shorten it",
                       EXPR_MAX_NAME);
    }
    return SMALTO_OK;
}

static smalto_status read_number(token *next, const char *text, smalto_error *error)
{
    next->kind = TOKEN_NUMBER;
    next->length = number_parse(&next->nearest, &next->exact, next->start);
    const char *after = next->start + next->length;
    if (next->nearest >= DBL_MAX) {
        return FAIL_AT(error, text, next->start, "this number is too large; the limit is 1.79e308");
    }
    if (*after == '.' || (*after == '_' && is_digit(after[1]))) {
        return FAIL_AT(error, text, after,
                       "'%c' cannot go on with this number; write it in the form 1234.5, with "
                       "nothing between the thousands",
                       *after);
    }
    if ((*after == 'e' || *after == 'E') && name_length(after) == 1) {
        return FAIL_AT(error, text, after,
                       "this exponent has no digits; write it as in 1e-3, or put * before a name");
    }
    return SMALTO_OK;
}

static smalto_status read_symbol(token *next, const char *text, smalto_error *error)
{
    const char *at = next->start;
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        const char *spelling = SYMBOLS[i].spelling;
        if (spelling[0] != at[0] || strncmp(at, spelling, strlen(spelling)) != 0) {
            continue;
        }
        if (SYMBOLS[i].remedy != NULL) {
            return FAIL_AT(error, text, at, "'%s' is not part of the language; %s", spelling,
                           SYMBOLS[i].remedy);
        }
        next->kind = TOKEN_SYMBOL;
        next->length = strlen(spelling);
        return SMALTO_OK;
    }
    uint32_t code = 0;
    if (utf8_decode(&code, at) == 0) {
        return FAIL_AT(error, text, at, "this is not UTF-8 text; save the file as UTF-8");
    }
    if (code > ' ' && code < 0x7f) {
        return FAIL_AT(error, text, at, "'%c' is not part of the language; remove it", *at);
    }
    return FAIL_AT(error, text, at, "the character U+%04X is not part of the language; remove it",
                   (unsigned)code);
}

smalto_status token_read(token *next, const char *text, const char *from, smalto_error *error)
{
    uint32_t code = 0;
    size_t length = utf8_decode(&code, from);
    while (length > 0 && is_among(code, SPACES, COUNT_OF(SPACES))) {
        from += length;
        length = utf8_decode(&code, from);
    }
    *next = (token){.kind = TOKEN_END, .start = from};
    if (*from == '\0') {
        return SMALTO_OK;
    }
    if (is_digit(from[0]) || (from[0] == '.' && is_digit(from[1]))) {
        return read_number(next, text, error);
    }
    return letter_length(from) > 0 ? read_name(next, text, error) : read_symbol(next, text, error);
}

bool token_is(const token *word, const char *spelling)
{
    return word->start[0] == spelling[0] && strlen(spelling) == word->length &&
           memcmp(word->start, spelling, word->length) == 0;
}

int token_quoted_length(const token *word)
{
    const bool cut = word->kind == TOKEN_NUMBER && word->length > LONGEST_QUOTE;
    return cut ? LONGEST_QUOTE : (int)word->length;
}

void token_locate(smalto_error *error, const char *text, const char *place)
{
    size_t column = 1;
    for (const char *at = text; at < place; at++) {
        column += (*at & 0xc0) != 0x80;
    }
    error_prefix(error, "column %zu: ", column);
}
