/* The bundled models, and the recipes, held against the loader. */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/toy.h"

enum {
    RUNS = 200
};

static model *load_bundled(const char *path)
{
    model *loop = NULL;
    smalto_error error = {0};
    REQUIRE(CHECK(model_load(&loop, path, NULL, &error) == SMALTO_OK, "%s", error.message));
    return loop;
}

TEST(bundled, every_model_runs_and_is_listed)
{
    const char *readme = test_read("models/README.md");
    glob_t found;
    REQUIRE(readme != NULL && glob("models/*.json", 0, NULL, &found) == 0);
    REQUIRE(glob("models/recipes/*.json", GLOB_APPEND, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        CHECK(strstr(readme, path + strlen("models/")) != NULL, "the README omits %s", path);
        model *loop = load_bundled(path);
        CHECK(toy_run(NULL, loop, 1) < RUN_UNDEFINED, "%s", path);
        model_free(loop);
    }
    globfree(&found);
}

TEST(bundled, a_dropped_frame_repeats_the_last_good_one)
{
    model *loop = load_bundled("models/recipes/dropped_frames.json");
    run_trace trace = {0};
    size_t dropped = 0;
    for (unsigned seed = 1; seed <= RUNS; seed++) {
        (void)toy_run(&trace, loop, seed);
        const run_row *good = &trace.rows[0];
        for (const run_row *row = good; row->decided; row++) {
            good = row->struck[0] ? good : row;
            dropped += row->struck[0];
            CU_ASSERT(row->action == good->action && row[1].state[2] == good->state[0]);
        }
    }
    CU_ASSERT(dropped > RUNS);
    run_trace_free(&trace);
    model_free(loop);
}

TEST(bundled, a_broken_motor_stays_broken)
{
    model *loop = load_bundled("models/recipes/broken_motor.json");
    run_trace trace = {0};
    size_t breakdowns = 0;
    for (unsigned seed = 1; seed <= RUNS; seed++) {
        (void)toy_run(&trace, loop, seed);
        bool broken = false;
        for (const run_row *row = trace.rows; row->decided; row++) {
            broken |= row->struck[0];
            CU_ASSERT(fabs(row->applied[0]) == (broken ? 1.0 : 2.0));
        }
        breakdowns += broken;
    }
    /* 1 - 0.99^20 of the runs is 36, with a deviation of 5.5. */
    CHECK(breakdowns > 15 && breakdowns < 60, "%zu", breakdowns);
    run_trace_free(&trace);
    model_free(loop);
}

TEST(bundled, two_faults_are_the_most)
{
    model *loop = load_bundled("models/recipes/two_faults.json");
    run_trace trace = {0};
    for (unsigned seed = 1; seed <= RUNS; seed++) {
        CU_ASSERT(toy_run(&trace, loop, seed) == RUN_SURVIVED);
        size_t faults = 0;
        for (const run_row *row = trace.rows; row->decided; row++) {
            faults += row->struck[0];
        }
        /* The worst case can bring about any such run for certain. */
        CU_ASSERT(faults == 2 && trace.probability == 1.0);
    }
    run_trace_free(&trace);
    model_free(loop);
}
