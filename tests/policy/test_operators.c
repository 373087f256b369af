/* Each ONNX operator, on values worked out by hand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "policy/loading.h"
#include "support/test.h"

typedef struct {
    const char *graph;
    const char *outputs; /* At the inputs below. */
} example;

static const double INPUTS[] = {1, -2, 3, -4, 5, -6};

/* Checks the value at the point, and that the bounds there contain it and are at most this wide. */
static void check_example(const example *item, policy_arithmetic arithmetic, double width)
{
    double box[2 * COUNT_OF(INPUTS)];
    for (size_t i = 0; i < COUNT_OF(box); i++) {
        box[i] = INPUTS[i / 2];
    }
    test_policy loaded = test_load_in(test_write_onnx("network.onnx", item->graph), arithmetic);
    double outputs[16];
    const size_t total = policy_output_count(loaded.network);
    REQUIRE(total <= COUNT_OF(outputs) && policy_input_count(loaded.network) <= COUNT_OF(INPUTS));
    policy_outputs_at(outputs, loaded.space, INPUTS);
    test_bound_box(&loaded, box);
    affine *form = test_form(&loaded);
    const char *rest = item->outputs;
    for (size_t i = 0; i < total; i++) {
        char *end = NULL;
        const double expected = strtod(rest, &end);
        policy_output(form, loaded.space, i);
        CHECK(end != rest && fabs(outputs[i] - expected) < 1e-7 &&
                  form->range.lo <= outputs[i] + 1e-15 && outputs[i] - 1e-15 <= form->range.hi &&
                  form->range.hi - form->range.lo < width,
              "%s: output %zu is %.9g in [%.17g, %.17g], not %.9g", item->graph, i, outputs[i],
              form->range.lo, form->range.hi, expected);
        rest = end;
    }
    CHECK(*rest == '\0', "%s: only %zu outputs", item->graph, total);
    test_unload(loaded);
}

static void check_examples(const example *examples, size_t count)
{
    for (const example *item = examples; item < examples + count; item++) {
        check_example(item, ARITHMETIC_REAL, 1e-9);
        check_example(item, ARITHMETIC_DECLARED, 1e-3);
    }
}

TEST(onnx, dense_layers)
{
    static const example examples[] = {
        {"input x 0,2; f32 w 2,3 1 2 3 4 5 6; y = Gemm x w", "-7 -8 -9"},
        {"input x 1,2; f32 w 3,2 1 2 3 4 5 6; f32 b 3 1 2 3; y = Gemm x w b transB=1 alpha=2 "
         "beta=0.5",
         "-5.5 -9 -12.5"},
        {"input x 2,1; f32 w 2,2 1 2 3 4; f32 b - 10; y = Gemm x w b transA=1", "5 4"},
        {"input x 2,1; f32 w 2,2 1 2 3 4; y = Gemm w x", "-3 -5"},
        {"opset 6; input x 1,1,1,2; f32 w 1,2 3 1; f32 b 1 1; y = Gemm x w b transB=1 broadcast=1",
         "2"},
        {"input x 2; f32 w 2,2 1 2 3 4; y = MatMul x w", "-5 -6"},
        {"input x 2; f32 w 2,2 1 2 3 4; y = MatMul w x", "-3 -5"},
        {"input x 1,2,2; f32 w 2 1 10; y = MatMul x w", "-19 -37"},
        {"input x 1,2; f32 w 2,2 1 2 3 4; h = MatMul x w; y = MatMul h w", "-23 -34"},
        {"input x 1,1,1,2; f32 w 2,1,1,2 1 2 3 4; f32 b 2 1 1; f32 v 1,2,1,1 1 10; h = Conv x w b; "
         "y = Conv h v",
         "-42"},
        {"input x 1,1,5; f32 w 1,1,2 1 10; y = Conv x w strides=2 pads=1,1", "10 28 46"},
        {"input x 1,1,4; f32 w 1,1,2 1 10; y = Conv x w dilations=2", "31 -42"},
        {"input x 1,1,3; f32 w 1,1,2 1 10; y = Conv x w auto_pad=SAME_UPPER", "-19 28 3"},
        {"input x 1,2,2; f32 w 2,1,2 1 1 1 10; y = Conv x w group=2", "-1 -37"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, arithmetic)
{
    static const example examples[] = {
        {"input x 2; f32 m 2 1 2; f32 s 2 4 -8; a = Sub x m; y = Div a s", "0 0.5"},
        {"input x 2; f32 c - 3; a = Mul c x; b = Sub c a; y = Neg b", "0 -9"},
        {"input x 2,1; f32 c 3 10 20 30; y = Add x c", "11 21 31 8 18 28"},
        {"opset 6; input x 2,2; f32 c 2 10 20; y = Add x c broadcast=1 axis=0", "11 8 23 16"},
        {"input x 2; y = Sum x x x", "3 -6"},
        {"input x 2,3; i64 a 1 0; y = ReduceSum x a", "-3 3 -3"},
        {"input x 2,3; y = ReduceMean x axes=-1 keepdims=0", "0.66666667 -1.66666667"},
        {"input x 2,3; y = ReduceSum x", "-3"},
        {"input x 1,2; f32 g 2 2 3; f32 b 2 1 1; f32 m 2 -1 0; f32 v 2 3 8; y = BatchNormalization "
         "x g b m v epsilon=1",
         "3 -1"},
        {"input x 1,2; y = ml.Scaler x offset=2,1 scale=3,0.5", "-3 -1.5"},
        {"input x 1; f32 c 1 16; r = Sqrt c; i = Reciprocal r; y = Mul x i", "0.25"},
        {"input x 1; f32 c 1 3; e = Exp c; l = Log e; p = Pow l c; y = Mul x p", "27"},
        {"input a 2; input b 2; y = Sub a b", "-2 2"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, activations)
{
    static const example examples[] = {
        {"input x 2; y = Relu x", "1 0"},
        {"input x 2; y = LeakyRelu x", "1 -0.02"},
        {"input x 4; f32 s 4 9 0.5 9 2; y = PRelu x s", "1 -1 3 -8"},
        {"input x 2; y = Abs x", "1 2"},
        {"input x 2; y = Elu x alpha=2", "1 -1.72932943"},
        {"input x 2; y = Tanh x", "0.76159416 -0.96402758"},
        {"input x 2; y = Sigmoid x", "0.73105858 0.11920292"},
        {"opset 9; input x 3; y = Clip x min=-1 max=2", "1 -1 2"},
        {"input x 3; f32 m - 2; y = Clip x _ m", "1 -2 2"},
        {"input x 3; f32 l - 3; f32 m - 2; y = Clip x l m", "2 2 2"},
        {"input x 3; f32 l - -inf; f32 m - inf; y = Clip x l m", "1 -2 3"},
        {"input x 3; f32 l 3 0 -1 4; f32 m - 3.5; a = Max l x; y = Min a m", "1 -1 3.5"},
        {"input x 2; n = Neg x; y = Max x n", "1 2"},
        {"input x 2; n = Neg x; y = Min x n", "-1 -2"},
        {"input x 2; f32 c 2 1 9; f32 m - 2; k = Max c m; y = Div x k", "0.5 -0.22222222"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, rearranging)
{
    static const example examples[] = {
        {"input x 2,3; y = Transpose x", "1 -4 -2 5 3 -6"},
        {"input x 1,2,3; y = Transpose x perm=2,0,1", "1 -4 -2 5 3 -6"},
        {"opset 9; input x 2,3; y = Slice x starts=1 ends=1000 axes=1", "-2 3 5 -6"},
        {"input x 6; i64 s 1 -1; i64 e 1 -9223372036854775807; i64 a 1 0; i64 t 1 -2; y = Slice x "
         "s e a t",
         "-6 -4 -2"},
        {"input x 6; i64 s 1 4; i64 e 1 9223372036854775807; y = Slice x s e", "5 -6"},
        {"input x 2,3; i32 i 2 -1 0; y = Gather x i axis=1", "3 1 -6 -4"},
        {"input x 2,3; i64 i - 1; y = Gather x i", "-4 5 -6"},
        {"input x 2,1; f32 c 2,2 7 8 9 10; y = Concat x c x axis=-1", "1 7 8 1 -2 9 10 -2"},
        {"input x 5; a,b = Split x; output b", "-4 5"},
        {"input x 2,3; i64 s 2 1 2; a,b = Split x s axis=1; y = Mul b one; f32 one - 1",
         "-2 3 5 -6"},
        {"input x 2,1; i64 s 1 2; y = Expand x s", "1 1 -2 -2"},
        {"input x 2,3; i64 s 3 0 -1 1; r = Reshape x s; q = Squeeze r; y = Transpose q",
         "1 -4 -2 5 3 -6"},
        {"input x 2; u = Unsqueeze x axes=1; y = Add u x", "2 -1 -1 -4"},
        {"input x 1,2,2; f = Flatten x axis=2; d = Dropout f; c = Cast d to=11; y = Transpose c",
         "1 3 -2 -4"},
        {"input x 2; i64 a 2 1 0; i64 b - 1; f32 c - 9; e = Equal a b; y = Where e x c", "1 9"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, constants_and_shapes)
{
    static const example examples[] = {
        {"input x 3; f16 c 3 0x3c00 0xc100 0x0200; y = Mul x c", "1 5 0.00009155273"},
        {"input x 1; listed-f16 c 1 0x4200; y = Mul x c", "3"},
        {"input x 1; bf16 c 1 0xc040; y = Mul x c", "-3"},
        {"input x 1; listed-f32 a 1 2; listed-f64 b 1 3; listed-i64 c 1 4; listed-i32 d 1 -5; y = "
         "Sum x a b c d",
         "5"},
        {"input x 1; input w 1; f64 w 1 0.1; y = Mul x w", "0.1"},
        {"input x 2; f32 t 2 3 4; c = Constant value=@t; y = Add x c", "4 2"},
        {"input x 2; a = Constant value_floats=3,4; b = Constant value_int=2; c = Constant "
         "value_float=0.5; y = Sum x a b c",
         "6.5 4.5"},
        {"input x 0,2; f32 t 1 7; s = Shape x; c = ConstantOfShape s value=@t; y = Add x c", "8 5"},
        {"input x 1,5; s = Shape x start=-1; i64 two 1 2; h = Div s two; c = Cast h to=1; y = Mul "
         "x c",
         "2 -4 6 -8 10"},
        {"input x 1; f32 c 1 -2.75; i = Cast c to=7; b = Cast c to=9; y = Sum x i b", "0"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, integer_constants)
{
    static const example examples[] = {
        {"input x 1; i64 a 2 7 -7; i64 b 1 2; d = Div a b; c = Cast d to=1; y = Mul x c", "3 -3"},
        {"input x 1; i64 a 1 7; i64 m - 3; i64 b 1 2; k = Clip a _ m; d = Div k b; c = Cast d "
         "to=1; y = Mul x c",
         "1"},
        {"input x 1; u8 a 1 200; u8 b 1 128; d = Sub a b; c = Cast d to=1; y = Mul x c", "72"},
        {"input x 1; i32 a 1 3; d = Pow a a; n = Cast d to=3; c = Cast n to=1; y = Mul x c", "27"},
        {"input x 6; f32 a 1 10; f32 b 1 0.5; m = Mul a b; i = Cast m to=7; y = Gather x i", "-6"},
        {"input x 6; f32 a 1 6; f32 b 1 3; m = Div a b; i = Cast m to=7; y = Gather x i", "3"},
        {"input x 6; f32 a 1 10; f32 b 1 0.35; m = Mul a b; i = Cast m to=7; y = Gather x i", "-4"},
        {"input x 2 i64; f32 c 1 0.5; f = Cast x to=1; y = Mul f c", "0.5 -1"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, branches)
{
    static const example examples[] = {
        /* A skip connection, then a dueling head. */
        {"input x 2; r = Relu x; t = Add r x; u = Relu t; y = Sum u r x", "4 -2"},
        {"input x 1,3; h = Relu x; f32 w 3,1 1 1 1; v = MatMul h w; a = Abs x; m = ReduceMean a "
         "axes=1; d = Sub a m; y = Add v d",
         "3 4 5"},
        /* What the first output does not need, or needs only the shape of, may be anything. */
        {"input x 2; z = LSTM x; y = Relu x", "1 0"},
        {"input x 2; e = Softplus x; m = Mul e x; c = Concat m axis=0; s = Shape c; y = Expand x s",
         "1 -2"},
        {"input x 2; a = ArgMax x; i64 two 1 2; e = Expand a two; s = Shape e; y = Expand x s",
         "1 -2"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, heads)
{
    static const example examples[] = {
        {"input x 1,2; y = Softmax x", "0.95257413 0.04742587"},
        {"opset 11; input x 1,3,1; y = Softmax x", "0.11849965 0.00589975 0.8756006"},
        {"input x 1,2; y = LogSoftmax x", "-0.04858735 -3.04858735"},
        {"input x 1,2; p = Softmax x; y = Log p", "-0.04858735 -3.04858735"},
        {"input x 1,2; l = ReduceLogSumExp x axes=1; d = Sub x l; y = Exp d",
         "0.95257413 0.04742587"},
        {"input x 1,4; y = ArgMax x axis=1", "2"},
        {"input x 3; f32 t 3 -1 0 2.5; a = ArgMax x; y = Gather t a", "2.5"},
        {"input x 3; i64 t 3 4 5 6; a = ArgMax x; y = ml.ArrayFeatureExtractor t a", "6"},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(onnx, ties_follow_the_file_at_a_point_and_stay_open_on_a_set)
{
    for (int last = 0; last < 2; last++) {
        char text[80];
        (void)snprintf(text, sizeof text, "input x 3; y = ArgMax x select_last_index=%d", last);
        test_policy loaded = test_load_onnx(text);
        double choice = -1.0;
        policy_outputs_at(&choice, loaded.space, (const double[]){0, 5, 5});
        CU_ASSERT_EQUAL(choice, 1 + last);
        affine *form = test_form(&loaded);
        test_bound_box(&loaded, (const double[]){0, 0, 5, 5, 5, 5});
        policy_output(form, loaded.space, 0);
        CU_ASSERT(form->range.lo == 1.0 && form->range.hi == 2.0);
        test_unload(loaded);
    }
}

TEST(onnx, every_export_of_a_policy_gives_the_same_real_bounds)
{
    static const char *const endings[] = {"y = Identity s", "y = Softmax s", "y = LogSoftmax s",
                                          ("l = ReduceLogSumExp s axes=-1; d = Sub s l; p = "
                                           "Softmax d; a = ArgMax p axis=1 keepdims=0;"
                                           "c = Cast a to=7; i64 flat 1 -1; y = Reshape c flat")};
    affine first = {0};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char text[400];
        (void)snprintf(
            text, sizeof text,
            "input x 1,2; f32 w 2,2 0.3 -1.1 0.7 0.2; h = Gemm x w; t = Tanh h; s = Gemm t w; %s",
            endings[i]);
        test_policy loaded = test_load_real(text);
        affine *form = test_form(&loaded);
        CU_ASSERT_EQUAL(policy_score_count(loaded.network), 2);
        test_bound_box(&loaded, (const double[]){0.1, 0.4, -0.3, 0.2});
        policy_difference(form, loaded.space, 0, 1);
        first = i == 0 ? *form : first;
        CHECK(form->centre == first.centre && form->error == first.error && form->error < 0.1 &&
                  form->range.lo == first.range.lo && form->range.hi == first.range.hi,
              "%s", endings[i]);
        test_unload(loaded);
    }
}

TEST(onnx, external_data_is_read_and_hashed)
{
    static const char *const graph =
        "input x 2; external a 2 data.bin 4 8; external b 1 data.bin 8; m = Mul x a; y = Add m b";
    char hashes[2][65];
    for (int i = 0; i < 2; i++) {
        test_write_bytes("data.bin", (const float[]){(float)i, 2.0F, 3.0F}, 3 * sizeof(float));
        check_examples(&(example){graph, "5 -3"}, 1);
        const test_policy loaded = test_load_onnx(graph);
        memcpy(hashes[i], policy_hash(loaded.network), sizeof hashes[i]);
        test_unload(loaded);
    }
    CU_ASSERT_STRING_NOT_EQUAL(hashes[0], hashes[1]);
}
