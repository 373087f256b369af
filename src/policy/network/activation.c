#include "policy/network/activation.h"

#include <math.h>

/* Covers a few roundings and the maths library's error, as a share of the values involved. */
static const double MARGIN = 0x1p-48;
/* Covers underflow. */
static const double FLOOR = 0x1p-600;

const char *activation_name(activation_kind kind)
{
    static const char *const names[] = {
        [ACTIVATION_NONE] = "linear",
        [ACTIVATION_RELU] = "relu",
        [ACTIVATION_TANH] = "tanh",
        [ACTIVATION_SIGMOID] = "sigmoid",
        [ACTIVATION_LEAKY_RELU] = "leaky_relu",
        [ACTIVATION_ELU] = "elu",
        [ACTIVATION_CLIP] = "clip",
    };
    return names[kind];
}

double activation_at(activation function, double x)
{
    switch (function.kind) {
    case ACTIVATION_RELU:
        return x < 0.0 ? 0.0 : x;
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_SIGMOID:
        return 1.0 / (1.0 + exp(-x));
    case ACTIVATION_LEAKY_RELU:
        return x < 0.0 ? function.low * x : x;
    case ACTIVATION_ELU:
        return x < 0.0 ? function.low * expm1(x) : x;
    case ACTIVATION_CLIP:
        return x < function.low ? function.low : x > function.high ? function.high : x;
    case ACTIVATION_NONE:
        break;
    }
    return x;
}

interval activation_image(activation function)
{
    switch (function.kind) {
    case ACTIVATION_RELU:
        return (interval){0.0, INFINITY};
    case ACTIVATION_TANH:
        return (interval){-1.0, 1.0};
    case ACTIVATION_SIGMOID:
        return (interval){0.0, 1.0};
    case ACTIVATION_LEAKY_RELU:
        return (interval){function.low <= 0.0 ? 0.0 : -INFINITY, INFINITY};
    case ACTIVATION_ELU:
        return (interval){fmin(-function.low, 0.0), INFINITY};
    case ACTIVATION_CLIP:
        return (interval){function.low, function.high};
    case ACTIVATION_NONE:
        break;
    }
    return interval_whole();
}

/* Besides the interval's ends, the two places where the distance from a line can be extreme. */
static void find_turns(double turns[2], activation function, double slope)
{
    turns[0] = turns[1] = 0.0;
    if (function.kind == ACTIVATION_CLIP) {
        turns[0] = function.low;
        turns[1] = function.high;
    } else if (function.kind == ACTIVATION_ELU && slope / function.low > 0.0) {
        /* The distance is flat here, so the logarithm's error counts only squared. */
        turns[1] = fmin(log(slope / function.low), 0.0);
    }
}

activation_line activation_relax(activation function, interval x)
{
    const double at_lo = activation_at(function, x.lo);
    const double at_hi = activation_at(function, x.hi);
    const double slope = x.hi > x.lo ? (at_hi - at_lo) / (x.hi - x.lo) : 0.0;
    double places[3] = {x.hi};
    find_turns(&places[1], function, slope);

    interval values = {at_lo, at_lo};
    interval gaps = interval_point(at_lo - slope * x.lo);
    for (int i = 0; i < 3; i++) {
        if (places[i] > x.lo && places[i] <= x.hi) {
            const double value = activation_at(function, places[i]);
            values = interval_hull(values, interval_point(value));
            gaps = interval_hull(gaps, interval_point(value - slope * places[i]));
        }
    }
    const double size = fmax(-values.lo, values.hi) + fabs(slope) * fmax(-x.lo, x.hi);
    if (function.kind != ACTIVATION_CLIP) {
        values.lo -= MARGIN * fabs(values.lo) + FLOOR;
        values.hi += MARGIN * fabs(values.hi) + FLOOR;
    }
    return (activation_line){.slope = slope,
                             .offset = 0.5 * (gaps.lo + gaps.hi),
                             .slack = 0.5 * (gaps.hi - gaps.lo) + (MARGIN * size + FLOOR),
                             .range = interval_meet(values, activation_image(function))};
}
