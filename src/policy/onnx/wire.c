#include "policy/onnx/wire.h"

#include <string.h>

/* The protocol-buffer encodings of a field, and the numbers of the fields in onnx.proto. */
enum {
    AS_VARINT = 0,
    AS_FIXED64 = 1,
    AS_BYTES = 2,
    AS_FIXED32 = 5,

    MODEL_GRAPH = 7,
    GRAPH_NODE = 1,
    NODE_OPERATOR = 4,
    NODE_ATTRIBUTE = 5,
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_INTEGER = 3,

    PADDED = 5 /* The bytes of each varint that is written; they hold 35 bits. */
};

typedef struct {
    uint64_t number;
    unsigned encoding;
    wire_span whole, value;
} field;

static size_t span_size(wire_span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool read_varint(uint64_t *value, wire_span *rest)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->at != rest->end; shift += 7) {
        const uint8_t byte = *rest->at++;
        *value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128) {
            return true;
        }
    }
    return false;
}

/* False, with `rest` unchanged, at the end or at a damaged field. */
static inline bool read_field(field *next, wire_span *rest)
{
    wire_span after = *rest;
    uint64_t tag = 0;
    uint64_t size = 0;
    if (!read_varint(&tag, &after)) {
        return false;
    }
    const unsigned encoding = tag & 7;
    const uint8_t *start = after.at;
    if (encoding == AS_FIXED32 || encoding == AS_FIXED64) {
        size = encoding == AS_FIXED32 ? 4 : 8;
    } else if ((encoding != AS_VARINT && encoding != AS_BYTES) || !read_varint(&size, &after)) {
        return false;
    }
    if (encoding == AS_VARINT) {
        size = (size_t)(after.at - start);
        after.at = start;
    }
    if (size > span_size(after)) {
        return false;
    }
    *next = (field){tag >> 3, encoding, {rest->at, after.at + size}, {after.at, after.at + size}};
    rest->at = next->whole.end;
    return true;
}

static bool starts_with(wire_span text, const char *start)
{
    return span_size(text) >= strlen(start) && memcmp(text.at, start, strlen(start)) == 0;
}

bool wire_equals(wire_span text, const char *other)
{
    return span_size(text) == strlen(other) && starts_with(text, other);
}

/* The first text in the field `number` of a message. */
static bool find_text(field *text, wire_span message, uint64_t number)
{
    while (read_field(text, &message)) {
        if (text->number == number && text->encoding == AS_BYTES) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const uint8_t *file;
    uint8_t *out;
    size_t size;
    bool changed;
} copier;

static void put_bytes(copier *copy, wire_span bytes)
{
    if (copy->out != NULL) {
        memcpy(copy->out + copy->size, bytes.at, span_size(bytes));
    }
    copy->size += span_size(bytes);
}

/* A tag and a varint, in 1 + PADDED bytes at `place`. */
static void put_head(const copier *copy, size_t place, unsigned tag, size_t value)
{
    if (copy->out != NULL) {
        copy->out[place] = (uint8_t)tag;
        for (size_t i = 0; i < PADDED; i++) {
            copy->out[place + 1 + i] =
                (uint8_t)((value >> 7 * i & 127) | (i + 1 < PADDED ? 128 : 0));
        }
    }
}

static bool is_tree_list(field *name, wire_span attribute)
{
    static const char suffix[] = "_as_tensor";
    if (!find_text(name, attribute, ATTRIBUTE_NAME)) {
        return false;
    }
    const wire_span text = name->value;
    return (starts_with(text, "nodes_") || starts_with(text, "class_") ||
            starts_with(text, "target_")) &&
           !(span_size(text) > strlen(suffix) &&
             wire_equals((wire_span){text.end - strlen(suffix), text.end}, suffix));
}

/* The fields that lead from a model to an attribute. */
static const unsigned PATH[] = {MODEL_GRAPH, GRAPH_NODE, NODE_ATTRIBUTE};

/* Whether this field of a message at `level` of the path is, or may hold, a tree list. */
static bool is_on_path(field *name, const field *next, size_t level)
{
    if (next->number != PATH[level] || next->encoding != AS_BYTES) {
        return false;
    }
    if (level == 1) {
        return find_text(name, next->value, NODE_OPERATOR) &&
               starts_with(name->value, "TreeEnsemble");
    }
    return level == 0 || is_tree_list(name, next->value);
}

static void copy_message(copier *copy, wire_span message, size_t level)
{
    field next;
    while (read_field(&next, &message)) {
        field name = {0};
        if (!is_on_path(&name, &next, level)) {
            put_bytes(copy, next.whole);
            continue;
        }
        const size_t head = copy->size;
        copy->size += 1 + PADDED;
        if (level < 2) {
            copy_message(copy, next.value, level + 1);
        } else {
            put_bytes(copy, name.whole);
            put_head(copy, copy->size, ATTRIBUTE_INTEGER << 3 | AS_VARINT,
                     (size_t)(next.whole.at - copy->file));
            copy->size += 1 + PADDED;
            copy->changed = true;
        }
        put_head(copy, head, PATH[level] << 3 | AS_BYTES, copy->size - head - 1 - PADDED);
    }
    /* Any damage is left for the unpacker to find. */
    put_bytes(copy, message);
}

size_t wire_without_lists(uint8_t *out, const file_content *content)
{
    copier copy = {.file = (const uint8_t *)content->bytes};
    copy.out = out;
    copy_message(&copy, (wire_span){copy.file, copy.file + content->size}, 0);
    return copy.changed ? copy.size : 0;
}

wire_list wire_open(const file_content *content, int64_t place, wire_elements elements)
{
    const uint8_t *file = (const uint8_t *)content->bytes;
    field attribute;
    if ((uint64_t)place >= content->size ||
        !read_field(&attribute, &(wire_span){file + place, file + content->size})) {
        return (wire_list){0};
    }
    return (wire_list){.elements = elements, .fields = attribute.value};
}

/* Moves to the list's next field: one element, or numbers packed end to end. */
static inline bool advance(wire_list *list, unsigned encoding)
{
    field next;
    while (read_field(&next, &list->fields)) {
        if (next.number == list->elements) {
            list->packed = next.value;
            return next.encoding == encoding || next.encoding == AS_BYTES;
        }
    }
    return false;
}

static inline bool find_number(wire_list *list, unsigned encoding)
{
    while (list->packed.at == list->packed.end) {
        if (!advance(list, encoding)) {
            return false;
        }
    }
    return true;
}

bool wire_integer(int64_t *value, wire_list *list)
{
    uint64_t bits = 0;
    const bool found = find_number(list, AS_VARINT) && read_varint(&bits, &list->packed);
    *value = (int64_t)bits;
    return found;
}

bool wire_float(double *value, wire_list *list)
{
    if (!find_number(list, AS_FIXED32) || span_size(list->packed) < sizeof(float)) {
        return false;
    }
    uint32_t bits = 0;
    for (size_t i = 0; i < sizeof bits; i++) {
        bits |= (uint32_t)*list->packed.at++ << 8 * i;
    }
    float number;
    memcpy(&number, &bits, sizeof number);
    *value = number;
    return true;
}

bool wire_text(wire_span *text, wire_list *list)
{
    const bool found = advance(list, AS_BYTES);
    *text = list->packed;
    return found;
}

size_t wire_count(wire_list list)
{
    size_t count = 0;
    while (list.elements == WIRE_TEXTS    ? wire_text(&(wire_span){0}, &list)
           : list.elements == WIRE_FLOATS ? wire_float(&(double){0}, &list)
                                          : wire_integer(&(int64_t){0}, &list)) {
        count++;
    }
    return count;
}
