"""Makers of calls of quantisation and of collectives, for nn_calls.draw_call."""

import math

import torch.ao.quantization.fx._decomposed  # noqa: F401
import torch.distributed._functional_collectives  # noqa: F401
from linalg_calls import makes
from nn_calls import T, filled, maybe, size, sizes
from torch import distributed
from torch.testing._internal.distributed.fake_pg import FakeStore

GROUP_SIZE = 2
LEVELS = {"quant_min": -8, "quant_max": 7}


def group_name():
    """That of a group which has no other process, and sends nothing."""
    if not distributed.is_initialized():
        distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=GROUP_SIZE)
    return distributed.group.WORLD.group_name


@makes("_?fake_quantize_.*", ["float32", "float32", "float64"])
def fake_quantisation(draw, name):
    shape = sizes(draw, 1, 2, 3, 4)
    axis, learns = draw.randrange(len(shape)), "learnable" in name
    grid, dtype = [shape[axis] if "channel" in name else 1], "float32" * learns
    by_numbers = "per_tensor" in name and not learns and "qparams" not in name
    return {
        "self": T(shape, dtype),
        "grad": T(shape, dtype),
        "mask": T(shape, "bool"),
        "scale": 0.5 if by_numbers else T(grid, "float32"),
        "zero_point": 1 if by_numbers else T(grid, dtype or draw.choice(["int32", "float32"])),
        "fake_quant_enabled": T([1], "int64"),
        "axis": axis,
        **LEVELS,
    }


@makes("_?fused_moving_avg_obs.*", ["float32"])
def observer(draw, _):
    shape, per_row = filled(draw, 2, 3), draw.chance(0.5)
    axis = 0
    state = [draw.choice([0, shape[axis]])] if per_row else draw.choice([[], [1]])
    grid = [shape[axis] if per_row and state[0] else 1]
    return {
        "self": T(shape),
        **dict.fromkeys(["observer_on", "fake_quant_on"], T([1], "int64")),
        **dict.fromkeys(["running_min", "running_max"], T(state, layout="contiguous")),
        "scale": T(grid, layout="contiguous"),
        "zero_point": T(grid, "int32", layout="contiguous"),
        "ch_axis": axis,
        "per_row_fake_quant": per_row,
        **LEVELS,
    }


@makes("(de)?quantize_per_.*|_?choose_qparams.*|fake_quant_per_channel", ["float32", "bfloat16"])
def integer_conversion(draw, name):
    shape = [size(draw), 2 * size(draw)] if "group" in name else sizes(draw, 1, 2, 3, 4)
    axis = draw.randrange(len(shape))
    grid = [shape[axis]]
    if "token" in name:
        grid = [*shape[:-1], 1]
    elif "group" in name:
        grid = [shape[0], shape[1] // 2]
    by_tensors = not name.endswith("default")
    given = {
        "input": T(shape, "int8" if "dequantize" in name else "float32" * ("fake" in name)),
        "scale": T([], "float32") if by_tensors else 0.5,
        "zero_point": T([1], "int64") if by_tensors else 1,
        "scales": T(grid, "float32", layout="contiguous"),
        "zero_points": T(grid, "int64", layout="contiguous"),
        "axis": axis,
        "group_size": 2,
        "dtype": {"dtype": "int8"},
        "out_dtype": maybe(draw, {"dtype": "bfloat16"}),
        "output_dtype": {"dtype": "float16"},
    }
    return given | (dict.fromkeys(LEVELS, T([], "int64")) if "tensor2" in name else LEVELS)


@makes(r".*int4pack.*_for_cpu|_weight_int8pack_mm|_dyn_quant.*", ["float32", "bfloat16"])
def packed_weight(draw, name):
    rows, groups, features = draw.randint(1, 4), draw.randint(1, 2), 16 * draw.randint(1, 2)
    columns, layout = 32 * groups, draw.choice(["contiguous"] * 4 + ["permuted"])
    whole = "int8" in name
    return {
        "self": T([features, columns], "int32")
        if "convert" in name
        else T([rows, columns], layout=layout),
        "inp": T([rows, columns], layout="contiguous"),
        "mat2": T([features, columns // (2 - whole)], "int8" if whole else "uint8", 1, layout),
        "weights": T([features, columns // 2], "uint8", layout="contiguous"),
        "packed_weights": T([features * (columns // 2 + groups)], "float32", 1, "contiguous"),
        "scales": T([features]),
        "scales_zeros": T([features, groups], layout="contiguous"),
        "bias": maybe(draw, T([features], "float32")),
        "qScaleAndZeros": T([groups, features, 2], layout="contiguous"),
        **dict.fromkeys(["qGroupSize", "block_size"], 32),
        "in_features": columns,
        "out_features": features,
    }


@makes(
    "(all_(reduce|gather|to_all)|reduce_scatter)(?!.*_out).*|broadcast_?|wait_tensor|isend|irecv"
)
def collective(draw, _):
    shape = [GROUP_SIZE * size(draw), *sizes(draw, 0, 1, 2)]
    sent = draw.randint(0, shape[0])
    layout = draw.choice(["contiguous", "permuted", "gaps"])
    return {
        **dict.fromkeys(["input", "tensor"], T(shape, layout=layout)),
        "inputs": [T(shape, layout=layout), T([math.prod(shape)], layout=layout)],
        "reduce_op": draw.choice(["sum", "sum", "max", "avg"]),
        "group_size": GROUP_SIZE,
        "group_name": group_name(),
        "input_split_sizes": [sent, shape[0] - sent],
        "output_split_sizes": sizes(draw, GROUP_SIZE),
        "src": 0,
        "dst": 1,
    }
