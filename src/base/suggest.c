#include "base/suggest.h"

#include <stdbool.h>
#include <string.h>

#include "base/count.h"

enum {
    LONGEST = 64, /* Longer names are not compared, which keeps the cost of an offer constant. */
    SLIP = 4,     /* The cost of a byte added, dropped, changed or swapped with its neighbour. */
    CASE = 1,
    SHORTEST_PREFIX = 3
};

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t change_cost(char a, char b)
{
    if (a == b) {
        return 0;
    }
    return lower_case(a) == lower_case(b) ? CASE : SLIP;
}

static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++) {
        rows[0][j] = j * SLIP;
    }
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i * SLIP;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = smaller(smaller(row[j - 1], above[j]) + SLIP,
                             above[j - 1] + change_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = smaller(row[j], two_above[j - 2] + SLIP);
            }
        }
    }
    return rows[a_length % 3][b_length];
}

void suggest_offer(suggestion *search, const char *name)
{
    if (name == NULL) {
        return;
    }
    const size_t word_length = strnlen(search->word, LONGEST + 1);
    const size_t name_length = strnlen(name, LONGEST + 1);
    if (word_length > LONGEST || name_length > LONGEST) {
        return;
    }
    const size_t distance = edit_distance(search->word, word_length, name, name_length);
    const size_t shorter = smaller(word_length, name_length);
    const size_t longer = word_length + name_length - shorter;
    const size_t slips = (longer + 1) / 3;
    const bool begins = shorter >= SHORTEST_PREFIX && strncmp(search->word, name, shorter) == 0;
    const bool near = begins || distance <= slips * SLIP + CASE;
    if (near && (search->best == NULL || distance < search->distance)) {
        search->best = name;
        search->distance = distance;
    }
}

const char *suggest_nearest(const char *word, const char *const *names, size_t count)
{
    suggestion search = {.word = word};
    for (size_t i = 0; i < count; i++) {
        suggest_offer(&search, names[i]);
    }
    return search.best;
}
