#include "base/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/utf8.h"

static void write_string(FILE *stream, const char *text)
{
    fputc('"', stream);
    while (*text != '\0') {
        uint32_t code = 0;
        const size_t length = utf8_decode(&code, text);
        if (length == 0) {
            fputs("\\ufffd", stream);
        } else if (code == '"' || code == '\\' || code == '\n') {
            fputc('\\', stream);
            fputc(code == '\n' ? 'n' : (int)code, stream);
        } else if (code == '<' || utf8_is_control(code)) {
            fprintf(stream, "\\u%04" PRIx32, code);
        } else {
            fwrite(text, 1, length, stream);
        }
        text += length > 0 ? length : 1;
    }
    fputc('"', stream);
}

static void start_member(json_writer *json, const char *key)
{
    if (json->depth == 1) {
        fputs(json->empty ? "\n  " : ",\n  ", json->stream);
    } else if (json->breaks) {
        fputs(json->empty ? "\n    " : ",\n    ", json->stream);
    } else if (!json->empty) {
        fputs(", ", json->stream);
    }
    json->empty = json->breaks = false;
    if ((json->arrays & 1) == 0) {
        write_string(json->stream, key != NULL ? key : "");
        fputs(": ", json->stream);
    }
}

static void open_level(json_writer *json, bool array)
{
    fputc(array ? '[' : '{', json->stream);
    json->arrays = json->arrays << 1 | array;
    json->depth++;
    json->empty = true;
}

json_writer json_begin(FILE *stream)
{
    json_writer json = {.stream = stream};
    open_level(&json, false);
    return json;
}

void json_end(json_writer *json)
{
    while (json->depth > 0) {
        json_close(json);
    }
    fputc('\n', json->stream);
}

void json_object(json_writer *json, const char *key)
{
    start_member(json, key);
    open_level(json, false);
}

void json_array(json_writer *json, const char *key)
{
    start_member(json, key);
    open_level(json, true);
}

void json_close(json_writer *json)
{
    if (json->depth == 1 && !json->empty) {
        fputc('\n', json->stream);
    }
    fputc((json->arrays & 1) != 0 ? ']' : '}', json->stream);
    json->arrays >>= 1;
    json->depth--;
    json->empty = false;
}

void json_line(json_writer *json)
{
    json->breaks = true;
}

static void write_word(json_writer *json, const char *key, const char *word)
{
    start_member(json, key);
    fputs(word, json->stream);
}

void json_number(json_writer *json, const char *key, double value)
{
    char text[NUMBER_TEXT_SIZE];
    number_format(text, value);
    write_word(json, key, isfinite(value) ? text : "null");
}

void json_count(json_writer *json, const char *key, uint64_t value)
{
    start_member(json, key);
    fprintf(json->stream, "%" PRIu64, value);
}

void json_bool(json_writer *json, const char *key, bool value)
{
    write_word(json, key, value ? "true" : "false");
}

void json_null(json_writer *json, const char *key)
{
    write_word(json, key, "null");
}

void json_text(json_writer *json, const char *key, const char *text)
{
    if (text == NULL) {
        json_null(json, key);
        return;
    }
    start_member(json, key);
    write_string(json->stream, text);
}

void json_bounds(json_writer *json, const char *key, double lower, double upper)
{
    json_object(json, key);
    json_number(json, "lower", lower);
    json_number(json, "upper", upper);
    json_close(json);
}
