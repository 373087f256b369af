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

TEST(arena, a_limit_counts_what_is_in_use_whatever_is_held)
{
    arena pool = {0};
    const arena_mark start = arena_here(&pool);
    REQUIRE(arena_take(&pool, 1000000) != NULL);
    arena_rewind(&pool, start);
    pool.most = 1000;
    for (size_t round = 0; round < 2; round++) {
        CHECK(arena_take(&pool, 999) != NULL && arena_take(&pool, 2) == NULL &&
                  arena_take(&pool, 1) != NULL,
              "round %zu", round);
        arena_free(&pool);
    }
}

TEST(arena, one_thread_at_a_time_outgrows_its_part_of_a_quota)
{
    quota shared = QUOTA_UNLIMITED;
    quota_set(&shared, 3 << 20, 4);
    int large = 0;
    int overlaps = 0;
#pragma omp parallel for num_threads(4) reduction(+ : overlaps)
    for (int i = 0; i < 200; i++) {
        quota_claim claim = {.shared = &shared};
        arena pool = {.claim = &claim};
        overlaps += arena_take(&pool, 1000) == NULL || claim.has_turn;
        overlaps += arena_take(&pool, 1 << 20) == NULL || !claim.has_turn;
        overlaps += ++large != 1;
        arena_free(&pool);
        large--;
        overlaps += claim.held != 0;
        quota_yield(&claim);
    }
    CHECK(overlaps == 0, "%d", overlaps);
}
