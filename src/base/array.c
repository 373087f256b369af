#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool array_grow(void *address, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed > SIZE_MAX / 2 / item_size) {
        return false;
    }
    const size_t roomy = *capacity + *capacity / 2 + 8;
    const size_t count = needed > roomy ? needed : roomy;
    void *items = NULL;
    memcpy(&items, address, sizeof items);
    items = realloc(items, count * item_size);
    if (items == NULL) {
        return false;
    }
    memcpy(address, &items, sizeof items);
    *capacity = count;
    return true;
}
