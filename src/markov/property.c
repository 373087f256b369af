#include "markov/property.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "base/number.h"
#include "numeric/rounding.h"

enum {
    DEEPEST = 200,
    LARGEST_FILE = 1 << 24,
    QUOTED_LENGTH = 24
};

static const double MOST_STEPS = 1e15;
static const char WORD_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

typedef struct {
    property_list *list;
    property *current;
    const char *source;
    const char *at;         /* The next token. */
    const char *token_end;  /* The end of the last one. */
    const char *line_start; /* Of the line that `at` is in. */
    size_t line;
    int depth;
    smalto_error *error;
} parser;

/* Moves past `length` bytes, and the blanks and comments after them. */
static void advance(parser *self, size_t length)
{
    self->token_end = self->at += length;
    for (;;) {
        self->at += strspn(self->at, " \t\r");
        if (self->at[0] == '/' && self->at[1] == '/') {
            self->at += strcspn(self->at, "\n");
        }
        if (*self->at != '\n') {
            return;
        }
        self->line_start = ++self->at;
        self->line++;
    }
}

static bool take(parser *self, const char *symbol)
{
    const bool there = strncmp(self->at, symbol, strlen(symbol)) == 0;
    if (there) {
        advance(self, strlen(symbol));
    }
    return there;
}

static bool take_word(parser *self, const char *word)
{
    return strspn(self->at, WORD_CHARACTERS) == strlen(word) && take(self, word);
}

static smalto_status expected(const parser *self, const char *what)
{
    const size_t rest = strcspn(self->at, "\r\n");
    int length = rest < QUOTED_LENGTH ? (int)rest : QUOTED_LENGTH;
    while (length > 0 && (self->at[length] & 0xc0) == 0x80) {
        length--;
    }
    if (length > 0) {
        error_set(self->error, SMALTO_ERR_INPUT, "expected %s, but found '%.*s'", what, length,
                  self->at);
    } else {
        error_set(self->error, SMALTO_ERR_INPUT, "expected %s, but the text ends", what);
    }
    error_prefix(self->error, "%s:%zu:%zu: ", self->source, self->line,
                 (size_t)(self->at - self->line_start) + 1);
    return SMALTO_ERR_INPUT;
}

static smalto_status emit(parser *self, term_kind kind, uint32_t label)
{
    property *item = self->current;
    if (!ARRAY_RESERVE(item->terms, item->term_capacity, item->term_count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    item->terms[item->term_count++] = (condition_term){kind, label};
    return SMALTO_OK;
}

/* The length of the quoted name at the parser's place, quotes included. */
static smalto_status measure_name(size_t *length, const parser *self)
{
    *length = strcspn(self->at + 1, "\"\n") + 2;
    return self->at[*length - 1] == '"' ? SMALTO_OK : expected(self, "a name that ends in '\"'");
}

static smalto_status parse_label(parser *self)
{
    size_t length;
    TRY(measure_name(&length, self));
    const uint32_t label = name_table_add(&self->list->labels, self->at + 1, length - 2);
    if (label == NAME_NONE) {
        return FAIL_MEMORY(self->error);
    }
    advance(self, length);
    return emit(self, TERM_LABEL, label);
}

static smalto_status parse_condition(parser *self);

static smalto_status parse_operand(parser *self)
{
    bool negated = false;
    while (take(self, "!")) {
        negated = !negated;
    }
    if (*self->at == '"') {
        TRY(parse_label(self));
    } else if (take(self, "(")) {
        TRY(parse_condition(self));
        if (!take(self, ")")) {
            return expected(self, "')'");
        }
    } else if (take_word(self, "true")) {
        TRY(emit(self, TERM_TRUE, 0));
    } else if (take_word(self, "false")) {
        TRY(emit(self, TERM_TRUE, 0));
        negated = !negated;
    } else if (strspn(self->at, WORD_CHARACTERS) > 0) {
        return expected(self, "a label in double quotes (state variables and nested operators are "
                              "not supported, and a shell needs the property in single quotes)");
    } else {
        return expected(self, "a label in double quotes, 'true', 'false', '!' or '('");
    }
    return negated ? emit(self, TERM_NOT, 0) : SMALTO_OK;
}

/* The operators that group to the left, from TERM_IFF, the loosest, down to TERM_AND. */
static smalto_status parse_chain(parser *self, term_kind kind)
{
    const char *const symbol = kind == TERM_AND ? "&" : kind == TERM_OR ? "|" : "<=>";
    for (bool first = true; first || take(self, symbol); first = false) {
        TRY(kind == TERM_AND ? parse_operand(self) : parse_chain(self, kind - 1));
        TRY(first ? SMALTO_OK : emit(self, kind, 0));
    }
    return SMALTO_OK;
}

static smalto_status parse_condition(parser *self)
{
    if (++self->depth > DEEPEST) {
        return expected(self, "a condition nested at most 200 deep");
    }
    TRY(parse_chain(self, TERM_IFF));
    if (take(self, "=>")) {
        TRY(parse_condition(self));
        TRY(emit(self, TERM_IMPLIES, 0));
    }
    self->depth--;
    return SMALTO_OK;
}

static smalto_status parse_step_bound(parser *self)
{
    self->current->steps = SOLVE_UNBOUNDED;
    const bool inclusive = take(self, "<=");
    if (!inclusive && !take(self, "<")) {
        return *self->at == '>' || *self->at == '[' || *self->at == '='
                   ? expected(self, "a step bound of the form <=K or <K")
                   : SMALTO_OK;
    }
    const bool bracketed = take(self, "(");
    double steps;
    bool exact = false;
    const size_t length = number_parse(&steps, &exact, self->at);
    if (length == 0 || !exact || steps != floor(steps) || steps < !inclusive ||
        steps > MOST_STEPS) {
        return expected(self, inclusive ? "a whole number of steps from 0 to 1e15"
                                        : "a whole number of steps from 1 to 1e15");
    }
    self->current->steps = (uint64_t)steps - !inclusive;
    advance(self, length);
    return !bracketed || take(self, ")") ? SMALTO_OK : expected(self, "')'");
}

static smalto_status parse_path(parser *self)
{
    property *item = self->current;
    if (take_word(self, "X")) {
        item->path = PATH_NEXT;
        item->steps = 1;
        TRY(emit(self, TERM_TRUE, 0));
        return parse_condition(self);
    }
    item->path = take_word(self, "G") ? PATH_GLOBALLY : PATH_UNTIL;
    if (item->path == PATH_GLOBALLY || take_word(self, "F")) {
        TRY(emit(self, TERM_TRUE, 0));
    } else {
        TRY(parse_condition(self));
        if (!take_word(self, "U")) {
            return expected(self, "'U' (a path is X a, F a, G a or a U b)");
        }
    }
    TRY(parse_step_bound(self));
    TRY(parse_condition(self));
    return item->path == PATH_GLOBALLY ? emit(self, TERM_NOT, 0) : SMALTO_OK;
}

static smalto_status parse_operator(parser *self)
{
    static const char *const NAMES[] = {"Pminmin", "Pminmax", "Pmaxmin", "Pmaxmax",
                                        "Pmin",    "Pmax",    "P"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (take_word(self, NAMES[i])) {
            const size_t length = strlen(NAMES[i]);
            self->current->directed = length > 1;
            self->current->strategy_max = length > 1 && NAMES[i][3] == 'x';
            self->current->nature_max = NAMES[i][length - 1] == 'x';
            return SMALTO_OK;
        }
    }
    return expected(self, "P, Pmin, Pmax, Pminmin, Pminmax, Pmaxmin or Pmaxmax (rewards, filters "
                          "and constants are not supported)");
}

static smalto_status parse_threshold(parser *self)
{
    double value;
    bool exact;
    const size_t length = number_parse(&value, &exact, self->at);
    if (length == 0 || value < 0.0 || value > 1.0) {
        return expected(self, "a probability between 0 and 1");
    }
    self->current->threshold =
        exact ? (interval){value, value} : (interval){step_down(value), step_up(value)};
    advance(self, length);
    return SMALTO_OK;
}

static smalto_status parse_relation(parser *self)
{
    property *item = self->current;
    if (take(self, "<=")) {
        item->compare = RELATION_AT_MOST;
    } else if (take(self, "<")) {
        item->compare = RELATION_LESS;
    } else if (take(self, ">=")) {
        item->compare = RELATION_AT_LEAST;
    } else if (take(self, ">")) {
        item->compare = RELATION_GREATER;
    } else {
        return take(self, "=") && take(self, "?") ? SMALTO_OK
                                                  : expected(self, "'=?' or a bound such as <=0.1");
    }
    if (!item->directed) {
        /* The bound must hold however the choices are made. */
        item->directed = true;
        item->strategy_max = item->nature_max = item->compare <= RELATION_AT_MOST;
    }
    return parse_threshold(self);
}

static smalto_status parse_name(parser *self)
{
    size_t length;
    TRY(measure_name(&length, self));
    self->current->name = strndup(self->at + 1, length - 2);
    if (self->current->name == NULL) {
        return FAIL_MEMORY(self->error);
    }
    advance(self, length);
    return take(self, ":") ? SMALTO_OK : expected(self, "':' after the property's name");
}

static smalto_status parse_property(parser *self)
{
    property_list *list = self->list;
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1)) {
        return FAIL_MEMORY(self->error);
    }
    self->current = &list->items[list->count++];
    *self->current = (property){0};
    if (*self->at == '"') {
        TRY(parse_name(self));
    }
    const char *start = self->at;
    TRY(parse_operator(self));
    TRY(parse_relation(self));
    if (!take(self, "[")) {
        return expected(self, "'[' and a path");
    }
    TRY(parse_path(self));
    if (!take(self, "]")) {
        return expected(self, "']'");
    }
    self->current->text = strndup(start, (size_t)(self->token_end - start));
    return self->current->text != NULL ? SMALTO_OK : FAIL_MEMORY(self->error);
}

smalto_status property_parse(property_list *list, const char *text, const char *source,
                             smalto_error *error)
{
    parser self = {
        .list = list, .source = source, .at = text, .line_start = text, .line = 1, .error = error};
    advance(&self, 0);
    do {
        TRY(parse_property(&self));
        while (*self.at == ';') {
            advance(&self, 1);
        }
    } while (*self.at != '\0');
    return SMALTO_OK;
}

smalto_status property_read(property_list *list, const char *path, smalto_error *error)
{
    file_content content;
    TRY(file_read(&content, path, LARGEST_FILE, error));
    smalto_status status = file_decode_text(&content, path, error);
    if (status == SMALTO_OK) {
        status = property_parse(list, content.bytes, path, error);
    }
    free(content.bytes);
    return status;
}

void property_list_free(property_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].text);
        free(list->items[i].name);
        free(list->items[i].terms);
    }
    free(list->items);
    name_table_free(&list->labels);
    *list = (property_list){0};
}
