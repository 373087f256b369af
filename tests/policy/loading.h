/* Loading policies in tests, and checking their bounds. */
#ifndef SMALTO_TESTS_POLICY_LOADING_H
#define SMALTO_TESTS_POLICY_LOADING_H

#include "base/arena.h"
#include "policy/onnx_writer.h"
#include "policy/policy.h"

/* A policy and a workspace for it. */
typedef struct {
    policy *network;
    policy_workspace *space;
    arena pool;
} test_policy;

enum {
    TEST_SYMBOLS = 24
};

/* They end the test if the file does not load. */
test_policy test_load_in(const char *path, policy_arithmetic arithmetic);
test_policy test_load(const char *path);
test_policy test_load_onnx(const char *text);
/* The same, for bounds in real arithmetic alone. */
test_policy test_load_real(const char *text);
void test_unload(test_policy loaded);

/* Checks that loading fails as bad input, with a message that starts with the path and contains
 * `expected`. */
void test_refused(const char *path, const char *expected);

/* A zeroed form with room for TEST_SYMBOLS symbols, which lasts until test_unload. */
affine *test_form(test_policy *loaded);

/* Bounds the box whose input i runs from ends[2 * i] to ends[2 * i + 1], along symbol i. */
void test_bound_box(test_policy *loaded, const double *ends);

/* Whether `form` holds for `value` at these values of its symbols. */
bool test_form_holds(const affine *form, const double *symbols, long double value);

#endif
