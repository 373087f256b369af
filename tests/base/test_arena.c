#include <string.h>

#include "base/arena.h"
#include "support/test.h"

TEST(arena, pieces_keep_their_bytes_across_blocks)
{
    arena pool = {0};
    unsigned char *pieces[200];
    for (size_t i = 0; i < 200; i++) {
        pieces[i] = arena_take(&pool, 1 + i * 517);
        REQUIRE(pieces[i] != NULL);
        CHECK((uintptr_t)pieces[i] % ARENA_ALIGNMENT == 0, "piece %zu is misaligned", i);
        memset(pieces[i], (int)i, 1 + i * 517);
    }
    for (size_t i = 0; i < 200; i++) {
        CHECK(pieces[i][0] == i && pieces[i][i * 517] == i, "piece %zu was overwritten", i);
    }
    arena_free(&pool);
}

TEST(arena, rewinding_reuses_memory)
{
    arena pool = {0};
    const arena_mark start = arena_here(&pool);
    for (size_t round = 0; round < 1000; round++) {
        REQUIRE(arena_take(&pool, 50000) != NULL && arena_take(&pool, 70000 + round * 16) != NULL);
        arena_rewind(&pool, start);
    }
    CHECK(pool.held < 200000, "holds %zu bytes", pool.held);
    CHECK(arena_array(&pool, SIZE_MAX / 2, 4) == NULL, "an impossible size was granted");
    arena_free(&pool);
}
