/* Memory that is taken piece by piece and given back all at once, or back to a mark. */
#ifndef SMALTO_BASE_ARENA_H
#define SMALTO_BASE_ARENA_H

#include <stddef.h>

typedef struct arena_block arena_block;

/* A zeroed arena is empty and ready. One thread uses it at a time. */
typedef struct {
    arena_block *first, *current;
    char *next;  /* The free part of the current block... */
    size_t room; /* ...and its size. */
    size_t held; /* Bytes obtained from malloc. */
} arena;

typedef struct {
    arena_block *current;
    char *next;
    size_t room;
} arena_mark;

enum {
    ARENA_ALIGNMENT = 16
};

/* The slow path of arena_take. */
void *arena_take_from_new_block(arena *pool, size_t size);

/* Uninitialised memory, or NULL if there is none. */
static inline void *arena_take(arena *pool, size_t size)
{
    if (size >= pool->room) {
        return arena_take_from_new_block(pool, size);
    }
    const size_t padded = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    void *piece = pool->next;
    pool->next += padded;
    pool->room -= padded;
    return piece;
}

/* A zeroed array, or NULL if there is no memory. */
void *arena_array(arena *pool, size_t count, size_t size);

/* A copy of `text`, or NULL if there is no memory. */
char *arena_text(arena *pool, const char *text);

static inline arena_mark arena_here(const arena *pool)
{
    return (arena_mark){pool->current, pool->next, pool->room};
}

/* Gives back, for reuse, all that was taken since the mark. */
static inline void arena_rewind(arena *pool, arena_mark mark)
{
    pool->current = mark.current;
    pool->next = mark.next;
    pool->room = mark.room;
}

/* Frees everything and leaves the arena empty. */
void arena_free(arena *pool);

#endif
