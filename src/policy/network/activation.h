/* Activation functions, one neuron at a time. The common ones have vector forms in kernel.h. */
#ifndef SMALTO_POLICY_NETWORK_ACTIVATION_H
#define SMALTO_POLICY_NETWORK_ACTIVATION_H

#include "numeric/interval.h"

typedef enum {
    ACTIVATION_NONE,
    ACTIVATION_RELU,
    ACTIVATION_TANH,
    ACTIVATION_SIGMOID,
    /* From here on they have parameters, and no vector form. */
    ACTIVATION_LEAKY_RELU, /* low * x below 0. */
    ACTIVATION_ELU,        /* low * (exp(x) - 1) below 0. */
    ACTIVATION_CLIP        /* To [low, high], whose ends may be infinite. */
} activation_kind;

typedef struct {
    activation_kind kind;
    double low, high;
} activation;

/* On some interval, a function lies in `range` and within `slack` of slope * x + offset. */
typedef struct {
    double slope, offset, slack;
    interval range;
} activation_line;

const char *activation_name(activation_kind kind);

/* NaN stays NaN. */
double activation_at(activation function, double x);

/* Contains every value that the function takes. */
interval activation_image(activation function);

/* For leaky ReLU, ELU and clipping, on a finite interval. */
activation_line activation_relax(activation function, interval x);

#endif
