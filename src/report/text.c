#include "report/text.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unicode/utf.h>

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

/* As in JSON, a double stands for the shortest decimal that reads back as it. */
static double rounded(double value, int digits, rounding way)
{
    char text[NUMBER_TEXT_SIZE];
    double ends[2] = {value, value};
    number_parse(&ends[0], NULL, number_format_down(text, value, digits));
    number_parse(&ends[1], NULL, number_format_up(text, value, digits));
    return way == ROUND_NEAR || ends[0] == value || ends[1] == value ? value
                                                                     : ends[way == ROUND_UP];
}

phrase phrase_rounded(double value, int digits, rounding way)
{
    return phrase_number(rounded(value, digits, way), digits);
}

phrase phrase_share(double share, rounding way)
{
    const int digits = share < 0.01 ? 2 : 3;
    if (share > 0.999 && share < 1) {
        return phrase_of(way == ROUND_UP ? "under 100%%" : "over 99.9%%");
    }
    if (share > 0 && share < 1e-5) {
        return phrase_of(way == ROUND_DOWN ? "over 0%%" : "under 0.001%%");
    }
    return phrase_of("%s%%", phrase_number(100 * rounded(share, digits, way), digits).text);
}

phrase phrase_volume(const cell_tally *tally, verdict judged)
{
    return phrase_share(tally->volume[judged], judged == VERDICT_UNDECIDED ? ROUND_UP : ROUND_DOWN);
}

/* Rounded down. */
static double thousandths(double share)
{
    const double nearest = round(1000 * share);
    return nearest / 1000 <= share ? nearest : nearest - 1;
}

phrase phrase_safe_share(const cell_tally *tally)
{
    const double least = thousandths(tally->volume[VERDICT_SAFE]);
    const double most = 1000 - thousandths(tally->volume[VERDICT_UNSAFE]);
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

double text_as_written(interval enclosure)
{
    for (int digits = 1; digits < DBL_DECIMAL_DIG; digits++) {
        char text[NUMBER_TEXT_SIZE];
        double value = NAN;
        number_parse(&value, NULL, number_format_up(text, enclosure.lo, digits));
        if (value <= enclosure.hi) {
            return value;
        }
    }
    return interval_middle(enclosure);
}

phrase phrase_threshold(const model *loop)
{
    const double value = text_as_written(loop->threshold);
    return rounded(value, 12, ROUND_DOWN) == value ? phrase_number(value, 12) : phrase_exact(value);
}

size_t text_character_length(const char *text)
{
    uint32_t code = 0;
    const size_t length = utf8_decode(&code, text);
    /* Cairo refuses Unicode's noncharacters. */
    return U_IS_UNICODE_NONCHAR(code) || utf8_is_control(code) ? 0 : length;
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
            uint32_t code = 0;
            const size_t skipped = utf8_decode(&code, text);
            line[end++] = skipped > 0 && utf8_is_control(code) ? ' ' : '?';
            text += skipped > 0 ? skipped : 1;
        }
        memcpy(&line[end], text, length);
        end += length;
        text += length;
    }
    line[end] = '\0';
    return end;
}
