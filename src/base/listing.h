/* A list for a message, with commas between its items, that fits however many there are. */
#ifndef SMALTO_BASE_LISTING_H
#define SMALTO_BASE_LISTING_H

#include <stddef.h>

enum {
    LISTING_SIZE = 1200
};

/* A zeroed one is empty. Items that find no room are counted, as in "a, b and 7 more". */
typedef struct {
    size_t most; /* Items to show; 0 for as many as fit. */
    size_t count, shown, length;
    char text[LISTING_SIZE];
} listing;

void listing_add(listing *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
