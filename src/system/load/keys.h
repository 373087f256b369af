/* The keys that each kind of object in a model file may have. */
#ifndef SMALTO_SYSTEM_LOAD_KEYS_H
#define SMALTO_SYSTEM_LOAD_KEYS_H

typedef enum {
    KEYS_MODEL,
    KEYS_CONTROLLER,
    KEYS_NETWORKS,
    KEYS_REGION,
    KEYS_GRID,
    KEYS_ACTION,
    KEYS_FAULT,
    KEYS_NOISE,
    KEYS_COUNT
} key_set;

typedef struct {
    const char *name;        /* Its definition's name in schema/model.schema.json. */
    const char *const *keys; /* NULL ends the list. */
} key_list;

extern const key_list model_keys[KEYS_COUNT];

#endif
