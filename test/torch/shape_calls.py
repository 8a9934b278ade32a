"""Makers, as in nn_calls.py, for seldom used views, copies and indexing, and for torchvision."""

import math

import torchvision  # noqa: F401  It registers its operators.
from nn_calls import FLOATS, Sizes, T, filled, makes, size, sizes, some, stretched

ANY = [*FLOATS, "int64", "bool", "complex64"]


@makes(
    "_lazy_clone|lift|_reshape_copy|_shape_as_tensor|_cast_.*|chalf|_autocast_to_.*|resize(_as)?"
    "|set_?|size|stride|numel|dim|storage_offset|get_device|result_type|native_channel_shuffle"
    "|is_(contiguous|conj|neg|complex|signed|floating_point)|fill_diagonal_|combinations",
    ANY,
)
def single(draw, name):
    shape = sizes(draw, 1) if "combinations" in name else sizes(draw, 0, 1, 2, 2, 3, 4)
    if "diagonal" in name and len(shape) > 2:
        shape = shape[:1] * len(shape)
    if "shuffle" in name:
        shape = [size(draw), 2 * size(draw), *sizes(draw, 1, 2, 2)]
    other = draw.choice([shape, shape[::-1], [math.prod(shape)], sizes(draw, 1, 2, 4)])
    strides = draw.choice([[], some(draw, len(other), 0, 1, 3)])
    formats = ["contiguous_format", "preserve_format", "channels_last"]
    return {
        **dict.fromkeys(["self", "tensor"], T(shape)),
        **dict.fromkeys(["source", "the_template"], T(other)),
        "other": T(sizes(draw, 0, 1), draw.choice(ANY)) if name.endswith(".Tensor") else 1.5,
        "size": Sizes(other),
        "stride": strides,
        "memory_format": {"memory_format": draw.choice(formats)},
        **dict.fromkeys(["cuda_dtype", "cpu_dtype"], {"dtype": "bfloat16"}),
        "r": draw.randint(0, 3),
        "groups": 2,
    }


@makes("_stack|_chunk_cat|cartesian_prod|pad_sequence|(un)?flatten_dense_tensors|_to_cpu", ANY)
def several(draw, name):
    leading, trailing, count = filled(draw, 0, 1, 2, 3), sizes(draw, 0, 1, 3), draw.randint(1, 3)
    shapes = {
        "_stack": lambda: leading + trailing[:1],
        "_chunk_cat": lambda: leading + filled(draw, 1, 2),
        "cartesian_prod": lambda: sizes(draw, 1),
        "pad_sequence": lambda: [size(draw), *trailing],
    }
    make = shapes.get(name.split(".")[0], lambda: sizes(draw, 0, 1, 2))
    tensors = [T(make()) for _ in range(count)]
    return {
        **dict.fromkeys(["tensors", "sequences"], tensors),
        "flat": T([sum(math.prod(x.sizes) for x in tensors) + draw.randint(0, 1)]),
        "dim": len(leading),
        "num_chunks": draw.randint(1, 3),
        "padding_side": draw.choice(["left", "right"]),
    }


@makes(
    "(gather|index_select|masked_select|masked_scatter|trace)_backward|_unsafe_masked_index.*"
    "|embedding_renorm_?",
    [*FLOATS, "complex64"],
)
def indexed(draw, name):
    shape, count = filled(draw, 2) if "masked" not in name else sizes(draw, 1, 2, 3), size(draw)
    picked = [count, *shape[1:]]
    gradients = {"masked_select": [math.prod(shape)], "trace": []}
    return {
        **dict.fromkeys(["self", "input", "grad_output"], T(shape)),
        **dict.fromkeys(["sizes", "self_sizes"], Sizes(shape)),
        "grad": T(gradients.get(name.split("_backward")[0], picked)),
        "values": T(stretched(draw, picked)),
        "index": T(picked if "gather" in name else [count], "int64", 0),
        "indices": T([count], "int64", 0) if "renorm" in name else [T([count], "int64", 0)],
        "mask": T(stretched(draw, picked if "unsafe" in name else shape), "bool"),
        "dim": 0,
        "sparse_grad": False,
        "max_norm": 100.0,
    }


@makes("q?nms|box_iou_rotated", ["float32", "float64"])
def boxes(draw, name):
    count, dtype = size(draw), "uint8" if "qnms" in name else ""
    return {
        "dets": T([count, 4], dtype),
        "scores": T([count], dtype),
        "boxes1": T([count, 5]),
        "boxes2": T([size(draw), 5]),
    }


@makes("_?(q|ps_)?roi_.*", ["float32", "float64"])
def regions(draw, name):
    count, pooled, (images, channels, *image) = size(draw), some(draw, 2, 1, 2), filled(draw, 4)
    dtype, images = ("uint8", 1) if "qroi" in name else ("", images)
    read = channels * math.prod(pooled) if "ps_" in name else channels
    result = [count, channels, *pooled]
    return {
        "input": T([images, read, *image], dtype),
        "rois": T([count, 5], dtype, 0),
        "grad": T(result),
        **dict.fromkeys(["argmax", "channel_mapping"], T(result, "int32", 0)),
        **dict(zip(["pooled_height", "pooled_width"], pooled, strict=True)),
        **dict(zip(["height", "width"], image, strict=True)),
        "batch_size": images,
        "channels": read,
    }


@makes("_?deform_conv2d.*", ["float32", "float64"])
def deformable(draw, _):
    (groups, offset_groups), kernel, result = some(draw, 2, 1, 2), filled(draw, 2), filled(draw, 2)
    batch, ins, outs = size(draw), 2 * draw.randint(1, 2), groups * draw.randint(1, 2)
    taps = offset_groups * math.prod(kernel)
    return {
        "input": T([batch, ins, *(n + k - 1 for n, k in zip(result, kernel, strict=True))]),
        "weight": T([outs, ins // groups, *kernel]),
        "offset": T([batch, 2 * taps, *result]),
        "mask": T([batch, taps, *result]),
        "bias": T([outs]),
        "grad": T([batch, outs, *result]),
        **dict.fromkeys(["stride_h", "stride_w", "dilation_h", "dilation_w"], 1),
        **dict.fromkeys(["pad_h", "pad_w"], 0),
        "groups": groups,
        "offset_groups": offset_groups,
    }
