#include "abstraction/methods.h"

#include <string.h>

#include "base/array.h"

static const method *const METHODS[] = {&unroll_method, &partition_method};

size_t method_count(void)
{
    return COUNT_OF(METHODS);
}

const method *method_at(size_t index)
{
    return METHODS[index];
}

const method *method_named(const char *name)
{
    for (size_t i = 0; name != NULL && i < COUNT_OF(METHODS); i++) {
        if (strcmp(name, METHODS[i]->name) == 0) {
            return METHODS[i];
        }
    }
    return NULL;
}

const char *method_name(const method *way)
{
    return way != NULL ? way->name : "auto";
}
