/* Memory that is taken piece by piece and given back all at once, or back to a mark. */
#ifndef SMALTO_BASE_ARENA_H
#define SMALTO_BASE_ARENA_H

#include <stddef.h>

#include "base/quota.h"

typedef struct arena_block arena_block;

/* A zeroed arena is empty and ready. One thread uses it at a time. */
typedef struct {
    arena_block *first, *current;
    char *next;  /* The free part of the current block... */
    size_t room; /* ...and its size. */
    size_t held; /* Bytes obtained from malloc. */
    size_t used; /* Bytes asked for and not given back. Unlike `held`, it has no history. */
    /* The owner may set these two, and arena_free keeps them. */
    size_t most;        /* Of `used`; 0 for no limit. */
    quota_claim *claim; /* Is asked before the arena grows, and counts its blocks. May be NULL. */
} arena;

typedef struct {
    arena_block *current;
    char *next;
    size_t room, used;
} arena_mark;

enum {
    ARENA_ALIGNMENT = 16
};

/* The slow path of arena_take. */
void *arena_take_from_new_block(arena *pool, size_t size);

/* Uninitialised memory, or NULL if there is none. */
static inline void *arena_take(arena *pool, size_t size)
{
    if (pool->most > 0 && pool->used + size > pool->most) {
        return NULL;
    }
    if (size >= pool->room) {
        return arena_take_from_new_block(pool, size);
    }
    const size_t padded = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    void *piece = pool->next;
    pool->next += padded;
    pool->room -= padded;
    pool->used += size;
    return piece;
}

/* A zeroed array, or NULL if there is no memory. */
void *arena_array(arena *pool, size_t count, size_t size);

/* A copy of `text`, or NULL if there is no memory. */
char *arena_text(arena *pool, const char *text);

static inline arena_mark arena_here(const arena *pool)
{
    return (arena_mark){pool->current, pool->next, pool->room, pool->used};
}

/* Gives back, for reuse, all that was taken since the mark. */
static inline void arena_rewind(arena *pool, arena_mark mark)
{
    pool->current = mark.current;
    pool->next = mark.next;
    pool->room = mark.room;
    pool->used = mark.used;
}

/* Nominal nanoseconds to fill this much memory, on top of computing what goes there. It is nothing
 * for what stays in the processor's caches. */
static inline size_t arena_filling_work(size_t bytes)
{
    return bytes > 4 << 20 ? bytes / 2 : 0;
}

/* Frees everything and leaves the arena empty. */
void arena_free(arena *pool);

#endif
