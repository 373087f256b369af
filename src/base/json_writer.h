/* Writing JSON to a stream: numbers that read back exactly, and text that is always valid UTF-8.
 *
 *     json_writer json = json_begin(stream);
 *     json_text(&json, "model", name);
 *     json_array(&json, "interval");
 *     json_number(&json, NULL, 0.25);
 *     json_close(&json);
 *     json_end(&json);
 *
 * `key` names the member inside an object, and is NULL inside an array. Nothing is allocated, and
 * write errors stay on the stream for its owner to find. */
#ifndef SMALTO_BASE_JSON_WRITER_H
#define SMALTO_BASE_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    unsigned depth;  /* At most 63. */
    uint64_t arrays; /* A bit for each open level, the innermost lowest: whether it is an array. */
    bool breaks;     /* Whether the next member starts a line. */
    bool empty;      /* Whether the innermost level has no member yet. */
} json_writer;

/* Opens the outermost object. Each of its members gets a line. */
json_writer json_begin(FILE *stream);

/* Closes all that is open, and ends the line. */
void json_end(json_writer *json);

/* Each opens a level, which json_close closes. */
void json_object(json_writer *json, const char *key);
void json_array(json_writer *json, const char *key);
void json_close(json_writer *json);

/* Starts a line for the next member, in a long list. */
void json_line(json_writer *json);

/* A value that is not finite is written as null. */
void json_number(json_writer *json, const char *key, double value);
void json_count(json_writer *json, const char *key, uint64_t value);
void json_bool(json_writer *json, const char *key, bool value);
void json_null(json_writer *json, const char *key);

/* NULL is written as null, and a byte that is not UTF-8 as U+FFFD. Control characters and "<" are
 * escaped, so the result is harmless on a terminal and inside an HTML script element. */
void json_text(json_writer *json, const char *key, const char *text);

/* Writes {"lower": ..., "upper": ...}. */
void json_bounds(json_writer *json, const char *key, double lower, double upper);

#endif
