"""Random networks, of every operator and attribute in docs/networks.md."""

from collections.abc import Callable
from typing import Any

import numpy as np
from builder import DOUBLE, FLOAT, HALF, INT64, Builder, Shape, Value
from case import Case, Random, chance, pick
from onnx import TensorProto

MOST_VALUES = 80


def some_width(g: Builder) -> int:
    return pick(g.random, [1, 2, 2, 3, 3, 4, 4, 6, 7, 8, 9, 12, 16, 17, 24, 33, 40])


def as_matrix(g: Builder, x: Value) -> Value:
    return x if x.rank == 2 else g.reshape(x, (1, x.size))


def as_float(g: Builder, x: Value) -> Value:
    """For the operators that onnxruntime lacks in double precision."""
    return g.cast(x, FLOAT) if x.type == DOUBLE else x


def factors(g: Builder, size: int, count: int) -> Shape:
    if count == 1:
        return (size,)
    first = pick(g.random, [each for each in range(1, size + 1) if size % each == 0])
    return (first, *factors(g, size // first, count - 1))


def broadcast_from(g: Builder, shape: Shape) -> Shape:
    return tuple(pick(g.random, [1, size, size]) for size in shape[g.between(0, len(shape)) :])


def gemm(g: Builder, x: Value) -> Value:
    x = as_matrix(g, x)
    turn, turn_weights = chance(g.random, 0.15), chance(g.random, 0.5)
    rows, inner = x.shape[::-1] if turn else x.shape
    width = max(1, some_width(g) // rows)
    first = chance(g.random, 0.85)
    weights = g.weights((width, inner) if turn_weights else (inner, width), x.type)
    shape = (rows, width) if first else (width, rows)
    turns = (turn, turn_weights) if first else (not turn_weights, not turn)
    operands: list[Value | None] = [x, weights] if first else [weights, x]
    if g.opset < 11 or chance(g.random, 0.8):
        operands.append(g.weights(broadcast_from(g, shape), x.type))
    scales = g.maybe(alpha=g.random.normal(), beta=g.random.normal())
    return g.node("Gemm", operands, shape, transA=int(turns[0]), transB=int(turns[1]), **scales)


def matmul(g: Builder, x: Value) -> Value:
    width = max(1, some_width(g) * x.shape[-1] // x.size)
    x = (
        g.reshape(x, (x.size // x.shape[-1], x.shape[-1]))
        if x.rank > 2 and chance(g.random, 0.5)
        else x
    )
    if x.rank > 1 and chance(g.random, 0.25):
        left = g.weights(pick(g.random, [(2, x.shape[-2]), (x.shape[-2],)]), x.type)
        g.doubtful |= x.rank > 2
        return g.node("MatMul", [left, x], (np.zeros(left.shape) @ np.zeros(x.shape)).shape)
    batched = (x.shape[-3] if x.rank > 2 else 2, x.shape[-1], 2)
    shapes = [(x.shape[-1], width)] * 16 + [batched] + [x.shape[-1:]] * 3 * (x.rank > 1)
    right = g.weights(pick(g.random, shapes), x.type)
    g.doubtful |= right.rank > 2
    y = g.node("MatMul", [x, right], (np.zeros(x.shape) @ np.zeros(right.shape)).shape)
    return g.node("Add", [y, g.weights(y.shape[-1:], x.type)]) if chance(g.random, 0.5) else y


def conv(g: Builder, x: Value) -> Value:
    x = as_float(g, x)
    channels, *sizes = factors(g, x.size, pick(g.random, [2, 3, 3, 4]))
    x = g.reshape(x, (1, channels, *sizes))
    group = factors(g, channels, 2)[0]
    filters = group * (g.between(1, 3) if group < 4 else 1)
    mode = pick(g.random, ["NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
    pads = [g.between(0, 1) if mode == "NOTSET" else 0 for _ in sizes * 2]
    strides = [g.between(1, 2) for _ in sizes]
    dilations = [1 if "SAME" in mode else g.between(1, 2) for _ in sizes]
    kernel, result = [], []
    for i, size in enumerate(sizes):
        padded = size + pads[i] + pads[i + len(sizes)]
        kernel.append(g.between(1, min(3, (padded - 1) // dilations[i] + 1)))
        span = size - 1 if "SAME" in mode else padded - 1 - dilations[i] * (kernel[i] - 1)
        result.append(span // strides[i] + 1)
    operands: list[Value | None] = [x, g.weights((filters, channels // group, *kernel), x.type)]
    if chance(g.random, 0.7):
        operands.append(g.weights((filters,), x.type))
    padding: dict[str, Any] = {"pads": pads} if mode == "NOTSET" else {"auto_pad": mode}
    settings = {"group": group, "strides": strides, "dilations": dilations, **padding}
    y = g.node("Conv", operands, (1, filters, *result), **settings, **g.maybe(kernel_shape=kernel))
    return batch_normalization(g, y) if chance(g.random, 0.3) else y


def batch_normalization(g: Builder, x: Value) -> Value:
    x = x if x.rank >= 2 else as_matrix(g, x)
    lists = [g.weights(x.shape[1:2], x.type) for _ in range(3)] + [g.positive(x.shape[1:2], x.type)]
    return g.node("BatchNormalization", [x, *lists], **g.maybe(epsilon=0.1, momentum=0.5))


def scaler(g: Builder, x: Value) -> Value:
    x = g.reshape(g.cast(x, FLOAT) if x.type == HALF else x, (1, x.size))
    shape = pick(g.random, [x.shape[1:], x.shape[1:], (1,)])
    offset, scale = g.numbers(shape).tolist(), g.numbers(shape).tolist()
    return g.node("Scaler", [x], x.shape, FLOAT, offset=offset, scale=scale)


def with_constant(g: Builder, x: Value) -> Value:
    operator = pick(g.random, ["Add", "Sub", "Mul", "Div", "Min", "Max"])
    shape = broadcast_from(g, x.shape) if operator[0] != "M" or g.opset > 9 else x.shape
    if operator == "Div":
        return g.node("Div", [x, g.positive(shape, x.type)])
    operands: list[Value | None] = [x, g.weights(shape, x.type)]
    return g.node(operator, operands[:: pick(g.random, [1, -1])], x.shape)


def cancellation(g: Builder, x: Value) -> Value:
    """Nothing in real numbers, but a runtime loses digits."""
    large = g.stored(pick(g.random, [10.0, 100.0, 1000.0]), x.type)
    return g.node("Sub", [g.node("Add", [x, large]), large])


def join(g: Builder, x: Value) -> Value:
    operator = pick(g.random, ["Add", "Sub", "Sum", "Min", "Max", "Concat"])
    count = 2 if operator in ("Add", "Sub") else g.between(1, 3)
    branches = [pick(g.random, [activation, with_constant])(g, x) for _ in range(count - 1)]
    operands: list[Value | None] = [x]
    operands += [each if each.type == x.type else g.cast(each, x.type) for each in branches]
    if operator != "Concat":
        return g.node(operator, operands)
    axis = g.between(0, x.rank - 1)
    shape = np.concatenate([np.zeros(x.shape)] * count, axis).shape
    return g.node("Concat", operands, shape, axis=g.either_end(axis, x.rank))


def reduction(g: Builder, x: Value) -> Value:
    operator = pick(g.random, ["ReduceSum", "ReduceMean"])
    if g.opset >= 18 and chance(g.random, 0.2):
        return g.node(operator, [x], noop_with_empty_axes=1)
    axes = [g.either_end(axis, x.rank) for axis in range(x.rank) if chance(g.random, 0.5)]
    y = g.reduce(operator, x, axes, len(axes) in (0, x.rank) or chance(g.random, 0.5))
    return g.node("Sub", [x, y]) if y.rank == x.rank and chance(g.random, 0.6) else y


def clip(g: Builder, x: Value) -> Value:
    low, high = sorted(g.random.normal(size=2), reverse=chance(g.random, 0.1))
    g.doubtful |= low > high
    limits = g.maybe(min=low, max=high)
    if g.opset < 12:
        x = as_float(g, x)
    if g.opset < 11:
        return g.node("Clip", [x], **limits)
    ends = [g.stored(limits[end], x.type) if end in limits else None for end in ("min", "max")]
    return g.node("Clip", [x, *ends])


def activation(g: Builder, x: Value) -> Value:
    plain = ["Relu", "Relu", "Tanh", "Sigmoid", "Abs", "Neg"]
    operator = pick(g.random, [*plain, "LeakyRelu", "Elu", "PRelu", "Clip"])
    if operator == "Clip":
        return clip(g, x)
    if operator in plain:
        return g.node(operator, [x])
    x = as_float(g, x)
    if operator == "PRelu":
        return g.node("PRelu", [x, g.stored(g.numbers(broadcast_from(g, x.shape)), x.type)])
    g.doubtful |= (alpha := pick(g.random, [0.2, 0.7, 1.5, -0.5])) < 0
    return g.node(operator, [x], **g.maybe(alpha=alpha))


def regroup(g: Builder, x: Value) -> Value:
    form = g.between(0, 5)
    if form == 0:
        axis = g.between(0, x.rank)
        shape = (int(np.prod(x.shape[:axis])), int(np.prod(x.shape[axis:])))
        given = g.either_end(axis, x.rank) if axis < x.rank else axis
        return g.node("Flatten", [x], shape, axis=given)
    if form == 1:
        axis = g.between(0, x.rank)
        shape_with_one = (*x.shape[:axis], 1, *x.shape[axis:])
        return g.with_axes("Unsqueeze", x, [g.either_end(axis, x.rank + 1)], shape_with_one)
    if form == 2 and 1 in x.shape and x.size > 1:
        axes = pick(g.random, [[], [g.either_end(x.shape.index(1), x.rank)]])
        squeezed = np.zeros(x.shape).squeeze(tuple(axes) or None).shape
        return g.with_axes("Squeeze", x, axes, squeezed)
    if form == 3:
        if g.opset >= 15 and chance(g.random, 0.5):
            rows = g.node("Shape", [x], (1,), INT64, start=-x.rank, end=1)
        else:
            rows = g.node("Gather", [g.node("Shape", [x], (x.rank,), INT64), g.stored([0])], (1,))
        target = g.node("Concat", [rows, g.stored([-1])], (2,), axis=0)
        return g.node("Reshape", [x, target], (x.shape[0], x.size // x.shape[0]))
    return g.reshape(x, factors(g, x.size, g.between(1, 3)))


def cut(g: Builder, x: Value, axis: int) -> Value:
    size = x.shape[axis]
    step = pick(g.random, [1, 1, 2, -1, -2]) if g.opset >= 10 else 1
    start = g.between(-size, size - 1)
    ends = [*range(-size - 2, size + 2), 2**62, -(2**62)]
    end = pick(g.random, [each for each in ends if range(size)[start:each:step]])
    shape = (*x.shape[:axis], len(range(size)[start:end:step]), *x.shape[axis + 1 :])
    if g.opset < 10:
        return g.node("Slice", [x], shape, starts=[start], ends=[end], axes=[axis])
    lists = [start, end, g.either_end(axis, x.rank), step]
    lists = lists[: 4 if step != 1 else 3 if axis > 0 else g.between(2, 4)]
    return g.node("Slice", [x, *(g.stored([each]) for each in lists)], shape)


def split(g: Builder, x: Value, axis: int) -> Value:
    size = x.shape[axis]
    even = (size % 2 == 0 or g.opset >= 18) and chance(g.random, 0.5)
    first = (size + 1) // 2 if even else g.between(1, size - 1)
    sizes = [first, size - first]
    operands: list[Value | None] = [x]
    settings: dict[str, Any] = {"axis": g.either_end(axis, x.rank)}
    if even and g.opset >= 18:
        settings["num_outputs"] = 2
    elif not even and g.opset >= 13:
        operands.append(g.stored(sizes))
    elif not even:
        settings["split"] = sizes
    part = g.between(0, 1)
    y = g.node("Split", operands, (*x.shape[:axis], sizes[part], *x.shape[axis + 1 :]), **settings)
    g.graph.node[-1].output.insert(1 - part, y.name + "_unused")
    return y


def rearrange(g: Builder, x: Value) -> Value:
    axis = int(np.argmax(x.shape)) if chance(g.random, 0.6) else g.between(0, x.rank - 1)
    form = g.between(0, 4)
    if form == 0:
        given = g.maybe(perm=g.random.permutation(x.rank).tolist())
        return g.node(
            "Transpose", [x], np.zeros(x.shape).transpose(given.get("perm")).shape, **given
        )
    if form == 1:
        target = (2, *(pick(g.random, [1, size]) for size in x.shape))
        return g.node("Expand", [x, g.stored(target)], (2, *x.shape))
    if form == 2 and x.shape[axis] > 1:
        return split(g, x, axis)
    if form == 3:
        return cut(g, x, axis)
    places = pick(g.random, [(3,), (2, 2)] + [()] * (x.rank > 1))
    indices = g.random.integers(-x.shape[axis] * (g.opset >= 11), x.shape[axis], size=places)
    stored = g.stored(indices, pick(g.random, [INT64, TensorProto.INT32]))
    shape = np.take(np.zeros(x.shape), indices, axis).shape
    return g.node("Gather", [x, stored], shape, axis=g.either_end(axis, x.rank))


def passage(g: Builder, x: Value) -> Value:
    form = g.between(0, 5)
    if form == 0:
        return g.node("Identity", [x])
    if form == 1 and g.opset < 12:
        return g.node("Dropout", [as_float(g, x)], **g.maybe(ratio=0.3))
    if form == 1:
        settings = [g.stored(0.3, FLOAT), g.stored(False, TensorProto.BOOL)]
        return g.node("Dropout", [as_float(g, x), *settings[: g.between(0, 2)]])
    if form == 2:
        mask = g.stored(g.random.integers(0, 2, size=x.shape), TensorProto.BOOL)
        x = as_float(g, x)
        return g.node("Where", [mask, x, g.weights(x.shape, x.type)], x.shape, x.type)
    if form == 3 and g.opset >= 13:
        return g.cast(g.cast(x, TensorProto.BFLOAT16), x.type)
    return g.cast(x, pick(g.random, [FLOAT, FLOAT, DOUBLE, HALF]))


STEPS: list[Callable[[Builder, Value], Value]] = [
    *[gemm, matmul, activation, activation] * 3,
    *[with_constant, join, regroup, rearrange, passage] * 2,
    *[conv, batch_normalization, scaler, reduction, cancellation, rearrange],
]


def normalise(g: Builder, x: Value) -> Value:
    axis = g.maybe(axis=g.either_end(1, 2))
    form = pick(g.random, ["Softmax", "Softmax", "LogSoftmax", "subtracted"])
    if form == "subtracted":
        y = g.node("Sub", [x, g.reduce("ReduceLogSumExp", x, [1], True)])
    else:
        y = g.node(form, [x], **axis)
    return g.node("Log" if form == "Softmax" else "Exp", [y]) if chance(g.random, 0.2) else y


def choose(g: Builder, x: Value) -> tuple[Value, list[int]]:
    settings = g.maybe(select_last_index=1) if g.opset >= 12 else {}
    keep = g.between(0, 1)
    y = g.node("ArgMax", [x], (1,) * (1 + keep), INT64, axis=1, keepdims=keep, **settings)
    if chance(g.random, 0.6):
        return y, list(range(x.size))
    labels = (g.random.permutation(x.size) * 3 - 4).tolist()
    y = g.node(pick(g.random, ["Gather", "ArrayFeatureExtractor"]), [g.stored(labels), y], y.shape)
    if chance(g.random, 0.5):
        type = pick(g.random, [FLOAT, TensorProto.INT32, TensorProto.UINT8])
        g.doubtful |= type == TensorProto.UINT8
        return g.cast(y, type), [
            each % 256 if type == TensorProto.UINT8 else each for each in labels
        ]
    return y, labels


def read_inputs(g: Builder) -> tuple[Value, bool]:
    """All the inputs as one tensor, and whether they are whole numbers."""
    type = pick(g.random, [FLOAT] * 12 + [DOUBLE, DOUBLE, HALF, HALF, INT64, TensorProto.INT32])
    width = some_width(g)
    if chance(g.random, 0.15):
        parts: list[Value | None] = [g.input((1, width), type), g.input((1, 2), type)]
        x = g.node("Concat", parts[:: pick(g.random, [1, -1])], (1, width + 2), axis=1)
    else:
        x = g.input(pick(g.random, [(1, width), (1, width), factors(g, width, 3), (width,)]), type)
    whole = type not in (FLOAT, DOUBLE, HALF)
    return g.cast(x, FLOAT) if whole else x, whole


def draw(random: Random) -> Case:
    g = Builder(random)
    x, whole = read_inputs(g)
    anchors = random.normal(size=(10, x.size)) * pick(random, [0.1, 1, 1, 1, 10])
    for _ in range(g.between(1, 7)):
        x = pick(random, STEPS)(g, x)
        if x.size > MOST_VALUES or x.rank > 4:
            x = gemm(g, g.reshape(x, (1, x.size)))
    head = pick(random, ["", "", "", "", "normal", "normal", "choice", "both", "tie", "map"])
    labels = None
    if head:
        x = g.reshape(x, (1, x.size))
    if head == "tie":
        x = g.node("Gather", [x, g.stored([0, 0, 0])], (1, 3), axis=1)
    if head in ("normal", "both"):
        x = normalise(g, x)
    if head in ("choice", "both", "tie"):
        x, labels = choose(g, x)
    if head == "map":
        x = g.node("ZipMap", [g.cast(x, FLOAT)], classlabels_int64s=list(range(x.size)))
    anchors = np.round(anchors * 3) if whole else anchors
    return Case(
        g.finish(x),
        anchors,
        labels,
        breaks_ties=head == "tie",
        doubtful=g.doubtful or g.coarse,
        narrow=head != "tie" and not g.coarse,
    )
