#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_BLOCK = 1 << 16,
    /* Blocks this large are mapped apart from the heap, so freeing them gives the pages back. */
    LEAST_CLAIMED_BLOCK = 1 << 17
};

struct arena_block {
    arena_block *following;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

static void free_block(arena *pool, arena_block *block)
{
    pool->held -= block->size;
    if (pool->claim != NULL) {
        pool->claim->held -= block->size;
    }
    free(block);
}

static arena_block *new_block(arena *pool, size_t needed)
{
    const size_t least = pool->claim != NULL && pool->held > 0 ? LEAST_CLAIMED_BLOCK : LEAST_BLOCK;
    const size_t size = needed > least ? needed : least;
    if (pool->claim != NULL) {
        quota_admit(pool->claim, size);
    }
    arena_block *block = malloc(sizeof *block + size);
    if (block == NULL) {
        return NULL;
    }
    block->size = size;
    pool->held += size;
    if (pool->claim != NULL) {
        pool->claim->held += size;
    }
    return block;
}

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
        free_block(pool, spare);
    }
    if (*link == NULL || (*link)->size < padded) {
        arena_block *block = new_block(pool, padded);
        if (block == NULL) {
            return NULL;
        }
        block->following = *link;
        *link = block;
    }
    pool->current = *link;
    pool->next = pool->current->bytes + padded;
    pool->room = pool->current->size - padded;
    pool->used += size;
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
        free_block(pool, block);
    }
    *pool = (arena){.most = pool->most, .claim = pool->claim};
}
