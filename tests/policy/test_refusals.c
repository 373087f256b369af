/* Files that must not load, and what is said about them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "policy/loading.h"
#include "support/test.h"

typedef struct {
    const char *text, *message;
} refusal;

static void check_graphs(const refusal *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        test_refused(test_write_onnx("bad.onnx", cases[i].text), cases[i].message);
    }
}

TEST(onnx_errors, unsupported_graphs)
{
    static const refusal cases[] = {
        {"input x 2; a = LSTM x; b = Erf a; c = LSTM b; d = Unused x; y = ml.SVMRegressor c",
         "needs operators that Smalto does not support: LSTM (nodes \"a\", \"c\"), Erf (node "
         "\"b\"), ai.onnx.ml.SVMRegressor (node \"y\")."},
        {"input x 2; y = Softplus x",
         "needs an operator that Smalto does not support: Softplus (node \"y\")."},
        {"input x 2; y = Mul x x", "Mul node \"y\": both factors depend on the input"},
        {"input x 2; y = MatMul x x", "both factors depend on the input"},
        {"input x 2; y = Div x x", "a divisor is 0, is infinite or depends on the input"},
        {"input x 2; f32 z 1 0; y = Div x z", "a divisor is 0"},
        {"input x 2; y = Exp x", "only on finite constants"},
        {"input x 2; f32 c 1 -1; r = Sqrt c; y = Mul x r", "only on finite constants"},
        {"input x 2; y = Cast x to=7", "into an integer"},
        {"input x 2; y = Cast x to=17", "the element type float8e4m3fn, number 17, is not"},
        {"input x 2; y = Gather x x", "depends on the input or is not known exactly"},
        {"input x 2; p = Softmax x; y = Relu p", "only at the end of a network"},
        {"input x 2; p = Softmax x; y = Softmax p", "only at the end of a network"},
        {"input x 2; n = Neg x; l = ReduceLogSumExp n; y = Sub x l", "only at the end"},
        {"input x 2; a = ArgMax x; y = Gather x a", "only from a list of numbers"},
        {"input x 2,3; y = Softmax x", "it works on 3 of its 6 values"},
        {"input x 1,3; y = ArgMax x", "it works on 1 of its 3 values"},
        {"input x 2; y = ReduceLogSumExp x", "the output \"y\" is a log-sum-exp"},
        {"input x 2; y = Slice x starts=1 ends=1", "the output \"y\" is empty"},
        {"input x 2; i64 t - 1; y = Dropout x _ t", "training mode"},
        {"input x 2; y,mask = Dropout x; output mask", "a further output of its node"},
        {"input x 2; y = Constant value_string=a", "not a dense tensor of numbers"},
        {"input x; y = Relu x", "not a tensor with a known shape"},
        {"f32 c 1 1; y = Relu c", "the network has 0 inputs"},
    };
    check_graphs(cases, COUNT_OF(cases));
}

TEST(onnx_errors, integers_and_casts_that_cannot_be_followed)
{
    static const refusal cases[] = {
        {"input x 1 i64; i64 l - 0; i64 d 1 2; c = Clip x l; y = Div c d",
         "computes in int64 on a value that depends on the input"},
        {"input x 1 i32; y = Relu x", "it computes in int32, which is not supported"},
        {"input x 1 i64; y = Cast x to=6", "into an integer of the type int32"},
        {"input x 1 text; y = Cast x to=1", "input \"x\": the element type string"},
        {"input x 1; u8 a 1 5; u8 b 1 128; d = Sub a b; c = Cast d to=1; y = Mul x c",
         "overflows the type uint8"},
        {"input x 1; i32 a 1 65536; d = Mul a a; c = Cast d to=1; y = Mul x c",
         "overflows the type int32"},
        {"input x 1; i8 a 1 -128; d = Neg a; c = Cast d to=1; y = Mul x c",
         "overflows the type int8"},
        {"input x 1; i64 a 1 2; i64 b 1 -1; d = Pow a b; c = Cast d to=1; y = Mul x c",
         "not known to be a whole number"},
        {"input x 1; i64 a 1 4294967297; d = Cast a to=6; c = Cast d to=1; y = Mul x c",
         "overflows the type int32"},
        {"input x 8; f32 a 1 10; f32 b 1 0.7; m = Mul a b; i = Cast m to=7; y = Gather x i",
         "depends on how a runtime rounds"},
        {"input x 1; f32 a 1 10; f32 b 1 0.7; f32 c 1 7; m = Mul a b; e = Equal m c; y = Where e x "
         "c",
         "is not known exactly"},
        {"input x 2; i64 t 2 1 300; a = ArgMax x; g = Gather t a; y = Cast g to=2",
         "the label 300 is not a value of the type uint8"},
        {"input x 3; a = ArgMax x; y = Cast a to=9", "the label 2 is not a value of the type bool"},
        {"input x 1; f32 c 1 1e6; h = Cast c to=10; w = Cast h to=1; y = Mul x w",
         "its constants may overflow in float16"},
    };
    check_graphs(cases, COUNT_OF(cases));
}

TEST(onnx_errors, attributes_that_are_unknown_or_disputed)
{
    static const refusal cases[] = {
        {"input x 2; y = Relu x alpha=0.1", "its attribute \"alpha\" is not supported"},
        {"input x 2; y = Softmax x axi=0", "its attribute \"axi\" is not supported"},
        {"input x 1,1,8; f32 w 1,1,1 1; y = Conv x w auto_pad=SAME_UPPER strides=4",
         "runtimes differ on where it then starts"},
        {"input x 1,1,2; f32 w 1,1,1 1; y = Conv x w auto_pad=VALID pads=1,1", "do not fit"},
        {"input x 1,1,2; f32 w 1,1,1 1; y = Conv x w auto_pad=SAME", "do not fit"},
        {"input x 1,1,2; f32 w 1,1,1 1; y = Conv x w kernel_shape=2", "do not fit"},
        {"input x 4; i64 s 1 3; i64 e 1 9223372036854775807; i64 t 1 -1; y = Slice x s e _ t",
         "steps back to the largest integer"},
        {"input x 4; a,b = Split x num_outputs=4", "do not fit"},
        {"input x 1,2,1; f32 w 2,1 1 1; y = Gemm x w transA=1", "do not fit"},
        {"input x 2; f32 l 2 0 1; y = Clip x l", "do not fit"},
        {"input x 2,1,2; f32 w 2,2,1 1 2 3 4; y = MatMul x w", "a batch of matrices"},
        {"opset 6; input x 2; y = Dropout x", "training mode"},
        {"opset 6; input x 1,2,2; f32 s 2 1 2; y = PRelu x s", "the axis of its slopes"},
    };
    check_graphs(cases, COUNT_OF(cases));
}

TEST(onnx_errors, damaged_graphs)
{
    static const refusal cases[] = {
        {"input x 2", "the graph has no output"},
        {"input x 2; y = Relu z", "\"z\" is used before anything defines it"},
        {"input x 2; a = Relu y; y = Relu a", "\"y\" is used before"},
        {"input x 2; y = Relu x; y = Tanh x", "two tensors are named \"y\""},
        {"input x 2; y = Add x", "operand 2 is missing"},
        {"input x 2; y = Concat x _ axis=0", "operand 2 is missing"},
        {"input x 1,2; f32 w 3,1 1 2 3; y = Gemm x w", "shapes [1,2] [3,1] do not fit together"},
        {"input x 2; f32 w 3 1 2 3; y = Add x w", "sizes 2 and 3 cannot be broadcast"},
        {"input x 2; i64 s 1 3; y = Reshape x s", "do not fit together"},
        {"input x 2; i64 i 1 2; y = Gather x i", "do not fit together"},
        {"input x 1,1,2; f32 w 1,1,3 1 2 3; y = Conv x w", "do not fit together"},
        {"input x 2; y = Softmax x axis=1", "there is no axis 1 among 1"},
        {"input x 2; f32 w 2 1; y = Add x w",
         "tensor \"w\": its shape needs 2 values, but it holds 1"},
        {"input x 2; f32 w -2 1; y = Add x w", "negative size"},
        {"input x 1; text w 1 1; y = Add x w",
         "the element type string, number 8, is not supported"},
    };
    check_graphs(cases, COUNT_OF(cases));
}

TEST(onnx_errors, weights_must_be_finite)
{
    static const refusal cases[] = {
        {"input x 1; f32 w 1 nan; y = Mul x w", "tensor \"w\": it holds NaN"},
        {"input x 1; f16 w 1 0x7e00; y = Mul x w", "it holds NaN"},
        {"input x 1,1; f32 w 1,1 inf; y = Gemm x w alpha=2", "a weight is not finite"},
        {"input x 1; f16 w 1 0xfc00; y = Add x w", "a weight is not finite"},
        {"input x 1; f32 w 1 inf; y = Concat x w axis=0", "a weight is not finite"},
        {"input x 1; f64 w 1 1e200; a = Mul x w; y = Mul a w", "too large to compute with"},
        {"input x 1; y = LeakyRelu x alpha=nan", "a weight is not finite"},
        {"input x 1; y = Clip x min=nan", "a weight is not finite"},
    };
    check_graphs(cases, COUNT_OF(cases));
}

TEST(onnx_errors, limits)
{
    static const refusal cases[] = {
        {"input x 1,3,84,84; y = Relu x", "has 21168 inputs, and Smalto takes from 1 to 4096"},
        {"input x 1; i64 s 2 4294967296 4294967296; y = Expand x s", "a tensor is too large"},
        {"input x 1; i64 s 3 0 4294967296 4294967296; y = Expand x s", "a tensor is too large"},
        {"input x 1; i64 s 1 70000; e = Expand x s; y = Relu e", "the network is too large"},
        {"input x 4096; c = Concat x x axis=0; y = Relu c", "the network is too large"},
    };
    check_graphs(cases, COUNT_OF(cases));

    char chain[40000] = "input h0 1";
    for (int i = 1; i <= 1025; i++) {
        const size_t used = strlen(chain);
        (void)snprintf(chain + used, sizeof chain - used, ";h%d = Relu h%d", i, i - 1);
    }
    test_refused(test_write_onnx("deep.onnx", chain), "the limits are 1024 layers");
}

TEST(onnx_errors, external_data_stays_in_the_folder)
{
    static const refusal cases[] = {
        {"external w 1 gone.bin", "\"gone.bin\", which is missing"},
        {"external w 1 ../outer.bin", "not a file inside the network's folder"},
        {"external w 1 link.bin", "not a file inside the network's folder"},
        {"external w 1 .", "not a file inside the network's folder"},
        {"external w 1 data.bin 5 4", "beyond the end of \"data.bin\""},
        {"external w 1 data.bin -1 4", "beyond the end"},
        {"external w 1 data.bin 0 8", "its shape needs 1 values, but it holds 2"},
        {"external w 1 pointer.bin", "pointer.bin: this is a Git LFS pointer"},
    };
    char text[4200];
    REQUIRE(mkdir(test_path("inner"), 0700) == 0);
    const char *outer = test_write("outer.bin", "1234");
    REQUIRE(symlink("../outer.bin", test_path("inner/link.bin")) == 0);
    test_write("inner/data.bin", "12345678");
    test_write("inner/pointer.bin", "version https://git-lfs");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        (void)snprintf(text, sizeof text, "input x 1; y = Add x w; %s", cases[i].text);
        test_refused(test_write_onnx("inner/bad.onnx", text), cases[i].message);
    }
    (void)snprintf(text, sizeof text, "input x 1; y = Add x w; external w 1 %s", outer);
    test_refused(test_write_onnx("inner/bad.onnx", text), "not a file inside");
}

TEST(onnx_errors, other_kinds_of_file_are_named)
{
    static const refusal cases[] = {
        {"", "the file is empty"},
        {"version https://git-lfs\noid sha256:00\n", "git lfs pull"},
        {"PK\x03\x04..data..policy.pth..data.pkl", "Stable-Baselines3 archive"},
        {"PK\x03\x04..archive/data.pkl", "PyTorch checkpoint"},
        {"PK\x03\x04..model.weights.h5", "Keras model"},
        {"PK\x03\x04", "zip archive"},
        {"\x80\x02\x8a\x0al", "PyTorch checkpoint"},
        {"\x80\x04", "Python pickle"},
        {"\x89HDF\r\n", "HDF5"},
        {"\x1f\x8b\x08", "gunzip"},
        {"MATLAB 5.0", "MATLAB"},
        {"<!DOCTYPE html>", "web page"},
        {"{\"horizon\": 1}", "this is JSON"},
        {"hello", "not an ONNX file, or it is cut short"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_refused(test_write("policy.onnx", cases[i].text), cases[i].message);
    }
    test_refused(test_write_bytes("policy.onnx", "\x80\0\0\0\0\0\0\0{\"w\":", 13), "safetensors");
    test_refused(test_path("absent.onnx"), "cannot");
}

TEST(onnx_errors, a_cut_file_is_refused)
{
    file_content whole = {0};
    REQUIRE(file_read(&whole, "models/networks/pendulum2022_ppo.onnx", 1 << 20, NULL) == SMALTO_OK);
    for (size_t size = 50; size + 10 < whole.size; size += 97) {
        test_refused(test_write_bytes("cut.onnx", whole.bytes, size), "cut short");
    }
    free(whole.bytes);
}
