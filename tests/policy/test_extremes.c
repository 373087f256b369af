/* Bounds where cancellation, overflow or correlation decides the answer. */
#include "policy/loading.h"
#include "support/test.h"

static affine *output_on(test_policy *loaded, const double *box)
{
    affine *form = test_form(loaded);
    test_bound_box(loaded, box);
    policy_output(form, loaded->space, 0);
    return form;
}

TEST(network_extremes, cancellation_does_not_decide_an_action)
{
    /* The scores are 1e17 + 1 - 1e17 = 1 and 0.5, but doubles make the first 0. */
    test_policy loaded = test_load_real("input x 1,3; h = Relu x; f64 w 3,2 1e17 0 1 0.5 -1e17 0; "
                                        "s = MatMul h w; y = ArgMax s axis=1");
    CU_ASSERT(
        interval_contains(output_on(&loaded, (const double[]){1, 1, 1, 1, 1, 1})->range, 0.0));
    affine *lead = test_form(&loaded);
    policy_difference(lead, loaded.space, 0, 1);
    CU_ASSERT(interval_contains(lead->range, 0.5));
    test_unload(loaded);
}

TEST(network_extremes, rounding_in_folded_weights_is_counted)
{
    /* The weight of x is 1e30 / 3 + 1 - 1e30 / 3, and the bias likewise. */
    test_policy loaded =
        test_load_real("input x 1; f64 big 1 1e30; f64 three 1 3; f64 one 1 1; r = Relu x; p = Add "
                       "r one; m = Mul p big; d = Div m three; a = Add d p; y = Sub a d");
    CU_ASSERT(interval_contains(output_on(&loaded, (const double[]){1e6, 1e6})->range, 1e6 + 1));
    CU_ASSERT(interval_contains(output_on(&loaded, (const double[]){-1, -1})->range, 1));
    test_unload(loaded);
}

TEST(network_extremes, overflow_only_widens)
{
    test_policy loaded =
        test_load_real("input x 1,1; f64 w 1,2 1e300 1e300; f64 v 2,1 1e300 -1e300; a = MatMul x "
                       "w; h = Relu a; s = MatMul h v; y = Relu s");
    const affine *form = output_on(&loaded, (const double[]){1e10, 2e10});
    CU_ASSERT(form->range.lo == 0.0 && form->range.hi == INFINITY && form->count == 0 &&
              isfinite(form->centre));
    CU_ASSERT_EQUAL(policy_favourite(loaded.space), 0);
    double value = 0.0;
    policy_outputs_at(&value, loaded.space, &(double){1e10});
    CU_ASSERT(isnan(value));
    /* The overflow leaves nothing behind in the workspace. */
    form = output_on(&loaded, (const double[]){0, 0});
    CU_ASSERT(form->range.lo == 0.0);
    test_unload(loaded);
}

TEST(network_extremes, a_nan_score_gives_no_action)
{
    test_policy loaded = test_load_real("input x 3; t = Tanh x; y = ArgMax t");
    double choice = 0.0;
    policy_outputs_at(&choice, loaded.space, (const double[]){0, NAN, 1});
    CU_ASSERT(isnan(choice));
    test_unload(loaded);
}

TEST(network_extremes, huge_and_unbounded_inputs_keep_the_activations_range)
{
    test_policy loaded = test_load_real("input x 1; f32 two 1 2; t = Tanh x; y = Mul t two");
    const affine *form = output_on(&loaded, (const double[]){-1e80, 1e80});
    CU_ASSERT(interval_covers(form->range, (interval){-2, 2}) &&
              interval_magnitude(form->range) < 2 + 1e-9);
    form = output_on(&loaded, (const double[]){-INFINITY, 0});
    CU_ASSERT(interval_covers(form->range, (interval){-2, 0}));
    form = output_on(&loaded, (const double[]){0, 0});
    CU_ASSERT(interval_contains(form->range, 0) && interval_magnitude(form->range) < 1e-12);
    test_unload(loaded);

    loaded = test_load_real("input x 1; y = Sigmoid x");
    form = output_on(&loaded, (const double[]){-INFINITY, INFINITY});
    CU_ASSERT(form->range.lo == 0.0 && form->range.hi == 1.0);
    test_unload(loaded);
}

TEST(network_extremes, an_inputs_own_error_cancels_inside)
{
    /* relu(x + 5) - relu(x + 3) is 2, however x varies. */
    test_policy loaded = test_load_real("input x 1,1; f32 w 1,2 1 1; f32 b 2 5 3; f32 v 2,1 1 -1; "
                                        "a = Gemm x w b; h = Relu a; y = Gemm h v");
    affine *input = test_form(&loaded);
    affine *form = test_form(&loaded);
    affine_constant(input, (interval){-1, 1});
    policy_bound(loaded.space, (const affine *const[]){input});
    policy_output(form, loaded.space, 0);
    CU_ASSERT(interval_contains(form->range, 2) && form->range.hi - form->range.lo < 1e-11);
    test_unload(loaded);
}

TEST(network_extremes, shared_symbols_and_narrow_ranges_settle_neurons)
{
    test_policy loaded = test_load_real(
        "input x 1,2; f32 w 2,1 1 -1; f32 two 1 2; a = Gemm x w; h = Relu a; y = Mul h two");
    affine *a = test_form(&loaded);
    affine *b = test_form(&loaded);
    affine *form = test_form(&loaded);
    affine_symbol(a, (interval){0, 10}, 0);
    affine_symbol(b, (interval){-0.5, 9.5}, 0);
    policy_bound(loaded.space, (const affine *const[]){a, b});
    policy_output(form, loaded.space, 0);
    CU_ASSERT(interval_contains(form->range, 1) && form->error < 1e-10);

    affine_symbol(a, (interval){-4, 6}, 0);
    affine_constant(b, interval_point(0));
    a->range.lo = 1.0;
    policy_bound(loaded.space, (const affine *const[]){a, b});
    policy_output(form, loaded.space, 0);
    CU_ASSERT(form->term[0] == 10.0 && form->error < 1e-10 && form->range.lo > 2 - 1e-10);
    test_unload(loaded);
}

TEST(network_extremes, probabilities_contain_the_softmax)
{
    test_policy loaded = test_load_real("input x 3; y = Softmax x");
    const affine *form = output_on(&loaded, (const double[]){0, 0.1, 1, 1.1, -1, -0.9});
    const double least = 1 / (1 + exp(1.1) + exp(-0.9));
    const double most = 1 / (1 + exp(0.9) + exp(-1.1));
    CU_ASSERT(form->range.lo <= least && form->range.lo > least - 1e-9);
    CU_ASSERT(form->range.hi >= most && form->range.hi < most + 1e-9);
    CU_ASSERT(form->term[0] > 0 && form->term[1] < 0 && form->error < 2e-3);
    form = output_on(&loaded, (const double[]){-1e4, 1e4, 0, 0, 0, 0});
    CU_ASSERT(form->range.lo == 0.0 && form->range.hi == 1.0);
    test_unload(loaded);
}

TEST(network_extremes, inputs_that_no_layer_reads_have_no_effect)
{
    test_policy loaded = test_load_real(
        "input x 1,12; i64 from 1 0; i64 to 1 2; i64 axis 1 1; f32 w 2,2 1 2 3 4; f32 v 2,1 1 1; "
        "s = Slice x from to axis; a = MatMul s w; h = Relu a; y = MatMul h v");
    double box[2 * 12];
    for (size_t i = 0; i < 12; i++) {
        box[2 * i] = 1.0;
        box[2 * i + 1] = 2.0;
    }
    const affine *form = output_on(&loaded, box);
    CU_ASSERT(interval_covers(form->range, (interval){10, 20}) &&
              interval_covers((interval){9.999, 20.001}, form->range));
    for (size_t i = 2; i < 12; i++) {
        CU_ASSERT_EQUAL(affine_term(form, i), 0.0);
    }
    test_unload(loaded);
}
