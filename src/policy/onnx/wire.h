/* Reading the long lists of a tree ensemble where they lie in the file.
 *
 * Exporters write each element of these lists as a field of its own, and protobuf-c takes some
 * twenty times their size to unpack that. So it gets a copy of the file without them. */
#ifndef SMALTO_POLICY_ONNX_WIRE_H
#define SMALTO_POLICY_ONNX_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/file.h"

typedef struct {
    const uint8_t *at, *end;
} wire_span;

/* Writes the file to `out`, which may be NULL, and returns the size; 0 if it has no tree lists.
 * Each such attribute keeps only its name, and gets its place in the file as its integer. */
size_t wire_without_lists(uint8_t *out, const file_content *content);

/* The lists of an attribute, by their field numbers. */
typedef enum {
    WIRE_FLOATS = 7,
    WIRE_INTEGERS = 8,
    WIRE_TEXTS = 9
} wire_elements;

/* The elements that are still to come. A copy reads them again; a zeroed one has none. */
typedef struct {
    wire_elements elements;
    wire_span fields, packed;
} wire_list;

/* The list of the attribute at `place`. It lasts until the content moves. */
wire_list wire_open(const file_content *content, int64_t place, wire_elements elements);

/* Each is false after the last element. A damaged list ends early. */
bool wire_integer(int64_t *value, wire_list *list);
bool wire_float(double *value, wire_list *list);
bool wire_text(wire_span *text, wire_list *list);

size_t wire_count(wire_list list);
bool wire_equals(wire_span text, const char *other);

#endif
