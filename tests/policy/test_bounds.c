/* Bounds on random networks, against an evaluation in long double that shares no code with them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "policy/contents.h"
#include "policy/loading.h"
#include "policy/network/kernel.h"
#include "policy/wide_kernels.h"
#include "support/test.h"

enum {
    MAX_DEPTH = 6,
    MAX_WIDTH = 72,
    KINDS = ACTIVATION_CLIP + 1
};

/* Layer i reads layer i - 1, and adds layer i - 2 where `skips` says so. Layer 0 is the input. */
typedef struct {
    size_t depth, widths[MAX_DEPTH + 1];
    activation_kind kinds[MAX_DEPTH + 1];
    bool skips[MAX_DEPTH + 1];
    double divisor;                                          /* Of the inputs. */
    double weights[MAX_DEPTH + 1][MAX_WIDTH][MAX_WIDTH + 1]; /* The bias comes last. */
} plain_network;

static long double activate(activation_kind kind, long double x)
{
    switch (kind) {
    case ACTIVATION_RELU:
        return fmaxl(x, 0);
    case ACTIVATION_TANH:
        return tanhl(x);
    case ACTIVATION_SIGMOID:
        return 1 / (1 + expl(-x));
    case ACTIVATION_LEAKY_RELU:
        return x < 0 ? x / 8 : x;
    case ACTIVATION_ELU:
        return x < 0 ? 1.5L * expm1l(x) : x;
    case ACTIVATION_CLIP:
        return fminl(fmaxl(x, -0.5L), 1);
    default:
        return x;
    }
}

static void evaluate(long double *outputs, const plain_network *net, const long double *inputs)
{
    long double values[MAX_DEPTH + 1][MAX_WIDTH] = {{0}};
    for (size_t i = 0; i < net->widths[0]; i++) {
        values[0][i] = inputs[i] / net->divisor;
    }
    for (size_t layer = 1; layer <= net->depth; layer++) {
        for (size_t i = 0; i < net->widths[layer]; i++) {
            long double sum = net->weights[layer][i][MAX_WIDTH];
            for (size_t j = 0; j < net->widths[layer - 1]; j++) {
                sum += net->weights[layer][i][j] * values[layer - 1][j];
            }
            sum += layer > 1 && net->skips[layer] ? values[layer - 2][i] : 0;
            outputs[i] = values[layer][i] = activate(net->kinds[layer], sum);
        }
    }
}

static void fill_weights(plain_network *net, test_random *random, double scale)
{
    for (size_t layer = 1; layer <= net->depth; layer++) {
        const double size = scale * 2.0 / sqrt((double)net->widths[layer - 1]);
        for (size_t i = 0; i < net->widths[layer]; i++) {
            for (size_t j = 0; j < net->widths[layer - 1]; j++) {
                net->weights[layer][i][j] = test_uniform(random, -size, size);
            }
            net->weights[layer][i][MAX_WIDTH] = test_uniform(random, -0.5, 0.5);
        }
    }
}

/* A width on or next to a multiple of some vector's or tile's size. */
static size_t edge_width(test_random *random)
{
    static const size_t edges[] = {2, 4, 8, 16, 24, 32, 40, 64};
    return edges[test_below(random, COUNT_OF(edges))] + test_below(random, 3) - 1;
}

/* Zeroes a layer's weights outside a stretch of sources, and those of some rows and columns. */
static void prune(plain_network *net, test_random *random, size_t layer)
{
    const size_t sources = net->widths[layer - 1];
    const size_t from = test_below(random, 2) == 0 ? 0 : test_below(random, sources);
    const size_t to = from + test_below(random, sources - from + 1);
    const uint64_t rows = test_bits(random);
    const uint64_t columns = test_bits(random);
    for (size_t i = 0; i < net->widths[layer]; i++) {
        for (size_t j = 0; j < sources; j++) {
            if (j < from || j >= to || (rows >> i % 63 & 3U) == 0 ||
                (columns >> j % 63 & 3U) == 0) {
                net->weights[layer][i][j] = 0.0;
            }
        }
    }
}

static void make_random(plain_network *net, test_random *random, size_t inputs)
{
    static const double scales[] = {1, 1, 1, 3, 1e-3, 1e4};
    net->depth = 1 + test_below(random, MAX_DEPTH);
    net->widths[0] = inputs;
    net->divisor = test_uniform(random, 0.3, 3.0);
    const bool edges = test_below(random, 2) == 0;
    const activation_kind usual = (activation_kind)test_below(random, KINDS);
    for (size_t layer = 1; layer <= net->depth; layer++) {
        net->skips[layer] = layer > 1 && test_below(random, 5) == 0;
        const size_t width = edges ? edge_width(random) : 1 + test_below(random, 10);
        net->widths[layer] = net->skips[layer] ? net->widths[layer - 2] : width;
        net->kinds[layer] =
            test_below(random, 3) == 0 ? (activation_kind)test_below(random, KINDS) : usual;
    }
    fill_weights(net, random, scales[test_below(random, COUNT_OF(scales))]);
    for (size_t layer = 1; layer <= net->depth; layer++) {
        if (test_below(random, layer == 1 ? 2 : 4) == 0) {
            prune(net, random, layer);
        }
    }
}

static test_policy load(const plain_network *net, policy_arithmetic arithmetic)
{
    static const char *const operators[KINDS] = {
        "Identity",           "Relu", "Tanh", "Sigmoid", "LeakyRelu alpha=0.125", "Elu alpha=1.5",
        "Clip min=-0.5 max=1"};
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fprintf(stream, "input x 1,%zu f64; f64 d 1 %a; h0 = Div x d", net->widths[0], net->divisor);
    for (size_t n = 1; n <= net->depth; n++) {
        fprintf(stream, "; f64 w%zu %zu,%zu", n, net->widths[n], net->widths[n - 1]);
        for (size_t i = 0; i < net->widths[n] * net->widths[n - 1]; i++) {
            fprintf(stream, " %a", net->weights[n][i / net->widths[n - 1]][i % net->widths[n - 1]]);
        }
        fprintf(stream, "; f64 b%zu %zu", n, net->widths[n]);
        for (size_t i = 0; i < net->widths[n]; i++) {
            fprintf(stream, " %a", net->weights[n][i][MAX_WIDTH]);
        }
        fprintf(stream, "; g%zu = Gemm h%zu w%zu b%zu transB=1; s%zu = Sum g%zu", n, n - 1, n, n, n,
                n);
        if (net->skips[n]) {
            fprintf(stream, " h%zu", n - 2);
        }
        fprintf(stream, "; h%zu = %s s%zu", n, operators[net->kinds[n]], n);
    }
    REQUIRE(fclose(stream) == 0);
    const test_policy loaded = test_load_in(test_write_onnx("a.onnx", text), arithmetic);
    free(text);
    return loaded;
}

/* Forms of many kinds: points, boxes, shared symbols, own errors, and ranges that cut them. */
static void make_input(affine *input, test_random *random, size_t symbols, size_t index,
                       double width)
{
    const bool box = symbols == 0;
    const size_t own = index % TEST_SYMBOLS;
    *input = (affine){.centre = test_uniform(random, -1, 1),
                      .range = interval_whole(),
                      .count = box ? own + 1 : 1 + test_below(random, symbols)};
    for (size_t k = 0; k < TEST_SYMBOLS; k++) {
        const bool used = box ? k == own : k < input->count;
        input->term[k] = used ? test_uniform(random, -width, width) : 0.0;
    }
    input->error = test_below(random, 3) == 0 ? test_uniform(random, 0, width) : 0.0;
    affine_tighten(input);
    const size_t kind = test_below(random, index < 8 ? 8 : 64);
    if (kind == 0) {
        input->range.hi = input->centre + 0.3 * (input->range.hi - input->centre);
    } else if (kind == 1) {
        input->count = 0;
        input->error = INFINITY;
    } else if (kind == 2) {
        affine_constant(input, interval_point(input->centre));
    }
}

/* A state of the set, often on its border. False if the draw misses a range. */
static bool draw_state(long double *state, double *symbols, test_random *random,
                       affine *const *inputs, size_t count)
{
    const bool corner = test_below(random, 2) == 0;
    for (size_t k = 0; k < TEST_SYMBOLS; k++) {
        symbols[k] = test_uniform(random, -1, 1);
        symbols[k] = corner ? copysign(1.0, symbols[k]) : symbols[k];
    }
    for (size_t i = 0; i < count; i++) {
        const affine *input = inputs[i];
        const bool up = test_below(random, 2) == 0;
        state[i] = up ? input->range.hi : input->range.lo;
        if (isfinite(input->error)) {
            state[i] = (long double)input->centre + (up ? input->error : -input->error);
        }
        for (size_t k = 0; k < input->count; k++) {
            state[i] += (long double)input->term[k] * symbols[k];
        }
        if (state[i] < input->range.lo || state[i] > input->range.hi) {
            return false;
        }
    }
    return true;
}

/* Returns the number of states that were tried. */
static size_t check_set(test_policy *loaded, network_sweep *sweep, const plain_network *net,
                        test_random *random)
{
    static const double widths[] = {0, 1e-14, 1e-7, 1e-3, 0.03, 0.03, 0.3, 3, 1e3, 1e30};
    const double width = widths[test_below(random, COUNT_OF(widths))];
    const size_t symbols = test_below(random, 3) == 0 ? 0 : 1 + test_below(random, TEST_SYMBOLS);
    affine *inputs[MAX_WIDTH];
    for (size_t i = 0; i < net->widths[0]; i++) {
        inputs[i] = test_form(loaded);
        make_input(inputs[i], random, symbols, i, width);
    }
    const size_t first = test_below(random, net->widths[net->depth]);
    const size_t second = test_below(random, net->widths[net->depth]);
    affine *output = test_form(loaded);
    affine *difference = test_form(loaded);
    sweep_forward(sweep, (const affine *const *)inputs);
    sweep_output(output, sweep, first);
    sweep_difference(difference, sweep, first, second);
    CU_ASSERT(isfinite(output->error) && isfinite(difference->error));

    size_t tried = 0;
    for (int draw = 0; draw < 12; draw++) {
        double at[TEST_SYMBOLS];
        long double state[MAX_WIDTH] = {0};
        long double values[MAX_WIDTH] = {0};
        if (draw_state(state, at, random, inputs, net->widths[0])) {
            evaluate(values, net, state);
            CHECK(test_form_holds(output, at, values[first]) &&
                      test_form_holds(difference, at, values[first] - values[second]),
                  "%s: %.20Lg and %.20Lg escape at width %g", sweep->kernels->name, values[first],
                  values[second], width);
            tried++;
        }
    }
    return tried;
}

static void check_point(network_sweep *sweep, const plain_network *net, test_random *random)
{
    double point[MAX_WIDTH];
    long double state[MAX_WIDTH] = {0};
    long double values[MAX_WIDTH] = {0};
    for (size_t i = 0; i < net->widths[0]; i++) {
        state[i] = point[i] = test_uniform(random, -1, 1);
    }
    evaluate(values, net, state);
    const double *outputs = sweep_point(sweep, point);
    for (size_t i = 0; i < net->widths[net->depth]; i++) {
        CHECK(fabsl(outputs[i] - values[i]) < 1e-6 * (1 + fabsl(values[i])),
              "%s: %.17g is not %.17Lg", sweep->kernels->name, outputs[i], values[i]);
    }
}

TEST(network_bounds, contain_the_true_values_under_every_kernel)
{
    static plain_network net;
    test_random random = {7};
    size_t tried = 0;
    size_t kinds = 0;
    while (kernels_at(kinds) != NULL) {
        kinds++;
    }
    for (size_t round = 0; round < 280; round++) {
        make_random(&net, &random, 1 + round % 40);
        test_policy loaded = load(&net, round % 3 == 0 ? ARITHMETIC_DECLARED : ARITHMETIC_REAL);
        network_sweep sweep;
        REQUIRE(sweep_init(&sweep, &loaded.network->graph, TEST_SYMBOLS));
        for (size_t k = 0; k <= kinds; k++) {
            sweep.kernels = k < kinds ? kernels_at(k) : &kernels_wide;
            for (int set = 0; set < 4; set++) {
                tried += check_set(&loaded, &sweep, &net, &random);
            }
            check_point(&sweep, &net, &random);
        }
        sweep_free(&sweep);
        test_unload(loaded);
    }
    CU_ASSERT(tried > 10000);
}

static bool is_proper(const affine *form)
{
    return form->range.lo <= form->range.hi && form->error >= 0.0 && isfinite(form->centre);
}

TEST(network_bounds, are_proper_forms_on_empty_sets)
{
    static plain_network net;
    test_random random = {9};
    for (size_t round = 0; round < 120; round++) {
        make_random(&net, &random, 2 + round % 4);
        test_policy loaded = load(&net, ARITHMETIC_DECLARED);
        affine *inputs[MAX_WIDTH];
        /* All inputs follow one symbol, but their ranges are different parts of its span. */
        for (size_t i = 0; i < net.widths[0]; i++) {
            const double from = test_uniform(&random, -1.2, 1.0);
            inputs[i] = test_form(&loaded);
            affine_symbol(inputs[i], (interval){-1, 1}, 0);
            inputs[i]->range = (interval){from, from + test_uniform(&random, 0, 0.2)};
        }
        affine *form = test_form(&loaded);
        policy_bound(loaded.space, (const affine *const *)inputs);
        for (size_t i = 0; i < net.widths[net.depth]; i++) {
            policy_output(form, loaded.space, i);
            CU_ASSERT(is_proper(form));
            policy_difference(form, loaded.space, i, 0);
            CU_ASSERT(is_proper(form));
        }
        test_unload(loaded);
    }
}

/* The width of the bounds on a box of two inputs, over the width seen at its corners and middle. */
static double excess(test_policy *loaded, const plain_network *net, test_random *random,
                     double width)
{
    const double a = test_uniform(random, -1, 1);
    const double b = test_uniform(random, -1, 1);
    affine *form = test_form(loaded);
    test_bound_box(loaded, (const double[]){a, a + width, b, b + width});
    policy_difference(form, loaded->space, 0, 1);
    interval seen = {INFINITY, -INFINITY};
    for (int i = 0; i < 9; i++) {
        const int column = i / 3;
        long double values[MAX_WIDTH] = {0};
        evaluate(values, net,
                 (const long double[MAX_WIDTH]){a + i % 3 * width / 2, b + column * width / 2});
        seen = interval_hull(seen, interval_point((double)(values[0] - values[1])));
    }
    return (form->range.hi - form->range.lo) / (seen.hi - seen.lo);
}

TEST(network_bounds, are_tight_in_deep_networks)
{
    static plain_network net = {
        .depth = MAX_DEPTH, .widths = {2, 48, 48, 48, 48, 48, 2}, .divisor = 1};
    test_random random = {8};
    for (int kind = ACTIVATION_RELU; kind < KINDS; kind++) {
        for (size_t layer = 1; layer < MAX_DEPTH; layer++) {
            net.kinds[layer] = (activation_kind)kind;
        }
        fill_weights(&net, &random, 1.0);
        test_policy loaded = load(&net, ARITHMETIC_DECLARED);
        double small = 0.0;
        double wide = 0.0;
        for (int i = 0; i < 20; i++) {
            small += excess(&loaded, &net, &random, 1e-5) / 20;
            wide += excess(&loaded, &net, &random, 0.03) / 20;
        }
        CHECK(small < 1.005 && wide < 1.4, "%s: %g and %g times too wide",
              activation_name((activation_kind)kind), small, wide);
        test_unload(loaded);
    }
}
