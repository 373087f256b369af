/* What Smalto reads from a network file. */
#ifndef SMALTO_INSPECT_H
#define SMALTO_INSPECT_H

#include "smalto/options.h"

SMALTO_BEGIN

typedef struct smalto_inspection smalto_inspection;

/* Reads an ONNX or .nnet file. With the option `compare` it runs the network on that recording. */
smalto_status smalto_inspect(smalto_inspection **inspection, const char *path,
                             const smalto_options *options, smalto_error *error);
void smalto_inspection_free(smalto_inspection *inspection);

const char *smalto_inspection_text(const smalto_inspection *inspection);
const char *smalto_inspection_summary(const smalto_inspection *inspection);

typedef struct {
    const char *type; /* "onnx" or "nnet". */
    const char *sha256;
    const char *head; /* What makes the outputs of the scores, such as "softmax" or "none". */
    size_t input_count, score_count, output_count, layer_count;
    size_t tree_count, leaf_count, tree_depth;
    bool ignores_inputs;
} smalto_network;

const smalto_network *smalto_inspection_network(const smalto_inspection *inspection);

typedef struct {
    size_t neurons;
    size_t weights; /* Those other than 0, and not the biases. */
    const char *activation;
} smalto_layer;

const smalto_layer *smalto_inspection_layer(const smalto_inspection *inspection, size_t index);

typedef struct {
    size_t rows, mismatches;
    double largest_difference;
    /* The output that is farthest off, and its line in the recording. */
    size_t line, output;
    double recorded, computed;
} smalto_comparison;

/* There is one with the option `compare`. */
const smalto_comparison *smalto_inspection_comparison(const smalto_inspection *inspection);

SMALTO_END

#endif
