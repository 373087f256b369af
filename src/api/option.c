#include "api/option.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/suggest.h"

/* 2^64, the first number that `whole` cannot hold. */
static const double WHOLE_END = 0x1p64;

const char *option_range(char text[OPTION_RANGE_SIZE], const smalto_option *entry)
{
    char least[NUMBER_TEXT_SIZE];
    char most[NUMBER_TEXT_SIZE];
    number_format(least, entry->least);
    number_format(most, entry->most);
    if (entry->kind == SMALTO_OPTION_BYTES) {
        snprintf(text, OPTION_RANGE_SIZE, "at least %.0fM", entry->least / (1 << 20));
    } else if (entry->kind != SMALTO_OPTION_NUMBER && entry->kind != SMALTO_OPTION_WHOLE) {
        text[0] = '\0';
    } else if (entry->most == 0) {
        snprintf(text, OPTION_RANGE_SIZE, "%s %s", entry->above ? "above" : "at least", least);
    } else if (entry->above) {
        snprintf(text, OPTION_RANGE_SIZE, "above %s and at most %s", least, most);
    } else {
        snprintf(text, OPTION_RANGE_SIZE, "from %s to %s", least, most);
    }
    return text;
}

static smalto_status read_choice(option_value *value, const smalto_option *entry,
                                 smalto_error *error)
{
    char words[256];
    snprintf(words, sizeof words, "%s", entry->value);
    suggestion nearest = {.word = value->text};
    char *rest = NULL;
    value->whole = 0;
    for (const char *word = strtok_r(words, "|", &rest); word != NULL;
         word = strtok_r(NULL, "|", &rest)) {
        if (strcmp(word, value->text) == 0) {
            return SMALTO_OK;
        }
        suggest_offer(&nearest, word);
        value->whole++;
    }
    if (nearest.best != NULL) {
        return FAIL_INPUT(error, "--%s takes %s, not \"%s\"; did you mean %s?", entry->name,
                          entry->value, value->text, nearest.best);
    }
    return FAIL_INPUT(error, "--%s takes %s, not \"%s\"", entry->name, entry->value, value->text);
}

/* The bytes in a unit such as "M", "MB" or "MiB"; 0 if it is none. */
static double unit_size(const char *unit)
{
    static const char letters[] = "KMGT";
    if (*unit == '\0') {
        return 1;
    }
    const char *letter = strchr(letters, toupper((unsigned char)*unit));
    const char *rest = unit + 1;
    if (letter == NULL ||
        !(*rest == '\0' || strcasecmp(rest, "B") == 0 || strcasecmp(rest, "iB") == 0)) {
        return 0;
    }
    return ldexp(1, 10 * (int)(letter - letters + 1));
}

/* Plain digits are read as an integer, since a seed may have more of them than a double holds. */
static bool read_digits(uint64_t *whole, const char *text)
{
    *whole = 0;
    for (; isdigit((unsigned char)*text); text++) {
        if (__builtin_mul_overflow(*whole, 10U, whole) ||
            __builtin_add_overflow(*whole, (unsigned)(*text - '0'), whole)) {
            return false;
        }
    }
    return *text == '\0';
}

static bool read_number(option_value *value, smalto_option_kind kind)
{
    const size_t length = number_parse(&value->number, NULL, value->text);
    const char *rest = value->text + length;
    if (length == 0 || (kind == SMALTO_OPTION_BYTES ? unit_size(rest) == 0 : *rest != '\0')) {
        return false;
    }
    if (kind == SMALTO_OPTION_NUMBER) {
        return isfinite(value->number);
    }
    if (read_digits(&value->whole, value->text)) {
        return true;
    }
    if (kind == SMALTO_OPTION_BYTES) {
        value->number = floor(value->number * unit_size(rest));
    }
    if (value->number < 0 || value->number >= WHOLE_END || value->number != floor(value->number)) {
        return false;
    }
    value->whole = (uint64_t)value->number;
    return true;
}

static bool is_in_range(const smalto_option *entry, double number)
{
    return (entry->above ? number > entry->least : number >= entry->least) &&
           (entry->most == 0 || number <= entry->most);
}

smalto_status option_read(option_value *value, const smalto_option *entry, const char *text,
                          smalto_error *error)
{
    value->text = text;
    if (text[0] == '\0') {
        return FAIL_INPUT(error, "--%s has an empty value; write --%s %s", entry->name, entry->name,
                          entry->value);
    }
    const char *wanted = NULL;
    switch (entry->kind) {
    case SMALTO_OPTION_CHOICE:
        return read_choice(value, entry, error);
    case SMALTO_OPTION_NUMBER:
        wanted = "a number";
        break;
    case SMALTO_OPTION_WHOLE:
        wanted = "a whole number";
        break;
    case SMALTO_OPTION_BYTES:
        wanted = "a size such as 500M or 4G";
        break;
    default:
        return SMALTO_OK;
    }
    if (read_number(value, entry->kind) && is_in_range(entry, value->number)) {
        return SMALTO_OK;
    }
    char range[OPTION_RANGE_SIZE];
    const bool comma = strchr(text, ',') != NULL;
    return FAIL_INPUT(error, "--%s takes %s, %s, not \"%s\"%s", entry->name, wanted,
                      option_range(range, entry), text,
                      comma ? "; write it without a comma, with a point for decimals" : "");
}

smalto_status option_add(option_value *value, arena *memory, const smalto_option *entry,
                         const char *text, smalto_error *error)
{
    option_value grown = *value;
    const char *copy = arena_text(memory, text);
    /* The list doubles whenever its length is a power of two. */
    if ((grown.count & (grown.count - 1)) == 0) {
        grown.texts = arena_array(memory, 2 * grown.count + 1, sizeof *grown.texts);
        for (size_t i = 0; grown.texts != NULL && i < grown.count; i++) {
            grown.texts[i] = value->texts[i];
        }
    }
    if (copy == NULL || grown.texts == NULL) {
        return FAIL_MEMORY(error);
    }
    TRY(option_read(&grown, entry, copy, error));
    grown.texts[grown.count++] = copy;
    *value = grown;
    return SMALTO_OK;
}
