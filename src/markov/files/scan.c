#include "markov/files/scan.h"

#include <string.h>

#include "base/number.h"
#include "markov/mdp.h"
#include "numeric/rounding.h"

enum {
    GRID_DIGITS = 15,
    EXPONENT_CAP = 100000000
};

static const uint64_t POWERS_OF_TEN[GRID_DIGITS + 1] = {1,
                                                        10,
                                                        100,
                                                        1000,
                                                        10000,
                                                        100000,
                                                        1000000,
                                                        10000000,
                                                        100000000,
                                                        1000000000,
                                                        10000000000,
                                                        100000000000,
                                                        1000000000000,
                                                        10000000000000,
                                                        100000000000000,
                                                        1000000000000000};

uint64_t grid_join_slowly(uint64_t a, uint64_t b)
{
    if (a == 0 || b == 0) {
        return 0;
    }
    uint64_t divisor = a > b ? a : b;
    for (uint64_t rest = a > b ? b : a; rest != 0;) {
        const uint64_t remainder = divisor % rest;
        divisor = rest;
        rest = remainder;
    }
    uint64_t multiple;
    return __builtin_mul_overflow(a / divisor, b, &multiple) || multiple > MDP_FINEST_GRID
               ? 0
               : multiple;
}

static inline bool ends_field(const char *at)
{
    return *at == ' ' || *at == '\t' || at_line_end(at);
}

smalto_status scan_index(uint32_t *index, const char **at, const char *what,
                         const line_reader *lines)
{
    const char *end = *at;
    uint64_t value = 0;
    for (; is_digit(*end) && value <= MDP_MOST; end++) {
        value = 10 * value + (uint64_t)(*end - '0');
    }
    if (value > MDP_MOST) {
        return FAIL_LINE(lines, "%s is beyond the limit of %u", what, MDP_MOST);
    }
    if (end == *at || !(ends_field(end) || *end == ':' || *end == '=' || *end == '[')) {
        return FAIL_EXPECTED(lines, *at, what);
    }
    *index = (uint32_t)value;
    *at = skip_blanks(end);
    return SMALTO_OK;
}

smalto_status scan_state(uint32_t *state, const char **at, size_t count, const char *what,
                         const line_reader *lines)
{
    TRY(scan_index(state, at, what, lines));
    if (*state >= count) {
        return FAIL_LINE(lines,
                         "%s, %u, is out of range: the model declares %zu states, which are "
                         "numbered from 0 to %zu",
                         what, *state, count, count - 1);
    }
    return SMALTO_OK;
}

/* A number that is not negative. */
typedef struct {
    double value;
    uint64_t grid;
} quantity;

/* Appends the digits at `at` to `value`, which may wrap, and returns their end. */
static inline const char *append_digits(uint64_t *value, const char *at)
{
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    /* Eight at once: neighbours are joined into pairs, then fours, then one number. */
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word ^= UINT64_C(0x3030303030303030);
    if ((((word + UINT64_C(0x7676767676767676)) | word) & UINT64_C(0x8080808080808080)) == 0) {
        word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
        word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
        *value = *value * 100000000 + ((word * 10000 + (word >> 32)) & UINT64_C(0xffffffff));
        at += sizeof word;
    }
#endif
    for (; is_digit(*at); at++) {
        *value = 10 * *value + (uint64_t)(*at - '0');
    }
    return at;
}

/* The usual form, "D" or "D.DDD" with few enough digits for one exact division. NULL if the text
 * has another. */
static inline const char *read_plain(quantity *number, const char *at)
{
    if (at[0] != '0' && at[0] != '1') {
        return NULL;
    }
    uint64_t digits = (uint64_t)(at[0] - '0');
    const char *end = at[1] == '.' ? append_digits(&digits, at + 2) : at + 1;
    const size_t places = end > at + 1 ? (size_t)(end - at) - 2 : 0;
    if (places > GRID_DIGITS || is_digit(*end) || (*end | 0x20) == 'e' || *end == '/') {
        return NULL;
    }
    number->grid = POWERS_OF_TEN[places];
    number->value = (double)(int64_t)digits / (double)(int64_t)number->grid;
    return end;
}

/* The powers of ten of a decimal's first and last digits that are not 0. */
typedef struct {
    bool zero;
    long first, last;
} decimal_extent;

static decimal_extent extent_of(const char *text, const char *end)
{
    decimal_extent extent = {.zero = true};
    text += *text == '+' || *text == '-';
    long power = (long)strspn(text, "0123456789");
    for (; text < end && (*text | 0x20) != 'e'; text++) {
        power -= *text != '.';
        if (*text != '.' && *text != '0') {
            extent = (decimal_extent){false, extent.zero ? power : extent.first, power};
        }
    }
    const long sign = text < end && text[1] == '-' ? -1 : 1;
    long exponent = 0;
    for (; text < end; text++) {
        if (is_digit(*text) && exponent < EXPONENT_CAP) {
            exponent = 10 * exponent + (*text - '0');
        }
    }
    return (decimal_extent){extent.zero, extent.first + sign * exponent,
                            extent.last + sign * exponent};
}

/* Any decimal, rounded to nearest but not to 0 or up to 1. NULL if there is none. */
static const char *read_decimal(quantity *number, const char *at)
{
    const char *end = at + number_parse(&number->value, NULL, at);
    if (end == at) {
        return NULL;
    }
    const decimal_extent extent = extent_of(at, end);
    if (extent.zero) {
        *number = (quantity){0.0, 1};
        return end;
    }
    if (fabs(number->value) < DBL_MIN) {
        number->value = copysign(DBL_MIN, number->value);
    } else if (number->value == 1.0 && extent.first < 0) {
        number->value = step_down(1.0);
    }
    const long places = extent.last < 0 ? -extent.last : 0;
    number->grid = places <= GRID_DIGITS ? POWERS_OF_TEN[places] : 0;
    return end;
}

static const char *read_denominator(quantity *number, const char *at)
{
    quantity below;
    const char *end = read_decimal(&below, at);
    if (end == NULL || below.value <= DBL_MIN || isinf(below.value) || number->value == DBL_MIN) {
        return NULL;
    }
    const bool exact = number->grid == 1 && below.grid == 1 && below.value <= MDP_FINEST_GRID;
    const double ratio = number->value / below.value;
    if (number->value > 0.0) {
        number->value = ratio == 1.0 && !exact ? step_down(1.0) : greater(ratio, DBL_MIN);
    }
    number->grid = exact ? (uint64_t)below.value : 0;
    return end;
}

static smalto_status scan_unusual(quantity *number, const char **at, const line_reader *lines)
{
    const char *end = read_decimal(number, *at);
    const char *after = end != NULL ? skip_blanks(end) : NULL;
    if (after != NULL && after[0] == '/' && after[1] != '/') {
        end = read_denominator(number, skip_blanks(after + 1));
    }
    if (end == NULL) {
        return FAIL_EXPECTED(lines, *at, "a probability such as 0.25, 1/4 or [0.2,0.3]");
    }
    if (number->value < 0.0 || number->value > 1.0 + MDP_SUM_TOLERANCE) {
        const int length = end - *at < 40 ? (int)(end - *at) : 40;
        return FAIL_LINE(lines, "%.*s is not a probability, which lies between 0 and 1%s", length,
                         *at, number->value > 1.0 ? "; models with rates are not supported" : "");
    }
    number->value = lesser(number->value, 1.0);
    *at = end;
    return SMALTO_OK;
}

static inline smalto_status scan_probability(quantity *number, const char **at,
                                             const line_reader *lines)
{
    const char *end = read_plain(number, *at);
    if (end == NULL || number->value > 1.0 || *skip_blanks(end) == '/') {
        return scan_unusual(number, at, lines);
    }
    *at = end;
    return SMALTO_OK;
}

static smalto_status scan_interval(scanned_bounds *bounds, const char **at,
                                   const line_reader *lines)
{
    const char *const start = *at;
    const char *here = skip_blanks(start + 1);
    quantity lo;
    quantity hi;
    TRY(scan_probability(&lo, &here, lines));
    here = skip_blanks(here);
    if (*here != ',') {
        return FAIL_EXPECTED(lines, here, "the ',' of an interval [lower,upper]");
    }
    here = skip_blanks(here + 1);
    TRY(scan_probability(&hi, &here, lines));
    here = skip_blanks(here);
    if (*here != ']') {
        return FAIL_EXPECTED(lines, here, "the ']' of an interval [lower,upper]");
    }
    if (lo.value > hi.value) {
        return FAIL_LINE(lines, "the interval %.*s is reversed; write the lower bound first",
                         here - start < 80 ? (int)(here + 1 - start) : 80, start);
    }
    *bounds = (scanned_bounds){lo.value, hi.value, grid_join(lo.grid, hi.grid)};
    *at = skip_blanks(here + 1);
    return SMALTO_OK;
}

smalto_status scan_bounds(scanned_bounds *bounds, const char **at, const line_reader *lines)
{
    if (**at == '[') {
        return scan_interval(bounds, at, lines);
    }
    const char *end = *at;
    quantity point;
    TRY(scan_probability(&point, &end, lines));
    if (!ends_field(end)) {
        return FAIL_EXPECTED(lines, *at, "a probability such as 0.25, 1/4 or [0.2,0.3]");
    }
    *bounds = (scanned_bounds){point.value, point.value, point.grid};
    *at = skip_blanks(end);
    return SMALTO_OK;
}

bool scan_word(const char **at, const char *word)
{
    const size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0) {
        return false;
    }
    const char after = (*at)[length];
    if (is_digit(after) || after == '_' || (unsigned char)((after | 0x20) - 'a') < 26) {
        return false;
    }
    *at = skip_blanks(*at + length);
    return true;
}

smalto_status scan_name(const char **name, size_t *length, const char **at,
                        const line_reader *lines)
{
    const bool quoted = **at == '"';
    *name = *at + quoted;
    *length = strcspn(*name, quoted ? "\"\n" : " \t\n");
    const char *end = *name + *length;
    if (quoted && *end != '"') {
        return FAIL_EXPECTED(lines, end, "a closing '\"'");
    }
    *at = skip_blanks(end + quoted);
    return SMALTO_OK;
}
