#include "report/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/utf8.h"

enum {
    BOUND_DIGITS = 4
};

phrase phrase_of(const char *format, ...)
{
    phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

void phrase_append(phrase *start, const char *format, ...)
{
    const size_t length = strlen(start->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(&start->text[length], sizeof start->text - length, format, arguments);
    va_end(arguments);
}

phrase phrase_number(double value, int digits)
{
    /* The locale may give printf another decimal point. */
    phrase made = phrase_of("%.*g", digits, value == 0 ? 0 : value);
    char *comma = strchr(made.text, ',');
    if (comma != NULL) {
        *comma = '.';
    }
    return made;
}

phrase phrase_exact(double value)
{
    phrase made;
    number_format(made.text, value == 0 ? 0 : value);
    return made;
}

phrase phrase_bounds(interval bounds)
{
    char lo[NUMBER_TEXT_SIZE];
    char hi[NUMBER_TEXT_SIZE];
    number_format_down(lo, bounds.lo, BOUND_DIGITS);
    number_format_up(hi, bounds.hi, BOUND_DIGITS);
    return strcmp(lo, hi) == 0 ? phrase_of("%s", lo) : phrase_of("%s to %s", lo, hi);
}

phrase phrase_share(double share)
{
    if (share > 0.9995 && share < 1) {
        return phrase_of("over 99.9%%");
    }
    if (share > 0 && share < 1e-5) {
        return phrase_of("under 0.001%%");
    }
    return phrase_of("%s%%", phrase_number(100 * share, share < 0.01 ? 2 : 3).text);
}

phrase phrase_safe_share(const cell_tally *tally)
{
    /* In tenths of a percent, outward. The margin keeps a rounding error from costing a tenth. */
    const double safe = tally->volume[VERDICT_SAFE];
    const double unsafe = tally->volume[VERDICT_UNSAFE];
    const double least = fmin(floor(1000 * safe + 1e-9), safe < 1 ? 999 : 1000);
    const double most = ceil(1000 * (1 - unsafe) - 1e-9);
    const phrase first = phrase_of("%s%%", phrase_number(least / 10, 4).text);
    return least >= most ? first
                         : phrase_of("%s to %s%%", first.text, phrase_number(most / 10, 4).text);
}

phrase phrase_horizon(const model *loop)
{
    if (loop->endless) {
        return phrase_of("at any time");
    }
    return phrase_of("within %zu step%s", loop->horizon, loop->horizon == 1 ? "" : "s");
}

phrase phrase_threshold(const model *loop)
{
    return phrase_number(interval_middle(loop->threshold), 12);
}

size_t text_character_length(const char *text)
{
    uint32_t code = 0;
    const size_t length = utf8_decode(&code, text);
    /* Cairo refuses Unicode's noncharacters. */
    const bool reserved = (code >= 0xFDD0 && code < 0xFDF0) || (code & 0xFFFE) == 0xFFFE;
    return reserved || utf8_is_control(code) ? 0 : length;
}

size_t text_clean_line(char *line, size_t size, const char *text)
{
    size_t end = 0;
    while (*text != '\0') {
        const size_t length = text_character_length(text);
        if (end + length + (length == 0) >= size) {
            break;
        }
        if (length == 0) {
            line[end++] = (unsigned char)*text++ < 0x80 ? ' ' : '?';
        }
        memcpy(&line[end], text, length);
        end += length;
        text += length;
    }
    line[end] = '\0';
    return end;
}
