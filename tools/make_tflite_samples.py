#!/usr/bin/env python3
"""Makes small TensorFlow Lite models, with inputs and the reference kernels' outputs.

usage: make_tflite_samples.py FOLDER [SEED]

The weights are random, and the models use what Keras' ordinary layers convert to. With seed 0
this made tests/frozen/tflite. It needs tensorflow and ai-edge-litert.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from keras import layers

Body = Callable[[Any], Any]
INPUTS = 6


def chain(*steps: Body) -> Body:
    def run(x: Any) -> Any:
        for step in steps:
            x = step(x)
        return x

    return run


def classic() -> Body:
    return chain(
        layers.Rescaling(1 / 255),
        layers.Conv2D(5, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(9, (3, 2), padding="same", activation="relu"),
        layers.BatchNormalization(),
        layers.AveragePooling2D(3, 2, padding="same"),
        layers.Flatten(),
        layers.Dense(11, activation="relu"),
        layers.Dense(4, activation="softmax"),
    )


def mobile(x: Any) -> Any:
    x = layers.Conv2D(8, 3, 2)(layers.ZeroPadding2D(((0, 1), (0, 1)))(x))
    x = layers.ReLU(6.0)(layers.BatchNormalization()(x))
    y = layers.Activation("hard_silu")(layers.Conv2D(18, 1)(x))
    y = layers.DepthwiseConv2D(3, padding="same", activation="relu6")(y)
    gain = layers.GlobalAveragePooling2D(keepdims=True)(y)
    y = layers.Multiply()([y, layers.Conv2D(18, 1, activation="sigmoid")(gain)])
    x = layers.Add()([x, layers.Conv2D(8, 1)(y)])
    x = layers.DepthwiseConv2D(5, 2, padding="same", depth_multiplier=2)(x)
    return layers.Dense(3, activation="softmax")(layers.GlobalAveragePooling2D()(x))


def branches(x: Any) -> Any:
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(layers.Conv2D(4, 3)(x)))
    a = layers.LeakyReLU(0.1)(layers.Conv2D(3, 3, padding="same", dilation_rate=2)(x))
    b = layers.SeparableConv2D(3, 3, padding="same", activation="tanh")(x)
    x = layers.Concatenate()([a, b, layers.Subtract()([a, b])])
    x = layers.Conv2D(6, 3, groups=3)(layers.ReLU()(x))
    return layers.Dense(1, activation="sigmoid")(layers.GlobalMaxPooling2D()(x))


def keyword() -> Body:
    return chain(
        layers.Reshape((20, 7)),
        layers.Conv1D(8, 3, padding="same", activation="relu"),
        layers.MaxPooling1D(2, padding="same"),
        layers.Conv1D(6, 3, padding="causal", activation="relu"),
        layers.Dense(5, activation="relu"),
        layers.GlobalAveragePooling1D(),
        layers.Dense(5, activation="softmax"),
    )


def dense() -> Body:
    return chain(
        layers.Normalization(
            mean=np.linspace(-1, 1, 13), variance=np.linspace(1, 3, 13)
        ),
        layers.Dense(33, activation="relu"),
        layers.Dropout(0.2),
        layers.Dense(7, activation="tanh", use_bias=False),
        layers.Dense(13),
    )


def refused() -> Body:
    return chain(
        layers.UpSampling2D(interpolation="bilinear"), layers.Conv2DTranspose(2, 2)
    )


def convert(
    body: Body, shape: tuple[int, ...], span: tuple[int, int], ends: Any
) -> bytes:
    """A fully int8 model with these ends, or a float one if there are none."""
    start = keras.Input(shape)
    model = keras.Model(start, body(start))
    for weight in model.trainable_weights:
        weight.assign(weight * 1.5 + np.random.normal(0, 0.1, weight.shape))

    def examples() -> Iterator[list[Any]]:
        for example in varied(shape, 30):
            yield [(span[0] + example * (span[1] - span[0]))[None].astype(np.float32)]

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if ends is not None:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = examples
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = ends
    return converter.convert()


def varied(shape: tuple[int, ...], count: int) -> Any:
    """Noise from 0 to 1, with another brightness and contrast each time."""
    each = (count,) + (1,) * (len(shape) - 1) + shape[-1:]
    noise = np.random.normal(size=(count, *shape)) * np.random.uniform(0.05, 0.5, each)
    return np.clip(noise + np.random.uniform(0, 1, each), 0, 1)


def outputs(file: bytes, inputs: Any) -> Iterator[Any]:
    """The int8 outputs for int8 inputs, inside any float or uint8 ends."""
    reference = Interpreter(
        model_content=file, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    reference.allocate_tensors()
    tensors, operators = reference.get_tensor_details(), reference._get_ops_details()
    start, end = reference.get_input_details()[0], reference.get_output_details()[0]
    for values in inputs.astype(np.int32):
        if start["dtype"] == np.float32:
            scale, zero = tensors[operators[0]["outputs"][0]]["quantization"]
            values = (values - zero) * scale
        elif start["dtype"] == np.uint8:
            values = values + 128
        reference.set_tensor(start["index"], values[None].astype(start["dtype"]))
        reference.invoke()
        answer = reference.get_tensor(end["index"]).ravel()
        if end["dtype"] == np.float32:
            scale, zero = tensors[operators[-1]["inputs"][0]]["quantization"]
            answer = np.round(answer / scale) + zero
        yield answer.astype(np.int32) - (128 if end["dtype"] == np.uint8 else 0)


def main() -> None:
    folder, seed = Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    keras.utils.set_random_seed(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for name, body, shape, span, ends in [
        ("classic", classic(), (17, 14, 3), (0, 255), tf.uint8),
        ("mobile", mobile, (18, 22, 3), (-1, 1), tf.int8),
        ("branches", branches, (15, 16, 1), (0, 1), tf.float32),
        ("keyword", keyword(), (140,), (-20, 5), tf.int8),
        ("dense", dense(), (13,), (-3, 3), tf.float32),
    ]:
        file = convert(body, shape, span, ends)
        inputs = np.round(varied(shape, INPUTS) * 255 - 128).astype(np.int8)
        rows = [",".join(map(str, row)) + "\n" for row in outputs(file, inputs)]
        (folder / f"{name}.tflite").write_bytes(file)
        (folder / f"{name}.csv").write_text("".join(rows))
        np.save(folder / f"{name}.npy", inputs)
    (folder / "float.tflite").write_bytes(convert(layers.Dense(2), (3,), (0, 1), None))
    (folder / "unknown.tflite").write_bytes(
        convert(refused(), (4, 4, 1), (0, 1), tf.int8)
    )


if __name__ == "__main__":
    main()
