"""Writes a random graph: its nodes, and its constants in every form that a file may give them."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import onnx
from case import Array, Random, chance, pick
from onnx import TensorProto, helper, numpy_helper

FLOAT, DOUBLE, HALF = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16
INT64 = TensorProto.INT64
INTEGERS = [TensorProto.INT8, TensorProto.UINT8, TensorProto.INT32, INT64]
MACHINE_LEARNING = {"Scaler", "ArrayFeatureExtractor", "ZipMap"}
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    type: int

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)


class Builder:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.opset = pick(random, [9, 11, 12, 13, 14, 17, 18, 21])
        self.graph = helper.make_graph([], "random", [], [])
        self.doubtful = False
        self.coarse = False  # It has 16-bit floats.
        self.names = 0

    def between(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def maybe(self, **attributes: Any) -> dict[str, Any]:
        """Leaves some of the attributes to their defaults."""
        return {name: value for name, value in attributes.items() if chance(self.random, 0.6)}

    def either_end(self, axis: int, rank: int) -> int:
        return axis - rank if self.opset >= 11 and chance(self.random, 0.4) else axis

    def fresh(self, shape: Shape, type: int) -> Value:
        self.names += 1
        self.coarse |= type in (HALF, TensorProto.BFLOAT16)
        return Value(f"t{self.names}", tuple(int(size) for size in shape), type)

    def node(
        self,
        operator: str,
        operands: list[Value | None],
        shape: Shape | None = None,
        type: int | None = None,
        /,
        **attributes: Any,
    ) -> Value:
        """The result has the first operand's shape and type, unless they are given."""
        first = operands[0] if operands and operands[0] else Value("", (), FLOAT)
        result = self.fresh(first.shape if shape is None else shape, type or first.type)
        names = [each.name if each else "" for each in operands]
        domain = "ai.onnx.ml" if operator in MACHINE_LEARNING else ""
        self.graph.node.append(
            helper.make_node(operator, names, [result.name], domain=domain, **attributes)
        )
        return result

    def cast(self, x: Value, type: int) -> Value:
        return self.node("Cast", [x], x.shape, type, to=type)

    def input(self, shape: Shape, type: int) -> Value:
        x = self.fresh(shape, type)
        axes = ["batch" if shape[0] == 1 and chance(self.random, 0.5) else shape[0], *shape[1:]]
        self.graph.input.append(helper.make_tensor_value_info(x.name, type, axes))
        return x

    def stored(self, values: Any, type: int = INT64) -> Value:
        array = np.asarray(values).astype(helper.tensor_dtype_to_np_dtype(type))
        x = self.fresh(array.shape, type)
        tensor = numpy_helper.from_array(array, x.name)
        form = pick(self.random, ["raw", "raw", "listed", "node", "numbers", "sparse"])
        if form == "numbers" and self.opset >= 12 and type in (FLOAT, INT64) and array.ndim < 2:
            name = ("value_float" if type == FLOAT else "value_int") + "s" * array.ndim
            return self.node("Constant", [], x.shape, type, **{name: array.tolist()})
        if form == "node":
            return self.node("Constant", [], x.shape, type, value=tensor)
        if form == "sparse" and type == FLOAT and array.ndim > 0 and array.any():
            places = np.flatnonzero(array)
            if chance(self.random, 0.5):
                places = np.argwhere(array)
            numbers = numpy_helper.from_array(array[array != 0], x.name)
            sparse = helper.make_sparse_tensor(numbers, numpy_helper.from_array(places), x.shape)
            self.graph.sparse_initializer.append(sparse)
            return x
        if form == "listed":
            tensor = helper.make_tensor(x.name, type, x.shape, array.ravel())
        self.graph.initializer.append(tensor)
        return x

    def numbers(self, shape: Shape) -> Array:
        values = self.random.normal(size=shape) * pick(self.random, [0.1, 0.5, 1, 1, 3])
        if chance(self.random, 0.15):
            values = np.round(values * 4) / 4
        if len(shape) == 2 and chance(self.random, 0.3):
            values[self.between(0, shape[0] - 1) :, :] = 0
        elif len(shape) == 2 and chance(self.random, 0.2):
            values[:, self.between(0, shape[1] - 1) :] = 0
        return np.asarray(values)

    def positive(self, shape: Shape, type: int) -> Value:
        x = self.stored(self.random.uniform(0.3, 3, size=shape), type)
        function = pick(self.random, ["", "", "", "", "Sqrt", "Exp", "Reciprocal", "Pow"])
        if function == "Pow":
            power = self.stored(pick(self.random, [2, 3, -1, 0.5, 1.7]), type)
            return self.node("Pow", [x, power])
        return self.node(function, [x]) if function else x

    def whole_numbers(self, shape: Shape) -> Value:
        """Integers from arithmetic that truncates or wraps round, where real numbers would not."""
        self.doubtful = True
        form = pick(self.random, ["Div", "Div", "narrow", "truncate", "Add", "Mul", "Sub", "Mean"])
        if form == "narrow":
            wide = self.stored(self.random.integers(-300, 300, size=shape))
            return self.cast(wide, pick(self.random, [*INTEGERS, TensorProto.BOOL]))
        if form == "truncate":
            tenths = self.stored(self.random.integers(-9, 9, size=shape) / 10, FLOAT)
            return self.cast(self.node("Mul", [tenths, self.stored(10, FLOAT)]), INT64)
        if form == "Mean":
            pairs = self.stored(self.random.integers(-9, 9, size=(2, *shape)), TensorProto.INT32)
            return self.reduce("ReduceMean", pairs, [0], False)
        type = pick(self.random, INTEGERS if self.opset >= 14 else INTEGERS[2:])
        first = self.stored(self.random.integers(-20, 20, size=shape), type)
        return self.node(form, [first, self.stored(self.random.integers(1, 9, size=shape), type)])

    def weights(self, shape: Shape, type: int) -> Value:
        form = self.between(0, 24)
        if form == 0:
            return self.node("Log", [self.positive(shape, type)])
        if form == 1:
            return self.positive(shape, type)
        if form == 2:
            value = numpy_helper.from_array(self.numbers((1,)).astype(np.float32))
            size = self.stored(shape) if shape else self.stored([1])
            filled = self.node("ConstantOfShape", [size], shape or (1,), FLOAT, value=value)
            return self.cast(filled if shape else self.reshape(filled, ()), type)
        if form == 3:
            marks = self.stored(self.random.integers(0, 2, size=shape))
            same = self.node("Equal", [marks, self.stored(1)], shape, TensorProto.BOOL)
            sides = [self.stored(self.numbers(shape), FLOAT) for _ in range(2)]
            return self.cast(self.node("Where", [same, *sides], shape, FLOAT), type)
        if form == 4:
            return self.cast(self.whole_numbers(shape), type)
        if form == 5:
            kind = pick(self.random, [*INTEGERS, TensorProto.BOOL])
            return self.cast(self.stored(self.random.integers(0, 4, size=shape), kind), type)
        if form in (6, 7):
            kinds = [FLOAT, DOUBLE, HALF] + [TensorProto.BFLOAT16] * (self.opset >= 13)
            x = self.stored(self.numbers(shape), pick(self.random, kinds))
            return self.cast(self.cast(x, pick(self.random, kinds)) if form == 7 else x, type)
        return self.stored(self.numbers(shape), type)

    def reshape(self, x: Value, shape: Shape) -> Value:
        given = list(shape)
        if given and chance(self.random, 0.4):
            given[self.between(0, len(given) - 1)] = -1
        elif given and x.shape[:1] == shape[:1] and chance(self.random, 0.4):
            given[0] = 0
        if not given:
            empty = self.fresh((0,), INT64)
            self.graph.initializer.append(helper.make_tensor(empty.name, INT64, [0], []))
            return self.node("Reshape", [x, empty], shape)
        return self.node("Reshape", [x, self.stored(given)], shape)

    def with_axes(
        self, operator: str, x: Value, axes: list[int], shape: Shape, **attributes: Any
    ) -> Value:
        """The axes are an attribute in the earlier operator sets, and then an operand."""
        since = 18 if operator in ("ReduceMean", "ReduceLogSumExp") else 13
        if not axes:
            return self.node(operator, [x], shape, **attributes)
        if self.opset >= since:
            return self.node(operator, [x, self.stored(axes)], shape, **attributes)
        return self.node(operator, [x], shape, axes=axes, **attributes)

    def reduce(self, operator: str, x: Value, axes: list[int], keep: bool) -> Value:
        shape = np.zeros(x.shape).sum(tuple(axes) or None, keepdims=keep).shape
        return self.with_axes(operator, x, axes, shape, keepdims=int(keep))

    def finish(self, output: Value) -> onnx.ModelProto:
        if self.graph.node[-1].op_type == "ZipMap":
            number = helper.make_tensor_type_proto(FLOAT, [])
            type = helper.make_sequence_type_proto(helper.make_map_type_proto(INT64, number))
            self.graph.output.append(helper.make_value_info(output.name, type))
        else:
            self.graph.output.append(helper.make_tensor_value_info(output.name, output.type, None))
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(self.graph, opset_imports=opsets, ir_version=10)
