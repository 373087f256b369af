/* Finding the known name that a misspelt one was meant to be. */
#ifndef SMALTO_BASE_SUGGEST_H
#define SMALTO_BASE_SUGGEST_H

#include <stddef.h>

/* A search among names offered one by one: `suggestion nearest = {.word = word};`. */
typedef struct {
    const char *word;
    const char *best; /* The nearest name so far, the first among equals; NULL if none is near. */
    size_t distance;
} suggestion;

/* Considers `name`, which may be NULL and must outlive the search. A name is near if it differs
 * from the word in case, or by a few slips of typing, or if one of them begins the other. */
void suggest_offer(suggestion *search, const char *name);

/* The nearest of `names`, or NULL if none is near. */
const char *suggest_nearest(const char *word, const char *const *names, size_t count);

#endif
