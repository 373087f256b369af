#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "policy/loading.h"
#include "support/test.h"

#define COUNTS "// A comment\n2,2,1,2,\n2,2,1,\n0,\n"
#define SCALING "-1,-10,\n1,10,\n0.5,0,3,\n2,4,10,\n"
/* relu(a + 2 b + 0.1) - 3 relu(b - a) + 1 */
#define LAYERS "1,2,\n-1,1,\n0.1,\n0,\n1,-3,\n1,\n"

static double value_at(const char *text, bool ignore_scaling, double a, double b)
{
    policy *network = NULL;
    smalto_error error = {0};
    const smalto_status status =
        policy_load(&network, test_write("a.nnet", text),
                    &(policy_options){.ignore_scaling = ignore_scaling}, &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    policy_workspace *space = policy_workspace_new(network, 0);
    REQUIRE(space != NULL);
    double value = 0.0;
    policy_outputs_at(&value, space, (const double[]){a, b});
    policy_workspace_free(space);
    policy_free(network);
    return value;
}

TEST(nnet, scaling_and_clipping_apply_unless_turned_off)
{
    CU_ASSERT_DOUBLE_EQUAL(value_at(COUNTS SCALING LAYERS, true, 3, 4), 9.1, 1e-12);
    /* (3, 4) is clipped to (1, 4) and scaled to (0.25, 1), which gives 1.1. */
    CU_ASSERT_DOUBLE_EQUAL(value_at(COUNTS SCALING LAYERS, false, 3, 4), 14.0, 1e-12);
}

TEST(nnet, published_and_resaved_forms_are_read)
{
    CU_ASSERT_DOUBLE_EQUAL(value_at("2, 2, 1, 2 \n2, 2,1, 1 \n0\n0\n0\n0\n0\n" LAYERS, false, 3, 4),
                           9.1, 1e-12);
    CU_ASSERT_DOUBLE_EQUAL(
        value_at("\xef\xbb\xbf// x\r\n1 2 1\r\n\r\n2\t1\r\n0\r\n0\r\n0\r\n0\r\n0\r\n1e0, +2.\r\n.5",
                 false, 3, 4),
        11.5, 1e-12);
}

TEST(nnet, a_decimal_weight_means_that_decimal)
{
    test_policy loaded = test_load(test_write("a.nnet", "1,1,1,1\n1,1\n0\n0\n0\n0\n0\n0.1\n-1\n"));
    affine *form = test_form(&loaded);
    test_bound_box(&loaded, (const double[]){10, 10});
    policy_output(form, loaded.space, 0);
    CU_ASSERT(form->range.lo < 0.0 && form->range.hi > 0.0 && form->error < 1e-12);
    test_unload(loaded);
}

TEST(nnet, limits_may_be_infinite)
{
    static const char *const files[] = {
        COUNTS "-inf,-10,\ninf,10,\n0,0,0,\n1,1,1,\n" LAYERS,
        COUNTS "-Infinity,-INF,\n+Inf,1e999,\n0,0,0,\n1,1,1,\n" LAYERS,
        COUNTS "-1.7976931348623157e308,-10,\n1.7976931348623157e308,10,\n0,0,0,\n1,1,1,\n" LAYERS};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        CU_ASSERT_DOUBLE_EQUAL(value_at(files[i], false, 3, 4), 9.1, 1e-12);
        test_policy loaded = test_load(test_write("a.nnet", files[i]));
        affine *form = test_form(&loaded);
        test_bound_box(&loaded, (const double[]){3, 3, 4, 4});
        policy_output(form, loaded.space, 0);
        CU_ASSERT(interval_contains(form->range, 9.1) && form->range.hi - form->range.lo < 1e-11);
        test_unload(loaded);
    }
}

/* Each file gives a little more than 0 at 10, and exactly 0 if its one long number is rounded. */
TEST(nnet, every_number_is_enclosed_from_its_digits)
{
#define OVER_ONE "1.0000000000000000000000001"
#define UNDER_ONE "0.9999999999999999999999999"
    static const char *const rests[] = {
        "-1\n1\n0,0\n1,1\n" OVER_ONE "\n-1\n",  "-1\n1\n0,0\n1,1\n1\n-" UNDER_ONE "\n",
        "-1\n" OVER_ONE "\n0,0\n1,1\n1\n-1\n",  "-1\n1\n" UNDER_ONE ",0\n1,1\n1\n0\n",
        "-1\n1\n0,0\n" UNDER_ONE ",1\n1\n-1\n", "-1\n1\n0,-1\n1," OVER_ONE "\n1\n0\n",
        "-1\n1\n0,-" UNDER_ONE "\n1,1\n1\n0\n"};
    for (size_t i = 0; i < COUNT_OF(rests); i++) {
        char text[200];
        (void)snprintf(text, sizeof text, "1,1,1,1\n1,1\n0\n%s", rests[i]);
        test_policy loaded = test_load(test_write("a.nnet", text));
        affine *form = test_form(&loaded);
        test_bound_box(&loaded, (const double[]){10, 10});
        policy_output(form, loaded.space, 0);
        CHECK(interval_contains(form->range, 1e-25) && form->range.hi < 1e-12, "file %zu", i);
        test_unload(loaded);
    }
}

static const char *write_chain(int layers, const char *scaling)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fprintf(stream, "%d,1,1,1\n", layers);
    for (int i = 0; i <= layers; i++) {
        fputs("1,", stream);
    }
    fprintf(stream, "\n0\n%s", scaling);
    for (int i = 0; i < layers; i++) {
        fputs("1\n1\n", stream);
    }
    REQUIRE(fclose(stream) == 0);
    const char *path = test_write("chain.nnet", text);
    free(text);
    return path;
}

TEST(nnet, the_limit_on_layers_is_1024)
{
    static const char *const scalings[] = {"0\n0\n0\n0\n", "-1\n1\n0,0\n1,1\n"};
    for (size_t i = 0; i < COUNT_OF(scalings); i++) {
        test_policy loaded = test_load(write_chain(1024, scalings[i]));
        double value = 0.0;
        policy_outputs_at(&value, loaded.space, (const double[]){0.5});
        CU_ASSERT_EQUAL(value, 1024.5);
        test_unload(loaded);
        test_refused(write_chain(1025, scalings[i]),
                     "layers must be a whole number from 1 to 1024");
    }
}

TEST(nnet, errors_give_the_line)
{
    static const char *const cases[][2] = {
        {COUNTS SCALING "1,2,\n", ":10: the file ends before a neuron's weights"},
        {COUNTS SCALING "1,2,3\n", ":9: expected 2 numbers for a neuron's weights, but found 3"},
        {COUNTS SCALING "1,nan\n", ":9: \"nan\" is not a finite number"},
        {COUNTS SCALING "1,1e999\n", ":9: \"1e999\" is not a finite number"},
        {COUNTS SCALING "1,inf\n", ":9: \"inf\" is not a finite number"},
        {COUNTS "-1,-10,\n1,10,\ninf,0,3,\n", ":7: \"inf\" is not a finite number"},
        {COUNTS "inf,-10,\ninf,10,\n0.5,0,3,\n2,4,10,\n" LAYERS, ":8: the four lines of scaling"},
        {COUNTS SCALING "1;2\n", ":9: \"1;2\" is not a finite number"},
        {COUNTS SCALING LAYERS "7\n", ":15: there is more after the last layer's biases"},
        {COUNTS "-1,-10,\n1,10,\n0.5,0,3,\n2,0,10,\n" LAYERS, ":8: the four lines of scaling"},
        {COUNTS "-1,-10,\n1,10,\n0.5,0,\n2,4,10,\n" LAYERS, ":8: the four lines of scaling"},
        {"1.5,2,1,2\n", ":1: the number of layers must be a whole number"},
        {"1,2,1,2\n2,1e9\n", ":2: each size must be a whole number from 1 to 65536"},
        {"1,2,1,2\n3,1\n", ":2: the first and last sizes differ"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_refused(test_write("bad.nnet", cases[i][0]), cases[i][1]);
    }
}
