/* The keys that each kind of object in a model file may have. */
#ifndef SMALTO_SYSTEM_LOAD_KEYS_H
#define SMALTO_SYSTEM_LOAD_KEYS_H

#include <stddef.h>

typedef enum {
    KEYS_MODEL,
    KEYS_CONTROLLER,
    KEYS_NETWORKS,
    KEYS_REGION,
    KEYS_GRID,
    KEYS_ACTION,
    KEYS_COUNT
} key_set;

typedef struct {
    const char *name;        /* Its definition's name in schema/model.schema.json. */
    const char *const *keys; /* NULL ends the list. */
} key_list;

extern const key_list model_keys[KEYS_COUNT];

enum {
    KEY_ROOM_SIZE = 63
};

/* For a list that is gathered from a table's rows. A zeroed one is empty. */
typedef struct {
    size_t count;
    const char *keys[KEY_ROOM_SIZE + 1];
} key_room;

/* Passes over NULL, and over a key that it has. */
void key_room_add(key_room *room, const char *key);

/* Each fills an empty room, in which its list lives. */
key_list keys_of_fault(key_room *room);
key_list keys_of_noise(key_room *room);

#endif
