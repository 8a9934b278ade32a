"""Times the shape inference of ONNX's tools, for bench/onnx_infer.py.

    onnx_peers.py [--peer NAME]... MODEL.onnx...

It prints, for each installed peer, the CPU seconds of one call on each model that it can infer: the
least of three, on a model already in memory, each with SymPy's cache emptied. Importing, reading
the file and a warm-up are left out. `onnx` passes the model to C++ and back as bytes, and has no
call that does not. The others get zeros for weights whose file is absent.
"""

import argparse
import contextlib
import importlib
import importlib.util
import json
import logging
import math
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import onnx.external_data_helper
import onnx.parser
from sympy.core.cache import clear_cache

Call = Callable[[], Any]
WARM_UP = """<ir_version: 8, opset_import: ["": 17]>
g (float[n, 4] x) => (float[] y) { s = Shape(x) r = Reshape(x, s) y = Concat<axis = 0>(r, x) }"""


def fill_weights(graph: onnx.GraphProto) -> None:
    for tensor in graph.initializer:
        if onnx.external_data_helper.uses_external_data(tensor):
            width = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
            tensor.raw_data = bytes(width * math.prod(tensor.dims))
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            fill_weights(attribute.g)


def filled(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.load_from_string(model.SerializeToString())
    fill_weights(copy.graph)
    return copy


def own(model: onnx.ModelProto) -> Call:
    return partial(onnx.shape_inference.infer_shapes, model, data_prop=True)


def runtime(model: onnx.ModelProto, auto_merge: bool = False) -> Call:
    tool = importlib.import_module("onnxruntime.tools.symbolic_shape_infer")
    return partial(tool.SymbolicShapeInference.infer_shapes, filled(model), auto_merge=auto_merge)


def slim(model: onnx.ModelProto) -> Call:
    return partial(importlib.import_module("onnxslim.core").shape_infer, filled(model))


# Each name starts with that of its package.
PEERS: dict[str, Callable[[onnx.ModelProto], Call]] = {
    "onnx": own,
    "onnxruntime": runtime,
    "onnxruntime_auto_merge": partial(runtime, auto_merge=True),
    "onnxslim": slim,
}


def seconds_of(peer: str, model: onnx.ModelProto) -> float:
    call = PEERS[peer](model)
    clear_cache()
    start = time.process_time()
    result = call()
    seconds = time.process_time() - start
    if result is None:
        raise ValueError("the peer declines the model")
    return seconds


def measure(peer: str, models: dict[str, onnx.ModelProto]) -> dict[str, float]:
    seconds_of(peer, onnx.parser.parse_model(WARM_UP))
    seconds = {}
    for name, model in models.items():
        with contextlib.suppress(Exception):
            seconds[name] = min(seconds_of(peer, model) for _ in range(3))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--peer", action="append", choices=PEERS)
    args = parser.parse_args()
    warnings.filterwarnings("ignore")
    logging.disable(logging.CRITICAL)
    models = {path.stem: onnx.load(path, load_external_data=False) for path in args.models}
    peers = [peer for peer in args.peer or PEERS if importlib.util.find_spec(peer.split("_")[0])]
    # Some save the model where they fail.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print(json.dumps({peer: measure(peer, models) for peer in peers}))


if __name__ == "__main__":
    main()
