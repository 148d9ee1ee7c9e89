"""Round a model to 8 bits for `serve_model.py`: `python tools/quantise_model.py FOLDER OUT`.

FOLDER is a Llama-like model that `optimum-cli export openvino --weight-format fp16` wrote. Each row
of a layer's weights, and each token of its input, gets a scale of its own. Both are rotated first,
as in QuaRot (arXiv 2404.00456), so that no single large value sets that scale. OpenVINO's own
rounding was slower, and strayed further from the full model.
"""

import argparse
import functools
import shutil
import sys
from pathlib import Path
from typing import Any

# Importing OpenVINO otherwise reports the import to its makers.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy as np  # noqa: E402
import openvino  # noqa: E402
import openvino.opset13 as ops  # noqa: E402
from scipy.linalg import hadamard  # noqa: E402

BLOCK = 64
ROTATION = (hadamard(BLOCK) / BLOCK**0.5).astype(np.float32)


@functools.cache  # several layers read one input
def rounded_input(tokens: Any, width: int) -> tuple[Any, Any]:
    """Return the nodes for `tokens` in 8 bits, and for the scale of each token."""
    blocks = ops.reshape(tokens, np.array([0, 0, width // BLOCK, BLOCK]), True)
    rotated = ops.reshape(ops.matmul(blocks, ROTATION, False, True), np.array([0, 0, width]), True)
    scale = ops.maximum(ops.reduce_max(ops.abs(rotated), np.array([-1]), True), np.float32(1e-6))
    limits = np.float32(-128 / 127), np.float32(1)
    return ops.fake_quantize(ops.divide(rotated, scale), *limits, *limits, 256), scale


def quantise(layer: Any) -> None:
    """Put a product of 8-bit numbers in the place of a linear layer."""
    stored = layer.input_value(1).get_node().input_value(0).get_node()
    weights = stored.get_data(dtype=np.float32, copy=True)
    weights = (weights.reshape(-1, BLOCK) @ ROTATION).reshape(weights.shape)
    steps = np.abs(weights).max(axis=1, keepdims=True) / 127
    whole = ops.convert(ops.constant(np.rint(weights / steps).astype(np.int8)), np.float32)
    tokens, scale = rounded_input(layer.input_value(0), weights.shape[1])
    product = ops.matmul(tokens, ops.multiply(whole, steps), False, True)
    layer.output(0).replace(ops.multiply(product, scale).output(0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    flags = parser.parse_args()
    model = openvino.Core().read_model(flags.folder / "openvino_model.xml")
    layers = [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() == "MatMul" and "_proj" in node.get_friendly_name()
    ]
    if not layers:
        parser.error(f"{flags.folder} has no layers named as Llama's are")
    shutil.copytree(flags.folder, flags.out, ignore=shutil.ignore_patterns("openvino_model.*"))
    for layer in layers:
        quantise(layer)
    openvino.save_model(model, flags.out / "openvino_model.xml", compress_to_fp16=False)
    print(f"Rounded {len(layers)} layers, in {flags.out}")
