"""Makers of calls of products, linear algebra and recurrent layers, for nn_calls.draw_call."""

import functools
import re

import nn_calls
import transformers.integrations.moe  # noqa: F401
from nn_calls import FLOATS, LAPACK, Sizes, T, filled, maybe, size, sizes, some, stretched

makes = functools.partial(nn_calls.makes, makers=nn_calls.LINALG_MAKERS)


@makes("(rnn|gru|lstm).*", ["float32", "float64"])
def recurrent(draw, name):
    gates = {"rnn": 1, "gru": 3, "lst": 4}[name[:3]]
    time, batch, features, cell = (max(n, 1) for n in sizes(draw, 4))
    if "cell" in name:
        state, bias = T([batch, cell]), maybe(draw, T([gates * cell]))
        return {
            "input": T([batch, features]),
            "hx": [state, state] if gates == 4 else state,
            "b_ih": bias,
            "b_hh": bias,
            "w_ih": T([gates * cell, features]),
            "w_hh": T([gates * cell, cell]),
        }
    layers, directions, biased, batch_first = (
        draw.randint(1, 2),
        draw.randint(1, 2),
        draw.chance(0.5),
        draw.chance(0.5),
    )
    hidden = cell + 1 if gates == 4 and draw.chance(0.3) else cell
    params = []
    for n in range(layers * directions):
        params += [
            T([gates * cell, features if n < directions else directions * hidden]),
            T([gates * cell, hidden]),
        ]
        params += [T([gates * cell])] * (2 * biased) + [T([hidden, cell])] * (hidden != cell)
    states = [T([layers * directions, batch, width]) for width in (hidden, cell)]
    return {
        "input": T([batch, time, features] if batch_first else [time, batch, features]),
        "hx": states if gates == 4 else states[0],
        "params": params,
        "has_biases": biased,
        "num_layers": layers,
        "bidirectional": directions == 2,
        "batch_first": batch_first,
        "data": T([time * batch, features]),
        "batch_sizes": T([time], "int64", batch, "contiguous"),
    }


@makes("mkldnn_rnn_layer", ["float32"])
def onednn_layer(draw, _):
    time, batch, features, cell = filled(draw, 4)

    def dense(*shape):
        return T(list(shape), layout="contiguous")

    return {
        "input": dense(time, batch, features),
        "weight0": dense(4 * cell, features),
        "weight1": dense(4 * cell, cell),
        **dict.fromkeys(["weight2", "weight3"], dense(4 * cell)),
        **dict.fromkeys(["hx_", "cx_"], dense(batch, cell)),
        "batch_sizes": [],
        "mode": 2,
        "hidden_size": cell,
        "num_layers": 1,
    }


@makes("_pa(ck_padded|d_packed)_sequence.*", FLOATS + ["int64"])
def packed_sequence(draw, _):
    (time, batch), rest, batch_first = filled(draw, 2), sizes(draw, 0, 1, 2), draw.chance(0.5)
    padded = [*([batch, time] if batch_first else [time, batch]), *rest]
    return {
        "input": T(padded),
        "input_size": Sizes(padded),
        "lengths": T([batch], "int64", draw.randint(1, time)),
        "batch_sizes": T([time], "int64", batch),
        **dict.fromkeys(["data", "grad"], T([time * batch, *rest])),
        "batch_first": batch_first,
        "total_length": draw.choice([0, -1, time, time + 2]),
    }


@makes(r"_?(add|badd|int_)?b?m[mv]_?|v?dot|_addmm_activation", FLOATS + ["int64", "complex64"])
def fixed_product(draw, name):
    batch, (rows, inner, columns) = sizes(draw, int("bmm" in name)), sizes(draw, 3)
    rows, columns = [] if "dot" in name else [rows], [columns] if "mm" in name else []
    dtype = "int8" if "int" in name else ""
    left, right = T([*batch, *rows, inner], dtype), T([*batch, inner, *columns], dtype)
    result = ([] if name.startswith("addbmm") else batch) + rows + columns
    addend = T(result if "_." in name else stretched(draw, result))
    return {
        "self": addend if "add" in name else left,
        **dict.fromkeys(["mat1", "batch1", "mat"], left),
        **dict.fromkeys(["mat2", "batch2", "vec", "tensor", "other"], right),
    }


@makes(
    "(linalg_)?matmul|(bi)?linear|inner|tensordot|linalg_multi_dot|chain_matmul",
    FLOATS + ["int64", "complex64"],
)
def product(draw, name):
    batch, (rows, inner, columns) = sizes(draw, 0, 0, 1, 2), sizes(draw, 3)
    left = T([inner] if draw.chance(0.15) else [*stretched(draw, batch), rows, inner])
    right = T([inner] if draw.chance(0.15) else [*stretched(draw, batch), inner, columns])
    return {
        "self": left,
        "input": left,
        "other": T([columns, inner]) if "inner" in name else right,
        "weight": T([columns, inner, rows] if "bilinear" in name else [columns, inner]),
        "bias": maybe(draw, T([columns])),
        "input1": T([*batch, inner]),
        "input2": T([*batch, rows]),
        "matrices": [T([rows, inner]), T([inner, columns])][: draw.randint(1, 2)],
        "dims_self": [-1],
        "dims_other": [max(len(right.sizes) - 2, 0)],
        "tensors": [T([rows, inner][draw.randint(0, 1) :]), T([inner, inner]), T([inner, columns])][
            : draw.randint(2, 3)
        ],
    }


@makes("outer|ger|addr_?|kron|trace|(linalg_)?cross", FLOATS + ["int64"])
def outer_product(draw, name):
    rows, columns = sizes(draw, 2)
    shapes = {"add": [rows, columns], "tra": [rows, columns], "kro": sizes(draw, 0, 1, 2, 3)}
    shape = [rows, columns, 3] if "cross" in name else shapes.get(name[:3], [rows])
    layout = "contiguous" if "kron" in name else ""
    return {
        "self": T(shape, layout=layout),
        "vec1": T([rows]),
        "vec2": T([columns]),
        "dim": -1,
        "other": T(shape if "cross" in name else sizes(draw, 0, 1, 2), layout=layout),
    }


@makes("einsum", FLOATS + ["int64"])
def einsum(draw, _):
    extent = {letter: size(draw) for letter in "abcdE"}
    batch, terms, tensors = sizes(draw, 0, 1, 2), [], []
    for _ in range(draw.choice([1, 2, 2, 2, 2, 3])):
        letters = draw.sample("abcdE", draw.randint(0, 4))
        letters += letters[: draw.chance(0.1)]
        ellipsis = draw.chance(0.2)
        terms.append("..." * ellipsis + "".join(letters))
        tensors.append(
            T((stretched(draw, batch) if ellipsis else []) + [extent[letter] for letter in letters])
        )
    used = sorted(set("".join(terms)) - {"."})
    result = (
        "->" + "..." * draw.chance(0.5) + "".join(draw.sample(used, draw.randint(0, len(used))))
    )
    return {
        "equation": ",".join(terms) + result * draw.chance(0.8),
        "tensors": tensors,
        "path": [1, 2, 0, 1] if len(terms) == 3 and draw.chance(0.5) else None,
    }


@makes("_?[cp]dist.*|_euclidean_dist", ["float32", "float64"])
def distances(draw, name):
    batch, (rows, others, features) = sizes(draw, 0, 1, 2), sizes(draw, 3)
    result = [rows * (rows - 1) // 2] if "pdist" in name else [*batch, rows, others]
    return {
        "grad": T(result),
        "cdist": T(result),
        "pdist": T(result, layout="contiguous"),
        "x1": T([*batch, rows, features]),
        "x2": T([*stretched(draw, batch), others, features]),
        "p": 2.0,
        "self": T([rows, features], layout="contiguous" * ("ward" in name)),
        "compute_mode": draw.choice([None, 1, 2]),
    }


@makes("_?fft_(?!.*(freq|shift)).*", ["float32", "float64", "complex64", "complex64", "int64"])
def fourier(draw, name):
    shape = [max(n, 1) for n in sizes(draw, 1, 2, 3, 3, 4, 5)]
    dims = draw.sample(range(len(shape)), draw.randint(1, len(shape)))
    dtype = (
        "complex64" if "_c2" in name else "float32" if re.search("r2c|_rfft|ihfft", name) else ""
    )
    return {
        "self": T(shape, dtype),
        "dim": dims[0] if re.search(r"fft\.", name) else dims,
        "norm": maybe(draw, "ortho"),
        "n": maybe(draw, size(draw)),
        "s": maybe(draw, some(draw, len(dims), -1, 1, 2, 3, 4, 7)),
        "normalization": 0,
        "last_dim_size": 2 * shape[dims[-1]] - draw.randint(1, 2),
    }


@makes("i?stft", ["float32", "float64", "complex64"])
def spectrogram(draw, name):
    frame, batch = draw.randint(2, 9), filled(draw, 0, 1)
    width = draw.choice([frame, frame, draw.randint(1, frame)])
    is_whole = draw.chance(0.4)
    bins = frame if is_whole else frame // 2 + 1
    return {
        "self": T([*batch, bins, draw.randint(1, 5)], "complex64")
        if name.startswith("i")
        else T([*batch, frame + draw.randint(-1, 8)]),
        "n_fft": frame,
        "hop_length": maybe(draw, draw.randint(1, width)),
        "win_length": None if width == frame and draw.chance(0.5) else width,
        "window": maybe(draw, T([width], draw.choice(["", "float32"]))),
        "pad_mode": draw.choice(["reflect", "constant"]),
        "onesided": maybe(draw, not is_whole),
        "length": maybe(draw, draw.randint(1, 12)),
        "return_complex": draw.chance(0.3 if name.startswith("i") else 0.8),
        "align_to_window": None if draw.chance(0.8) else width == frame,
    }


@makes("fft_r?fftfreq")
def frequencies(draw, _):
    kinds = dict.fromkeys(["layout", "device", "pin_memory"])
    return {"n": size(draw), "dtype": maybe(draw, {"dtype": "float64"}), **kinds}


@makes("(linalg_)?vander|(linalg_)?matrix_power|(linalg_)?matrix_exp", LAPACK + ["int64"])
def powers(draw, name):
    n = draw.randint(-3, 5)
    side = min(size(draw), 1) if n < 0 and "power" in name else size(draw)
    return {
        "x": T(sizes(draw, 0, 1, 2, 3) if "linalg" in name else sizes(draw, 1)),
        "N": maybe(draw, size(draw)),
        "self": T([*sizes(draw, 0, 1, 2), side, side]),
        "n": n,
    }


@makes("_trilinear|_compute_linear_combination")
def trilinear(draw, _):
    shape = sizes(draw, 2, 3, 4)
    owners = [draw.sample(range(3), draw.randint(1, 3)) for _ in shape]
    given = {"input": T(shape), "coefficients": T([size(draw), shape[0]])}
    for n in range(3):
        given[f"i{n + 1}"] = T([s for s, own in zip(shape, owners, strict=True) if n in own])
        given[f"expand{n + 1}"] = [dim for dim, own in enumerate(owners) if n not in own]
    return given | {"sumdim": [d for d in range(len(shape)) if draw.chance(0.5)], "unroll_dim": 1}


@makes("_grouped_mm|grouped_mm_fallback", ["float32", "bfloat16"])
def grouped_product(draw, name):
    groups, rows, inner, columns = size(draw), *some(draw, 3, 3, 8, 8, 8, 16)
    ranks = (2, 3) if "fallback" in name else some(draw, 2, 2, 3)
    layouts = some(draw, 2, "contiguous", "contiguous", "permuted")
    left = T([groups, rows, inner][-ranks[0] :], layout=layouts[0])
    right = T([groups, inner, columns][-ranks[1] :], layout=layouts[1])
    return {
        **dict.fromkeys(["self", "input"], left),
        **dict.fromkeys(["mat2", "weight"], right),
        "offs": T([groups], "int32", 3) if 2 in ranks else None,
        "bias": None,
        "out_dtype": None,
    }


@makes("_scaled_mm(_v2)?", ["float8_e4m3fn", "float8_e5m2"])
def scaled_product(draw, name):
    (rows, inner, columns), recipe = filled(draw, 3), draw.randint(0, 1)
    shapes = [[rows, 1], [1, columns]] if recipe else [[], [1]]
    scales = [T(shape, "float32", layout="contiguous") for shape in shapes]
    return {
        "self": T([rows, inner]),
        "mat2": T([inner, columns]),
        "scale_a": scales[:1] if "v2" in name else scales[0],
        "scale_b": scales[1:] if "v2" in name else scales[1],
        **dict.fromkeys(["recipe_a", "recipe_b"], [recipe]),
        **dict.fromkeys(["swizzle_a", "swizzle_b", "contraction_dim"], []),
        "bias": maybe(draw, T([columns], "float32")),
        "scale_result": None,
        "out_dtype": maybe(draw, {"dtype": draw.choice(["float32", "bfloat16"])}),
    }


@makes("linalg_pinv|pinverse|linalg_matrix_rank", LAPACK)
def pseudo_inverse(draw, name):
    batch, hermitian = sizes(draw, 0, 0, 1, 2), draw.chance(0.3)
    tolerance = T(stretched(draw, [2, *batch]), "float64") if "tensor" in name else 0.5
    matrices = T(batch + ([size(draw)] * 2 if hermitian else sizes(draw, 2)))
    return {
        **dict.fromkeys(["self", "input"], matrices),
        **dict.fromkeys(["tol", "rcond"], tolerance),
        "atol": maybe(draw, tolerance),
        "rtol": maybe(draw, tolerance),
        "hermitian": hermitian,
    }


@makes("linalg_lstsq", LAPACK)
def least_squares(draw, _):
    batch, (rows, columns, sides) = sizes(draw, 0, 0, 1, 2), sizes(draw, 3)
    driver = draw.choice([None, "gels", "gelsy", "gelsd", "gelss"])
    columns = 1 if driver == "gels" else columns
    broadcast = [1 if draw.chance(0.2) else n for n in batch]
    return {
        "self": T([*batch, rows, columns]),
        "b": T([*batch, rows] if draw.chance(0.3) else [*broadcast, rows, sides]),
        "driver": driver,
    }


@makes("linalg_householder_product|or[gm]qr", LAPACK)
def reflectors(draw, name):
    batch, (count, columns, rows) = sizes(draw, 0, 0, 1, 2), sorted(sizes(draw, 3))
    left, other = draw.chance(0.5), size(draw)
    return {
        **dict.fromkeys(["input", "self"], T([*batch, rows, columns])),
        **dict.fromkeys(["tau", "input2"], T([*batch, columns if "orm" in name else count])),
        "input3": T(batch + ([rows, other] if left else [other, rows])),
        "left": left,
    }


@makes("lu_unpack|lu_solve|triangular_solve|_cholesky_solve_helper", LAPACK)
def old_solvers(draw, name):
    batch, (side, other) = sizes(draw, 0, 0, 1, 2), sizes(draw, 2)
    columns = other if "unpack" in name else side
    return {
        "self": T([*(batch if "helper" in name else stretched(draw, batch)), side, other]),
        **dict.fromkeys(["A", "LU_data"], T([*batch, side, columns])),
        "LU_pivots": T([*batch, min(side, columns)], "int32"),
    }


@makes("linalg_tensor(inv|solve)", LAPACK)
def tensor_system(draw, _):
    # Only a system of one equation, or of none, is regular with elements of 1.
    equations, unknowns = ([1] * draw.randint(1, 2) for _ in range(2))
    equations[0] = unknowns[-1] = draw.choice([0, 1, 1, 1])
    return {
        "self": T(equations + unknowns),
        "other": T(equations),
        "ind": len(equations),
        "dims": maybe(draw, [-1]),
    }


@makes(
    r"_?linalg_(?!vec|diagonal|_pow|.*norm).*|(s?log)?det|inverse|_?cholesky.*|_lu_with_info|geqrf|qr|svd",
    LAPACK,
)
def matrices(draw, name):
    batch, (side, other) = sizes(draw, 0, 0, 1, 2), sizes(draw, 2)
    # A matrix of ones is singular unless it has one element.
    if not re.search("_ex|qr|svd|eig|det|triangular|lu[._]s|lu.d|_info|cholesky_solve|cond", name):
        side = min(side, 1)
    matrix = T(
        [*batch, other if re.search("qr|svd|lu(?!_solve)", name) and side > 1 else side, side]
    )
    left = draw.chance(0.7) or "ldl" in name
    shapes = [stretched(draw, batch) + ([side, other] if left else [other, side])]
    if left and re.search("linalg_solve(_ex)?\\.", name):
        shapes += [[side], [*batch, side]]
    return {
        "A": matrix,
        "LU": matrix,
        "LD": matrix,
        "grad": matrix,
        "p": draw.choice(["fro", "nuc"] if "str" in name else [None, 1, -1, 2, -2, 3]),
        "input2": matrix,
        "B": T(draw.choice(shapes)),
        "left": left,
        "self": T([*batch, side, other]) if "cholesky_solve" in name else matrix,
        "pivot": True,
        "driver": None,
        "mode": draw.choice(["reduced", "complete", "r"]),
        "UPLO": "L",
        "check_errors": False,
        "pivots": T([*batch, side], "int32"),
        "info": T([], "int32", 0, "contiguous"),
        "api_name": "inv",
        "is_matrix": True,
    }
