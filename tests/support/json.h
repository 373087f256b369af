/* Reading the JSON that the program prints. */
#ifndef SMALTO_TESTS_JSON_H
#define SMALTO_TESTS_JSON_H

#include <string.h>

#include "support/test.h"

/* The member at a path such as "worst.lower", as JSON text that lasts until the next call. */
const char *member(const char *json, const char *path);

/* The same as a number; NaN if there is none. */
double number(const char *json, const char *path);

#define CHECK_MEMBER(json, path, expected)                                                         \
    CHECK(strcmp(member(json, path), expected) == 0, "%s is not %s in %s", path, expected, json)

#endif
