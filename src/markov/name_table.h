/* A table that numbers distinct names from 0. */
#ifndef SMALTO_MARKOV_NAME_TABLE_H
#define SMALTO_MARKOV_NAME_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define NAME_NONE UINT32_MAX

/* A zeroed table is empty. */
typedef struct {
    char **names;
    uint32_t *slots; /* A hash table of 1 + each name's number. */
    size_t count, capacity, slot_count;
} name_table;

/* The number of the name with these `length` bytes, or NAME_NONE. */
uint32_t name_table_find(const name_table *table, const char *name, size_t length);

/* The same, but a new name is added. NAME_NONE if memory ran out. */
uint32_t name_table_add(name_table *table, const char *name, size_t length);

void name_table_free(name_table *table);

#endif
