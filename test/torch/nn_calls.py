"""Draws calls of the neural-network operators, and of those in linalg_calls.py.

A maker gives arguments by name that fit together, with tensors as `T`. Those that it leaves out
are drawn from the schema, or are the forward call's. `draw_call` may then spoil one of them, and
turns sizes into symbols.
"""

import math
import re
from dataclasses import dataclass, replace

from eager import overload

FLOATS = ["float32"] * 5 + ["float64", "bfloat16"]
LAPACK = ["float32", "float32", "float64", "complex64"]
MAKERS = []
# These run only on a GPU, or have calls written out in samples/layers.py.
UNDRAWN = re.compile(
    r"(flash|efficient|cudnn)_attention(?!_for_cpu)|cudnn_batch_norm|rms_norm_backward"
    r"|conv(2d|_tbc|olution_double)_backward"
    r"|_rnn(_layer)?_backward|_thnn_.*_cell|mm\.dtype"
)
# These are tried first.
LINALG_MAKERS = []


@dataclass
class T:
    sizes: list
    dtype: str = ""  # That of the call, if empty.
    fill: int = 1
    layout: str = ""


class Sizes(list):
    """A list of sizes, which become symbols along with those of the tensors."""


def makes(pattern, dtypes=FLOATS, makers=MAKERS):
    def register(maker):
        makers.append((re.compile(pattern), maker, dtypes))
        return maker

    return register


def size(draw):
    return 0 if draw.chance(0.02) else draw.choice([1, 1, 2, 2, 3, 3, 4, 5, 6])


def sizes(draw, *ranks):
    return [size(draw) for _ in range(draw.choice(ranks))]


def filled(draw, *ranks):
    return [max(n, 1) for n in sizes(draw, *ranks)]


def some(draw, count, *choices):
    return [draw.choice(choices) for _ in range(count)]


def maybe(draw, value):
    return value if draw.chance(0.6) else None


def stretched(draw, shape):
    """Sizes that broadcast to `shape`."""
    return [1 if draw.chance(0.2) else n for n in shape[draw.choice([0, 0, 0, 1, 2]) :]]


def spatial_rank(draw, name):
    found = re.search(r"(\d)d", name)
    return int(found[1]) if found else draw.choice([1, 2, 2, 3])


# Whether half precision runs on oneDNN depends on the processor.
@makes(r"conv(_transpose)?\dd|_?convolution(_backward|_mode)?", ["float32"] * 3 + ["float64"])
def convolution(draw, name):
    count, groups = spatial_rank(draw, name), draw.choice([1, 1, 2])
    transposed = "transpose" in name or (
        "convolution" in name and "_mode" not in name and draw.chance(0.3)
    )
    kernel, dilation = some(draw, count, 1, 2, 3, 4), some(draw, count, 1, 1, 1, 2)
    stride, padding = some(draw, count, 1, 1, 2), some(draw, count, 0, 1, 2)
    if count != 2 or "backward" in name:
        # Else, for a kernel that shrinks to 1, the choice of oneDNN depends on the threads.
        (dilation if re.search("padding|_mode", name) or draw.chance(0.5) else stride)[-1] = 2
    extra = [
        draw.randrange(max(s, d)) if transposed else 0
        for s, d in zip(stride, dilation, strict=True)
    ]
    ins, outs, extents = groups * size(draw), groups * size(draw), sizes(draw, count)
    result = [
        (n - 1) * s - 2 * p + d * (k - 1) + e + 1
        if transposed
        else (n + 2 * p - d * (k - 1) - 1) // s + 1
        for n, k, s, p, d, e in zip(extents, kernel, stride, padding, dilation, extra, strict=True)
    ]
    batch = sizes(draw, 1) if "convolution" in name else sizes(draw, 0, 1, 1, 1)
    if name.endswith("padding") or "_mode" in name:
        stride, padding = [1], draw.choice(["same", "same", "valid"])
    return {
        "input": T([*batch, ins, *extents]),
        "bias": maybe(draw, T([outs])),
        "weight": T(([ins, outs // groups] if transposed else [outs, ins // groups]) + kernel),
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
        "groups": groups,
        "transposed": transposed,
        "output_padding": extra,
        "bias_sizes": Sizes([outs]),
        "grad_output": T([*batch, outs, *(max(n, 0) for n in result)]),
    }


@makes(r"_?(slow|thnn|mkldnn)_conv(?!2d_backward).*", ["float32"])
def convolution_kernel(draw, name):
    given = convolution(draw, f"convolution_{spatial_rank(draw, name)}d_mode")
    count, outs = len(given["dilation"]), given["weight"].sizes[0]
    kernel, transposed = given["weight"].sizes[2:], "transpose" in name
    channels = given["input"].sizes[1]
    shape = ([channels, outs] if transposed else [outs, channels]) + kernel
    return given | {
        "self": T([max(n, 1) for n in given["input"].sizes]),
        "weight": T([max(n, 1) for n in shape]),
        "kernel_size": kernel,
        "stride": some(draw, count, 1, 1, 2),
        "padding": some(draw, count, 0, 1, 2),
        "groups": 1,
    }


@makes("conv_tbc")
def time_first_convolution(draw, name):
    time, batch, ins, outs, kernel = (max(n, 1) for n in sizes(draw, 5))
    return {"self": T([time, batch, ins]), "weight": T([kernel, ins, outs]), "bias": T([outs])}


@makes(r"(max|avg)_pool.*")
def pooling(draw, name):
    count, ceil_mode = spatial_rank(draw, name), draw.chance(0.4)
    kernel, stride = some(draw, count, 1, 2, 2, 3), some(draw, count, 1, 2, 3)
    dilation = some(draw, count, 1, 1, 2) if "max" in name else [1] * count
    padding, planes, extents = (
        [draw.randint(0, k // 2) for k in kernel],
        sizes(draw, 1, 2, 2),
        sizes(draw, count),
    )

    def windows(n, k, s, p, d):
        fitting = (n + 2 * p - d * (k - 1) - 1 + ceil_mode * (s - 1)) // s + 1
        return max(fitting - (ceil_mode and (fitting - 1) * s >= n + p), 0)

    result = planes + list(map(windows, extents, kernel, stride, padding, dilation))
    return {
        "self": T(planes + extents),
        "kernel_size": kernel,
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
        "ceil_mode": ceil_mode,
        "divisor_override": maybe(draw, 2),
        "grad_output": T(result),
        "indices": T(result, "int64", 0),
    }


@makes(r"(_?adaptive|fractional|max_unpool).*")
def adaptive_pooling(draw, name):
    count, planes = spatial_rank(draw, name), sizes(draw, 1, 2, 2)
    extents, target = sizes(draw, count), [1] * count if draw.chance(0.3) else sizes(draw, count)
    layout = ""
    if "fractional" in name:
        extents, layout = [n + draw.randint(0, 3) for n in target], "contiguous"
    return {
        "self": T(planes + extents),
        "output_size": Sizes(target),
        "grad_output": T(planes + target),
        # The gradient of fractional pooling reads them as if they were contiguous.
        "indices": T(planes + (extents if "unpool" in name else target), "int64", 0, layout),
        "kernel_size": some(draw, count, 1, 2),
        "stride": [1] * count,
        "padding": [0] * count,
        "random_samples": T([1, *planes, count][-3:], fill=0),
    }


@makes(r"_?upsample.*", ["float32", "float64"])
def upsampling(draw, name):
    count, planes = spatial_rank(draw, name), sizes(draw, 2)
    source, target = planes + sizes(draw, count), sizes(draw, count)
    scaled = name.endswith("vec") and draw.chance(0.6)
    return {
        "self": T(source),
        "input": T(source),
        "input_size": Sizes(source),
        "grad_output": T(planes + target),
        "output_size": None if scaled else Sizes(target),
        "scale_factors": some(draw, count, 2.0, 1.5, 0.5, 1.7, 0.6) if scaled else None,
        **dict.fromkeys(["scales", "scales_d", "scales_h", "scales_w"]),
    }


@makes(r"(?!cudnn|batch_norm_(stats|gather|elemt|backward_)).*(batch|instance)_norm.*")
def batch_norm(draw, name):
    shape, dtype = sizes(draw, 2, 3, 4, 4, 4, 5), "float32" if draw.chance(0.2) else ""

    def values():
        return T([shape[1]], dtype, layout=draw.choice(["contiguous"] * 8 + ["gaps"]))

    statistics = ["running_mean", "running_var", "save_mean", "save_invstd", "save_var"]
    statistics += ["save_var_transform"]
    return {
        "input": T(shape),
        "grad_out": T(shape),
        "grad_output": T(shape),
        "impl_index": 0,
        **dict.fromkeys(["reserve", "reservedSpace"], T([0], "uint8")),
        "bias": maybe(draw, values()),
        "weight": values() if "backward" in name else maybe(draw, values()),
        **{statistic: values() for statistic in statistics},
        **({"training": True} if "no_stats" in name else {}),
    }


@makes(r".*layer_norm.*|.*rms_norm")
def layer_norm(draw, name):
    rows, shape = sizes(draw, 0, 1, 2, 3), sizes(draw, 1, 1, 2)
    dtype = "float32" if draw.chance(0.2) else ""
    weight, bias = (
        T(shape, dtype) if "backward" in name else maybe(draw, T(shape, dtype)) for _ in range(2)
    )
    statistic = T(rows + [1] * len(shape), dtype)
    return {
        "input": T(rows + shape),
        "grad_out": T(rows + shape),
        "normalized_shape": Sizes(shape),
        "weight": weight,
        "bias": bias,
        "mean": statistic,
        "rstd": statistic,
    }


@makes(r".*group_norm.*")
def group_norm(draw, name):
    groups, batch, rest = draw.choice([1, 2, 3]), size(draw), sizes(draw, 0, 1, 2, 2, 3)
    channels, dtype = groups * size(draw), "float32" if draw.chance(0.2) else ""
    image = T([batch, channels, *rest], layout=draw.choice(["contiguous", "channels_last", ""]))
    return {
        "input": image,
        "grad_out": image,
        "num_groups": groups,
        "group": groups,
        "N": batch,
        "C": channels,
        "HxW": math.prod(rest),
        "weight": T([channels], dtype),
        "bias": maybe(draw, T([channels], dtype)),
        "mean": T([batch, groups], dtype),
        "rstd": T([batch, groups], dtype),
    }


@makes("_weight_norm.*")
def weight_norm(draw, name):
    shape = [max(n, 1) for n in sizes(draw, 1, 2, 3, 4)]
    dim = draw.choice([0, len(shape) - 1] + ([] if "norm_" in name else [len(shape) // 2, -1]))
    slices = [n if d == dim else 1 for d, n in enumerate(shape)]
    return {
        "v": T(shape),
        "g": T(slices),
        "dim": dim,
        **dict.fromkeys(["grad_w", "saved_v"], T(shape, layout="contiguous")),
        "saved_g": T(slices, layout="contiguous"),
        "saved_norms": T(slices, draw.choice(["", "float32"]), layout="contiguous"),
    }


@makes("_?scaled_dot_product_(attention.*|.*_cpu.*)|_fused_sdp_choice")
def attention(draw, name):
    batch, heads, length, keys, width = sizes(draw, 5)
    fused, grouped = "cpu" in name, draw.chance(0.3)
    if fused:
        batch, heads, length, keys, width = (max(n, 1) for n in (batch, heads, length, keys, width))
    query = [batch, heads * (1 + grouped), length, width]
    key = [batch if fused or draw.chance(0.9) else 1, heads, keys, width]

    def operand(shape):
        return T(
            shape if fused or draw.chance(0.9) else shape[1:],
            layout=draw.choice(["", "contiguous", "permuted"]),
        )

    mask = T(
        [1 if draw.chance(0.2) else n for n in [*query[:3], keys]][
            draw.choice([0, 2] if fused else [0, 1, 2]) :
        ],
        "" if fused else draw.choice(["", "bool"]),
    )
    return {
        "query": operand(query),
        "key": operand(key),
        "grad_out": T(query),
        "out": T(query),
        "value": operand(key if fused or draw.chance(0.8) else [*key[:3], size(draw)]),
        "attn_mask": maybe(draw, mask),
        "is_causal": draw.chance(0.2),
        "enable_gqa": grouped,
        "dropout_mask": None,
        "dropout_p": 0.0 if fused or draw.chance(0.9) else 0.5,
        "logsumexp": T(query[:3]),
    }


@makes("nll_loss.*|cross_entropy_loss")
def class_loss(draw, name):
    shape = sizes(
        draw,
        *(
            [4]
            if "2d" in name
            else [1, 2, 2, 3, 4, 5]
            if name.startswith(("nll_loss_nd", "cross"))
            else [1, 2, 2]
        ),
    )
    axis, reduction = min(len(shape) - 1, 1), draw.randint(0, 2)
    samples = shape[:axis] + shape[axis + 1 :]
    probabilities = "cross" in name and draw.chance(0.4)
    return {
        "self": T(shape),
        "target": T(shape) if probabilities else T(samples, "int64", 0),
        "weight": maybe(draw, T([shape[axis]])),
        "reduction": reduction,
        "ignore_index": -100,
        "grad_output": T([] if reduction else samples),
        "total_weight": T([]),
    }


@makes("multi(label)?_margin_loss.*|cosine_embedding_loss")
def sample_loss(draw, name):
    shape = sizes(draw, 1, 2, 2)
    return {
        "self": T(shape),
        "input1": T(shape),
        "input2": T(shape),
        "p": draw.randint(1, 2),
        "target": T(shape if "label" in name else shape[:-1], "int64", 0),
        "weight": maybe(draw, T(shape[-1:])),
    }


@makes("ctc_loss", ["float32", "float64"])
def alignment_loss(draw, name):
    steps, batch, longest = draw.randint(1, 4), sizes(draw, 0, 1, 1), draw.randint(1, 2)
    count = math.prod(batch)

    def lengths(length):
        return T([count], "int64", length) if name.endswith("Tensor") else [length] * count

    return {
        "log_probs": T([steps, *batch, 3]),
        "targets": T(draw.choice([[count, longest], [count * longest]]), "int64"),
        "input_lengths": lengths(steps),
        "target_lengths": lengths(longest),
    }


@makes("(_?grid_sampler|affine_grid).*", ["float32", "float64"])
def grid(draw, name):
    count = max(spatial_rank(draw, name), 2)
    (batch, channels), points = sizes(draw, 2), sizes(draw, count)
    return {
        "input": T([batch, channels, *sizes(draw, count)]),
        "grid": T([batch, *points, count], fill=0),
        "grad_output": T([batch, channels, *points]),
        "interpolation_mode": draw.randint(0, 1),
        "padding_mode": 0,
        "theta": T([batch, count, count + 1]),
        "grad": T([batch, *points, count]),
        "size": Sizes([batch, channels, *points]),
    }


@makes("(select|slice|diagonal|unfold)_backward")
def view_gradient(draw, name):
    shape = [max(n, 1) for n in sizes(draw, 2, 3, 4)]
    picked = {
        "sel": shape[1:],
        "sli": [(shape[0] + 1) // 2, *shape[1:]],
        "dia": [*shape[2:], min(shape[:2])],
    }
    window, step = draw.randint(1, shape[0]), draw.randint(1, 3) if "unfold" in name else 2
    return {
        "grad_output": T(stretched(draw, picked.get(name[:3], []))),
        "input_sizes": Sizes(shape),
        "dim": 0,
        "index": -1,
        "start": 0,
        "end": 2**63 - 1,
        "step": step,
        "offset": 0,
        "dim1": 0,
        "dim2": 1,
        "size": window,
        "grad_in": T([(shape[0] - window) // step + 1, *shape[1:], window]),
    }


@makes("embedding_(dense_)?backward")
def embedding_gradient(draw, _):
    shape = sizes(draw, 1, 2, 3)
    return {
        "grad_output": T(shape),
        "grad": T(shape),
        "indices": T(shape[:-1], "int64", 0),
        "sparse": False,
        "num_weights": draw.randint(1, 4),
        "padding_idx": -1,
    }


@makes("_embedding_bag.*_backward")
def bag_gradient(draw, name):
    count, width, rows = draw.randint(1, 4), size(draw), draw.randint(1, 4)

    def numbers(shape, fill=0):
        return T(shape, "int64", fill, "contiguous")

    return {
        "grad": T([1, width]),
        "weight": T([rows, width]),
        "indices": numbers([count]),
        "offsets": numbers([1]),
        "offset2bag": numbers([count]),
        "bag_size": numbers([1], count),
        "maximum_indices": numbers([1, width]),
        "num_weights": rows,
        "scale_grad_by_freq": False,
        "mode": 0 if "sample" in name else draw.randint(0, 2),
        "sparse": False,
        "per_sample_weights": None,
        "padding_idx": -1,
    }


@makes("re.*_pad.d_backward")
def padding_gradient(draw, name):
    count = spatial_rank(draw, name)
    planes, extents = [max(n, 1) for n in sizes(draw, 1, 2, 2)], some(draw, count, 2, 3, 4)
    return {
        "self": T(planes + extents),
        "padding": [1, 0] * count,
        "grad_output": T(planes + [n + 1 for n in extents]),
    }


@makes("prelu|glu.*")
def gated(draw, _):
    shape = sizes(draw, 1, 2, 3, 4)
    dim = draw.randrange(len(shape))
    doubled = [n * (1 + (d == dim)) for d, n in enumerate(shape)]
    return {
        "self": T(doubled),
        "dim": dim,
        "grad_output": T(shape),
        "weight": T(draw.choice([[], [1], doubled[1:2]])),
    }


@makes("linalg_(matrix_)?norm", [*LAPACK, "bfloat16"])
def norms(draw, name):
    shape = sizes(draw, 1, 2, 2, 2, 3, 4)
    dims = draw.sample(range(len(shape)), min(len(shape), draw.choice([1, 2, 2, 2, 2])))
    orders = [1, -1, 2, -2, 3, {"float": "inf"}, {"float": "-inf"}]
    is_general = "matrix" not in name
    return {
        "self": T(shape),
        "ord": draw.choice(["fro", "nuc"] if "str" in name else orders + [None] * is_general),
        "dim": maybe(draw, dims) if is_general else dims,
        "dtype": {"dtype": draw.choice(LAPACK)} if draw.chance(0.2) else None,
    }


@makes(
    r".*dropout.*|.*softmax.*|[cs]elu_?|mish_?|r?relu6_?|rrelu.*|threshold_?|.*shrink|log_sigmoid.*"
    r"|_prelu.*"
    r"|.*_loss|.*_backward|binary_cross.*|kl_div|pairwise_distance|cosine_similarity|linalg_vecdot"
)
def elementwise(draw, name):
    shape = sizes(draw, 0, 1, 2, 2, 3, 3, 4, 4, 5)
    tensors = """self input grad_output grad_out output target mask buffer noise self_or_result
        input1 input2 anchor positive negative x1 x2 x y"""
    return {
        **{tensor: T(shape) for tensor in tensors.split()},
        "dim": draw.dim(len(shape)),
        "half_to_float": False,
        "weight": T(stretched(draw, shape)) if "prelu" in name or draw.chance(0.5) else None,
        "pos_weight": maybe(draw, T(shape[-1:])),
        "approximate": "tanh",
        "lower": 0.1,
        "upper": 0.3,
        "p": draw.choice([0.0, 0.5, 0.5, 1.0]),
        "input_dtype": {"dtype": "float32"},
        "dtype": maybe(draw, {"dtype": "float64"}),
    }


def maker_of(op):
    """The function that makes the arguments of `op` and the dtypes that it takes, or None."""
    packet = op.split(".")[1]
    if UNDRAWN.search(op):
        return None
    every = [*LINALG_MAKERS, *MAKERS]
    return next(
        ((maker, dtypes) for pattern, maker, dtypes in every if pattern.fullmatch(packet)), None
    )


def from_schema(draw, parameter):
    kind = str(parameter.real_type)
    if kind.startswith("Optional") and ("Generator" in kind or draw.chance(0.3)):
        return None
    if kind == "List[bool]":
        return some(draw, parameter.N, True, True, False)
    if "bool" in kind:
        return draw.chance(0.5)
    return 0.5 if "float" in kind else draw.randint(0, 2) if "int" in kind else 1


def spoiled(draw, value):
    """`value` with one thing changed."""
    if isinstance(value, T):
        shape = list(value.sizes)
        change = draw.choice(["size"] * 4 + ["fewer", "more", "dtype"]) if shape else "more"
        if change == "dtype":
            return replace(
                value, dtype=draw.choice(["int64", "float64", "float16", "bool", "complex64"])
            )
        place = draw.randrange(len(shape) + (change == "more"))
        shape[place : place + (change != "more")] = (
            [] if change == "fewer" else [draw.choice([0, 1, 2, 7])]
        )
        return replace(value, sizes=shape)
    if isinstance(value, list) and value:
        place, copies = draw.randrange(len(value)), draw.choice([1, 1, 1, 1, 2, 0])
        return type(value)(
            value[:place] + [spoiled(draw, value[place])] * copies + value[place + 1 :]
        )
    return draw.choice([-1, 0, value + 1, value + 5]) if type(value) is int else value


def draw_call(draw, op, spoil=False):
    """A call of the overload named `op`. It is most often valid, unless `spoil` is set."""
    maker, dtypes = maker_of(op)
    given, dtype = maker(draw, op.removeprefix("aten.")), draw.choice(dtypes)
    parameters = overload(op)._schema.arguments
    values = {
        p.name: T(
            [0],
            "int64" if p.name == "indices" else "int32" if p.name in ("info", "pivots") else "",
            layout="gaps",
        )
        if p.is_out
        else given[p.name]
        if p.name in given
        else from_schema(draw, p)
        for p in parameters
    }
    if spoil:
        name = draw.choice(
            [
                p.name
                for p in parameters
                if not p.is_out and type(values[p.name]) in (T, Sizes, list, int)
            ]
        )
        values[name] = spoiled(draw, values[name])

    if parameters[0].alias_info and isinstance(values[parameters[0].name], T):
        # A few in-place kernels write to overlapping elements, which the rules refuse.
        written = parameters[0].name
        values[written] = replace(
            values[written], layout=draw.choice(["contiguous", "permuted", "gaps"])
        )

    symbols = {}

    def symbol(n):
        if n >= 0 and (n not in symbols or draw.chance(0.15)):
            symbols[n] = draw.size([n])
        return symbols.get(n, n)

    def argument(value):
        if isinstance(value, T):
            return draw.tensor(
                [*map(symbol, value.sizes)], value.dtype or dtype, value.layout, value.fill
            )
        if isinstance(value, Sizes):
            return [draw.integer(symbol(n)) for n in value]
        return [*map(argument, value)] if isinstance(value, list) else value

    return draw.call(
        op,
        [argument(values[p.name]) for p in parameters if not p.kwarg_only],
        {p.name: argument(values[p.name]) for p in parameters if p.kwarg_only},
    )
