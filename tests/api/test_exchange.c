/* Explicit models through the public library. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "smalto/smalto.h"
#include "support/test.h"

static smalto_answer *check(const smalto_markov *chain, const char *text)
{
    smalto_answer *answer = NULL;
    REQUIRE(smalto_check(&answer, chain, text, NULL, NULL) == SMALTO_OK);
    return answer;
}

/* From state 0 it stays with 1/2, fails with 1/8 and escapes with 3/8. */
static smalto_markov *load_chain(void)
{
    test_write("chain.lab", "0=\"init\" 1=\"fail\"\n0: 0\n1: 1\n");
    const char *path =
        test_write("chain.tra", "3 5\n0 0 0.5\n0 1 0.125\n0 2 0.375\n1 1 1\n2 2 1\n");
    smalto_markov *chain = NULL;
    REQUIRE(smalto_markov_load(&chain, path, NULL) == SMALTO_OK);
    return chain;
}

TEST(library, check_encloses_values_and_judges_bounds)
{
    smalto_markov *chain = load_chain();
    CU_ASSERT(smalto_markov_state_count(chain) == 3);
    smalto_answer *ever = check(chain, "P=? [ F \"fail\" ]");
    smalto_answer *soon = check(chain, "P<=0.2 [ F<=2 \"fail\" ]");
    smalto_answer *later = check(chain, "P<=0.2 [ F<=3 \"fail\" ]");
    smalto_markov_free(chain);
    const smalto_bounds value = smalto_answer_initial(ever);
    CU_ASSERT(value.lower <= 0.25 && 0.25 <= value.upper && value.upper - value.lower <= 1e-6);
    CU_ASSERT(smalto_answer_state(ever, 1).lower == 1 && smalto_answer_state(ever, 2).upper == 0);
    CU_ASSERT(smalto_answer_state(ever, 3).lower == 0 && smalto_answer_state(ever, 3).upper == 1);
    CU_ASSERT_STRING_EQUAL(smalto_answer_stopped(ever), "precision");
    CU_ASSERT(smalto_answer_verdict(ever) == SMALTO_UNDECIDED);
    CU_ASSERT(smalto_answer_verdict(soon) == SMALTO_SAFE);
    CU_ASSERT(smalto_answer_verdict(later) == SMALTO_UNSAFE);
    smalto_answer_free(ever);
    smalto_answer_free(soon);
    smalto_answer_free(later);
}

TEST(library, check_refuses_what_it_cannot_answer)
{
    smalto_markov *chain = NULL;
    smalto_error error;
    CU_ASSERT(smalto_markov_load(&chain, "absent.tra", &error) == SMALTO_ERR_INPUT &&
              chain == NULL);
    chain = load_chain();
    const char *const texts[] = {"P=? [ F \"fial\" ]", "P=? [", "", NULL,
                                 "P=? [ F \"fail\" ];\nP=? [ X \"fail\" ]"};
    for (size_t i = 0; i < 5; i++) {
        smalto_answer *answer = NULL;
        CHECK(smalto_check(&answer, chain, texts[i], NULL, &error) == SMALTO_ERR_INPUT &&
                  answer == NULL,
              "text %zu", i);
    }
    CU_ASSERT(strstr(error.message, "one at a time") != NULL);
    smalto_markov_free(chain);
}

static void check_export(const smalto_model *model, const smalto_options *options, const char *file)
{
    smalto_result *result = NULL;
    smalto_markov *exported = NULL;
    REQUIRE(smalto_export(&result, model, test_path("."), options, NULL) == SMALTO_OK);
    REQUIRE(smalto_markov_load(&exported, test_path(file), NULL) == SMALTO_OK);
    const char *first = strstr(test_read(test_path("model.props")), "Pmax");
    REQUIRE(first != NULL);
    char text[256];
    snprintf(text, sizeof text, "%.*s]", (int)strcspn(first, "]"), first);
    smalto_answer *answer = check(exported, text);
    CU_ASSERT(smalto_result_cell_count(result) > 4);
    for (size_t i = 0; i < smalto_result_cell_count(result); i++) {
        smalto_bounds bounds;
        smalto_result_cell(result, i, &bounds, NULL, NULL);
        CHECK(fabs(smalto_answer_state(answer, i).upper - bounds.upper) < 1e-9, "cell %zu of %s", i,
              file);
    }
    smalto_answer_free(answer);
    smalto_markov_free(exported);
    smalto_result_free(result);
}

TEST(library, checking_an_export_gives_its_cells_bounds)
{
    smalto_options *options = NULL;
    smalto_model *model = NULL;
    REQUIRE(smalto_options_new(&options, NULL) == SMALTO_OK);
    REQUIRE(smalto_model_load(&model, "models/walk.json", NULL, NULL) == SMALTO_OK);
    check_export(model, NULL, "model.tra");
    CU_ASSERT(smalto_options_set(options, "flat", "yes", NULL) == SMALTO_ERR_INPUT);
    REQUIRE(smalto_options_set(options, "flat", "true", NULL) == SMALTO_OK);
    REQUIRE(smalto_options_set(options, "format", "drn", NULL) == SMALTO_OK);
    check_export(model, options, "model.drn");

    smalto_result *result = NULL;
    CU_ASSERT(smalto_export(&result, model, NULL, options, NULL) == SMALTO_ERR_INPUT);
    REQUIRE(smalto_options_set(options, "max-transitions", "2", NULL) == SMALTO_OK);
    CU_ASSERT(smalto_export(&result, model, test_path("none"), options, NULL) == SMALTO_ERR_INPUT);
    CU_ASSERT(result == NULL && test_read(test_path("none/summary.json")) == NULL);
    smalto_model_free(model);
    smalto_options_free(options);
}
