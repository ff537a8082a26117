#!/usr/bin/env python3
"""Makes small TensorFlow Lite files that Keras does not: PyTorch's layout, detectors, and a number.

usage: make_tflite_graphs.py FOLDER

Beside each go some inputs, and the reference kernels' outputs. It needs ai-edge-litert.
"""

import sys
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

RANDOM = np.random.default_rng(0)
PIXELS = (1 / 255, -128)
HIDDEN = (0.05, -20)
INPUTS = 3


class Graph:
    """A file that is being built. Its first tensor is the input."""

    def __init__(self, shape: list[int], scale: tuple[float, int]) -> None:
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs = [self.tensor(shape, scale)]

    def tensor(self, shape: Any, scale: tuple[float, int] | None) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.type = list(shape), schema.TensorType.INT8
        if scale:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = [scale[0]]
            tensor.quantization.zeroPoint = [scale[1]]
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, values: Any, scale: tuple[float, int] | None = None) -> int:
        index, buffer = self.tensor(values.shape, scale), schema.BufferT()
        buffer.data = np.frombuffer(values.tobytes(), np.uint8)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        if values.dtype == np.int32:
            self.graph.tensors[index].type = schema.TensorType.INT32
        return index

    def shape(self, index: int) -> list[int]:
        return self.graph.tensors[index].shape

    def scale(self, index: int) -> tuple[float, int]:
        quantization = self.graph.tensors[index].quantization
        return quantization.scale[0], quantization.zeroPoint[0]

    def add(
        self,
        name: str,
        inputs: list[int],
        shape: Any,
        scale: tuple[float, int] | None = None,
        table: str = "",
        **options: Any,
    ) -> int:
        """Adds an operator. Its output has the scale of its first input by default."""
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = code.builtinCode
        output = self.tensor(shape, scale or self.scale(inputs[0]))
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.inputs, operator.outputs = inputs, [output]
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = getattr(schema, table + "T")()
            vars(operator.builtinOptions).update(options)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return output

    def weighted(self, x: int, weights: Any, step: float, biases: Any) -> list[int]:
        """The operands of a layer with weights."""
        return [
            x,
            self.constant(np.asarray(weights, np.int8), (step, 0)),
            self.constant(np.asarray(biases, np.int32), (step * self.scale(x)[0], 0)),
        ]

    def convolve(
        self,
        x: int,
        weights: Any,
        step: float,
        stride: int = 1,
        biases: Any = None,
        scale: tuple[float, int] = HIDDEN,
    ) -> int:
        count, side = weights.shape[:2]
        sides = [(length - side) // stride + 1 for length in self.shape(x)[1:3]]
        biases = np.zeros(count) if biases is None else biases
        return self.add(
            "CONV_2D",
            self.weighted(x, weights, step, biases),
            [1, *sides, count],
            scale,
            "Conv2DOptions",
            padding=schema.Padding.VALID,
            strideW=stride,
            strideH=stride,
        )

    def dense(self, x: int, weights: Any, step: float, biases: Any) -> int:
        operands = self.weighted(x, weights, step, biases)
        shape = [1, len(weights)]
        return self.add(
            "FULLY_CONNECTED", operands, shape, (0.25, -20), "FullyConnectedOptions"
        )

    def transpose(self, x: int, order: list[int]) -> int:
        shape = [self.shape(x)[axis] for axis in order]
        return self.add("TRANSPOSE", [x, self.integers(order)], shape)

    def reshape(self, x: int, shape: list[int]) -> int:
        return self.add("RESHAPE", [x, self.integers(shape)], shape)

    def pad(self, x: int, value: int) -> int:
        amounts = self.integers([[0, 0], [1, 1], [1, 1], [0, 0]])
        filler = self.constant(np.array(value, np.int8), self.scale(x))
        _, height, width, channels = self.shape(x)
        shape = [1, height + 2, width + 2, channels]
        return self.add("PADV2", [x, amounts, filler], shape)

    def integers(self, values: Any) -> int:
        return self.constant(np.array(values, np.int32))

    def save(self, path: Path, outputs: list[int]) -> None:
        self.graph.outputs, builder = outputs, flatbuffers.Builder(0)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        file = bytes(builder.Output())
        reference = Interpreter(
            model_content=file, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        reference.allocate_tensors()
        inputs, rows = noise(INPUTS, *self.shape(0)[1:]), []
        for values in inputs:
            reference.set_tensor(0, values[None])
            reference.invoke()
            row = np.concatenate([reference.get_tensor(at).ravel() for at in outputs])
            rows.append(",".join(map(str, row)) + "\n")
        path.with_suffix(".tflite").write_bytes(file)
        path.with_suffix(".csv").write_text("".join(rows))
        np.save(path.with_suffix(".npy"), inputs)


def noise(*shape: int) -> Any:
    return RANDOM.integers(-127, 128, shape).astype(np.int8)


def planes(path: Path) -> None:
    """Channels first, both kinds of padding, a shuffle of channels, and a flattening."""
    net = Graph([1, 3, 9, 11], PIXELS)
    x = net.convolve(net.transpose(0, [0, 2, 3, 1]), noise(6, 3, 3, 3), 0.006)
    x = net.add(
        "MAX_POOL_2D",
        [net.pad(x, -128)],
        [1, 4, 5, 6],
        table="Pool2DOptions",
        padding=schema.Padding.VALID,
        filterWidth=3,
        filterHeight=3,
        strideW=2,
        strideH=2,
    )
    x = net.transpose(net.reshape(x, [1, 4, 5, 2, 3]), [0, 1, 2, 4, 3])
    x = net.pad(net.reshape(x, [1, 4, 5, 6]), 31)
    x = net.transpose(net.convolve(x, noise(2, 3, 3, 6), 0.002), [0, 3, 1, 2])
    x = net.dense(net.reshape(x, [1, 40]), noise(4, 40), 0.01, np.zeros(4))
    net.save(path, [x])


def grid(path: Path) -> None:
    """A FOMO whose cells of 8x8 pixels show an object where they are bright."""
    net = Graph([1, 32, 48, 1], PIXELS)
    weights = np.repeat([-100, 100], 64).reshape(2, 8, 8, 1)
    x = net.convolve(0, weights, 0.001, 8, [816_000, -816_000])
    shares = (1 / 256, -128)
    x = net.add("SOFTMAX", [x], net.shape(x), shares, "SoftmaxOptions", beta=1.0)
    net.save(path, [x])


def anchors(path: Path) -> None:
    """A YOLO of two classes, with two anchors on each of two grids."""
    net = Graph([1, 32, 48, 1], PIXELS)
    fine = net.convolve(0, noise(4, 8, 8, 1), 0.004, 8)
    coarse = net.convolve(fine, noise(4, 2, 2, 4), 0.003, 2)
    enlarged = net.add(
        "RESIZE_NEAREST_NEIGHBOR",
        [coarse, net.integers([4, 6])],
        [1, 4, 6, 4],
        table="ResizeNearestNeighborOptions",
        halfPixelCenters=True,
    )
    both = net.add(
        "CONCATENATION",
        [enlarged, fine],
        [1, 4, 6, 8],
        table="ConcatenationOptions",
        axis=3,
    )
    first = net.convolve(coarse, noise(14, 1, 1, 4), 0.004)
    net.save(
        path, [first, net.convolve(both, noise(14, 1, 1, 8), 0.003, scale=(0.04, 9))]
    )


def line(path: Path) -> None:
    """Twice its input, less 10."""
    net = Graph([1, 1], (0.125, 0))
    net.save(path, [net.dense(0, np.array([[64]]), 1 / 32, [-2560])])


if __name__ == "__main__":
    for make in (planes, grid, anchors, line):
        make(Path(sys.argv[1]) / make.__name__)
