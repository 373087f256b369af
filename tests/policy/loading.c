#include "policy/loading.h"

#include <string.h>

#include "support/test.h"

test_policy test_load_in(const char *path, policy_arithmetic arithmetic)
{
    test_policy loaded = {0};
    smalto_error error = {0};
    const smalto_status status =
        policy_load(&loaded.network, path, &(policy_options){.arithmetic = arithmetic}, &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", error.message));
    loaded.space = policy_workspace_new(loaded.network, TEST_SYMBOLS);
    REQUIRE(loaded.space != NULL);
    return loaded;
}

test_policy test_load(const char *path)
{
    return test_load_in(path, ARITHMETIC_DECLARED);
}

test_policy test_load_real(const char *text)
{
    return test_load_in(test_write_onnx("network.onnx", text), ARITHMETIC_REAL);
}

test_policy test_load_onnx(const char *text)
{
    return test_load(test_write_onnx("network.onnx", text));
}

void test_unload(test_policy loaded)
{
    policy_workspace_free(loaded.space);
    policy_free(loaded.network);
    arena_free(&loaded.pool);
}

void test_refused(const char *path, const char *expected)
{
    policy *network = NULL;
    smalto_error error = {0};
    const smalto_status status = policy_load(&network, path, NULL, &error);
    CHECK(status == SMALTO_ERR_INPUT && network == NULL &&
              strncmp(error.message, path, strlen(path)) == 0 &&
              strstr(error.message, expected) != NULL,
          "expected \"%s\", got \"%s\"", expected, error.message);
    policy_free(network);
}

affine *test_form(test_policy *loaded)
{
    affine *form = arena_array(&loaded->pool, 1, affine_size(TEST_SYMBOLS));
    REQUIRE(form != NULL);
    return form;
}

void test_bound_box(test_policy *loaded, const double *ends)
{
    const affine *inputs[TEST_SYMBOLS];
    REQUIRE(policy_input_count(loaded->network) <= TEST_SYMBOLS);
    for (size_t i = 0; i < policy_input_count(loaded->network); i++) {
        affine *input = test_form(loaded);
        affine_symbol(input, (interval){ends[2 * i], ends[2 * i + 1]}, i);
        inputs[i] = input;
    }
    policy_bound(loaded->space, inputs);
}

bool test_form_holds(const affine *form, const double *symbols, long double value)
{
    long double linear = form->centre;
    for (size_t k = 0; k < form->count; k++) {
        linear += (long double)form->term[k] * symbols[k];
    }
    return form->range.lo <= value && value <= form->range.hi &&
           fabsl(value - linear) <= form->error;
}
