/* The JSON that Smalto writes is a cJSON tree. These add what cJSON lacks: numbers that read back
 * exactly in any locale, and one place to learn that memory ran out.
 *
 *     cJSON *json = cJSON_CreateObject();
 *     json_text(json, "model", name);
 *     json_number(json_array(json, "shares"), NULL, 0.25);
 *     TRY(json_write(stream, json, error));
 *
 * `key` names the member of an object, and is NULL in an array. Nothing needs checking before the
 * end: `parent` may be NULL, and a tree that lacks an item for want of memory cannot be printed. */
#ifndef SMALTO_BASE_JSON_H
#define SMALTO_BASE_JSON_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* Each returns the new item, which `parent` owns, or NULL. json_add takes `item` either way. */
cJSON *json_add(cJSON *parent, const char *key, cJSON *item);
cJSON *json_object(cJSON *parent, const char *key);
cJSON *json_array(cJSON *parent, const char *key);

/* Takes a finished item of a long array, and keeps only its text, which gets one line. */
void json_row(cJSON *array, cJSON *item);

/* A number that is not finite, and text that is NULL, become null. */
void json_number(cJSON *parent, const char *key, double value);
void json_count(cJSON *parent, const char *key, uint64_t value);
void json_text(cJSON *parent, const char *key, const char *text);
void json_bool(cJSON *parent, const char *key, bool value);
void json_null(cJSON *parent, const char *key);

/* {"lower": ..., "upper": ...} and [..., ...]. */
void json_bounds(cJSON *parent, const char *key, double lower, double upper);
void json_range(cJSON *parent, const char *key, double lo, double hi);

/* Writes the whole tree, or nothing if memory ran out, and deletes it. A byte that is not UTF-8
 * becomes U+FFFD. Control characters and "<" are escaped, so the text is harmless on a terminal and
 * inside an HTML script element. Write errors show on the stream. */
smalto_status json_write(FILE *stream, cJSON *root, smalto_error *error);

/* The same as text from malloc, which is NULL on failure. */
smalto_status json_print(char **text, cJSON *root, smalto_error *error);

#endif
