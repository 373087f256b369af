#include "report/csv.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

enum {
    MEMO_BITS = 14,
    BLOCK_SIZE = 1 << 16
};

/* Neighbouring cells share their edges and often their bounds, and finding the shortest digits
 * costs far more than copying them. */
typedef struct {
    uint64_t bits;
    size_t length; /* 0 in an empty slot. */
    char text[NUMBER_TEXT_SIZE];
} memo_slot;

static void write_doubling_quotes(FILE *stream, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '"') {
            fputc('"', stream);
        }
        fputc(*text, stream);
    }
}

void csv_write_text(FILE *stream, const char *text, const char *suffix)
{
    const char *const special = ",;\"\t\r\n";
    const char first = text[strspn(text, " \t\r\n")];
    const bool formula = first != '\0' && strchr("=+-@", first) != NULL;
    const char *quote =
        strpbrk(text, special) != NULL || strpbrk(suffix, special) != NULL ? "\"" : "";
    fprintf(stream, "%s%s", quote, formula ? "'" : "");
    write_doubling_quotes(stream, text);
    write_doubling_quotes(stream, suffix);
    fputs(quote, stream);
}

/* Writes the number and a comma, using up to NUMBER_TEXT_SIZE bytes, and returns the new end. */
static char *put_number(char *end, memo_slot *memo, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    memo_slot *slot = &memo[((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15U) >> (64 - MEMO_BITS)];
    if (slot->length == 0 || slot->bits != bits) {
        slot->bits = bits;
        slot->length = number_format(slot->text, value);
    }
    memcpy(end, slot->text, NUMBER_TEXT_SIZE);
    end[slot->length] = ',';
    return end + slot->length + 1;
}

void csv_write_heading(FILE *stream, const model *loop, size_t sides, const char *rest)
{
    for (size_t i = 0; i < 2 * sides; i++) {
        csv_write_text(stream, loop->variables[i / 2].name, i % 2 == 0 ? "_lo" : "_hi");
        fputc(',', stream);
    }
    fprintf(stream, "%s\n", rest);
}

void csv_write_intervals(FILE *stream, const interval *ends, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char low[NUMBER_TEXT_SIZE];
        char high[NUMBER_TEXT_SIZE];
        number_format(low, ends[i].lo);
        number_format(high, ends[i].hi);
        fprintf(stream, "%s,%s,", low, high);
    }
}

void csv_write_invariant(FILE *stream, const model *loop, const cell_map *set)
{
    csv_write_heading(stream, loop, set->sides, "may_fail");
    for (size_t i = 0; i < set->count; i++) {
        csv_write_intervals(stream, &set->boxes[i * set->sides], set->sides);
        fputs(set->bounds[i].hi > 0 ? "1\n" : "0\n", stream);
    }
}

smalto_status csv_write_cells(FILE *stream, const model *loop, const cell_map *map, bool numbered,
                              smalto_error *error)
{
    const size_t longest_row = (2 * map->sides + 4) * NUMBER_TEXT_SIZE;
    memo_slot *memo = calloc((size_t)1 << MEMO_BITS, sizeof *memo);
    char *block = malloc(BLOCK_SIZE + longest_row);
    if (memo == NULL || block == NULL) {
        free(memo);
        free(block);
        return FAIL_MEMORY(error);
    }
    csv_write_heading(stream, loop, loop->state_count,
                      numbered ? "lower,upper,verdict,state" : "lower,upper,verdict");
    char *end = block;
    for (size_t cell = 0; cell < map->count; cell++) {
        const interval *box = &map->boxes[cell * map->sides];
        const interval bounds = map->bounds[cell];
        for (size_t i = 0; i < map->sides; i++) {
            end = put_number(put_number(end, memo, box[i].lo), memo, box[i].hi);
        }
        end = put_number(put_number(end, memo, bounds.lo), memo, bounds.hi);
        end = stpcpy(end, verdict_name(verdict_of(loop, bounds)));
        if (numbered) {
            *end++ = ',';
            end += number_format(end, (double)cell);
        }
        *end++ = '\n';
        if (end - block >= BLOCK_SIZE || cell + 1 == map->count) {
            fwrite(block, 1, (size_t)(end - block), stream);
            end = block;
        }
    }
    free(memo);
    free(block);
    return SMALTO_OK;
}
