#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_BLOCK = 1 << 16
};

struct arena_block {
    arena_block *following;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

void *arena_take_from_new_block(arena *pool, size_t size)
{
    if (size > SIZE_MAX / 2) {
        return NULL;
    }
    const size_t padded = (size / ARENA_ALIGNMENT + 1) * ARENA_ALIGNMENT;
    arena_block **link = pool->current != NULL ? &pool->current->following : &pool->first;
    /* A spare block that is too small is dropped, so that rewinding cannot pile them up. */
    if (*link != NULL && (*link)->size < padded) {
        arena_block *spare = *link;
        *link = spare->following;
        pool->held -= spare->size;
        free(spare);
    }
    if (*link == NULL || (*link)->size < padded) {
        const size_t block_size = padded > LEAST_BLOCK ? padded : LEAST_BLOCK;
        arena_block *block = malloc(sizeof *block + block_size);
        if (block == NULL) {
            return NULL;
        }
        block->following = *link;
        block->size = block_size;
        pool->held += block_size;
        *link = block;
    }
    pool->current = *link;
    pool->next = pool->current->bytes + padded;
    pool->room = pool->current->size - padded;
    return pool->current->bytes;
}

void *arena_array(arena *pool, size_t count, size_t size)
{
    if (size != 0 && count > SIZE_MAX / size) {
        return NULL;
    }
    void *array = arena_take(pool, count * size);
    return array != NULL ? memset(array, 0, count * size) : NULL;
}

char *arena_text(arena *pool, const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = arena_take(pool, size);
    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void arena_free(arena *pool)
{
    while (pool->first != NULL) {
        arena_block *block = pool->first;
        pool->first = block->following;
        free(block);
    }
    *pool = (arena){0};
}
