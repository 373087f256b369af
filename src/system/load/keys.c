#include "system/load/keys.h"

#include <stdbool.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

const key_list model_keys[KEYS_COUNT] = {
    [KEYS_MODEL] = {"model", LIST("format", "name", "description", "$schema", "constants",
                                  "initial", "integers", "domain", "controller", "actions",
                                  "shield", "faults", "noise", "let", "next", "ode", "period",
                                  "fail", "reach", "final", "horizon", "threshold")},
    [KEYS_CONTROLLER] = {"controller",
                         LIST("network", "inputs", "select", "action", "controls", "regions",
                              "grid", "output_error", "scaling", "arithmetic", "output")},
    [KEYS_NETWORKS] = {"networks", LIST("by", "files")},
    [KEYS_REGION] = {"region", LIST("box", "controls")},
    [KEYS_GRID] = {"grid", LIST("range", "cells")},
    [KEYS_ACTION] = {"action", LIST("name", "set")},
};

void key_room_add(key_room *room, const char *key)
{
    bool known = key == NULL || room->count == KEY_ROOM_SIZE;
    for (size_t i = 0; i < room->count && !known; i++) {
        known = strcmp(room->keys[i], key) == 0;
    }
    if (!known) {
        room->keys[room->count++] = key;
    }
}
