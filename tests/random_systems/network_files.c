/* A random network as a .nnet or an ONNX file. */
#include <stdlib.h>

#include "policy/onnx_writer.h"
#include "random_systems/network.h"

static void write_repeated(FILE *stream, double value, size_t count, const char *end)
{
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "%.17g,", value);
    }
    fputs(end, stream);
}

static void write_row(FILE *stream, const net *network, const net_layer *layer, size_t source,
                      size_t row)
{
    for (size_t j = 0; j < net_stage_width(network, layer->source[source]); j++) {
        fprintf(stream, network->onnx ? " %.17g" : "%.17g,",
                layer->unit * layer->weight[source][row][j]);
    }
}

static void write_nnet(FILE *stream, const net *network)
{
    const size_t inputs = network->input_count;
    fprintf(stream, "// A random network.\n%zu,%zu,%zu,%d,\n", network->layer_count, inputs,
            net_stage_width(network, network->layer_count), NET_WIDTH);
    for (size_t stage = 0; stage <= network->layer_count; stage++) {
        fprintf(stream, "%zu,", net_stage_width(network, stage));
    }
    fputs("\n0,\n", stream);
    write_repeated(stream, -network->limit, inputs, "\n");
    write_repeated(stream, network->limit, inputs, "\n");
    write_repeated(stream, network->mean, inputs, "0,\n");
    write_repeated(stream, network->range, inputs, "1,\n");
    for (size_t l = 0; l < network->layer_count; l++) {
        const net_layer *layer = &network->layers[l];
        for (size_t i = 0; i < layer->width; i++) {
            write_row(stream, network, layer, 0, i);
            fputc('\n', stream);
        }
        for (size_t i = 0; i < layer->width; i++) {
            write_repeated(stream, layer->bias[i], 1, "\n");
        }
    }
}

/* The tensor `name` of layer `l`, with the weights of the sources from `first` up to `end`. */
static void write_weights(FILE *stream, const net *network, size_t l, char name, size_t first,
                          size_t end)
{
    const net_layer *layer = &network->layers[l];
    size_t columns = 0;
    for (size_t k = first; k < end; k++) {
        columns += net_stage_width(network, layer->source[k]);
    }
    fprintf(stream, "f32 %c%zu %zu,%zu", name, l, layer->width, columns);
    for (size_t i = 0; i < layer->width; i++) {
        for (size_t k = first; k < end; k++) {
            write_row(stream, network, layer, k, i);
        }
    }
    fputc('\n', stream);
}

/* Stage i is the tensor si. */
static void write_onnx_layer(FILE *stream, const net *network, size_t l)
{
    static const char *const nodes[NET_ACTIVATIONS][2] = {[NET_RELU] = {"Relu", ""},
                                                          [NET_LINEAR] = {"Identity", ""},
                                                          [NET_LEAKY] = {"LeakyRelu", "alpha=0.25"},
                                                          [NET_CLIP] = {"Clip", "least most"},
                                                          [NET_ABS] = {"Abs", ""},
                                                          [NET_TANH] = {"Tanh", ""},
                                                          [NET_SIGMOID] = {"Sigmoid", ""}};
    const net_layer *layer = &network->layers[l];
    write_weights(stream, network, l, 'w', 0, layer->skip == SKIP_CONCAT ? 2 : 1);
    fprintf(stream, "f32 b%zu %zu", l, layer->width);
    for (size_t i = 0; i < layer->width; i++) {
        fprintf(stream, " %.17g", layer->bias[i]);
    }
    if (layer->skip == SKIP_CONCAT) {
        fprintf(stream, "\nc%zu = Concat s%zu s%zu axis=1\np%zu = Gemm c%zu", l, layer->source[0],
                layer->source[1], l, l);
    } else {
        fprintf(stream, "\np%zu = Gemm s%zu", l, layer->source[0]);
    }
    fprintf(stream, " w%zu b%zu transB=1\n", l, l);
    if (layer->skip == SKIP_SUM) {
        write_weights(stream, network, l, 'v', 1, 2);
        fprintf(stream, "r%zu = Gemm s%zu v%zu transB=1\nq%zu = Add p%zu r%zu\n", l,
                layer->source[1], l, l, l, l);
    } else if (layer->skip == SKIP_RESIDUAL) {
        fprintf(stream, "q%zu = Add p%zu s%zu\n", l, l, layer->source[1]);
    }
    const bool added = layer->skip == SKIP_SUM || layer->skip == SKIP_RESIDUAL;
    fprintf(stream, "s%zu = %s %c%zu %s\n", l + 1, nodes[layer->activation][0], added ? 'q' : 'p',
            l, nodes[layer->activation][1]);
}

static void write_onnx(FILE *stream, const net *network)
{
    const size_t last = network->layer_count;
    fprintf(stream, "input s0 0,%zu; f32 least - -0.5; f32 most - 1\n", network->input_count);
    for (size_t l = 0; l < last; l++) {
        write_onnx_layer(stream, network, l);
    }
    if (network->dueling) {
        fprintf(stream, "mean = ReduceMean s%zu axes=1; lead = Sub s%zu mean; y = Add lead s%zu\n",
                last, last, last - 1);
    }
}

const char *net_write(const net *network, const char *stem)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    (network->onnx ? write_onnx : write_nnet)(stream, network);
    REQUIRE(fclose(stream) == 0);
    char name[32];
    snprintf(name, sizeof name, "%s.%s", stem, network->onnx ? "onnx" : "nnet");
    const char *path = (network->onnx ? test_write_onnx : test_write)(name, text);
    free(text);
    return path;
}
