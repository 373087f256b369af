#include "random_systems/network.h"

#include <math.h>
#include <string.h>

#include "base/array.h"

static bool one_in(test_random *random, size_t odds)
{
    return test_below(random, odds) == 0;
}

static size_t draw_width(test_random *random, size_t widest)
{
    static const size_t sizes[] = {2, 4, 8, 16, 24, 32, 40, 48, 64};
    size_t width = 0;
    do {
        width = sizes[test_below(random, COUNT_OF(sizes))] + test_below(random, 3) - 1;
    } while (width > widest);
    return width;
}

size_t net_stage_width(const net *network, size_t stage)
{
    return stage == 0 ? network->input_count : network->layers[stage - 1].width;
}

static size_t weighted_sources(const net_layer *layer)
{
    return layer->skip == SKIP_SUM || layer->skip == SKIP_CONCAT ? 2 : 1;
}

size_t net_weight_count(const net *network)
{
    size_t count = 0;
    for (size_t i = 0; i < network->layer_count; i++) {
        const net_layer *layer = &network->layers[i];
        for (size_t k = 0; k < weighted_sources(layer); k++) {
            count += layer->width * net_stage_width(network, layer->source[k]);
        }
    }
    return count;
}

/* Returns the number of columns that are read. A reader that prunes by blocks meets columns that
 * are unread from the start, up to the end, and here and there. */
static size_t draw_weights(int8_t weight[][NET_WIDTH], test_random *random, size_t rows,
                           size_t columns)
{
    const size_t end =
        one_in(random, 3) ? 1 + test_below(random, 1 + test_below(random, columns)) : columns;
    const size_t first = one_in(random, 4) ? test_below(random, end) : 0;
    const bool has_gaps = one_in(random, 3);
    size_t read = 0;
    for (size_t j = first; j < end; j++) {
        if (j > first && has_gaps && one_in(random, 3)) {
            continue;
        }
        read++;
        for (size_t i = 0; i < rows; i++) {
            weight[i][j] = (int8_t)((int)test_below(random, 33) - 16);
        }
    }
    const bool has_zero_rows = one_in(random, 3);
    const size_t live = one_in(random, 6) ? 1 + test_below(random, rows) : rows;
    for (size_t i = 1; i < rows; i++) {
        if (i >= live || (has_zero_rows && one_in(random, 4))) {
            memset(weight[i], 0, columns);
        }
    }
    return read;
}

static void add_layer(net *network, test_random *random, size_t source, size_t width,
                      net_activation activation)
{
    const size_t stages = ++network->layer_count;
    net_layer *layer = &network->layers[stages - 1];
    layer->width = width;
    layer->activation = activation;
    layer->source[0] = source;
    layer->source[1] = test_below(random, stages);
    layer->skip = network->onnx && one_in(random, 2) ? (net_skip)test_below(random, SKIPS) : 0;
    if (layer->skip == SKIP_RESIDUAL && activation != NET_LINEAR) {
        layer->width = net_stage_width(network, layer->source[1]);
    } else if (layer->skip == SKIP_RESIDUAL) {
        layer->skip = SKIP_SUM;
    }
    size_t read = 0;
    for (size_t k = 0; k < weighted_sources(layer); k++) {
        read += draw_weights(layer->weight[k], random, layer->width,
                             net_stage_width(network, layer->source[k]));
    }
    /* A sum of any length then keeps about the size of its terms. */
    layer->unit = ldexp(0.125, -(int)floor(0.5 * log2((double)read)));
    for (size_t i = 0; i < layer->width; i++) {
        layer->bias[i] = formula_draw_number(random, -0.25, 0.25);
    }
}

void net_draw(net *network, test_random *random, net_shape shape)
{
    const bool scaled = !shape.onnx && one_in(random, 3);
    *network = (net){.onnx = shape.onnx,
                     .dueling = shape.onnx && !shape.exact && one_in(random, 3),
                     .limit = scaled       ? 0.75
                              : shape.onnx ? INFINITY
                                           : 4096.0,
                     .mean = scaled ? formula_draw_number(random, -0.5, 0.5) : 0.0,
                     .range = scaled ? 0.5 : 1.0,
                     .input_count = shape.inputs};
    const size_t hidden = one_in(random, 2) ? 1 : test_below(random, NET_LAYERS - 1);
    for (size_t i = 0; i < hidden; i++) {
        const size_t kinds = shape.exact ? NET_TANH : NET_ACTIVATIONS;
        const bool plain = !shape.onnx || one_in(random, 3);
        const size_t source = shape.onnx && one_in(random, 5) ? test_below(random, i + 1) : i;
        const size_t width = draw_width(random, shape.widest);
        add_layer(network, random, source, width,
                  plain ? NET_RELU : (net_activation)test_below(random, kinds));
    }
    if (network->dueling) {
        add_layer(network, random, test_below(random, hidden + 1), 1, NET_LINEAR);
    }
    add_layer(network, random, hidden, shape.outputs, NET_LINEAR);
}

static real rounded(real value, net_sum how)
{
    return how == SUM_REAL ? value : (float)value;
}

static real add_products(real sum, const int8_t *weight, double unit, const real *values,
                         size_t count, net_sum how)
{
    for (size_t k = 0; k < count; k++) {
        const size_t j = how == SUM_BACKWARD ? count - 1 - k : k;
        const real product = weight[j] * unit * values[j];
        sum = rounded(sum + (how == SUM_FUSED ? product : rounded(product, how)), how);
    }
    return sum;
}

static real activate(net_activation activation, real x)
{
    switch (activation) {
    case NET_RELU:
        return x > 0.0L ? x : 0.0L;
    case NET_LEAKY:
        return x > 0.0L ? x : 0.25L * x;
    case NET_CLIP:
        return fminl(fmaxl(x, -0.5L), 1.0L);
    case NET_ABS:
        return fabsl(x);
    case NET_TANH:
        return tanh((double)x);
    case NET_SIGMOID:
        return 1.0 / (1.0 + exp((double)-x));
    default:
        return x;
    }
}

void net_evaluate(real *outputs, const net *network, const real *inputs, net_sum how)
{
    real stages[1 + NET_LAYERS][NET_WIDTH] = {{0}};
    for (size_t j = 0; j < network->input_count; j++) {
        const real kept = fminl(fmaxl(rounded(inputs[j], how), -network->limit), network->limit);
        stages[0][j] = rounded(kept - network->mean, how) / network->range;
    }
    for (size_t l = 0; l < network->layer_count; l++) {
        const net_layer *layer = &network->layers[l];
        for (size_t i = 0; i < layer->width; i++) {
            real parts[2] = {0.0L, layer->skip == SKIP_RESIDUAL ? stages[layer->source[1]][i] : 0};
            for (size_t k = 0; k < weighted_sources(layer); k++) {
                const size_t source = layer->source[k];
                parts[k] =
                    add_products(k == 0 ? layer->bias[i] : 0.0L, layer->weight[k][i], layer->unit,
                                 stages[source], net_stage_width(network, source), how);
            }
            const real sum = rounded(parts[0] + parts[1], how);
            stages[l + 1][i] = rounded(activate(layer->activation, sum), how);
        }
    }
    const real *last = stages[network->layer_count];
    const size_t count = net_stage_width(network, network->layer_count);
    real total = 0.0L;
    for (size_t i = 0; i < count; i++) {
        total = rounded(total + last[i], how);
    }
    for (size_t i = 0; i < count; i++) {
        const real advantage = rounded(last[i] - rounded(total / (real)count, how), how);
        outputs[i] = network->dueling
                         ? rounded(advantage + stages[network->layer_count - 1][0], how)
                         : last[i];
    }
}
