/* Random networks that can be written as ONNX or .nnet, and evaluated without the product. */
#ifndef SMALTO_TESTS_RANDOM_SYSTEMS_NETWORK_H
#define SMALTO_TESTS_RANDOM_SYSTEMS_NETWORK_H

#include "random_systems/formula.h"

enum {
    NET_INPUTS = 40,
    NET_WIDTH = 65,
    NET_LAYERS = 6 /* Four hidden ones, a dueling head's value, and the outputs. */
};

typedef enum {
    NET_RELU,
    NET_LINEAR,
    NET_LEAKY,
    NET_CLIP,
    NET_ABS,
    /* Rounded. */
    NET_TANH,
    NET_SIGMOID,
    NET_ACTIVATIONS
} net_activation;

/* How a layer reads a second stage. */
typedef enum {
    SKIP_NONE,
    SKIP_SUM,    /* By weights of its own. */
    SKIP_CONCAT, /* The same, written as one product with both stages end to end. */
    SKIP_RESIDUAL,
    SKIPS
} net_skip;

/* Stage 0 is the inputs, and stage i + 1 is layer i. */
typedef struct {
    size_t width, source[2];
    net_skip skip;
    net_activation activation;
    double unit; /* Of the weights: a power of two. */
    int8_t weight[2][NET_WIDTH][NET_WIDTH];
    double bias[NET_WIDTH];
} net_layer;

typedef struct {
    bool onnx; /* If not, it is a chain of ReLU layers. */
    /* The outputs are the last layer, less its mean, plus the one neuron of the layer before. */
    bool dueling;
    /* Inputs are clipped to [-limit, limit] and scaled, as a .nnet header says. */
    double limit, mean, range;
    size_t input_count, layer_count;
    net_layer layers[NET_LAYERS];
} net;

typedef struct {
    size_t inputs, outputs;
    size_t widest; /* Of a hidden layer. */
    bool onnx;
    bool exact; /* Whether to use only operations that are exact on short binary fractions. */
} net_shape;

/* Widths lie around the sizes of vectors, blocks and tiles. Rows and columns are often 0. */
void net_draw(net *network, test_random *random, net_shape shape);

size_t net_stage_width(const net *network, size_t stage);
size_t net_weight_count(const net *network);

/* Writes the scratch file `stem`.onnx or `stem`.nnet, and returns its path. */
const char *net_write(const net *network, const char *stem);

typedef enum {
    SUM_REAL,
    /* In float32. */
    SUM_FORWARD,
    SUM_BACKWARD,
    SUM_FUSED,
    SUMS
} net_sum;

void net_evaluate(real *outputs, const net *network, const real *inputs, net_sum how);

#endif
