"""Writes unet.onnx, a U-Net of four levels whose weights are zeros. It needs the package onnx."""

import math
from pathlib import Path

import onnx
from onnx import TensorProto, helper

CHANNELS = 2
nodes: list[onnx.NodeProto] = []
weights = [helper.make_tensor("twice", TensorProto.FLOAT, [4], [1, 1, 2, 2])]


def add(op_type: str, inputs: list[str], output: str, **attributes: object) -> str:
    nodes.append(helper.make_node(op_type, inputs, [output], **attributes))
    return output


def convolve(value: str, channels: int, filters: int, output: str) -> str:
    sizes = [filters, channels, 3, 3]
    zeros = [0.0] * math.prod(sizes)
    weights.append(helper.make_tensor(f"{output}.weight", TensorProto.FLOAT, sizes, zeros))
    return add("Conv", [value, f"{output}.weight"], output, pads=[1, 1, 1, 1])


levels = [convolve("image", 3, CHANNELS, "down0")]
for level in range(1, 5):
    pooled = add("MaxPool", [levels[-1]], f"pool{level}", kernel_shape=[2, 2], strides=[2, 2])
    levels.append(convolve(pooled, CHANNELS, CHANNELS, f"down{level}"))
value = levels[4]
for level in reversed(range(4)):
    grown = add("Resize", [value, "", "twice"], f"grow{level}")
    joined = add("Concat", [grown, levels[level]], f"join{level}", axis=1)
    value = convolve(joined, 2 * CHANNELS, CHANNELS if level else 1, f"up{level}")
add("Sigmoid", [value], "mask")

image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, "height", "width"])
mask = helper.make_tensor_value_info("mask", TensorProto.FLOAT, [None] * 4)
graph = helper.make_graph(nodes, "unet", [image], [mask], weights)
model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 19)])
onnx.save(model, Path(__file__).with_name("unet.onnx"))
