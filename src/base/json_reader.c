#include "base/json_reader.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/array.h"
#include "base/number.h"

typedef struct {
    const char *at;
    unsigned line;
    const char *name;
    arena *memory;
    smalto_error *error;
} reader;

__attribute__((format(printf, 2, 3))) static void complain(const reader *in, const char *format,
                                                           ...)
{
    char cause[SMALTO_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(in->error, SMALTO_ERR_INPUT, "%s:%u: %s", in->name, in->line, cause);
}

#define REFUSE(in, ...) (complain(in, __VA_ARGS__), SMALTO_ERR_INPUT)

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Says what should have stood here, and what does. */
static smalto_status expected(const reader *in, const char *wanted)
{
    if (*in->at == '\0') {
        return REFUSE(in, "the text ends where %s should follow; is it cut short?", wanted);
    }
    if (*in->at == '\'' || starts(in->at, "\u201c") || starts(in->at, "\u201d") ||
        starts(in->at, "\u2018")) {
        return REFUSE(in, "JSON needs straight double quotes (\") around text");
    }
    int length = 1;
    while (((unsigned char)in->at[length] & 0xC0) == 0x80 ||
           (length < 24 && (unsigned char)in->at[length] >= ' ')) {
        length++;
    }
    return REFUSE(in, "expected %s before `%.*s`", wanted, length, in->at);
}

static smalto_status skip_blanks(reader *in)
{
    for (;;) {
        const char c = *in->at;
        if (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
            in->line += c == '\n';
            in->at++;
        } else if (starts(in->at, "\u00a0")) {
            in->at += strlen("\u00a0");
        } else if (c == '#' || starts(in->at, "//")) {
            in->at += strcspn(in->at, "\n");
        } else if (starts(in->at, "/*")) {
            const reader opening = *in;
            for (in->at += 2; !starts(in->at, "*/"); in->at++) {
                if (*in->at == '\0') {
                    return REFUSE(&opening, "this comment never ends; close it with */");
                }
                in->line += *in->at == '\n';
            }
            in->at += 2;
        } else {
            return SMALTO_OK;
        }
    }
}

/* Reads \uXXXX. */
static bool read_unit(uint32_t *unit, reader *in)
{
    if (!starts(in->at, "\\u")) {
        return false;
    }
    char digits[5] = {0};
    for (size_t i = 0; i < 4; i++) {
        digits[i] = in->at[2 + i];
        if (digits[i] == '\0' || strchr("0123456789abcdefABCDEF", digits[i]) == NULL) {
            return false;
        }
    }
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    in->at += 6;
    return true;
}

static smalto_status read_escape(char **out, reader *in)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = strchr(letters, in->at[1]);
    if (letter != NULL) {
        *(*out)++ = meanings[letter - letters];
        in->at += 2;
        return SMALTO_OK;
    }
    uint32_t code = 0;
    uint32_t low = 0;
    if (!read_unit(&code, in)) {
        return REFUSE(in, "this backslash starts no escape; in a path, write / instead");
    }
    if (U16_IS_LEAD(code) && read_unit(&low, in) && U16_IS_TRAIL(low)) {
        code = (uint32_t)U16_GET_SUPPLEMENTARY(code, low);
    } else if (code == 0 || U_IS_SURROGATE(code)) {
        return REFUSE(in, "\\u%04x is not a character that text can hold; remove it", code);
    }
    size_t length = 0;
    U8_APPEND_UNSAFE((uint8_t *)*out, length, code);
    *out += length;
    return SMALTO_OK;
}

static smalto_status read_string(const char **text, reader *in)
{
    const char *end = ++in->at;
    for (; *end != '"'; end++) {
        end += *end == '\\';
        if (*end == '\0' || *end == '\n') {
            return REFUSE(in, "this text has no closing quote on its line");
        }
    }
    char *out = arena_take(in->memory, (size_t)(end - in->at) + 1);
    if (out == NULL) {
        return FAIL_MEMORY(in->error);
    }
    *text = out;
    while (in->at < end) {
        if (*in->at == '\\') {
            TRY(read_escape(&out, in));
        } else {
            *out++ = *in->at++;
        }
    }
    *out = '\0';
    in->at++;
    return SMALTO_OK;
}

static smalto_status read_number(json_value *value, reader *in, size_t length)
{
    const char *end = in->at + length;
    /* In a list, 0,5 may be two numbers; 0,05 cannot. */
    const bool in_list = value->parent != NULL && value->parent->type == JSON_ARRAY;
    if (end[0] == ',' && is_digit(end[1]) && (!in_list || (end[1] == '0' && is_digit(end[2])))) {
        const int digits = (int)strspn(end + 1, "0123456789");
        return REFUSE(in, "%.*s has a comma in it; write a decimal point, and no separators",
                      (int)length + 1 + digits, in->at);
    }
    if (!isfinite(value->number)) {
        return REFUSE(in, "%.*s is too large; numbers end near 1.8e308", (int)length, in->at);
    }
    char *text = arena_take(in->memory, length + 1);
    if (text == NULL) {
        return FAIL_MEMORY(in->error);
    }
    text[length] = '\0';
    value->text = memcpy(text, in->at, length);
    value->type = JSON_NUMBER;
    in->at = end;
    return SMALTO_OK;
}

static smalto_status read_word(json_value *value, reader *in)
{
    static const struct {
        const char *word;
        json_type type;
        double number;
    } words[] = {{"true", JSON_BOOLEAN, 1},  {"True", JSON_BOOLEAN, 1}, {"false", JSON_BOOLEAN, 0},
                 {"False", JSON_BOOLEAN, 0}, {"null", JSON_NULL, 0},    {"None", JSON_NULL, 0}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (starts(in->at, words[i].word)) {
            value->type = words[i].type;
            value->number = words[i].number;
            in->at += strlen(words[i].word);
            return SMALTO_OK;
        }
    }
    const char *bare = in->at + (*in->at == '-');
    if (starts(bare, "NaN") || starts(bare, "Infinity")) {
        return REFUSE(in, "NaN and Infinity are not JSON; write a finite number");
    }
    return expected(in, "a value (names and expressions go in double quotes)");
}

static int compare_members(const void *left, const void *right)
{
    const json_value *a = *(const json_value *const *)left;
    const json_value *b = *(const json_value *const *)right;
    const int order = strcmp(a->key, b->key);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

static smalto_status refuse_duplicates(const json_value *object, reader *in)
{
    if (object->count < 2) {
        return SMALTO_OK;
    }
    const json_value **members = calloc(object->count, sizeof(const json_value *));
    if (members == NULL) {
        return FAIL_MEMORY(in->error);
    }
    size_t count = 0;
    JSON_EACH (member, object) {
        members[count++] = member;
    }
    qsort(members, count, sizeof(const json_value *), compare_members);
    smalto_status status = SMALTO_OK;
    for (size_t i = 1; i < count && status == SMALTO_OK; i++) {
        if (strcmp(members[i - 1]->key, members[i]->key) == 0) {
            in->line = members[i]->line;
            status = REFUSE(in, "duplicate key \"%s\", first given on line %u; keep one of them",
                            members[i]->key, members[i - 1]->line);
        }
    }
    free(members);
    return status;
}

static smalto_status read_key(json_value *member, reader *in)
{
    if (*in->at != '"') {
        return expected(in, "a key in double quotes");
    }
    TRY(read_string(&member->key, in));
    TRY(skip_blanks(in));
    if (*in->at != ':') {
        return expected(in, "a colon");
    }
    in->at++;
    return skip_blanks(in);
}

static smalto_status read_value(json_value *value, reader *in, unsigned depth);

static smalto_status read_children(json_value *container, reader *in, unsigned depth)
{
    const bool object = *in->at++ == '{';
    const char closing = object ? '}' : ']';
    container->type = object ? JSON_OBJECT : JSON_ARRAY;
    const json_value **link = &container->first;
    TRY(skip_blanks(in));
    while (*in->at != closing) {
        json_value *child = arena_take(in->memory, sizeof *child);
        if (child == NULL) {
            return FAIL_MEMORY(in->error);
        }
        *child = (json_value){.line = in->line, .parent = container};
        *link = child;
        link = &child->next;
        container->count++;
        if (object) {
            TRY(read_key(child, in));
        }
        TRY(read_value(child, in, depth + 1));
        TRY(skip_blanks(in));
        if (*in->at == ',') {
            in->at++;
            TRY(skip_blanks(in));
        } else if (child->type == JSON_NUMBER && *in->at != '\0' && strchr("+-*/^", *in->at)) {
            return REFUSE(in, "an expression must stand in double quotes");
        } else if (*in->at != closing) {
            return expected(in, object ? "a comma or }" : "a comma or ]");
        }
    }
    in->at++;
    return object ? refuse_duplicates(container, in) : SMALTO_OK;
}

static smalto_status read_value(json_value *value, reader *in, unsigned depth)
{
    if (*in->at == '{' || *in->at == '[') {
        if (depth >= JSON_MAX_DEPTH) {
            return REFUSE(in, "brackets nest deeper than the limit of %d", JSON_MAX_DEPTH);
        }
        return read_children(value, in, depth);
    }
    if (*in->at == '"') {
        value->type = JSON_STRING;
        return read_string(&value->text, in);
    }
    const size_t length = number_parse(&value->number, NULL, in->at);
    return length > 0 ? read_number(value, in, length) : read_word(value, in);
}

smalto_status json_parse(const json_value **root, arena *memory, const char *text, const char *name,
                         smalto_error *error)
{
    reader in = {text, 1, name, memory, error};
    json_value *value = arena_take(memory, sizeof *value);
    if (value == NULL) {
        return FAIL_MEMORY(error);
    }
    TRY(skip_blanks(&in));
    if (*in.at == '\0') {
        return REFUSE(&in, "the file is empty; it should hold a JSON object");
    }
    *value = (json_value){.line = in.line};
    TRY(read_value(value, &in, 0));
    TRY(skip_blanks(&in));
    if (*in.at != '\0') {
        return expected(&in, "the end of the file");
    }
    *root = value;
    return SMALTO_OK;
}

const json_value *json_find(const json_value *object, const char *key)
{
    JSON_EACH (member, object) {
        if (member->key != NULL && strcmp(member->key, key) == 0) {
            return member->type != JSON_NULL ? member : NULL;
        }
    }
    return NULL;
}

bool json_get_number(double *number, const json_value *value)
{
    *number = value->number;
    return value->type == JSON_NUMBER ||
           (value->type == JSON_STRING && value->text[0] != '\0' &&
            number_parse(number, NULL, value->text) == strlen(value->text) && isfinite(*number));
}

const char *json_type_name(json_type type)
{
    static const char *const names[] = {"null", "true or false", "a number",
                                        "text", "a list",        "an object"};
    return names[type];
}

void json_path(char *text, size_t size, const json_value *value)
{
    text[0] = '\0';
    if (value->parent != NULL) {
        json_path(text, size, value->parent);
    }
    const size_t used = strlen(text);
    if (value->key != NULL) {
        (void)snprintf(text + used, size - used, "%s%s", used > 0 ? "." : "", value->key);
    } else if (value->parent != NULL) {
        size_t index = 0;
        for (const json_value *before = value->parent->first; before != value;
             before = before->next) {
            index++;
        }
        (void)snprintf(text + used, size - used, "[%zu]", index);
    }
}

void json_locate(smalto_error *error, const char *name, const json_value *value)
{
    if (value->parent != NULL || value->key != NULL) {
        char path[JSON_PATH_SIZE];
        json_path(path, sizeof path, value);
        error_prefix(error, "%s: ", path);
    }
    if (value->line > 0) {
        error_prefix(error, "%s:%u: ", name, value->line);
    }
}
