#include "system/load/keys.h"

#include <stddef.h>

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
    [KEYS_FAULT] = {"fault", LIST("kind", "probability", "name", "when", "persist", "group", "with",
                                  "set", "first", "inputs")},
    [KEYS_NOISE] = {"noise", LIST("normal", "uniform", "range", "values", "probabilities")},
};
