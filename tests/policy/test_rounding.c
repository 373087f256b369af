/* Bounds under declared arithmetic, against a runtime that is emulated here and shares no code with
 * them. It sums in several orders, and may fuse, fold and flush. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "policy/loading.h"
#include "policy/network/kernel.h"
#include "support/test.h"

enum {
    MAX_DEPTH = 4,
    MAX_WIDTH = 20,
    OUTPUTS = 2
};

typedef struct {
    int code, digits, least_exponent;
} float_type;

static const float_type TYPES[] = {{1, 24, -126}, {10, 11, -14}, {16, 8, -126}};

typedef enum {
    ORDER_LISTED,
    ORDER_LARGEST_FIRST,
    ORDER_PAIRS,
    ORDER_UPWARD, /* Each addition is the one that rounds up the most. */
    ORDERS
} sum_order;

typedef struct {
    const float_type *type;
    sum_order order;
    bool fuses;   /* Products are not rounded. */
    bool folds;   /* A layer's scale and mean go into its weights. */
    bool flushes; /* Subnormal numbers become 0. */
} runtime;

/* Each layer is activation((weights . x + bias - mean) * scale), where `scaled` says so. */
typedef struct {
    size_t depth, widths[MAX_DEPTH + 1];
    bool scaled[MAX_DEPTH], smooth[MAX_DEPTH];
    double weights[MAX_DEPTH][MAX_WIDTH][MAX_WIDTH];
    double bias[MAX_DEPTH][MAX_WIDTH], mean[MAX_DEPTH][MAX_WIDTH], scale[MAX_DEPTH][MAX_WIDTH];
} stored_network;

static double rounded(const runtime *run, double x)
{
    int exponent = 0;
    (void)frexp(x, &exponent);
    if (exponent - 1 < run->type->least_exponent) {
        if (run->flushes) {
            return 0.0;
        }
        exponent = run->type->least_exponent + 1;
    }
    return ldexp(rint(ldexp(x, run->type->digits - exponent)), exponent - run->type->digits);
}

static size_t next_summand(const runtime *run, double sum, const double *parts, size_t count)
{
    size_t best = 0;
    double most = -INFINITY;
    for (size_t i = 0; run->order != ORDER_LISTED && i < count; i++) {
        const double merit = run->order == ORDER_LARGEST_FIRST
                                 ? parts[i]
                                 : rounded(run, sum + parts[i]) - (sum + parts[i]);
        best = merit > most ? i : best;
        most = fmax(most, merit);
    }
    return best;
}

static double sum_of(const runtime *run, double *parts, size_t count)
{
    if (run->order == ORDER_PAIRS && count > 1) {
        return rounded(run, sum_of(run, parts, count / 2) +
                                sum_of(run, parts + count / 2, count - count / 2));
    }
    double sum = 0.0;
    for (; count > 0; count--, parts++) {
        const size_t next = next_summand(run, sum, parts, count);
        sum = rounded(run, sum + parts[next]);
        parts[next] = parts[0];
    }
    return sum;
}

static double neuron(const runtime *run, const stored_network *net, size_t layer, size_t index,
                     const double *x)
{
    const size_t count = net->widths[layer];
    const bool folded = net->scaled[layer] && run->folds;
    const double mean = rounded(run, net->mean[layer][index]);
    const double scale = rounded(run, net->scale[layer][index]);
    const double bias = rounded(run, net->bias[layer][index]);
    double parts[MAX_WIDTH + 1] = {folded ? rounded(run, rounded(run, bias - mean) * scale) : bias};
    for (size_t j = 0; j < count; j++) {
        const double weight = rounded(run, net->weights[layer][index][j]);
        const double product = (folded ? rounded(run, weight * scale) : weight) * x[j];
        parts[j + 1] = run->fuses ? product : rounded(run, product);
    }
    double sum = sum_of(run, parts, count + 1);
    if (net->scaled[layer] && !folded) {
        sum = rounded(run, rounded(run, sum - mean) * scale);
    }
    if (layer + 1 == net->depth) {
        return sum;
    }
    return net->smooth[layer] ? rounded(run, tanh(sum)) : fmax(sum, 0.0);
}

static void evaluate(double *values, const runtime *run, const stored_network *net,
                     const double *inputs)
{
    for (size_t i = 0; i < net->widths[0]; i++) {
        values[i] = rounded(run, inputs[i]);
    }
    for (size_t layer = 0; layer < net->depth; layer++) {
        double before[MAX_WIDTH];
        memcpy(before, values, sizeof before);
        for (size_t i = 0; i < net->widths[layer + 1]; i++) {
            values[i] = neuron(run, net, layer, i, before);
        }
    }
}

static void make_random(stored_network *net, test_random *random, const float_type *type)
{
    static const double sizes[] = {1, 1, 1, 1e-4};
    const runtime storing = {.type = type};
    const double least = test_below(random, 3) == 0 ? 0.0 : -1.0;
    net->depth = 1 + test_below(random, MAX_DEPTH);
    for (size_t layer = 0; layer <= net->depth; layer++) {
        net->widths[layer] = layer == net->depth ? OUTPUTS : 1 + test_below(random, MAX_WIDTH);
    }
    for (size_t layer = 0; layer < net->depth; layer++) {
        const double size = sizes[test_below(random, COUNT_OF(sizes))] / (double)net->widths[layer];
        net->scaled[layer] = test_below(random, 3) == 0;
        net->smooth[layer] = test_below(random, 4) == 0;
        for (size_t i = 0; i < MAX_WIDTH; i++) {
            const double far = net->scaled[layer] && i % 2 == 0 ? 10.0 : 0.0;
            for (size_t j = 0; j < MAX_WIDTH; j++) {
                net->weights[layer][i][j] =
                    rounded(&storing, size * test_uniform(random, least, 2));
            }
            net->bias[layer][i] = rounded(&storing, far + size * test_uniform(random, -1, 1));
            net->mean[layer][i] = far;
            net->scale[layer][i] = rounded(&storing, test_uniform(random, -2, 2));
        }
    }
}

/* The numbers are written as the bits of the type where it is a short one. */
static void write_numbers(FILE *stream, const float_type *type, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(values[i]);
        const int exponent =
            size < ldexp(1, type->least_exponent) ? type->least_exponent : ilogb(size);
        const long bits = (long)ldexp(size, type->digits - 1 - exponent) +
                          ((long)(exponent - type->least_exponent) << (type->digits - 1));
        if (type == TYPES) {
            fprintf(stream, " %a", values[i]);
        } else {
            fprintf(stream, " %ld", bits + (values[i] < 0 ? 0x8000 : 0));
        }
    }
}

static test_policy load(const stored_network *net, const float_type *type)
{
    static const char *const names[] = {"f32", "f16", "bf16"};
    const char *name = names[type - TYPES];
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fprintf(stream, "input x 1,%zu f64; h0 = Cast x to=%d", net->widths[0], type->code);
    for (size_t n = 0; n < net->depth; n++) {
        const size_t width = net->widths[n + 1];
        const double *const lists[] = {net->bias[n], net->mean[n], net->scale[n]};
        fprintf(stream, "; %s w%zu %zu,%zu", name, n, width, net->widths[n]);
        for (size_t i = 0; i < width; i++) {
            write_numbers(stream, type, net->weights[n][i], net->widths[n]);
        }
        for (size_t k = 0; k < COUNT_OF(lists); k++) {
            fprintf(stream, "; %s %c%zu %zu", name, "bms"[k], n, width);
            write_numbers(stream, type, lists[k], width);
        }
        fprintf(stream, "; g%zu = Gemm h%zu w%zu b%zu transB=1", n, n, n, n);
        fprintf(stream, "; c%zu = Sub g%zu m%zu; d%zu = Mul c%zu s%zu", n, n, n, n, n, n);
        fprintf(stream, "; h%zu = %s %c%zu", n + 1,
                n + 1 == net->depth ? "Identity"
                : net->smooth[n]    ? "Tanh"
                                    : "Relu",
                net->scaled[n] ? 'd' : 'g', n);
    }
    REQUIRE(fclose(stream) == 0);
    const test_policy loaded = test_load_onnx(text);
    free(text);
    return loaded;
}

/* Checks every runtime at a corner of a box, and returns the share of the bound's error that the
 * farthest one uses. */
static double check_box(test_policy *loaded, const stored_network *net, const float_type *type,
                        test_random *random, double width)
{
    double box[2 * MAX_WIDTH];
    double corner[MAX_WIDTH] = {0};
    double symbols[TEST_SYMBOLS] = {0};
    for (size_t i = 0; i < net->widths[0]; i++) {
        box[2 * i] = test_uniform(random, -0.5, 1);
        box[2 * i + 1] = box[2 * i] + width;
        const size_t end = test_below(random, 2);
        corner[i] = box[2 * i + end];
        symbols[i] = end == 1 ? 1.0 : -1.0;
    }
    affine *output = test_form(loaded);
    affine *difference = test_form(loaded);
    test_bound_box(loaded, box);
    policy_output(output, loaded->space, 0);
    policy_difference(difference, loaded->space, 0, 1);
    double used = 0.0;
    for (unsigned kind = 0; kind < 8 * ORDERS; kind++) {
        const runtime run = {type, (sum_order)(kind / 8), kind & 1U, kind & 2U, kind & 4U};
        double values[MAX_WIDTH] = {0};
        evaluate(values, &run, net, corner);
        CHECK(test_form_holds(output, symbols, values[0]) &&
                  test_form_holds(difference, symbols, (long double)values[0] - values[1]),
              "%d digits, runtime %u: %.9g escapes [%.9g, %.9g]", type->digits, kind, values[0],
              output->range.lo, output->range.hi);
        used = fmax(used, fabs(values[0] - output->centre) / output->error);
    }
    return used;
}

TEST(network_rounding, bounds_contain_every_runtime_and_are_near_the_worst)
{
    static stored_network net;
    test_random random = {31};
    for (const float_type *type = TYPES; type < TYPES + COUNT_OF(TYPES); type++) {
        double total = 0.0;
        double most = 0.0;
        const int rounds = 60;
        for (int round = 0; round < rounds; round++) {
            const network_kernels *kernels = kernels_at((size_t)round % 3);
            make_random(&net, &random, type);
            kernels_choose(kernels);
            test_policy loaded = load(&net, type);
            kernels_choose(NULL);
            const double used = check_box(&loaded, &net, type, &random, 0.0);
            total += used;
            most = fmax(most, used);
            (void)check_box(&loaded, &net, type, &random, ldexp(1, 3 - type->digits));
            (void)check_box(&loaded, &net, type, &random, 0.125);
            test_unload(loaded);
        }
        /* Few roundings are as bad as they can be, and they partly cancel. */
        CHECK(total / rounds > 0.03 && most > 0.15,
              "%d digits: runtimes use %g of the allowance, and at most %g", type->digits,
              total / rounds, most);
    }
}

static interval output_at(const char *graph, policy_arithmetic arithmetic, const double *inputs)
{
    const bool nnet = graph[0] == '/';
    test_policy loaded = test_load_in(
        nnet ? test_write("a.nnet", graph) : test_write_onnx("a.onnx", graph), arithmetic);
    double box[2 * TEST_SYMBOLS];
    for (size_t i = 0; i < 2 * policy_input_count(loaded.network); i++) {
        box[i] = inputs[i / 2];
    }
    affine *form = test_form(&loaded);
    test_bound_box(&loaded, box);
    policy_output(form, loaded.space, 0);
    const interval range = form->range;
    test_unload(loaded);
    return range;
}

TEST(network_rounding, bounds_cover_both_the_real_and_the_rounded_value)
{
    static const struct {
        const char *graph;
        double inputs[3], real, rounded, width;
    } cases[] = {
        {"input x 1; f32 c 1 1e8; a = Add x c; y = Sub a c", {0.75}, 0.75, 0, 80},
        {"input x 1; y = Identity x", {0x1000001}, 0x1000001, 0x1000000, 2.01},
        {"input x 1; h = Cast x to=10; y = Cast h to=1", {2049}, 2049, 2048, 2.01},
        {"input x 1; h = Relu x; y = Cast h to=16", {257}, 257, 256, 2.05},
        {"input x 1 f64; f64 c 1 1e17; a = Add x c; y = Sub a c", {1}, 1, 0, 200},
        {"input x 1; f32 c 1 0x1p-100; y = Mul x c", {0x1p-30}, 0x1p-130, 0, 1e-36},
        {"input x 1; f32 c 1 0x1p-130; y = Mul x c", {0x1p100}, 0x1p-30, 0, 1e-8},
        {"input x 1; f32 a 1 0x1p-70; h = Mul x a; y = Mul h a", {0x1p100}, 0x1p-40, 0, 1e-11},
        {"input x 1; f32 c 1 0x1p100; h = Mul x c; y = Div h c",
         {0x1p30},
         0x1p30,
         INFINITY,
         INFINITY},
        {"input x 1 f16; f16 c 1 0x4000; h = Mul x c; y = Tanh h", {4e4}, 1, INFINITY, INFINITY},
        {"input x 1; y = Tanh x", {8.5}, 0.99999992, 1.0000002, 1e-5},
        {"input x 1 f16; y = Clip x max=0.1", {1}, 0.1F, 0.0999755859375, 1e-3},
        {"input x 1 f16; y = LeakyRelu x alpha=0.1", {-1}, -0.1F, -0.0999755859375, 1e-3},
        {"input x 1; f32 a - 10; f32 b - 0.7; m = Mul a b; y = Clip x _ m",
         {9},
         10 * (double)0.7F,
         7,
         1e-5},
        {"input x 2; y = Softmax x", {20, 0}, 0.999999998, 1, 1e-3},
        {"input x 2; y = Softmax x", {0, 95}, 5.52e-42, 0, 1e-37},
        {"input x 2; p = Softmax x; y = Log p", {0, 200}, -200, -INFINITY, INFINITY},
        {"input x 2; l = ReduceLogSumExp x; y = Sub x l", {0x1p25, 0x1p25}, -0.693, 0, 40},
        {"input x 2; p = Softmax x; y = ArgMax p", {0, 1e-8}, 1, 0, 1},
        {"input x 2; p = LogSoftmax x; c = Cast p to=10; y = ArgMax c", {0, 1e-4}, 1, 0, 1},
        {"input x 1 i64; y = Cast x to=1", {2.5}, 2.5, 2, 1.001},
        {"input x 1 u8; y = Cast x to=1", {256}, 256, INFINITY, INFINITY},
        {"//\n1,1,1,1\n1,1\n0\n0\n0\n0\n0\n0.1\n0\n", {1}, 0.1, 0.1F, 1e-7},
        {"//\n1,1,1,1\n1,1\n0\n-9\n9\n1e8,1e8\n1,1\n1\n0\n", {1}, 1, 0, 100},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const interval both = output_at(cases[i].graph, ARITHMETIC_FLOAT32, cases[i].inputs);
        const interval real = output_at(cases[i].graph, ARITHMETIC_REAL, cases[i].inputs);
        CHECK(interval_contains(both, cases[i].real) && interval_contains(both, cases[i].rounded) &&
                  both.hi - both.lo <= cases[i].width && !interval_contains(real, cases[i].rounded),
              "%s: [%.9g, %.9g], and [%.9g, %.9g] in real numbers", cases[i].graph, both.lo,
              both.hi, real.lo, real.hi);
    }
}

TEST(network_rounding, exact_things_stay_exact)
{
    static const struct {
        const char *graph;
        double inputs[3], value, width;
    } cases[] = {
        {"input x 1; f32 c 1 0.3; h = Mul x c; y = Relu h", {-1}, 0, 0},
        {"input x 1; f32 c 1 0.3; h = Mul x c; y = Clip h min=-1 max=0.7", {9}, 0.7F, 0},
        {"input x 3; f32 t 3 4 5 0.1; p = Softmax x; a = ArgMax p; y = Gather t a",
         {0, 1, 1.001},
         0.1F,
         0},
        {"input x 1; c = Clip x max=3; n = Neg c; d = Cast n to=11; y = Identity d",
         {9},
         -3,
         1e-12},
        {"input x 1 i32; y = Cast x to=11", {7}, 7, 1e-12},
        {"//\n1,1,1,1\n1,1\n0\n0\n0\n0\n0\n0.1\n0\n", {1}, 0.1, 1e-13},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const interval range = output_at(cases[i].graph, ARITHMETIC_DECLARED, cases[i].inputs);
        CHECK(interval_contains(range, cases[i].value) && range.hi - range.lo <= cases[i].width,
              "%s: [%.17g, %.17g]", cases[i].graph, range.lo, range.hi);
    }
}

TEST(network_rounding, only_terms_other_than_zero_are_charged)
{
    /* One input, one product and one addition round, so the error is three units. */
    static const char *const graphs[] = {
        "input x 1,12; h = Relu x; f32 w 12,1 3 3 3 3 3 3 3 3 3 3 3 3; y = MatMul h w",
        "input x 1,12; f32 w 12,1 3 3 0 0 0 0 0 0 0 0 0 0; y = MatMul x w"};
    const double inputs[] = {1, 1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    for (size_t i = 0; i < COUNT_OF(graphs); i++) {
        const interval range = output_at(graphs[i], ARITHMETIC_DECLARED, inputs);
        const double units = (range.hi - 6.0) / (6.0 * 0x1p-24);
        CHECK(units > 3.0 && units < 3.01, "%s: %g units", graphs[i], units);
    }
}

TEST(network_rounding, a_loop_that_rounding_breaks_is_safe_only_in_real_numbers)
{
    test_write_onnx("policy.onnx", "input x 1,1; f32 c 1 1e8; a = Add x c; y = Sub a c");
    for (int real = 0; real < 2; real++) {
        char text[400];
        snprintf(text, sizeof text,
                 "{\"initial\": {\"x\": [0.6, 0.9], \"z\": 1}, \"controller\": {%s\"network\": "
                 "\"policy.onnx\", \"inputs\": [\"x\"], \"controls\": {\"u\": \"y0\"}}, \"next\": "
                 "{\"x\": \"x\", \"z\": \"u\"}, \"fail\": \"z < 0.5\", \"horizon\": 1}",
                 real ? "\"arithmetic\": \"real\", " : "");
        const test_outcome run = RUN_SMALTO("verify", test_write("m.json", text), "--work", "0.01");
        CHECK(strstr(run.out, real ? "m: safe" : "m: undecided") != NULL, "%s%s", run.out, run.err);
    }
}
