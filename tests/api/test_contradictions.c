/* No command and no public function gives a result after Smalto has contradicted itself. */
#include <fenv.h>
#include <math.h>
#include <omp.h>
#include <smalto/smalto.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/record.h"
#include "markov/bounds.h"
#include "support/test.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#define UNREAD "tests/stored/run-1-unread/"

TEST(contradiction, bounds_that_cannot_both_hold_are_a_breach)
{
    const interval wrong[] = {{0.5, 1}, {0.3, 0.2}, {NAN, 1}, {0, NAN}, {-0.1, 0.2}, {0, 1.5}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        smalto_error error = {0};
        const interval both = bounds_meet((interval){0, 0.4}, wrong[i], "it");
        CU_ASSERT(both.lo == 0 && both.hi == 1);
        CU_ASSERT(invariant_status(&error) == SMALTO_ERR_INTERNAL);
        CU_ASSERT(strstr(error.message, "it has both the bounds 0 to 0.4") != NULL);
        CU_ASSERT(invariant_begin(NULL) == SMALTO_OK);
    }
    const interval both = bounds_meet((interval){0, 0.4}, (interval){0.4, 1}, "it");
    CU_ASSERT(both.lo == 0.4 && both.hi == 0.4 && invariant_status(NULL) == SMALTO_OK);
}

TEST(contradiction, crosses_to_another_rank)
{
    packet message = {0};
    (void)INVARIANT(message.size > 0);
    invariant_pack(&message);
    CU_ASSERT(invariant_begin(NULL) == SMALTO_OK);
    invariant_unpack(&message);
    smalto_error error = {0};
    CU_ASSERT(invariant_status(&error) == SMALTO_ERR_INTERNAL);
    CU_ASSERT(strstr(error.message, "message.size > 0 does not hold") != NULL);
    CU_ASSERT(invariant_begin(NULL) == SMALTO_OK);
    packet_free(&message);
}

/* The stored run calls a loop safe of which every run fails. This passes it off as trustworthy. */
static void forge_run(void)
{
    file_content saved = {0};
    REQUIRE(file_read(&saved, UNREAD "run.smalto", 1 << 20, NULL) == SMALTO_OK);
    saved.bytes[strlen("smalto run\n")] = 2;
    FILE *stream = fopen(test_path("run.smalto"), "wb");
    REQUIRE(stream != NULL);
    record_writer writer;
    record_begin(&writer, stream);
    record_put_bytes(&writer, saved.bytes, saved.size - 32);
    record_end(&writer);
    REQUIRE(fclose(stream) == 0);
    free(saved.bytes);
}

TEST(contradiction, a_wrong_safe_is_status_5_and_is_neither_printed_nor_saved)
{
    const char *const path = UNREAD "model.json";
    CU_ASSERT(RUN_SMALTO("verify", path, "--require-safe", "--resume", UNREAD).status == 1);
    forge_run();
    const char *out = test_path("out");
    test_outcome run = RUN_SMALTO("verify", path, "--resume", test_path("."), "--out", out);
    CHECK(run.status == 5 && run.out[0] == '\0' &&
              strstr(run.err, "simulated runs failed") != NULL &&
              strstr(run.err, "report it with") != NULL,
          "%s%s", run.out, run.err);
    CU_ASSERT(access(out, F_OK) != 0);
    run = RUN_SMALTO("verify", path, "--resume", test_path("."), "--json");
    CU_ASSERT(run.status == 5 && strstr(run.out, "\"error\"") != NULL &&
              strstr(run.out, "verdict") == NULL);
}

static bool contradict(void *context)
{
    (void)INVARIANT(context != NULL);
    return false;
}

TEST(contradiction, fails_the_public_function_in_which_it_happens)
{
    smalto_model *loaded = NULL;
    smalto_markov *chain = NULL;
    smalto_options *options = NULL;
    REQUIRE(smalto_options_new(&options, NULL) == SMALTO_OK);
    REQUIRE(smalto_model_load(&loaded, "models/walk.json", NULL, NULL) == SMALTO_OK);
    test_write("leak.lab", "0=\"init\" 1=\"fail\"\n0: 0\n1: 1\n");
    const char *leak = test_write("leak.tra", "2 3\n0 0 0.999999\n0 1 0.000001\n1 1 1\n");
    REQUIRE(smalto_markov_load(&chain, leak, NULL) == SMALTO_OK);
    smalto_options_on_cancel(options, contradict, NULL);
    smalto_result *result = NULL;
    smalto_answer *answer = NULL;
    CU_ASSERT(smalto_verify(&result, loaded, options, NULL) == SMALTO_ERR_INTERNAL);
    CU_ASSERT(smalto_export(&result, loaded, test_path("out"), options, NULL) ==
              SMALTO_ERR_INTERNAL);
    CU_ASSERT(result == NULL && access(test_path("out"), F_OK) != 0);
    CU_ASSERT(smalto_check(&answer, chain, "P=? [ F<=200000 \"fail\" ]", options, NULL) ==
              SMALTO_ERR_INTERNAL);
    CU_ASSERT(answer == NULL);
    CU_ASSERT(smalto_verify(&result, loaded, NULL, NULL) == SMALTO_OK);
    smalto_result_free(result);
    smalto_options_free(options);
    smalto_markov_free(chain);
    smalto_model_free(loaded);
}

static void spoil_rounding(void)
{
#if defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#else
    (void)fesetround(FE_UPWARD);
#endif
}

/* Whether a worker of OpenMP's still has it spoilt; LLVM's library copies the caller's. */
static bool restore_workers(void)
{
    bool spoilt = false;
#pragma omp parallel num_threads(2) reduction(|| : spoilt)
    {
        spoilt = invariant_begin(NULL) != SMALTO_OK;
        (void)fesetenv(FE_DFL_ENV);
    }
    return spoilt;
}

TEST(contradiction, a_reused_worker_that_flushes_subnormals_is_refused)
{
    smalto_model *loaded = NULL;
    smalto_options *options = NULL;
    REQUIRE(smalto_options_new(&options, NULL) == SMALTO_OK);
    REQUIRE(smalto_model_load(&loaded, "models/pendulum.json", NULL, NULL) == SMALTO_OK);
    REQUIRE(smalto_options_set(options, "threads", "2", NULL) == SMALTO_OK &&
            smalto_options_set(options, "work", "0.05", NULL) == SMALTO_OK);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() > 0) {
        spoil_rounding();
    }
    smalto_result *result = NULL;
    smalto_error error = {0};
    const smalto_status status = smalto_verify(&result, loaded, options, &error);
    const bool spoilt = restore_workers();
    CHECK(spoilt ? status == SMALTO_ERR_INPUT && strstr(error.message, "flushes subnormal") != NULL
                 : status == SMALTO_OK,
          "%s", error.message);
    smalto_result_free(result);
    smalto_options_free(options);
    smalto_model_free(loaded);
}
