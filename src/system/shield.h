/* A shield: regions of the state, each with the actions that it allows. docs/shield.md has the
 * file.
 *
 * Regions are closed boxes, and the first that holds the state at the start of a step counts. If it
 * does not allow the controller's choice, its fallback is taken instead. */
#ifndef SMALTO_SYSTEM_SHIELD_H
#define SMALTO_SYSTEM_SHIELD_H

#include <stdint.h>

#include "numeric/box_index.h"
#include "system/model.h"

/* The limits that docs/shield.md states. */
enum {
    SHIELD_FORMAT = 1,
    SHIELD_MAX_ACTIONS = 64,
    SHIELD_MAX_INPUTS = 64,
    SHIELD_MAX_REGIONS = 200000,
    SHIELD_MAX_BYTES = 64 << 20
};

/* Bit i stands for action i. */
typedef uint64_t action_set;

static inline action_set action_bit(size_t action)
{
    return (action_set)1 << action;
}

static inline action_set action_set_all(const model *loop)
{
    return loop->action_count < SHIELD_MAX_ACTIONS ? action_bit(loop->action_count) - 1
                                                   : UINT64_MAX;
}

/* The lowest action of a set that is not empty. */
static inline size_t action_set_first(action_set actions)
{
    return (size_t)__builtin_ctzll(actions);
}

typedef struct {
    action_set allowed;
    size_t fallback; /* One of them. */
} shield_rule;

struct shield {
    const char *path;
    char hash[SHA256_TEXT_SIZE];
    size_t input_count;
    const size_t *inputs; /* The model's variables that it reads. */
    bool timed;           /* Whether it reads the step too. */
    size_t count;
    const interval *boxes; /* For each region: a side for each input, then one for the step. */
    const shield_rule *rules;
    box_index index;
};

static inline const interval *shield_box(const shield *table, size_t region)
{
    return table->boxes + region * (table->input_count + 1);
}

/* What becomes of `action` in a region; `count` stands for the states in none. */
static inline size_t shield_apply(const shield *table, size_t region, size_t action)
{
    const bool stands =
        region == table->count || (table->rules[region].allowed & action_bit(action)) != 0;
    return stands ? action : table->rules[region].fallback;
}

/* The region that counts for these values of the model's variables, or `count`. */
size_t shield_find(const shield *table, const double *variables, size_t step);

/* Refuses a model whose controller no shield can stand behind. */
smalto_status shield_check_model(const model *loop, smalto_error *error);

/* Reads the bytes of the shield file `path` for this model, and decodes them in place. The shield
 * lives in `memory`. */
smalto_status shield_read(const shield **table, arena *memory, file_content *content,
                          const char *path, const model *loop, smalto_error *error);

/* Makes the bytes of the file, for the caller to free. It needs neither the hash nor the index. */
smalto_status shield_write(file_content *file, const shield *table, const model *loop,
                           smalto_error *error);

/* How many regions any shield of this model can have and still be read back. */
size_t shield_capacity(const model *loop);

#endif
