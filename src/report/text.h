/* Short phrases for figures and pages. */
#ifndef SMALTO_REPORT_TEXT_H
#define SMALTO_REPORT_TEXT_H

#include <stddef.h>

#include "abstraction/cells.h"

enum {
    PHRASE_SIZE = 512
};

/* Returned by value, so that `phrase_bounds(x).text` can be an argument. Longer text is cut. */
typedef struct {
    char text[PHRASE_SIZE];
} phrase;

phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
void phrase_append(phrase *start, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A number that is no bound, to `digits` significant digits. */
phrase phrase_number(double value, int digits);

/* The shortest decimal that reads back as the value. */
phrase phrase_exact(double value);

/* "0.25 to 0.2501", rounded outward, or one number if the ends are equal. */
phrase phrase_bounds(interval bounds);

typedef enum {
    ROUND_DOWN,
    ROUND_UP,
    ROUND_NEAR /* For a figure that is not proved. */
} rounding;

/* A number to `digits` significant digits. The double nearest to 0.1 gives 0.1 either way. */
phrase phrase_rounded(double value, int digits, rounding way);

/* "12.3%". Only none is "0%", and only all is "100%". */
phrase phrase_share(double share, rounding way);

/* The share of the starts with a verdict: down if that is proved, and up if it is undecided. */
phrase phrase_volume(const cell_tally *tally, verdict judged);

/* The share of the starts that is safe: from what is proved safe to what is not proved unsafe. */
phrase phrase_safe_share(const cell_tally *tally);

/* "within 7 steps", or "at any time". */
phrase phrase_horizon(const model *loop);

/* A model holds each number as an enclosure. The shortest decimal in it is what the user wrote. */
double text_as_written(interval enclosure);

/* With all its digits. */
phrase phrase_threshold(const model *loop);

/* The length of the printable UTF-8 character at the start of `text`; 0 if there is none. */
size_t text_character_length(const char *text);

/* Copies what fits in `size` bytes as valid UTF-8, with spaces for control characters and question
 * marks for stray bytes. Returns the copy's length. */
size_t text_clean_line(char *line, size_t size, const char *text);

#endif
