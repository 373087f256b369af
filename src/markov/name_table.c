#include "markov/name_table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* The slot that holds the name, or the empty one where it belongs. */
static size_t slot_of(const name_table *table, const char *name, size_t length)
{
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (unsigned char)name[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    size_t slot = (size_t)(hash >> 32) & (table->slot_count - 1);
    while (table->slots[slot] != 0) {
        const char *known = table->names[table->slots[slot] - 1];
        if (strncmp(known, name, length) == 0 && known[length] == '\0') {
            break;
        }
        slot = (slot + 1) & (table->slot_count - 1);
    }
    return slot;
}

static bool grow(name_table *table)
{
    const size_t slot_count = table->slot_count > 0 ? 2 * table->slot_count : 16;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (size_t i = 0; i < table->count; i++) {
        slots[slot_of(table, table->names[i], strlen(table->names[i]))] = (uint32_t)i + 1;
    }
    return true;
}

uint32_t name_table_find(const name_table *table, const char *name, size_t length)
{
    return table->count > 0 ? table->slots[slot_of(table, name, length)] - 1 : NAME_NONE;
}

uint32_t name_table_add(name_table *table, const char *name, size_t length)
{
    const uint32_t known = name_table_find(table, name, length);
    if (known != NAME_NONE) {
        return known;
    }
    if (!ARRAY_RESERVE(table->names, table->capacity, table->count + 1) ||
        (2 * table->count >= table->slot_count && !grow(table))) {
        return NAME_NONE;
    }
    char *copy = strndup(name, length);
    if (copy == NULL) {
        return NAME_NONE;
    }
    const size_t slot = slot_of(table, name, length);
    table->names[table->count++] = copy;
    table->slots[slot] = (uint32_t)table->count;
    return (uint32_t)table->count - 1;
}

void name_table_free(name_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        free(table->names[i]);
    }
    free(table->names);
    free(table->slots);
    *table = (name_table){0};
}
