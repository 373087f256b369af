/* Growing arrays on the heap. */
#ifndef SMALTO_BASE_ARRAY_H
#define SMALTO_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The slow path of ARRAY_RESERVE. `address` points at the array's pointer. */
bool array_grow(void *address, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items in `items`, a pointer that is NULL or from malloc, and updates
 * `capacity`. Then `items` is not NULL, even for none. False if memory ran out, and then nothing
 * has changed. */
#define ARRAY_RESERVE(items, capacity, needed)                                                     \
    (((items) != NULL && (needed) <= (capacity)) ||                                                \
     array_grow(&(items), &(capacity), needed, sizeof(__typeof__(*(items)))))

#endif
